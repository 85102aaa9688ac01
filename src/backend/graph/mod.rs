//! The back end for any architecture. It builds each computation as a graph, which a CPU or GPU device runs.

mod formula_objective;
mod model;
mod programs;
mod runner;

use async_trait::async_trait;
pub use formula_objective::FormulaObjective;
pub use model::GraphModel;
use ndarray::{Array1, Array2, Array3, ArrayView3, s};

use self::{programs::ProgramKind, runner::ProgramRunner};
use super::{
    AdamBatch, Backend, CompiledBackend, Device, InferenceRequest, LossValues, Parameters,
    dense_inference::{DenseInferenceDevice, DenseInferenceRequest},
};
use crate::{
    autodiff::count_elements,
    error::{Error, Result},
    math::{
        linalg::{get_contiguous_slice, get_contiguous_slice_mut},
        random::{Purpose, Rng, create_rng},
    },
    network::{
        Stage,
        optimisers::{ValueAndGradient, adam::AdamState},
    },
};

/// The activations of one batch of inference, at most: 4 MB, which stays in the cache.
const MAX_INFERENCE_ACTIVATION_COUNT: usize = 1 << 20;
const MAX_INFERENCE_BATCH_SIZE: usize = 1024;
/// The number of examples whose feeds and outputs are in memory at once during inference.
const MAX_INFERENCE_EXAMPLES_PER_CALL: usize = 1 << 16;

/// Runs a [`GraphModel`] on a [`Device`], which keeps the data, the weights and Adam's moments between calls.
pub struct GraphBackend {
    runner: ProgramRunner,
    /// The description of the loaded batch's views.
    batch_feed: Vec<f32>,
    batch_size: usize,
}

impl GraphBackend {
    /// `device` must hold the model's data, and a state of `state_length` zeros.
    pub fn new(model: GraphModel, device: Box<dyn Device>, state_length: usize) -> Self {
        Self { runner: ProgramRunner::new(model, device, state_length), batch_feed: Vec::new(), batch_size: 0 }
    }

    /// Adds the dense inference of the GPU that is the device.
    pub fn set_dense_inference(&mut self, dense_inference: Box<dyn DenseInferenceDevice>) {
        self.runner.dense_inference = Some(dense_inference);
    }

    /// Compiles the step of `stage`, so that a GPU that cannot run it is replaced before training begins.
    pub async fn compile_stage(&mut self, stage: &Stage) -> Result<()> {
        match self.runner.compile_program(&model::get_step_key(stage)).await {
            Err(Error::Gpu(reason)) => self.runner.fall_back_to_cpu(reason),
            result => drop(result?),
        }
        Ok(())
    }

    fn write_weights(&mut self, weights: &[f64]) {
        self.runner.write_state(0, &weights[..self.runner.model.layout.weight_count], |weight| weight as f32);
    }

    fn write_parameters(&mut self, Parameters { weights, buffers }: Parameters) {
        self.write_weights(weights);
        self.runner.write_state(self.runner.model.get_state_offsets().statistics, buffers, |value| value);
    }

    /// Runs a program on the loaded batch, with `extra_feed` after its views.
    async fn run_on_batch(&mut self, kind: ProgramKind, extra_feed: &[f32]) -> Result<Array1<f64>> {
        let feed = [&self.batch_feed, extra_feed].concat();
        Ok(self.runner.run_program(&(kind, self.batch_size), &feed, 1).await?.row(0).mapv(f64::from))
    }
}

#[async_trait(?Send)]
impl Backend for GraphBackend {
    fn load_batch(&mut self, example_indices: &[u32]) {
        self.batch_feed.clear();
        self.batch_size = example_indices.len();
        let rng = &mut create_rng(0, Purpose::Batch, 0);
        self.runner.model.source.sample_views(example_indices, rng, &mut self.batch_feed);
    }

    async fn run_forward_pass(&mut self, weights: &[f64]) -> Result<Array3<f64>> {
        self.write_weights(weights);
        let outputs = self.run_on_batch(ProgramKind::ForwardPass, &[]).await?;
        let GraphModel { architecture, layout, .. } = &self.runner.model;
        let shape = (architecture.view_count, layout.output_size, self.batch_size);
        Ok(Array3::from_shape_fn(shape, |(view, output, example)| {
            outputs[(view * self.batch_size + example) * layout.output_size + output]
        }))
    }

    async fn run_backward_pass(&mut self, output_gradient: ArrayView3<'_, f64>) -> Result<Array1<f64>> {
        let feed = Vec::from_iter(output_gradient.permuted_axes([0, 2, 1]).iter().map(|&value| value as f32));
        self.run_on_batch(ProgramKind::BackwardPass, &feed).await
    }

    fn fallback_reason(&self) -> Option<&str> {
        self.runner.fallback_reason.as_deref()
    }

    fn as_compiled(&mut self) -> Option<&mut dyn CompiledBackend> {
        Some(self)
    }
}

