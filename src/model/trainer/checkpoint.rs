//! Reading and replacing a trainer's state.

use ndarray::{Array1, Array2, ArrayView2};

use super::{Trainer, are_finite_as_f32, locate_step};
use crate::{
    error::{Error, Result},
    network::optimisers::OptimiserState,
    objectives::Weights,
};

impl Trainer {
    /// Lets `update` change the network's weights and the head's, in that order, then resets the optimiser state.
    pub fn update_weights(&mut self, update: impl FnOnce(&mut [f64], &mut [f64])) {
        let weights = self.weights.as_slice_mut().expect("the weights are contiguous");
        let (network, head) = weights.split_at_mut(self.network_weight_count);
        update(network, head);
        self.weight_revision += 1;
        self.reset_optimiser();
    }

    /// Returns the optimiser state as `[row, weight]`, with the rows of [`OptimiserState::to_tensor`].
    pub fn save_optimiser_state(&self) -> Array2<f64> {
        self.optimiser_state.to_tensor(self.weights.len())
    }

    /// Resumes from a checkpoint: `step`, `weights`, and `optimiser_tensor` from [`Self::save_optimiser_state`].
    /// The caller checks that `weights` and the tensor's rows have this trainer's lengths.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidCheckpoint`], with the trainer unchanged, if a number is not finite or if `optimiser_tensor` is
    /// not a state of the optimiser that is in use at `step`.
    pub fn restore_state(&mut self, step: usize, weights: Weights, optimiser_tensor: ArrayView2<f64>) -> Result<()> {
        let weights = Array1::from([weights.network, weights.head].concat());
        if !(are_finite_as_f32(&weights) && optimiser_tensor.iter().all(|value| value.is_finite())) {
            return Err(Error::InvalidCheckpoint("its weights are too large for a network to compute with".into()));
        }
        let optimiser = self.stages[locate_step(&self.stages, step).stage_index].optimiser;
        self.optimiser_state = OptimiserState::from_tensor(optimiser, optimiser_tensor).ok_or_else(|| {
            Error::InvalidCheckpoint("its tensor \"optimiser\" is not a valid state of its optimiser".into())
        })?;
        self.step = step;
        self.weights = weights;
        self.weight_revision += 1;
        self.clear_caches();
        Ok(())
    }

    /// Replaces [`Self::buffers`], as part of resuming from a checkpoint.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidCheckpoint`], with the trainer unchanged, unless `buffers` are as many as before, and finite.
    pub fn restore_buffers(&mut self, buffers: Vec<f32>) -> Result<()> {
        if buffers.len() != self.buffers.len() || !buffers.iter().all(|value| value.is_finite()) {
            return Err(Error::InvalidCheckpoint("its running statistics do not suit its network".into()));
        }
        self.buffers = buffers;
        self.weight_revision += 1;
        Ok(())
    }
}
