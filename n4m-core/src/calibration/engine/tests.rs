//! Every layout gives the same scores. The Python tests compare those with outside oracles.

use ndarray::Array2;
use proptest::prelude::*;

use super::*;
use crate::Metric;
use crate::calibration::Control;
use crate::calibration::control::Watch;
use crate::calibration::metrics::{Baseline, Errors};
use crate::math::SplitMix64;

const ROUTES: [Algorithm; 6] = {
    use Algorithm::*;
    [PlsRegression, PlsCanonical, PlsSvd, Opls, SparsePls, Pcr]
};

/// The RMSE curve in a forced layout.
fn curve(
    x: &Array2<f64>,
    y: &Array2<f64>,
    plan: &ValidationPlan,
    estimator: Estimator,
    layout: impl Fn(&Table) -> Option<Layout>,
) -> Vec<f64> {
    let (table, count) = (Table::new(x.into(), y.into()).unwrap(), estimator.n_components);
    let data = Layout::data_form(&table, plan, 1.0);
    let forced = layout(&table).unwrap();
    let baseline = Baseline::new(&table, 0..x.nrows());
    let watch = Watch::new(Control::default(), 1.0);
    let mut engine =
        Engine::with_layouts(table, plan, [forced, data], Workers::new(&watch)).unwrap();
    let pool = |pooled: &mut Errors, tested: Tested| pooled.add(&tested.errors);
    let errors = engine
        .cross_validate(estimator, 1..=count, false, || Errors::zeros(count, y.ncols()), pool)
        .unwrap();
    assert_eq!(engine.prepared, 0, "the form was left");
    (0..count).map(|model| baseline.score(Metric::Rmse, &errors, model, 0..y.ncols())).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: prop::test_runner::RngSeed::Fixed(2), ..Default::default() })]

    #[test]
    fn the_forms_agree(
        (rows, channels, targets) in (100..200_usize, 4..40_usize, 1..4_usize),
        is_wide in any::<bool>(),
        (route, scale, sparsity) in (0..6_usize, any::<bool>(), 0.0..0.9),
        (folds, team, seed) in (2..60_usize, 1..=layout::BATCH, any::<u64>()),
    ) {
        let is_wide = is_wide && ROUTES[route] != Algorithm::SparsePls;
        let (rows, channels) = if is_wide { (channels + 14, 3 * rows) } else { (rows, channels) };
        let mut random = SplitMix64::new(seed);
        let x = Array2::from_shape_fn((rows, channels), |(_, j)| 100.0 + (j + 1) as f64 * random.unit());
        let y = Array2::from_shape_fn((rows, targets), |(i, j)| x[[i, j]] - x[[i, j + 1]] + random.unit());
        let plan = ValidationPlan::k_fold(rows, folds.min(rows), Some(seed)).unwrap();
        let algorithm = ROUTES[route];
        let estimator = Estimator {
            algorithm,
            n_components: algorithm.component_limit(rows, channels, targets).min(6),
            sparsity_lambda: if algorithm == Algorithm::SparsePls { sparsity } else { 0.0 },
            scale,
        };
        let data = curve(&x, &y, &plan, estimator, |table| Some(Layout::data_form(table, &plan, 1.0)));
        let other = curve(&x, &y, &plan, estimator, |table| match is_wide {
            true => Layout::dual_form(table, &plan, 1.0),
            false => Layout::gram_form(table, &plan, 1.0, team),
        });
        for (data, other) in data.iter().zip(other) {
            prop_assert!((other / data - 1.0).abs() < 1e-9, "{data} {other}");
        }
    }
}

/// The Python tests reach each form by bringing their data to these shapes.
#[test]
fn the_shape_decides_the_form() {
    let form = |rows, channels, products| {
        let (x, y) = (Array2::<f64>::zeros((rows, channels)), Array2::<f64>::zeros((rows, 1)));
        let table = Table::new((&x).into(), (&y).into()).unwrap();
        let plan = ValidationPlan::k_fold(rows, 5, None).unwrap();
        Layout::cheapest(&table, &plan, products, 1.0, true).form
    };
    for (rows, channels, products) in [(4300, 100, 20.0), (4000, 3, 2.0), (4000, 6, 4.0)] {
        assert!(matches!(form(rows, channels, products), Form::Gram { .. }), "{rows} x {channels}");
    }
    assert_eq!(form(20, 300, 2.0), Form::Dual);
    assert!(matches!(form(700, 600, 8.0), Form::Data { .. }));
}
