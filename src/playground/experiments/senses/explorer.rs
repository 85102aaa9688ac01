//! The state of the explorer of a table: which rows are points, which column colours them, and how well it is decoded.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use super::{
    column_variable::{ColumnType, convert_numbers_to_variable, convert_text_to_variable},
    experiment::SensesExperiment,
    row_embeddings::{RowEmbeddings, collect_decoder_inputs, embed_rows},
    source::TableSource,
};
use crate::{
    data::VariableScale,
    datasets::{
        paired::PairedDataset,
        table::{ColumnKind, MAX_ROW_COUNT, TextColumn},
    },
    evaluation::{DecodingExamples, DecodingScores},
    math::sorting::IndirectSort,
    playground::{
        experiment::{Experiment, Metrics},
        params::{Column, Param, Value, define_parameters},
        views::PointVariable,
    },
};

pub const COLUMN_KEY: &str = "column";
pub const COLUMN_TYPE_KEY: &str = "columnType";
pub const ROW_KEY: &str = "row";
/// The names of the variables that are not columns.
pub const ROW_NUMBER_NAME: &str = "(row number)";
pub const SPLIT_NAME: &str = "(split)";
/// Of a longer table, evenly spaced rows are shown: fewer during training, since they are encoded for each snapshot.
const MAX_POINT_COUNT: usize = 100_000;
const PREVIEW_POINT_COUNT: usize = 3000;
/// The variables that are sent besides the chosen one.
const MAX_OTHER_VARIABLE_COUNT: usize = 4;
/// In characters.
const MAX_NAME_LENGTH: usize = 10_000;

define_parameters! {
    pub struct ExplorerParams {
        column_name: String = declare_explorer_param(Param::text(COLUMN_KEY, "Colour by", "", MAX_NAME_LENGTH))
            .with_help("The column of a table that colours the embedding, and is decoded from it."),
        column_type: ColumnType = declare_explorer_param(Param::choice(COLUMN_TYPE_KEY, "Treat it as", ColumnType::Automatic))
            .with_help("How the numbers of that column are coloured and decoded."),
        /// Counted from 1.
        row_number: usize = declare_explorer_param(Param::integer(ROW_KEY, "Row", 1, 1..=MAX_ROW_COUNT as i64))
            .with_help("The row of a table that is marked in the embedding."),
    }
}

fn declare_explorer_param(param: Param) -> Param {
    param.test_only(Column::Results).mark_edited_in_view()
}

/// Returns the parameter values that choose the column `name`.
pub fn build_column_action(name: &str) -> [(&'static str, Value); 2] {
    [(COLUMN_KEY, name.into()), (COLUMN_TYPE_KEY, ColumnType::Automatic.into())]
}

/// The latest result of a computation, with the key for which it was computed.
pub struct Memo<Key, T>(RefCell<Option<(Key, Rc<T>)>>);

impl<Key, T> Default for Memo<Key, T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<Key: PartialEq, T> Memo<Key, T> {
    pub fn get_or_compute(&self, key: Key, compute: impl FnOnce() -> T) -> Rc<T> {
        let mut entry = self.0.borrow_mut();
        entry.take_if(|(cached_key, _)| *cached_key != key);
        entry.get_or_insert_with(|| (key, Rc::new(compute()))).1.clone()
    }
}

/// What a variable is made from.
#[derive(Clone, Copy, PartialEq)]
pub enum VariableSource {
    Column(usize),
    RowNumber,
    Split,
}

/// The rows that are shown as points.
pub struct Points {
    pub row_indices: Vec<usize>,
    pub embeddings: RowEmbeddings,
}

/// What the explorer keeps between snapshots.
#[derive(Default)]
pub struct ExplorerState {
    pub text_columns: BTreeMap<usize, TextColumn>,
    /// The rows with no missing value in either view.
    pub complete_rows: Vec<usize>,
    /// Keyed by the weight revision and the number of points.
    points: Memo<(u64, usize), Points>,
    variables: Memo<(VariableSource, ColumnType), Vec<PointVariable>>,
    default_source: Memo<(), VariableSource>,
    embedding_scores: Memo<(u64, usize, ColumnType), Option<DecodingScores>>,
    baseline_scores: Memo<(usize, ColumnType), Option<DecodingScores>>,
}

impl ExplorerState {
    /// `text` is the CSV text of the table, if it has one.
    pub fn new(source: &TableSource, dataset: &PairedDataset, text: Option<&str>) -> Self {
        let table = &source.selection.table;
        let is_complete =
            |&row_index: &usize| dataset.views.iter().all(|view| !view.get_row(row_index).any(f64::is_nan));
        Self {
            text_columns: text.map_or_default(|text| table.read_text_columns(text)),
            complete_rows: (0..table.row_count).filter(is_complete).collect(),
            ..Self::default()
        }
    }
}

/// A run on a table, as the explorer sees it.
#[derive(Clone, Copy)]
pub struct Explorer<'a> {
    pub experiment: &'a SensesExperiment,
    pub source: &'a TableSource,
}

