//! Imax for a population code (Becker C.1): each unit is responsible for the examples on which its output y is
//! closest to zero.
//!
//! ```text
//! q_i ∝ exp(-y_i² / (2 T s_i))        p_i = q_ia q_ib
//! I** = Σ_i 0.5 <p_i> log Vw(y_ia + y_ib; p_i) / Vw(y_ia - y_ib; p_i)
//! ```
//!
//! s_i estimates the variance of y_i, [`weighted`] defines Vw, and I** is averaged over neighbouring modules a, b.
//! Erratum: the thesis's derivative with respect to s lacks a factor of 2 in the denominator.
//!
//! I** is maximal when one unit is responsible for every example. To prevent that collapse, the objective is
//! `I** + balance_weight (H + A)`, with two regularisers that are not in the thesis:
//!
//! ```text
//! H = -Σ_i <q_i> log <q_i>        A = log Σ_i <p_i> / <q_i>
//! ```
//!
//! The entropy H keeps every unit in use, and the agreement A rewards neighbours for selecting the same unit. The
//! mutual information of their selections (A.2) would reward that too, but its gradient vanishes where two units are
//! similar, so that they rarely separate.

use std::ops::Range;

use ndarray::{Array3, ArrayView3, Axis, aview1};

use super::{
    BatchContext, Objective, ObjectiveOutput, Weights, discrete::PROBABILITY_FLOOR, soft_assignment, weighted,
};
use crate::math::{
    linalg::{get_contiguous_slice, get_contiguous_slice_mut},
    statistics::{VARIANCE_FLOOR, subtract_mean},
    vectors::{add_products, add_scaled, compute_dot_product, compute_sum, multiply_elementwise, scale_values},
};

/// The objective `I** + balance_weight (H + A)`.
#[derive(Clone, Copy, Debug)]
pub struct PopulationImax {
    /// T.
    pub temperature: f64,
    /// The weight of H + A. The thesis's objective has 0.
    pub balance_weight: f64,
    pub variance_estimator: VarianceEstimator,
    /// Whether all modules share one set of weights, and therefore one estimate of s.
    pub has_shared_weights: bool,
}

/// How s is estimated.
#[derive(Clone, Copy, Debug)]
pub enum VarianceEstimator {
    /// The variance of the unit's output over the batch.
    Outputs,
    /// The sum of the squares of the unit's `fan_in` incoming weights, which excludes its bias.
    Weights { fan_in: usize },
}

/// The unweighted terms of [`PopulationImax`], in nats.
pub struct PopulationTerms {
    /// I**.
    pub information: f64,
    /// H.
    pub entropy: f64,
    /// A.
    pub agreement: f64,
}

impl PopulationImax {
    /// Returns the widths `2 T s`, indexed `[module][unit]`. `outputs` is `[module, unit, example]`.
    pub fn compute_widths(&self, outputs: ArrayView3<f64>, network_weights: &[f64]) -> Vec<Vec<f64>> {
        let layout = Layout::new(outputs);
        let outputs = get_contiguous_slice(outputs);
        let estimate_variance = |modules: Range<usize>, unit: usize| match self.variance_estimator {
            VarianceEstimator::Outputs => {
                let centred = layout.gather_centred_outputs(&outputs, modules, unit);
                compute_dot_product(&centred, &centred) / centred.len() as f64
            }
            VarianceEstimator::Weights { fan_in } => {
                let indices = layout.iter_incoming_weight_indices(network_weights.len(), fan_in, modules, unit);
                indices.map(|index| network_weights[index].powi(2)).sum()
            }
        };
        let mut widths = Vec::with_capacity(layout.module_count);
        for modules in self.iter_weight_sharing_groups(layout.module_count) {
            let compute_width =
                |unit| 2.0 * self.temperature * (estimate_variance(modules.clone(), unit) + VARIANCE_FLOOR);
            widths.resize(modules.end, (0..layout.unit_count).map(compute_width).collect());
        }
        widths
    }

    /// Returns q, given the result of [`Self::compute_widths`]. `outputs` and q are `[module, unit, example]`.
    pub fn compute_responsibilities(outputs: ArrayView3<f64>, widths: &[Vec<f64>]) -> Array3<f64> {
        let mut q = Array3::zeros(outputs.dim());
        for ((mut module_q, module_outputs), module_widths) in q.outer_iter_mut().zip(outputs.outer_iter()).zip(widths)
        {
            module_q.assign(&soft_assignment::compute_responsibilities(module_outputs, module_widths));
        }
        q
    }

