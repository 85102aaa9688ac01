//! Drives the trials of a race, and turns their evaluations into metrics.

use std::{cell::RefCell, rc::Rc};

use async_trait::async_trait;

use super::{
    evaluation::Evaluation,
    keys::{LOSS_KEYS, METHOD_KEYS, PROBE_KEYS, RANK_KEYS, SPREAD_KEYS, UNTRAINED_KEYS, format_term_key},
    params::{ObjectivesParams, TrialSpec},
    trial::Trial,
    trial_group::TrialGroup,
    trial_images::TrialImages,
    views::{Baselines, RaceState},
};
use crate::{
    error::{BoxedFuture, Error, Result},
    fitting::ModelConfig,
    math::random::Rng,
    model::{BackendChoice, BackendReport},
    playground::{
        experiment::{Dashboard, EvaluationSize, Experiment, MetricChart, Metrics, Sample, ScheduleStage, Tensors},
        experiments::common::images::{
            augmentation_params::list_augmentations,
            examples::{encode_rows, sample_images},
            image_set::ImageSet,
            pairs_panel::build_pairs_panel,
            scores::{compute_chance_accuracy, flatten_pixels},
        },
        params::Settings,
        spec::RunOptions,
    },
};

const HISTORY_POINT_COUNT: usize = 20;

pub struct ObjectivesExperiment {
    params: ObjectivesParams,
    images: ImageSet,
    /// In the order of `trials`.
    specs: Vec<TrialSpec>,
    /// Saving and predicting take `&self`, and must fetch the trials' states from their workers.
    trials: RefCell<TrialGroup>,
    /// `None` without labels.
    baselines: Option<Baselines>,
}

#[expect(clippy::await_holding_refcell_ref, reason = "a run awaits each call of its experiment before the next")]
impl ObjectivesExperiment {
    /// Loads the images, and initialises and evaluates each trial's network.
    pub fn create<'a>(settings: &'a Settings, options: &'a RunOptions) -> BoxedFuture<'a, Box<dyn Experiment>> {
        Box::pin(async move {
            let (params, seed): (ObjectivesParams, _) = (settings.to_params(), settings.seed());
            let specs = params.list_trials();
            if specs.is_empty() {
                return Err(Error::InvalidParameter {
                    name: METHOD_KEYS[0].into(),
                    expected: "a method if there is no other method and no formula".into(),
                    actual: "\"none\"".into(),
                });
            }
            let images = ImageSet::load(&params.image_set, seed, options).await?;
            let trial_images = Rc::new(TrialImages::new(&images));
            let backend = match options.backend {
                BackendChoice::Auto if options.worker_pool.is_some() => BackendChoice::AutoParallel(specs.len()),
                backend => backend,
            };
            let mut shared_config = ModelConfig {
                augmentations: Some(list_augmentations(&params.augmentations, images.image_shape()[2])),
                learning_rate: Some(params.learning_rate),
                ..params.training.to_model_config(seed, backend)
            };
            let mut trials = Vec::new();
            for spec in &specs {
                let trial = Trial::create(spec.setup.to_model_config(&shared_config), trial_images.clone()).await?;
                // A run reports and saves one back end, so the first trial selects it for all.
                shared_config.backend = Some(trial.trainer.get_backend_report().kind.into());
                trials.push(trial);
            }
            let mut trials = TrialGroup::new(trials, options.worker_pool.clone());
            let [reference, held_out] =
                [&trial_images.reference, &trial_images.held_out].map(|images| flatten_pixels(images.view()));
            trials.evaluate_trials().await?;
            let untrained = Vec::from_iter(trials.list_evaluations().iter().flat_map(|trial| trial.probe_accuracy));
            let baselines = trial_images.labels.score_probe(&reference, &held_out).map(|pixels| Baselines {
                pixels,
                untrained,
                chance: compute_chance_accuracy(&images),
            });
            Ok(Box::new(Self { params, images, specs, trials: trials.into(), baselines }) as Box<dyn Experiment>)
        })
    }

    /// Evaluates the trials, unless that has been done at this step, and passes the race and its trials to `read`.
    async fn read_race<T>(&self, read: impl FnOnce(RaceState, &TrialGroup) -> Result<T>) -> Result<T> {
        let mut trials = self.trials.borrow_mut();
        trials.evaluate_trials().await?;
        read(self.describe_race(&trials), &trials)
    }

    /// The state has no trials unless they have been evaluated.
    fn describe_race<'a>(&'a self, trials: &'a TrialGroup) -> RaceState<'a> {
        let evaluations = trials.list_evaluations();
        let is_finished = trials.step() >= self.params.training.step_count;
        let formula_evaluation = evaluations.last().filter(|_| !self.params.formula_trial.formula.is_empty());
        let pixels_accuracy = self.baselines.as_ref().map(|baselines| baselines.pixels);
        RaceState {
            grade: formula_evaluation
                .and_then(|evaluation| self.params.exercise.grade_trial(evaluation, pixels_accuracy, is_finished)),
            trials: self.specs.iter().zip(evaluations).collect(),
            images: &self.images,
            baselines: self.baselines.as_ref(),
            step: trials.step(),
        }
    }
}

#[async_trait(?Send)]
impl Experiment for ObjectivesExperiment {
    fn get_schedule(&self) -> Vec<ScheduleStage> {
        vec![ScheduleStage { name: "Training", step_count: self.params.training.step_count }]
    }

    fn step(&self) -> usize {
        self.trials.borrow().step()
    }

    fn backend_report(&self) -> BackendReport {
        self.trials.borrow().get_trial(0).trainer.get_backend_report()
    }

    fn set_test_parameters(&mut self, _settings: &Settings) {}

