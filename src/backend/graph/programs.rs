//! The programs that train and evaluate a network. [`ProgramBuilder::build_adam_step`] is one whole training step.

use super::GraphModel;
use crate::{
    autodiff::{
        Graph, Program, Tensor,
        formula::{Formula, FormulaInputs, Loss},
    },
    error::Result,
    network::{Layer, Normalisation, optimisers::adam},
};

/// What a program computes. Unless stated, its feed is the description of the batch's views.
#[derive(Clone, Debug, PartialEq)]
pub enum ProgramKind {
    /// A training step. The feed ends with [`adam::AdamStep::to_feed`]. Outputs: the loss and its named terms.
    AdamStep { formula: String },
    /// Outputs: the loss and its named terms.
    Loss { formula: String },
    /// Outputs: the loss, and its gradient with respect to the weights.
    LossGradient { formula: String },
    /// Outputs: the encoders' outputs, `[view, example, output]`.
    ForwardPass,
    /// The feed ends with a gradient in the layout of `ForwardPass`. Outputs: the gradient with respect to the weights.
    BackwardPass,
    /// The feed describes one view. Outputs: its activations after `layer_count` layers, with running statistics.
    Inference { view: usize, layer_count: usize },
}

/// Builds one program for batches of one size.
pub struct ProgramBuilder<'a> {
    graph: &'a Graph,
    model: &'a GraphModel,
    batch_size: usize,
    /// `(offset, value)` of each change to the state that a training step makes.
    updates: Vec<(usize, Tensor<'a>)>,
}

impl<'a> ProgramBuilder<'a> {
    pub fn new(graph: &'a Graph, model: &'a GraphModel, batch_size: usize) -> Self {
        Self { graph, model, batch_size, updates: Vec::new() }
    }

    /// Returns the program, and the names of the loss's terms if it outputs them.
    pub fn build_program(mut self, kind: &ProgramKind) -> Result<(Program, Vec<String>)> {
        let graph = self.graph;
        let outputs = match kind {
            ProgramKind::AdamStep { formula } | ProgramKind::Loss { formula } => {
                let Loss { value, terms, .. } = match kind {
                    ProgramKind::AdamStep { .. } => self.build_adam_step(formula)?,
                    _ => self.build_loss(formula).inspect(|_| self.updates.clear())?,
                };
                let (names, terms): (Vec<_>, Vec<_>) = terms.into_iter().unzip();
                let outputs = Vec::from_iter([value].into_iter().chain(terms).map(|term| term.reshape(&[1])));
                return Ok((graph.build_program(&[Tensor::concatenate(&outputs, 0)], &self.updates)?, names));
            }
            ProgramKind::LossGradient { formula } => {
                let loss = self.build_loss(formula)?.value;
                vec![loss, self.compute_weight_gradient(loss)]
            }
            ProgramKind::ForwardPass => vec![self.encode_views(0)],
            ProgramKind::BackwardPass => {
                let outputs = self.encode_views(0);
                let output_gradient = graph.read_feed(self.count_view_feed_values(), &outputs.shape());
                vec![self.compute_weight_gradient(outputs * output_gradient)]
            }
            &ProgramKind::Inference { view, layer_count } => {
                let GraphModel { architecture, layout, source } = self.model;
                let layers = &layout.encoders[architecture.get_encoder_index(view)];
                let inputs = source.read_views(graph, 0, self.batch_size, &layers[0].input_shape);
                vec![self.apply_layers(inputs, &layers[..layer_count], 0, Normalisation::Running)]
            }
        };
        Ok((graph.build_program(&outputs, &[])?, Vec::new()))
    }

    /// One training step: the forward pass and the loss, the backward pass, and the update of the state.
    fn build_adam_step(&mut self, formula: &str) -> Result<Loss<'a>> {
        let (graph, offsets) = (self.graph, self.model.get_state_offsets());
        let loss = self.build_loss(formula)?;
        let gradient = -self.compute_weight_gradient(loss.value);

        // Adam, which ascends the gradient of minus the loss.
        let read_vector = |offset| graph.read_state(offset, &gradient.shape());
        let [step_size, second_moment_correction, weight_retention] =
            [0, 1, 2].map(|index| graph.read_feed(self.count_view_feed_values() + index, &[]));
        let m = read_vector(offsets.first_moment).lerp(gradient, 1.0 - adam::BETA_1);
        let v = read_vector(offsets.second_moment).lerp(gradient.square(), 1.0 - adam::BETA_2);
        let step = step_size * m / ((v * second_moment_correction).sqrt() + adam::EPSILON);
        let weights = read_vector(0) * weight_retention + step;
        self.updates.extend([(0, weights), (offsets.first_moment, m), (offsets.second_moment, v)]);

