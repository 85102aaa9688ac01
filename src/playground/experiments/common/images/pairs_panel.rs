//! The panel that shows two views of some training images.

use super::image_set::ImageSet;
use crate::{
    error::Result,
    fitting::ModelTrainer,
    playground::{
        params::Column,
        views::{Panel, ThumbnailRow, ThumbnailRows, View},
    },
};

pub const PAIR_COUNT: usize = 8;

/// The images are always the same, and their views change with `step`.
pub fn build_pairs_panel(images: &ImageSet, trainer: &ModelTrainer, step: usize) -> Result<Panel> {
    let positions = &images.split_positions(2 * PAIR_COUNT).0[..PAIR_COUNT];
    build_panel_of_pairs("Two views of each image", images, [positions; 2], trainer, step)
}

/// Shows a random view of each of `positions[view]`, which `step` determines.
pub fn build_panel_of_pairs(
    title: &str,
    images: &ImageSet,
    positions: [&[usize]; 2],
    trainer: &ModelTrainer,
    step: usize,
) -> Result<Panel> {
    let mut rows = Vec::new();
    for (view, title) in ["View a", "View b"].into_iter().enumerate() {
        let views = trainer.sample_view(images.gather_images(positions[view]).view(), view, step as u32)?;
        rows.push(ThumbnailRow::new(title, images.build_thumbnails(views)));
    }
    let view = View::ThumbnailRows(ThumbnailRows { rows, ..ThumbnailRows::default() });
    Ok(Panel::new("pairs", Column::Input, title, view))
}
