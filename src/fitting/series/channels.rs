//! The map from the columns of a series to the few channels that a network reads.

use ndarray::{Array1, Array2, Axis, aview1, s};

use crate::{
    data::{
        InputMatrix, Segment,
        feature_scaler::{FeatureScaler, Scaling},
    },
    error::{Error, Result},
    math::{principal_axes::compute_principal_axes, random::Rng},
};

/// A wider series is reduced to principal components.
const MAX_UNREDUCED_WIDTH: usize = 16;
const MAX_CHANNEL_COUNT: usize = 32;
/// The components are fitted to means of this many steps together. The longer ones bring out weak, slow signals.
const BIN_LENGTHS: [usize; 4] = [1, 4, 16, 64];
/// Each bin length has the same weight, unless it has fewer bins than this and so is noisy.
const MIN_FULL_WEIGHT_BIN_COUNT: usize = 1000;
const ITERATION_COUNT: usize = 5;
/// The number of values that the scaling, and the components at one bin length, are fitted to, within the limits of
/// [`SAMPLE_ROW_COUNTS`].
const SAMPLE_VALUE_COUNT: usize = 1 << 20;
const SAMPLE_ROW_COUNTS: [usize; 2] = [300, 50_000];
/// The number of values that are standardised at once.
const CHUNK_VALUE_COUNT: usize = 1 << 20;

/// Standardises each column, and then projects the columns linearly.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ChannelMap {
    pub scaler: FeatureScaler,
    /// `[column, channel]`.
    pub projection: Array2<f32>,
}

impl ChannelMap {
    /// Fits to the steps of `segments` in `series[step, column]`. There must be one.
    pub fn fit(series: InputMatrix, segments: &[Segment], rng: &mut Rng) -> Result<Self> {
        let width = series.dim().1;
        let row_count = (SAMPLE_VALUE_COUNT / width).clamp(SAMPLE_ROW_COUNTS[0], SAMPLE_ROW_COUNTS[1]);
        // A column of rare events needs more rows for its variance than the components do.
        let steps = sample_bin_starts(segments, 1, 4 * row_count, rng);
        let gather_column = |column| steps.iter().map(|&step| series.get_value(step, column)).collect();
        let scaler = FeatureScaler::fit((0..width).map(gather_column), Scaling::Clipped);
        if scaler.scale.iter().all(|&scale| scale == 0.0) {
            return Err(Error::InvalidInput("every column of the series is constant in the training steps".into()));
        }
        if width <= MAX_UNREDUCED_WIDTH {
            return Ok(Self { scaler, projection: Array2::eye(width) });
        }

        let mut rows = Array2::zeros((0, width));
        let mut standardised = vec![0.0; width];
        for bin_length in BIN_LENGTHS {
            let starts = sample_bin_starts(segments, bin_length, row_count, rng);
            // Dividing by the root of the bin length gives white noise the same variance at each.
            let scale = ((bin_length * starts.len().max(MIN_FULL_WEIGHT_BIN_COUNT)) as f32).sqrt().recip();
            for start in starts {
                let mut sums = Array1::<f32>::zeros(width);
                for step in start..start + bin_length {
                    scaler.standardise_row(series.iter_row(step), &mut standardised);
                    sums += &aview1(&standardised);
                }
                rows.push_row((sums * scale).view()).expect("every row has the series' width");
            }
        }
        let projection = compute_principal_axes(rows.view(), width.min(MAX_CHANNEL_COUNT), ITERATION_COUNT, rng);
        Ok(Self { scaler, projection })
    }

    /// Whether the channels are principal components, and not the columns themselves.
    pub fn is_reduced(&self) -> bool {
        self.projection.nrows() > MAX_UNREDUCED_WIDTH
    }

    /// Returns `[step, channel]` in standard layout.
    pub fn compute_channels(&self, series: InputMatrix) -> Array2<f32> {
        let (step_count, width) = series.dim();
        let mut channels = Array2::zeros((step_count, self.projection.ncols()));
        let chunk_length = CHUNK_VALUE_COUNT.div_ceil(width);
        let mut standardised = Array2::zeros((chunk_length.min(step_count), width));
        for (index, mut chunk) in channels.axis_chunks_iter_mut(Axis(0), chunk_length).enumerate() {
            let mut rows = standardised.slice_mut(s![..chunk.nrows(), ..]);
            for (step, row) in (index * chunk_length..).zip(rows.rows_mut()) {
                self.scaler.standardise_row(series.iter_row(step), row.into_slice().expect("a row is contiguous"));
            }
            chunk.assign(&rows.dot(&self.projection));
        }
        channels
    }
}

/// Returns the first steps of at most `max_count` disjoint bins inside `segments`, in time order. They are chosen at
/// random, since evenly spaced ones could all be at one phase of a periodic signal.
fn sample_bin_starts(segments: &[Segment], bin_length: usize, max_count: usize, rng: &mut Rng) -> Vec<usize> {
    let list_starts = |segment: &Segment| segment.clone().step_by(bin_length).take(segment.len() / bin_length);
    let mut starts = Vec::from_iter(segments.iter().flat_map(list_starts));
    rand::seq::SliceRandom::shuffle(&mut starts[..], rng);
    starts.truncate(max_count);
    starts.sort_unstable();
    starts
}