    /// Returns the separate terms, and the objective with its gradients. `outputs` is `[module, unit, example]`.
    pub fn evaluate_terms(
        &self,
        outputs: ArrayView3<f64>,
        network_weights: &[f64],
    ) -> (PopulationTerms, ObjectiveOutput) {
        let widths = self.compute_widths(outputs, network_weights);
        let q = Self::compute_responsibilities(outputs, &widths);

        let mut output_gradient = Array3::zeros(outputs.dim());
        let mut q_gradient = Array3::zeros(outputs.dim());
        let information = accumulate_information_term(outputs, q.view(), &mut output_gradient, &mut q_gradient);
        let agreement = accumulate_agreement_term(q.view(), self.balance_weight, &mut q_gradient);
        let entropy = accumulate_entropy_term(q.view(), self.balance_weight, &mut q_gradient);

        let mut width_gradient = Vec::new();
        for (module, module_widths) in widths.iter().enumerate() {
            let gradients = soft_assignment::backpropagate_responsibilities(
                outputs.index_axis(Axis(0), module),
                module_widths,
                q.index_axis(Axis(0), module),
                q_gradient.index_axis(Axis(0), module),
            );
            output_gradient.index_axis_mut(Axis(0), module).scaled_add(1.0, &gradients.outputs);
            width_gradient.push(gradients.widths);
        }
        let value = information + self.balance_weight * (entropy + agreement);
        let mut result = ObjectiveOutput::new(value, output_gradient);
        self.backpropagate_widths(outputs, network_weights, &width_gradient, &mut result);
        (PopulationTerms { information, entropy, agreement }, result)
    }

    /// The backward pass of [`Self::compute_widths`]. Accumulates into the gradients of `result`.
    fn backpropagate_widths(
        &self,
        outputs: ArrayView3<f64>,
        network_weights: &[f64],
        width_gradient: &[Vec<f64>],
        result: &mut ObjectiveOutput,
    ) {
        let layout = Layout::new(outputs);
        let outputs = get_contiguous_slice(outputs);
        for modules in self.iter_weight_sharing_groups(layout.module_count) {
            for unit in 0..layout.unit_count {
                let shared_width_gradient: f64 = modules.clone().map(|module| width_gradient[module][unit]).sum();
                let variance_gradient = 2.0 * self.temperature * shared_width_gradient;
                match self.variance_estimator {
                    VarianceEstimator::Outputs => {
                        let centred = layout.gather_centred_outputs(&outputs, modules.clone(), unit);
                        let factor = 2.0 * variance_gradient / centred.len() as f64;
                        let output_gradient = get_contiguous_slice_mut(&mut result.output_gradient);
                        for (module, centred_row) in modules.clone().zip(centred.chunks_exact(layout.example_count)) {
                            add_scaled(&mut output_gradient[layout.get_row_range(module, unit)], factor, centred_row);
                        }
                    }
                    VarianceEstimator::Weights { fan_in } => {
                        let weight_count = network_weights.len();
                        result.weight_gradient.resize(weight_count, 0.0);
                        for index in layout.iter_incoming_weight_indices(weight_count, fan_in, modules.clone(), unit) {
                            result.weight_gradient[index] = 2.0 * variance_gradient * network_weights[index];
                        }
                    }
                }
            }
        }
    }

    /// Yields the range of modules that uses each set of weights.
    fn iter_weight_sharing_groups(&self, module_count: usize) -> impl Iterator<Item = Range<usize>> {
        let group_size = if self.has_shared_weights { module_count } else { 1 };
        (0..module_count).step_by(group_size).map(move |start| start..start + group_size)
    }
}

impl Objective for PopulationImax {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, weights: Weights, _: &BatchContext) -> ObjectiveOutput {
        let (_, result) = self.evaluate_terms(outputs, weights.network);
        result
    }
}

/// Returns I**, and adds its gradients to `y_gradient` and `q_gradient`.
fn accumulate_information_term(
    y: ArrayView3<f64>,
    q: ArrayView3<f64>,
    y_gradient: &mut Array3<f64>,
    q_gradient: &mut Array3<f64>,
) -> f64 {
    let layout = Layout::new(y);
    let (y, q) = (get_contiguous_slice(y), get_contiguous_slice(q));
    let (y_gradient, q_gradient) = (get_contiguous_slice_mut(y_gradient), get_contiguous_slice_mut(q_gradient));
    let pair_weight = 1.0 / (layout.module_count - 1) as f64;
    let mut value = 0.0;
    for [a, b] in layout.iter_neighbour_rows() {
        let mut p = q[a.clone()].to_vec();
        multiply_elementwise(&mut p, &q[b.clone()]);
        let mut pair = weighted::compute_information(aview1(&y[a.clone()]), aview1(&y[b.clone()]), aview1(&p));
        value += pair_weight * pair.value;
        let p_gradient = get_contiguous_slice_mut(&mut pair.gradient_p);
        scale_values(p_gradient, pair_weight);
        for (row, neighbour_row, row_gradient) in [(&a, &b, &mut pair.gradient_a), (&b, &a, &mut pair.gradient_b)] {
            add_scaled(&mut y_gradient[row.clone()], pair_weight, get_contiguous_slice_mut(row_gradient));
            add_products(&mut q_gradient[row.clone()], p_gradient, &q[neighbour_row.clone()]);
        }
    }
    value
}

