//! A table whose rows are time steps. Its windows, lags, split, readout and tests are those of the model API's series.

use std::{cell::OnceCell, rc::Rc};

use ndarray::{Array1, Array2, Array3, ArrayView2, Axis, concatenate, stack};
use rand::seq::SliceRandom;

use super::{explorer::Memo, params::SensesParams};
use crate::{
    data::{InputMatrix, Segment, locate_sequences},
    datasets::{
        GroundTruth, LabelledBatch,
        paired::{RowPair, Split},
        table::{ColumnSelection, Trials},
    },
    error::{Error, Result},
    fitting::{Baseline, Diagnosis, EncodeFn, ModelConfig, OutputTransform, Recording},
    math::random::Rng,
    playground::{evaluation_set::EvaluatedSet, training_context::TrainingContext},
};

/// The network trains on a fixed set of this many pairs, or fewer if they would have more input values than the second.
const TRAINING_PAIR_COUNT: usize = 30_000;
const MAX_TRAINING_VALUE_COUNT: usize = 6_000_000;
/// The readout is fitted to this many training pairs.
const READOUT_PAIR_COUNT: usize = 5000;
const MIN_HELD_OUT_PAIR_COUNT: usize = 10;
/// A small table needs a larger share for a significant test.
const MIN_HELD_OUT_STEP_COUNT: f64 = 200.0;
const MAX_HELD_OUT_FRACTION: f64 = 0.4;
/// A shorter table needs all of its held-out rows for the test.
const MIN_VALIDATED_ROW_COUNT: usize = 500;
const INFALLIBLE: &str = "the dense network's forward pass cannot fail";

/// The complete rows of a table, as a series.
pub struct RecordingSource {
    pub series: Recording,
    pub trials: Trials,
    /// The table's row for each step of `series`.
    row_indices: Vec<usize>,
    /// The step of `series` for each complete row of the table.
    step_indices: Vec<Option<usize>>,
    feature_count: usize,
    is_smoothed: bool,
    /// These two are keyed by the trainer's weight revision.
    readout: Memo<u64, OutputTransform>,
    row_features: Memo<u64, Array2<f32>>,
    baseline_features: OnceCell<Array2<f32>>,
}

impl RecordingSource {
    /// Reads view A of `selection`. A row with a missing value ends a sequence, as the end of a trial does.
    pub fn new(
        selection: &ColumnSelection,
        trials: Trials,
        params: &SensesParams,
        seed: u32,
        rng: &mut Rng,
    ) -> Result<Self> {
        let (table, column_indices) = (&selection.table, &selection.column_indices[0]);
        let is_complete = table.build_complete_row_mask(column_indices);
        let rows = Vec::from_iter(trials.label_rows().into_iter().enumerate().filter(|&(row, _)| is_complete[row]));
        let runs = rows.chunk_by(|previous, next| *next == (previous.0 + 1, previous.1));
        let sequences = locate_sequences(&Vec::from_iter(runs.map(<[_]>::len)), rows.len())?;
        let mut row_indices = Vec::from_iter(rows.into_iter().map(|(row, _)| row));
        if !params.is_coherent {
            row_indices.shuffle(rng);
        }
        let mut step_indices = vec![None; table.row_count];
        row_indices.iter().enumerate().for_each(|(step, &row)| step_indices[row] = Some(step));

        let values = Array2::from_shape_fn((row_indices.len(), column_indices.len()), |(step, column)| {
            table.columns[column_indices[column]].values[row_indices[step]]
        });
        let min_fraction = MIN_HELD_OUT_STEP_COUNT / row_indices.len() as f64;
        let config = ModelConfig {
            window_size: Some(params.window_size).filter(|&size| size > 0),
            max_lag: Some(params.max_lag).filter(|&lag| lag > 0),
            held_out_fraction: (min_fraction > Recording::HELD_OUT_FRACTION)
                .then_some(min_fraction.min(MAX_HELD_OUT_FRACTION)),
            seed: Some(seed),
            ..ModelConfig::default()
        };
        let series = Recording::new(
            InputMatrix::F64(values.view()),
            sequences,
            &config,
            row_indices.len() >= MIN_VALIDATED_ROW_COUNT,
        )?;
        if series.examples.test.len() < MIN_HELD_OUT_PAIR_COUNT {
            return Err(Error::InvalidInput(format!(
                "the table is too small to score: under {MIN_HELD_OUT_PAIR_COUNT} pairs of windows fit in its held-out \
                 rows. Reduce \"windowSize\" or \"maxLag\""
            )));
        }
        Ok(Self {
            series,
            trials,
            row_indices,
            step_indices,
            feature_count: params.feature_count,
            is_smoothed: params.smooths_features,
            readout: Memo::default(),
            row_features: Memo::default(),
            baseline_features: OnceCell::new(),
        })
    }

