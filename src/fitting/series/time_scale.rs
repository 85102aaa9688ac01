//! Selects the window and the lag from the data, by a pilot study with slow feature analysis (SFA).
//!
//! A series is one of two kinds. In the first, such as spike counts, a slow signal lies in noise, and a window need only
//! be long enough to make it clear: a longer one lets the harmonics of the slowest signal displace all others. In the
//! second, such as a chaotic map or a tone, a slow signal changes the fast dynamics. A window must then hold a sample of
//! those, and the lag must outlast their memory. Quadratic SFA finds such a signal where linear SFA does not.

use std::ops::RangeInclusive;

use ndarray::{Array2, ArrayView2, Axis, s};

use crate::{
    data::{LagSampler, Segment, SequenceSplit},
    evaluation::SlowFeatureAnalysis,
    math::{random::Rng, sorting::IndirectSort, statistics::compute_correlation},
};

/// The number of bins in a window on fast dynamics.
pub(super) const DYNAMICS_BIN_COUNT: usize = 8;
const MAX_DYNAMICS_CHANNEL_COUNT: usize = 8;
const DYNAMICS_WINDOW_SIZES: [usize; 8] = [8, 16, 32, 64, 128, 256, 512, 1024];
/// The correlation by which quadratic SFA must beat linear SFA, besides two standard errors.
const MIN_NONLINEAR_GAIN: f64 = 0.15;
/// Of a reduced series, this many leading channels are searched for fast dynamics.
const SEARCHED_COMPONENT_COUNT: usize = 4;

const AVERAGING_WINDOW_SIZES: [usize; 16] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256];
/// A window is long enough once this many slowest features have this mean correlation, or this fraction of their best.
const AVERAGED_FEATURE_COUNT: usize = 4;
const SUFFICIENT_CORRELATION: f64 = 0.7;
const SUFFICIENT_CORRELATION_FRACTION: f64 = 0.85;

/// In standard errors.
const CRITICAL_VALUE: f64 = 3.0;
const MAX_PILOT_STEP_COUNT: usize = 100_000;
const PAIR_COUNTS: RangeInclusive<usize> = 50..=2000;

/// The result of the pilot study.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TimeScale {
    pub window_size: usize,
    /// Whether the slow signal is in the fast dynamics, or else in the channels' local means.
    pub is_in_dynamics: bool,
}

impl TimeScale {
    /// Studies the steps of `segments` in `channels[step, channel]`. The result's shortest pair of windows spans at most
    /// `max_span` steps, unless its window is one step.
    ///
    /// On fast dynamics, it also returns the channels that have a slow feature. The others would only be overfitted.
    pub fn estimate(
        channels: ArrayView2<f32>,
        is_reduced: bool,
        segments: &[Segment],
        max_span: usize,
        rng: &mut Rng,
    ) -> (Self, Option<Vec<usize>>) {
        let pilot = &mut Pilot::new(channels, segments, max_span, rng);
        let averaging = |window_size| Self { window_size, is_in_dynamics: false };
        let dynamics = |window_size| Self { window_size, is_in_dynamics: true };
        let gains = DYNAMICS_WINDOW_SIZES
            .into_iter()
            .map_while(|size| Some((size, pilot.measure_nonlinear_gain(dynamics(size), is_reduced)?)));
        let gains = Vec::from_iter(gains);
        if let Some(size) = find_sufficient_size(&gains, |best| best) {
            return (dynamics(size), pilot.select_slow_channels(dynamics(size)));
        }
        let correlations = AVERAGING_WINDOW_SIZES
            .into_iter()
            .map_while(|size| Some((size, pilot.measure_linear_correlation(averaging(size))?)));
        let get_threshold = |best: f64| SUFFICIENT_CORRELATION.min(SUFFICIENT_CORRELATION_FRACTION * best);
        match find_sufficient_size(&Vec::from_iter(correlations), get_threshold) {
            Some(size) => (averaging(size), None),
            // Whatever there is to find is not linear, and on a few channels the network may find more than the pilot.
            None if !gains.is_empty() && channels.ncols() <= MAX_DYNAMICS_CHANNEL_COUNT => {
                (dynamics(DYNAMICS_WINDOW_SIZES[0]), None)
            }
            None => (averaging(1), None),
        }
    }

    pub fn get_default_max_lag(self) -> usize {
        if self.is_in_dynamics { 4 * self.window_size } else { 3 * self.window_size + 3 }
    }

