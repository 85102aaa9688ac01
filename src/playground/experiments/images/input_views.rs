//! The panels of the input column: pairs of views, the pad, and the images most like the selected one.

use ndarray::Array4;

use super::{experiment::ImagesExperiment, params::SELECTION_KEY};
use crate::{
    datasets::mnist::{IMAGE_SIZE, render_as_mnist},
    error::Result,
    math::vectors::normalise_l2,
    playground::{
        experiment::Experiment,
        experiments::common::digit_pad::{PAD_KEY, build_pad_panel},
        experiments::common::images::{
            evaluation::{Evaluation, assign_clusters, encode_images},
            image_set::{BuiltInSet, ImageSet},
            pairs_panel::build_pairs_panel,
        },
        params::Column,
        views::{Panel, ThumbnailRow, ThumbnailRows, View},
    },
};

const NEIGHBOUR_COUNT: usize = 8;

/// The image that the views follow: the digit on the pad, or else the selected image.
pub struct Query {
    /// `None` for the pad.
    pub position: Option<usize>,
    /// `[1, row, column, channel]`.
    pub image: Array4<u8>,
    pub embedding: Vec<f32>,
    pub cluster: usize,
}

impl Query {
    pub fn new(ImagesExperiment { params, images, .. }: &ImagesExperiment, evaluation: &Evaluation) -> Result<Self> {
        let is_drawn = has_pad(images) && !params.pad_strokes.is_empty();
        let position = (!is_drawn).then(|| images.find_position(params.shown_number));
        let image = match position {
            Some(position) => images.gather_images(&[position]),
            None => Array4::from_shape_vec((1, IMAGE_SIZE, IMAGE_SIZE, 1), render_as_mnist(&params.pad_strokes))
                .expect("the pad is rendered at this size"),
        };
        let mut embeddings = encode_images(&evaluation.model, image.view())?;
        let cluster = assign_clusters(&evaluation.model, &embeddings)[0];
        normalise_l2(&mut embeddings.values);
        Ok(Self { position, image, embedding: embeddings.values, cluster })
    }

    /// Returns the `count` other images that are most similar, among the positions below `end`.
    pub fn find_neighbours(&self, evaluation: &Evaluation, end: usize, count: usize) -> Vec<usize> {
        evaluation.find_nearest(&self.embedding, (0..end).filter(|&other| Some(other) != self.position), count)
    }

    /// Wraps `rows` in a view in which a click selects an image in place of this one.
    pub fn build_selectable_rows(&self, images: &ImageSet, rows: Vec<ThumbnailRow>) -> ThumbnailRows {
        ThumbnailRows {
            rows,
            selection_param: Some(SELECTION_KEY),
            cleared_param: Some(PAD_KEY),
            selected_number: self.position.map(|position| images.list_numbers(&[position])[0]),
            ..ThumbnailRows::default()
        }
    }
}

/// Returns a row of the images at `positions`, each of which can be selected.
pub fn build_image_row(images: &ImageSet, title: impl Into<String>, positions: &[usize]) -> ThumbnailRow {
    ThumbnailRow {
        image_numbers: images.list_numbers(positions),
        names: images.list_file_names(positions),
        ..ThumbnailRow::new(title, images.build_thumbnails(images.gather_images(positions)))
    }
}

pub fn build_input_panels(experiment: &ImagesExperiment, evaluation: &Evaluation, query: &Query) -> Result<Vec<Panel>> {
    let mut panels = vec![build_pairs_panel(&experiment.images, &experiment.learner.trainer, experiment.step())?];
    let neighbours_panel = build_neighbours_panel(experiment, evaluation, query)?;
    match has_pad(&experiment.images) {
        true => panels.extend([build_pad_panel(&experiment.params.pad_strokes), neighbours_panel.with_half_width()]),
        false => panels.push(neighbours_panel),
    }
    Ok(panels)
}

fn has_pad(images: &ImageSet) -> bool {
    images.built_in_set == Some(BuiltInSet::Digits)
}

fn build_neighbours_panel(experiment: &ImagesExperiment, evaluation: &Evaluation, query: &Query) -> Result<Panel> {
    let images = &experiment.images;
    let cluster_name = experiment.list_cluster_names()?.swap_remove(query.cluster);
    let query_row = ThumbnailRow {
        cluster: Some(query.cluster),
        names: images.list_file_names(query.position.as_slice()),
        ..ThumbnailRow::new(cluster_name, images.build_thumbnails(query.image.clone()))
    };
    let neighbours = query.find_neighbours(evaluation, evaluation.clusters.len(), NEIGHBOUR_COUNT);
    let rows = query.build_selectable_rows(images, vec![query_row, build_image_row(images, "Nearest", &neighbours)]);
    Ok(Panel::new("neighbours", Column::Input, "Most similar", View::ThumbnailRows(rows)))
}
