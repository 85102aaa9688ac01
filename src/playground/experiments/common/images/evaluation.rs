//! The model at one step, with the embeddings, clusters and scores that it gives.

use ndarray::{Array1, Array2, ArrayView2, ArrayView4};

use super::{
    image_set::ImageSet,
    layout::{ClusterLayout, Point, create_initial_centres},
    scores::Scores,
};
use crate::{
    error::{Error, Result},
    evaluation::cluster_matching::match_clusters_to_classes,
    fitting::{Model, ModelTrainer},
    math::vectors::{RowMajorMatrix, compute_squared_distance, find_smallest, normalise_l2},
    playground::experiment::Tensors,
};

/// During training, only the images at this many first positions are evaluated.
pub const PREVIEW_IMAGE_COUNT: usize = 1000;
/// The clusters are fitted to the training images before this position.
const MAX_CLUSTERED_POSITION: usize = 5000;
/// The embedding view shows the images at the first positions, at most this many.
pub const MAX_SHOWN_COUNT: usize = 600;
/// Images are copied and encoded in batches of this size, which bounds the memory.
const ENCODING_BATCH_SIZE: usize = 2048;
const CLUSTERS_TENSOR: &str = "reference.clusters";
const CENTRES_TENSOR: &str = "reference.centres";

/// An earlier clustering, from which a new one takes its clusters' indices and positions. It is saved with the run, so
/// that a cluster keeps its colour and name.
pub struct ReferenceClustering {
    /// The cluster of each shown image.
    clusters: Vec<usize>,
    centres: Vec<Point>,
}

/// Its rows are the first positions of the [`ImageSet`]: all of them, or those of a preview.
pub struct Evaluation {
    pub model: Model,
    /// `[position, output]`, of unit length, as the clusters see them.
    pub embeddings: RowMajorMatrix,
    pub clusters: Vec<usize>,
    pub layout: ClusterLayout,
    pub scores: Scores,
}

impl ReferenceClustering {
    /// The reference of the first evaluation, which matches any clustering equally well.
    pub fn new(images: &ImageSet, cluster_count: usize) -> Self {
        let clusters = vec![0; images.image_count().min(MAX_SHOWN_COUNT)];
        Self { clusters, centres: create_initial_centres(cluster_count) }
    }

    pub fn write_tensors(&self, tensors: &mut Tensors) {
        let clusters = Array1::from_iter(self.clusters.iter().map(|&cluster| cluster as f64));
        tensors.insert(CLUSTERS_TENSOR.into(), clusters.into_dyn());
        tensors.insert(CENTRES_TENSOR.into(), Array2::from(self.centres.clone()).mapv(f64::from).into_dyn());
    }

    /// Reads a reference of the same size as this one.
    pub fn read_tensors(&self, tensors: &Tensors) -> Result<Self> {
        let cluster_count = self.centres.len();
        let read_values = |name: &str, length: usize, range: std::ops::Range<f64>| {
            let tensor = tensors.get(name).filter(|tensor| tensor.len() == length);
            let tensor = tensor.filter(|tensor| tensor.iter().all(|value| range.contains(value)));
            tensor.ok_or_else(|| Error::InvalidCheckpoint(format!("its tensor \"{name}\" is missing or invalid")))
        };
        let clusters = read_values(CLUSTERS_TENSOR, self.clusters.len(), 0.0..cluster_count as f64)?;
        let centres = read_values(CENTRES_TENSOR, 2 * cluster_count, -1e3..1e3)?;
        let centres = Vec::from_iter(centres.iter().map(|&coordinate| coordinate as f32));
        Ok(Self {
            clusters: clusters.iter().map(|&cluster| cluster as usize).collect(),
            centres: centres.as_chunks().0.into(),
        })
    }
}