    fn get_default_lags(self) -> RangeInclusive<usize> {
        get_lags(self.window_size, self.get_default_max_lag())
    }
}

/// Returns the distances between the starts of two windows: from half of `max_lag`, but always with a gap, since windows
/// that touch share their fast dynamics. A random lag also cancels the phase of an oscillation.
pub(super) fn get_lags(window_size: usize, max_lag: usize) -> RangeInclusive<usize> {
    (max_lag / 2).max(window_size + 1)..=max_lag
}

/// Returns the first size whose score is positive and reaches `get_threshold` of the best score.
fn find_sufficient_size(scores: &[(usize, f64)], get_threshold: impl Fn(f64) -> f64) -> Option<usize> {
    let threshold = get_threshold(scores.iter().map(|&(_, score)| score).fold(0.0, f64::max));
    scores.iter().find(|&&(_, score)| score > 0.0 && score >= threshold).map(|&(size, _)| size)
}

/// The first training steps, joined end to end.
struct Pilot<'a> {
    /// `[channel, step]`: the sum of the values before each step.
    prefix_sums: Array2<f64>,
    segments: Vec<Segment>,
    max_span: usize,
    rng: &'a mut Rng,
}

/// The first steps of pairs of windows, in two disjoint halves of the pilot's steps.
struct PairSample {
    fitted: Vec<[usize; 2]>,
    scored: Vec<[usize; 2]>,
    /// Of a correlation on the scored pairs, if the windows were independent.
    standard_error: f64,
}

impl<'a> Pilot<'a> {
    fn new(channels: ArrayView2<f32>, training: &[Segment], max_span: usize, rng: &'a mut Rng) -> Self {
        let (mut steps, mut segments) = (Vec::new(), Vec::new());
        for segment in training {
            let start = steps.len();
            steps.extend(segment.clone().take(MAX_PILOT_STEP_COUNT - start));
            segments.extend((steps.len() > start).then_some(start..steps.len()));
        }
        let mut prefix_sums = Array2::from_shape_fn((channels.ncols(), steps.len() + 1), |(channel, index)| {
            index.checked_sub(1).map_or(0.0, |index| channels[[steps[index], channel]].into())
        });
        prefix_sums.accumulate_axis_inplace(Axis(1), |&previous, sum| *sum += previous);
        Self { prefix_sums, segments, max_span, rng }
    }

    /// Returns the mean correlation of the slowest linear features of the windows' means, or 0 if none is significant.
    /// Returns `None` if the series is too short for `scale`.
    fn measure_linear_correlation(&mut self, scale: TimeScale) -> Option<f64> {
        let sample = self.sample_pairs(scale.window_size, scale.get_default_lags())?;
        let correlations = self.score_window_means(&sample, scale.window_size);
        let mean = correlations.iter().sum::<f64>() / correlations.len() as f64;
        Some(if correlations[0] > CRITICAL_VALUE * sample.standard_error { mean - sample.standard_error } else { 0.0 })
    }

    /// Returns the greatest amount by which quadratic SFA beats linear SFA on one channel's windows, or 0 if it is not
    /// significant. Returns `None` if the series is too short for `scale`.
    fn measure_nonlinear_gain(&mut self, scale: TimeScale, is_reduced: bool) -> Option<f64> {
        let (size, max_lag) = (scale.window_size, scale.get_default_max_lag());
        let mut sample = self.sample_pairs(size, scale.get_default_lags())?;
        // Scoring at longer lags too tells a slow signal from the remaining memory of the dynamics.
        sample.scored.extend(self.sample_pairs(size, max_lag..=3 * max_lag / 2).map_or_default(|far| far.scored));
        // In a population, what modulates one component is often plain in another.
        let (channel_count, min_linear) = match is_reduced {
            true => (SEARCHED_COMPONENT_COUNT, self.score_window_means(&sample, size)[0].max(0.0)),
            false => (self.prefix_sums.nrows(), 0.0),
        };
        let gains = (0..channel_count).map(|channel| {
            let linear = sample.score_slow_features(&|starts| self.read_bins(channel, starts, size), 1)[0];
            self.score_quadratic_feature(&sample, channel, size) - linear.max(min_linear)
        });
        let gain = gains.fold(0.0, f64::max);
        Some(if gain > MIN_NONLINEAR_GAIN + 2.0 * sample.standard_error { gain } else { 0.0 })
    }

