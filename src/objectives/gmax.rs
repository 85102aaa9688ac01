//! Continuous Gmax (Becker, appendix E): compares a linear unit's variance Vp with the variance Vq that it would have
//! if its inputs u were independent.
//!
//! ```text
//! Vq_i = Σ_j w_ji² V(u_j)        Vp_i = Vw(x_i; p_i)        p_i ∝ exp(-x_i² / T)
//! mixture    = Σ_i <p_i> log Vq_i / Vp_i
//! divergence = 0.5 (Vp / Vq - 1 + log Vq / Vp)
//! ```
//!
//! x are the outputs, and [`weighted`] defines Vw. A single unit has p = 1, so its mixture objective is the plain log
//! ratio. Erratum: in the last line of the appendix, the variances in the numerator should be those of the inputs.

use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis, s};

use super::{
    BatchContext, Objective, ObjectiveOutput, Weights,
    soft_assignment::{self, backpropagate_responsibilities},
    weighted,
};
use crate::math::statistics::{VARIANCE_FLOOR, centre_rows, compute_centred_variance};

/// The Gmax objective, for one module with no hidden layer.
#[derive(Clone, Debug)]
pub struct Gmax {
    /// T.
    pub temperature: f64,
    /// Computes p as if each unit's weights were scaled to Vq = 1. This option is not in the thesis.
    pub is_normalised: bool,
    /// Maximises the divergence instead of the mixture. It requires a single unit, and has a maximum on each side of
    /// Vp = Vq.
    pub uses_divergence: bool,
    /// `V(u_j)` for each input.
    pub input_variances: Vec<f64>,
}

/// The value of [`Gmax`] and its gradients, with the outputs and Vq treated as independent arguments.
pub struct GmaxOutput {
    pub value: f64,
    /// `[unit, example]`.
    pub output_gradient: Array2<f64>,
    /// With respect to each unit's Vq.
    pub independent_variance_gradient: Vec<f64>,
}

impl Gmax {
    /// Returns each unit's Vq. `weights` is `[input + 1, unit]`, with the biases in the last row.
    pub fn compute_independent_variances(&self, weights: &[f64]) -> Vec<f64> {
        let unit_count = weights.len() / (self.input_variances.len() + 1);
        let mut variances = vec![VARIANCE_FLOOR; unit_count];
        for (row, input_variance) in weights.chunks_exact(unit_count).zip(&self.input_variances) {
            for (variance, weight) in variances.iter_mut().zip(row) {
                *variance += weight * weight * input_variance;
            }
        }
        variances
    }

    /// Returns each unit's width for [`soft_assignment`]: `T Vq` if `is_normalised`, and otherwise T.
    pub fn compute_widths(&self, independent_variances: &[f64]) -> Vec<f64> {
        let compute_width = |&variance: &f64| self.temperature * if self.is_normalised { variance } else { 1.0 };
        independent_variances.iter().map(compute_width).collect()
    }

    /// Returns p for the `outputs` of a layer with these `weights`. `outputs` and p are `[1, unit, example]`.
    pub fn compute_responsibilities(&self, outputs: ArrayView3<f64>, weights: &[f64]) -> Array3<f64> {
        let widths = self.compute_widths(&self.compute_independent_variances(weights));
        soft_assignment::compute_responsibilities(outputs.index_axis(Axis(0), 0), &widths).insert_axis(Axis(0))
    }

    /// Divides each unit's `outputs` (`[1, unit, example]`) by its √Vq, given the `weights` that produced them.
    pub fn normalise_outputs(&self, mut outputs: Array3<f64>, weights: &[f64]) -> Array3<f64> {
        for (unit, vq) in self.compute_independent_variances(weights).into_iter().enumerate() {
            outputs.slice_mut(s![0, unit, ..]).map_inplace(|output| *output /= vq.sqrt());
        }
        outputs
    }

    /// Returns the first unit's Vp / Vq, with all examples of `outputs` (`[1, unit, example]`) weighted equally.
    pub fn compute_variance_ratio(&self, outputs: Array3<f64>, weights: &[f64]) -> f64 {
        compute_centred_variance(centre_rows(self.normalise_outputs(outputs, weights)).slice(s![0, 0, ..]))
    }

    /// Computes the value and the gradients for `outputs` (`[unit, example]`), given each unit's Vq.
    pub fn evaluate_outputs(&self, outputs: ArrayView2<f64>, independent_variances: &[f64]) -> GmaxOutput {
        let example_count = outputs.ncols() as f64;
        let widths = self.compute_widths(independent_variances);
        let p = soft_assignment::compute_responsibilities(outputs, &widths);
        let mut value = 0.0;
        let mut output_gradient = Array2::zeros(outputs.dim());
        let mut p_gradient = Array2::zeros(outputs.dim());
        let mut vq_gradient = vec![0.0; independent_variances.len()];
        for (unit, vq) in independent_variances.iter().enumerate() {
            let vp = weighted::compute_variance(outputs.row(unit), p.row(unit));
            let mean_p = p.row(unit).sum() / example_count;
            let log_ratio = (vq / vp.value).ln();
            value += mean_p * log_ratio;
            vq_gradient[unit] = mean_p / vq;
            output_gradient.row_mut(unit).scaled_add(-mean_p / vp.value, &vp.gradient_z);
            p_gradient.row_mut(unit).fill(log_ratio / example_count);
            p_gradient.row_mut(unit).scaled_add(-mean_p / vp.value, &vp.gradient_p);
        }

        let assignment_gradients = backpropagate_responsibilities(outputs, &widths, p.view(), p_gradient.view());
        output_gradient += &assignment_gradients.outputs;
        if self.is_normalised {
            for (gradient, width_gradient) in vq_gradient.iter_mut().zip(assignment_gradients.widths) {
                *gradient += self.temperature * width_gradient;
            }
        }
        if self.uses_divergence {
            // With r = log Vq / Vp, the divergence is 0.5 (exp(-r) - 1 + r). This is its derivative in r.
            let derivative = 0.5 * (1.0 - (-value).exp());
            vq_gradient.iter_mut().chain(&mut output_gradient).for_each(|gradient| *gradient *= derivative);
            value = 0.5 * value - derivative;
        }
        GmaxOutput { value, output_gradient, independent_variance_gradient: vq_gradient }
    }
}

impl Objective for Gmax {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, weights: Weights, _: &BatchContext) -> ObjectiveOutput {
        let independent_variances = self.compute_independent_variances(weights.network);
        let GmaxOutput { value, output_gradient, independent_variance_gradient } =
            self.evaluate_outputs(outputs.index_axis(Axis(0), 0), &independent_variances);
        let unit_count = independent_variances.len();
        let weight_gradient = Vec::from_iter(weights.network.iter().enumerate().map(|(index, weight)| {
            match self.input_variances.get(index / unit_count) {
                Some(variance) => 2.0 * weight * variance * independent_variance_gradient[index % unit_count],
                // Vq does not depend on the biases.
                None => 0.0,
            }
        }));
        ObjectiveOutput { weight_gradient, ..ObjectiveOutput::new(value, output_gradient.insert_axis(Axis(0))) }
    }
}
