//! Which frames are held out, and how features are scored on them, with labels and without.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use ndarray::{Array2, Axis};

use crate::{
    error::{Error, Result},
    evaluation::{named_frames::FrameSplit, score_temporal_coherence},
    math::vectors::RowMajorMatrix,
    playground::experiments::common::images::image_set::MAX_CLASS_COUNT,
};

/// Without labels, the last fifth of every period of this many frames is held out, and a pair is one period apart.
const MAX_PERIOD: usize = 25;
const HELD_OUT_DIVISOR: usize = 5;
/// Their frames must fit between the shown ones and the end of a preview.
const MAX_PAIR_COUNT: usize = 200;
const MIN_FRAME_COUNT_PER_LABEL: usize = 10;
/// With labels, a longer video is scored on a subset of about this many frames.
const MAX_SCORED_COUNT: usize = 3000;

/// All indices count frames in time.
pub struct Protocol {
    /// For each frame.
    pub is_held_out: Vec<bool>,
    pub task: Task,
}

/// What the score measures.
pub enum Task {
    /// The accuracy on each object's last frames, with one of its training frames named.
    Recognition { labels: Vec<usize>, split: FrameSplit },
    /// [`score_temporal_coherence`] on `pairs` of held-out frames.
    Coherence { pairs: Vec<[usize; 2]> },
}

impl Protocol {
    /// `labels` has one name for each frame, or is empty.
    pub fn new(labels: &[String], clips: &[Range<usize>]) -> Result<Self> {
        if labels.is_empty() {
            return Ok(Self::hold_out_blocks(clips));
        }
        let labels = index_labels(labels)?;
        let split = FrameSplit::new(&labels);
        let mut is_held_out = vec![true; labels.len()];
        split.training.iter().for_each(|&index| is_held_out[index] = false);
        Ok(Self { is_held_out, task: Task::Recognition { labels, split } })
    }

    /// Holding out the end of a clip could hold out a whole object, so the blocks are short and evenly spread.
    fn hold_out_blocks(clips: &[Range<usize>]) -> Self {
        let (mut is_held_out, mut pairs) = (Vec::new(), Vec::new());
        for clip in clips {
            // A short clip has two periods, so that it too has pairs.
            let period = (clip.len() / 2).clamp(1, MAX_PERIOD);
            let block_start = period - period / HELD_OUT_DIVISOR;
            is_held_out.extend((0..clip.len()).map(|offset| offset % period >= block_start));
            let first_indices = (clip.start..clip.end - period).filter(|&index| is_held_out[index]);
            pairs.extend(first_indices.map(|index| [index, index + period]));
        }
        Self { is_held_out, task: Task::Coherence { pairs: take_evenly(&pairs, MAX_PAIR_COUNT) } }
    }

    /// Returns the frames that [`Self::score_features`] needs, however few it is given.
    pub fn list_required_indices(&self) -> BTreeSet<usize> {
        match &self.task {
            Task::Recognition { .. } => BTreeSet::new(),
            Task::Coherence { pairs } => pairs.iter().flatten().copied().collect(),
        }
    }

    /// Returns the frames whose features [`Self::score_features`] takes. `list_indices` returns an ascending sample of
    /// at most the given number of frames.
    pub fn select_scored_indices(&self, list_indices: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
        match &self.task {
            Task::Recognition { .. } => list_indices(MAX_SCORED_COUNT),
            Task::Coherence { pairs } => pairs.as_flattened().into(),
        }
    }

    /// `features[frame, feature]` are those of `indices`, from [`Self::select_scored_indices`].
    pub fn score_features(&self, features: Array2<f32>, indices: &[usize]) -> f64 {
        let Task::Recognition { labels, split } = &self.task else {
            let column_count = features.len_of(Axis(1));
            return score_temporal_coherence(&RowMajorMatrix { column_count, values: features.into_iter().collect() });
        };
        let to_rows = |subset: &[usize]| subset.iter().filter_map(|index| indices.binary_search(index).ok()).collect();
        let split = FrameSplit { training: to_rows(&split.training), test: to_rows(&split.test) };
        split.score_features(features.view(), &Vec::from_iter(indices.iter().map(|&index| labels[index])))
    }

    /// The score of a guess that ignores the frame.
    pub fn compute_chance_score(&self) -> f64 {
        match &self.task {
            Task::Recognition { labels, .. } => 1.0 / (labels.iter().max().unwrap_or(&0) + 1) as f64,
            Task::Coherence { .. } => 0.5,
        }
    }

    /// Returns the frames on which the recogniser is demonstrated: with labels, those that are scored.
    pub fn list_test_indices(&self) -> Vec<usize> {
        match &self.task {
            Task::Recognition { split, .. } => split.test.clone(),
            Task::Coherence { .. } => self.list_held_out_indices(),
        }
    }

    pub fn list_held_out_indices(&self) -> Vec<usize> {
        (0..self.is_held_out.len()).filter(|&index| self.is_held_out[index]).collect()
    }
}

/// Returns at most `max_count` evenly spaced `items`.
pub fn take_evenly<T: Copy>(items: &[T], max_count: usize) -> Vec<T> {
    let count = items.len().min(max_count);
    (0..count).map(|rank| items[rank * items.len() / count]).collect()
}

/// Returns the index of each label among the distinct ones, in alphabetical order.
fn index_labels(labels: &[String]) -> Result<Vec<usize>> {
    let mut counts = BTreeMap::<&String, usize>::new();
    labels.iter().for_each(|label| *counts.entry(label).or_default() += 1);
    let reason = if !(2..=MAX_CLASS_COUNT).contains(&counts.len()) {
        format!("the frames must have 2 to {MAX_CLASS_COUNT} distinct labels, not {}", counts.len())
    } else if let Some(index) = labels.iter().position(String::is_empty) {
        format!("label {index} is empty")
    } else if let Some((label, count)) = counts.iter().find(|&(_, &count)| count < MIN_FRAME_COUNT_PER_LABEL) {
        format!("the label \"{label:.40}\" has {count} frames, and needs at least {MIN_FRAME_COUNT_PER_LABEL}")
    } else {
        let names = Vec::from_iter(counts.into_keys());
        return Ok(labels.iter().map(|label| names.partition_point(|&name| name < label)).collect());
    };
    Err(Error::InvalidInput(reason))
}
