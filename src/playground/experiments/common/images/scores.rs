//! Scores a clustering of images, and the simpler methods that it is compared with.

use ndarray::ArrayView4;

use super::image_set::ImageSet;
use crate::{
    evaluation::{
        cluster_matching::match_clusters_to_classes, linear_probe::LinearProbe, silhouette::compute_silhouette,
    },
    math::{
        k_means::{find_nearest_centroid, fit_k_means},
        random::Rng,
        vectors::RowMajorMatrix,
    },
};

/// The labelled training images of the linear probe, spread evenly over the classes.
const PROBE_LABEL_COUNT: usize = 100;

/// The scores of one method. Those other than `score` need labels, and are otherwise zero or empty.
#[derive(Clone, Default)]
pub struct Scores {
    /// On held-out images: the clustering accuracy or, without labels, the silhouette.
    pub score: f64,
    pub training_accuracy: f64,
    pub probe_accuracy: f64,
    /// `[true class][class of the cluster]`, as a fraction of the true class's held-out images.
    pub confusion: Vec<Vec<f64>>,
}

impl Scores {
    /// `features` and `clusters` are those of the first positions of `images`. The classes of the clusters, and the
    /// probe, are fitted to the training images among them.
    pub fn new(images: &ImageSet, features: &RowMajorMatrix, clusters: &[usize], cluster_count: usize) -> Self {
        let (training, held_out) = images.split_positions(clusters.len());
        let attach_classes = |positions: &[usize]| {
            Vec::from_iter(positions.iter().filter_map(|&position| Some((position, images.classes[position]?))))
        };
        let class_count = images.class_names.len();
        if class_count == 0 {
            let points = Vec::from_iter(held_out.iter().map(|&position| (features.row(position), clusters[position])));
            return Self { score: compute_silhouette(&points, cluster_count), ..Self::default() };
        }
        let [training, held_out] = [&training, &held_out].map(|positions| attach_classes(positions));
        let pairs = training.iter().map(|&(position, class)| (clusters[position], class));
        let cluster_classes = match_clusters_to_classes(pairs, cluster_count, class_count);
        let predict_class = |position: usize| cluster_classes[clusters[position]];

        let mut confusion = vec![vec![0.0; class_count]; class_count];
        held_out.iter().for_each(|&(position, class)| confusion[class][predict_class(position)] += 1.0);
        for row in &mut confusion {
            let image_count = row.iter().sum::<f64>().max(1.0);
            row.iter_mut().for_each(|count| *count /= image_count);
        }

        let [probe_examples, probe_tests] = [&select_probe_examples(images, clusters.len()), &held_out]
            .map(|examples| Vec::from_iter(examples.iter().map(|&(position, class)| (features.row(position), class))));
        Self {
            score: compute_accuracy(&held_out, &predict_class),
            training_accuracy: compute_accuracy(&training, &predict_class),
            probe_accuracy: compute_probe_accuracy(&probe_examples, &probe_tests, class_count),
            confusion,
        }
    }

    /// Scores k-means and the probe on the raw pixels of the first `image_count` positions.
    pub fn from_pixels(images: &ImageSet, image_count: usize, cluster_count: usize, rng: &mut Rng) -> Self {
        let read_pixels = |positions: &[usize]| flatten_pixels(images.gather_images(positions).view());
        let centroids = fit_k_means(&read_pixels(&images.split_positions(image_count).0), cluster_count, rng);
        let pixels = read_pixels(&Vec::from_iter(0..image_count.min(images.image_count())));
        let clusters = Vec::from_iter(pixels.iter_rows().map(|image| find_nearest_centroid(image, &centroids).0));
        Self::new(images, &pixels, &clusters, cluster_count)
    }
}

/// Converts `images[image, row, column, channel]` to one row for each image, from 0 to 1.
pub fn flatten_pixels(images: ArrayView4<u8>) -> RowMajorMatrix {
    let values = images.iter().map(|&byte| f32::from(byte) / 255.0).collect();
    RowMajorMatrix { column_count: images.shape()[1..].iter().product(), values }
}

/// Returns `(position, class)` of the training images before the position `end` to which the probe is fitted.
pub fn select_probe_examples(images: &ImageSet, end: usize) -> Vec<(usize, usize)> {
    let (training, class_count) = (images.split_positions(end).0, images.class_names.len());
    Vec::from_iter((0..class_count).flat_map(|class| {
        let members = training.iter().filter(move |&&position| images.classes[position] == Some(class));
        members.take(PROBE_LABEL_COUNT / class_count).map(move |&position| (position, class))
    }))
}

/// Fits a probe to `examples`, and returns its accuracy on `tests`, or 0 if there are none. Both are `(features, class)`.
pub fn compute_probe_accuracy(examples: &[(&[f32], usize)], tests: &[(&[f32], usize)], class_count: usize) -> f64 {
    if examples.is_empty() {
        return 0.0;
    }
    let probe = LinearProbe::fit(examples, class_count);
    compute_accuracy(tests, &|features| probe.predict_class(features))
}

/// Returns the accuracy of always answering the most frequent class, or 0 without labels.
pub fn compute_chance_accuracy(images: &ImageSet) -> f64 {
    let mut counts = vec![0_u32; images.class_names.len()];
    images.classes.iter().flatten().for_each(|&class| counts[class] += 1);
    counts.iter().max().map_or(0.0, |&max_count| f64::from(max_count) / f64::from(counts.iter().sum::<u32>()))
}

/// `examples` are `(input, class)`.
fn compute_accuracy<T: Copy>(examples: &[(T, usize)], predict_class: &dyn Fn(T) -> usize) -> f64 {
    let correct_count = examples.iter().filter(|&&(input, class)| predict_class(input) == class).count();
    correct_count as f64 / examples.len().max(1) as f64
}