impl Evaluation {
    /// Evaluates the current weights of `trainer`: on all `images`, or on fewer if `is_preview`.
    pub fn new(
        trainer: &ModelTrainer,
        images: &ImageSet,
        reference: &ReferenceClustering,
        is_preview: bool,
    ) -> Result<Self> {
        let max_image_count = if is_preview { PREVIEW_IMAGE_COUNT } else { usize::MAX };
        let (training, _) = images.split_positions(max_image_count.min(MAX_CLUSTERED_POSITION));
        let mut model = trainer.preview_model(images.gather_images(&training).view())?;
        let mut embeddings = encode_positions(&model, images, max_image_count)?;
        let (cluster_count, shown_count) = (reference.centres.len(), reference.clusters.len());

        let pairs = assign_clusters(&model, &embeddings).into_iter().zip(reference.clusters.iter().copied());
        model.renumber_clusters(&match_clusters_to_classes(pairs, cluster_count, cluster_count));
        let clusters = assign_clusters(&model, &embeddings);
        embeddings.iter_rows_mut().for_each(normalise_l2);
        let layout = ClusterLayout::fit(&embeddings, &clusters[..shown_count], &reference.centres);
        let scores = Scores::new(images, &embeddings, &clusters, cluster_count);
        Ok(Self { model, embeddings, clusters, layout, scores })
    }

    /// The number of images in the embedding view.
    pub fn shown_count(&self) -> usize {
        self.clusters.len().min(MAX_SHOWN_COUNT)
    }

    pub fn to_reference(&self) -> ReferenceClustering {
        let clusters = self.clusters[..self.shown_count()].into();
        ReferenceClustering { clusters, centres: self.layout.centres.clone() }
    }

    /// Sorts `positions` by the distance of their embeddings from `embedding`, the nearest first.
    pub fn sort_by_distance(&self, embedding: &[f32], positions: &mut [usize]) {
        // Non-negative floats are in the order of their bits.
        positions
            .sort_by_cached_key(|&other| compute_squared_distance(embedding, self.embeddings.row(other)).to_bits());
    }

    /// Returns the `count` of `candidates` whose embeddings are nearest to `embedding`, the nearest first.
    pub fn find_nearest(&self, embedding: &[f32], candidates: impl Iterator<Item = usize>, count: usize) -> Vec<usize> {
        let measure_distance =
            |position| (position, compute_squared_distance(embedding, self.embeddings.row(position)));
        find_smallest(candidates.map(measure_distance), count)
    }
}

/// Returns `[position, output]` for the first `max_count` positions of `images`.
pub fn encode_positions(model: &Model, images: &ImageSet, max_count: usize) -> Result<RowMajorMatrix> {
    let mut embeddings = RowMajorMatrix::zeros(0, model.output_size());
    for positions in Vec::from_iter(0..images.image_count().min(max_count)).chunks(ENCODING_BATCH_SIZE) {
        embeddings.values.extend(encode_images(model, images.gather_images(positions).view())?.values);
    }
    Ok(embeddings)
}

/// Returns `[image, output]` for `images[image, row, column, channel]`.
pub fn encode_images(model: &Model, images: ArrayView4<u8>) -> Result<RowMajorMatrix> {
    let embeddings = model.encode_batch(images, 0)?;
    Ok(RowMajorMatrix { column_count: embeddings.ncols(), values: embeddings.into_raw_vec_and_offset().0 })
}

/// Returns the cluster of each row of `embeddings`.
pub fn assign_clusters(model: &Model, embeddings: &RowMajorMatrix) -> Vec<usize> {
    let shape = (embeddings.row_count(), embeddings.column_count);
    let embeddings = ArrayView2::from_shape(shape, &embeddings.values).expect("the matrix is row-major");
    model.assign_embeddings(embeddings).into_iter().map(|cluster| cluster as usize).collect()
}

/// Names the cluster `index` by a letter, since a number would suggest a digit.
pub fn format_cluster_name(index: usize) -> String {
    format!("Cluster {}", format_letters(index))
}

/// Returns A to Z, and then AA, AB and so on, as spreadsheets name columns.
fn format_letters(index: usize) -> String {
    let prefix = if index < 26 { String::new() } else { format_letters(index / 26 - 1) };
    format!("{prefix}{}", char::from(b'A' + (index % 26) as u8))
}
