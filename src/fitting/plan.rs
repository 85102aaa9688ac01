//! Turns options and defaults into an architecture and a schedule.

use std::rc::Rc;

use super::{Layers, ModelConfig, ObjectiveSpec};
use crate::{
    autodiff::{Shape, formula::Formula},
    backend::graph::FormulaObjective,
    data::Augmentation,
    error::{Error, Result},
    network::{Encoder, JointEmbedding, LayerSpec, Optimiser, Stage},
    objectives::LossName,
};

/// The predictor's hidden layer has twice as many units as there are outputs, and at least this many.
const MIN_PREDICTOR_WIDTH: usize = 64;

/// The defaults that a kind of data set gives the fields of [`ModelConfig`], for its size and the objective.
pub(super) struct Defaults {
    pub output_size: usize,
    /// The network has at least this many outputs, which the output transform reduces to `output_size`.
    pub min_network_output_size: usize,
    pub layers: Layers,
    pub augmentations: Vec<Augmentation>,
    /// Each must be a constant of the objective.
    pub constants: Vec<(&'static str, f64)>,
    pub step_count: usize,
    pub batch_size: usize,
    pub learning_rate: f64,
    pub weight_decay: f64,
    /// For the objectives that have a target network.
    pub target_momentum: f64,
    pub shared_encoder: bool,
    pub held_out_fraction: f64,
}

/// Everything that a trainer needs other than the data.
pub(super) struct TrainingPlan {
    /// With every default filled in but that of `steps`, whose absence turns early stopping on.
    pub config: ModelConfig,
    pub output_size: usize,
    pub architecture: JointEmbedding,
    pub stage: Stage,
    pub max_step_count: usize,
}

impl TrainingPlan {
    /// `config` must be valid. The training examples are the first `training_count`, at least 2.
    pub fn new(
        mut config: ModelConfig,
        defaults: Defaults,
        input_shapes: [Shape; 2],
        training_count: usize,
    ) -> Result<Self> {
        if let Some(cluster_count) = config.cluster_count.filter(|&count| count > training_count) {
            let expected = format!("at most the {training_count} training examples");
            let actual = cluster_count.to_string();
            return Err(Error::InvalidParameter { name: "clusterCount".into(), expected, actual });
        }
        config.seed = Some(config.get_seed());
        config.held_out_fraction.get_or_insert(defaults.held_out_fraction);
        config.augmentations.get_or_insert(defaults.augmentations.clone());
        let output_size = *config.output_size.get_or_insert(defaults.output_size);
        let network_output_size = output_size.max(defaults.min_network_output_size);
        let architecture = build_architecture(&mut config, &defaults, input_shapes, network_output_size)?;

        let max_step_count = config.steps.unwrap_or(defaults.step_count);
        let stage = Stage {
            name: "Training",
            step_count: max_step_count.max(1),
            objective: Rc::new(FormulaObjective::parse(&write_formula(&mut config, &defaults)?)?),
            optimiser: Optimiser::AdamW {
                learning_rate: *config.learning_rate.get_or_insert(defaults.learning_rate),
                weight_decay: *config.weight_decay.get_or_insert(defaults.weight_decay),
                batch_size: *config
                    .batch_size
                    .insert(config.batch_size.unwrap_or(defaults.batch_size).min(training_count)),
            },
            example_range: 0..training_count,
            is_network_frozen: false,
        };
        Ok(Self { config, output_size, architecture, stage, max_step_count })
    }
}

/// Also fills in the options that it reads.
fn build_architecture(
    config: &mut ModelConfig,
    defaults: &Defaults,
    input_shapes: [Shape; 2],
    output_size: usize,
) -> Result<JointEmbedding> {
    let loss_name = config.get_loss_name();
    let is_required = |predicate: fn(LossName) -> bool| loss_name.is_some_and(predicate);
    let is_shared =
        *config.shared_encoder.get_or_insert(defaults.shared_encoder && !is_required(LossName::has_two_encoders));
    let has_predictor = *config.predictor.get_or_insert(is_required(LossName::has_predictor));
    let default_momentum = if is_required(LossName::has_target_network) { defaults.target_momentum } else { 0.0 };
    let momentum = *config.target_momentum.get_or_insert(default_momentum);
    let stops_gradient = *config.stop_gradient.get_or_insert(is_required(LossName::stops_gradient));

    if let [a, b] = &input_shapes
        && is_shared
        && a != b
    {
        return Err(Error::InvalidConfig(format!("\"sharedEncoder\" needs views of one shape, not {a:?} and {b:?}")));
    }
    let hidden_layers = config.layers.get_or_insert(defaults.layers.clone());
    if let Layers::Sizes(sizes) = hidden_layers {
        // Checked here, since the specs' indices are not the user's.
        for (index, &size) in sizes.iter().enumerate() {
            let create_error = |reason| Error::InvalidShape(format!("layers[{index}] is invalid, because {reason}"));
            LayerSpec::Dense { size }.compute_output_shape(&[1]).map_err(create_error)?;
        }
    }
    let output_layer = LayerSpec::Dense { size: output_size };
    let layers = [hidden_layers.to_specs(), vec![output_layer]].concat();
    let encoders = input_shapes.into_iter().map(|input_shape| Encoder { input_shape, layers: layers.clone() });
    let predictor_layer = LayerSpec::Dense { size: MIN_PREDICTOR_WIDTH.max(2 * output_size) };
    let predictor = [predictor_layer, LayerSpec::BatchNorm, LayerSpec::Relu, output_layer];
    Ok(JointEmbedding {
        view_count: 2,
        encoders: encoders.take(if is_shared { 1 } else { 2 }).collect(),
        predictor: if has_predictor { predictor.into() } else { Vec::new() },
        target_momentum: (momentum > 0.0).then_some(momentum),
        stops_gradient,
    })
}

/// Returns the text of the loss with its constants in place. Also fills in the options that it reads.
fn write_formula(config: &mut ModelConfig, defaults: &Defaults) -> Result<String> {
    for &(name, value) in &defaults.constants {
        config.constants.entry(name.into()).or_insert(value);
    }
    let text = match config.objective.get_or_insert(LossName::Imax.into()) {
        ObjectiveSpec::Named(name) => name.get_formula_text(),
        ObjectiveSpec::Formula { formula } => formula,
    };
    let mut formula = Formula::parse(text)?;
    let known = Vec::from_iter(formula.list_constants().into_iter().map(|constant| constant.name));
    for (name, &value) in &config.constants {
        if !known.contains(name) {
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            return Err(Error::InvalidConfig(format!("the objective has no constant \"{name:.40}\". It has: {known}")));
        }
        formula = formula.with_constant(name, value)?;
    }
    Ok(formula.text().into())
}