    /// Samples the training pairs, and lists the held-out ones in time order. A row stands for the window centred on it.
    pub fn sample_split(&self, rng: &mut Rng) -> Split {
        let Recording { pairs, examples, window, .. } = &self.series;
        let to_rows = |starts: [usize; 2]| starts.map(|start| self.row_indices[start + window.size / 2]);
        let pair_count = TRAINING_PAIR_COUNT.min(MAX_TRAINING_VALUE_COUNT / (2 * self.series.count_inputs()));
        let training = examples.training.clone().cycle().take(pair_count);
        Split {
            training: training.map(|index| to_rows(pairs.sample_pair(index as u32, rng))).collect(),
            held_out: examples.test.clone().map(|index| to_rows(pairs.get_fixed_pair(index as u32))).collect(),
        }
    }

    /// Returns the network's inputs for pairs of [`Self::sample_split`].
    pub fn build_batch(&self, examples: &[RowPair]) -> LabelledBatch {
        let [a, b] = [0, 1].map(|view| {
            let steps = examples.iter().map(|rows| self.step_indices[rows[view]].expect("a paired row is complete"));
            self.series.gather_inputs(steps.map(|step| step - self.series.window.size / 2))
        });
        let inputs = stack![Axis(1), a, b].as_standard_layout().into_owned();
        LabelledBatch { inputs, ground_truth: GroundTruth::zeros((2, 0, examples.len())) }
    }

    /// Returns the table's rows in `segments` of the series.
    pub fn iter_rows(&self, segments: &[Segment]) -> impl Iterator<Item = usize> + Clone {
        segments.iter().flat_map(|steps| &self.row_indices[steps.clone()]).copied()
    }

    /// Replaces the network's outputs in `set` by the features, without smoothing.
    pub fn convert_to_features(&self, context: &TrainingContext, set: &EvaluatedSet) -> EvaluatedSet {
        let readout = self.get_or_fit_readout(context);
        let mut outputs = Array3::zeros((2, self.feature_count, set.outputs.dim().2));
        for (view, mut features) in outputs.outer_iter_mut().enumerate() {
            let windows = join_features(set.outputs.index_axis(Axis(0), view), set.inputs.index_axis(Axis(1), view));
            features.assign(&readout.transform_outputs(windows.view()).t().mapv(f64::from));
        }
        EvaluatedSet { inputs: set.inputs.clone(), ground_truth: set.ground_truth.clone(), outputs }
    }

    /// Returns `[table row, feature]`, which is NaN for a row with a missing value.
    pub fn get_row_features(&self, context: &TrainingContext) -> Rc<Array2<f32>> {
        let encode = &|inputs| Ok(compute_features(context, inputs));
        let compute_features =
            || self.encode_rows(encode, self.add_smoothing(encode, &self.get_or_fit_readout(context)));
        self.row_features.get_or_compute(context.trainer.weight_revision(), compute_features)
    }

    /// As [`Self::get_row_features`], for PCA of the windows' means. Its smoothing is selected as the network's is.
    pub fn get_baseline_features(&self) -> &Array2<f32> {
        self.baseline_features.get_or_init(|| {
            let encode = &|inputs: Array2<f32>| Ok(self.series.average_windows(inputs.view()));
            let components = self.series.fit_principal_components(self.feature_count, READOUT_PAIR_COUNT);
            self.encode_rows(encode, self.add_smoothing(encode, &components))
        })
    }

