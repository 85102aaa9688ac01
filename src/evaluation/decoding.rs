//! Predicts a variable from features, and scores the prediction on held-out examples.
//!
//! A number is scored by R². An angle is predicted as its cosine and sine, and is scored by their joint R². A category
//! is scored by accuracy.

use std::f64::consts::TAU;

use ndarray::{Array2, ArrayView2, Axis};

use crate::{
    data::VariableScale,
    math::{
        linalg::{invert_positive_definite, multiply_matrices},
        statistics::{centre_rows, compute_covariance, compute_mean_products, find_argmax},
        vectors::{RowMajorMatrix, add_scaled, compute_dot_product, find_smallest},
    },
};

/// In either set, after examples with a missing value are dropped.
const MIN_EXAMPLE_COUNT: usize = 10;
/// Of more held-out examples, an evenly spaced subset is scored.
const MAX_HELD_OUT_COUNT: usize = 1500;
/// For features of about unit variance.
const RIDGE: f64 = 1e-6;

/// Features with the value to be decoded from them.
#[derive(Clone, Copy)]
pub struct DecodingExamples<'a> {
    /// `[feature, example]`.
    pub features: ArrayView2<'a, f64>,
    /// One for each example: a number, an angle or the index of a category. NaN is missing.
    pub values: &'a [f64],
}

/// The held-out scores of three decoders.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DecodingScores {
    /// Least squares, or for categories, linear discriminant analysis.
    pub linear: f64,
    /// The mean, or the most frequent category, of the `√N / 2` nearest of `N` training examples.
    pub nearest_neighbours: f64,
    /// The same of all training examples, which ignores the features.
    pub chance: f64,
}

impl DecodingScores {
    /// Fits the decoders to `training` and scores them on `held_out`. Returns `None` if either set has fewer than 10
    /// values, or if the held-out numbers are all equal.
    pub fn compute(training: DecodingExamples, held_out: DecodingExamples, scale: &VariableScale) -> Option<Self> {
        let [mut features, targets] = training.encode_targets(scale, usize::MAX)?;
        let [mut held_out_features, held_out_targets] = held_out.encode_targets(scale, MAX_HELD_OUT_COUNT)?;
        let feature_means = compute_row_means(&features);
        features -= &feature_means;
        held_out_features -= &feature_means;

        let is_categorical = matches!(scale, VariableScale::Categorical { .. });
        let predict_linearly = if is_categorical { predict_by_discriminant } else { predict_by_least_squares };
        let compute_score = if is_categorical { compute_accuracy } else { compute_r_squared };
        let predictions = [
            predict_linearly(&features, &targets, &held_out_features),
            predict_by_neighbours(&features, &targets, &held_out_features),
            Array2::zeros(held_out_targets.dim()) + compute_row_means(&targets),
        ];
        let scores = predictions.map(|predictions| compute_score(&predictions, &held_out_targets));
        let [linear, nearest_neighbours, chance] = scores;
        scores.iter().all(|score| score.is_finite()).then_some(Self { linear, nearest_neighbours, chance })
    }
}

impl DecodingExamples<'_> {
    /// Returns the features and `targets[component, example]` of at most `max_count` examples that have a value.
    fn encode_targets(self, scale: &VariableScale, max_count: usize) -> Option<[Array2<f64>; 2]> {
        let known = Vec::from_iter((0..self.values.len()).filter(|&index| !self.values[index].is_nan()));
        let count = known.len().min(max_count);
        let get_index = |example: usize| known[example * known.len() / count];
        let component_count = match scale {
            VariableScale::Linear => 1,
            VariableScale::Circular { .. } => 2,
            VariableScale::Categorical { names } => names.len(),
        };
        let get_target = |(component, example): (usize, usize)| {
            let value = self.values[get_index(example)];
            match scale {
                VariableScale::Linear => value,
                VariableScale::Circular { period } => (TAU * (value / period - component as f64 / 4.0)).cos(),
                VariableScale::Categorical { .. } => f64::from(value as usize == component),
            }
        };
        let get_feature = |(feature, example): (usize, usize)| self.features[[feature, get_index(example)]];
        (count >= MIN_EXAMPLE_COUNT).then(|| {
            let features = Array2::from_shape_fn((self.features.nrows(), count), get_feature);
            [features, Array2::from_shape_fn((component_count, count), get_target)]
        })
    }
}

