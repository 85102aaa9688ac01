//! The free energy of a deterministic (mean-field) Boltzmann machine over a row of modules (Becker, appendix D).
//!
//! ```text
//! F = - Σ x_i p_i - Σ w_ij p_i p_j + T Σ p_i log p_i
//! ```
//!
//! x is an output unit's input from its own module, p is its state, and w are the lateral weights between the units of
//! neighbouring modules. The appendix has one sum over all weights, including those that produce x.
//!
//! Slices of inputs and states are `[module, unit, example]`, row-major.

use std::ops::Range;

use crate::math::{
    exp_log::apply_log,
    softmax::{apply_softmax, backpropagate_softmax_in_place},
    vectors::{add_products, add_scaled, compute_dot_product, multiply_elementwise, scale_values},
};

/// A chain of softmax groups, one per module, in which neighbours are joined by symmetric lateral weights.
#[derive(Clone, Copy)]
pub struct BoltzmannMachine<'a> {
    /// `[link, left unit, right unit]`: one matrix for each pair of neighbouring modules, or one shared by all pairs.
    pub lateral_weights: &'a [f64],
    /// Units per module.
    pub unit_count: usize,
    /// T.
    pub temperature: f64,
    pub example_count: usize,
}

/// Settings of the damped fixed-point iteration that minimises F over the states.
#[derive(Clone, Copy, Debug)]
pub struct MeanFieldConfig {
    pub iteration_count: usize,
    /// The fraction of its previous state that a unit keeps in each iteration: η in D.1.
    pub damping: f64,
}

impl BoltzmannMachine<'_> {
    /// Returns the range of `lateral_weights` that joins module `left_module` to the next module.
    pub fn get_link_range(&self, left_module: usize) -> Range<usize> {
        let matrix_size = self.unit_count * self.unit_count;
        let start = left_module * matrix_size % self.lateral_weights.len();
        start..start + matrix_size
    }

    /// Returns the states p for the feed-forward `inputs` x. With `mean_field`, the feed-forward states are then
    /// iterated with the lateral inputs added.
    pub fn compute_states(&self, inputs: &[f64], mean_field: Option<MeanFieldConfig>) -> Vec<f64> {
        let mut states = inputs.to_vec();
        self.apply_module_softmax(&mut states);
        let Some(MeanFieldConfig { iteration_count, damping }) = mean_field else { return states };
        let mut targets = inputs.to_vec();
        for _ in 0..iteration_count {
            targets.copy_from_slice(inputs);
            self.add_lateral_inputs(&states, &mut targets);
            self.apply_module_softmax(&mut targets);
            states.iter_mut().zip(&targets).for_each(|(state, target)| *state += (1.0 - damping) * (target - *state));
        }
        states
    }

    /// Returns the feed-forward, lateral and entropy terms of F, in that order, each with one value per example.
    pub fn compute_free_energy_terms(&self, inputs: &[f64], states: &[f64]) -> [Vec<f64>; 3] {
        let mut lateral_inputs = vec![0.0; states.len()];
        self.add_lateral_inputs(states, &mut lateral_inputs);
        let mut log_states = states.to_vec();
        apply_log(&mut log_states);

        // Computes `factor * Σ_i p_i values_i` for each example.
        let compute_term = |factor: f64, values: &[f64]| {
            let mut term = vec![0.0; self.example_count];
            let rows = states.chunks_exact(self.example_count).zip(values.chunks_exact(self.example_count));
            rows.for_each(|(state_row, value_row)| add_products(&mut term, state_row, value_row));
            scale_values(&mut term, factor);
            term
        };
        // Each lateral weight contributes to the inputs of both of its units, hence the factor of 0.5.
        [compute_term(-1.0, inputs), compute_term(-0.5, &lateral_inputs), compute_term(self.temperature, &log_states)]
    }

    /// Returns the gradient of -F with respect to the inputs. If `is_at_equilibrium`, F is stationary in the states,
    /// so the gradient equals `states` and the learning rule is Hebbian.
    pub fn compute_input_gradient(&self, states: &[f64], is_at_equilibrium: bool) -> Vec<f64> {
        let mut gradient = vec![0.0; states.len()];
        if !is_at_equilibrium {
            self.add_lateral_inputs(states, &mut gradient);
            let module_size = self.unit_count * self.example_count;
            let modules = gradient.chunks_exact_mut(module_size).zip(states.chunks_exact(module_size));
            for (module_gradient, module_states) in modules {
                backpropagate_softmax_in_place(module_states, module_gradient, self.example_count);
            }
            scale_values(&mut gradient, self.temperature.recip());
        }
        add_scaled(&mut gradient, 1.0, states);
        gradient
    }

    /// Adds to `gradient` the gradient of -F with respect to `lateral_weights`, summed over examples with
    /// `example_weights`. It is the Hebbian product `p_i p_j`, with or without mean-field iteration.
    pub fn accumulate_lateral_gradient(&self, states: &[f64], example_weights: &[f64], gradient: &mut [f64]) {
        let mut weighted_states = states.to_vec();
        weighted_states.chunks_exact_mut(self.example_count).for_each(|row| multiply_elementwise(row, example_weights));
        self.visit_lateral_weights(states.len(), |weight_index, left_row, right_row| {
            gradient[weight_index] += compute_dot_product(&weighted_states[left_row], &states[right_row]);
        });
    }

    /// Adds each unit's input from the neighbouring modules to `total_inputs`.
    fn add_lateral_inputs(&self, states: &[f64], total_inputs: &mut [f64]) {
        self.visit_lateral_weights(states.len(), |weight_index, left_row, right_row| {
            let weight = self.lateral_weights[weight_index];
            add_scaled(&mut total_inputs[left_row.clone()], weight, &states[right_row.clone()]);
            add_scaled(&mut total_inputs[right_row], weight, &states[left_row]);
        });
    }

    /// Replaces the total inputs in `values` by states: a softmax within each module, at temperature T.
    fn apply_module_softmax(&self, values: &mut [f64]) {
        scale_values(values, self.temperature.recip());
        for module in values.chunks_exact_mut(self.unit_count * self.example_count) {
            apply_softmax(module, self.example_count);
        }
    }

    /// Calls `visit(weight_index, left_row, right_row)` for each lateral connection. The rows are the ranges of its
    /// two units in a slice of `state_count` states.
    fn visit_lateral_weights(&self, state_count: usize, mut visit: impl FnMut(usize, Range<usize>, Range<usize>)) {
        let Self { unit_count, example_count, .. } = *self;
        let module_count = state_count / (unit_count * example_count);
        let get_row_range = |module: usize, unit: usize| {
            let start = (module * unit_count + unit) * example_count;
            start..start + example_count
        };
        for left_module in 0..module_count - 1 {
            let link_start = self.get_link_range(left_module).start;
            for i in 0..unit_count {
                for j in 0..unit_count {
                    let weight_index = link_start + i * unit_count + j;
                    visit(weight_index, get_row_range(left_module, i), get_row_range(left_module + 1, j));
                }
            }
        }
    }
}
