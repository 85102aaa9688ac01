//! An inertial prior finds the sub-automata behind a sequence of symbols (Dean, sections 5 and 5.1).

mod kappa_sweep;
mod params;
mod scoring;
mod views;

use std::future::ready;

use async_trait::async_trait;
use kappa_sweep::KappaSweep;
use params::AutomatonParams;
use scoring::{HeldOutSequences, LevelOutputs, SequencePair, Target};

use crate::{
    datasets::automata::{LabelledSequence, StochasticAutomaton},
    error::{Error, Result},
    hierarchy::{MarkovOrder, StateDict, SuffixAutomaton, SymbolLevel, sampling},
    math::random::{Purpose, Rng, create_rng, sample_index},
    model::BackendReport,
    playground::{
        experiment::{Dashboard, EvaluationSize, Experiment, Metrics, Sample, ScheduleStage, Tensors, TrueValue},
        hierarchy_task::{LEVEL_NAMES, convert_to_state_dict, convert_to_tensors, create_cpu_backend_report},
        params::{Parameters, Settings},
        spec::{ExperimentSpec, Paper},
    },
};

/// Time steps in each held-out sequence, with one level and with two.
const HELD_OUT_LENGTHS: [usize; 2] = [5000, 50_000];
/// Time steps in each sampled example, with one level and with two.
const EXAMPLE_LENGTHS: [usize; 2] = [20, 500];
/// The prefix of each level's tensors in a saved run.
const TENSOR_PREFIXES: [&str; 2] = ["level1", "level2"];
/// A finished run whose log-likelihood gain, in nats per state, is below this has failed.
const MIN_LIKELIHOOD_GAIN: f64 = 0.01;

pub fn create_spec() -> ExperimentSpec {
    let paper = Paper::new("Dean 2006, sections 5 and 5.1", params::DEPARTURES);
    ExperimentSpec {
        id: "automaton",
        title: "Automaton",
        chapter: "Time",
        summary: "Symbols flicker, but their causes last. Expecting that is enough to find the causes.",
        params: AutomatonParams::declare().into_params(),
        presets: params::create_presets(),
        inputs: Vec::new(),
        paper: paper.with_figure("Time steps between level two's samples", "twoLevel", "interval", None),
        create: |settings, _| {
            let experiment = AutomatonExperiment::new(settings.to_params(), settings.seed());
            Box::pin(ready(Ok(Box::new(experiment) as Box<dyn Experiment>)))
        },
    }
}

/// Trains one or two levels in turn. A step is one EM iteration.
struct AutomatonExperiment {
    params: AutomatonParams,
    seed: u32,
    automaton: StochasticAutomaton,
    training_symbols: Vec<u32>,
    held_out: HeldOutSequences,
    bayes_accuracy: f64,
    step: usize,
    /// The levels that have been initialised. The last is the one in training.
    levels: Vec<SymbolLevel>,
    /// `(frequency, cumulative fraction of power)` of level one's beliefs. Empty until level two is initialised.
    belief_spectrum: Vec<(f64, f64)>,
    /// The held-out outputs of the first levels. A level's entry is dropped when it is trained.
    cached_outputs: Vec<LevelOutputs>,
    kappa_sweep: KappaSweep,
}

