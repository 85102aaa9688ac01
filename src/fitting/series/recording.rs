//! A series that is ready for training, by the model API or by an experiment of the playground.

use std::ops::{Range, RangeInclusive};

use ndarray::{ArcArray2, Array2, ArrayView2, Axis, s};

use super::{
    channels::ChannelMap,
    preprocessing::visit_window_chunks,
    time_scale::{DYNAMICS_BIN_COUNT, TimeScale, get_lags},
    window::Window,
};
use crate::{
    data::{InputMatrix, LagSampler, Segment, SequenceSplit, locate_sequences},
    error::{Error, Result},
    fitting::{ModelConfig, split::Split},
    math::{
        random::{Purpose, create_rng},
        sorting::IndirectSort,
    },
};

const MIN_TRAINING_COUNT: usize = 10;
const MAX_HELD_OUT_STEP_COUNT: usize = 50_000;
/// Held-out blocks are fewer where they would otherwise be shorter than this.
const MIN_BLOCK_LENGTH: usize = 500;
/// With more channels, a window in noise is one bin. Its detail would cost more in overfitting than it gains.
const MAX_BINNED_CHANNEL_COUNT: usize = 8;
/// A window on few channels has enough bins for this many inputs.
const MIN_INPUT_CAPACITY: usize = 32;
/// Columns with a higher lag-1 autocorrelation have little noise.
const MIN_SMOOTH_AUTOCORRELATION: f64 = 0.95;
/// A network on a signal in noise has up to this many outputs, of which the output transform selects some.
const MAX_NETWORK_OUTPUT_COUNT: usize = 24;

/// Maps `inputs[window, input]` to finite `[window, output]`.
pub(crate) type EncodeFn<'a> = dyn Fn(Array2<f32>) -> Result<Array2<f32>> + 'a;

/// A series reduced to channels, with its window, its lags and its split.
#[derive(Clone)]
pub(crate) struct Recording {
    pub window: Window,
    /// The distances between the first steps of two paired windows.
    pub lags: RangeInclusive<usize>,
    #[cfg_attr(not(feature = "playground"), expect(dead_code))]
    pub sequences: Vec<Segment>,
    pub split: SequenceSplit,
    pub pairs: LagSampler,
    pub examples: Split,
    pub(super) held_out_fraction: f64,
    pub(super) channel_map: ChannelMap,
    /// `[step, channel]`: see [`Window::average_bins`].
    pub(super) bin_means: ArcArray2<f32>,
    /// See [`TimeScale::is_in_dynamics`].
    pub(super) is_in_dynamics: bool,
    /// Whether the columns change little from one step to the next.
    pub(super) is_smooth: bool,
    pub(super) seed: u32,
}

impl Recording {
    /// By default, this fraction of the steps is held out, but at most [`MAX_HELD_OUT_STEP_COUNT`].
    pub const HELD_OUT_FRACTION: f64 = 0.2;

    /// Splits the `sequences` of `series[step, column]`, which must be finite there, and fits the rest to the training
    /// steps. Of `config`, it reads `window_size`, `max_lag`, `held_out_fraction` and `seed`. Without
    /// `has_validation`, all held-out steps are test steps.
    pub fn new(
        series: InputMatrix,
        sequences: Vec<Segment>,
        config: &ModelConfig,
        has_validation: bool,
    ) -> Result<Self> {
        let min_max_lag = config.window_size.unwrap_or(1) + 1;
        if let Some(max_lag) = config.max_lag.filter(|&max_lag| max_lag < min_max_lag) {
            let expected =
                format!("at least {min_max_lag}, one more than \"windowSize\", so that two windows have a gap");
            return Err(Error::InvalidParameter { name: "maxLag".into(), expected, actual: max_lag.to_string() });
        }
        let step_count: usize = sequences.iter().map(Range::len).sum();
        if step_count < 2 * MIN_TRAINING_COUNT {
            let reason =
                format!("the series needs at least {} time steps, and has {step_count}", 2 * MIN_TRAINING_COUNT);
            return Err(Error::InvalidInput(reason));
        }
        let default_fraction = Self::HELD_OUT_FRACTION.min(MAX_HELD_OUT_STEP_COUNT as f64 / step_count as f64);
        let held_out_fraction = config.held_out_fraction.unwrap_or(default_fraction);
        let mut split = SequenceSplit::hold_out_blocks(&sequences, held_out_fraction, MIN_BLOCK_LENGTH);
        if !has_validation {
            split.test.append(&mut split.validation);
            split.test.indirect_sort_by_key(|steps| steps.start);
        }
        let seed = config.get_seed();
        let rng = &mut create_rng(seed, Purpose::Training, 0);
        let mut channel_map = ChannelMap::fit(series, &split.training, rng)?;
        let mut channels = channel_map.compute_channels(series);
        // Each column that varies has a variance of 1, and what the channels leave out counts as noise.
        let total_variance = channel_map.scaler.scale.iter().filter(|&&scale| scale > 0.0).count() as f64;
        let autocovariance = compute_mean_product(channels.view(), &split.training, 1) * channels.ncols() as f64;
        let is_smooth = autocovariance > MIN_SMOOTH_AUTOCORRELATION * total_variance;

        let max_span = split.test.iter().map(|steps| steps.len() / 2).max().unwrap_or(usize::MAX);
        let (scale, kept_channels) =
            TimeScale::estimate(channels.view(), channel_map.is_reduced(), &split.training, max_span, rng);
        if let Some(indices) = kept_channels {
            for matrix in [&mut channels, &mut channel_map.projection] {
                *matrix = Array2::from_shape_fn((matrix.nrows(), indices.len()), |(row, index)| {
                    matrix[[row, indices[index]]]
                });
            }
        }
        let max_window_size = config.max_lag.map_or(usize::MAX, |max_lag| (max_lag / 3).max(1));
        let window_size = config.window_size.unwrap_or(scale.window_size.min(max_window_size));
        let lags =
            get_lags(window_size, config.max_lag.unwrap_or(TimeScale { window_size, ..scale }.get_default_max_lag()));
        let channel_count = channels.ncols();
        let window = match scale.is_in_dynamics || channel_count <= MAX_BINNED_CHANNEL_COUNT {
            true => Window::new(window_size, DYNAMICS_BIN_COUNT.max(MIN_INPUT_CAPACITY / channel_count)),
            false => Window::new(window_size, 1),
        };

        let (pairs, [training, validation, test]) = LagSampler::new(&split, window_size, lags.clone(), rng);
        if training.len() < MIN_TRAINING_COUNT {
            let (span, max_length) = (window_size + lags.start(), split.training.iter().map(Range::len).max());
            return Err(Error::InvalidInput(format!(
                "too few pairs of windows fit in the series. With \"windowSize\" {window_size} and \"maxLag\" {}, a pair \
                 spans at least {span} steps, and the longest unbroken run of training steps has {}",
                lags.end(),
                max_length.unwrap_or(0),
            )));
        }

        sequences.iter().for_each(|steps| window.average_bins(channels.slice_mut(s![steps.clone(), ..])));
        let gain = compute_mean_product(channels.view(), &split.training, 0).max(f64::EPSILON).sqrt().recip() as f32;
        channels *= gain;
        channel_map.projection *= gain;
        Ok(Self {
            window,
            lags,
            sequences,
            split,
            pairs,
            examples: Split { training, validation, test },
            held_out_fraction,
            channel_map,
            bin_means: channels.into_shared(),
            is_in_dynamics: scale.is_in_dynamics,
            is_smooth,
            seed,
        })
    }

