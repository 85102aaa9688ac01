//! Scores of a video's features when only one frame of each object has a name.

use ndarray::ArrayView2;

use crate::math::{
    random::{Purpose, create_rng, sample_index},
    vectors::{compute_squared_distance, find_max_index},
};

/// Of each object's frames, those before the first percentage are for training, and those from the second for testing.
const TRAINING_END_PERCENT: usize = 60;
const TEST_START_PERCENT: usize = 70;
/// A score is the mean over this many random choices of the named frames.
const NAMING_COUNT: usize = 10;

/// Ascending frame indices.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrameSplit {
    /// The first 60% of each object's frames.
    pub training: Vec<usize>,
    /// The last 30%.
    pub test: Vec<usize>,
}

impl FrameSplit {
    /// `labels` has the object of each frame.
    pub fn new(labels: &[usize]) -> Self {
        let mut split = Self::default();
        for indices in group_by_label(0..labels.len(), labels) {
            split.training.extend(&indices[..indices.len() * TRAINING_END_PERCENT / 100]);
            split.test.extend(&indices[indices.len() * TEST_START_PERCENT / 100..]);
        }
        split.training.sort_unstable();
        split.test.sort_unstable();
        split
    }

    /// Returns the mean of [`score_named_frames`] on the test frames, over ten fixed, random choices of one training
    /// frame for each object. `features` and `labels` cover all frames.
    pub fn score_features(&self, features: ArrayView2<f32>, labels: &[usize]) -> f64 {
        let groups = group_by_label(self.training.iter().copied(), labels);
        let rng = &mut create_rng(0, Purpose::HeldOut, 0);
        let scores = (0..NAMING_COUNT).map(|_| {
            let named = Vec::from_iter(groups.iter().map(|indices| indices[sample_index(rng, indices.len())]));
            score_named_frames(features, labels, &named, &self.test)
        });
        scores.sum::<f64>() / NAMING_COUNT as f64
    }
}

/// Returns the fraction of the `scored` frames that have the label of the nearest `named` frame, by Euclidean distance
/// in `features[frame, feature]`. It is 0 if either list of indices is empty.
pub fn score_named_frames(features: ArrayView2<f32>, labels: &[usize], named: &[usize], scored: &[usize]) -> f64 {
    if named.is_empty() || scored.is_empty() {
        return 0.0;
    }
    let features = features.as_standard_layout();
    let get_row = |index: usize| features.row(index).to_slice().expect("features is in standard layout");
    let is_correct = |&&index: &&usize| {
        let distances = named.iter().map(|&other| -compute_squared_distance(get_row(index), get_row(other)));
        labels[named[find_max_index(&Vec::from_iter(distances))]] == labels[index]
    };
    scored.iter().filter(is_correct).count() as f64 / scored.len() as f64
}

/// Returns the `indices` that have each label, for the labels that occur.
fn group_by_label(indices: impl Iterator<Item = usize>, labels: &[usize]) -> Vec<Vec<usize>> {
    let mut groups = vec![Vec::new(); labels.iter().max().map_or(0, |label| label + 1)];
    indices.for_each(|index| groups[labels[index]].push(index));
    groups.retain(|group| !group.is_empty());
    groups
}