    /// Returns the best channels in whose windows quadratic SFA finds a significant feature, if there are any.
    fn select_slow_channels(&mut self, scale: TimeScale) -> Option<Vec<usize>> {
        let sample = self.sample_pairs(scale.window_size, scale.get_default_lags())?;
        let score_channel = |channel| (channel, self.score_quadratic_feature(&sample, channel, scale.window_size));
        let mut scores = Vec::from_iter((0..self.prefix_sums.nrows()).map(score_channel));
        scores.retain(|&(_, score)| score > CRITICAL_VALUE * sample.standard_error);
        scores.indirect_sort_by(|a, b| b.1.total_cmp(&a.1));
        scores.truncate(MAX_DYNAMICS_CHANNEL_COUNT);
        (!scores.is_empty()).then(|| scores.iter().map(|&(channel, _)| channel).collect())
    }

    fn score_quadratic_feature(&self, sample: &PairSample, channel: usize, window_size: usize) -> f64 {
        sample.score_slow_features(&|starts| append_products(self.read_bins(channel, starts, window_size)), 1)[0]
    }

    /// Returns `[bin, window]`.
    fn read_bins(&self, channel: usize, starts: &[usize], window_size: usize) -> Array2<f64> {
        let bin_length = window_size / DYNAMICS_BIN_COUNT;
        Array2::from_shape_fn((DYNAMICS_BIN_COUNT, starts.len()), |(bin, index)| {
            self.compute_mean(channel, starts[index] + bin * bin_length, bin_length)
        })
    }

    fn score_window_means(&self, sample: &PairSample, window_size: usize) -> Vec<f64> {
        let read_means = |starts: &[usize]| {
            Array2::from_shape_fn((self.prefix_sums.nrows(), starts.len()), |(channel, index)| {
                self.compute_mean(channel, starts[index], window_size)
            })
        };
        sample.score_slow_features(&read_means, AVERAGED_FEATURE_COUNT)
    }

    fn compute_mean(&self, channel: usize, start: usize, length: usize) -> f64 {
        (self.prefix_sums[[channel, start + length]] - self.prefix_sums[[channel, start]]) / length as f64
    }

    /// Returns `None` if few windows have a partner.
    fn sample_pairs(&mut self, window_size: usize, lags: RangeInclusive<usize>) -> Option<PairSample> {
        let (min_span, max_span) = (window_size + lags.start(), window_size + lags.end());
        let split = SequenceSplit::hold_out_blocks(&self.segments, 0.5, 3 * max_span);
        let (sampler, [training, validation, test]) = LagSampler::new(&split, window_size, lags, self.rng);
        let halves = [training, validation.start..test.end];
        let min_count = (self.prefix_sums.ncols() / 8).max(*PAIR_COUNTS.start());
        if min_span > self.max_span || halves.iter().any(|half| half.len() < min_count) {
            return None;
        }
        let standard_error = (window_size as f64 / halves[1].len() as f64 + 1.0 / *PAIR_COUNTS.end() as f64).sqrt();
        let [fitted, scored] = halves.map(|half| {
            let stride = half.len().div_ceil(*PAIR_COUNTS.end());
            Vec::from_iter(half.step_by(stride).map(|index| sampler.sample_pair(index as u32, self.rng)))
        });
        Some(PairSample { fitted, scored, standard_error })
    }
}

impl PairSample {
    /// Fits SFA to the `[input, window]` that `read_inputs` gives for windows' first steps, and returns the correlations
    /// of at most `feature_count` features on the scored pairs.
    fn score_slow_features(&self, read_inputs: &dyn Fn(&[usize]) -> Array2<f64>, feature_count: usize) -> Vec<f64> {
        let [[fitted_a, fitted_b], scored] = [&self.fitted, &self.scored]
            .map(|pairs| [0, 1].map(|view| read_inputs(&Vec::from_iter(pairs.iter().map(|pair| pair[view])))));
        let analysis = SlowFeatureAnalysis::fit(fitted_a.view(), fitted_b.view(), feature_count);
        let [a, b] = scored.map(|inputs| analysis.compute_features(inputs.view()));
        a.rows().into_iter().zip(b.rows()).map(|(a, b)| compute_correlation(a, b)).collect()
    }
}

/// Appends the product of every two rows of `inputs`, squares included.
fn append_products(mut inputs: Array2<f64>) -> Array2<f64> {
    for first in 0..DYNAMICS_BIN_COUNT {
        let products = &inputs.slice(s![..=first, ..]) * &inputs.row(first);
        inputs.append(Axis(0), products.view()).expect("the rows are equally long");
    }
    inputs
}
