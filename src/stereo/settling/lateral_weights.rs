//! Hebbian learning of the weights between the units of neighbouring modules.

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::{UNIT_COUNT, list_preferred_disparities};
use crate::math::{softmax::compute_softmax, statistics::compute_mean_products};

/// The standard deviation of a unit's Gaussian tuning curve, in standardised disparity.
const TUNING_STD: f64 = 0.25;
/// The weight between units that are always active together, less that between units that never are.
const LATERAL_GAIN: f64 = 7.0;
/// Added to every co-activation, so that a unit that is never active has finite weights.
const COACTIVATION_FLOOR: f64 = 1e-4;

/// The weights between the units of two neighbouring modules.
pub struct LateralWeights {
    /// `[unit, neighbour's unit]`: symmetric, with zero mean. A positive weight excites and a negative one inhibits.
    pub values: [[f64; UNIT_COUNT]; UNIT_COUNT],
}

impl LateralWeights {
    /// Learns the weights from `disparities[module, example]`, the outputs of a row of at least two modules.
    ///
    /// With `C[i, j]` the mean product of the activities of unit `i` and of an adjacent module's unit `j`, a weight is
    /// proportional to `C[i, j] / √(C[i, i] C[j, j])`, less the mean of that. If adjacent modules are independent, the
    /// ratio is 1 for all units, and every weight is 0.
    pub fn fit(disparities: ArrayView2<f64>) -> Self {
        let codes = Vec::from_iter(disparities.outer_iter().map(encode_disparities));
        let mut coactivations = [[COACTIVATION_FLOOR; UNIT_COUNT]; UNIT_COUNT];
        for [left, right] in codes.array_windows() {
            for ((i, j), product) in compute_mean_products(left.view(), right.view()).indexed_iter() {
                coactivations[i][j] += product;
                coactivations[j][i] += product;
            }
        }
        let ratios: [[f64; UNIT_COUNT]; UNIT_COUNT] = std::array::from_fn(|i| {
            std::array::from_fn(|j| coactivations[i][j] / (coactivations[i][i] * coactivations[j][j]).sqrt())
        });
        let mean_ratio = ratios.as_flattened().iter().sum::<f64>() / UNIT_COUNT.pow(2) as f64;
        Self { values: ratios.map(|row| row.map(|ratio| LATERAL_GAIN * (ratio - mean_ratio))) }
    }
}

/// Returns the population code `[unit, example]` of each of `disparities`.
fn encode_disparities(disparities: ArrayView1<f64>) -> Array2<f64> {
    let preferred_disparities = list_preferred_disparities();
    let logits = Array2::from_shape_fn((UNIT_COUNT, disparities.len()), |(unit, example)| {
        -0.5 * ((disparities[example] - preferred_disparities[unit]) / TUNING_STD).powi(2)
    });
    compute_softmax(logits.view())
}
