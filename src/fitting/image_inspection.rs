//! What the playground needs of a fit to images or frames, beyond the public API: its state, and cheap views of its network.
//!
//! All but training runs on the CPU at once, wherever the trainer runs, and none of it affects training.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, Array4, ArrayD, ArrayView2, ArrayView4, Ix2};

use super::{
    FramePairing, Metrics, Model, ModelTrainer,
    clusters::Clusters,
    frames::fit_frame_transform,
    model::{Encoders, create_cpu_backend},
    output_transform::OutputTransform,
};
use crate::{
    autodiff::count_elements,
    backend::{CompiledBackend, InferenceRequest, LossValues, Parameters, graph::GraphBackend},
    data::{LagSampler, SequenceSplit, ViewSampler, ViewSource},
    error::{Error, Result},
    math::random::{Purpose, Rng, create_rng, sample_index},
    network::Layer,
    objectives::Weights,
};

const STATE_TENSOR_NAMES: [&str; 3] = ["weights", "buffers", "optimiser"];

impl ModelTrainer {
    /// Takes `step_count` steps, even beyond the schedule.
    pub(crate) async fn train_steps_without_stopping(&mut self, step_count: usize) -> Result<()> {
        let result = self.trainer.train_steps(step_count).await;
        self.progress.step = self.trainer.step();
        result
    }

    /// After [`Error::Diverged`], returns the first term of the loss that was not finite.
    pub(crate) fn find_non_finite_term(&self) -> Option<String> {
        self.trainer.find_non_finite_term()
    }

    /// Returns the state that the options, the data and the step do not determine.
    pub(crate) fn save_state(&self) -> BTreeMap<String, ArrayD<f64>> {
        let Parameters { weights, buffers } = self.get_parameters();
        let tensors = [
            Array1::from(weights.to_vec()).into_dyn(),
            Array1::from_iter(buffers.iter().copied().map(f64::from)).into_dyn(),
            self.trainer.save_optimiser_state().into_dyn(),
        ];
        STATE_TENSOR_NAMES.map(String::from).into_iter().zip(tensors).collect()
    }

    /// Validates and adopts the tensors that [`Self::save_state`] returned at `step`.
    pub(crate) fn restore_state(&mut self, step: usize, tensors: &BTreeMap<String, ArrayD<f64>>) -> Result<()> {
        let weight_count = self.get_parameters().weights.len();
        let create_error = || Error::InvalidCheckpoint("its tensors do not suit its network".into());
        let [Some(weights), Some(buffers), Some(optimiser)] = STATE_TENSOR_NAMES.map(|name| tensors.get(name)) else {
            return Err(create_error());
        };
        let network = weights.as_slice().filter(|weights| weights.len() == weight_count).ok_or_else(create_error)?;
        let optimiser = optimiser.view().into_dimensionality::<Ix2>().ok();
        let optimiser = optimiser.filter(|rows| rows.ncols() == weight_count).ok_or_else(create_error)?;
        self.trainer.restore_buffers(buffers.iter().map(|&value| value as f32).collect())?;
        self.trainer.restore_state(step, Weights { network, head: &[] }, optimiser)?;
        self.progress.step = step;
        Ok(())
    }

    /// Returns the current model without its scores. Its output transform and clusters are fitted to `images`, which
    /// should be some of the training images.
    pub(crate) fn preview_model(&self, images: ArrayView4<u8>) -> Result<Model> {
        let encoders = Encoders::from_parameters(self.trainer.architecture(), self.get_parameters())?;
        let outputs = self.compute_image_outputs(images)?;
        let transform = match self.evaluator.as_frames() {
            Some(_) => fit_frame_transform(outputs.view(), self.output_size, &self.config),
            None => OutputTransform::fit_principal_components(outputs.view(), self.output_size),
        };
        let clusters = self.config.cluster_count.map(|cluster_count| {
            let rng = &mut create_rng(self.config.get_seed(), Purpose::Transition, 0);
            Clusters::fit_spherical(transform.transform_outputs(outputs.view()).view(), cluster_count, rng)
        });
        let metrics = Metrics {
            training_count: self.split.training.len(),
            step_count: self.progress.step,
            best_step: self.progress.step,
            summary: "The playground exported this model, and did not test the agreement of its views.".into(),
            ..Metrics::default()
        };
        Ok(Model {
            metadata: BTreeMap::new(),
            config: self.config.clone(),
            metrics,
            preprocessing: self.preprocessing.clone(),
            encoders,
            output_transforms: [transform.clone(), transform],
            clusters,
            recogniser: None,
        })
    }

