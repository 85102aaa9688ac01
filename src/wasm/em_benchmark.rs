//! Exposes dense EM iterations, on the code path that training uses, for a comparison with hmmlearn.

use wasm_bindgen::prelude::*;

use crate::{
    hierarchy::{Hmm, StateSequences, Transitions},
    lazy_load::load_on_demand,
    math::vectors::RowMajorMatrix,
};

type EmIterationFn = fn(&mut Hmm, &StateSequences, f64);

/// A hidden Markov model with its training sequences.
#[wasm_bindgen]
pub struct EmBenchmark {
    hmm: Hmm,
    sequences: StateSequences,
    run_em_iteration: EmIterationFn,
}

#[wasm_bindgen]
impl EmBenchmark {
    /// `symbols` is row-major `[sequence, sequence_length]`. `parameters` has the layout of [`Self::get_parameters`].
    pub async fn create(
        symbols: Vec<u32>,
        sequence_length: usize,
        class_count: usize,
        parameters: Vec<f32>,
    ) -> Result<Self, JsError> {
        let mut sequences = StateSequences::default();
        symbols.chunks(sequence_length).for_each(|sequence| sequences.push_sequence(sequence));
        let (initial_probabilities, matrices) = parameters.split_at(class_count);
        let (transitions, emissions) = matrices.split_at(class_count * class_count);
        let to_matrix = |values: &[f32]| RowMajorMatrix { column_count: class_count, values: values.to_vec() };
        let hmm = Hmm {
            initial_probabilities: initial_probabilities.to_vec(),
            transitions: Transitions::Dense(to_matrix(transitions)),
            emission_probabilities: to_matrix(emissions),
        };
        let run_em_iteration = load_on_demand!(
            hierarchies,
            |hmm, sequences, kappa| _ = hmm.run_em_iteration(sequences, kappa),
            EmIterationFn
        )
        .await?;
        Ok(Self { hmm, sequences, run_em_iteration })
    }

    /// Runs one iteration of EM with an inertial prior of weight `kappa`.
    #[wasm_bindgen(js_name = iterate)]
    pub fn run_iteration(&mut self, kappa: f64) {
        (self.run_em_iteration)(&mut self.hmm, &self.sequences, kappa);
    }

    /// Returns the initial probabilities, then the transitions `[from, to]`, then the emissions `[symbol, class]`.
    #[wasm_bindgen(js_name = tables)]
    pub fn get_parameters(&self) -> Vec<f32> {
        let Transitions::Dense(transitions) = &self.hmm.transitions else { unreachable!("the transitions are dense") };
        [&self.hmm.initial_probabilities[..], &transitions.values, &self.hmm.emission_probabilities.values].concat()
    }
}
