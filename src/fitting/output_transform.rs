//! The affine map from a network's outputs to a model's embeddings.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::{
    data::Segment,
    evaluation::Cca,
    math::{
        linalg::{compute_eigendecomposition, multiply_matrices, normalise_rows},
        smoothing::smooth_series,
        statistics::{VARIANCE_FLOOR, centre_rows, compute_covariance},
    },
};

/// A direction with less than this fraction of the outputs' mean squared norm may be f32 rounding error.
const MIN_VARIANCE_FRACTION: f64 = 1e-8;

/// `(outputs - mean) · matrix`. For a series, the network's inputs follow its outputs, and the result may be smoothed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OutputTransform {
    /// `[network output]`.
    pub mean: Array1<f64>,
    /// `[network output, embedding]`.
    pub matrix: Array2<f64>,
    /// Whether embeddings of two or more dimensions are then scaled to unit length.
    pub is_normalised: bool,
    /// For each embedding, the width of the kernel of [`smooth_series`]. Empty for no smoothing.
    pub smoothing_widths: Vec<f64>,
}

impl OutputTransform {
    /// Whitens the finite `outputs[example, output]`, to as many directions as their rank. Returns the result, as
    /// `[direction, example]`, and the transform.
    pub fn fit_whitening(outputs: ArrayView2<f32>) -> (Array2<f64>, Self) {
        let mean = outputs.mapv(f64::from).sum_axis(Axis(0)) / outputs.nrows() as f64;
        let centred = centre_rows(outputs.t().mapv(f64::from));
        let (variances, axes) = compute_eigendecomposition(compute_covariance(centred.view(), 0.0).view());
        let min_variance = MIN_VARIANCE_FRACTION * (variances.sum() + mean.dot(&mean)) + 100.0 * VARIANCE_FLOOR;
        let rank = variances.iter().filter(|&&variance| variance > min_variance).count();
        let matrix = &axes.slice(s![.., ..rank]) / &variances.slice(s![..rank]).sqrt();
        (
            multiply_matrices(matrix.t(), centred.view()),
            Self { mean, matrix, is_normalised: false, smoothing_widths: Vec::new() },
        )
    }

    /// Fits canonical correlation analysis to two views' finite `outputs[example, output]`. Each view's embeddings then
    /// have zero mean and identity covariance, and are in decreasing order of correlation with the other view's. Any
    /// beyond the rank of the outputs are 0.
    pub fn fit_canonical_pair(outputs: [ArrayView2<f32>; 2], embedding_size: usize) -> [Self; 2] {
        let whitened = outputs.map(Self::fit_whitening);
        let [(a, _), (b, _)] = &whitened;
        let pair_count = a.nrows().min(b.nrows()).min(embedding_size);
        let cca = (pair_count > 0).then(|| Cca::fit(a.view(), b.view(), 0.0));
        [0, 1].map(|view| {
            let (_, whitening) = &whitened[view];
            let mut matrix = Array2::zeros((whitening.mean.len(), embedding_size));
            if let Some(cca) = &cca {
                let directions = cca.directions[view].slice(s![..pair_count, ..]);
                matrix.slice_mut(s![.., ..pair_count]).assign(&whitening.matrix.dot(&directions.t()));
            }
            Self { mean: whitening.mean.clone(), matrix, is_normalised: false, smoothing_widths: Vec::new() }
        })
    }

    /// Centres the finite `outputs[example, output]` and rotates them to their first principal components, with one
    /// scale for all that makes their mean variance 1. Whitening would amplify the outputs that are mostly noise.
    pub fn fit_principal_components(outputs: ArrayView2<f32>, embedding_size: usize) -> Self {
        let mean = outputs.mapv(f64::from).sum_axis(Axis(0)) / outputs.nrows() as f64;
        let centred = centre_rows(outputs.t().mapv(f64::from));
        let (variances, axes) = compute_eigendecomposition(compute_covariance(centred.view(), 0.0).view());
        let mean_variance = variances.slice(s![..embedding_size]).sum() / embedding_size as f64;
        Self {
            mean,
            matrix: &axes.slice(s![.., ..embedding_size]) / mean_variance.max(VARIANCE_FLOOR).sqrt(),
            is_normalised: false,
            smoothing_widths: Vec::new(),
        }
    }

    /// Smooths `embeddings[time step, embedding]` within each of `sequences`.
    pub fn smooth_embeddings(&self, embeddings: &mut Array2<f32>, sequences: &[Segment]) {
        for (mut values, &width) in embeddings.columns_mut().into_iter().zip(&self.smoothing_widths) {
            let smoothed = smooth_series(values.view(), sequences, width, 0);
            values.assign(&smoothed);
        }
    }

    /// Whether the transform also reads the inputs of a network that has `output_count` outputs.
    pub fn reads_inputs(&self, output_count: usize) -> bool {
        self.mean.len() > output_count
    }

    /// Maps `[example, network output]` to `[example, embedding]`.
    pub fn transform_outputs(&self, outputs: ArrayView2<f32>) -> Array2<f32> {
        let mut embeddings = (outputs.mapv(f64::from) - &self.mean).dot(&self.matrix);
        if self.is_normalised && embeddings.ncols() > 1 {
            embeddings = normalise_rows(embeddings);
        }
        Array2::from_shape_fn(embeddings.dim(), |index| embeddings[index] as f32)
    }
}
