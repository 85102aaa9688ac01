//! The crate's error type.

use std::pin::Pin;

/// The result type of every fallible function in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A boxed future of a [`Result`], for async functions behind function pointers and trait objects.
pub type BoxedFuture<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + 'a>>;

/// Every failure that the crate reports. The messages are written for the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// `known` lists the valid ids.
    #[error("There is no experiment \"{id}\". The experiments are: {known}.")]
    UnknownExperiment { id: String, known: String },
    /// `known` lists the valid keys.
    #[error("There is no parameter \"{name}\". The parameters are: {known}.")]
    UnknownParameter { name: String, known: String },
    /// `known` lists the valid file names.
    #[error("There is no export \"{name}\". This run has: {known}.")]
    UnknownExport { name: String, known: String },
    /// The parameter `name` has a value that is out of range or of the wrong type.
    #[error("\"{name}\" must be {expected}, not {actual}.")]
    InvalidParameter { name: String, expected: String, actual: String },
    /// A model's options are malformed, or do not suit each other or the data.
    #[error("Invalid configuration: {0}.")]
    InvalidConfig(String),
    /// A training parameter was passed where only test parameters are allowed.
    #[error("\"{0}\" changes training, so it needs a new run.")]
    RestartRequired(String),
    /// The configuration exceeds a memory limit.
    #[error("This configuration is too large: {0}.")]
    TooLarge(String),
    /// One call of `sample` or `predict` exceeds a memory limit.
    #[error("This request is too large: {0}.")]
    BatchTooLarge(String),
    /// `parameter` describes the user input named `input`, which the run does not have.
    #[error("Load your {input}: the setting \"{parameter}\" describes it, and does not apply to the built-in data.")]
    MissingInput { parameter: &'static str, input: &'static str },
    /// The user's data is malformed.
    #[error("Invalid input: {0}.")]
    InvalidInput(String),
    /// An operation of a graph received tensors of unsuitable shapes.
    #[error("Invalid shape: {0}.")]
    InvalidShape(String),
    /// A formula has a syntax error or a shape error, or exceeds a limit. `line` and `column` count from 1. `column`
    /// and `length`, which is that of the text at fault, are in UTF-16 code units.
    #[error("Invalid formula at line {line}, column {column}: {reason}.")]
    InvalidFormula { line: usize, column: usize, length: usize, reason: String },
    /// A saved run is corrupt or does not match its settings.
    #[error("This saved run cannot be opened: {0}.")]
    InvalidCheckpoint(String),
    /// A model file is truncated, corrupt, not a model, or of a newer format.
    #[error("This model file cannot be opened: {0}.")]
    InvalidModelFile(String),
    #[error(
        "Training stopped at step {0}, its last finite state: the next step gave numbers that are not finite. \
         Try another seed, or a lower learning rate."
    )]
    /// Training produced a NaN or an infinity after this step.
    Diverged(usize),
    /// The same, where the formula's term `term` is known to be the first that was not finite.
    #[error(
        "Training stopped at step {step}, its last finite state: the formula's term `{term}` or its gradient is not \
         finite. Check for a division by 0, a logarithm or root of a value that reaches 0, or a term with no lower bound."
    )]
    TermDiverged { step: usize, term: String },
    /// The host abandoned a step, through an [`InterruptionCheck`](crate::interruption::InterruptionCheck).
    #[error("The training step was interrupted.")]
    Interrupted,
    /// A file of the `data/` directory could not be fetched.
    #[error("The built-in dataset {name} could not be loaded. {reason}")]
    AssetLoadFailed { name: &'static str, reason: String },
    /// A wasm chunk could not be fetched.
    #[error("Part of the program did not load. Check the connection and reload, or upload the whole site again.")]
    ModuleLoadFailed,
    /// The GPU is unavailable or has failed. The trainer then falls back to the CPU.
    #[error("{0}")]
    Gpu(String),
}
