//! The model API.

mod frames;
mod invalid_inputs;
mod model_file;
mod series;
mod support;
mod training;
mod verdict;