impl AutomatonExperiment {
    fn new(params: AutomatonParams, seed: u32) -> Self {
        let automaton = params.to_automaton();
        let mut rng = create_rng(seed, Purpose::Training, 0);
        let mut symbols = automaton.sample_sequence(params.get_training_length(), &mut rng).symbols;
        if params.is_shuffled {
            (1..symbols.len()).for_each(|index| symbols.swap(index, sample_index(&mut rng, index + 1)));
        }
        let contexts = match params.order {
            MarkovOrder::Variable => SymbolLevel::learn_contexts(&symbols, automaton.get_symbol_count()),
            _ => SuffixAutomaton::new_first_order(automaton.get_symbol_count()),
        };
        let config = params.to_clustering_config(0);
        let level = SymbolLevel::new(&symbols, contexts, 1, config, create_rng(seed, Purpose::Weights, 0));
        let held_out = HeldOutSequences::sample(&automaton, HELD_OUT_LENGTHS[params.count_levels() - 1], seed);
        Self {
            bayes_accuracy: held_out.compute_bayes_accuracy(&automaton),
            params,
            seed,
            automaton,
            training_symbols: symbols,
            held_out,
            step: 0,
            levels: vec![level],
            belief_spectrum: Vec::new(),
            cached_outputs: Vec::new(),
            kappa_sweep: KappaSweep::default(),
        }
    }

    /// Once level one has finished, initialises level two on its outputs, if there is to be a level two.
    fn initialise_second_level_if_due(&mut self) {
        if self.levels.len() == self.params.count_levels() || self.step < self.params.em_iteration_count {
            return;
        }
        let beliefs = self.levels[0].infer_beliefs(&self.training_symbols);
        self.belief_spectrum = sampling::compute_cumulative_power(&beliefs);
        let sampling_interval =
            if self.params.has_subsampling { sampling::compute_sampling_interval(&self.belief_spectrum) } else { 1 };
        self.levels.push(SymbolLevel::new(
            &SymbolLevel::convert_to_symbols(&beliefs),
            SuffixAutomaton::new_first_order(beliefs.column_count + 1),
            sampling_interval,
            self.params.to_clustering_config(1),
            create_rng(self.seed, Purpose::Weights, 1),
        ));
    }

    fn is_finished(&self) -> bool {
        self.step >= self.params.count_levels() * self.params.em_iteration_count
    }

    /// Returns the index of the level in training.
    fn get_active_level_index(&self) -> usize {
        self.levels.len() - 1
    }

    /// Returns the held-out inputs of the level at `level_index`. The outputs of the level below must be cached.
    fn get_held_out_inputs(&self, level_index: usize) -> &SequencePair<u32> {
        if level_index == 0 { &self.held_out.symbols } else { &self.cached_outputs[level_index - 1].symbols }
    }

    /// Infers the held-out outputs of every level that has none cached.
    fn update_cached_outputs(&mut self) {
        for level_index in self.cached_outputs.len()..self.levels.len() {
            let outputs = LevelOutputs::infer(&self.levels[level_index], self.get_held_out_inputs(level_index));
            self.cached_outputs.push(outputs);
        }
    }

    /// Validates a `row` passed to `predict` and converts it to symbols. `row_index` is for error messages.
    fn parse_symbols(&self, row: &[f64], row_index: usize) -> Result<Vec<u32>> {
        if row.is_empty() {
            return Err(Error::InvalidInput(format!("row {row_index} has no symbols")));
        }
        let max_symbol = self.automaton.get_symbol_count() - 1;
        if let Some(value) =
            row.iter().find(|value| value.fract() != 0.0 || !(1.0..=max_symbol as f64).contains(*value))
        {
            let reason = format!("row {row_index} holds {value}, and a symbol is an integer from 1 to {max_symbol}");
            return Err(Error::InvalidInput(reason));
        }
        Ok(row.iter().map(|&value| value as u32).collect())
    }
}

#[async_trait(?Send)]
impl Experiment for AutomatonExperiment {
    fn get_schedule(&self) -> Vec<ScheduleStage> {
        let names = &LEVEL_NAMES[..self.params.count_levels()];
        names.iter().map(|&name| ScheduleStage { name, step_count: self.params.em_iteration_count }).collect()
    }

    fn step(&self) -> usize {
        self.step
    }

    fn backend_report(&self) -> BackendReport {
        create_cpu_backend_report()
    }

    fn set_test_parameters(&mut self, settings: &Settings) {
        self.params = settings.to_params();
    }

