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

/// The RMSE curve in the data form, or in the Gram form with teams of the given size.
fn curve(
    x: &Array2<f64>,
    y: &Array2<f64>,
    plan: &ValidationPlan,
    estimator: Estimator,
    team: Option<usize>,
) -> Vec<f64> {
    let (table, count) = (Table::new(x.into(), y.into()).unwrap(), estimator.n_components);
    let data = Layout::data_form(&table, plan, 1.0);
    let forced = team.map_or(data, |team| Layout::gram_form(&table, plan, 1.0, team).unwrap());
    let baseline = Baseline::new(&table, 0..x.nrows());
    let watch = Watch::new(Control::default(), 1.0);
    let mut engine =
        Engine::with_layouts(table, plan, [forced, data], Workers::new(&watch)).unwrap();
    let pool = |pooled: &mut Errors, tested: Tested| pooled.add(&tested.errors);
    let errors = engine
        .cross_validate(estimator, 1..=count, false, || Errors::zeros(count, y.ncols()), pool)
        .unwrap();
    assert_eq!(engine.grams.is_some(), team.is_some(), "the form was left");
    (0..count).map(|model| baseline.score(Metric::Rmse, &errors, model, 0..y.ncols())).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: prop::test_runner::RngSeed::Fixed(2), ..Default::default() })]

    #[test]
    fn both_forms_agree(
        (rows, channels, targets) in (100..200_usize, 4..40_usize, 1..4_usize),
        (route, scale, sparsity) in (0..6_usize, any::<bool>(), 0.0..0.9),
        (folds, team, seed) in (2..60_usize, 1..=layout::BATCH, any::<u64>()),
    ) {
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
        let (data, gram) = (curve(&x, &y, &plan, estimator, None), curve(&x, &y, &plan, estimator, Some(team)));
        for (data, gram) in data.iter().zip(gram) {
            prop_assert!((gram / data - 1.0).abs() < 1e-9, "{data} {gram}");
        }
    }
}

/// The Python tests reach the Gram form by stacking their data to these shapes.
#[test]
fn tall_data_takes_the_gram_form_and_wide_data_does_not() {
    for (rows, channels, products, is_gram) in [
        (4300, 100, 20.0, true),
        (4000, 3, 2.0, true),
        (4000, 6, 4.0, true),
        (100, 500, 20.0, false),
    ] {
        let (x, y) = (Array2::<f64>::zeros((rows, channels)), Array2::<f64>::zeros((rows, 1)));
        let table = Table::new((&x).into(), (&y).into()).unwrap();
        let layout = Layout::cheapest(
            &table,
            &ValidationPlan::k_fold(rows, 5, None).unwrap(),
            products,
            1.0,
        );
        assert_eq!(layout.groups > 0, is_gram, "{rows} x {channels}");
    }
}
