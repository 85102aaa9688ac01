//! Trains one network for each objective in lockstep, and scores them beside linear CCA.

use std::rc::Rc;

use async_trait::async_trait;
use ndarray::{Array3, s};

use super::{
    methods::{IMAX, IMAX_INDEX, METHODS, format_formulas},
    params::{DatasetKind, DescendantsParams},
    views,
};
use crate::{
    datasets::{SyntheticDataset, dot_field::DotPatchDataset, dot_strips::DotStripDataset, transpose_inputs},
    error::{BoxedFuture, Error, Result},
    evaluation::{NeighbourCca, compute_canonical_correlation_range},
    interruption::is_interruptible,
    math::{
        random::Rng,
        statistics::{centre_rows, compute_centred_variance},
    },
    model::{BackendReport, TrainingConfig},
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{
            Dashboard, EvaluationSize, Experiment, MetricChart, Metrics, Sample, ScheduleStage, Tensors,
            split_into_rows, stack_input_rows,
        },
        experiments::common::{dot_patches::DotPatchParams, dot_strips::DotStripParams},
        network_task::{describe_low_objective, is_in_last_third},
        params::Settings,
        spec::RunOptions,
        training_context::TrainingContext,
    },
};

/// In nats.
const CONVERGENCE_THRESHOLD: f64 = 0.1;

/// Random dots with one latent variable or with two.
pub enum DotDataset {
    Strips(DotStripDataset),
    Patches(DotPatchDataset),
}

impl DotDataset {
    fn new(params: &DescendantsParams) -> Self {
        match params.dataset_kind {
            DatasetKind::Strips => {
                let DotPatchParams { blur_std, gap, is_monocular, is_coherent, .. } = params.patches;
                Self::Strips(DotStripParams { blur_std, gap, is_monocular, is_coherent, ..params.strips }.to_dataset())
            }
            DatasetKind::Patches => {
                let mut dataset = params.patches.to_dataset();
                // These patches are narrower than the strips', so they cannot overlap as far.
                dataset.gap = dataset.gap.max(1 - dataset.patch_size as isize);
                Self::Patches(dataset)
            }
        }
    }

    pub fn as_dataset(&self) -> &dyn SyntheticDataset {
        match self {
            Self::Strips(dataset) => dataset,
            Self::Patches(dataset) => dataset,
        }
    }
}

pub struct ObjectiveComparison {
    pub params: DescendantsParams,
    pub dataset: DotDataset,
    /// One for each method that trains a network, in the order of [`METHODS`].
    pub contexts: Vec<TrainingContext>,
    pub cca: NeighbourCca,
    cca_evaluation: Rc<Evaluation>,
}

impl ObjectiveComparison {
    /// Generates the data, initialises every network with the same weights, and fits linear CCA.
    pub fn create<'a>(settings: &'a Settings, options: &'a RunOptions) -> BoxedFuture<'a, Box<dyn Experiment>> {
        Box::pin(async move {
            let params: DescendantsParams = settings.to_params();
            let dataset = DotDataset::new(&params);
            let source = dataset.as_dataset();
            let mut contexts: Vec<TrainingContext> = Vec::new();
            for formula in format_formulas(&params) {
                let architecture = params.network.to_architecture(source.input_size(), source.latent_count());
                let mut config = TrainingConfig::new(architecture, vec![params.training.to_stage("Training", IMAX)]);
                if let Some(text) = formula {
                    config.set_last_objective_to_formula(&text).await?;
                }
                contexts.push(match contexts.first() {
                    Some(first) => first.clone_with_config(config).await,
                    None => {
                        TrainingContext::from_dataset(config, source, None, settings.seed(), options.backend).await?
                    }
                });
            }
            let Evaluation { size, training, held_out } = &*contexts[0].evaluate_network(EvaluationSize::Full);
            let cca = NeighbourCca::fit(transpose_inputs(&training.inputs).view(), source.latent_count());
            let [training, held_out] = [training, held_out].map(|set| EvaluatedSet {
                inputs: set.inputs.clone(),
                ground_truth: set.ground_truth.clone(),
                outputs: cca.compute_outputs(transpose_inputs(&set.inputs).view()),
            });
            let cca_evaluation = Rc::new(Evaluation { size: *size, training, held_out });
            Ok(Box::new(Self { params, dataset, contexts, cca, cca_evaluation }) as Box<dyn Experiment>)
        })
    }

    /// The network behind the metrics `objective` and `score`, and behind `predict`.
    pub fn imax_context(&self) -> &TrainingContext {
        &self.contexts[IMAX_INDEX]
    }

