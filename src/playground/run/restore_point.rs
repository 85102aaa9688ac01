//! Takes a run back to a recent step. A host uses this to pause at a step that it has already drawn.

use super::{History, Run, rollback::RollbackCheckpoint};
use crate::{
    error::{Error, Result},
    playground::experiment::Tensors,
};

/// One for the snapshot that the host has drawn, and one for a snapshot that it has yet to receive.
const MAX_RESTORE_POINT_COUNT: usize = 2;

/// The state of a run that training changes.
pub struct RestorePoint {
    step: usize,
    tensors: Tensors,
    history: History,
}

impl Run {
    /// Keeps the current state for [`Self::revert_to_step`], and discards all but the latest earlier one.
    pub async fn save_restore_point(&mut self) {
        let step = self.step();
        if self.restore_points.last().is_some_and(|point| point.step == step) {
            return;
        }
        if self.restore_points.len() == MAX_RESTORE_POINT_COUNT {
            self.restore_points.remove(0);
        }
        let tensors = self.experiment.save_state().await;
        self.restore_points.push(RestorePoint { step, tensors, history: self.history.clone() });
    }

    /// Returns to the restore point at `step`, from which training continues to the same bits.
    ///
    /// Returns [`Error::InvalidInput`], and changes nothing, if there is no such point.
    pub async fn revert_to_step(&mut self, step: usize) -> Result<()> {
        if step == self.step() {
            return Ok(());
        }
        let index = self.restore_points.iter().position(|point| point.step == step);
        let index = index.ok_or_else(|| Error::InvalidInput(format!("there is no restore point at step {step}")))?;
        self.restore_points.truncate(index + 1);
        let RestorePoint { tensors, history, .. } = &self.restore_points[index];
        let history = history.clone();
        self.checkpoint = RollbackCheckpoint { step, tensors: Some(tensors.clone()) };
        self.restore_checkpoint().await?;
        self.history = history;
        self.verify_finite().await.map(drop)
    }
}
