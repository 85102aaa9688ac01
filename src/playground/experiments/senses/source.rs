//! Loads the two views from the user's table or from a built-in source.

use std::collections::BTreeSet;

use super::{
    TABLE_INPUT,
    params::{BuiltInSource, SensesParams, TRIAL_KEY},
    recording::RecordingSource,
    table_functions::{TABLE_FUNCTIONS, TableFunctions},
    table_params::ReadParams,
};
use crate::{
    data::feature_scaler::Scaling,
    datasets::{
        head_direction,
        mnist::{self, MnistImages},
        paired::{PairedDataset, RowPair, Split, TwoViewRows},
        table::{ColumnSelection, Table, Trials},
        two_views::{SIGNAL_LENGTHS, SignalGenerator, build_digit_halves},
    },
    error::Result,
    lazy_load::load_on_demand,
    math::random::{Purpose, Rng, create_rng},
    playground::{spec::RunOptions, training_context::check_memory_limits, views::parse_column_names},
};

/// The limit on examples in one forward pass for evaluation, prediction or export.
pub const MAX_EVALUATION_BATCH_SIZE: usize = 3000;

/// Where a dataset came from, with what the views need to know about it.
pub enum DataSource {
    Signals(SignalGenerator),
    Digits,
    Table(Box<TableSource>),
}

/// A table, and how its rows were split.
pub struct TableSource {
    pub selection: ColumnSelection,
    /// The rows were found to be sorted, so single rows are held out although the parameters ask for blocks.
    pub is_sorted: bool,
    pub has_block_split: bool,
    /// Present if the views are windows of the same columns. View B of `selection` and of the dataset is then empty.
    pub recording: Option<RecordingSource>,
    /// The CSV text, unless it is the user's.
    pub built_in_text: Option<String>,
    pub functions: TableFunctions,
}

impl DataSource {
    pub fn get_recording(&self) -> Option<&RecordingSource> {
        if let Self::Table(table) = self { table.recording.as_ref() } else { None }
    }
}

/// Loads or generates the rows, splits them and fits their standardisation.
pub async fn load_dataset(
    params: &SensesParams,
    seed: u32,
    options: &RunOptions,
) -> Result<(DataSource, PairedDataset)> {
    let rng = &mut create_rng(seed, Purpose::Training, 0);
    let (source, mut rows) = match (options.user_inputs.get_text(TABLE_INPUT), params.source) {
        (text @ Some(_), _) | (text, BuiltInSource::HeadDirection) => {
            type LoadFn = fn(Option<&str>, &SensesParams, u32, &mut Rng) -> Result<(TableSource, TwoViewRows)>;
            let (source, rows) = load_on_demand!(tables, load_table, LoadFn).await?(text, params, seed, rng)?;
            (DataSource::Table(Box::new(source)), rows)
        }
        (None, BuiltInSource::Digits) => {
            let decode_png =
                load_on_demand!(digit_images, MnistImages::from_png, fn(&[u8]) -> Result<MnistImages>).await?;
            let digits = decode_png(&(options.load_asset)(mnist::ASSET_NAME).await?)?;
            (DataSource::Digits, build_digit_halves(&digits, rng))
        }
        (None, BuiltInSource::Signals) => {
            let training_count = params.training.example_count;
            check_memory_limits(&params.to_training_config(SIGNAL_LENGTHS[0].max(SIGNAL_LENGTHS[1]), training_count))?;
            let generator = SignalGenerator { noise_std: params.noise_std, has_crosstalk: params.has_crosstalk };
            (DataSource::Signals(generator), generator.sample_rows(training_count, MAX_EVALUATION_BATCH_SIZE, rng))
        }
    };
    // A recording shuffles its rows instead, and standardises its own inputs.
    let is_recording = source.get_recording().is_some();
    if !params.is_coherent && !is_recording {
        rows.split.shuffle_pairing(rng);
    }
    let scaling = match source {
        DataSource::Digits => Scaling::Shared,
        DataSource::Table(_) if params.clips_outliers && !is_recording => Scaling::Clipped,
        _ => Scaling::PerFeature,
    };
    Ok((source, PairedDataset::new(rows, scaling)))
}

/// Selects the columns of `table`, which was parsed from `text`. If it is a recording, also returns its trials.
pub fn select_table_columns(
    mut table: Table,
    text: &str,
    params: &SensesParams,
) -> Result<(ColumnSelection, Vec<RowPair>, Option<Trials>)> {
    let trials = (params.is_time_lagged && params.uses_windows)
        .then(|| table.split_into_trials(text, &parse_column_names(&params.trial_columns), TRIAL_KEY))
        .transpose()?;
    let (selection, examples) = ColumnSelection::select_views(table, &params.to_selection_request())?;
    // Views of different columns cannot go through one module, so they remain adjacent rows.
    let [view_a, view_b] = selection.column_indices.each_ref().map(BTreeSet::from_iter);
    let trials = trials.filter(|_| view_a == view_b);
    Ok((selection, examples, trials))
}

fn parse_table(text: &str, params: &SensesParams, seed: u32, rng: &mut Rng) -> Result<(TableSource, TwoViewRows)> {
    let table = Table::from_csv_with_options(text, &params.reading.to_options()?)?;
    let (mut selection, examples, trials) = select_table_columns(table, text, params)?;
    if let Some(trials) = trials {
        let recording = RecordingSource::new(&selection, trials, params, seed, rng)?;
        selection.column_indices[1].clear();
        let split = recording.sample_split(rng);
        let rows = TwoViewRows { views: selection.copy_view_columns(), ground_truth: Vec::new(), split };
        let recording = Some(recording);
        return Ok((
            TableSource {
                selection,
                is_sorted: false,
                has_block_split: true,
                recording,
                built_in_text: None,
                functions: TABLE_FUNCTIONS,
            },
            rows,
        ));
    }
    let is_sorted = params.detects_sorting
        && params.use_block_split
        && !params.is_time_lagged
        && selection.are_rows_sorted(&examples);
    let has_block_split = params.use_block_split && !is_sorted || params.is_time_lagged;
    let split = if has_block_split { Split::from_blocks(examples, rng) } else { Split::from_shuffled(examples, rng) };
    let rows = TwoViewRows { views: selection.copy_view_columns(), ground_truth: Vec::new(), split };
    Ok((
        TableSource {
            selection,
            is_sorted,
            has_block_split,
            recording: None,
            built_in_text: None,
            functions: TABLE_FUNCTIONS,
        },
        rows,
    ))
}

/// Reads `user_text`. Without one, generates the head-direction recording, and reads it as a user's file.
fn load_table(
    user_text: Option<&str>,
    params: &SensesParams,
    seed: u32,
    rng: &mut Rng,
) -> Result<(TableSource, TwoViewRows)> {
    if let Some(text) = user_text {
        return parse_table(text, params, seed, rng);
    }
    let text = head_direction::generate_csv(rng);
    let params = &SensesParams {
        view_a_columns: head_direction::NEURON_PATTERN.into(),
        view_b_columns: String::new(),
        is_time_lagged: true,
        uses_windows: true,
        trial_columns: String::new(),
        reading: ReadParams::without_missing_codes(),
        ..params.clone()
    };
    let (source, rows) = parse_table(&text, params, seed, rng)?;
    Ok((TableSource { built_in_text: Some(text), ..source }, rows))
}
