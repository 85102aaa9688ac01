//! The network panel: one module's receptive fields, activations and tuning curves.

use ndarray::{Array3, ArrayView1, Axis as ArrayAxis, s};

use crate::{
    data::Inputs,
    datasets::SyntheticDataset,
    model::BatchWorkspace,
    playground::{
        params::Column,
        training_context::TrainingContext,
        views::{Axis, Grid, Image, Layer, NetworkView, Panel, Unit, View},
    },
};

/// Patches averaged for each point of a tuning curve.
const PATCHES_PER_TUNING_POINT: usize = 200;

/// The examples on which a module's tuning curves are measured.
pub struct TuningSweep {
    /// The swept variable.
    pub axis: Axis,
    /// Its value at each point of a curve.
    pub positions: Vec<f64>,
    /// Raw inputs `[example, 1, input]`: equally many consecutive examples for each position.
    pub inputs: Inputs,
}

impl TuningSweep {
    /// Renders patches of `dataset` at each point of `latents`, a row-major `[point, latent]` array whose first
    /// column is the position on `axis`.
    pub fn from_dataset(
        context: &TrainingContext,
        dataset: &dyn SyntheticDataset,
        axis: Axis,
        latents: &[f64],
    ) -> Self {
        Self {
            axis,
            positions: latents.iter().copied().step_by(dataset.latent_count()).collect(),
            inputs: dataset.render_latent_sweep(latents, PATCHES_PER_TUNING_POINT, 1, &context.create_display_rng(0)),
        }
    }
}

/// The inputs of the network panel, packed for repeated forward passes.
pub struct NetworkDiagram {
    /// The module that is drawn.
    pub module_index: usize,
    /// The one example that the user controls, for all modules.
    test_example: BatchWorkspace,
    input_image: Image,
    tuning_examples: BatchWorkspace,
    tuning_axis: Axis,
    tuning_positions: Vec<f64>,
}

impl NetworkDiagram {
    /// `test_example` holds raw inputs `[1, module, input]`. `draw_patch` draws one module's inputs; the weights of
    /// any inputs beyond its pixels are not shown.
    pub fn new(
        context: &TrainingContext,
        module_index: usize,
        test_example: Inputs,
        draw_patch: impl FnOnce(&[f32]) -> Image,
        tuning: TuningSweep,
    ) -> Self {
        Self {
            module_index,
            input_image: draw_patch(&test_example.slice(s![0, module_index, ..]).to_vec()),
            test_example: context.create_workspace(test_example),
            tuning_examples: context.create_workspace(tuning.inputs),
            tuning_axis: tuning.axis,
            tuning_positions: tuning.positions,
        }
    }

    /// Returns the panel, and `outputs[module, output, 0]` for the test example.
    pub fn build_panel(&mut self, context: &TrainingContext) -> (Panel, Array3<f64>) {
        self.build_panel_with(context, |outputs| outputs)
    }

    /// As [`Self::build_panel`], with `postprocess_outputs` (a softmax, for example) applied to all outputs.
    pub fn build_panel_with(
        &mut self,
        context: &TrainingContext,
        postprocess_outputs: impl Fn(Array3<f64>) -> Array3<f64>,
    ) -> (Panel, Array3<f64>) {
        let test_outputs = postprocess_outputs(self.test_example.compute_outputs(context.trainer.weights().network));
        let tuning_outputs =
            postprocess_outputs(self.tuning_examples.compute_outputs(context.get_module_weights(self.module_index)));
        let architecture = context.architecture();
        let view = NetworkView {
            module_count: architecture.module_count,
            shown_module: self.module_index,
            is_tied: architecture.has_shared_weights,
            coupling: "agree".into(),
            input_noun: "patch",
            input: self.input_image.clone(),
            layers: self.build_layers(context, &test_outputs, &tuning_outputs),
            tuning_axis: self.tuning_axis.clone(),
            tuning_positions: self.tuning_positions.clone(),
        };
        let panel = Panel::new("network", Column::Model, "One module and its neighbours", View::Network(view))
            .with_caption("Tiles are weights (blue +, orange −), bars activations. Point at one for its tuning.");
        (panel, test_outputs)
    }

    /// Describes each layer. Hidden activations come from the latest forward passes.
    fn build_layers(
        &self,
        context: &TrainingContext,
        test_outputs: &Array3<f64>,
        tuning_outputs: &Array3<f64>,
    ) -> Vec<Layer> {
        let architecture = context.architecture();
        let hidden_layer_count = architecture.layer_sizes.len() - 2;
        let patches_per_point = tuning_outputs.dim().2 / self.tuning_positions.len();
        let planes = &self.input_image.planes;
        let pixel_count: usize = planes.iter().map(|plane| plane.grid.values.len()).sum();

        let layers = architecture.iter_layers().enumerate().map(|(layer_index, layer)| {
            let (label, test_activations, tuning_activations) = match layer_index < hidden_layer_count {
                true => (
                    "Hidden units",
                    &self.test_example.read_activations(layer_index),
                    &self.tuning_examples.read_activations(layer_index),
                ),
                false => (if layer.output_size == 1 { "Output" } else { "Outputs" }, test_outputs, tuning_outputs),
            };
            let (shown_input_count, tile_width, plane_count) = match layer_index {
                0 => (pixel_count.min(layer.input_size), planes[0].grid.width, planes.len()),
                _ => (layer.input_size, layer.input_size, 1),
            };
            let weights = layer.view_matrix(context.get_module_weights(self.module_index));
            let weights = weights.slice_move(s![..shown_input_count, ..]);
            let max_magnitude = weights.fold(f64::MIN_POSITIVE, |max, weight| weight.abs().max(max));
            let build_unit = |(unit_index, unit_weights): (usize, ArrayView1<f64>)| {
                let scaled_weights = unit_weights.iter().map(|weight| (weight / max_magnitude) as f32).collect();
                let responses = tuning_activations.slice(s![0, unit_index, ..]);
                Unit {
                    weights: build_weight_tile(tile_width, plane_count, scaled_weights),
                    activation: test_activations[[self.module_index, unit_index, 0]],
                    tuning: (responses.axis_chunks_iter(ArrayAxis(0), patches_per_point))
                        .map(|responses| responses.sum() / patches_per_point as f64)
                        .collect(),
                }
            };
            Layer { label: label.into(), units: weights.columns().into_iter().enumerate().map(build_unit).collect() }
        });
        layers.collect()
    }
}

/// Lays out `weights` in rows of `width`. A blank row separates planes that have several rows each.
fn build_weight_tile(width: usize, plane_count: usize, weights: Vec<f32>) -> Grid {
    let plane_size = weights.len() / plane_count;
    if plane_size <= width {
        return Grid { width, values: weights };
    }
    Grid { width, values: Vec::from_iter(weights.chunks(plane_size)).join(&vec![0.0; width][..]) }
}
