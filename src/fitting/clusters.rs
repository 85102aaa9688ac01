//! Clusters of embeddings.

use ndarray::{Array2, ArrayView2};

use crate::math::{
    k_means::{find_nearest_centroid, fit_k_means},
    random::Rng,
    vectors::{RowMajorMatrix, normalise_l2},
};

/// Keeps every dimension in use where none is shared.
const MIN_SCALE: f64 = 0.01;

/// An embedding belongs to the centroid that is nearest to `embedding * scale`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Clusters {
    /// `[output]`.
    pub scale: Vec<f32>,
    /// Whether scaled embeddings are then normalised to unit length.
    pub is_spherical: bool,
    /// `[cluster, output]`.
    pub centroids: RowMajorMatrix,
}

impl Clusters {
    /// Fits k-means to both views' `embeddings[example, output]` together, so that an index means the same in both.
    ///
    /// Whitening amplifies the outputs that are mostly noise, so each is scaled by its correlation between the views.
    pub fn fit(embeddings: &[Array2<f32>; 2], correlations: &[f64], cluster_count: usize, rng: &mut Rng) -> Self {
        let scale = Vec::from_iter(correlations.iter().map(|correlation| correlation.max(MIN_SCALE) as f32));
        let values = embeddings.iter().flat_map(|view| scale_embeddings(view.view(), &scale).values).collect();
        let points = RowMajorMatrix { column_count: scale.len(), values };
        Self { centroids: fit_k_means(&points, cluster_count, rng), is_spherical: false, scale }
    }

    /// Fits k-means to the directions of the centred `embeddings[example, output]`.
    pub fn fit_spherical(embeddings: ArrayView2<f32>, cluster_count: usize, rng: &mut Rng) -> Self {
        let scale = vec![1.0; embeddings.ncols()];
        let mut points = scale_embeddings(embeddings, &scale);
        points.iter_rows_mut().for_each(normalise_l2);
        Self { centroids: fit_k_means(&points, cluster_count, rng), is_spherical: true, scale }
    }

    /// Returns the cluster of each row of `embeddings`.
    pub fn assign_embeddings(&self, embeddings: ArrayView2<f32>) -> Vec<u32> {
        let mut points = scale_embeddings(embeddings, &self.scale);
        if self.is_spherical {
            points.iter_rows_mut().for_each(normalise_l2);
        }
        points.iter_rows().map(|point| find_nearest_centroid(point, &self.centroids).0 as u32).collect()
    }
}

fn scale_embeddings(embeddings: ArrayView2<f32>, scale: &[f32]) -> RowMajorMatrix {
    RowMajorMatrix::from_fn(embeddings.nrows(), scale.len(), |row, output| embeddings[[row, output]] * scale[output])
}