/// Returns A, and adds `term_weight` times its gradient to `q_gradient`.
fn accumulate_agreement_term(q: ArrayView3<f64>, term_weight: f64, q_gradient: &mut Array3<f64>) -> f64 {
    let layout = Layout::new(q);
    let mut term_gradient = Array3::zeros(q.dim());
    let gradient = get_contiguous_slice_mut(&mut term_gradient);
    let q = get_contiguous_slice(q);
    let pair_weight = 1.0 / (layout.module_count - 1) as f64;
    let mut ratio_sum = PROBABILITY_FLOOR;
    for [a, b] in layout.iter_neighbour_rows() {
        let (q_a, q_b) = (&q[a.clone()], &q[b.clone()]);
        let mass = 0.5 * (compute_sum(q_a) + compute_sum(q_b)) + PROBABILITY_FLOOR * layout.example_count as f64;
        // <p_i> / <q_i>: the probability that a module selects unit i, given that its neighbour does.
        let ratio = compute_dot_product(q_a, q_b) / mass;
        ratio_sum += pair_weight * ratio;
        let factor = pair_weight / mass;
        for (row, neighbour_q) in [(a, q_b), (b, q_a)] {
            gradient[row].iter_mut().zip(neighbour_q).for_each(|(entry, q)| *entry += factor * (q - 0.5 * ratio));
        }
    }
    scale_values(gradient, ratio_sum.recip());
    q_gradient.scaled_add(term_weight, &term_gradient);
    ratio_sum.ln()
}

/// Returns H, and adds `term_weight` times its gradient to `q_gradient`, up to a constant that the softmax cancels.
fn accumulate_entropy_term(q: ArrayView3<f64>, term_weight: f64, q_gradient: &mut Array3<f64>) -> f64 {
    let layout = Layout::new(q);
    let q = get_contiguous_slice(q);
    let q_gradient = get_contiguous_slice_mut(q_gradient);
    let patch_count = (layout.module_count * layout.example_count) as f64;
    let mut entropy = 0.0;
    for unit in 0..layout.unit_count {
        let rows = (0..layout.module_count).map(|module| layout.get_row_range(module, unit));
        let mean_q = rows.clone().map(|row| compute_sum(&q[row])).sum::<f64>() / patch_count + PROBABILITY_FLOOR;
        entropy -= mean_q * mean_q.ln();
        let unit_gradient = -term_weight * mean_q.ln() / patch_count;
        rows.for_each(|row| q_gradient[row].iter_mut().for_each(|entry| *entry += unit_gradient));
    }
    entropy
}

/// Index arithmetic for a row-major `[module, unit, example]` array. A row is one unit of one module.
#[derive(Clone, Copy)]
struct Layout {
    module_count: usize,
    unit_count: usize,
    example_count: usize,
}

impl Layout {
    fn new(array: ArrayView3<f64>) -> Self {
        let (module_count, unit_count, example_count) = array.dim();
        Self { module_count, unit_count, example_count }
    }

    fn get_row_range(self, module: usize, unit: usize) -> Range<usize> {
        let start = (module * self.unit_count + unit) * self.example_count;
        start..start + self.example_count
    }

    /// Yields the row of each unit together with the row of the same unit in the next module.
    fn iter_neighbour_rows(self) -> impl Iterator<Item = [Range<usize>; 2]> {
        (0..(self.module_count - 1) * self.unit_count).map(move |row_index| {
            let (module, unit) = (row_index / self.unit_count, row_index % self.unit_count);
            [self.get_row_range(module, unit), self.get_row_range(module + 1, unit)]
        })
    }

    /// Concatenates the rows of `unit` in `modules`, and subtracts their common mean.
    fn gather_centred_outputs(self, outputs: &[f64], modules: Range<usize>, unit: usize) -> Vec<f64> {
        let mut centred = Vec::with_capacity(modules.len() * self.example_count);
        modules.for_each(|module| centred.extend_from_slice(&outputs[self.get_row_range(module, unit)]));
        subtract_mean(&mut centred);
        centred
    }

    /// Yields the indices, among the network's `weight_count` weights, of the weights into output `unit` in the set
    /// that `modules` use. Each set ends with the output layer, which is `[fan_in + 1, unit]` with the biases last.
    fn iter_incoming_weight_indices(
        self,
        weight_count: usize,
        fan_in: usize,
        modules: Range<usize>,
        unit: usize,
    ) -> impl Iterator<Item = usize> {
        let bias_start = weight_count * modules.end / self.module_count - self.unit_count;
        (bias_start - fan_in * self.unit_count + unit..bias_start).step_by(self.unit_count)
    }
}
