//! A finite dataset whose rows each have two views, and its split into training and held-out examples.

use ndarray::Array2;
use rand::seq::SliceRandom;

use super::{GroundTruth, LabelledBatch};
use crate::{
    data::{
        Inputs,
        feature_scaler::{FeatureScaler, Scaling, count_tail_values},
    },
    math::{
        random::{Rng, sample_index},
        sorting::IndirectSort,
    },
};

/// One example: the index of the row that each of its two views is taken from.
pub type RowPair = [usize; 2];

/// One view of every row, indexed `[feature][row]`.
pub type FeatureColumns = Vec<Vec<f64>>;

/// One example in this many is held out.
const HELD_OUT_DIVISOR: usize = 4;
const BLOCK_COUNT: usize = 20;
/// Training examples within this fraction of a block of a held-out block are dropped, since an autocorrelated series
/// would leak across the boundary.
const GAP_FRACTION: f64 = 0.1;

/// Disjoint sets of training and held-out examples.
pub struct Split {
    /// The examples to train on.
    pub training: Vec<RowPair>,
    /// The examples to score.
    pub held_out: Vec<RowPair>,
}

impl Split {
    /// Shuffles `examples` and holds out a quarter of them.
    pub fn from_shuffled(mut examples: Vec<RowPair>, rng: &mut Rng) -> Self {
        examples.shuffle(rng);
        let held_out = examples.split_off(examples.len() - examples.len() / HELD_OUT_DIVISOR);
        Self { training: examples, held_out }
    }

    /// Cuts `examples` into 20 contiguous blocks and holds out every fourth block, in the original order. The training
    /// examples are shuffled, and share no row with a held-out example even if the two views are offset in time.
    pub fn from_blocks(examples: Vec<RowPair>, rng: &mut Rng) -> Self {
        let example_count = examples.len();
        let first_held_out_block = sample_index(rng, HELD_OUT_DIVISOR);
        let lag = examples[0][1] - examples[0][0];
        let gap = ((GAP_FRACTION * (example_count / BLOCK_COUNT) as f64) as usize).max(lag);
        let is_held_out = |index: usize| {
            index < example_count && index * BLOCK_COUNT / example_count % HELD_OUT_DIVISOR == first_held_out_block
        };
        let is_training = |index: usize| ![index.saturating_sub(gap), index, index + gap].into_iter().any(is_held_out);
        let select_examples = |is_selected: &dyn Fn(usize) -> bool| {
            (0..example_count).filter(|&index| is_selected(index)).map(|index| examples[index]).collect()
        };
        let mut split = Self { training: select_examples(&is_training), held_out: select_examples(&is_held_out) };
        split.training.shuffle(rng);
        split
    }

    /// Permutes the second views within the training set and within the held-out set, so that views are independent.
    pub fn shuffle_pairing(&mut self, rng: &mut Rng) {
        for examples in [&mut self.training, &mut self.held_out] {
            let mut second_rows = Vec::from_iter(examples.iter().map(|example| example[1]));
            second_rows.shuffle(rng);
            examples.iter_mut().zip(second_rows).for_each(|(example, second_row)| example[1] = second_row);
        }
    }
}

/// Returns each index `i` for which `held_out[i]` and `held_out[i + 1]` lie in the same block. `held_out` is the
/// held-out set of [`Split::from_blocks`], or an evenly spaced subset of it.
pub fn find_within_block_indices(held_out: &[RowPair]) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..held_out.len() - 1);
    // The largest row gaps are the boundaries between blocks.
    indices.indirect_sort_by_key(|&index| held_out[index + 1][0] - held_out[index][0]);
    indices.truncate(held_out.len() - BLOCK_COUNT / HELD_OUT_DIVISOR);
    indices
}

/// The raw rows of a dataset with two views, before standardisation.
pub struct TwoViewRows {
    /// View A and view B.
    pub views: [FeatureColumns; 2],
    /// One label for each row. Empty if the data is unlabelled.
    pub ground_truth: Vec<f64>,
    /// The training and held-out examples.
    pub split: Split,
}

/// One view of every row, with its standardisation.
pub struct ViewData {
    columns: FeatureColumns,
    /// Fitted to the training rows.
    pub scaler: FeatureScaler,
}

