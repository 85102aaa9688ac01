//! Linear regression to one ground-truth variable, and its error.

use ndarray::{Array1, Array3, ArrayView1, ArrayView2, NewAxis, s};

use super::baselines::fit_linear_baseline;
use crate::math::statistics::VARIANCE_FLOOR;

/// Fits a ridge regression with an intercept from `training_features` to `training_targets` (`[example]`), and returns
/// its predictions for `test_features`. Features are `[feature, example]`.
pub fn predict_by_linear_regression(
    training_features: ArrayView2<f64>,
    training_targets: ArrayView1<f64>,
    test_features: ArrayView2<f64>,
) -> Array1<f64> {
    let feature_means = Vec::from_iter(training_features.outer_iter().map(|row| row.sum() / row.len() as f64));
    let build_centred_inputs = |features: ArrayView2<f64>| {
        Array3::from_shape_fn((features.ncols(), 1, features.nrows()), |(example, _, feature)| {
            (features[[feature, example]] - feature_means[feature]) as f32
        })
    };
    let target_mean = training_targets.sum() / training_targets.len() as f64;
    let predict = fit_linear_baseline(
        build_centred_inputs(training_features).view(),
        training_targets.slice(s![NewAxis, NewAxis, ..]),
    );
    predict(build_centred_inputs(test_features).view()).into_iter().map(|centred| centred + target_mean).collect()
}

/// Returns the root mean squared error. [`VARIANCE_FLOOR`] is added under the root, so the result is a safe divisor.
pub fn compute_rmse(predictions: ArrayView1<f64>, targets: ArrayView1<f64>) -> f64 {
    let errors = &predictions - &targets;
    (errors.dot(&errors) / errors.len() as f64 + VARIANCE_FLOOR).sqrt()
}
