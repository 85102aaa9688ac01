//! The tables of chapter 6, measured as in the thesis: on the training examples, for the first two modules.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::{BoltzmannTask, params::BoltzmannParams, published::*};
use crate::{
    math::statistics::find_argmax,
    playground::{
        evaluation_set::Evaluation,
        experiment::Metrics,
        params::Column,
        spec::Paper,
        views::{Cell, Panel, Table, View},
    },
};

/// Every permutation of three units. The first two are also the permutations of two units.
const PERMUTATIONS: [[usize; 3]; 6] = [[0, 1, 2], [1, 0, 2], [0, 2, 1], [2, 0, 1], [1, 2, 0], [2, 1, 0]];

/// Statistics of the output units, in the layout of [`super::published`]. A unit wins if it has its module's largest
/// state, and a pair wins if both of its units do.
pub struct MeasuredTables {
    /// Also the number of shifts.
    unit_count: usize,
    /// `[module and unit, shift]`.
    unit_win_rates: Array2<f64>,
    /// `[pair, shift or negative]`.
    pair_win_rates: Array2<f64>,
    /// The mean product of a pair's states, `[pair, shift or negative]`.
    joint_probabilities: Array2<f64>,
}

impl MeasuredTables {
    /// Measures the tables on `evaluation.training`.
    pub fn from_evaluation(task: &BoltzmannTask, evaluation: &Evaluation) -> Self {
        let training = &evaluation.training;
        let states = task.compute_feed_forward_states(&task.compute_logits(training, evaluation));
        let (_, unit_count, example_count) = states.dim();
        let mut unit_wins = Array2::zeros((2 * unit_count, unit_count));
        let mut pair_wins = Array2::zeros((unit_count * unit_count, unit_count + 1));
        let mut product_sums = pair_wins.clone();
        for example in 0..example_count {
            let shift_indices = [0, 1].map(|module| {
                let shift = training.ground_truth[[module, 0, example]];
                task.classes.values.iter().position(|&value| value == shift).expect("every shift is a class")
            });
            let winners = [0, 1].map(|module| find_argmax(states.slice(s![module, .., example])));
            for module in 0..2 {
                unit_wins[[module * unit_count + winners[module], shift_indices[module]]] += 1.0;
            }
            let is_positive = task.objective.negative_source.is_positive(example);
            let column = if is_positive { shift_indices[0] } else { unit_count };
            pair_wins[[winners[0] * unit_count + winners[1], column]] += 1.0;
            for pair in 0..unit_count * unit_count {
                product_sums[[pair, column]] +=
                    states[[0, pair / unit_count, example]] * states[[1, pair % unit_count, example]];
            }
        }
        for module_wins in unit_wins.axis_chunks_iter_mut(Axis(0), unit_count) {
            normalise_columns(module_wins);
        }
        normalise_columns(pair_wins.view_mut());
        normalise_columns(product_sums.view_mut());
        Self { unit_count, unit_win_rates: unit_wins, pair_win_rates: pair_wins, joint_probabilities: product_sums }
    }

    /// Returns the metrics that [`add_published_figures`] compares with the thesis.
    pub fn compute_metrics(&self) -> Metrics {
        Metrics::from([
            ("jointLeft".into(), find_column_max(self.joint_probabilities.view(), 0)),
            ("jointRight".into(), find_column_max(self.joint_probabilities.view(), self.unit_count - 1)),
            ("pairWins".into(), compute_top_pair_win_rate(self.pair_win_rates.view())),
        ])
    }

    /// Renumbers the units to minimise the squared difference from `published_pair_win_rates`. Their numbering depends
    /// only on the initial weights.
    fn align_to(&self, published_pair_win_rates: &[f64]) -> Self {
        let permutations = &PERMUTATIONS[..if self.unit_count == 2 { 2 } else { 6 }];
        let compute_squared_error = |tables: &Self| -> f64 {
            tables.pair_win_rates.iter().zip(published_pair_win_rates).map(|(a, b)| (a - b).powi(2)).sum()
        };
        (permutations.iter())
            .flat_map(|first| permutations.iter().map(move |second| self.permute_units([first, second])))
            .min_by(|a, b| compute_squared_error(a).total_cmp(&compute_squared_error(b)))
            .expect("there is at least one permutation")
    }

    /// Returns the tables in which unit `i` of module `m` is the present unit `permutations[m][i]`.
    fn permute_units(&self, permutations: [&[usize; 3]; 2]) -> Self {
        let count = self.unit_count;
        let unit_rows = (0..2 * count).map(|row| row / count * count + permutations[row / count][row % count]);
        let pair_rows =
            (0..count * count).map(|row| permutations[0][row / count] * count + permutations[1][row % count]);
        let pair_rows = Vec::from_iter(pair_rows);
        Self {
            unit_count: count,
            unit_win_rates: self.unit_win_rates.select(Axis(0), &Vec::from_iter(unit_rows)),
            pair_win_rates: self.pair_win_rates.select(Axis(0), &pair_rows),
            joint_probabilities: self.joint_probabilities.select(Axis(0), &pair_rows),
        }
    }
}

