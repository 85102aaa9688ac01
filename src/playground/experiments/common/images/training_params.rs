//! The objective, and the sizes of the encoder, the batches and the schedule.

use crate::{
    fitting::{ImageDefaults, Layers, ModelConfig},
    model::BackendChoice,
    objectives::LossName,
    playground::params::{Choice, Param, define_parameters},
};

/// The options of the parameter `objective`.
#[derive(Clone, Copy, PartialEq)]
pub struct LossChoice(pub LossName);

impl Choice for LossChoice {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self(LossName::Imax), "imax", "Imax, eq. 7.1"),
        (Self(LossName::InfoNce), "infoNce", "InfoNCE"),
        (Self(LossName::Agreement), "agreement", "Agreement alone"),
    ];
}

impl LossChoice {
    pub fn declare_param(default: LossName) -> Param {
        Param::choice("objective", "Objective", Self(default))
            .with_help("How the outputs for the two views of an image are made to agree.")
    }

    /// The quantity that minus this loss measures.
    pub fn get_objective_label(self) -> &'static str {
        match self.0 {
            LossName::Imax => "Information (nats)",
            _ => "Minus the loss",
        }
    }
}

define_parameters! {
    pub struct TrainingParams {
        step_count: usize = Param::integer("steps", "Steps", ImageDefaults::STEP_COUNT as i64, 1..=100_000)
            .with_help("Each takes one batch. The learning rate rises, then falls along a cosine.")
            .with_log_scale()
            .mark_advanced(),
        width: usize = Param::integer("width", "Width", ImageDefaults::WIDTH as i64, 2..=32)
            .with_help("The channels of the first convolution. The other layers grow in proportion.")
            .mark_advanced(),
        batch_size: usize = Param::integer("batch", "Batch size", ImageDefaults::BATCH_SIZE as i64, 16..=512)
            .with_help("The pairs of views in each step.")
            .with_log_scale()
            .mark_advanced(),
    }
}

impl TrainingParams {
    /// Returns the options for a fit that trains on all images that it is given.
    pub fn to_model_config(&self, seed: u32, backend: BackendChoice) -> ModelConfig {
        ModelConfig {
            layers: Some(Layers::Specs(ImageDefaults::create_layers(self.width))),
            steps: Some(self.step_count),
            batch_size: Some(self.batch_size),
            seed: Some(seed),
            held_out_fraction: Some(0.0),
            backend: Some(backend),
            ..ModelConfig::default()
        }
    }
}
