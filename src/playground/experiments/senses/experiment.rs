//! Trains two modules on a finite set of paired views, and scores them.

use std::{cell::OnceCell, rc::Rc};

use async_trait::async_trait;
use ndarray::{Array2, Array3, s};

use super::{
    TABLE_INPUT,
    explorer::{Explorer, ExplorerState},
    export::write_features_csv,
    input_views::{build_input_panels, build_network_panel, create_diagram},
    params::SensesParams,
    recording::RecordingSource,
    result_views::build_results_dashboard,
    retrieval::{build_clip_dashboard, compute_clip_metrics, compute_imax_recalls},
    source::{DataSource, MAX_EVALUATION_BATCH_SIZE, load_dataset},
};
use crate::{
    datasets::{
        paired::{PairedDataset, RowPair, find_within_block_indices},
        two_views::SignalGenerator,
    },
    error::{BoxedFuture, Result},
    evaluation::{
        CanonicalTransform, LinearProjection, Predictions, ViewAgreement, compute_canonical_correlation_range,
    },
    fitting::Baseline,
    math::{
        linalg::build_matrix,
        profiler::{Phase, enter_phase},
        random::{Rng, sample_index},
    },
    model::BackendReport,
    objectives::Objective,
    playground::{
        evaluation_set::Evaluation,
        experiment::{
            Dashboard, EvaluationSize, Experiment, Export, Metrics, Sample, ScheduleStage, Tensors, TrueValue,
            split_into_rows, stack_input_rows,
        },
        experiments::common::network_diagram::NetworkDiagram,
        inputs::UserInputs,
        params::{Settings, Values},
        spec::RunOptions,
        training_context::{TrainingContext, check_memory_limits},
    },
};

const SUBSET_PATCH_COUNT: usize = 2000;
const FEATURES_FILE_NAME: &str = "features.csv";
const RANKING_FILE_NAME: &str = "contributions.csv";

pub struct SensesExperiment {
    pub(super) params: SensesParams,
    pub(super) source: DataSource,
    pub(super) dataset: PairedDataset,
    pub(super) context: TrainingContext,
    /// The examples of the held-out evaluation set: all held-out examples, or an evenly spaced subset of them.
    pub(super) evaluated_examples: Vec<RowPair>,
    /// The number of held-out examples that are not evaluated because of an extreme value.
    pub(super) outlier_count: usize,
    /// Empty unless the source is a table.
    pub(super) explorer_state: ExplorerState,
    /// Set if it is trained in place of Imax.
    clip_objective: Option<Rc<dyn Objective>>,
    /// Computed when first needed, since they are slow for a wide table.
    baselines: OnceCell<Baselines>,
    /// For the current test parameters.
    diagram: Option<NetworkDiagram>,
}

/// Linear methods, fitted to the network's training examples and scored like the network. For a recording,
/// they are linear slow feature analysis, and smoothing + PCA.
pub struct Baselines {
    pub cca: BaselineResult,
    pub pca: BaselineResult,
}

pub struct BaselineResult {
    pub score: f64,
    /// The held-out correlation between the views, for each pair of canonical variates.
    pub correlations: Vec<f64>,
    /// `[view, feature, example]`, for the training and the held-out evaluation set. Empty for a recording.
    pub features: [Array3<f64>; 2],
}

impl Baselines {
    /// Returns the scores that the lesson quotes.
    pub fn list_formula_values(&self) -> Metrics {
        [("linearCca".into(), self.cca.score), ("pca".into(), self.pca.score)].into()
    }
}

impl SensesExperiment {
    /// Loads the data and initialises the network.
    pub fn create<'a>(settings: &'a Settings, options: &'a RunOptions) -> BoxedFuture<'a, Box<dyn Experiment>> {
        Box::pin(async move {
            let params: SensesParams = settings.to_params();
            let (source, dataset) = load_dataset(&params, settings.seed(), options).await?;
            let split = &dataset.split;
            let recording = source.get_recording();
            let mut config = match recording {
                Some(recording) => params.to_recording_config(&recording.series, split.training.len()),
                None => params.to_training_config(dataset.input_size(), split.training.len()),
            };
            check_memory_limits(&config)?;
            let clip_objective = params.pairing.apply_clip_objective(&source, &mut config).await?;
            let stride = split.held_out.len().div_ceil(MAX_EVALUATION_BATCH_SIZE);
            let mut evaluated_examples = Vec::from_iter(split.held_out.iter().copied().step_by(stride));
            let outlier_count = dataset.remove_outliers(&mut evaluated_examples);
            let [training, held_out] = [&split.training, &evaluated_examples].map(|examples| {
                recording.map_or_else(|| dataset.build_batch(examples), |recording| recording.build_batch(examples))
            });
            let mut context =
                TrainingContext::from_batches(config, training, held_out, settings.seed(), options.backend).await;
            // A subset is a prefix of the examples, and the first rows of a table need not be representative.
            if matches!(source, DataSource::Signals(_)) {
                context = context.with_subset_size(SUBSET_PATCH_COUNT);
            }
            let explorer_state = match &source {
                DataSource::Table(table) => {
                    (table.functions.create_explorer_state)(table, &dataset, options.user_inputs.get_text(TABLE_INPUT))
                }
                _ => ExplorerState::default(),
            };
            let experiment = Self {
                params,
                source,
                dataset,
                context,
                evaluated_examples,
                outlier_count,
                explorer_state,
                clip_objective,
                baselines: OnceCell::new(),
                diagram: None,
            };
            Ok(Box::new(experiment) as Box<dyn Experiment>)
        })
    }