/// Shows two measured tables with the published values, if the thesis ran these patterns on this kind of network.
pub fn build_comparison_panels(
    task: &BoltzmannTask,
    evaluation: &Evaluation,
    params: &BoltzmannParams,
) -> Option<[Panel; 2]> {
    let is_single_dot = task.positive_dataset.is_single_dot;
    let is_linear = params.network.hidden_layer_count == 0;
    if task.cross_over_dataset.is_none() || task.module_count != 2 || is_single_dot != is_linear {
        return None;
    }
    let unit_count = task.classes.output_size;
    let run_index = params.published_run - 1;
    let (table_number, first_published, second_published) = match (is_single_dot, unit_count) {
        (true, 2) => (1, TABLE_6_1, TABLE_6_2),
        (true, _) => (3, TABLE_6_3[run_index], TABLE_6_4[run_index]),
        (false, 3) => (5, TABLE_6_5[run_index], TABLE_6_6[run_index]),
        (false, _) => return None,
    };
    let measured = MeasuredTables::from_evaluation(task, evaluation).align_to(second_published);

    let format_unit = |row: usize| format!("Unit {},{}", row / unit_count + 1, row % unit_count + 1);
    let format_pair = |row: usize| format!("1,{} & 2,{}", row / unit_count + 1, row % unit_count + 1);
    let pair_columns = [&task.classes.names[..], &["negative".into()]].concat();
    let first_panel = if unit_count == 2 {
        let view = build_table_view(format_pair, &pair_columns, &measured.joint_probabilities, first_published);
        let title = format!("Table 6.{table_number}: how often both units of a pair are on");
        Panel::new("firstTable", Column::Results, title, view)
    } else {
        let view = build_table_view(format_unit, &task.classes.names, &measured.unit_win_rates, first_published);
        Panel::new("firstTable", Column::Model, format!("Table 6.{table_number}: how often a unit wins"), view)
    };
    let view = build_table_view(format_pair, &pair_columns, &measured.pair_win_rates, second_published);
    let title = format!("Table 6.{}: how often a pair wins", table_number + 1);
    let second_panel = Panel::new("secondTable", Column::Results, title, view)
        .with_caption("On the training examples, with our units renumbered to match.");
    Some([first_panel, second_panel])
}

/// Shows each cell of `measured` beside the same cell of the row-major `published`.
fn build_table_view(
    format_row_name: impl Fn(usize) -> String,
    column_names: &[String],
    measured: &Array2<f64>,
    published: &[f64],
) -> View {
    let published = view_table(published, column_names.len());
    let build_row = |row: usize| {
        let cells = (0..column_names.len()).map(|column| {
            Cell::new(format!("{:.2}", measured[[row, column]]))
                .with_published(format!("{:.2}", published[[row, column]]))
        });
        [Cell::new(format_row_name(row))].into_iter().chain(cells).collect()
    };
    View::Table(Table {
        header: [&[String::new()], column_names].concat(),
        rows: (0..measured.nrows()).map(build_row).collect(),
    })
}

/// Adds a reported metric for each published table. Those of Tables 6.2 to 6.6 are computed from the cells.
pub fn add_published_figures(mut paper: Paper) -> Paper {
    const PAIR_WINS_LABEL: &str = "fraction of a shift's examples won by its most frequent pair";
    for (column, shift_name, metric) in [(0, "left", "jointLeft"), (1, "right", "jointRight")] {
        let label = format!("Table 6.1: joint probability of the {shift_name}-shift pair");
        paper = paper.with_figure(&label, "twoWay", metric, Some(find_column_max(view_table(TABLE_6_1, 3), column)));
    }
    let win_rate = compute_top_pair_win_rate(view_table(TABLE_6_2, 3));
    paper = paper.with_figure(&format!("From Table 6.2: {PAIR_WINS_LABEL}"), "twoWay", "pairWins", Some(win_rate));

    // Each unit is assigned the shift on which it wins most. Each of 2 modules sees 3 shifts equally often.
    let compute_accuracy = |unit_table: &[f64]| {
        unit_table.as_chunks::<3>().0.iter().map(|row| row.iter().copied().fold(0.0, f64::max)).sum::<f64>() / 6.0
    };
    let format_label =
        |number: usize, quantity: &str| format!("From Table 6.{number}, mean of its two runs: {quantity}");
    for (preset, number, unit_tables, pair_tables) in
        [("threeWay", 3, TABLE_6_3, TABLE_6_4), ("paper", 5, TABLE_6_5, TABLE_6_6)]
    {
        let [first, second] = unit_tables.map(compute_accuracy);
        let label = format_label(number, "accuracy on training examples");
        paper = paper.with_figure(&label, preset, "trainingScore", Some(first.midpoint(second)));

        let [first, second] = pair_tables.map(|table| compute_top_pair_win_rate(view_table(table, 4)));
        let label = format_label(number + 1, PAIR_WINS_LABEL);
        paper = paper.with_figure(&label, preset, "pairWins", Some(first.midpoint(second)));
    }
    paper
}

fn view_table(cells: &[f64], column_count: usize) -> ArrayView2<'_, f64> {
    ArrayView2::from_shape((cells.len() / column_count, column_count), cells).expect("the rows are complete")
}

fn find_column_max(table: ArrayView2<f64>, column_index: usize) -> f64 {
    table.column(column_index).iter().copied().fold(0.0, f64::max)
}

/// Returns the mean over shifts of the highest win rate of any pair, from `[pair, shift or negative]`.
fn compute_top_pair_win_rate(pair_win_rates: ArrayView2<f64>) -> f64 {
    let shift_count = pair_win_rates.ncols() - 1;
    (0..shift_count).map(|column| find_column_max(pair_win_rates, column)).sum::<f64>() / shift_count as f64
}

/// Divides each column by its sum, which is its number of examples. An empty column stays 0.
fn normalise_columns(mut table: ArrayViewMut2<f64>) {
    for mut column in table.columns_mut() {
        let example_count = column.iter().sum::<f64>().max(1.0);
        column /= example_count;
    }
}
