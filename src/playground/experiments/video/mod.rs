//! A convolutional network learns objects from the order of a video's frames (after Becker, section 7.5.3).
//!
//! The learner is a configuration of [`crate::fitting`]. This module holds out frames, scores the model and draws it.

mod baselines;
mod experiment;
mod frame_names;
mod frames;
mod input_views;
mod params;
mod result_views;
mod scoring;
mod training_set;

use experiment::VideoExperiment;
use params::VideoParams;

use crate::playground::{
    params::Parameters,
    spec::{ExperimentSpec, Paper},
};

/// Returns the spec of the `video` experiment.
pub fn create_spec() -> ExperimentSpec {
    let departures = [
        "The thesis only proposes coherence across time. The film, the network and its schedule are this project's.",
        "The objective is InfoNCE by default, where the thesis has eq. 7.1 (`objective`).",
        "Each frame of a pair is also augmented (`augment`).",
    ];
    ExperimentSpec {
        id: "video",
        title: "Video",
        chapter: "Beyond",
        summary: "Show it three things, name one frame of each, and it recognises them.",
        params: VideoParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: frames::declare_inputs(),
        paper: Paper::new("After Becker 1992, section 7.5.3, and Dean 2006", &departures)
            .with_figure("Pixels", "default", "pixels", None)
            .with_figure("Augmentation alone", "default", "augmentationAlone", None)
            .with_figure("Linear slow feature analysis", "default", "slowFeatures", None)
            .with_figure("Trace rule", "default", "traceRule", None),
        create: VideoExperiment::create,
    }
}
