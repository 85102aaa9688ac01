//! A hidden Markov model fitted by EM under the inertial prior (Dean, section 5 and Figure 10).
//!
//! ```text
//! dense:   P(x' | x) ∝ expected transitions + [x' = x] κ T / K + 1 / K
//! sticky:  P(x' | x) = s [x' = x] + (1 - s) P(x'),   s = (expected stays + κ T) / ((1 + κ) T)
//! ```
//!
//! There are K classes and T transitions in the data, so κ is the weight of the prior relative to that of the data.
//! The hidden variable x is a *class*, and the observed symbol is a *state* of the subnet.

use super::StateSequences;
use crate::math::vectors::{
    LANE_COUNT, RowMajorMatrix, add_products, add_scaled, compute_dot_product, multiply_elementwise, normalise_sum,
    write_weighted_row_sum,
};

/// Added to every expected count, so that no probability becomes 0.
pub const COUNT_FLOOR: f32 = 1e-6;
const MAX_STAY_PROBABILITY: f64 = 1.0 - 1e-6;

/// The transition model of an [`Hmm`] with K classes.
#[derive(Clone, Debug)]
pub enum Transitions {
    /// The paper's full matrix `[from, to]`. A time step costs O(K²).
    Dense(RowMajorMatrix),
    /// The probability s of keeping the class, which is otherwise resampled from `initial_probabilities`. A time step
    /// costs O(K).
    Sticky(f32),
}

/// A hidden Markov model with categorical emissions.
#[derive(Clone, Debug)]
pub struct Hmm {
    /// `P(class)` at the first time step.
    pub initial_probabilities: Vec<f32>,
    pub transitions: Transitions,
    /// `P(state | class)`, as `[state, class]`.
    pub emission_probabilities: RowMajorMatrix,
}

/// The sufficient statistics that the E step computes. Rows have the padded width of [`ForwardBackward`].
struct ExpectedCounts {
    /// `[state, class]`.
    joint: RowMajorMatrix,
    /// How often each class was sampled from `initial_probabilities`.
    initial: Vec<f32>,
    /// Dense only: multiplied elementwise by the transition matrix, this gives the transition counts `[from, to]`.
    transition_factors: RowMajorMatrix,
    /// Sticky only: how often the class was kept.
    stay_count: f64,
}

impl Hmm {
    /// The number K of hidden classes.
    pub fn class_count(&self) -> usize {
        self.initial_probabilities.len()
    }

    /// Returns s for sticky transitions, and the mean of the diagonal for dense ones.
    pub fn get_self_transition_probability(&self) -> f32 {
        match &self.transitions {
            Transitions::Sticky(stay_probability) => *stay_probability,
            Transitions::Dense(matrix) => {
                let trace: f32 = matrix.iter_rows().enumerate().map(|(class, row)| row[class]).sum();
                trace / self.class_count() as f32
            }
        }
    }

    /// Runs one Baum-Welch iteration with prior weight `kappa`. Returns the expected counts `[state, class]`.
    pub fn run_em_iteration(&mut self, sequences: &StateSequences, kappa: f64) -> RowMajorMatrix {
        let class_count = self.class_count();
        let transition_count = sequences.count_transitions() as f64;
        let mut workspace = ForwardBackward::new(self);
        // A constant width lets the compiler unroll the loops of a small model.
        let mut counts = match workspace.padded_width {
            LANE_COUNT => workspace.compute_expected_counts(LANE_COUNT, sequences),
            padded_width => workspace.compute_expected_counts(padded_width, sequences),
        };

        match &mut self.transitions {
            Transitions::Sticky(stay_probability) if transition_count > 0.0 => {
                let estimate = (counts.stay_count + kappa * transition_count) / ((1.0 + kappa) * transition_count);
                *stay_probability = estimate.min(MAX_STAY_PROBABILITY) as f32;
            }
            Transitions::Sticky(_) => {}
            Transitions::Dense(matrix) => {
                for (class, row) in matrix.iter_rows_mut().enumerate() {
                    multiply_elementwise(row, counts.transition_factors.row(class));
                    row[class] += (kappa * transition_count / class_count as f64) as f32;
                    row.iter_mut().for_each(|count| *count += 1.0 / class_count as f32);
                    normalise_sum(row);
                }
            }
        }
        counts.joint.values.iter_mut().chain(&mut counts.initial).for_each(|count| *count += COUNT_FLOOR);
        self.initial_probabilities = counts.initial[..class_count].to_vec();
        normalise_sum(&mut self.initial_probabilities);
        let joint_counts = counts.joint.with_column_count(class_count);
        self.emission_probabilities = joint_counts.clone().normalise_columns();
        joint_counts
    }

