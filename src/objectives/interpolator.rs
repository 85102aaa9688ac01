//! The surface interpolator (Becker 7.3 and C.2): a linear prediction of a patch's depth from its four neighbours'.
//!
//! ```text
//! ŷ  = w_a y_a + w_b y_b + w_d y_d + w_e y_e
//! I* = 0.5 log V(ŷ + y_c) / V(ŷ - y_c)
//! ```
//!
//! A window is `[patch, example]`: the depths y of five consecutive patches a to e, each the output of one module.

use ndarray::{Array1, Array3, ArrayView1, ArrayView2, ArrayView3, ArrayViewMut2, s};

use super::{BatchContext, Objective, ObjectiveOutput, PairOutput, Weights, model_two};

/// The number of patches in a window.
pub const WINDOW_SIZE: usize = 5;
/// The index in a window of the predicted patch.
pub const CENTRE_INDEX: usize = 2;
/// The indices in a window of the patches that predict the centre, in the order of the weights.
pub const NEIGHBOUR_INDICES: [usize; 4] = [0, 1, 3, 4];
/// The weights that predict the mean of the neighbours, which ignores curvature.
pub const UNIFORM_WEIGHTS: [f64; 4] = [0.25; 4];

/// The objective I*, averaged over all windows. Its head holds the four weights w.
pub struct Interpolator;

impl Objective for Interpolator {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, weights: Weights, _: &BatchContext) -> ObjectiveOutput {
        evaluate_windows(outputs, weights.head, &model_two::evaluate_pair)
    }
}

/// Returns the window of `outputs` (`[module, 1, example]`) that starts at `first_module`.
pub fn get_window(outputs: ArrayView3<'_, f64>, first_module: usize) -> ArrayView2<'_, f64> {
    outputs.slice_move(s![first_module..first_module + WINDOW_SIZE, 0, ..])
}

/// Returns ŷ for each example of `window`, using the first four entries of `weights`.
pub fn predict_centre(window: ArrayView2<f64>, weights: &[f64]) -> Array1<f64> {
    let mut prediction = Array1::zeros(window.ncols());
    for (patch, weight) in NEIGHBOUR_INDICES.into_iter().zip(weights) {
        prediction.scaled_add(*weight, &window.row(patch));
    }
    prediction
}

/// Applies [`predict_centre`] to every window of `outputs` (`[module, 1, example]`). Returns `[window, 1, example]`.
pub fn predict_all_centres(outputs: ArrayView3<f64>, weights: &[f64]) -> Array3<f64> {
    let (module_count, _, example_count) = outputs.dim();
    let mut predictions = Array3::zeros((module_count + 1 - WINDOW_SIZE, 1, example_count));
    for (first_module, mut prediction) in predictions.outer_iter_mut().enumerate() {
        prediction.row_mut(0).assign(&predict_centre(get_window(outputs, first_module), weights));
    }
    predictions
}

/// The backward pass of [`predict_centre`]. Accumulates into `window_gradient` and `weight_gradient`.
pub fn backpropagate_prediction(
    window: ArrayView2<f64>,
    weights: &[f64],
    prediction_gradient: ArrayView1<f64>,
    window_gradient: &mut ArrayViewMut2<f64>,
    weight_gradient: &mut [f64],
) {
    for (weight_index, patch) in NEIGHBOUR_INDICES.into_iter().enumerate() {
        weight_gradient[weight_index] += prediction_gradient.dot(&window.row(patch));
        window_gradient.row_mut(patch).scaled_add(weights[weight_index], &prediction_gradient);
    }
}

/// An objective of the prediction ŷ (as a) and the centre's depth (as b), each `[example]`.
pub type PairObjective<'a> = &'a dyn Fn(ArrayView1<f64>, ArrayView1<f64>) -> PairOutput<Array1<f64>>;

/// Computes the mean of `evaluate_pair` over all windows of `outputs` (`[module, 1, example]`), and its gradients
/// with respect to `outputs` and to the interpolator's `weights`.
pub fn evaluate_windows(outputs: ArrayView3<f64>, weights: &[f64], evaluate_pair: PairObjective) -> ObjectiveOutput {
    let window_count = outputs.dim().0 + 1 - WINDOW_SIZE;
    let window_weight = 1.0 / window_count as f64;
    let mut value = 0.0;
    let mut output_gradient = Array3::zeros(outputs.dim());
    let mut head_gradient = vec![0.0; weights.len()];
    for first_module in 0..window_count {
        let window = get_window(outputs, first_module);
        let pair = evaluate_pair(predict_centre(window, weights).view(), window.row(CENTRE_INDEX));
        value += window_weight * pair.value;

        let mut window_gradient = output_gradient.slice_mut(s![first_module..first_module + WINDOW_SIZE, 0, ..]);
        window_gradient.row_mut(CENTRE_INDEX).scaled_add(window_weight, &pair.gradient_b);
        let prediction_gradient = pair.gradient_a * window_weight;
        backpropagate_prediction(window, weights, prediction_gradient.view(), &mut window_gradient, &mut head_gradient);
    }
    ObjectiveOutput { head_gradient, ..ObjectiveOutput::new(value, output_gradient) }
}
