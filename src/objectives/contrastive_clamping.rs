//! Contrastive clamping (Becker, appendix D): the log likelihood of the positive examples among all examples.
//!
//! ```text
//! L = < log N exp(-F_α / T) / Σ_β exp(-F_β / T) >
//! ```
//!
//! F is the free energy of a [`BoltzmannMachine`], α runs over the positive examples and β over all N examples. The
//! thesis sums over α and omits the factor N. That has the same maximiser, but this form is 0 for a machine that
//! cannot distinguish positives from negatives.

use ndarray::{Array3, ArrayView3};

use super::{
    BatchContext, Objective, ObjectiveOutput, Weights,
    boltzmann::{BoltzmannMachine, MeanFieldConfig},
};
use crate::math::{
    linalg::{get_contiguous_slice, get_contiguous_slice_mut},
    random::sample_index,
    softmax::apply_softmax,
    statistics::{centre_rows, subtract_mean},
    vectors::add_products,
};

/// How the negative examples are obtained.
#[derive(Clone, Copy, Debug)]
pub enum NegativeSource {
    /// Every example in the batch is positive. A negative takes each module's output from a different example.
    Sampled { negatives_per_positive: usize },
    /// The dataset holds both kinds. An example is positive if its index is a multiple of `positive_example_stride`.
    Dataset { positive_example_stride: usize },
}

impl NegativeSource {
    /// Returns true if the dataset's example at `example_index` is positive.
    pub fn is_positive(self, example_index: usize) -> bool {
        match self {
            Self::Sampled { .. } => true,
            Self::Dataset { positive_example_stride } => example_index.is_multiple_of(positive_example_stride),
        }
    }

    /// Returns the number of negatives that are sampled for each example of a batch.
    pub fn count_sampled_negatives(self) -> usize {
        match self {
            Self::Sampled { negatives_per_positive } => negatives_per_positive,
            Self::Dataset { .. } => 0,
        }
    }
}

/// The objective L. Its head holds the machine's lateral weights.
#[derive(Clone, Copy, Debug)]
pub struct ContrastiveClamping {
    pub negative_source: NegativeSource,
    /// T.
    pub temperature: f64,
    /// `None` uses the feed-forward states.
    pub mean_field: Option<MeanFieldConfig>,
    /// Whether each unit's mean input over the batch is subtracted.
    pub is_centred: bool,
}

/// The machine's response to the examples of a batch, followed by its response to the sampled negatives.
pub struct ClampedBatch {
    /// One flag for each entry of `free_energies`.
    pub is_positive: Vec<bool>,
    /// `[pass, example]`. Pass 0 is the batch itself, and each later pass holds one negative per example.
    pub free_energies: Vec<f64>,
    passes: Vec<ClampedPass>,
}

/// The states for one rearrangement of the batch, in which module m's examples are rotated left by `m * stride`.
struct ClampedPass {
    stride: usize,
    /// `[module, unit, example]`.
    states: Vec<f64>,
}

