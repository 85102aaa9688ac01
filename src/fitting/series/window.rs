//! The geometry of one input of a series.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use serde::{Deserialize, Serialize};

use crate::data::Segment;

/// `size` consecutive steps, which a network reads as the means of a few bins that start `stride` steps apart.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Window {
    pub size: usize,
    /// From 1 to `size`.
    pub stride: usize,
}

impl Window {
    pub fn new(size: usize, max_bin_count: usize) -> Self {
        Self { size, stride: size.div_ceil(max_bin_count) }
    }

    pub fn bin_count(self) -> usize {
        self.size / self.stride
    }

    /// Replaces each row of one sequence's `channels[step, channel]` by the mean of the bin that starts there. The last
    /// row is repeated beyond the end.
    pub fn average_bins(self, mut channels: ArrayViewMut2<f32>) {
        // The last bin of a window ends where the window does.
        let bin_length = self.stride + self.size % self.stride;
        if bin_length == 1 || channels.is_empty() {
            return;
        }
        let last_step = channels.nrows() - 1;
        let mut sums = Vec::from_iter(
            channels
                .columns()
                .into_iter()
                .map(|values| (0..bin_length).map(|step| f64::from(values[step.min(last_step)])).sum::<f64>()),
        );
        for step in 0..=last_step {
            for (channel, sum) in sums.iter_mut().enumerate() {
                let entering = channels[[(step + bin_length).min(last_step), channel]];
                let leaving = std::mem::replace(&mut channels[[step, channel]], (*sum / bin_length as f64) as f32);
                *sum += f64::from(entering) - f64::from(leaving);
            }
        }
    }

    /// Returns the steps of the window that is centred on `step`, or of the nearest one that is inside `sequence`. It is
    /// shorter than `size` only if the sequence is.
    pub fn locate_around(self, step: usize, sequence: &Segment) -> Segment {
        let start = step.saturating_sub(self.size / 2).min(sequence.end.saturating_sub(self.size)).max(sequence.start);
        start..(start + self.size).min(sequence.end)
    }

    /// Returns `[window, bin x channel]`, from the result of [`Self::average_bins`].
    pub fn gather_inputs(self, bin_means: ArrayView2<f32>, windows: &[Segment]) -> Array2<f32> {
        let channel_count = bin_means.ncols();
        let mut inputs = Array2::zeros((windows.len(), self.bin_count() * channel_count));
        for (mut row, steps) in inputs.rows_mut().into_iter().zip(windows) {
            for bin in 0..self.bin_count() {
                let step = (steps.start + bin * self.stride).min(steps.end - 1);
                row.slice_mut(s![bin * channel_count..(bin + 1) * channel_count]).assign(&bin_means.row(step));
            }
        }
        inputs
    }
}