    /// Returns the total log likelihood of `sequences`, in nats.
    pub fn compute_log_likelihood(&self, sequences: &StateSequences) -> f64 {
        let mut workspace = ForwardBackward::new(self);
        let mut log_likelihood = 0.0;
        for sequence in sequences.iter() {
            workspace.run_forward_pass(workspace.padded_width, sequence);
            log_likelihood += workspace.normalisers.iter().map(|&normaliser| f64::from(normaliser.ln())).sum::<f64>();
        }
        log_likelihood
    }

    /// Returns the log likelihood of `held_out` minus that under a one-class model, in nats per time step.
    ///
    /// The one-class model emits each state with its frequency in `training`.
    pub fn compute_likelihood_gain(&self, training: &StateSequences, held_out: &StateSequences) -> f64 {
        let state_counts = training.count_occurrences(self.emission_probabilities.row_count());
        let pseudo_count = f64::from(COUNT_FLOOR) * self.class_count() as f64;
        let total_count = training.states().len() as f64 + pseudo_count * state_counts.len() as f64;
        let baseline_log_likelihood: f64 = held_out
            .states()
            .iter()
            .map(|&state| ((f64::from(state_counts[state as usize]) + pseudo_count) / total_count).ln())
            .sum();
        (self.compute_log_likelihood(held_out) - baseline_log_likelihood) / held_out.states().len().max(1) as f64
    }

    /// Returns `P(class | states up to this time step)`, as `[time step, class]`.
    pub fn filter_sequence(&self, sequence: &[u32]) -> RowMajorMatrix {
        let mut workspace = ForwardBackward::new(self);
        workspace.run_forward_pass(workspace.padded_width, sequence);
        RowMajorMatrix { column_count: workspace.padded_width, values: workspace.alphas }
            .with_column_count(self.class_count())
    }
}

/// The scaled forward-backward algorithm, on copies of the parameters whose rows are padded to whole SIMD vectors.
///
/// Its methods take `width`, which equals `padded_width`, as an argument so that a caller can pass a constant.
struct ForwardBackward {
    class_count: usize,
    padded_width: usize,
    initial_probabilities: Vec<f32>,
    emission_probabilities: RowMajorMatrix,
    stay_probability: f32,
    /// `None` for sticky transitions.
    dense_transitions: Option<DenseTransitions>,
    /// The filtered distributions `[time step, class]` of the last forward pass.
    alphas: Vec<f32>,
    /// `P(state | earlier states)` at each time step of the last forward pass.
    normalisers: Vec<f32>,
}

struct DenseTransitions {
    /// `[from, to]`.
    matrix: RowMajorMatrix,
    /// `[to, from]`.
    transposed: RowMajorMatrix,
}

impl ForwardBackward {
    fn new(hmm: &Hmm) -> Self {
        let padded_width = hmm.class_count().next_multiple_of(LANE_COUNT);
        let mut initial_probabilities = hmm.initial_probabilities.clone();
        initial_probabilities.resize(padded_width, 0.0);
        Self {
            class_count: hmm.class_count(),
            padded_width,
            initial_probabilities,
            emission_probabilities: hmm.emission_probabilities.with_column_count(padded_width),
            stay_probability: hmm.get_self_transition_probability(),
            dense_transitions: match &hmm.transitions {
                Transitions::Dense(matrix) => Some(DenseTransitions {
                    matrix: matrix.with_column_count(padded_width),
                    transposed: matrix.to_transposed().with_column_count(padded_width),
                }),
                Transitions::Sticky(_) => None,
            },
            alphas: Vec::new(),
            normalisers: Vec::new(),
        }
    }