/// Returns shape `[row, 1]`.
fn compute_row_means(matrix: &Array2<f64>) -> Array2<f64> {
    matrix.sum_axis(Axis(1)).insert_axis(Axis(1)) / matrix.ncols() as f64
}

/// Returns `[component, query]`. `features` are centred, as in the other decoders.
fn predict_by_least_squares(features: &Array2<f64>, targets: &Array2<f64>, queries: &Array2<f64>) -> Array2<f64> {
    let (precision, _) = invert_positive_definite(compute_covariance(features.view(), RIDGE).view());
    let cross_covariance = compute_mean_products(centre_rows(targets.clone()).view(), features.view());
    let weights = multiply_matrices(cross_covariance.view(), precision.view());
    multiply_matrices(weights.view(), queries.view()) + compute_row_means(targets)
}

/// Returns each class's log posterior plus a constant, for one-hot `targets` and Gaussians of one covariance.
fn predict_by_discriminant(features: &Array2<f64>, targets: &Array2<f64>, queries: &Array2<f64>) -> Array2<f64> {
    let priors = compute_row_means(targets) + f64::MIN_POSITIVE;
    let class_means = compute_mean_products(targets.view(), features.view()) / &priors;
    let residuals = features - multiply_matrices(class_means.t(), targets.view());
    let (precision, _) = invert_positive_definite(compute_covariance(residuals.view(), RIDGE).view());
    let weights = multiply_matrices(class_means.view(), precision.view());
    let biases = priors.ln() - 0.5 * (&weights * &class_means).sum_axis(Axis(1)).insert_axis(Axis(1));
    multiply_matrices(weights.view(), queries.view()) + biases
}

fn predict_by_neighbours(features: &Array2<f64>, targets: &Array2<f64>, queries: &Array2<f64>) -> Array2<f64> {
    let (feature_count, example_count) = features.dim();
    let neighbour_count = ((example_count as f64).sqrt() / 2.0).round() as usize;
    let features = RowMajorMatrix::from_fn(feature_count, example_count, |row, column| features[[row, column]] as f32);
    let squared_norms = Vec::from_iter(features.to_transposed().iter_rows().map(|row| compute_dot_product(row, row)));
    let mut predictions = Array2::zeros((targets.nrows(), queries.ncols()));
    for (query, mut prediction) in queries.columns().into_iter().zip(predictions.columns_mut()) {
        // The squared distances, minus the query's squared norm.
        let mut distances = squared_norms.clone();
        for (values, &coordinate) in features.iter_rows().zip(query) {
            add_scaled(&mut distances, -2.0 * coordinate as f32, values);
        }
        for neighbour in find_smallest(distances.into_iter().enumerate(), neighbour_count) {
            prediction += &targets.column(neighbour);
        }
    }
    predictions / neighbour_count as f64
}

/// Returns NaN if `targets` are constant.
fn compute_r_squared(predictions: &Array2<f64>, targets: &Array2<f64>) -> f64 {
    let is_constant = targets.columns().into_iter().all(|column| column == targets.column(0));
    let sum_squares = |values: Array2<f64>| values.pow2().sum();
    if is_constant {
        f64::NAN
    } else {
        1.0 - sum_squares(predictions - targets) / sum_squares(centre_rows(targets.clone()))
    }
}

fn compute_accuracy(predictions: &Array2<f64>, targets: &Array2<f64>) -> f64 {
    let pairs = predictions.columns().into_iter().zip(targets.columns());
    pairs.map(|(prediction, target)| target[find_argmax(prediction)]).sum::<f64>() / targets.ncols() as f64
}