    /// Returns `outputs[view, output, example]` for raw `examples[example][view][feature]`.
    pub(super) fn compute_outputs(&self, examples: &[[Vec<f64>; 2]]) -> Array3<f64> {
        let get_values = |example_index: usize, view_index: usize| examples[example_index][view_index].iter().copied();
        self.context.predict_batch(self.dataset.build_inputs(examples.len(), get_values))
    }

    /// Evaluates the network. For a recording, the outputs are its features, without smoothing.
    pub(super) fn evaluate_features(&self, size: EvaluationSize) -> Rc<Evaluation> {
        let evaluation = self.context.evaluate_network(size);
        let Some(recording) = self.source.get_recording() else { return evaluation };
        let [training, held_out] =
            [&evaluation.training, &evaluation.held_out].map(|set| recording.convert_to_features(&self.context, set));
        Rc::new(Evaluation { size: evaluation.size, training, held_out })
    }

    /// Returns the function that converts `outputs[view, output, example]` to the features that are exported and
    /// predicted.
    pub(super) fn fit_feature_transform(&self) -> impl Fn(Array3<f64>) -> Array3<f64> {
        let fit_transform =
            || CanonicalTransform::fit(self.context.evaluate_network(EvaluationSize::Full).training.outputs.view());
        let transform = (self.params.decorrelates_features && self.params.feature_count > 1).then(fit_transform);
        move |mut outputs| {
            if let Some(transform) = &transform {
                transform.transform_features(&mut outputs);
            }
            outputs
        }
    }

    /// If the views are parallel series, returns the index of each evaluated example that the next one follows in time.
    pub(super) fn find_step_indices(&self) -> Option<Vec<usize>> {
        let is_series = matches!(&self.source, DataSource::Table(table) if table.has_block_split && table.recording.is_none())
            && !self.params.is_time_lagged;
        is_series.then(|| find_within_block_indices(&self.evaluated_examples))
    }

    /// Scores `scored` with directions fitted to `training`: by the correlation with the latent variable for the
    /// signals, and by the correlation between the views otherwise.
    fn compute_score(&self, training: Predictions, scored: Predictions) -> f64 {
        match self.source {
            DataSource::Signals(_) => {
                let [_, max_correlation] = compute_canonical_correlation_range(training, scored);
                max_correlation
            }
            _ => ViewAgreement::new(training.outputs, scored.outputs).compute_score(),
        }
    }

    pub(super) fn get_baselines(&self) -> &Baselines {
        self.baselines.get_or_init(|| self.compute_baselines(&self.context.evaluate_network(EvaluationSize::Full)))
    }

    fn compute_baselines(&self, evaluation: &Evaluation) -> Baselines {
        let _phase = enter_phase(Phase::Evaluation);
        if let Some(recording) = self.source.get_recording() {
            let [pca, cca] = recording.compute_baselines().map(|Baseline { correlations, .. }| {
                let score = correlations.iter().map(|each| each.abs()).sum::<f64>() / correlations.len() as f64;
                BaselineResult { score, correlations, features: Default::default() }
            });
            return Baselines { cca, pca };
        }
        let feature_count = self.params.feature_count;
        let inputs = [&evaluation.training, &evaluation.held_out].map(|set| self.dataset.separate_views(&set.inputs));
        let evaluate_projection = |projection: LinearProjection| {
            let feature_count = feature_count.min(projection.max_pair_count);
            let [training, held_out] =
                inputs.each_ref().map(|[a, b]| projection.project_views([a.view(), b.view()], feature_count));
            BaselineResult {
                score: self.compute_score(
                    evaluation.training.pair_with_ground_truth(&training),
                    evaluation.held_out.pair_with_ground_truth(&held_out),
                ),
                correlations: ViewAgreement::new(training.view(), held_out.view()).compute_correlations(),
                features: [training, held_out],
            }
        };
        let [cca, pca] = LinearProjection::fit_to_training_split(&self.dataset, feature_count).map(evaluate_projection);
        Baselines { cca, pca }
    }

