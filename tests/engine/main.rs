//! The tests of computation graphs, formulas and the devices that run them, in one binary so that it links once.
#![cfg(not(target_arch = "wasm32"))]

mod calibration;
mod cpu_device;
mod fitting;
mod formula_fuzzing;
mod formulas;
#[cfg(feature = "gpu")]
mod gpu_checks;
#[cfg(feature = "gpu")]
mod gpu_device;
#[cfg(feature = "gpu")]
mod gpu_training;
mod gradients;
mod image_models;
mod losses;
mod sequences;
mod sorting;
mod support;
mod training;
mod views;
