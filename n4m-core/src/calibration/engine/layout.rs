//! The choice of a form, from the shape of the job alone.

use super::table::Table;
use crate::calibration::ValidationPlan;
use crate::calibration::dense::in_whole_lines;

/// The most folds that advance in step: two blocks of the kernels.
pub const BATCH: usize = 12;
/// The numbers that fit in the cache of one core.
pub const CORE_CACHE: usize = 100_000;
/// Those that fit in the cache that the cores share.
pub const SHARED_CACHE: usize = 2_500_000;
/// Moving a number to and from memory takes about as long as this many flops.
const FLOPS_A_MOVE: f64 = 10.0;

/// The flops that a route's work on vectors is worth, for each channel and product.
const VECTOR_FLOPS: f64 = 400.0;

/// Where the products come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// From the rows. The first `body` columns are taken apart from the rest, so that they can be
    /// read in place.
    Data { body: usize },
    /// From stored matrices `Z'Z`, each of the rows that a run of teams tests.
    Gram { groups: usize },
    /// From a factor of each fold's `XX'`.
    Dual,
}

/// How a job is cut up. Folds are scored in batches; a batch is fitted in teams, whose folds
/// share each pass over the data.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub batches: usize,
    /// The most folds in a team.
    pub team: usize,
    pub form: Form,
    /// The estimated work of one pass over all folds.
    pub flops: f64,
}

impl Layout {
    /// The cheapest layout for `passes` sets of paths that take `products` products a fold.
    /// `may_rotate` says that the job does not need the channels themselves.
    pub fn cheapest(
        table: &Table,
        plan: &ValidationPlan,
        products: f64,
        passes: f64,
        may_rotate: bool,
    ) -> Self {
        let is_complementary = plan.is_complementary();
        let cost = |layout: &Self| layout.setup_flops(table) + passes * layout.flops;
        let grams = [1, 4, BATCH].map(|team| Self::gram_form(table, plan, products, team));
        let grams = grams.into_iter().flatten().filter(|_| is_complementary);
        let dual = Self::dual_form(table, plan, products).filter(|_| may_rotate);
        grams.chain(dual).fold(Self::data_form(table, plan, products), |best, other| {
            if cost(&other) < cost(&best) { other } else { best }
        })
    }

    pub fn data_form(table: &Table, plan: &ValidationPlan, products: f64) -> Self {
        let cells = table.rows() as f64 * table.x_width() as f64;
        let (folds, batches) = (plan.n_folds(), batches(plan));
        // Data that each core can cache is better shared out by fold: the threads never meet.
        let team =
            if batches == 1 && cells < CORE_CACHE as f64 { folds.div_ceil(2) } else { BATCH };
        let reading =
            if cells > SHARED_CACHE as f64 { 3.0 * FLOPS_A_MOVE } else { 0.6 * FLOPS_A_MOVE };
        let product = cells * (4.0 + reading / team.min(folds) as f64);
        // The components of wide data push each other out of the cache.
        let components = 2.0 * products * (team.min(folds) * table.x_width()) as f64;
        let spill = if components > SHARED_CACHE as f64 / 2.0 { 3.0 } else { 1.0 };
        let vectors = spill * VECTOR_FLOPS * table.x_width() as f64;
        let flops = folds as f64 * products * (product + vectors);
        let is_large = cells > (if batches > 1 { SHARED_CACHE } else { 4 * CORE_CACHE }) as f64;
        let body = if is_large { in_whole_lines(table.channels()) } else { 0 };
        Self { batches, team, form: Form::Data { body }, flops }
    }

    /// `None` if the Gram matrices would outgrow a copy of X.
    pub fn gram_form(
        table: &Table,
        plan: &ValidationPlan,
        products: f64,
        team: usize,
    ) -> Option<Self> {
        let (rows, columns) = (table.rows() as f64, table.columns() as f64);
        let (folds, batches, square) = (plan.n_folds(), batches(plan), columns * columns);
        let teams: usize = ValidationPlan::runs(&plan.splits, batches)
            .map(|batch| batch.len().div_ceil(team))
            .sum();
        // Building them takes two copies, one for each of two threads.
        let room = (rows * columns).max(4.0 * CORE_CACHE as f64) / (2.0 * square);
        let groups = teams.min(room.min((rows / 4.0).sqrt()) as usize);
        if groups == 0 {
            return None;
        }
        let team_folds = folds as f64 / teams as f64;
        let loose_rows = if team_folds > 1.0 { rows / teams as f64 } else { 0.0 };
        let regathered_rows = rows / groups as f64 - rows / teams as f64;
        let assembly = ((groups + 4) as f64 * 0.5 * FLOPS_A_MOVE + regathered_rows) * square;
        let product = (2.0 * square + 4.0 * loose_rows * columns) * (team_folds + 2.5);
        let product = product + team_folds * VECTOR_FLOPS * columns;
        let flops = teams as f64 * (assembly + products * product);
        Some(Self { batches, team, form: Form::Gram { groups }, flops })
    }

    /// `None` unless the channels far outnumber the rows.
    pub fn dual_form(table: &Table, plan: &ValidationPlan, products: f64) -> Option<Self> {
        let (rows, channels) = (table.rows() as f64, table.channels() as f64);
        // Square blocks run closer to the peak rate than the thin ones of the other forms.
        let factor = 0.8 * rows * channels * (rows + 32.0) + 2.0 * rows * rows * rows;
        let product = (12.0 * rows + 2.0 * VECTOR_FLOPS) * rows;
        let flops = plan.n_folds() as f64 * (factor + products * product);
        (channels >= 2.0 * rows && plan.least_train_len() >= 2).then_some(Self {
            batches: batches(plan),
            team: BATCH,
            form: Form::Dual,
            flops,
        })
    }

    fn setup_flops(&self, table: &Table) -> f64 {
        let (rows, columns) = (table.rows() as f64, table.columns() as f64);
        match self.form {
            Form::Data { .. } | Form::Dual => 0.0,
            Form::Gram { groups } => {
                (rows * (columns + 16.0) + 3.0 * FLOPS_A_MOVE * groups as f64 * columns) * columns
            }
        }
    }
}

/// One batch, or an even number, which two threads share fairly.
fn batches(plan: &ValidationPlan) -> usize {
    match plan.n_folds().div_ceil(BATCH) {
        1 => 1,
        batches => batches.next_multiple_of(2),
    }
}