    async fn train_steps(&mut self, max_step_count: usize) -> Result<()> {
        self.trials.get_mut().train_steps(max_step_count).await
    }

    async fn compute_metrics(&mut self, _size: EvaluationSize) -> Metrics {
        let not_finite = |_| ["objective", "score"].map(|key| (key.into(), f64::NAN)).into();
        self.read_race(|race, _| Ok(collect_metrics(&race))).await.unwrap_or_else(not_finite)
    }

    /// The baselines, which are constant, and so need no history.
    async fn compute_test_metrics(&mut self) -> Metrics {
        let Some(Baselines { pixels, untrained, chance }) = &self.baselines else { return Metrics::new() };
        let untrained_keys = self.specs.iter().map(|spec| UNTRAINED_KEYS[spec.slot]);
        let baselines = untrained_keys.zip(untrained).chain([("pixelsProbe", pixels), ("chance", chance)]);
        baselines.map(|(key, &value)| (key.into(), value)).collect()
    }

    async fn build_dashboard(&mut self, _metrics: &Metrics) -> Dashboard {
        let dashboard = self.read_race(|race, trials| {
            let mut dashboard = race.build_dashboard();
            dashboard.panels.push(build_pairs_panel(race.images, &trials.get_trial(0).trainer, race.step)?);
            Ok(dashboard)
        });
        dashboard.await.unwrap_or_else(|error| Dashboard { warning: Some(error.to_string()), ..Dashboard::default() })
    }

    fn list_metric_charts(&self) -> Vec<MetricChart> {
        self.describe_race(&self.trials.borrow()).list_charts()
    }

    fn sample_examples(&self, example_count: usize, rng: &mut Rng) -> Sample {
        sample_images(&self.images, example_count, rng)
    }

    /// Returns each image's embedding in the last trial.
    async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let predictions = self.read_race(|race, trials| {
            let Trial { trainer, images, .. } = trials.get_trial(self.specs.len() - 1);
            encode_rows(&trainer.preview_model(images.reference.view())?, race.images, rows)
        });
        predictions.await
    }

    /// Each trial's tensors have the prefix of its slot. A diverged run is rolled back before it is saved.
    async fn save_state(&self) -> Tensors {
        let tensors = self.read_race(|_, trials| {
            Ok(Tensors::from_iter(self.specs.iter().enumerate().flat_map(|(index, spec)| {
                let state = trials.get_trial(index).trainer.save_state().into_iter();
                state.map(|(name, tensor)| (format!("{}.{name}", METHOD_KEYS[spec.slot]), tensor))
            })))
        });
        tensors.await.unwrap_or_default()
    }

    fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        let states = self.specs.iter().map(|spec| {
            let prefix = format!("{}.", METHOD_KEYS[spec.slot]);
            let entries = tensors.iter().filter_map(|(name, tensor)| Some((name.strip_prefix(&prefix)?, tensor)));
            entries.map(|(name, tensor)| (name.into(), tensor.clone())).collect()
        });
        self.trials.get_mut().restore_states(step, states)
    }

    fn describe_failure(&self, metrics: &Metrics) -> Option<String> {
        let pixels = self.baselines.as_ref()?.pixels;
        let is_no_better = |spec: &TrialSpec| metrics.get(PROBE_KEYS[spec.slot]).is_some_and(|&probe| probe < pixels);
        // An exercise has its own verdict.
        let has_failed = self.step() >= self.params.training.step_count
            && !metrics.contains_key("passed")
            && self.specs.iter().all(is_no_better);
        has_failed.then(|| "Every lane's probe is below that of raw pixels.".into())
    }

    fn find_non_finite_term(&self) -> Option<String> {
        self.trials.borrow().find_non_finite_term()
    }

    /// Only the last trial can be the user's.
    async fn find_term_with_non_finite_gradient(&mut self) -> Option<String> {
        let trials = self.trials.get_mut();
        trials.evaluate_trials().await.ok()?;
        let term_names = trials.list_evaluations().last()?.terms.iter().map(|(name, _)| name.clone()).collect();
        trials.get_trial(self.specs.len() - 1).find_term_with_non_finite_gradient(term_names).await
    }

    fn learns_gradually(&self) -> bool {
        true
    }

    fn history_point_count(&self) -> usize {
        HISTORY_POINT_COUNT
    }
}

/// `score` and `objective` are those of the user's formula if there is one, and otherwise the mean over the trials.
fn collect_metrics(race: &RaceState) -> Metrics {
    let mut metrics = Metrics::new();
    let get_loss = |evaluation: &Evaluation| evaluation.loss.unwrap_or(f64::NAN);
    for &(&TrialSpec { slot, .. }, evaluation) in &race.trials {
        metrics.extend(evaluation.probe_accuracy.map(|accuracy| (PROBE_KEYS[slot].into(), accuracy)));
        metrics.insert(RANK_KEYS[slot].into(), evaluation.compute_effective_rank());
        metrics.insert(SPREAD_KEYS[slot].into(), evaluation.compute_spread());
        metrics.extend(evaluation.loss.map(|loss| (LOSS_KEYS[slot].into(), loss)));
        metrics
            .extend(evaluation.terms.iter().filter_map(|(name, value)| Some((format_term_key(slot, name), (*value)?))));
    }
    let compute_score = |index: usize| {
        let evaluation = race.trials[index].1;
        evaluation.probe_accuracy.unwrap_or_else(|| evaluation.compute_effective_rank())
    };
    metrics.insert("score".into(), race.average_scored_trials(compute_score));
    metrics.insert("objective".into(), -race.average_scored_trials(|index| get_loss(race.trials[index].1)));
    metrics.extend(race.grade.as_ref().map(|grade| ("passed".into(), grade.is_passed().into())));
    metrics
}
