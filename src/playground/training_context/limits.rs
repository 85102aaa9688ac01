//! Memory limits on a training configuration.

use crate::{
    error::{Error, Result},
    model::TrainingConfig,
    network::Stage,
};

/// Activations that one training step may hold: 256 MB.
const MAX_ACTIVATION_COUNT: u64 = 64_000_000;
/// Input values that the training set may hold: 440 MB.
const MAX_INPUT_COUNT: u64 = 110_000_000;

/// Returns [`Error::TooLarge`] if a step's activations or the training set would exceed its limit.
pub fn check_memory_limits(TrainingConfig { architecture, stages, .. }: &TrainingConfig) -> Result<()> {
    // Counted in 64 bits, since the products can overflow a 32-bit `usize` on wasm.
    let count_values = |example_count: Option<usize>, values_per_module: usize| {
        example_count.unwrap_or(0) as u64 * (architecture.module_count * values_per_module) as u64
    };
    let max_batch_size = stages.iter().map(Stage::batch_size).max();
    let activation_count = count_values(max_batch_size, architecture.layer_sizes.iter().sum());
    if activation_count > MAX_ACTIVATION_COUNT {
        let excess = describe_excess(activation_count, MAX_ACTIVATION_COUNT, "activations");
        return Err(Error::TooLarge(format!(
            "a step {excess}. Reduce the training examples (cases), modules or units"
        )));
    }
    let training_set_size = stages.iter().map(|stage| stage.example_range.end).max();
    let input_count = count_values(training_set_size, architecture.input_size());
    if input_count > MAX_INPUT_COUNT {
        let excess = describe_excess(input_count, MAX_INPUT_COUNT, "inputs");
        return Err(Error::TooLarge(format!(
            "the training set {excess}. Reduce the training examples (cases) or modules"
        )));
    }
    Ok(())
}

fn describe_excess(count: u64, max_count: u64, noun: &str) -> String {
    format!("would hold {} million {noun}, and the limit is {}", count.div_ceil(1_000_000), max_count / 1_000_000)
}
