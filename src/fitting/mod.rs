//! The model API: a [`ModelConfig`] and a [`Dataset`] give a [`ModelTrainer`], which gives a [`Model`].
//!
//! Everything that depends on the kind of data set is in that kind's file, such as `views.rs`. `dataset.rs` states
//! what a kind supplies, and is the only file that lists the kinds.

mod clusters;
mod config;
mod dataset;
mod frame_pairing;
mod frames;
#[cfg(feature = "playground")]
mod image_inspection;
mod image_methods;
mod image_preprocessing;
mod images;
mod metrics;
mod model;
mod model_file;
mod model_trainer;
mod output_transform;
mod plan;
mod recognition;
mod series;
mod split;
mod view_scores;
mod view_validation;
mod views;

pub use config::{Layers, ModelConfig, ObjectiveSpec};
pub use dataset::Dataset;
pub use frame_pairing::FramePairing;
pub use frames::FrameDefaults;
pub use image_methods::ImageMethod;
pub use image_preprocessing::crop_to_squares;
pub use images::{ImageDefaults, shuffle_image_indices};
pub use metrics::{Baseline, Metrics, Verdict};
pub use model::Model;
pub use model_trainer::{ModelTrainer, Progress};
pub use recognition::NamedFrame;
#[cfg(feature = "playground")]
pub(crate) use {
    output_transform::OutputTransform,
    series::{Diagnosis, EncodeFn, Recording},
};
