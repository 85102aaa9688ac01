//! Divides the rows of a recording into trials, by the columns that label them.

use super::{ColumnKind, Table, selection::format_column_names};
use crate::error::{Error, Result};

/// A column whose name is one of these, with or without one of [`NUMBER_SUFFIXES`], may label trials.
const TRIAL_NAMES: [&str; 9] =
    ["trial", "session", "episode", "sequence", "run", "sweep", "recording", "subject", "participant"];
const NUMBER_SUFFIXES: [&str; 8] = ["", "id", "no", "nr", "num", "number", "idx", "index"];
/// If a detected column changes more often, the rows are trials themselves, or the column is a measurement.
const MIN_MEAN_TRIAL_LENGTH: usize = 5;

/// The runs of rows that have the same labels.
pub struct Trials {
    /// The columns that hold the labels. Empty if the table is one trial.
    pub column_indices: Vec<usize>,
    /// The number of rows in each trial, in order.
    pub lengths: Vec<usize>,
}

impl Trials {
    /// Returns the index of each row's trial.
    pub fn label_rows(&self) -> Vec<usize> {
        self.lengths.iter().enumerate().flat_map(|(index, &length)| std::iter::repeat_n(index, length)).collect()
    }
}

impl Table {
    /// Starts a trial wherever a cell of the columns `names` differs from the one above. An empty cell continues a trial.
    /// The columns become indices, so that no default view has them.
    ///
    /// `names` of `["none"]` gives one trial, and `["auto"]` or `[]` selects columns such as `trial` and `Session ID`.
    /// `text` must be the text from which the table was parsed. An error message refers to `names` as `option_name`.
    pub fn split_into_trials(&mut self, text: &str, names: &[String], option_name: &str) -> Result<Trials> {
        let is_keyword = |keyword: &str| matches!(names, [name] if name.eq_ignore_ascii_case(keyword));
        let find_column = |name: &String| match self.find_columns(name)[..] {
            [index] => Ok(index),
            _ => Err(Error::InvalidInput(format!(
                "\"{option_name}\" must be auto, none or columns of the table, not \"{name:.40}\". Its columns are {}",
                format_column_names(&self.columns)
            ))),
        };
        let is_detected = names.is_empty() || is_keyword("auto");
        let candidates: Vec<usize> = match is_detected {
            true => (0..self.columns.len()).filter(|&index| is_trial_name(&self.columns[index].name)).collect(),
            false if is_keyword("none") => Vec::new(),
            false => names.iter().map(find_column).collect::<Result<_>>()?,
        };

        let (mut column_indices, mut boundaries) = (Vec::new(), vec![0, self.row_count]);
        for index in candidates {
            let changes = self.find_label_changes(text, index);
            if is_detected && !(1..=self.row_count / MIN_MEAN_TRIAL_LENGTH).contains(&changes.len()) {
                continue;
            }
            boundaries.extend(changes);
            column_indices.push(index);
            if self.columns[index].kind == ColumnKind::Numeric {
                self.columns[index].kind = ColumnKind::Index;
            }
        }
        boundaries.sort_unstable();
        boundaries.dedup();
        Ok(Trials { column_indices, lengths: boundaries.array_windows().map(|[start, end]| end - start).collect() })
    }

    /// Returns the rows whose cell in a column differs from the last one that is not empty.
    fn find_label_changes(&self, text: &str, column_index: usize) -> Vec<usize> {
        let column = &self.columns[column_index];
        if column.first_text_cell.is_none() {
            return find_changes(column.values.iter().map(|&value| (!value.is_nan()).then_some(value)));
        }
        let rows =
            self.layout.read_body_rows(text).filter(|row| self.line_numbers.binary_search(&row.line_number).is_ok());
        find_changes(rows.map(|row| Some(row.get_text(column_index).to_lowercase()).filter(|label| !label.is_empty())))
    }
}

fn find_changes<Label: PartialEq>(labels: impl Iterator<Item = Option<Label>>) -> Vec<usize> {
    let mut previous = None;
    let changes = labels.enumerate().filter_map(|(row, label)| {
        let is_change = previous.replace(label?).is_some_and(|old| Some(old) != previous);
        is_change.then_some(row)
    });
    changes.collect()
}

fn is_trial_name(name: &str) -> bool {
    let letters = String::from_iter(name.to_lowercase().chars().filter(|c| c.is_alphanumeric()));
    TRIAL_NAMES.iter().any(|word| letters.strip_prefix(word).is_some_and(|suffix| NUMBER_SUFFIXES.contains(&suffix)))
}
