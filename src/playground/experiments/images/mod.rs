//! A convolutional network clusters images without labels (after Becker, sections 7.1 and 7.4).
//!
//! The learner is a configuration of [`crate::fitting`]. This module holds out images, scores the model and draws it.

mod cluster_names;
mod experiment;
mod exports;
mod input_views;
mod params;
mod result_views;

use experiment::ImagesExperiment;
use params::ImagesParams;

use crate::playground::{
    experiments::common::images::image_set,
    params::Parameters,
    spec::{ExperimentSpec, Paper},
};

/// Returns the spec of the `images` experiment.
pub fn create_spec() -> ExperimentSpec {
    let departures = [
        "The thesis only discusses real images. The convolutional network and its schedule are this project's.",
        "The two views are augmentations of one image, where the thesis pairs neighbouring patches (`views`).",
        "Both covariances of eq. 7.1 get a ridge.",
        "The clusters are found afterwards, by k-means on the directions of the outputs.",
    ];
    ExperimentSpec {
        id: "images",
        title: "Images",
        chapter: "Beyond",
        summary: "With no labels, a network finds the ten digits, or sorts your pictures.",
        params: ImagesParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: image_set::declare_inputs(),
        paper: Paper::new("After Becker 1992, equation 7.1 and section 7.4", &departures)
            .with_figure("Linear probe, 100 labels", "default", "probe", None)
            .with_figure("Clustering accuracy of raw pixels", "default", "pixels", None),
        create: ImagesExperiment::create,
    }
}
