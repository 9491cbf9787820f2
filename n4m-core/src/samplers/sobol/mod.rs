//! The unscrambled Sobol sequence, with the direction numbers of Joe and Kuo (2008).

use super::{Point, Proposer, Request};
use crate::Result;
use crate::checkpoint::{Reader, Writer};
use crate::error::ensure;
use crate::math::SplitMix64;
use crate::space::{CheckedSpace, ParameterKind};
use crate::study::History;

const BITS: usize = 30;
const MAX_DIMENSIONS: usize = 1111;

/// A checkpoint holds no more dimensions than this.
const SAVED_DIMENSIONS: usize = 52;

/// From the second dimension on, one line each: the inner coefficients `a` of its primitive
/// polynomial, then as many initial numbers `m` as the polynomial's degree. See `NOTICE`.
const TABLE: &str = include_str!("joe-kuo.txt");

pub(super) struct Sobol {
    directions: Vec<[u32; BITS]>,
    /// The coordinates of point `index`, as fractions of 2^30.
    coordinates: Vec<u32>,
    /// The last trial that took a coordinate. Before the first, the coordinates are point 0's.
    index: Option<usize>,
}

impl Sobol {
    pub fn new(space: &CheckedSpace) -> Result<Self> {
        let axes = space.axes().len();
        ensure!(
            axes <= MAX_DIMENSIONS,
            Unsupported,
            "sobol has {MAX_DIMENSIONS} dimensions, but the space has {axes} axes"
        );
        let first = std::iter::once([1; BITS]);
        let directions = first.chain(TABLE.lines().map(expand)).take(axes);
        let scaled = directions.map(|m| std::array::from_fn(|bit| m[bit] << (BITS - 1 - bit)));
        Ok(Self { directions: scaled.collect(), coordinates: vec![0; axes], index: None })
    }

    fn move_to(&mut self, index: usize) {
        let gray = |index: usize| index ^ (index >> 1);
        let changed = gray(index) ^ gray(self.index.unwrap_or(0));
        for bit in (0..BITS).filter(|bit| changed >> bit & 1 == 1) {
            for (coordinate, directions) in self.coordinates.iter_mut().zip(&self.directions) {
                *coordinate ^= directions[bit];
            }
        }
        self.index = Some(index);
    }
}

/// Runs the recurrence of one line of the table.
fn expand(line: &str) -> [u32; BITS] {
    let numbers: Vec<u32> = line.split_whitespace().flat_map(str::parse).collect();
    let (coefficients, degree) = (numbers[0], numbers.len() - 1);
    let mut m = [0; BITS];
    m[..degree].copy_from_slice(&numbers[1..]);
    for bit in degree..BITS {
        m[bit] = m[bit - degree] ^ (m[bit - degree] << degree);
        for back in (1..degree).filter(|back| coefficients >> (degree - 1 - back) & 1 == 1) {
            m[bit] ^= m[bit - back] << back;
        }
    }
    m
}

fn unit(coordinate: u32) -> f64 {
    f64::from(coordinate) / f64::from(1 << BITS)
}

impl Proposer for Sobol {
    fn propose(&mut self, request: &Request<'_>, rng: &mut SplitMix64, point: &mut Point) {
        request.draw(rng, point, |position, axis| {
            (axis.kind() != ParameterKind::SortedTuple).then(|| {
                if self.index != Some(request.id()) {
                    self.move_to(request.id());
                }
                axis.scale.value_at(unit(self.coordinates[position]))
            })
        });
    }

    fn save(&self, _history: &History, out: &mut Writer) {
        let saved = &self.coordinates[..self.coordinates.len().min(SAVED_DIMENSIONS)];
        out.i32(saved.len() as i32);
        out.list(saved, |out, &coordinate| out.u32(coordinate));
        out.list(saved, |out, &coordinate| out.f64(unit(coordinate)));
        out.i64(self.index.map_or(-1, |index| index as i64));
        out.i64(self.index.unwrap_or(0) as i64);
        out.flag(false);
    }

    /// Checks the saved point, but computes its own: a trial's id alone decides its point.
    fn restore(
        &mut self,
        _space: &CheckedSpace,
        history: &History,
        input: &mut Reader<'_>,
    ) -> Result<()> {
        let dimensions = self.coordinates.len().min(SAVED_DIMENSIONS);
        let (stated, coordinates, units) = (input.i32()?, input.list(Reader::u32)?, input.vec()?);
        let (cached, index, _exhausted) = (input.i64()?, input.i64()?, input.flag()?);
        ensure!(
            stated == dimensions as i32
                && coordinates.len() == dimensions
                && coordinates.iter().all(|coordinate| coordinate >> BITS == 0)
                && coordinates.into_iter().map(unit).eq(units)
                && (-1..=index).contains(&cached)
                && (0..=history.len() as i64).contains(&index),
            CorruptBuffer,
            "the state of sobol does not fit the study"
        );
        if let Ok(cached) = usize::try_from(cached) {
            self.move_to(cached);
        }
        Ok(())
    }
}