impl ContrastiveClamping {
    /// Creates a machine at this objective's temperature, with `unit_count` units per module.
    pub fn create_machine<'a>(
        &self,
        lateral_weights: &'a [f64],
        unit_count: usize,
        example_count: usize,
    ) -> BoltzmannMachine<'a> {
        BoltzmannMachine { lateral_weights, unit_count, temperature: self.temperature, example_count }
    }

    /// Clamps the machine's inputs to each example of `outputs` (`[module, unit, example]`), and then to each
    /// negative that is sampled from them.
    pub fn clamp_batch(
        &self,
        outputs: ArrayView3<f64>,
        lateral_weights: &[f64],
        context: &BatchContext,
    ) -> ClampedBatch {
        let (_, unit_count, example_count) = outputs.dim();
        let machine = self.create_machine(lateral_weights, unit_count, example_count);
        let mut rng = context.rng.clone();
        let mut outputs = get_contiguous_slice(outputs).into_owned();
        if self.is_centred {
            outputs.chunks_exact_mut(example_count).for_each(subtract_mean);
        }

        let mut free_energies = Vec::new();
        let mut passes = Vec::new();
        let mut inputs = Vec::new();
        for pass_index in 0..=self.negative_source.count_sampled_negatives() {
            // A rotation gives each module every patch once per pass, so a single patch cannot identify a negative.
            let stride = if pass_index == 0 { 0 } else { 1 + sample_index(&mut rng, example_count - 1) };
            inputs.clear();
            for (row_index, row) in outputs.chunks_exact(example_count).enumerate() {
                let (prefix, suffix) = row.split_at(row_index / unit_count * stride % example_count);
                inputs.extend_from_slice(suffix);
                inputs.extend_from_slice(prefix);
            }
            let states = machine.compute_states(&inputs, self.mean_field);
            let [feed_forward, lateral, entropy] = machine.compute_free_energy_terms(&inputs, &states);
            free_energies.extend((0..example_count).map(|index| feed_forward[index] + lateral[index] + entropy[index]));
            passes.push(ClampedPass { stride, states });
        }

        let mut is_positive: Vec<bool> =
            context.example_indices.iter().map(|&index| self.negative_source.is_positive(index as usize)).collect();
        is_positive.resize(free_energies.len(), false);
        ClampedBatch { is_positive, free_energies, passes }
    }
}

impl Objective for ContrastiveClamping {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, weights: Weights, context: &BatchContext) -> ObjectiveOutput {
        let (_, unit_count, example_count) = outputs.dim();
        let ClampedBatch { is_positive, free_energies, passes } = self.clamp_batch(outputs, weights.head, context);
        let mut output_gradient = Array3::zeros(outputs.dim());
        let positive_count = is_positive.iter().filter(|&&is_positive| is_positive).count();
        if positive_count == 0 {
            return ObjectiveOutput::new(0.0, output_gradient);
        }

        // `example_weights` holds the logits -F / T, then their softmax, and finally ∂L / ∂(-F).
        let mut example_weights: Vec<f64> = free_energies.iter().map(|energy| -energy / self.temperature).collect();
        let log_partition = apply_softmax(&mut example_weights, 1).into_log_sum_exp()[0];
        let mut value = (example_weights.len() as f64).ln() - log_partition;
        for ((weight, is_positive), energy) in example_weights.iter_mut().zip(is_positive).zip(free_energies) {
            let target_probability = f64::from(is_positive) / positive_count as f64;
            value -= target_probability * energy / self.temperature;
            *weight = (target_probability - *weight) / self.temperature;
        }

        let machine = self.create_machine(weights.head, unit_count, example_count);
        let mut head_gradient = vec![0.0; weights.head.len()];
        for (pass, pass_weights) in passes.iter().zip(example_weights.chunks_exact(example_count)) {
            machine.accumulate_lateral_gradient(&pass.states, pass_weights, &mut head_gradient);
            let input_gradient = machine.compute_input_gradient(&pass.states, self.mean_field.is_some());
            let output_rows = get_contiguous_slice_mut(&mut output_gradient).chunks_exact_mut(example_count);
            let input_rows = input_gradient.chunks_exact(example_count);
            for (row_index, (output_row, input_row)) in output_rows.zip(input_rows).enumerate() {
                // Inverts the rotation in `clamp_batch`.
                let (prefix, suffix) = output_row.split_at_mut(row_index / unit_count * pass.stride % example_count);
                add_products(suffix, pass_weights, input_row);
                add_products(prefix, &pass_weights[suffix.len()..], &input_row[suffix.len()..]);
            }
        }
        if self.is_centred {
            output_gradient = centre_rows(output_gradient);
        }
        ObjectiveOutput { head_gradient, ..ObjectiveOutput::new(value, output_gradient) }
    }
}
