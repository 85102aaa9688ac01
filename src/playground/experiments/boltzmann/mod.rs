//! Contrastive clamping finds the shift, and settling fills in a blank module (Becker, chapter 6 and appendix D).

mod params;
mod published;
mod tables;
mod views;

use ndarray::{Array3, s};
use params::{BoltzmannParams, NegativeKind, PatternKind};
use rand::RngExt;
use tables::MeasuredTables;

use super::common::{binary_shifts::create_shift_classes, clustering::ClassSet, network_params::OptimiserKind};
use crate::{
    datasets::{
        SyntheticDataset,
        cross_over::{CrossOverDataset, ShiftPatternDataset},
        shifts::BinaryShiftDataset,
    },
    error::{Error, Result},
    evaluation::ClusterAssignment,
    math::{
        linalg::{build_matrix, get_contiguous_slice, get_contiguous_slice_mut},
        statistics::find_argmax,
        vectors::compute_sum,
    },
    model::TrainingConfig,
    objectives::{
        Imax,
        boltzmann::{BoltzmannMachine, MeanFieldConfig},
        contrastive_clamping::{ContrastiveClamping, NegativeSource},
    },
    playground::{
        evaluation_set::{EvaluatedSet, Evaluation},
        experiment::{Dashboard, EvaluationSize, Metrics},
        network_task::{NetworkExperiment, NetworkTask},
        params::Parameters,
        spec::{ExperimentSpec, Paper},
        training_context::TrainingContext,
    },
};

/// The thesis's initial value of every lateral weight.
const INITIAL_LATERAL_WEIGHT: f64 = 0.1;
/// The limit on module state updates in one evaluation of the objective: about one second of work.
const MAX_STATE_UPDATE_COUNT: u64 = 10_000_000;

pub fn create_spec() -> ExperimentSpec {
    let paper = Paper::new("Becker 1992, chapter 6 and appendix D", params::DEPARTURES);
    let paper = paper.with_figure("Accuracy of filling in a blank module", "default", "filledIn", None);
    ExperimentSpec {
        id: "boltzmann",
        title: "Boltzmann",
        chapter: "Space",
        summary: "Linked modules learn what belongs together. Blank one, and the rest fill it in.",
        params: BoltzmannParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: Vec::new(),
        paper: tables::add_published_figures(paper),
        create: NetworkExperiment::<BoltzmannTask>::create,
    }
}

/// The modules' outputs are the feed-forward inputs of a Boltzmann machine, whose lateral weights are the head.
struct BoltzmannTask {
    positive_dataset: ShiftPatternDataset,
    /// Replaces `positive_dataset` in training if the negative examples are part of the data.
    cross_over_dataset: Option<CrossOverDataset>,
    /// One class, and one output unit, for each shift.
    classes: ClassSet,
    objective: ContrastiveClamping,
    /// Used to fill in a blank module, whether or not training settles.
    mean_field: MeanFieldConfig,
    module_count: usize,
    has_uniform_initial_weights: bool,
}

impl NetworkTask for BoltzmannTask {
    type Params = BoltzmannParams;
    type ViewCache = views::ViewCache;

    const SUBSET_PATCH_COUNT: Option<usize> = Some(4400);

    fn new(params: &BoltzmannParams, _seed: u32) -> Result<Self> {
        let shifts = BinaryShiftDataset::get_shift_values(params.shift_count);
        let positive_dataset = ShiftPatternDataset {
            shift_dataset: BinaryShiftDataset {
                shifts,
                density: 1.0 / 3.0,
                has_wrap_around: false,
                is_coherent: params.is_coherent,
                is_monocular: false,
            },
            is_single_dot: params.pattern_kind == PatternKind::SingleDot,
        };
        let (negative_source, cross_over_dataset) = match params.negative_kind {
            NegativeKind::Sampled => {
                (NegativeSource::Sampled { negatives_per_positive: params.negatives_per_positive }, None)
            }
            NegativeKind::None => (NegativeSource::Sampled { negatives_per_positive: 0 }, None),
            NegativeKind::CrossOver => {
                let dataset = CrossOverDataset(positive_dataset.clone());
                (
                    NegativeSource::Dataset { positive_example_stride: dataset.get_positive_example_stride() },
                    Some(dataset),
                )
            }
        };
        let mean_field = params.to_mean_field_config();
        let objective = ContrastiveClamping {
            negative_source,
            temperature: params.temperature,
            mean_field: params.is_settling_in_training.then_some(mean_field),
            is_centred: params.is_centred,
        };
        check_step_cost(params, &objective)?;
        Ok(Self {
            positive_dataset,
            cross_over_dataset,
            classes: create_shift_classes(shifts, shifts.len()),
            objective,
            mean_field,
            module_count: params.network.module_count,
            has_uniform_initial_weights: params.has_uniform_initial_weights,
        })
    }

