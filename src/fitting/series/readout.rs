//! Turns a network's features of a series into embeddings: selects directions, orders them, and smooths them over time.
//!
//! The features of a window are the network's outputs, followed by its inputs. Averaging over time removes the noise of
//! a linear feature but not the bias of a nonlinear one, so the readout needs both.

use ndarray::{Array2, ArrayView2, Axis, concatenate, s};

use super::recording::{EncodeFn, Recording, truncate_segments};
use crate::{
    data::Segment,
    error::Result,
    evaluation::LinearProjection,
    fitting::output_transform::OutputTransform,
    math::{
        linalg::{compute_eigendecomposition, invert_positive_definite},
        smoothing::{select_width, smooth_series},
        statistics::{centre_rows, compute_covariance, compute_mean_products},
    },
};

/// The weight of a direction's squared correlation, against the input variance that it predicts. It orders the
/// directions that predict next to none.
const SLOWNESS_WEIGHT: f64 = 0.001;
/// The slowest direction is added unless the selected ones explain this fraction of its variance.
const MIN_SLOWEST_FRACTION: f64 = 0.6;
/// Consecutive steps are taken for this many times as many as there are pairs, since they are less independent.
const STEPS_PER_PAIR: usize = 2;
/// A ridge on the regression, as a fraction of each feature's variance, since features may be collinear.
const RELATIVE_RIDGE: f64 = 1e-6;
/// The regression's kernel has the median width of this many leading inputs.
const PROBED_INPUT_COUNT: usize = 4;

/// The features of consecutive steps.
struct FeatureSeries {
    /// `[step, feature]`, centred.
    features: Array2<f32>,
    segments: Vec<Segment>,
}

impl Recording {
    /// Fits the map from the features of `encode` to `output_size` embeddings, on at most `max_pair_count` training
    /// pairs. The embeddings are white, and in decreasing order of their correlation between paired windows.
    pub fn fit_readout(&self, encode: &EncodeFn, output_size: usize, max_pair_count: usize) -> Result<OutputTransform> {
        let pair_count = max_pair_count.min(LinearProjection::get_max_example_count(self.count_inputs()));
        let [a, b] = self.gather_pairs(&self.pairs, &self.examples.training, pair_count);
        let features = [encode(a)?, encode(b)?];
        let components = match self.is_in_dynamics {
            true => None,
            false => Some(self.fit_predictable_components(encode, output_size, STEPS_PER_PAIR * pair_count)?),
        };
        Ok(fit_slow_directions(&features, components.as_ref(), output_size))
    }

    /// Adds to `transform` the smoothing of each embedding that cross-validation on the training steps selects.
    pub fn fit_smoothing(
        &self,
        encode: &EncodeFn,
        transform: OutputTransform,
        max_pair_count: usize,
    ) -> Result<OutputTransform> {
        let embed = &|inputs| Ok(transform.transform_outputs(encode(inputs)?.view()));
        let series = self.encode_first_steps(&self.split.training, STEPS_PER_PAIR * max_pair_count, embed)?;
        let columns = series.features.columns().into_iter();
        // The least distance between two steps whose windows do not touch.
        let gap = self.window.size + 1;
        let smoothing_widths = columns.map(|values| select_width(values, &series.segments, gap)).collect();
        Ok(OutputTransform { smoothing_widths, ..transform })
    }

    /// Returns the mean of each channel over each window of `inputs[window, input]`.
    pub fn average_windows(&self, inputs: ArrayView2<f32>) -> Array2<f32> {
        let bin_count = self.window.bin_count();
        let bins = inputs.to_shape((inputs.nrows(), bin_count, self.channel_count())).expect("inputs are windows");
        bins.sum_axis(Axis(1)) / bin_count as f32
    }

    /// Fits at most `output_size` principal components to the result of [`Self::average_windows`].
    pub fn fit_principal_components(&self, output_size: usize, max_pair_count: usize) -> OutputTransform {
        let [inputs, _] = self.gather_pairs(&self.pairs, &self.examples.training, max_pair_count);
        let means = self.average_windows(inputs.view());
        OutputTransform::fit_principal_components(means.view(), output_size.min(self.channel_count()))
    }