impl ViewData {
    fn new(columns: FeatureColumns, mut training_rows: Vec<usize>, scaling: Scaling) -> Self {
        training_rows.sort_unstable();
        let training_columns = columns.iter().map(|values| training_rows.iter().map(|&row| values[row]).collect());
        Self { scaler: FeatureScaler::fit(training_columns, scaling), columns }
    }

    /// Returns the number of values in one row of this view.
    pub fn feature_count(&self) -> usize {
        self.columns.len()
    }

    /// Returns the raw values of row `row_index`. A missing value is NaN.
    pub fn get_row(&self, row_index: usize) -> impl Iterator<Item = f64> {
        self.columns.iter().map(move |column| column[row_index])
    }

    fn measure_excess(&self, row_index: usize) -> f64 {
        self.scaler.measure_excess(self.get_row(row_index))
    }
}

/// Two views of the same rows, for a network of two modules.
pub struct PairedDataset {
    /// The input of module 0 and of module 1.
    pub views: [ViewData; 2],
    /// The training and held-out examples.
    pub split: Split,
    /// One label for each row. Empty if the data is unlabelled.
    pub ground_truth: Vec<f64>,
}

impl PairedDataset {
    /// Fits each view's standardisation to the training examples of `rows`.
    pub fn new(rows: TwoViewRows, scaling: Scaling) -> Self {
        let TwoViewRows { views: [columns_a, columns_b], ground_truth, split } = rows;
        let build_view = |columns, view_index: usize| {
            let training_rows = split.training.iter().map(|example| example[view_index]).collect();
            ViewData::new(columns, training_rows, scaling)
        };
        Self { views: [build_view(columns_a, 0), build_view(columns_b, 1)], split, ground_truth }
    }

    /// Returns the number of inputs to each module. The view with fewer features is padded with zeros.
    pub fn input_size(&self) -> usize {
        self.views[0].feature_count().max(self.views[1].feature_count())
    }

    /// Removes from `examples` the most extreme of those with a value outside its bounds: at most 1%, or two. Returns
    /// the number removed. Even a clipped outlier could decide the correlation of a small sample.
    pub fn remove_outliers(&self, examples: &mut Vec<RowPair>) -> usize {
        let measure_excess =
            |&[row_a, row_b]: &RowPair| self.views[0].measure_excess(row_a).max(self.views[1].measure_excess(row_b));
        let mut outliers = Vec::from_iter(examples.iter().copied().filter(|example| measure_excess(example) > 0.0));
        outliers.indirect_sort_by(|a, b| measure_excess(b).total_cmp(&measure_excess(a)));
        outliers.truncate(count_tail_values(examples.len()));
        examples.retain(|example| !outliers.contains(example));
        outliers.len()
    }

    /// Standardises the raw values `get_values(example_index, view_index)` into shape `[example, view, input]`.
    pub fn build_inputs<Values: Iterator<Item = f64>>(
        &self,
        example_count: usize,
        get_values: impl Fn(usize, usize) -> Values,
    ) -> Inputs {
        let input_size = self.input_size();
        let mut inputs = vec![0.0; example_count * 2 * input_size];
        for (index, module_inputs) in inputs.chunks_exact_mut(input_size).enumerate() {
            let (example_index, view_index) = (index / 2, index % 2);
            self.views[view_index].scaler.standardise_row(get_values(example_index, view_index), module_inputs);
        }
        Inputs::from_shape_vec((example_count, 2, input_size), inputs).expect("`inputs` was allocated for this shape")
    }

    /// Returns the standardised inputs and the labels of `examples`.
    pub fn build_batch(&self, examples: &[RowPair]) -> LabelledBatch {
        let latent_count = usize::from(!self.ground_truth.is_empty());
        LabelledBatch {
            inputs: self.build_inputs(examples.len(), |example_index, view_index| {
                self.views[view_index].get_row(examples[example_index][view_index])
            }),
            ground_truth: GroundTruth::from_shape_fn(
                (2, latent_count, examples.len()),
                |(view_index, _, example_index)| self.ground_truth[examples[example_index][view_index]],
            ),
        }
    }

    /// Converts `inputs[example, view, input]` to one matrix `[feature, example]` for each view, without the padding.
    pub fn separate_views(&self, inputs: &Inputs) -> [Array2<f64>; 2] {
        [0, 1].map(|view_index| {
            let shape = (self.views[view_index].feature_count(), inputs.dim().0);
            Array2::from_shape_fn(shape, |(feature_index, example_index)| {
                f64::from(inputs[[example_index, view_index, feature_index]])
            })
        })
    }
}