    /// Returns the current outputs of `METHODS[method_index]`.
    pub fn evaluate_method(&self, method_index: usize) -> Rc<Evaluation> {
        match self.contexts.get(method_index) {
            Some(context) => context.evaluate_network(EvaluationSize::Full),
            None => self.cca_evaluation.clone(),
        }
    }
}

#[async_trait(?Send)]
impl Experiment for ObjectiveComparison {
    fn get_schedule(&self) -> Vec<ScheduleStage> {
        self.contexts[0].get_schedule()
    }

    /// The networks' steps differ only after one has diverged.
    fn step(&self) -> usize {
        self.contexts.iter().map(|context| context.trainer.step()).min().expect("there is at least one network")
    }

    fn backend_report(&self) -> BackendReport {
        self.contexts[0].trainer.get_backend_report()
    }

    fn set_test_parameters(&mut self, settings: &Settings) {
        self.params = settings.to_params();
    }

    async fn train_steps(&mut self, max_step_count: usize) -> Result<()> {
        let step = self.step();
        let state = if is_interruptible() { self.save_state().await } else { Tensors::new() };
        for TrainingContext { trainer, .. } in &mut self.contexts {
            match trainer.train_steps((step + max_step_count).saturating_sub(trainer.step())).await {
                // The networks before this one have already taken the step.
                Err(Error::Interrupted) => return self.restore_state(step, &state).and(Err(Error::Interrupted)),
                result => result?,
            }
        }
        Ok(())
    }

    async fn compute_metrics(&mut self, _: EvaluationSize) -> Metrics {
        let imax_evaluation = self.evaluate_method(IMAX_INDEX);
        let mut metrics = self.imax_context().compute_objective_metrics(&imax_evaluation);
        for (method_index, method) in METHODS.iter().enumerate() {
            let Evaluation { training, held_out, .. } = &*self.evaluate_method(method_index);
            metrics.insert(method.format_metric_key("Score"), compute_score(training, held_out));
            metrics.insert(method.format_metric_key("Spread"), compute_output_std(&held_out.outputs));
        }
        metrics.insert("score".into(), metrics[&METHODS[IMAX_INDEX].format_metric_key("Score")]);
        metrics.insert("trainingScore".into(), compute_score(&imax_evaluation.training, &imax_evaluation.training));
        metrics
    }

    async fn build_dashboard(&mut self, metrics: &Metrics) -> Dashboard {
        views::build_dashboard(self, metrics)
    }

    /// Only Imax is checked, since its objective and score are the run's.
    fn describe_failure(&self, metrics: &Metrics) -> Option<String> {
        describe_low_objective(metrics, CONVERGENCE_THRESHOLD).filter(|_| is_in_last_third(self.imax_context()))
    }

    fn list_metric_charts(&self) -> Vec<MetricChart> {
        views::list_metric_charts()
    }

    fn sample_examples(&self, example_count: usize, rng: &mut Rng) -> Sample {
        self.dataset.as_dataset().sample_batch(example_count, 1, rng).into()
    }

    async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let context = self.imax_context();
        Ok(split_into_rows(&context.predict_batch(stack_input_rows(rows, 1, context.architecture().input_size())?)))
    }

    async fn save_state(&self) -> Tensors {
        let mut tensors = Tensors::new();
        for (context, method) in self.contexts.iter().zip(&METHODS) {
            tensors.extend(
                context.save_state().into_iter().map(|(name, tensor)| (format!("{}.{name}", method.id), tensor)),
            );
        }
        tensors
    }

    fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        for (context, method) in self.contexts.iter_mut().zip(&METHODS) {
            let prefix = format!("{}.", method.id);
            let method_tensors =
                tensors.iter().filter_map(|(name, tensor)| Some((name.strip_prefix(&prefix)?.into(), tensor.clone())));
            context.restore_state(step, &method_tensors.collect())?;
        }
        Ok(())
    }
}

/// Returns the smallest canonical correlation with the ground truth on `scored_set`, with CCA fitted on `training_set`.
fn compute_score(training_set: &EvaluatedSet, scored_set: &EvaluatedSet) -> f64 {
    compute_canonical_correlation_range(training_set.predictions(), scored_set.predictions())[0]
}

/// Returns the root mean variance of the first module's `outputs[module, output, example]`.
fn compute_output_std(outputs: &Array3<f64>) -> f64 {
    let centred = centre_rows(outputs.slice(s![0, .., ..]).to_owned());
    (centred.outer_iter().map(compute_centred_variance).sum::<f64>() / centred.nrows() as f64).sqrt()
}