    /// Returns the finite `[image, output]` of the first view's encoder, before the output transform.
    pub(crate) fn compute_image_outputs(&self, images: ArrayView4<u8>) -> Result<Array2<f32>> {
        let outputs = self.with_cpu_backend(images, &mut |backend, indices| {
            pollster::block_on(backend.compute_activations(InferenceRequest::new(indices, 0), self.get_parameters()))
        })?;
        match outputs.iter().all(|output| output.is_finite()) {
            true => Ok(outputs),
            false => Err(Error::Diverged(self.progress.step)),
        }
    }

    /// Returns the loss on one batch of random views of `images`.
    pub(crate) fn compute_batch_loss(&self, images: ArrayView4<u8>, rng: &mut Rng) -> Result<f64> {
        Ok(self.compute_batch_terms(images, rng)?.values[[0, 0]].into())
    }

    /// Returns the loss on one batch, in which each two consecutive `frames` are the views of one example.
    pub(crate) fn compute_pair_loss(&self, frames: ArrayView4<u8>, rng: &mut Rng) -> Result<f64> {
        let frame_count = frames.dim().0;
        let test = (0..frame_count).step_by(2).map(|start| start..start + 2).collect();
        let (pairs, _) = LagSampler::new(&SequenceSplit { test, ..SequenceSplit::default() }, 1, 1..=1, rng);
        let first_indices = Vec::from_iter((0..frame_count as u32).step_by(2));
        let formula = self.trainer.stages()[0].objective.to_formula().expect("a model's objective is a formula");
        let mut loss = f64::NAN;
        self.preprocessing.visit_sources(&frames.into(), 0, &mut |source, _| {
            let sampler = ViewSampler::AdjacentFrames { pairs: pairs.clone() };
            let (mut backend, batches) =
                (self.create_augmenting_backend(ViewSource { sampler, ..source })?, [&first_indices[..]]);
            let losses = backend.compute_losses(formula.clone(), &batches, rng, self.get_parameters());
            loss = pollster::block_on(losses)?.values[[0, 0]].into();
            Ok(())
        })?;
        Ok(loss)
    }

    /// As [`Self::compute_batch_loss`], with the loss's named terms.
    pub(crate) fn compute_batch_terms(&self, images: ArrayView4<u8>, rng: &mut Rng) -> Result<LossValues> {
        let formula = self.trainer.stages()[0].objective.to_formula().expect("a model's objective is a formula");
        let mut term_names = Vec::new();
        let values = self.with_cpu_backend(images, &mut |backend, indices| {
            let losses =
                pollster::block_on(backend.compute_losses(formula.clone(), &[indices], rng, self.get_parameters()))?;
            term_names = losses.term_names;
            Ok(losses.values)
        })?;
        Ok(LossValues { term_names, values })
    }

    /// Returns `view` of the random pair that `seed` gives each of `images`, as `[image, row, column, channel]`.
    pub(crate) fn sample_view(&self, images: ArrayView4<u8>, view: usize, seed: u32) -> Result<Array4<u8>> {
        let values = self.with_cpu_backend(images, &mut |backend, example_indices| {
            let request = InferenceRequest { example_indices, view, layer_count: Some(0), view_seed: Some(seed) };
            pollster::block_on(backend.compute_activations(request, self.get_parameters()))
        })?;
        let shape = &self.preprocessing.get_input_shapes()[view];
        let bytes = values.iter().map(|value| (255.0 * value).round() as u8).collect();
        Ok(Array4::from_shape_vec((values.nrows(), shape[0], shape[1], shape[2]), bytes).expect("views are images"))
    }

    /// Returns how frames are paired, or `None` for another kind of data set.
    pub fn get_frame_pairing(&self) -> Option<FramePairing> {
        Some(self.evaluator.as_frames()?.pairing.clone())
    }

