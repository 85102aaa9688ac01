//! Synthetic data generators, and loaders of tables and images.
//!
//! Inputs and ground truth are separate arrays, so that a learner can be given the inputs alone.

pub mod automata;
pub mod bars;
pub mod corners;
pub mod cross_over;
pub mod curved_surfaces;
pub mod discontinuous_surfaces;
pub mod dot_field;
pub mod dot_strips;
pub mod drawings;
pub mod drift;
pub mod film;
mod gaussian_table;
pub mod handwriting;
pub mod head_direction;
pub mod image_file;
pub mod mnist;
pub mod npy;
pub mod painting;
pub mod paired;
pub mod planes;
pub mod png;
pub mod shifted_patches;
pub mod shifts;
pub mod sinusoids;
pub mod table;
pub mod two_views;

use ndarray::Array3;

use crate::{data::Inputs, math::random::Rng};

/// The latent variables behind a batch, `[module, latent, example]`: the same layout as a network's outputs.
pub type GroundTruth = Array3<f64>;

/// Examples with their ground truth.
pub struct LabelledBatch {
    /// `[example, module, input]`.
    pub inputs: Inputs,
    /// `[module, latent, example]`.
    pub ground_truth: GroundTruth,
}

/// A generative model of examples: it samples latent variables for each module, then renders the modules' inputs.
///
/// ```
/// use coherence_playground::{
///     datasets::{SyntheticDataset, sinusoids::SinusoidDataset},
///     math::random::{Purpose, create_rng},
/// };
///
/// let dataset = SinusoidDataset { frequency_count: 3, noise_std: 0.1, is_coherent: true, has_shared_phase: false };
/// let batch = dataset.sample_batch(100, 2, &mut create_rng(1, Purpose::Training, 0));
/// assert_eq!(batch.inputs.dim(), (100, 2, dataset.input_size()));
/// // The two modules of an example share their frequency.
/// assert_eq!(batch.ground_truth[[0, 0, 42]], batch.ground_truth[[1, 0, 42]]);
/// ```
pub trait SyntheticDataset {
    /// The number of inputs to one module.
    fn input_size(&self) -> usize;

    /// The number of latent variables of one module.
    fn latent_count(&self) -> usize {
        1
    }

    /// Fills `latents`, `[module, latent]`, with the latent variables of one example.
    fn sample_latents(&self, rng: &mut Rng, latents: &mut [f64]);

    /// Fills `inputs`, `[module, input]`, with one example whose latent variables are `latents`, `[module, latent]`.
    /// Nuisance variables, such as dot positions and noise, are sampled from `rng`.
    fn render_inputs(&self, latents: &[f64], rng: &mut Rng, inputs: &mut [f32]);

    /// Samples `example_count` examples of `module_count` modules each.
    fn sample_batch(&self, example_count: usize, module_count: usize, rng: &mut Rng) -> LabelledBatch {
        let (input_size, latent_count) = (self.input_size(), self.latent_count());
        let mut inputs = vec![0.0; example_count * module_count * input_size];
        let mut ground_truth = vec![0.0; module_count * latent_count * example_count];
        let mut latents = vec![0.0; module_count * latent_count];
        for (example_index, example) in inputs.chunks_exact_mut(module_count * input_size).enumerate() {
            self.sample_latents(rng, &mut latents);
            self.render_inputs(&latents, rng, example);
            for (row_index, &latent) in latents.iter().enumerate() {
                ground_truth[row_index * example_count + example_index] = latent;
            }
        }
        LabelledBatch {
            inputs: Inputs::from_shape_vec((example_count, module_count, input_size), inputs)
                .expect("the length matches the shape"),
            ground_truth: GroundTruth::from_shape_vec((module_count, latent_count, example_count), ground_truth)
                .expect("the length matches the shape"),
        }
    }

    /// Renders `examples_per_point` consecutive examples for each row of `latent_points`, `[point, latent]`.
    ///
    /// All modules take the point's latent variables. Each point starts from a copy of `rng`, so the nuisance variables
    /// are the same at every point.
    fn render_latent_sweep(
        &self,
        latent_points: &[f64],
        examples_per_point: usize,
        module_count: usize,
        rng: &Rng,
    ) -> Inputs {
        let point_count = latent_points.len() / self.latent_count();
        let mut inputs = Inputs::zeros((point_count * examples_per_point, module_count, self.input_size()));
        let mut examples = inputs.outer_iter_mut();
        for point in latent_points.chunks_exact(self.latent_count()) {
            let latents = point.repeat(module_count);
            let mut rng = rng.clone();
            for example in examples.by_ref().take(examples_per_point) {
                self.render_inputs(&latents, &mut rng, example.into_slice().expect("an example is contiguous"));
            }
        }
        inputs
    }
}

/// Converts `inputs` to the layout of a network's outputs, `[module, input, example]`, for use by linear baselines.
pub fn transpose_inputs(inputs: &Inputs) -> Array3<f64> {
    let (example_count, module_count, input_size) = inputs.dim();
    Array3::from_shape_fn((module_count, input_size, example_count), |(module, input, example)| {
        inputs[[example, module, input]].into()
    })
}

/// Fills `latents`, one per module, with a single shared sample if `is_coherent`, and otherwise with independent ones.
fn fill_latents(is_coherent: bool, latents: &mut [f64], mut sample_latent: impl FnMut() -> f64) {
    if is_coherent { latents.fill(sample_latent()) } else { latents.fill_with(sample_latent) }
}
