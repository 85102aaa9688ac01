//! A race of self-supervised objectives on the same images, encoder, seed and batches.
//!
//! Each *trial* is a configuration of [`crate::fitting`]: a built-in method, perhaps without a component that prevents
//! collapse, or the user's formula.

mod components;
mod evaluation;
mod exercises;
mod experiment;
mod invariance;
mod keys;
mod params;
mod presets;
mod trial;
mod trial_group;
mod trial_images;
mod trial_setup;
mod views;
mod worker;

use experiment::ObjectivesExperiment;
use params::ObjectivesParams;
pub use worker::handle_message;

use super::common::images::image_set;
use crate::playground::{
    params::Parameters,
    spec::{ExperimentSpec, Paper},
};

/// Returns the spec of the `objectives` experiment.
pub fn create_spec() -> ExperimentSpec {
    let departures = [
        "Every method trains the small encoder of `images` for the same short schedule, on 28-pixel images.",
        "The probe reads the outputs on which the loss acts, where the papers read the layer before a projection head.",
        "Each lane states how its loss departs from its paper.",
    ];
    ExperimentSpec {
        id: "objectives",
        title: "Objectives",
        chapter: "Beyond",
        summary: "Race today's self-supervised methods, make them collapse, and write your own loss.",
        params: ObjectivesParams::declare().into_params(),
        presets: presets::create_presets(),
        inputs: image_set::declare_inputs(),
        paper: Paper::new("Becker 1992, and the joint-embedding methods of 2020 to 2023", &departures)
            .with_figure("Linear probe of Imax", "default", "probe1", None)
            .with_figure("Linear probe of SimCLR", "default", "probe2", None)
            .with_figure("Linear probe of VICReg", "default", "probe3", None)
            .with_figure("Linear probe of BYOL", "default", "probe4", None)
            .with_figure("Linear probe of raw pixels", "default", "pixelsProbe", None),
        create: ObjectivesExperiment::create,
    }
}
