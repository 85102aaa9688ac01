//! The core's tests, in one binary so that it links once.
#![cfg(not(target_arch = "wasm32"))]

mod automaton;
mod boltzmann;
mod contexts;
mod datasets;
mod descendants;
mod discontinuities;
mod divergence;
mod evaluation;
mod features;
mod formula_runs;
mod gradients;
mod hierarchy;
mod image_file;
mod import_order;
mod invariants;
mod learning;
mod math;
mod memory;
mod objectives;
mod optimisers;
mod painting;
mod parameter_ranges;
mod photos;
mod pictionary;
mod population;
mod runs;
mod saved_runs;
mod senses;
mod settings;
mod settling;
mod stereo;
mod support;
mod surfaces;
mod table;
mod temporal;