#[async_trait(?Send)]
impl CompiledBackend for GraphBackend {
    async fn run_adam_steps(
        &mut self,
        formula: String,
        batches: Vec<AdamBatch>,
        weights: &mut [f64],
        adam: &mut AdamState,
        buffers: &mut [f32],
    ) -> Result<LossValues> {
        let offsets = self.runner.model.get_state_offsets();
        let weight_count = self.runner.model.layout.weight_count;
        self.write_parameters(Parameters { weights, buffers });
        for (offset, moment) in
            [(offsets.first_moment, &adam.first_moment), (offsets.second_moment, &adam.second_moment)]
        {
            self.runner.write_state(offset, &get_contiguous_slice(moment.view())[..weight_count], |value| value as f32);
        }

        let key = (ProgramKind::AdamStep { formula }, batches[0].example_indices.len());
        let step_count = batches.len();
        let mut feeds = Vec::new();
        for AdamBatch { example_indices, mut rng, step } in batches {
            self.runner.model.source.sample_views(&example_indices, &mut rng, &mut feeds);
            feeds.extend(step.to_feed());
        }
        let values = self.runner.run_program(&key, &feeds, step_count).await?;

        let (trained, new_buffers) = self.runner.state().split_at(offsets.statistics);
        let [first_moment, second_moment] =
            [&mut adam.first_moment, &mut adam.second_moment].map(get_contiguous_slice_mut);
        for (vector, new_values) in [weights, first_moment, second_moment].into_iter().zip(trained.chunks(weight_count))
        {
            vector.iter_mut().zip(new_values).for_each(|(old, &new)| *old = new.into());
        }
        buffers.copy_from_slice(new_buffers);
        Ok(LossValues { term_names: self.runner.get_term_names(&key).to_vec(), values })
    }

    async fn evaluate_formula(&mut self, formula: String, weights: &[f64]) -> Result<ValueAndGradient> {
        self.write_weights(weights);
        let results = -self.run_on_batch(ProgramKind::LossGradient { formula }, &[]).await?;
        Ok(ValueAndGradient { value: results[0], gradient: results.slice(s![1..]).to_owned() })
    }

    async fn try_compute_map_on_gpu(&mut self, request: &DenseInferenceRequest<'_>) -> Option<Vec<f32>> {
        let result = self.runner.dense_inference.as_mut()?.compute_map(request).await;
        result.map_err(|error| self.runner.fall_back_to_cpu(error.to_string())).ok()
    }

    async fn compute_losses(
        &mut self,
        formula: String,
        batches: &[&[u32]],
        rng: &mut Rng,
        parameters: Parameters<'_>,
    ) -> Result<LossValues> {
        self.write_parameters(parameters);
        let mut feeds = Vec::new();
        batches.iter().for_each(|batch| self.runner.model.source.sample_views(batch, rng, &mut feeds));
        let key = (ProgramKind::Loss { formula }, batches[0].len());
        let values = self.runner.run_program(&key, &feeds, batches.len()).await?;
        Ok(LossValues { term_names: self.runner.get_term_names(&key).to_vec(), values })
    }

    async fn compute_activations(
        &mut self,
        InferenceRequest { example_indices, view, layer_count, view_seed }: InferenceRequest<'_>,
        parameters: Parameters<'_>,
    ) -> Result<Array2<f32>> {
        self.write_parameters(parameters);
        let GraphModel { architecture, layout, .. } = &self.runner.model;
        let layers = &layout.encoders[architecture.get_encoder_index(view)];
        let layer_count = layer_count.map_or(layers.len(), |count| count.min(layers.len()));
        let shapes = [&layers[0].input_shape].into_iter().chain(layers.iter().map(|layer| &layer.output_shape));
        let sizes = Vec::from_iter(shapes.map(|shape| count_elements(shape)));
        // Powers of two keep the number of programs small.
        let max_batch_size = (MAX_INFERENCE_ACTIVATION_COUNT / sizes.iter().sum::<usize>()).max(1);
        let batch_size = example_indices.len().min(max_batch_size).min(MAX_INFERENCE_BATCH_SIZE).next_power_of_two();

        let key = (ProgramKind::Inference { view, layer_count }, batch_size);
        let mut activations = Vec::with_capacity(example_indices.len() * sizes[layer_count]);
        let mut rng = view_seed.map(|seed| create_rng(seed, Purpose::Display, 0));
        for indices in example_indices.chunks(MAX_INFERENCE_EXAMPLES_PER_CALL) {
            let batch_count = indices.len().div_ceil(batch_size);
            let padded_indices = Vec::from_iter(indices.iter().copied().cycle().take(batch_count * batch_size));
            let mut feeds = Vec::new();
            let source = &self.runner.model.source;
            if let Some(rng) = &mut rng {
                source.sample_views(&padded_indices, rng, &mut feeds);
                let view_length = padded_indices.len() * source.feed_length_per_view();
                feeds = feeds[view * view_length..][..view_length].to_vec();
            } else {
                source.describe_plain_views(&padded_indices, view, &mut feeds);
            }
            let outputs = self.runner.run_program(&key, &feeds, batch_count).await?;
            activations.extend(outputs.iter().take(indices.len() * sizes[layer_count]));
        }
        let shape = (example_indices.len(), sizes[layer_count]);
        Ok(Array2::from_shape_vec(shape, activations).expect("every example has one row"))
    }
}
