//! Depth from real photographs (after Becker, section 7.4).
//!
//! A module learns sub-patch shifts from the left photograph alone. [`crate::stereo`] then uses it to match the pair.

mod alignment_views;
mod diagnosis;
mod experiment;
mod exports;
mod inputs;
mod params;
mod views;

use experiment::PhotosExperiment;
use params::PhotosParams;
pub use params::migrate_saved_run;

use crate::playground::{
    params::Parameters,
    spec::{ExperimentSpec, Paper},
};

/// Returns the spec of the `photos` experiment.
pub fn create_spec() -> ExperimentSpec {
    let departures = [
        "The thesis only discusses real images. Every size, and the matching algorithm, is this project's.",
        "A fixed filter removes the lower-order cues, where section 7.4.4 proposes a learned first stage (`bandPass`).",
        "Modules train on unrelated patches of one photograph, which share only a synthetic shift (`neighbouring`).",
        "A fixed rule combines the scales, where section 7.4.3 expects the network to learn one (`carry`).",
        "Dynamic programming enforces smoothness, where section 7.4.5 proposes recurrent links (`smoothing`).",
        "Classical matchers, which learn nothing, align the pair and find its range and eye order (`align`).",
    ];
    ExperimentSpec {
        id: "photos",
        title: "Photographs",
        chapter: "Beyond",
        summary: "Never told a depth, a network learns from one photograph and reads a real pair.",
        params: PhotosParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: inputs::declare_inputs(),
        paper: Paper::new("After Becker 1992, section 7.4", &departures)
            .with_figure("Correlation of the output with the shift", "default", "shiftCorrelation", None)
            .with_figure(
                "Cues left in: correlation of the output with brightness",
                "brightness",
                "brightnessCorrelation",
                None,
            ),
        create: PhotosExperiment::create,
    }
}