    /// Returns view A of a new signal, or else of a random held-out row, with its label if it has one.
    fn sample_view_a(&self, rng: &mut Rng) -> (Vec<f64>, Option<f64>) {
        if let DataSource::Signals(generator) = &self.source {
            let latent = SignalGenerator::sample_latent(rng);
            let [view_a, _] = generator.render_views(latent, rng);
            return (view_a, Some(latent));
        }
        let held_out = &self.dataset.split.held_out;
        let [row_index, _] = held_out[sample_index(rng, held_out.len())];
        (self.dataset.views[0].get_row(row_index).collect(), self.dataset.ground_truth.get(row_index).copied())
    }
}

#[async_trait(?Send)]
impl Experiment for SensesExperiment {
    fn get_schedule(&self) -> Vec<ScheduleStage> {
        self.context.get_schedule()
    }

    fn step(&self) -> usize {
        self.context.trainer.step()
    }

    fn backend_report(&self) -> BackendReport {
        self.context.trainer.get_backend_report()
    }

    fn set_test_parameters(&mut self, settings: &Settings) {
        self.params = settings.to_params();
        self.diagram = None;
    }

    async fn train_steps(&mut self, max_step_count: usize) -> Result<()> {
        self.context.trainer.train_steps(max_step_count).await
    }

    async fn compute_metrics(&mut self, size: EvaluationSize) -> Metrics {
        let outputs = self.context.evaluate_network(size);
        let evaluation @ Evaluation { training, held_out, .. } = &*self.evaluate_features(size);
        if let Some(clip) = &self.clip_objective {
            return compute_clip_metrics(self, clip.as_ref(), evaluation);
        }
        let objective = self.params.to_objective();
        let agreement = ViewAgreement::new(training.outputs.view(), held_out.outputs.view());
        let mut metrics = Metrics::from([
            ("objective".into(), self.context.compute_objective(&objective, &outputs.held_out)),
            ("trainingObjective".into(), self.context.compute_objective(&objective, &outputs.training)),
            ("score".into(), self.compute_score(training.predictions(), held_out.predictions())),
            ("trainingScore".into(), self.compute_score(training.predictions(), training.predictions())),
            ("agreement".into(), agreement.compute_score()),
        ]);
        if !matches!(self.source, DataSource::Signals(_)) {
            let threshold = agreement.compute_permutation_threshold(&mut self.context.create_display_rng(1));
            metrics.insert("shuffled".into(), threshold);
        }
        if let DataSource::Table(table) = &self.source {
            let selection = &table.selection;
            metrics.insert("rows".into(), selection.table.row_count as f64);
            metrics.insert("rowsLeftOut".into(), selection.incomplete_row_count as f64);
            metrics.insert("outliers".into(), self.outlier_count as f64);
        }
        if let Some(RecordingSource { series, .. }) = self.source.get_recording() {
            metrics.insert("windowSize".into(), series.window.size as f64);
            metrics.insert("maxLag".into(), *series.lags.end() as f64);
        }
        if let Some(start_indices) = self.find_step_indices() {
            metrics.insert("changes".into(), agreement.compute_differenced_score(&start_indices));
        }
        metrics
    }

    async fn compute_test_metrics(&mut self) -> Metrics {
        match &self.source {
            DataSource::Table(source) => {
                (source.functions.compute_decoding_metrics)(Explorer { experiment: self, source })
            }
            DataSource::Digits if self.clip_objective.is_none() => {
                compute_imax_recalls(&self.context.evaluate_network(EvaluationSize::Full))
            }
            _ => Metrics::new(),
        }
    }

    async fn build_dashboard(&mut self, metrics: &Metrics) -> Dashboard {
        let evaluation = self.evaluate_features(EvaluationSize::Full);
        let build_results = if self.clip_objective.is_some() { build_clip_dashboard } else { build_results_dashboard };
        let mut dashboard = build_results(self, &evaluation, metrics, self.get_baselines());
        dashboard.panels.extend(build_input_panels(self, &evaluation));
        if let DataSource::Table(table) = &self.source {
            dashboard.panels.extend((table.functions.build_model_panels)(self, table));
        } else {
            let mut diagram = self.diagram.take().unwrap_or_else(|| create_diagram(self));
            dashboard.panels.push(build_network_panel(&mut diagram, &self.context));
            self.diagram = Some(diagram);
        }
        dashboard
    }