    async fn train_steps(&mut self, _max_step_count: usize) -> Result<()> {
        let level_index = self.get_active_level_index();
        self.levels[level_index].run_em_iteration();
        self.cached_outputs.truncate(level_index);
        self.step += 1;
        self.initialise_second_level_if_due();
        Ok(())
    }

    /// All metrics but `childScore` are those of the level in training.
    async fn compute_metrics(&mut self, _size: EvaluationSize) -> Metrics {
        self.update_cached_outputs();
        let level_index = self.get_active_level_index();
        let level = &self.levels[level_index];
        let compute_accuracy = |level_index: usize, target| {
            self.held_out.compute_accuracy(&self.cached_outputs[level_index].symbols, target)
        };
        let mut metrics = Metrics::from([
            ("objective".into(), level.compute_likelihood_gain(&self.get_held_out_inputs(level_index).scoring)),
            ("score".into(), compute_accuracy(level_index, Target::SubAutomaton)),
            ("stay".into(), level.hmm.get_self_transition_probability().into()),
        ]);
        if self.params.count_levels() > 1 {
            metrics.insert("childScore".into(), compute_accuracy(0, Target::Child));
            metrics.insert("interval".into(), level.sampling_interval as f64);
        }
        metrics
    }

    fn describe_failure(&self, metrics: &Metrics) -> Option<String> {
        (self.is_finished() && metrics["objective"] < MIN_LIKELIHOOD_GAIN)
            .then(|| "Stuck: these classes predict the sequence no better than one class would.".into())
    }

    async fn build_dashboard(&mut self, _: &Metrics) -> Dashboard {
        self.update_cached_outputs();
        if self.params.count_levels() == 1 {
            let iteration_count = self.step.min(self.params.em_iteration_count);
            self.kappa_sweep.train_until(iteration_count, &self.levels[0], &self.held_out, self.seed);
        }
        views::build_dashboard(self)
    }

    /// An example is a sequence of symbols. Its ground truth is the sub-automaton at its last time step.
    fn sample_examples(&self, example_count: usize, rng: &mut Rng) -> Sample {
        let length = EXAMPLE_LENGTHS[self.params.count_levels() - 1];
        let sample_example = |_| {
            let LabelledSequence { symbols, labels } = self.automaton.sample_sequence(length, rng);
            let row = symbols.into_iter().map(|symbol| symbol as f64).collect();
            (row, TrueValue::Scalar(labels[length - 1].cycle_index as f64))
        };
        let (inputs, ground_truth) = (0..example_count).map(sample_example).unzip();
        Sample { inputs, ground_truth }
    }

    /// A prediction is the highest initialised level's class probabilities at the last time step.
    async fn predict_batch(&self, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>> {
        let predict_row = |(row_index, row): (usize, &Vec<f64>)| {
            let mut beliefs = self.levels[0].infer_beliefs(&self.parse_symbols(row, row_index)?);
            for level in &self.levels[1..] {
                beliefs = level.infer_beliefs(&SymbolLevel::convert_to_symbols(&beliefs));
            }
            Ok(beliefs.row(row.len() - 1).iter().copied().map(f64::from).collect())
        };
        rows.iter().enumerate().map(predict_row).collect()
    }

    async fn save_state(&self) -> Tensors {
        let mut state_dict = StateDict::default();
        for (level, prefix) in self.levels.iter().zip(TENSOR_PREFIXES) {
            level.save_state(prefix, &mut state_dict);
        }
        convert_to_tensors(state_dict)
    }

    fn restore_state(&mut self, step: usize, tensors: &Tensors) -> Result<()> {
        let state_dict = convert_to_state_dict(tensors);
        self.step = step;
        self.cached_outputs.clear();
        self.levels[0].restore_state(TENSOR_PREFIXES[0], &state_dict)?;
        self.initialise_second_level_if_due();
        self.levels.get_mut(1).map_or(Ok(()), |level| level.restore_state(TENSOR_PREFIXES[1], &state_dict))
    }
}
