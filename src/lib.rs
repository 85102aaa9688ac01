//! Networks that learn without labels, from coherence across space and time.
//!
//! Each module imports only the modules declared above it.

pub mod error;

mod lazy_load;

pub mod interruption;

pub mod math;

pub mod autodiff;

pub mod data;

pub mod objectives;

pub mod network;

pub mod backend;

pub mod model;

pub mod hierarchy;

pub mod stereo;

pub mod datasets;

pub mod evaluation;

pub mod fitting;

#[cfg(feature = "playground")]
pub mod playground;

#[cfg(all(target_arch = "wasm32", feature = "playground"))]
mod wasm;

pub use backend::BackendChoice;
pub use data::{Augmentation, AugmentationKind, InputArray};
pub use error::{Error, Result};
pub use evaluation::Recognition;
pub use fitting::{
    Baseline, Dataset, Layers, Metrics, Model, ModelConfig, ModelTrainer, NamedFrame, ObjectiveSpec, Progress, Verdict,
};
pub use ndarray;
pub use network::LayerSpec;
pub use objectives::LossName;

/// Makes the Rust examples in the documentation doctests. They block, which wasm cannot.
#[cfg(all(doctest, not(target_arch = "wasm32")))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/model-api.md")]
struct DocumentationExamples;
