//! Scores a clustering of images against class labels, beside k-means on their pixels.

use ndarray::{Array3, ArrayView4, s};
use serde::Serialize;

use super::{ClusterAssignment, Predictions};
use crate::{
    data::ByteImage,
    math::{
        k_means::{find_nearest_centroid, fit_k_means},
        random::{Purpose, create_rng},
        vectors::RowMajorMatrix,
    },
};

/// The baseline's centroids are fitted to about this many images, reduced to at most this many pixels a side.
const BASELINE_IMAGE_COUNT: usize = 1000;
const BASELINE_SIDE: usize = 16;

/// Fractions of images whose class is the majority class of their cluster.
///
/// Alternate images form two folds, and each is scored with the majority classes of the other.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct ClusterScores {
    pub accuracy: f64,
    /// That of k-means on pixels, with as many clusters.
    pub pixel_accuracy: f64,
    /// That of one cluster with every image.
    pub chance_accuracy: f64,
}

impl ClusterScores {
    /// `images` is `[image, y, x, channel]`, with at least two images. `cluster_indices` and `class_indices` have one
    /// element for each.
    pub fn compute(
        images: ArrayView4<u8>,
        cluster_count: usize,
        cluster_indices: &[u32],
        class_indices: &[u32],
    ) -> Self {
        Self {
            accuracy: compute_accuracy(cluster_indices, class_indices),
            pixel_accuracy: compute_accuracy(&cluster_pixels(images, cluster_count), class_indices),
            chance_accuracy: compute_accuracy(&vec![0; class_indices.len()], class_indices),
        }
    }
}

fn compute_accuracy(cluster_indices: &[u32], class_indices: &[u32]) -> f64 {
    let count_values = |indices: &[u32]| indices.iter().max().map_or(0, |&max| max as usize + 1);
    let example_count = class_indices.len();
    let outputs =
        Array3::from_shape_fn((1, count_values(cluster_indices).max(2), example_count), |(_, cluster, index)| {
            f64::from(cluster_indices[index] as usize == cluster)
        });
    let ground_truth = Array3::from_shape_fn((1, 1, example_count), |(.., index)| class_indices[index].into());
    let class_values = Vec::from_iter((0..count_values(class_indices)).map(|index| index as f64));
    let [even, odd] = [0_usize, 1].map(|start| Predictions {
        outputs: outputs.slice(s![.., .., start..;2]),
        ground_truth: ground_truth.slice(s![.., .., start..;2]),
    });
    let score_fold = |fitted, scored| ClusterAssignment::fit(fitted, &class_values).compute_accuracy(scored);
    (score_fold(even, odd) + score_fold(odd, even)) / 2.0
}

fn cluster_pixels(images: ArrayView4<u8>, cluster_count: usize) -> Vec<u32> {
    let (image_count, height, width, channel_count) = images.dim();
    let compute_pixels = |index: usize| {
        let samples = images.slice(s![index, .., .., ..]).iter().copied().collect();
        let size = [width, height].map(|length| length.min(BASELINE_SIDE));
        let channels = ByteImage { width, channel_count, samples }.resize_region([0..width, 0..height], size);
        Vec::from_iter(channels.into_iter().flat_map(|channel| channel.values))
    };
    let points =
        Vec::from_iter((0..image_count).step_by(image_count.div_ceil(BASELINE_IMAGE_COUNT)).map(compute_pixels));
    let points = RowMajorMatrix { column_count: points[0].len(), values: points.concat() };
    let centroids = fit_k_means(&points, cluster_count, &mut create_rng(1, Purpose::HeldOut, 0));
    (0..image_count).map(|index| find_nearest_centroid(&compute_pixels(index), &centroids).0 as u32).collect()
}
