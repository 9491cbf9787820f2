//! Which configurations have been tried, and a way to find one that has not.

use rustc_hash::FxHashSet;

use crate::math::SplitMix64;
use crate::samplers::{MAX_ATTEMPTS, Point, Request};
use crate::space::{CheckedSpace, ParameterKind};

/// How many configurations that break a hard constraint the search for an untried one may pass.
const MAX_FORBIDDEN: usize = 1 << 18;

#[derive(Debug)]
pub(crate) struct Novelty {
    tried: FxHashSet<u64>,
    /// Chosen for the coming generation, but not yet asked.
    reserved: Vec<u64>,
    /// At least the number of configurations; infinite if an axis is continuous.
    size: f64,
    /// Made on first need. Every configuration before it is tried or forbidden.
    cursor: Option<Odometer>,
}

impl Novelty {
    pub fn new(space: &CheckedSpace) -> Self {
        let counts = space.columns().iter().map(|column| space.axes()[column.axis].scale.count());
        let size = counts.map(|count| count.unwrap_or(f64::INFINITY)).product();
        Self { tried: FxHashSet::default(), reserved: Vec::new(), size, cursor: None }
    }

    pub fn record(&mut self, values: &[f64], active: &[bool]) {
        self.tried.insert(key(values, active));
    }

    pub fn reserve(&mut self, point: &Point) {
        self.reserved.push(key(&point.values, &point.active));
    }

    pub fn release(&mut self) {
        self.reserved.clear();
    }

    /// Whether a settled point is new, or nothing can be.
    pub fn accepts(&self, point: &Point) -> bool {
        self.tried.len() as f64 >= self.size || self.is_new(point)
    }

    fn is_new(&self, point: &Point) -> bool {
        let key = key(&point.values, &point.active);
        !self.tried.contains(&key) && !self.reserved.contains(&key)
    }

    /// Writes an untried configuration: a random one, or the first in order once they are rare.
    /// With none left, any allowed one will do.
    pub fn draw(&mut self, request: &Request, rng: &mut SplitMix64, point: &mut Point) {
        for _ in 0..MAX_ATTEMPTS {
            request.space.axes().iter().for_each(|axis| point.draw_axis(axis, rng));
            if request.settle(point) && self.accepts(point) {
                return;
            }
        }
        if !(self.first_new(request.space, point) && request.settle(point)) {
            request.draw(rng, point, |_, _| None);
        }
    }

    fn first_new(&mut self, space: &CheckedSpace, point: &mut Point) -> bool {
        if space.axes().iter().any(|axis| axis.scale.count().is_none()) {
            return false;
        }
        let cursor = self.cursor.get_or_insert_with(|| Odometer::new(space));
        cursor.skip_while(space, |key| self.tried.contains(&key));
        // A reservation may be released, so the lasting cursor must not pass it.
        let mut ahead = cursor.clone();
        ahead.skip_while(space, |key| self.tried.contains(&key) || self.reserved.contains(&key));
        if !ahead.finished {
            point.values.copy_from_slice(&ahead.point.values);
        }
        !ahead.finished
    }
}

/// A hash of the active values, the same on every platform. A collision costs one configuration.
fn key(values: &[f64], active: &[bool]) -> u64 {
    let bits = |(value, &active): (&f64, &bool)| if active { (value + 0.0).to_bits() } else { !0 };
    let terms = values.iter().zip(active).map(bits).zip(1..);
    // Mixed one by one and summed, so that no term waits for the one before.
    terms.fold(0, |sum: u64, (bits, position)| {
        let mut mixer = SplitMix64::new(bits);
        mixer.skip(position);
        sum.wrapping_add(mixer.word())
    })
}

/// Counts through the configurations of a discrete space. Inactive columns do not turn.
#[derive(Debug, Clone)]
struct Odometer {
    /// The columns from slowest to fastest: parents before children.
    order: Vec<usize>,
    digits: Vec<f64>,
    point: Point,
    forbidden: usize,
    finished: bool,
}

impl Odometer {
    fn new(space: &CheckedSpace) -> Self {
        let mut depth = vec![0; space.axes().len()];
        space.rules.conditions.iter().for_each(|c| depth[c.child] = depth[c.parent] + 1);
        let mut order: Vec<usize> = (0..space.columns().len()).collect();
        order.sort_by_key(|&column| depth[space.columns()[column].axis]);
        let (digits, point) = (vec![0.0; order.len()], Point::new(space));
        let mut first = Self { order, digits, point, forbidden: 0, finished: false };
        first.restart_from(space, 0, 0.0);
        first
    }

    fn skip_while(&mut self, space: &CheckedSpace, taken: impl Fn(u64) -> bool) {
        while !self.finished {
            let Point { values, active } = &self.point;
            if !space.rules.allow(values, active) {
                self.forbidden += 1;
            } else if !taken(key(values, active)) {
                return;
            }
            self.advance(space);
        }
    }

    fn advance(&mut self, space: &CheckedSpace) {
        let can_turn = |&column: &usize| {
            let count = space.axes()[space.columns()[column].axis].scale.count();
            self.point.active[column] && Some(self.digits[column] + 1.0) < count
        };
        match self.order.iter().rposition(can_turn) {
            Some(place) if self.forbidden < MAX_FORBIDDEN => {
                self.restart_from(space, place, self.digits[self.order[place]] + 1.0);
            }
            _ => self.finished = true,
        }
    }

    /// Sets one place to `digit` and the faster ones to their least, which in the same sorted
    /// tuple is that digit too.
    fn restart_from(&mut self, space: &CheckedSpace, place: usize, digit: f64) {
        let turned = space.columns()[self.order[place]].axis;
        for &column in &self.order[place..] {
            let position = space.columns()[column].axis;
            let (axis, digit) =
                (&space.axes()[position], if position == turned { digit } else { 0.0 });
            self.digits[column] = digit;
            self.point.values[column] = match axis.kind() {
                ParameterKind::LogInt => axis.scale.low + digit,
                _ => axis.scale.value_at((digit + 0.5) / axis.scale.count().unwrap_or(1.0)),
            };
        }
        space.rules.activate(&self.point.values, &mut self.point.active);
    }
}