    pub fn channel_count(&self) -> usize {
        self.bin_means.ncols()
    }

    /// The length of the network's input.
    pub fn count_inputs(&self) -> usize {
        self.window.bin_count() * self.channel_count()
    }

    /// Returns how many outputs a network should have at least, so that the output transform has a choice.
    pub fn get_min_network_output_size(&self) -> usize {
        let count = if self.is_in_dynamics { 4 } else { (2 * self.channel_count()).clamp(4, MAX_NETWORK_OUTPUT_COUNT) };
        count.min(self.examples.training.len() / 50)
    }

    /// Returns the inputs, `[window, input]`, of the whole windows that start at `starts`.
    pub fn gather_inputs(&self, starts: impl Iterator<Item = usize>) -> Array2<f32> {
        let windows = Vec::from_iter(starts.map(|start| start..start + self.window.size));
        self.window.gather_inputs(self.bin_means.view(), &windows)
    }

    /// Returns each view's inputs for the plain pairs of at most `max_count` evenly spaced `examples` of `pairs`.
    pub(super) fn gather_pairs(
        &self,
        pairs: &LagSampler,
        examples: &Range<usize>,
        max_count: usize,
    ) -> [Array2<f32>; 2] {
        let indices = examples.clone().step_by(examples.len().div_ceil(max_count).max(1));
        let starts = Vec::from_iter(indices.map(|index| pairs.get_fixed_pair(index as u32)));
        [0, 1].map(|view| self.gather_inputs(starts.iter().map(|pair| pair[view])))
    }

    /// Returns the outputs of `encode` for the window around each step of `segments`, joined end to end, and the rows of
    /// each segment. There must be a step.
    pub(super) fn encode_segments(
        &self,
        segments: &[Segment],
        encode: &EncodeFn,
    ) -> Result<(Array2<f32>, Vec<Segment>)> {
        let mut chunks = Vec::new();
        visit_window_chunks(self.window, segments, &mut |windows| {
            chunks.push(encode(self.window.gather_inputs(self.bin_means.view(), windows))?);
            Ok(())
        })?;
        let outputs = ndarray::concatenate(Axis(0), &Vec::from_iter(chunks.iter().map(|chunk| chunk.view())));
        let outputs = outputs.expect("there is a chunk, and all are equally wide");
        let rows = locate_sequences(&Vec::from_iter(segments.iter().map(Range::len)), outputs.nrows())?;
        Ok((outputs, rows))
    }
}

/// Returns the first `max_step_count` steps of `segments`.
pub(super) fn truncate_segments(segments: &[Segment], max_step_count: usize) -> Vec<Segment> {
    let mut remaining_count = max_step_count;
    Vec::from_iter(segments.iter().map_while(|steps| {
        let length = steps.len().min(remaining_count);
        remaining_count -= length;
        (length > 0).then_some(steps.start..steps.start + length)
    }))
}

/// Returns the mean of `channels[step, channel] * channels[step + lag, channel]` within `segments`.
fn compute_mean_product(channels: ArrayView2<f32>, segments: &[Segment], lag: usize) -> f64 {
    let steps = segments.iter().flat_map(|segment| segment.start..segment.end - lag);
    let sum: f64 = steps.clone().map(|step| f64::from(channels.row(step).dot(&channels.row(step + lag)))).sum();
    sum / (steps.count().max(1) * channels.ncols()) as f64
}