    fn dataset(&self) -> &dyn SyntheticDataset {
        self.cross_over_dataset.as_ref().map_or(&self.positive_dataset, |dataset| dataset)
    }

    /// Sampled examples must be independent, and those of a cross-over batch are not.
    fn create_test_dataset(&self, _: &BoltzmannParams) -> Option<Box<dyn SyntheticDataset>> {
        Some(Box::new(self.positive_dataset.clone()))
    }

    fn create_training_config(&self, params: &BoltzmannParams) -> TrainingConfig {
        let unit_count = self.classes.output_size;
        let architecture = params.network.to_architecture(self.positive_dataset.input_size(), unit_count);
        let lateral_matrix = Vec::from_iter((0..unit_count * unit_count).map(|index| {
            let is_diagonal = index / unit_count == index % unit_count;
            INITIAL_LATERAL_WEIGHT + params.lateral_diagonal_offset * f64::from(is_diagonal)
        }));
        let matrix_count = if architecture.has_shared_weights { 1 } else { architecture.module_count - 1 };
        TrainingConfig {
            initial_head: lateral_matrix.repeat(matrix_count),
            use_f64: params.use_f64,
            standardise_inputs: params.is_standardised,
            ..TrainingConfig::new(architecture, vec![params.training.to_stage("Contrastive clamping", self.objective)])
        }
    }

    fn begin_stage(&self, _: &str, context: &mut TrainingContext) {
        if self.has_uniform_initial_weights {
            let mut rng = context.create_transition_rng();
            context.update_weights(|_, weights, _| weights.fill_with(|| rng.random::<f64>() - 0.5));
        }
    }

    fn fit_scorer(&self, _: &TrainingContext, evaluation: &Evaluation) -> impl Fn(&EvaluatedSet) -> f64 {
        let assignment = self.fit_assignment(evaluation);
        move |set| assignment.compute_accuracy(set.pair_with_ground_truth(&self.compute_logits(set, evaluation)))
    }

    fn compute_extra_metrics(&self, context: &TrainingContext, evaluation: &Evaluation) -> Metrics {
        let mut metrics = Metrics::from([("filledIn".into(), self.compute_fill_in_accuracy(context, evaluation))]);
        if self.cross_over_dataset.is_some() {
            metrics.extend(MeasuredTables::from_evaluation(self, evaluation).compute_metrics());
        }
        metrics
    }

    /// With sampled negatives, this is the maximum of the objective if two shifts share one unit.
    fn get_convergence_threshold(&self) -> f64 {
        let negative_count = self.objective.negative_source.count_sampled_negatives() as f64;
        // If a unit wins on `fraction` of the examples, it also wins in every module of some negatives by chance.
        let compute_max_objective = |fraction: f64| {
            let coincidence_probability = fraction.powf(self.module_count as f64 - 1.0);
            ((1.0 + negative_count) / (1.0 + negative_count * coincidence_probability)).ln()
        };
        let class_fraction = 1.0 / self.classes.output_size as f64;
        let merged_fraction = 2.0 * class_fraction;
        let merged_objective = merged_fraction * compute_max_objective(merged_fraction)
            + (1.0 - merged_fraction) * compute_max_objective(class_fraction);
        merged_objective.min(0.8 * compute_max_objective(class_fraction)).max(0.05)
    }

    fn postprocess_outputs(&self, context: &TrainingContext, outputs: Array3<f64>) -> Array3<f64> {
        self.compute_feed_forward_states(&self.centre_outputs(
            outputs,
            0,
            &context.evaluate_network(EvaluationSize::Full),
        ))
    }

    fn create_view_cache(&self, context: &TrainingContext, params: &BoltzmannParams) -> views::ViewCache {
        views::ViewCache::new(self, context, params)
    }

    fn build_dashboard(
        &self,
        context: &TrainingContext,
        evaluation: &Evaluation,
        cache: &mut views::ViewCache,
        params: &BoltzmannParams,
    ) -> Dashboard {
        views::build_dashboard(self, context, evaluation, cache, params)
    }
}

