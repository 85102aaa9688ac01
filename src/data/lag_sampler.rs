//! Pairs of time steps that are a random lag apart.

use std::{
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use rand::seq::SliceRandom;

use super::{Segment, SequenceSplit};
use crate::math::{
    random::{Purpose, Rng, create_rng, sample_index},
    sorting::IndirectSort,
};

/// Maps each example to a time step, its anchor, and samples partners for it from the same segment, before or after it.
/// A step stands for the window that starts there. It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct LagSampler {
    /// The time step of each example.
    anchors: Arc<[u32]>,
    /// For each segment, the steps at which a whole window starts. They are in time order.
    window_starts: Arc<[Segment]>,
    lags: RangeInclusive<usize>,
}

impl LagSampler {
    /// Makes an example of every window of `window_size` steps in `split` that has a partner at one of `lags`, which
    /// must be `0..=0`, or positive and not empty. Neither window of a pair leaves its segment.
    ///
    /// Also returns the indices of the training, the validation and the test examples. The first two are in random
    /// order, and the last are in time order.
    pub fn new(
        split: &SequenceSplit,
        window_size: usize,
        lags: RangeInclusive<usize>,
        rng: &mut Rng,
    ) -> (Self, [Range<usize>; 3]) {
        let (mut anchors, mut window_starts) = (Vec::new(), Vec::new());
        let min_lag = *lags.start();
        let example_ranges = [&split.training, &split.validation, &split.test].map(|segments| {
            let first_index = anchors.len();
            for segment in segments.iter().filter(|segment| segment.len() >= window_size + min_lag) {
                let starts = segment.start..segment.end + 1 - window_size;
                let has_partner = |&step: &usize| step >= starts.start + min_lag || step + min_lag < starts.end;
                anchors.extend(starts.clone().filter(has_partner).map(|step| step as u32));
                window_starts.push(starts);
            }
            first_index..anchors.len()
        });
        example_ranges[..2].iter().for_each(|range| anchors[range.clone()].shuffle(rng));
        window_starts.indirect_sort_by_key(|starts| starts.start);
        (Self { anchors: anchors.into(), window_starts: window_starts.into(), lags }, example_ranges)
    }

    /// Returns the time step of an example's first view.
    pub fn get_anchor(&self, example_index: u32) -> usize {
        self.anchors[example_index as usize] as usize
    }

    /// Returns the time steps of an example's anchor and of a partner, which is uniform over those that it has.
    pub fn sample_pair(&self, example_index: u32, rng: &mut Rng) -> [usize; 2] {
        let anchor = self.get_anchor(example_index);
        let starts = &self.window_starts[self.window_starts.partition_point(|starts| starts.end <= anchor)];
        let min_lag = *self.lags.start();
        let [earlier_count, later_count] = [anchor - starts.start, starts.end - 1 - anchor]
            .map(|distance| (distance.min(*self.lags.end()) + 1).saturating_sub(min_lag));
        match sample_index(rng, earlier_count + later_count) {
            index if index < earlier_count => [anchor, anchor - min_lag - index],
            index => [anchor, anchor + min_lag + index - earlier_count],
        }
    }

    /// As [`Self::sample_pair`], but always with the same partner: the example's plain views.
    pub fn get_fixed_pair(&self, example_index: u32) -> [usize; 2] {
        self.sample_pair(example_index, &mut create_rng(0, Purpose::HeldOut, example_index as usize))
    }
}
