//! The mixture of experts in Becker C.3 and C.4: several interpolators on one window of depths y, each with a gate.
//!
//! ```text
//! ŷ_i = Σ_j w_ij y_j            over the four neighbours
//! x_i = Σ_j v_ij y_j + c_i      over all five depths
//! p_i = softmax over i of x_i² / s_i
//! ```
//!
//! Squaring x makes a gate respond equally to a positive and a negative depth discontinuity.

use ndarray::{Array1, Array2, Array3, ArrayView2, ArrayView3, aview1, s};

use super::{
    ObjectiveOutput,
    interpolator::{
        CENTRE_INDEX, NEIGHBOUR_INDICES, WINDOW_SIZE, backpropagate_prediction, get_window, predict_centre,
    },
};
use crate::math::{
    linalg::{get_contiguous_slice_mut, multiply_matrices},
    softmax::compute_softmax,
};

/// The head is `[expert, WEIGHTS_PER_EXPERT]`. Each row holds the expert's w, then its gate's v, then c.
pub const WEIGHTS_PER_EXPERT: usize = BIAS_OFFSET + 1;
/// The index of the first gate weight v in an expert's row.
pub const GATE_OFFSET: usize = NEIGHBOUR_INDICES.len();
/// The index of the gate bias c in an expert's row.
pub const BIAS_OFFSET: usize = GATE_OFFSET + WINDOW_SIZE;

/// The divisor of a gate's logit: `s_i = constant + norm_coefficient Σ_j v_ij²`.
#[derive(Clone, Copy)]
pub struct GateWidth {
    pub constant: f64,
    pub norm_coefficient: f64,
}

/// The forward pass of the experts and their gates.
pub struct ExpertActivations<'a> {
    /// y: `[patch, example]`.
    pub window: ArrayView2<'a, f64>,
    /// ŷ: `[expert, example]`.
    pub predictions: Array2<f64>,
    /// x² / s: `[expert, example]`.
    pub logits: Array2<f64>,
    /// p: `[expert, example]`.
    pub gates: Array2<f64>,
    head: &'a [f64],
    /// x: `[expert, example]`.
    gate_inputs: Array2<f64>,
    /// s, for each expert.
    widths: Vec<f64>,
    norm_coefficient: f64,
}

/// The gradients of an objective with respect to the [`ExpertActivations`].
pub struct ExpertGradients {
    /// `[expert, example]`.
    pub predictions: Array2<f64>,
    /// With respect to the centre's depth as a target: `[example]`.
    pub centre: Array1<f64>,
    /// `[expert, example]`.
    pub logits: Array2<f64>,
}

impl<'a> ExpertActivations<'a> {
    /// Runs the experts in `head` on the first five modules of `outputs`, which is `[module, 1, example]`.
    pub fn new(outputs: ArrayView3<'a, f64>, head: &'a [f64], gate_width: GateWidth) -> Self {
        let GateWidth { constant, norm_coefficient } = gate_width;
        let window = get_window(outputs, 0);
        let example_count = window.ncols();
        let head_matrix = ArrayView2::from_shape((head.len() / WEIGHTS_PER_EXPERT, WEIGHTS_PER_EXPERT), head)
            .expect("head holds WEIGHTS_PER_EXPERT weights per expert");
        let mut gate_inputs = multiply_matrices(head_matrix.slice(s![.., GATE_OFFSET..BIAS_OFFSET]), window);
        let mut predictions = Array2::zeros(gate_inputs.dim());
        let mut logits = Array2::zeros(gate_inputs.dim());
        let mut widths = Vec::new();
        for (expert_index, expert_weights) in head.as_chunks::<WEIGHTS_PER_EXPERT>().0.iter().enumerate() {
            predictions.row_mut(expert_index).assign(&predict_centre(window, expert_weights));

            let gate_weights = aview1(&expert_weights[GATE_OFFSET..BIAS_OFFSET]);
            let width = constant + norm_coefficient * gate_weights.dot(&gate_weights);
            widths.push(width);
            let inverse_width = width.recip();
            let row_range = expert_index * example_count..(expert_index + 1) * example_count;
            let input_row = &mut get_contiguous_slice_mut(&mut gate_inputs)[row_range.clone()];
            for (input, logit) in input_row.iter_mut().zip(&mut get_contiguous_slice_mut(&mut logits)[row_range]) {
                *input += expert_weights[BIAS_OFFSET];
                *logit = *input * *input * inverse_width;
            }
        }
        let gates = compute_softmax(logits.view());
        Self { window, predictions, logits, gates, head, gate_inputs, widths, norm_coefficient }
    }

    /// Backpropagates `gradients` to the head and to the five depths, and returns the result with `value`.
    pub fn backpropagate_gradients(&self, value: f64, gradients: ExpertGradients) -> ObjectiveOutput {
        let mut output_gradient = Array3::zeros((WINDOW_SIZE, 1, self.window.ncols()));
        let mut head_gradient = vec![0.0; self.head.len()];
        let mut window_gradient = output_gradient.slice_mut(s![.., 0, ..]);
        window_gradient.row_mut(CENTRE_INDEX).assign(&gradients.centre);
        let (expert_gradients, _) = head_gradient.as_chunks_mut::<WEIGHTS_PER_EXPERT>();
        for (expert_index, expert_gradient) in expert_gradients.iter_mut().enumerate() {
            let expert_weights = &self.head[expert_index * WEIGHTS_PER_EXPERT..];
            backpropagate_prediction(
                self.window,
                expert_weights,
                gradients.predictions.row(expert_index),
                &mut window_gradient,
                expert_gradient,
            );

            let width = self.widths[expert_index];
            let logit_gradient = gradients.logits.row(expert_index);
            let input_gradient = &logit_gradient * &self.gate_inputs.row(expert_index) * (2.0 / width);
            let width_gradient = -logit_gradient.dot(&self.logits.row(expert_index)) / width;
            for (patch, weight) in expert_weights[GATE_OFFSET..BIAS_OFFSET].iter().enumerate() {
                expert_gradient[GATE_OFFSET + patch] =
                    input_gradient.dot(&self.window.row(patch)) + width_gradient * 2.0 * self.norm_coefficient * weight;
                window_gradient.row_mut(patch).scaled_add(*weight, &input_gradient);
            }
            expert_gradient[BIAS_OFFSET] = input_gradient.sum();
        }
        ObjectiveOutput { head_gradient, ..ObjectiveOutput::new(value, output_gradient) }
    }
}