    /// Samples `count` pairs of indices into the caller's frames, as training does. Another kind of data set has none.
    pub fn sample_frame_pairs(&self, count: usize, rng: &mut Rng) -> Vec<[usize; 2]> {
        let Some(frames) = self.evaluator.as_frames() else { return Vec::new() };
        let indices = self.sample_training_examples(count, rng).into_iter();
        indices.map(|index| frames.pairs.sample_pair(index, rng).map(|step| frames.frame_indices[step])).collect()
    }

    /// Returns the loss on one random batch of training examples.
    pub async fn compute_training_loss(&mut self, rng: &mut Rng) -> Result<f64> {
        let indices = self.sample_training_examples(self.trainer.stages()[0].batch_size(), rng);
        Ok(self.trainer.compute_losses(&[&indices], rng).await?.values[[0, 0]].into())
    }

    fn sample_training_examples(&self, count: usize, rng: &mut Rng) -> Vec<u32> {
        (0..count).map(|_| sample_index(rng, self.split.training.len()) as u32).collect()
    }

    fn get_parameters(&self) -> Parameters<'_> {
        Parameters { weights: self.trainer.weights().network, buffers: self.trainer.buffers() }
    }

    fn create_augmenting_backend(&self, source: ViewSource) -> Result<GraphBackend> {
        let source = ViewSource { augmentations: self.config.augmentations.clone().unwrap_or_default(), ..source };
        create_cpu_backend(self.trainer.architecture(), source, self.trainer.buffers().len())
    }

    /// Calls `compute` with a back end that holds some of `images`, and with their indices, and concatenates the rows.
    fn with_cpu_backend(&self, images: ArrayView4<u8>, compute: &mut ComputeRowsFn) -> Result<Array2<f32>> {
        let mut batches = Vec::new();
        self.preprocessing.visit_sources(&images.into(), 0, &mut |source, image_count| {
            let mut backend = self.create_augmenting_backend(source)?;
            batches.push(compute(&mut backend, &Vec::from_iter(0..image_count as u32))?);
            Ok(())
        })?;
        let batches = Vec::from_iter(batches.iter().map(|batch| batch.view()));
        Ok(ndarray::concatenate(ndarray::Axis(0), &batches).expect("there are images, and their rows are equally long"))
    }
}

type ComputeRowsFn<'a> = dyn FnMut(&mut GraphBackend, &[u32]) -> Result<Array2<f32>> + 'a;

impl Model {
    /// The layers of the first view's encoder.
    pub(crate) fn layers(&self) -> &[Layer] {
        &self.encoders.layout.encoders[0]
    }

    /// Returns the weights of one of [`Self::layers`], in its [`Layer::weight_shape`].
    pub(crate) fn get_layer_weights(&self, layer: &Layer) -> Option<ArrayView2<'_, f64>> {
        let shape = layer.weight_shape()?;
        ArrayView2::from_shape(shape, &self.encoders.weights[layer.weight_offset..][..count_elements(&shape)]).ok()
    }

    /// Returns `[image, activation]` after the first `layer_count` of [`Self::layers`], at least 1.
    pub(crate) fn compute_activations(&self, images: ArrayView4<u8>, layer_count: usize) -> Result<Array2<f32>> {
        let mut activations = Array2::zeros((0, count_elements(&self.layers()[layer_count - 1].output_shape)));
        self.preprocessing.visit_sources(&images.into(), 0, &mut |source, image_count| {
            let batch = self.encoders.compute_activations(source, image_count, 0, Some(layer_count))?;
            activations.append(ndarray::Axis(0), batch.view()).expect("every batch has the layer's width");
            Ok(())
        })?;
        Ok(activations)
    }

    /// Returns the cluster of each row of `embeddings[example, output]`. The model must have clusters.
    pub(crate) fn assign_embeddings(&self, embeddings: ArrayView2<f32>) -> Vec<u32> {
        self.clusters.as_ref().expect("the model has clusters").assign_embeddings(embeddings)
    }

    /// Gives each cluster the index `new_indices[cluster]`, which must be a permutation.
    pub(crate) fn renumber_clusters(&mut self, new_indices: &[usize]) {
        let centroids = &mut self.clusters.as_mut().expect("the model has clusters").centroids;
        for (centroid, &new_index) in centroids.clone().iter_rows().zip(new_indices) {
            centroids.row_mut(new_index).copy_from_slice(centroid);
        }
    }
}
