//! The site's experiments: their parameters, views and runs. [`run::Run`] is the entry point.
//!
//! Each module imports only the modules declared above it.

pub mod params;

pub mod views;

pub mod image_collection;
pub mod inputs;

pub mod experiment;

pub mod spec;

pub mod formula_editing;

mod evaluation_set;

mod training_context;

mod network_task;

mod hierarchy_context;

mod hierarchy_task;

pub mod experiments;

pub mod run;

#[cfg(feature = "gpu")]
pub mod benchmark;
