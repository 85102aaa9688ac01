//! Evaluation with the current weights, on the trainer's back end.

use ndarray::{Array2, Array3, ArrayView3, Axis};

use super::{Trainer, split_weights};
use crate::{
    backend::{CompiledBackend, InferenceRequest, LossValues, Parameters, dense_inference::DenseInferenceRequest},
    error::{Error, Result},
    math::random::Rng,
    network::Stage,
};

impl Trainer {
    /// Returns `[example, output]` for the plain `view` of these examples of the dataset.
    pub async fn compute_outputs(&mut self, example_indices: &[u32], view: usize) -> Result<Array2<f32>> {
        self.compute_activations(InferenceRequest::new(example_indices, view)).await
    }

    /// Returns `[example, activation]` of any layer. The trainer's back end must compile graphs.
    pub async fn compute_activations(&mut self, request: InferenceRequest<'_>) -> Result<Array2<f32>> {
        let (backend, parameters) = self.get_compiled_backend()?;
        backend.compute_activations(request, parameters).await
    }

    /// [`Self::compute_activations`] with other `parameters`, such as those of an earlier step.
    pub async fn compute_activations_with(
        &mut self,
        request: InferenceRequest<'_>,
        parameters: Parameters<'_>,
    ) -> Result<Array2<f32>> {
        self.get_compiled_backend()?.0.compute_activations(request, parameters).await
    }

    /// Returns the current stage's loss on random views of each of `batches`, which are equally long lists of example
    /// indices. There must be at least one. The trainer's back end must compile graphs.
    pub async fn compute_losses(&mut self, batches: &[&[u32]], rng: &mut Rng) -> Result<LossValues> {
        let formula = self.stages[self.get_stage_progress().stage_index].objective.to_formula();
        let formula = formula.ok_or_else(|| Error::InvalidInput("this objective has no formula".into()))?;
        let (backend, parameters) = self.get_compiled_backend()?;
        backend.compute_losses(formula, batches, rng, parameters).await
    }

    /// Runs dense inference on the GPU. Returns `None` if the back end is the CPU, or if the GPU fails.
    pub async fn try_run_dense_inference_on_gpu(&mut self, request: &DenseInferenceRequest<'_>) -> Option<Vec<f32>> {
        self.backend.as_compiled()?.try_compute_map_on_gpu(request).await
    }

    /// Returns the outputs for all of a frozen stage's examples, `[module, output, example]` in standard layout.
    pub(super) async fn get_or_compute_frozen_outputs(&mut self, stage: &Stage) -> Result<ArrayView3<'_, f64>> {
        let mut outputs = self.frozen_outputs.take();
        if outputs.is_none() {
            let dataset_indices = Vec::from_iter(stage.example_range.clone().map(|index| index as u32));
            let weights = split_weights(&self.weights, self.network_weight_count).network;
            for (batch_index, batch_indices) in dataset_indices.chunks(stage.batch_size()).enumerate() {
                self.backend.load_batch(batch_indices);
                let batch_outputs = self.backend.run_forward_pass(weights).await?;
                let (module_count, output_size, _) = batch_outputs.dim();
                let shape = (module_count, output_size, dataset_indices.len());
                let range = batch_index * stage.batch_size()..batch_index * stage.batch_size() + batch_indices.len();
                let outputs = outputs.get_or_insert_with(|| Array3::zeros(shape));
                outputs.slice_axis_mut(Axis(2), range.into()).assign(&batch_outputs);
            }
        }
        Ok(self.frozen_outputs.insert(outputs.expect("a stage has examples")).view())
    }

    fn get_compiled_backend(&mut self) -> Result<(&mut dyn CompiledBackend, Parameters<'_>)> {
        let weights = split_weights(&self.weights, self.network_weight_count).network;
        let backend = self.backend.as_compiled();
        let backend = backend.ok_or_else(|| Error::InvalidInput("this back end does not compile graphs".into()))?;
        Ok((backend, Parameters { weights, buffers: &self.buffers }))
    }
}
