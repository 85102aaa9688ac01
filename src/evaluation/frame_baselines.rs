//! Simpler ways to compute features from the frames of a video.

use ndarray::{Array1, Array2, ArrayView2, ArrayView4, Axis, s};

use super::SlowFeatureAnalysis;
use crate::{
    data::{Segment, create_thumbnails, locate_sequences},
    math::{
        linalg::{compute_eigendecomposition, normalise_rows},
        random::{Purpose, Rng, create_rng, sample_index},
        vectors::{RowMajorMatrix, add_scaled, compute_dot_product, find_max_index, normalise_l2},
    },
};

/// Both learners see frames at this resolution. A higher one overfits.
const THUMBNAIL_SIDE: usize = 8;
/// Slow feature analysis runs on at most this many principal components, and pairs frames this far apart.
const COMPONENT_COUNT: usize = 48;
const SLOW_FEATURE_LAG: usize = 8;
/// The weight of the current frame in a trace.
const TRACE_RATE: f32 = 0.05;
const TRACE_LEARNING_RATE: f32 = 0.02;
const TRACE_EPOCH_COUNT: usize = 5;
const TRACE_UNITS_PER_OBJECT: usize = 2;

/// A baseline. Its constants are the best of a small grid search on the built-in film and two real videos.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrameBaseline {
    /// The frame itself.
    Pixels,
    /// Linear slow feature analysis (Wiskott and Sejnowski 2002).
    SlowFeatures,
    /// Competitive Hebbian learning, in which a unit learns for a while after it has won (Földiák 1991).
    TraceRule,
}

impl FrameBaseline {
    /// Fits the baseline to `training`, and returns `[frame, feature]` for `frames`. Both are
    /// `[frame, row, column, channel]`, with frames of one shape.
    ///
    /// Unless `sequence_lengths` add up to the number of training frames, those are one sequence. `object_count` sets
    /// the number of features.
    pub fn compute_features(
        self,
        training: ArrayView4<u8>,
        sequence_lengths: &[usize],
        frames: ArrayView4<u8>,
        object_count: usize,
        seed: u32,
    ) -> Array2<f32> {
        let (frame_count, height, width, channel_count) = frames.dim();
        let training_count = training.dim().0;
        if self == Self::Pixels || training_count == 0 {
            let shape = (frame_count, height * width * channel_count);
            return Array2::from_shape_vec(shape, frames.iter().map(|&value| value.into()).collect())
                .expect("shape has as many elements as frames");
        }
        let sequences = locate_sequences(sequence_lengths, training_count)
            .unwrap_or_else(|_| Vec::from_iter(std::iter::once(0..training_count)));
        let [training, inputs] = [training.view(), frames.view()].map(|frames| {
            let thumbnails = create_thumbnails(frames, THUMBNAIL_SIDE);
            Array2::from_shape_vec((frames.dim().0, thumbnails.column_count), thumbnails.values).expect("one row each")
        });
        let mean = training.mean_axis(Axis(0)).expect("there are training frames");
        let (training, inputs, object_count) = (training - &mean, inputs - &mean, object_count.max(1));
        let features = match self {
            Self::SlowFeatures => compute_slow_features(training.view(), &sequences, inputs.view(), object_count),
            _ => {
                let rng = &mut create_rng(seed, Purpose::Weights, 0);
                inputs.dot(&fit_trace_rule(training, &sequences, TRACE_UNITS_PER_OBJECT * object_count, rng).t())
            }
        };
        normalise_rows(features.mapv(f64::from)).mapv(|feature| feature as f32)
    }
}

/// `training` and `inputs` are centred `[frame, value]`. Returns `[frame, feature]` for `inputs`.
fn compute_slow_features(
    training: ArrayView2<f32>,
    sequences: &[Segment],
    inputs: ArrayView2<f32>,
    feature_count: usize,
) -> Array2<f32> {
    let longest_length = sequences.iter().map(Segment::len).max().unwrap_or(0);
    let lag = SLOW_FEATURE_LAG.min(longest_length / 2);
    let (variances, axes) = compute_eigendecomposition(training.t().dot(&training).mapv(f64::from).view());
    // Components that are only rounding error would be the slowest.
    let rank = variances.iter().take(COMPONENT_COUNT).filter(|&&variance| variance > 1e-6 * variances[0]).count();
    let axes = axes.slice(s![.., ..rank.max(1)]).mapv(|value| value as f32);
    let [training, inputs] = [training.view(), inputs.view()].map(|rows| axes.t().dot(&rows.t()).mapv(f64::from));
    let [earlier, later] = [lag, 0].map(|offset| {
        let indices = sequences.iter().flat_map(|each| each.start + lag..each.end).map(|index| index - offset);
        training.select(Axis(1), &Vec::from_iter(indices))
    });
    let analysis = SlowFeatureAnalysis::fit(earlier.view(), later.view(), feature_count);
    analysis.compute_features(inputs.view()).t().mapv(|feature| feature as f32)
}

/// Returns unit weight vectors, `[unit, value]`, for the centred `inputs[frame, value]`.
fn fit_trace_rule(inputs: Array2<f32>, sequences: &[Segment], unit_count: usize, rng: &mut Rng) -> Array2<f32> {
    let (frame_count, value_count) = inputs.dim();
    let mut inputs = RowMajorMatrix { column_count: value_count, values: inputs.into_iter().collect() };
    inputs.iter_rows_mut().for_each(normalise_l2);
    let values = (0..unit_count).flat_map(|_| inputs.row(sample_index(rng, frame_count))).copied().collect();
    let mut weights = RowMajorMatrix { column_count: value_count, values };
    for sequence in std::iter::repeat_n(sequences, TRACE_EPOCH_COUNT).flatten() {
        let mut traces = Array1::<f32>::zeros(unit_count);
        for input in sequence.clone().map(|index| inputs.row(index)) {
            let responses = Vec::from_iter(weights.iter_rows().map(|unit| compute_dot_product(unit, input)));
            traces *= 1.0 - TRACE_RATE;
            traces[find_max_index(&responses)] += TRACE_RATE;
            // Normalisation takes the place of the rule's decay term.
            for (unit, trace) in weights.iter_rows_mut().zip(&traces) {
                add_scaled(unit, TRACE_LEARNING_RATE * trace, input);
                normalise_l2(unit);
            }
        }
    }
    Array2::from_shape_vec((unit_count, value_count), weights.values).expect("each unit has a row")
}
