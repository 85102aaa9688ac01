//! Two untied modules find the latent variable that two modalities share (Becker, section 7.5.2). The views are
//! synthetic signals, the halves of a digit, columns of the user's table, or nearby windows of a recording.

mod column_ranking;
mod column_variable;
mod experiment;
mod explorer;
mod explorer_views;
mod export;
mod input_views;
mod params;
mod preview;
mod recording;
mod recording_views;
mod result_views;
mod retrieval;
mod row_embeddings;
mod saving;
mod source;
mod table_functions;
mod table_params;

use experiment::SensesExperiment;
use params::SensesParams;
pub use preview::TablePreview;
pub use saving::migrate_saved_run;
pub use table_params::parse_read_options;

use crate::playground::{
    inputs::{InputKind, InputSpec},
    params::Parameters,
    spec::{ExperimentSpec, Paper},
};

/// The name of the user input that holds the CSV text.
const TABLE_INPUT: &str = "table";

/// Returns the spec of the `senses` experiment.
pub fn create_spec() -> ExperimentSpec {
    let departures = [
        "The thesis proposes this and does not try it, so the data and the sizes are this project's.",
        "The objective is eq. 7.1 with a ridge and weight decay, which small tables need (`ridge`, `decay`).",
        "CLIP (Radford and others 2021) is offered on the digits, with a constant temperature (`objective`).",
        "ReLUs and Adam on mini-batches stand in for sigmoids and conjugate gradients (`activation`, `optimiser`).",
    ];
    ExperimentSpec {
        id: "senses",
        title: "Senses",
        chapter: "Beyond",
        summary: "Two senses report one event in different codes. Told only to agree, they find its cause.",
        params: SensesParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: vec![InputSpec {
            name: TABLE_INPUT,
            label: "Your table (CSV)",
            help: "A header row, then at least 80 rows of numbers. At most 1,000,000 rows, 5,000 columns and \
                   10,000,000 cells. It stays on your machine.",
            kind: InputKind::Text,
        }],
        paper: Paper::new("Becker 1992, section 7.5.2", &departures)
            .with_figure("Digit halves: mean of ten canonical correlations", "digits", "score", None)
            .with_figure("Digit halves: the same for linear CCA", "digits", "linearCca", None)
            .with_figure("Digit halves: the same for PCA", "digits", "pca", None)
            .with_figure("Digit halves: recall at 1 by CLIP", "clip", "recallAt1", None)
            .with_figure("Digit halves: recall at 1 by Imax", "digits", "recallAt1", None),
        create: SensesExperiment::create,
    }
}