        if let Some(momentum) = self.model.architecture.target_momentum {
            let encoder_weights = weights.slice(0, 0..self.model.layout.encoder_weight_count);
            let target_weights = graph.read_state(offsets.target_weights, &encoder_weights.shape());
            self.updates.push((offsets.target_weights, target_weights.lerp(encoder_weights, 1.0 - momentum)));
        }
        self.updates.extend(&loss.state_updates);
        Ok(loss)
    }

    /// The forward pass of the encoders, the predictor and the target network, and the loss on their outputs.
    pub fn build_loss(&mut self, formula: &str) -> Result<Loss<'a>> {
        let GraphModel { architecture, layout, .. } = self.model;
        let offsets = self.model.get_state_offsets();
        let outputs = self.encode_views(0);
        let rows = outputs.reshape(&[architecture.view_count * self.batch_size, layout.output_size]);
        let predictions = self.apply_layers(rows, &layout.predictor, 0, Normalisation::Batch).reshape(&outputs.shape());
        let targets = match architecture.target_momentum {
            Some(_) => self.encode_views(offsets.target_weights),
            None if architecture.stops_gradient => outputs.stop_gradient(),
            None => outputs,
        };
        self.graph.check_shapes()?;
        let inputs = FormulaInputs {
            outputs: split_into_pairs(outputs),
            predictions: split_into_pairs(predictions),
            targets: split_into_pairs(targets),
            state_offset: offsets.loss_state,
        };
        Formula::parse(formula)?.build_loss(inputs)
    }

    /// Returns `[view, example, output]`, for the weights from `weight_offset` of the state.
    fn encode_views(&mut self, weight_offset: usize) -> Tensor<'a> {
        let GraphModel { architecture, layout, source } = self.model;
        // A shared encoder takes all views as one batch.
        let row_count = architecture.view_count / layout.encoders.len() * self.batch_size;
        let outputs = Vec::from_iter(layout.encoders.iter().enumerate().map(|(encoder_index, layers)| {
            let feed_offset = encoder_index * row_count * source.feed_length_per_view();
            let inputs = source.read_views(self.graph, feed_offset, row_count, &layers[0].input_shape);
            self.apply_layers(inputs, layers, weight_offset, Normalisation::Batch)
        }));
        Tensor::concatenate(&outputs, 0).reshape(&[architecture.view_count, self.batch_size, layout.output_size])
    }

    /// Only the trained network, whose `weight_offset` is 0, updates the running statistics.
    fn apply_layers(
        &mut self,
        inputs: Tensor<'a>,
        layers: &[Layer],
        weight_offset: usize,
        normalisation: Normalisation,
    ) -> Tensor<'a> {
        layers.iter().fold(inputs, |activations, layer| {
            let statistics_offset = self.model.get_state_offsets().statistics + layer.statistics_offset;
            let statistics = layer.statistics_shape().map(|shape| self.graph.read_state(statistics_offset, &shape));
            let weights = self.read_weights(layer, weight_offset);
            let (activations, new_statistics) = layer.apply(activations, weights, statistics, normalisation);
            self.updates.extend(new_statistics.filter(|_| weight_offset == 0).map(|new| (statistics_offset, new)));
            activations
        })
    }

    fn read_weights(&self, layer: &Layer, weight_offset: usize) -> Option<Tensor<'a>> {
        layer.weight_shape().map(|shape| self.graph.read_state(weight_offset + layer.weight_offset, &shape))
    }

    /// Returns the gradient of the sum of `value`, as a vector in the layout of the weights.
    fn compute_weight_gradient(&self, value: Tensor<'a>) -> Tensor<'a> {
        let weights = Vec::from_iter(self.model.layout.iter_layers().filter_map(|layer| self.read_weights(layer, 0)));
        let gradients = value.compute_gradients(&weights).into_iter();
        Tensor::concatenate(
            &Vec::from_iter(gradients.map(|gradient| gradient.reshape(&[gradient.count_elements()]))),
            0,
        )
    }

    fn count_view_feed_values(&self) -> usize {
        self.model.architecture.view_count * self.batch_size * self.model.source.feed_length_per_view()
    }
}

/// Splits `[view, ...]` into the first and the second view of each pair of neighbours.
pub fn split_into_pairs(views: Tensor) -> [Tensor; 2] {
    let view_count = views.get_length(0);
    [views.slice(0, 0..view_count - 1), views.slice(0, 1..view_count)]
}
