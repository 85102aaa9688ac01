//! What only a run on a table does. It is called through pointers, so that its code is fetched with the table reader.

use super::{
    column_ranking::{build_ranking_panel, write_ranking_csv},
    experiment::SensesExperiment,
    explorer::{Explorer, ExplorerState},
    explorer_views::build_explorer_panels,
    params::SensesParams,
    recording_views::build_autocorrelation_panel,
    saving::remove_unused_columns,
    source::TableSource,
};
use crate::{
    datasets::paired::PairedDataset,
    playground::{experiment::Metrics, inputs::UserInputs, params::Values, views::Panel},
};

type RemoveColumnsFn = fn(&TableSource, &SensesParams, &UserInputs) -> Option<(UserInputs, Values)>;

pub struct TableFunctions {
    pub create_explorer_state: fn(&TableSource, &PairedDataset, Option<&str>) -> ExplorerState,
    pub compute_decoding_metrics: fn(Explorer) -> Metrics,
    pub build_explorer_panels: fn(Explorer) -> Vec<Panel>,
    pub build_model_panels: fn(&SensesExperiment, &TableSource) -> Vec<Panel>,
    pub write_ranking_csv: fn(&SensesExperiment, &TableSource) -> Vec<u8>,
    pub remove_unused_columns: RemoveColumnsFn,
}

/// Only code in the chunk `tables` may name this.
pub const TABLE_FUNCTIONS: TableFunctions = TableFunctions {
    create_explorer_state: ExplorerState::new,
    compute_decoding_metrics: |explorer| explorer.compute_decoding_metrics(),
    build_explorer_panels,
    build_model_panels,
    write_ranking_csv,
    remove_unused_columns,
};

/// Builds the panels that replace the network's diagram.
fn build_model_panels(experiment: &SensesExperiment, table: &TableSource) -> Vec<Panel> {
    let mut panels = vec![build_ranking_panel(experiment, table)];
    panels.extend(table.recording.as_ref().map(|recording| build_autocorrelation_panel(experiment, recording)));
    panels
}