    /// Reduced-rank regression of a window's inputs on the smoothed features of the windows around it. Returns
    /// `[feature, component]`: at most `count` principal components of the prediction.
    ///
    /// The network's share of the prediction is shrunk as far as the validation steps ask, since it may have overfitted.
    fn fit_predictable_components(
        &self,
        encode: &EncodeFn,
        count: usize,
        max_step_count: usize,
    ) -> Result<Array2<f64>> {
        let training = self.encode_first_steps(&self.split.training, max_step_count, encode)?;
        let (input_count, gap) = (self.count_inputs(), *self.lags.start());
        let first_input = training.features.ncols() - input_count;
        let probed_inputs = training.features.columns().into_iter().skip(first_input).take(PROBED_INPUT_COUNT);
        let mut widths = Vec::from_iter(probed_inputs.map(|values| select_width(values, &training.segments, gap)));
        widths.sort_unstable_by(f64::total_cmp);
        // Returns the covariance of the smoothed features, and their cross-covariance with the inputs.
        let compute_moments = |FeatureSeries { features, segments }: &FeatureSeries| {
            let mut smoothed = Array2::zeros((features.ncols(), features.nrows()));
            for (mut row, values) in smoothed.rows_mut().into_iter().zip(features.columns()) {
                row.assign(&smooth_series(values, segments, widths[widths.len() / 2], gap).mapv(f64::from));
            }
            let inputs = features.slice(s![.., first_input..]).t().mapv(f64::from);
            (compute_covariance(smoothed.view(), 0.0), compute_mean_products(smoothed.view(), inputs.view()))
        };

        let (mut covariance, cross) = compute_moments(&training);
        covariance.diag_mut().mapv_inplace(|variance| variance * (1.0 + RELATIVE_RIDGE));
        let [full, linear] = [0, first_input].map(|first| {
            let (inverse, _) = invert_positive_definite(covariance.slice(s![first.., first..]));
            let mut weights = Array2::zeros(cross.dim());
            weights.slice_mut(s![first.., ..]).assign(&inverse.dot(&cross.slice(s![first.., ..])));
            weights
        });
        let change = full - &linear;
        let mut network_share = 1.0;
        if !self.split.validation.is_empty() {
            let (covariance, cross) =
                compute_moments(&self.encode_first_steps(&self.split.validation, max_step_count, encode)?);
            let gain = (&change * &(cross - covariance.dot(&linear))).sum();
            network_share = (gain / ((&change * &covariance.dot(&change)).sum() + f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        }
        let weights = linear + change * network_share;
        let (_, axes) = compute_eigendecomposition(weights.t().dot(&covariance).dot(&weights).view());
        Ok(weights.dot(&axes.slice(s![.., ..count.min(input_count)])))
    }

    fn encode_first_steps(
        &self,
        segments: &[Segment],
        max_step_count: usize,
        encode: &EncodeFn,
    ) -> Result<FeatureSeries> {
        let (features, segments) = self.encode_segments(&truncate_segments(segments, max_step_count), encode)?;
        let centred = centre_rows(features.t().mapv(f64::from));
        Ok(FeatureSeries { features: centred.mapv(|value| value as f32).reversed_axes(), segments })
    }
}

/// Slow feature analysis of paired `features[view][pair, feature]`.
///
/// With `preferred[feature, direction]`, it keeps the slowest direction and those of them with most variance. By slowness
/// alone, the harmonics of one signal would displace a faster one.
pub(super) fn fit_slow_directions(
    features: &[Array2<f32>; 2],
    preferred: Option<&Array2<f64>>,
    output_size: usize,
) -> OutputTransform {
    let stacked = concatenate![Axis(0), features[0], features[1]];
    let (whitened, whitening) = OutputTransform::fit_whitening(stacked.view());
    let (count, pair_count) = (whitened.nrows().min(output_size), features[0].nrows());
    let mut matrix = Array2::zeros((whitening.mean.len(), output_size));
    if count > 0 {
        let cross = compute_mean_products(whitened.slice(s![.., ..pair_count]), whitened.slice(s![.., pair_count..]));
        let correlations = (&cross + &cross.t()) / 2.0;
        let (_, mut directions) = compute_eigendecomposition(correlations.view());
        if let Some(preferred) = preferred {
            let covariance = compute_covariance(centre_rows(stacked.t().mapv(f64::from)).view(), 0.0);
            let loadings = whitening.matrix.t().dot(&covariance).dot(preferred);
            let mut relevance = loadings.dot(&loadings.t()) + correlations.dot(&correlations) * SLOWNESS_WEIGHT;
            let slowest = directions.slice(s![.., ..1]);
            let find_most_relevant =
                |relevance: &Array2<f64>| compute_eigendecomposition(relevance.view()).1.slice_move(s![.., ..count]);
            // Where the slowest direction nearly repeats a preferred one, keeping both would displace part of the latter.
            if slowest.t().dot(&find_most_relevant(&relevance)).pow2().sum() < MIN_SLOWEST_FRACTION {
                let dominant_weight = 1e3 * relevance.diag().sum();
                relevance.scaled_add(dominant_weight, &slowest.dot(&slowest.t()));
            }
            let kept = find_most_relevant(&relevance);
            directions = kept.dot(&compute_eigendecomposition(kept.t().dot(&correlations).dot(&kept).view()).1);
        }
        matrix.slice_mut(s![.., ..count]).assign(&whitening.matrix.dot(&directions.slice(s![.., ..count])));
    }
    // An eigenvector's sign is arbitrary. Fixing it stops a plot from flipping between refits.
    matrix.columns_mut().into_iter().for_each(|mut direction| direction *= direction.sum().signum());
    OutputTransform { matrix, ..whitening }
}