    /// Returns the features of another series, `values[step, column]`.
    pub fn predict_series(&self, context: &TrainingContext, values: ArrayView2<f64>) -> Array2<f32> {
        let encode = &|inputs| Ok(compute_features(context, inputs));
        let transform = self.add_smoothing(encode, &self.get_or_fit_readout(context));
        self.series.embed_other_series(InputMatrix::F64(values), encode, &transform).expect(INFALLIBLE)
    }

    /// Returns smoothing + PCA, and linear SFA.
    pub fn compute_baselines(&self) -> [Baseline; 2] {
        self.series.compute_baselines(self.feature_count).expect(INFALLIBLE)
    }

    pub fn diagnose_features(&self, context: &TrainingContext) -> Diagnosis {
        self.series.diagnose_embeddings(&self.create_encoder(context)).expect(INFALLIBLE)
    }

    /// Returns each column's mean squared effect on the features, which are scaled by their held-out correlations.
    pub fn compute_sensitivities(&self, context: &TrainingContext) -> Array1<f64> {
        let encode = self.create_encoder(context);
        let correlations = self.series.compute_correlations(&encode).expect(INFALLIBLE);
        let scales = Array1::from_iter(correlations.into_iter().map(|correlation| correlation as f32));
        self.series.compute_sensitivities(&|inputs| Ok(encode(inputs)? * &scales)).expect(INFALLIBLE)
    }

    /// Returns `[lag, feature]`: the correlation of each unsmoothed feature on held-out rows, at each of `lags`.
    pub fn compute_autocorrelations(&self, context: &TrainingContext, lags: &[usize]) -> Vec<Vec<f64>> {
        self.series.compute_autocorrelations(&self.create_encoder(context), lags).expect(INFALLIBLE)
    }

    fn encode_rows(&self, encode: &EncodeFn, transform: OutputTransform) -> Array2<f32> {
        let features = self.series.embed_steps(encode, &transform).expect(INFALLIBLE);
        Array2::from_shape_fn((self.step_indices.len(), features.ncols()), |(row, feature)| {
            self.step_indices[row].map_or(f32::NAN, |step| features[[step, feature]])
        })
    }

    fn create_encoder(&self, context: &TrainingContext) -> impl Fn(Array2<f32>) -> Result<Array2<f32>> {
        let readout = self.get_or_fit_readout(context);
        move |inputs| Ok(readout.transform_outputs(compute_features(context, inputs).view()))
    }

    fn add_smoothing(&self, encode: &EncodeFn, transform: &OutputTransform) -> OutputTransform {
        match self.is_smoothed {
            true => self.series.fit_smoothing(encode, transform.clone(), READOUT_PAIR_COUNT).expect(INFALLIBLE),
            false => transform.clone(),
        }
    }

    /// Returns the map from the network's outputs to the features.
    fn get_or_fit_readout(&self, context: &TrainingContext) -> Rc<OutputTransform> {
        self.readout.get_or_compute(context.trainer.weight_revision(), || {
            let encode = &|inputs| Ok(compute_features(context, inputs));
            self.series.fit_readout(encode, self.feature_count, READOUT_PAIR_COUNT).expect(INFALLIBLE)
        })
    }
}

/// Maps `inputs[window, input]` to what the readout reads.
fn compute_features(context: &TrainingContext, inputs: Array2<f32>) -> Array2<f32> {
    let outputs = context.predict_batch(inputs.clone().insert_axis(Axis(1)));
    join_features(outputs.index_axis(Axis(0), 0), inputs.view())
}

/// Returns each window's `outputs[output, window]`, then its `inputs[window, input]`. An output that overflowed becomes 0.
fn join_features(outputs: ArrayView2<f64>, inputs: ArrayView2<f32>) -> Array2<f32> {
    concatenate![Axis(1), outputs.t().mapv(|output| if output.is_finite() { output as f32 } else { 0.0 }), inputs]
}
