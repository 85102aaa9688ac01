//! The training API: a [`TrainingConfig`] describes a network and its schedule, and a [`Trainer`] trains it.

mod config;
pub mod gmax_initialisation;
mod logit_whitening;
pub mod output_layer;
mod trainer;

pub use config::TrainingConfig;
pub use logit_whitening::whiten_logits;
pub use trainer::{StageProgress, Trainer, evaluate_objective};

// What users of a trainer need from the back ends, which they do not import themselves.
pub use crate::backend::{
    BackendChoice, BackendKind, BackendReport, cpu::BatchWorkspace, dense_inference::DenseInferenceRequest,
};