    /// Fills `alphas` and `normalisers` for `sequence`.
    #[inline(always)]
    fn run_forward_pass(&mut self, width: usize, sequence: &[u32]) {
        self.alphas.resize(sequence.len() * width, 0.0);
        self.normalisers.clear();
        let initial = &self.initial_probabilities[..width];
        let mut previous_alpha: Option<&[f32]> = None;
        for (alpha, &state) in self.alphas.chunks_exact_mut(width).zip(sequence) {
            match (previous_alpha, &self.dense_transitions) {
                (None, _) => alpha.copy_from_slice(initial),
                (Some(previous), Some(dense)) => {
                    write_weighted_row_sum(alpha, &previous[..self.class_count], &dense.matrix.values);
                }
                (Some(previous), None) => {
                    for ((alpha, previous), initial) in alpha.iter_mut().zip(previous).zip(initial) {
                        *alpha = self.stay_probability * previous + (1.0 - self.stay_probability) * initial;
                    }
                }
            }
            multiply_elementwise(alpha, &self.emission_probabilities.values[state as usize * width..][..width]);
            self.normalisers.push(normalise_sum(alpha));
            previous_alpha = Some(alpha);
        }
    }

    /// The E step: runs both passes over every sequence.
    #[inline(always)]
    fn compute_expected_counts(&mut self, width: usize, sequences: &StateSequences) -> ExpectedCounts {
        let mut joint = RowMajorMatrix::zeros(self.emission_probabilities.row_count(), width);
        let mut transition_factors = RowMajorMatrix::zeros(self.class_count, width);
        let mut stay_count = 0.0;
        // `beta` is the scaled backward message. `message` is `beta * emission / normaliser`, which the transition
        // model maps to the `beta` of the previous time step.
        let mut buffers = [(); 3].map(|()| vec![0.0; width]);
        let [initial_counts, beta, message] = buffers.each_mut().map(|buffer| &mut buffer[..width]);
        for sequence in sequences.iter() {
            self.run_forward_pass(width, sequence);
            beta.fill(1.0);
            for (time_step, &state) in sequence.iter().enumerate().rev() {
                let alpha = &self.alphas[time_step * width..][..width];
                let row_offset = state as usize * width;
                add_products(&mut joint.values[row_offset..][..width], alpha, beta);
                if time_step == 0 {
                    add_products(initial_counts, alpha, beta);
                    break;
                }
                let previous_alpha = &self.alphas[(time_step - 1) * width..][..width];
                let emission = &self.emission_probabilities.values[row_offset..][..width];
                let inverse_normaliser = self.normalisers[time_step].recip();
                for ((message, beta), emission) in message.iter_mut().zip(&*beta).zip(emission) {
                    *message = beta * emission * inverse_normaliser;
                }
                if let Some(dense) = &self.dense_transitions {
                    for (row, &probability) in transition_factors.values.chunks_exact_mut(width).zip(previous_alpha) {
                        add_scaled(row, probability, message);
                    }
                    write_weighted_row_sum(beta, &message[..self.class_count], &dense.transposed.values);
                } else {
                    let initial = &self.initial_probabilities[..width];
                    let resample_probability = 1.0 - self.stay_probability;
                    stay_count += f64::from(self.stay_probability * compute_dot_product(previous_alpha, message));
                    let resample_term = resample_probability * compute_dot_product(initial, message);
                    for (((beta, initial_count), message), initial) in
                        beta.iter_mut().zip(&mut *initial_counts).zip(&*message).zip(initial)
                    {
                        *initial_count += resample_probability * initial * message;
                        *beta = self.stay_probability * message + resample_term;
                    }
                }
            }
        }
        ExpectedCounts { joint, initial: initial_counts.to_vec(), transition_factors, stay_count }
    }
}
