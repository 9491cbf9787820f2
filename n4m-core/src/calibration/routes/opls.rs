//! Orthogonal projections to latent structures (Trygg and Wold, 2002), for any number of targets.

use super::components::{Components, ROUNDING};
use super::path::Path;
use super::pls;
use crate::calibration::dense::vector;
use crate::calibration::engine::Fold;

/// Fits `count` components in all: first those that are orthogonal to Y, whose number is returned,
/// then as many predictive ones as `X'Y` has dimensions.
pub async fn fit(
    fold: &Fold,
    components: &mut Components,
    count: usize,
    mut path: Option<&mut Path>,
) -> usize {
    let mut basis = pls::singular_directions(fold, count);
    let predictive = basis.len();
    let mut orthogonal = 0;
    loop {
        let total = orthogonal + predictive;
        if orthogonal == 0 || total == count || path.as_ref().is_some_and(|path| path.wants(total))
        {
            pls::regression(fold, components, total).await;
            match (&mut path, orthogonal) {
                (None, _) => {}
                (Some(path), 0) => path.start_nested(
                    components.rotations.clone(),
                    components.y_loadings.clone(),
                    total,
                ),
                (Some(path), _) => path.add_model(components, total),
            }
            if total == count || components.len() == orthogonal {
                return orthogonal;
            }
        }

        // The paper takes the predictive loading each time. Outside the basis, that is a multiple
        // of the last orthogonal loading, and one that shrinks until only rounding is left.
        let mut weight = components.loadings.row(orthogonal.saturating_sub(1)).to_vec();
        vector::normalize(&mut weight);
        let has_room = total + 1 < fold.rows && basis.orthonormalize(&mut weight) > 64.0 * ROUNDING;
        components.restart(fold, orthogonal);
        let score = if has_room { components.score(fold, &weight).await } else { None };
        let Some(score) = score else {
            pls::regression(fold, components, total).await;
            return orthogonal;
        };
        components.push(&score, &[]);
        basis.push(&weight);
        orthogonal += 1;
    }
}
