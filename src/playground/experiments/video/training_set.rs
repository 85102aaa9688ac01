//! The frames that the learners are given, in the order in which they get them.

use super::{frames::Frames, params::VideoParams, scoring::Task};
use crate::{
    data::locate_sequences,
    error::Result,
    fitting::{Dataset, FramePairing, shuffle_image_indices},
};

/// Sequences from which the held-out frames have been removed, and the options with which a trainer pairs their frames.
pub struct TrainingSet {
    pub indices: Vec<usize>,
    pub sequence_lengths: Vec<usize>,
    /// `None` is automatic.
    pub max_lag: Option<usize>,
    pub detects_cuts: bool,
}

impl TrainingSet {
    pub fn new(frames: &Frames, params: &VideoParams, seed: u32) -> Result<Self> {
        let is_training = |&index: &usize| !frames.protocol.is_held_out[index];
        let indices = Vec::from_iter((0..frames.frame_count()).filter(is_training));
        let (mut max_lag, mut detects_cuts) =
            ((!params.is_lag_automatic).then_some(params.max_lag), params.detects_cuts);
        if params.is_shuffled {
            let order = shuffle_image_indices(indices.len(), seed);
            let indices = Vec::from_iter(order.into_iter().map(|rank| indices[rank]));
            return Ok(Self { sequence_lengths: vec![indices.len()], indices, max_lag, detects_cuts });
        }
        let mut sequences = frames.clips.clone();
        if let Task::Coherence { .. } = frames.protocol.task {
            // The trainer would take the gap at each held-out block for a cut, so the whole clips are analysed here.
            let pairing = FramePairing::fit(frames.view_all(), &frames.clips, max_lag, detects_cuts);
            sequences = locate_sequences(&pairing.shot_lengths, frames.frame_count())?;
            (max_lag, detects_cuts) = (Some(pairing.max_lag), false);
        }
        let lengths = sequences.into_iter().map(|sequence| sequence.filter(is_training).count());
        Ok(Self { sequence_lengths: lengths.filter(|&length| length > 0).collect(), indices, max_lag, detects_cuts })
    }

    /// It has no labels.
    pub fn to_dataset(&self, frames: &Frames) -> Dataset<'static> {
        Dataset::from_frames(frames.gather_frames(&self.indices), self.sequence_lengths.clone())
    }
}