    fn sample_examples(&self, example_count: usize, rng: &mut Rng) -> Sample {
        if let Some(recording) = self.source.get_recording() {
            // `predict_batch` takes a series, so the rows are consecutive.
            let rows = recording.iter_rows(&recording.series.split.test).cycle();
            let rows = rows.skip(sample_index(rng, self.dataset.split.held_out.len())).take(example_count);
            let examples =
                rows.map(|row| (self.dataset.views[0].get_row(row).collect(), TrueValue::Vector(Vec::new())));
            let (inputs, ground_truth) = examples.unzip();
            return Sample { inputs, ground_truth };
        }
        let examples = (0..example_count).map(|_| {
            let (values, label) = self.sample_view_a(rng);
            // Built-in data has the precision of the network's inputs, as in every experiment.
            let is_table = matches!(self.source, DataSource::Table(_));
            let inputs =
                Vec::from_iter(values.into_iter().map(|value| if is_table { value } else { f64::from(value as f32) }));
            (inputs, label.map_or(TrueValue::Vector(Vec::new()), TrueValue::Scalar))
        });
        let (inputs, ground_truth) = examples.unzip();
        Sample { inputs, ground_truth }
    }

    /// Returns the first module's features for rows of view A. For a recording, the rows are one sequence.
    async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        // Only validates: the rows are standardised in `f64` below.
        stack_input_rows(rows, 1, self.dataset.views[0].feature_count())?;
        if let Some(recording) = self.source.get_recording().filter(|_| !rows.is_empty()) {
            let values = build_matrix((rows.len(), rows[0].len()), rows.concat());
            let features = recording.predict_series(&self.context, values.view());
            return Ok(features.outer_iter().map(|row| row.iter().copied().map(f64::from).collect()).collect());
        }
        let convert_to_features = self.fit_feature_transform();
        let mut predictions = Vec::with_capacity(rows.len());
        for batch in rows.chunks(MAX_EVALUATION_BATCH_SIZE) {
            let examples = batch.iter().map(|row| [row.clone(), Vec::new()]);
            let outputs = convert_to_features(self.compute_outputs(&Vec::from_iter(examples)));
            predictions.extend(split_into_rows(&outputs.slice(s![..1, .., ..]).to_owned()));
        }
        Ok(predictions)
    }

    /// The tensors `input.mean` and `input.scale` have shape `[view, input]`, padded with zeros. A run on a table also
    /// has `input.min` and `input.max`, of the same shape. A run on a recording has none of the four.
    async fn save_state(&self) -> Tensors {
        let stack_views = |values: [&[f64]; 2]| {
            let get_value = |(view_index, index): (usize, usize)| values[view_index].get(index).copied().unwrap_or(0.0);
            Array2::from_shape_fn((2, self.dataset.input_size()), get_value).into_dyn()
        };
        let [a, b] = self.dataset.views.each_ref().map(|view| &view.scaler);
        let mut tensors = self.context.save_state();
        if self.source.get_recording().is_some() {
            return tensors;
        }
        tensors.insert("input.mean".into(), stack_views([&a.mean, &b.mean]));
        tensors.insert("input.scale".into(), stack_views([&a.scale, &b.scale]));
        if matches!(self.source, DataSource::Table(_)) {
            for (end_index, name) in ["input.min", "input.max"].into_iter().enumerate() {
                let [a, b] = [a, b].map(|scaler| Vec::from_iter(scaler.bounds.iter().map(|bounds| bounds[end_index])));
                tensors.insert(name.into(), stack_views([&a, &b]));
            }
        }
        tensors
    }

    fn remove_unused_data(&self, user_inputs: &UserInputs) -> Option<(UserInputs, Values)> {
        let DataSource::Table(table) = &self.source else { return None };
        (table.functions.remove_unused_columns)(table, &self.params, user_inputs)
    }

    fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        self.context.restore_state(step, tensors)
    }

    fn list_exports(&self) -> Vec<Export> {
        let mut exports = vec![Export { name: FEATURES_FILE_NAME, label: "Download the features" }];
        if matches!(self.source, DataSource::Table(_)) {
            exports.push(Export { name: RANKING_FILE_NAME, label: "Column ranking" });
        }
        exports
    }

    fn export_file(&self, name: &str, user_inputs: &UserInputs) -> Option<Vec<u8>> {
        match (name, &self.source) {
            (FEATURES_FILE_NAME, _) => Some(write_features_csv(self, user_inputs)),
            (RANKING_FILE_NAME, DataSource::Table(table)) => Some((table.functions.write_ranking_csv)(self, table)),
            _ => None,
        }
    }
}
