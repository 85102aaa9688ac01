//! A two-dimensional layout of a clustered embedding.
//!
//! Two principal components cannot show ten clusters apart. So the clusters' centres are placed by multidimensional
//! scaling, and each image is placed by its soft assignment to them, plus its residual.

use std::f32::consts::TAU;

use crate::{
    autodiff::hash_to_noise,
    math::vectors::{RowMajorMatrix, add_scaled, compute_dot_product, compute_squared_distance, scale_values},
};

const SCALING_ITERATION_COUNT: usize = 30;
/// The part of the target distance between two centres that is constant, so that similar clusters do not overlap.
const BASE_DISTANCE: f32 = 0.7;
/// A cluster's radius, relative to the distance between the two nearest centres.
const CLUSTER_RADIUS: f32 = 0.6;
/// The weights, in an image's offset from its centre, of its residual and of a constant jitter.
const RESIDUAL_WEIGHT: f32 = 0.7;
const JITTER_WEIGHT: f32 = 1.1;
/// Offsets much longer than this lie at the edge of their cluster.
const COMPRESSION_LENGTH: f32 = 1.4;
/// Keeps the divisions finite when all embeddings are equal.
const EPSILON: f32 = 1e-12;

pub type Point = [f32; 2];

/// A map from embeddings to points within the square from -1 to 1.
pub struct ClusterLayout {
    /// `[cluster, output]`.
    centroids: RowMajorMatrix,
    /// The point of each cluster, before `zoom`. Their mean is the origin.
    pub centres: Vec<Point>,
    /// The mean squared distance of an embedding from its centroid.
    variance: f32,
    /// `[axis, output]`: maps a residual to the direction of the clusters that it leans towards.
    projection: RowMajorMatrix,
    radius: f32,
    zoom: f32,
}

impl ClusterLayout {
    /// Fits to the first `clusters.len()` rows of `embeddings`. The centres start from `previous_centres`, one for each
    /// cluster, so that they move little between calls.
    pub fn fit(embeddings: &RowMajorMatrix, clusters: &[usize], previous_centres: &[Point]) -> Self {
        let mut centroids = RowMajorMatrix::zeros(previous_centres.len(), embeddings.column_count);
        let mut sizes = vec![0.0_f32; previous_centres.len()];
        let iter_members = || embeddings.iter_rows().zip(clusters.iter().copied());
        iter_members().for_each(|(_, cluster)| sizes[cluster] += 1.0);
        for (embedding, cluster) in iter_members() {
            add_scaled(centroids.row_mut(cluster), sizes[cluster].recip(), embedding);
        }
        let centres = scale_centres(&centroids, previous_centres.to_vec());
        let compute_mean = |get_value: &dyn Fn(&[f32], &[f32]) -> f32| {
            let values = iter_members().map(|(embedding, cluster)| get_value(embedding, centroids.row(cluster)));
            values.sum::<f32>() / clusters.len() as f32 + EPSILON
        };
        let variance = compute_mean(&compute_squared_distance);

        let mut projection = RowMajorMatrix::zeros(2, embeddings.column_count);
        for (centroid, centre) in centroids.iter_rows().zip(&centres) {
            (0..2).for_each(|axis| add_scaled(projection.row_mut(axis), centre[axis], centroid));
        }
        let squared_offset = compute_mean(&|embedding, centroid| {
            compute_length(project_residual(&projection, embedding, centroid)).powi(2)
        });
        scale_values(&mut projection.values, squared_offset.sqrt().recip());

        let pairs = (0..centres.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let gaps = pairs.map(|(a, b)| compute_squared_distance(&centres[a], &centres[b]).sqrt());
        let radius = CLUSTER_RADIUS * gaps.fold(1.0, f32::min);
        let extent = centres.as_flattened().iter().fold(EPSILON, |extent, coordinate| coordinate.abs().max(extent));
        Self { centroids, centres, variance, projection, radius, zoom: (extent + radius).recip() }
    }

    /// Returns the point of an image of `cluster`. Its `index` determines its jitter.
    pub fn compute_point(&self, embedding: &[f32], cluster: usize, index: Option<usize>) -> [f64; 2] {
        let distances = Vec::from_iter(self.centroids.iter_rows().map(|row| compute_squared_distance(embedding, row)));
        let min_distance = distances.iter().copied().fold(f32::INFINITY, f32::min);
        let weights =
            Vec::from_iter(distances.iter().map(|distance| ((min_distance - distance) / self.variance).exp()));
        let weight_sum = weights.iter().sum::<f32>();

        let residual = project_residual(&self.projection, embedding, self.centroids.row(cluster));
        let jitter = [0, 1].map(|axis| index.map_or(0.0, |index| 2.0 * hash_to_noise(2 * index as u32 + axis)));
        let offset = [0, 1].map(|axis| RESIDUAL_WEIGHT * residual[axis] + JITTER_WEIGHT * jitter[axis]);
        // Compresses the plane into a disc of the clusters' radius.
        let offset_scale = self.radius / compute_length(offset).hypot(COMPRESSION_LENGTH);
        [0, 1].map(|axis| {
            let centre = self.centres.iter().zip(&weights).map(|(centre, weight)| weight * centre[axis]).sum::<f32>();
            (self.zoom * (centre / weight_sum + offset_scale * offset[axis])).into()
        })
    }
}

/// Returns `count` points that fill a disc evenly, on Vogel's spiral.
pub fn create_initial_centres(count: usize) -> Vec<Point> {
    let golden_angle = TAU * (1.5 - 1.25_f32.sqrt());
    let compute_point = |index: usize| {
        let (sin, cos) = (golden_angle * index as f32).sin_cos();
        [cos, sin].map(|direction| direction * ((index as f32 + 0.5) / count as f32).sqrt())
    };
    (0..count).map(compute_point).collect()
}

/// Moves `centres` until their distances resemble those of `centroids`, by stress majorisation (SMACOF).
fn scale_centres(centroids: &RowMajorMatrix, mut centres: Vec<Point>) -> Vec<Point> {
    let count = centres.len();
    let distances =
        RowMajorMatrix::from_fn(count, count, |a, b| compute_squared_distance(centroids.row(a), centroids.row(b)));
    let mean_distance = distances.values.iter().sum::<f32>() / (count * (count - 1)) as f32 + EPSILON;
    for _ in 0..SCALING_ITERATION_COUNT {
        let move_centre = |(centre, distances): (&Point, &[f32])| {
            let mut moved = [0.0; 2];
            for (other, distance) in centres.iter().zip(distances) {
                let difference = [centre[0] - other[0], centre[1] - other[1]];
                let target = BASE_DISTANCE + (1.0 - BASE_DISTANCE) * distance / mean_distance;
                add_scaled(&mut moved, target / (count as f32 * compute_length(difference) + EPSILON), &difference);
            }
            moved
        };
        centres = centres.iter().zip(distances.iter_rows()).map(move_centre).collect();
    }
    centres
}

fn project_residual(projection: &RowMajorMatrix, embedding: &[f32], centroid: &[f32]) -> Point {
    let project = |axis: usize, values: &[f32]| compute_dot_product(projection.row(axis), values);
    [0, 1].map(|axis| project(axis, embedding) - project(axis, centroid))
}

fn compute_length([x, y]: Point) -> f32 {
    x.hypot(y)
}