impl BoltzmannTask {
    /// Returns the machine with the current lateral weights, for batches of `example_count` examples.
    fn create_machine<'a>(&self, context: &'a TrainingContext, example_count: usize) -> BoltzmannMachine<'a> {
        self.objective.create_machine(context.head(), self.classes.output_size, example_count)
    }

    /// Converts `outputs[module, unit, example]`, of the modules from `first_module_index` on, to logits: the machine's
    /// feed-forward inputs. If the objective is centred, each unit's mean over `evaluation.training` is subtracted, so
    /// that a prediction does not depend on the rest of its batch.
    fn centre_outputs(
        &self,
        mut outputs: Array3<f64>,
        first_module_index: usize,
        evaluation: &Evaluation,
    ) -> Array3<f64> {
        if !self.objective.is_centred {
            return outputs;
        }
        let (_, unit_count, training_count) = evaluation.training.outputs.dim();
        let training_outputs = get_contiguous_slice(evaluation.training.outputs.view());
        let training_rows = training_outputs.chunks_exact(training_count).skip(first_module_index * unit_count);
        let row_length = outputs.dim().2.max(1);
        let rows = get_contiguous_slice_mut(&mut outputs).chunks_exact_mut(row_length);
        for (row, training_row) in rows.zip(training_rows) {
            let mean = compute_sum(training_row) / training_count as f64;
            row.iter_mut().for_each(|output| *output -= mean);
        }
        outputs
    }

    /// Returns the logits `[module, unit, example]` of the examples in `set`.
    fn compute_logits(&self, set: &EvaluatedSet, evaluation: &Evaluation) -> Array3<f64> {
        self.centre_outputs(set.outputs.clone(), 0, evaluation)
    }

    /// Returns each module's softmax of `logits[module, unit, example]`: its state without lateral input.
    fn compute_feed_forward_states(&self, logits: &Array3<f64>) -> Array3<f64> {
        Imax::compute_probabilities(logits.mapv(|logit| logit / self.objective.temperature).view())
    }

    /// Matches output units to shifts, on the training examples.
    fn fit_assignment(&self, evaluation: &Evaluation) -> ClusterAssignment {
        let logits = self.compute_logits(&evaluation.training, evaluation);
        ClusterAssignment::fit(evaluation.training.pair_with_ground_truth(&logits), &self.classes.values)
    }

    /// Returns the fraction of positive held-out examples in which a blank module settles on the true shift. The blank
    /// module cycles from one example to the next.
    fn compute_fill_in_accuracy(&self, context: &TrainingContext, evaluation: &Evaluation) -> f64 {
        let held_out = &evaluation.held_out;
        let (module_count, unit_count, example_count) = held_out.outputs.dim();
        let positive_indices = (0..example_count).filter(|&index| self.objective.negative_source.is_positive(index));
        let blanks = Vec::from_iter(positive_indices.zip((0..module_count).cycle()));

        let mut logits = self.compute_logits(held_out, evaluation);
        for &(example_index, module_index) in &blanks {
            (0..unit_count).for_each(|unit_index| logits[[module_index, unit_index, example_index]] = 0.0);
        }
        let machine = self.create_machine(context, example_count);
        let states = machine.compute_states(&get_contiguous_slice(logits.view()), Some(self.mean_field));
        let states = build_matrix((module_count * unit_count, example_count), states);

        let assignment = self.fit_assignment(evaluation);
        let is_correct = |&&(example_index, module_index): &&(usize, usize)| {
            let unit_range = module_index * unit_count..(module_index + 1) * unit_count;
            let winner = find_argmax(states.slice(s![unit_range, example_index]));
            let predicted_shift = self.classes.values[assignment.get_class_index(module_index, winner)];
            predicted_shift == held_out.ground_truth[[module_index, 0, example_index]]
        };
        blanks.iter().filter(is_correct).count() as f64 / blanks.len() as f64
    }
}

/// Fails if one evaluation of `objective` would exceed [`MAX_STATE_UPDATE_COUNT`].
fn check_step_cost(params: &BoltzmannParams, objective: &ContrastiveClamping) -> Result<()> {
    let (batch_size, batch_size_key) = match params.training.optimiser {
        OptimiserKind::Adam => (params.training.batch_size, "batch"),
        _ => (params.training.example_count, "cases"),
    };
    let clamped_count = batch_size * (1 + objective.negative_source.count_sampled_negatives());
    let iteration_count = objective.mean_field.map_or(1, |config| config.iteration_count);
    let update_count = (clamped_count * params.network.module_count) as u64 * iteration_count as u64;
    if update_count <= MAX_STATE_UPDATE_COUNT {
        return Ok(());
    }
    Err(Error::TooLarge(format!(
        "a step would settle {} million states, and the limit is {}. Lower {batch_size_key}, modules or rounds",
        update_count.div_ceil(1_000_000),
        MAX_STATE_UPDATE_COUNT / 1_000_000
    )))
}
