//! Standardisation of a table's features that is robust to outliers.

/// In standard deviations. A larger input could overflow the network's `f32` arithmetic.
const MAX_STANDARDISED_VALUE: f64 = 1e6;
/// One value in this many at each end of a feature, and at least [`MIN_TAIL_COUNT`], has no effect on its bounds.
const TAIL_DIVISOR: usize = 100;
const MIN_TAIL_COUNT: usize = 2;
const NO_BOUNDS: [f64; 2] = [f64::MIN, f64::MAX];

/// How features are standardised.
#[derive(Clone, Copy, PartialEq)]
pub enum Scaling {
    /// Each by its own mean and standard deviation.
    PerFeature,
    /// As `PerFeature`, after clipping to bounds that outliers do not affect.
    Clipped,
    /// With one scale for all features, as suits pixels.
    Shared,
}

/// The transform `(clip(value) - mean) * scale`. It is `f64` because a table's values can be large and close together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FeatureScaler {
    /// The minimum and maximum to which each feature is clipped.
    pub bounds: Vec<[f64; 2]>,
    /// Each feature's mean over the training rows.
    pub mean: Vec<f64>,
    /// The reciprocal of each feature's standard deviation, or 0 for a constant feature.
    pub scale: Vec<f64>,
}

impl FeatureScaler {
    /// Fits to `columns`, which holds each feature's finite values in the training rows. There must be a row.
    pub fn fit(columns: impl Iterator<Item = Vec<f64>>, scaling: Scaling) -> Self {
        let mut scaler = Self::default();
        let mut variances = Vec::new();
        for values in columns {
            let [min, max] = if scaling == Scaling::Clipped { compute_bounds(values.clone()) } else { NO_BOUNDS };
            let iter_values = || values.iter().map(|value| value.clamp(min, max));
            let row_count = values.len() as f64;
            // Summing offsets from one of the values gives a constant feature a variance of exactly zero.
            let origin = values[0].clamp(min, max);
            let mean = origin + iter_values().map(|value| value - origin).sum::<f64>() / row_count;
            variances.push(iter_values().map(|value| (value - mean).powi(2)).sum::<f64>() / row_count);
            scaler.bounds.push([min, max]);
            scaler.mean.push(mean);
        }
        if scaling == Scaling::Shared {
            let mean_variance = variances.iter().sum::<f64>() / variances.len() as f64;
            variances.fill(mean_variance);
        }
        let scale = variances.iter().map(|&variance| if variance > 0.0 { variance.sqrt().recip() } else { 0.0 });
        Self { scale: scale.collect(), ..scaler }
    }

    /// Writes the standardised `values` of one row to `inputs`.
    pub fn standardise_row(&self, values: impl Iterator<Item = f64>, inputs: &mut [f32]) {
        for (index, (input, value)) in inputs.iter_mut().zip(values).enumerate() {
            let [min, max] = self.bounds[index];
            let standardised = (value.clamp(min, max) - self.mean[index]) * self.scale[index];
            *input = standardised.clamp(-MAX_STANDARDISED_VALUE, MAX_STANDARDISED_VALUE) as f32;
        }
    }

    /// Returns the greatest distance, in standard deviations, by which one of a row's `values` exceeds its bounds.
    pub fn measure_excess(&self, values: impl Iterator<Item = f64>) -> f64 {
        let features = values.zip(&self.bounds).zip(&self.scale);
        features.map(|((value, &[min, max]), scale)| (value - value.clamp(min, max)).abs() * scale).fold(0.0, f64::max)
    }
}

/// Returns how many of `value_count` values, at each end, may be outliers.
pub fn count_tail_values(value_count: usize) -> usize {
    (value_count / TAIL_DIVISOR).max(MIN_TAIL_COUNT)
}

/// Returns the range of `values` without their tails, widened by half on each side: ±4.7 for a standard normal.
///
/// Values equal to the median are not counted, so that the rest of a mostly constant feature is not taken for a tail.
fn compute_bounds(mut values: Vec<f64>) -> [f64; 2] {
    values.sort_unstable_by(f64::total_cmp);
    let median = values[values.len() / 2];
    values.retain(|&value| value != median);
    let tail_count = count_tail_values(values.len());
    if values.len() <= 2 * tail_count {
        return NO_BOUNDS;
    }
    let (low, high) = (values[tail_count].min(median), values[values.len() - 1 - tail_count].max(median));
    [low - 0.5 * (high - low), high + 0.5 * (high - low)]
}
