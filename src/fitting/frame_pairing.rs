//! Which frames of a video may be paired: its shots, and the lag that suits its rate of change.

use ndarray::ArrayView4;

use crate::{
    data::{Segment, create_thumbnails},
    math::vectors::{RowMajorMatrix, compute_squared_distance},
};

/// Frames are compared at this resolution, at which noise and small movements matter less.
const THUMBNAIL_SIDE: usize = 16;
/// A change is the distance between consecutive frames, relative to the root-mean-square distance of two random frames.
/// That across a cut is at least this large.
const MIN_CUT_CHANGE: f32 = 0.45;
/// It also exceeds each of the `CUT_WINDOW_RADIUS` changes on either side by this much.
const MIN_CUT_MARGIN: f32 = 0.2;
const CUT_WINDOW_RADIUS: usize = 3;
/// A smaller change is that of a repeated frame, and is skipped.
const MAX_REPEAT_CHANGE: f32 = 0.005;
/// The default lag in a continuous video is at most this many decorrelation times, and one in this many of its frames.
const DECORRELATION_TIMES_PER_LAG: usize = 4;
const MIN_LAGS_PER_VIDEO: usize = 16;
/// It is this many times longer in a video of several shots, since a shot usually shows one subject.
const SHOT_LAG_FACTOR: usize = 4;
/// A single sequence counts as continuous, despite its cuts, if one shot has more than this fraction of its frames.
const MAX_SHOT_FRACTION: f64 = 0.6;

/// The two views of an example are frames of one shot, at most `max_lag` frames apart.
#[derive(Clone, Debug, PartialEq)]
pub struct FramePairing {
    pub max_lag: usize,
    /// The lengths of the sequences, after they have been split at any detected cuts.
    pub shot_lengths: Vec<usize>,
}

/// Small copies of a video's frames.
struct Thumbnails {
    /// `[frame, value]`.
    rows: RowMajorMatrix,
    /// The mean squared distance between two random frames.
    mean_squared_distance: f32,
}

impl FramePairing {
    /// `frames` is `[frame, row, column, channel]`, which `sequences` must cover in order. A `max_lag` of `None` is
    /// derived from the frames.
    pub(crate) fn fit(
        frames: ArrayView4<u8>,
        sequences: &[Segment],
        max_lag: Option<usize>,
        detect_cuts: bool,
    ) -> Self {
        let thumbnails = Thumbnails::new(frames);
        let mut shot_lengths = Vec::new();
        for sequence in sequences {
            let cuts = if detect_cuts { thumbnails.find_cuts(sequence) } else { Vec::new() };
            let boundaries = [&[sequence.start], &cuts[..], &[sequence.end]].concat();
            shot_lengths.extend(boundaries.array_windows().map(|[start, end]| end - start));
        }
        let max_lag = max_lag.unwrap_or_else(|| {
            let (frame_count, longest_shot) = (frames.dim().0, shot_lengths.iter().copied().max().unwrap_or(0));
            let has_shots = sequences.len() > 1 || longest_shot as f64 <= MAX_SHOT_FRACTION * frame_count as f64;
            let decorrelation_time = thumbnails.estimate_decorrelation_time(sequences);
            let lag = (DECORRELATION_TIMES_PER_LAG * decorrelation_time).min(frame_count.div_ceil(MIN_LAGS_PER_VIDEO));
            if has_shots { SHOT_LAG_FACTOR * lag } else { lag }.min(longest_shot).max(1)
        });
        Self { max_lag, shot_lengths }
    }
}

impl Thumbnails {
    fn new(frames: ArrayView4<u8>) -> Self {
        let rows = create_thumbnails(frames, THUMBNAIL_SIDE);
        let frame_count = rows.row_count() as f32;
        let mean = Vec::from_iter(rows.sum_columns().iter().map(|sum| sum / frame_count));
        let variance = rows.iter_rows().map(|row| compute_squared_distance(row, &mean)).sum::<f32>() / frame_count;
        Self { rows, mean_squared_distance: 2.0 * variance }
    }

    /// Iterates over the squared distances between the frames of `sequence` that are `lag` apart.
    fn iter_squared_changes(&self, sequence: &Segment, lag: usize) -> impl Iterator<Item = f32> {
        let indices = sequence.start + lag..sequence.end;
        indices.map(move |index| compute_squared_distance(self.rows.row(index - lag), self.rows.row(index)))
    }

    /// Returns the index of the first frame after each cut in `sequence`. A cut is a large, isolated change.
    fn find_cuts(&self, sequence: &Segment) -> Vec<usize> {
        let changes = self.iter_squared_changes(sequence, 1).map(|each| (each / self.mean_squared_distance).sqrt());
        let changes =
            Vec::from_iter((sequence.start + 1..).zip(changes).filter(|&(_, change)| change > MAX_REPEAT_CHANGE));
        let select_cut = |window: &[(usize, f32)]| {
            let (index, change) = window[CUT_WINDOW_RADIUS];
            let is_isolated = window.iter().all(|other| other.0 == index || change > other.1 + MIN_CUT_MARGIN);
            (is_isolated && change > MIN_CUT_CHANGE).then_some(index)
        };
        changes.windows(2 * CUT_WINDOW_RADIUS + 1).filter_map(select_cut).collect()
    }

    /// Returns about the first lag at which the frames' autocorrelation is below 1/e, or else the longest lag.
    fn estimate_decorrelation_time(&self, sequences: &[Segment]) -> usize {
        let threshold = (1.0 - (-1.0_f32).exp()) * self.mean_squared_distance;
        let mut lag = 1;
        loop {
            let changes = Vec::from_iter(sequences.iter().flat_map(|each| self.iter_squared_changes(each, lag)));
            if changes.is_empty() || changes.iter().sum::<f32>() > threshold * changes.len() as f32 {
                return lag;
            }
            lag += 1 + lag / 8;
        }
    }
}