impl Explorer<'_> {
    /// Returns the shown rows with their embeddings. All rows are shown only at the end of a schedule.
    pub fn get_points(self) -> Rc<Points> {
        let (state, trainer) = (&self.experiment.explorer_state, &self.experiment.context.trainer);
        let step = self.experiment.step();
        let is_finished = step > 0 && step.is_multiple_of(trainer.stages()[0].step_count);
        let rows = &state.complete_rows;
        let count = rows.len().min(if is_finished { MAX_POINT_COUNT } else { PREVIEW_POINT_COUNT });
        state.points.get_or_compute((trainer.weight_revision(), count), || {
            // The product can exceed 32 bits.
            let get_row = |point: u64| rows[(point * rows.len() as u64 / count as u64) as usize];
            let row_indices = Vec::from_iter((0..count as u64).map(get_row));
            Points { embeddings: embed_rows(self.experiment, &row_indices), row_indices }
        })
    }

    /// Returns the index of every column that is not empty: those in neither view, then the inputs.
    pub fn list_column_indices(self) -> Vec<usize> {
        let (columns, is_input) = (&self.source.selection.table.columns, self.build_input_mask());
        let mut indices = Vec::from_iter((0..columns.len()).filter(|&index| columns[index].kind != ColumnKind::Empty));
        indices.indirect_sort_by_key(|&index| is_input[index]);
        indices
    }

    fn build_input_mask(self) -> Vec<bool> {
        let selection = &self.source.selection;
        let mut is_input = vec![false; selection.table.columns.len()];
        selection.column_indices.iter().flatten().for_each(|&index| is_input[index] = true);
        is_input
    }

    /// Returns the variable that the parameter `column` names, if there is one.
    pub fn find_requested_source(self) -> Option<VariableSource> {
        let name = self.experiment.params.explorer.column_name.as_str();
        match (&self.source.selection.table.find_columns(name)[..], name) {
            (&[index], _) => Some(VariableSource::Column(index)),
            (_, ROW_NUMBER_NAME) => Some(VariableSource::RowNumber),
            (_, SPLIT_NAME) => Some(VariableSource::Split),
            _ => None,
        }
    }

    /// Returns the requested variable, or else the first unused column of measurements or of repeated labels.
    pub fn get_shown_source(self) -> VariableSource {
        let state = &self.experiment.explorer_state;
        let find_default = || {
            let (columns, is_input) = (&self.source.selection.table.columns, self.build_input_mask());
            let is_informative = |&index: &usize| match columns[index].kind {
                ColumnKind::Numeric => !is_input[index],
                ColumnKind::Text => {
                    are_repeated_labels(&self.build_variable(VariableSource::Column(index), ColumnType::Automatic))
                }
                _ => false,
            };
            (0..columns.len()).find(is_informative).map_or(VariableSource::RowNumber, VariableSource::Column)
        };
        self.find_requested_source().unwrap_or_else(|| *state.default_source.get_or_compute((), find_default))
    }

    /// Returns the shown variable and a few others, with a value for every row of the table.
    pub fn get_variables(self) -> Rc<Vec<PointVariable>> {
        let key @ (shown_source, column_type) = (self.get_shown_source(), self.experiment.params.explorer.column_type);
        self.experiment.explorer_state.variables.get_or_compute(key, || {
            let other_sources = self.list_column_indices().into_iter().map(VariableSource::Column);
            let others = (other_sources.filter(|&source| source != shown_source))
                .map(|source| self.build_variable(source, ColumnType::Automatic))
                .filter(|variable| {
                    !matches!(variable.scale, VariableScale::Categorical { .. }) || are_repeated_labels(variable)
                });
            [self.build_variable(shown_source, column_type)]
                .into_iter()
                .chain(others.take(MAX_OTHER_VARIABLE_COUNT))
                .collect()
        })
    }

    fn build_variable(self, source: VariableSource, column_type: ColumnType) -> PointVariable {
        let table = &self.source.selection.table;
        match source {
            VariableSource::Column(index) => {
                let column = &table.columns[index];
                match self.experiment.explorer_state.text_columns.get(&index) {
                    Some(texts) => convert_text_to_variable(&column.name, texts),
                    None => convert_numbers_to_variable(
                        &column.name,
                        &column.values,
                        column_type,
                        self.build_input_mask()[index],
                    ),
                }
            }
            VariableSource::RowNumber => {
                PointVariable::from_numbers(ROW_NUMBER_NAME, (1..=table.row_count).map(|number| number as f64))
            }
            VariableSource::Split => {
                let split = &self.experiment.dataset.split;
                let mut categories = vec![None; table.row_count];
                for (category, examples) in [&split.training, &split.held_out].into_iter().enumerate() {
                    examples.iter().flatten().for_each(|&row_index| categories[row_index] = Some(category));
                }
                PointVariable::from_categories(SPLIT_NAME, vec!["Training".into(), "Held out".into()], categories)
            }
        }
    }

    /// Decodes the shown column from the embedding and from the baseline. Returns `None` if the shown variable is not a
    /// column, or has too few values.
    pub fn decode_column(self) -> Option<[DecodingScores; 2]> {
        let VariableSource::Column(column_index) = self.get_shown_source() else { return None };
        let SensesExperiment { explorer_state: state, context, params, .. } = self.experiment;
        let compute_scores = |uses_baseline: bool| {
            let (inputs, variables) = (collect_decoder_inputs(self.experiment), self.get_variables());
            let PointVariable { values, scale, .. } = &variables[0];
            let values = inputs.row_indices.map(|rows| Vec::from_iter(rows.into_iter().map(|row| values[row])));
            let features = if uses_baseline { inputs.baseline } else { inputs.embedding };
            let [training, held_out] =
                [0, 1].map(|set| DecodingExamples { features: features[set].view(), values: &values[set] });
            DecodingScores::compute(training, held_out, scale)
        };
        let (revision, column_type) = (context.trainer.weight_revision(), params.explorer.column_type);
        let embedding =
            state.embedding_scores.get_or_compute((revision, column_index, column_type), || compute_scores(false));
        let baseline = state.baseline_scores.get_or_compute((column_index, column_type), || compute_scores(true));
        Some([(*embedding)?, (*baseline)?])
    }

    /// Returns the scores of [`Self::decode_column`], if the parameter `column` names a column.
    pub fn compute_decoding_metrics(self) -> Metrics {
        let Some([embedding, baseline]) = self.find_requested_source().and_then(|_| self.decode_column()) else {
            return Metrics::new();
        };
        Metrics::from([
            ("decodingLinear".into(), embedding.linear),
            ("decodingNeighbours".into(), embedding.nearest_neighbours),
            ("decodingPcaLinear".into(), baseline.linear),
            ("decodingPcaNeighbours".into(), baseline.nearest_neighbours),
            ("decodingChance".into(), embedding.chance),
        ])
    }
}

/// Returns true if `variable` has several categories that together cover most rows, unlike names or free text.
fn are_repeated_labels(PointVariable { values, scale, .. }: &PointVariable) -> bool {
    let known_count = values.iter().filter(|value| !value.is_nan()).count();
    matches!(scale, VariableScale::Categorical { names } if (2..=known_count / 2).contains(&names.len()))
        && 2 * known_count > values.len()
}
