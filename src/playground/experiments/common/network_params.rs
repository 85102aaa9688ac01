//! Parameters of a row of modules and of its training.

use std::rc::Rc;

use crate::{
    network::{Activation, Architecture, Optimiser, Stage},
    objectives::Objective,
    playground::params::{Choice, Column, Param, Preset, define_parameters},
};

const MAX_MODULE_COUNT: i64 = 32;

impl Choice for Activation {
    const OPTIONS: &[(Self, &str, &str)] =
        &[(Self::Sigmoid, "sigmoid", "Sigmoid"), (Self::Tanh, "tanh", "tanh"), (Self::Relu, "relu", "ReLU")];
}

/// The defaults of [`NetworkParams`] that differ between experiments.
pub struct NetworkDefaults {
    pub module_count: i64,
    pub hidden_size: i64,
    pub activation: Activation,
}

define_parameters! {
    /// The architecture of a row of modules.
    pub struct NetworkParams(defaults: NetworkDefaults) {
        module_count: usize = Param::integer("modules", "Modules", defaults.module_count, 2..=MAX_MODULE_COUNT)
            .with_help("Each sees its own patch, and is trained to agree with its neighbours."),
        has_shared_weights: bool = Param::switch("tied", "Tied weights", true)
            .with_help("All modules share one set of weights: Becker's equality constraints."),
        hidden_layer_count: usize = Param::integer("layers", "Hidden layers", 1, 0..=2)
            .with_help("With none, a module is linear."),
        hidden_size: usize = Param::integer("units", "Hidden units", defaults.hidden_size, 1..=128)
            .with_help("In each hidden layer.")
            .shown_when("layers", [1, 2]),
        activation: Activation = Param::choice("activation", "Activation function", defaults.activation)
            .with_help("The hidden units' nonlinearity. The thesis used the sigmoid.")
            .shown_when("layers", [1, 2])
            .mark_advanced(),
        /// Counted from 1.
        shown_module: usize = Param::integer("shownModule", "Module shown", 1, 1..=MAX_MODULE_COUNT)
            .with_help("Which module is drawn. Past the last module, the last.")
            .test_only(Column::Model)
            .shown_when("tied", [false]),
    }
}

impl NetworkParams {
    /// Returns the architecture for modules with `input_size` inputs and `output_size` outputs each.
    pub fn to_architecture(&self, input_size: usize, output_size: usize) -> Architecture {
        Architecture {
            module_count: self.module_count,
            has_shared_weights: self.has_shared_weights,
            layer_sizes: [vec![input_size], vec![self.hidden_size; self.hidden_layer_count], vec![output_size]]
                .concat(),
            activation: self.activation,
        }
    }

    /// Returns the index of the module to draw. Tied modules are identical, so one with two neighbours is chosen.
    pub fn get_shown_module_index(&self) -> usize {
        match self.has_shared_weights {
            true => usize::from(self.module_count > 2),
            false => self.shown_module.min(self.module_count) - 1,
        }
    }
}

/// The options of the `optimiser` parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum OptimiserKind {
    Adam,
    ConjugateGradients,
    Lbfgs,
}

impl Choice for OptimiserKind {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::Adam, "adam", "Adam"),
        (Self::ConjugateGradients, "conjugateGradients", "Conjugate gradients"),
        (Self::Lbfgs, "lbfgs", "L-BFGS"),
    ];
}

/// The defaults of [`TrainingParams`] that differ between experiments.
pub struct TrainingDefaults {
    pub example_count: i64,
    pub step_count: i64,
    pub batch_size: i64,
    pub learning_rate: f64,
}

define_parameters! {
    /// The size of the training set, the optimiser and the length of a stage.
    pub struct TrainingParams(defaults: TrainingDefaults) {
        example_count: usize = Param::integer("cases", "Training examples", defaults.example_count, 10..=200_000)
            .with_help("The size of the fixed training set. Scores use held-out examples.")
            .in_input_column()
            .with_log_scale()
            .mark_advanced(),
        optimiser: OptimiserKind = Param::choice("optimiser", "Optimiser", OptimiserKind::Adam).with_help(
            "Adam draws a mini-batch for each step. The other two use the whole training set at each step; \
             the thesis used conjugate gradients.",
        ),
        step_count: usize = restrict_to_adam(Param::integer("steps", "Steps", defaults.step_count, 10..=100_000))
            .with_help("Mini-batches in the schedule."),
        batch_size: usize = restrict_to_adam(Param::integer("batch", "Batch size", defaults.batch_size, 8..=4096))
            .with_help("Examples in a mini-batch."),
        learning_rate: f64 =
            restrict_to_adam(Param::number("rate", "Learning rate", defaults.learning_rate, 0.0001..=1.0))
                .with_help("Constant for half of the schedule, then it decays to a fiftieth."),
        iteration_count: usize = Param::integer("iterations", "Iterations", 300, 10..=5000)
            .with_help("Line searches in the schedule.")
            .shown_when("optimiser", [OptimiserKind::ConjugateGradients, OptimiserKind::Lbfgs])
            .with_log_scale()
            .mark_advanced(),
    }
}

fn restrict_to_adam(param: Param) -> Param {
    param.with_log_scale().mark_advanced().shown_when("optimiser", [OptimiserKind::Adam])
}

impl TrainingParams {
    /// Returns a stage that trains all weights on the whole training set, with the selected optimiser and length.
    pub fn to_stage(&self, name: &'static str, objective: impl Objective + 'static) -> Stage {
        self.to_dyn_stage(name, Rc::new(objective))
    }

    /// As [`Self::to_stage`], for an objective whose type is chosen at run time.
    pub fn to_dyn_stage(&self, name: &'static str, objective: Rc<dyn Objective>) -> Stage {
        let (optimiser, step_count) = match self.optimiser {
            OptimiserKind::Adam => {
                (Optimiser::Adam { learning_rate: self.learning_rate, batch_size: self.batch_size }, self.step_count)
            }
            OptimiserKind::ConjugateGradients => (Optimiser::ConjugateGradients, self.iteration_count),
            OptimiserKind::Lbfgs => (Optimiser::Lbfgs, self.iteration_count),
        };
        let example_range = 0..self.example_count;
        Stage { name, step_count, objective, optimiser, example_range, is_network_frozen: false }
    }
}

/// Declares the switch that gives neighbouring patches the same latent variables.
pub fn declare_coherence_switch(label: &'static str) -> Param {
    Param::switch("coherent", label, true)
        .with_help("If off, each patch has independent latent variables.")
        .in_input_column()
        .mark_advanced()
}

/// Returns the control condition with the switch of [`declare_coherence_switch`] off.
pub fn create_incoherent_preset() -> Preset {
    Preset::new_control(
        "nothingShared",
        "Nothing shared",
        "The patches are independent, so there is nothing to agree on.",
    )
    .with_value("coherent", false)
}

/// Returns the control condition with one view blank.
pub fn create_monocular_preset() -> Preset {
    Preset::new_control("oneEye", "One eye", "The signal lies in how the two views differ, and one of them is blank.")
        .with_value("oneEye", true)
}
