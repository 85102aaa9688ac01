//! The state of any optimiser, and its conversion to and from the tensor `optimiser` of a saved run.

use ndarray::{Array1, Array2, ArrayView2};

use super::{
    adam::AdamState,
    conjugate_gradients::{ConjugateGradientsState, PreviousStep},
    lbfgs::{CorrectionPair, LbfgsState},
};
use crate::network::Optimiser;

/// What an [`Optimiser`] keeps between steps.
#[derive(Clone, Debug)]
pub enum OptimiserState {
    /// `None` before the first step.
    Adam(Option<AdamState>),
    /// The previous step.
    ConjugateGradients(ConjugateGradientsState),
    /// The most recent correction pairs.
    Lbfgs(LbfgsState),
}

impl OptimiserState {
    /// The state of `optimiser` before its first step.
    pub fn new(optimiser: Optimiser) -> Self {
        match optimiser {
            Optimiser::Adam { .. } | Optimiser::AdamW { .. } => Self::Adam(None),
            Optimiser::ConjugateGradients => Self::ConjugateGradients(ConjugateGradientsState::default()),
            Optimiser::Lbfgs => Self::Lbfgs(LbfgsState::default()),
        }
    }

    /// The inverse of [`Self::to_tensor`]. Returns `None` if `tensor` has a number of rows that `optimiser` cannot
    /// have, or a negative second moment.
    pub fn from_tensor(optimiser: Optimiser, tensor: ArrayView2<f64>) -> Option<Self> {
        let copy_row = |index| tensor.row(index).to_owned();
        match (optimiser, tensor.nrows()) {
            (_, 0) => Some(Self::new(optimiser)),
            (Optimiser::Adam { .. } | Optimiser::AdamW { .. }, 2) => {
                let state = AdamState { first_moment: copy_row(0), second_moment: copy_row(1) };
                state.second_moment.iter().all(|&moment| moment >= 0.0).then_some(Self::Adam(Some(state)))
            }
            (Optimiser::ConjugateGradients, 3) => {
                let step = PreviousStep { gradient: copy_row(0), direction: copy_row(1), displacement: copy_row(2) };
                Some(Self::ConjugateGradients(ConjugateGradientsState { previous_step: Some(step) }))
            }
            (Optimiser::Lbfgs, row_count) if row_count.is_multiple_of(2) => {
                let copy_pair = |index| CorrectionPair { s: copy_row(index), y: copy_row(index + 1) };
                Some(Self::Lbfgs(LbfgsState { pairs: (0..row_count).step_by(2).map(copy_pair).collect() }))
            }
            _ => None,
        }
    }

    /// Stacks the state's vectors as `[row, weight]`. There are no rows before the first step. After it:
    ///
    /// | Optimiser           | Rows                                                      |
    /// | ------------------- | --------------------------------------------------------- |
    /// | Adam                | first moment, second moment                               |
    /// | Conjugate gradients | gradient, direction and displacement of the previous step |
    /// | L-BFGS              | `s` and `y` of each correction pair, oldest first         |
    pub fn to_tensor(&self, weight_count: usize) -> Array2<f64> {
        let vectors = self.list_vectors();
        Array2::from_shape_fn((vectors.len(), weight_count), |(row, column)| vectors[row][column])
    }

    /// Whether the state is that of [`Self::new`]. A line search then follows the gradient.
    pub fn is_initial(&self) -> bool {
        self.list_vectors().is_empty()
    }

    /// Whether every number in the state is finite.
    pub fn is_finite(&self) -> bool {
        self.list_vectors().into_iter().flatten().all(|value| value.is_finite())
    }

    /// Returns Adam's moments, which are first set to `weight_count` zeros if no step has been taken.
    ///
    /// # Panics
    ///
    /// If this is the state of another optimiser.
    pub fn get_or_init_adam(&mut self, weight_count: usize) -> &mut AdamState {
        let Self::Adam(state) = self else { panic!("the optimiser state is not Adam's") };
        state.get_or_insert_with(|| AdamState::new(weight_count))
    }

    fn list_vectors(&self) -> Vec<&Array1<f64>> {
        match self {
            Self::Adam(Some(state)) => vec![&state.first_moment, &state.second_moment],
            Self::ConjugateGradients(ConjugateGradientsState { previous_step: Some(step) }) => {
                vec![&step.gradient, &step.direction, &step.displacement]
            }
            Self::Lbfgs(state) => state.pairs.iter().flat_map(|pair| [&pair.s, &pair.y]).collect(),
            Self::Adam(None) | Self::ConjugateGradients(_) => Vec::new(),
        }
    }
}
