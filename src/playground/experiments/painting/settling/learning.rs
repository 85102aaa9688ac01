//! Fits the lateral weights and the evidence model to a trained module's outputs on unlabelled patches.

use ndarray::{Array2, s};

use super::{CELL_SIZE, SettlingRequest};
use crate::{
    data::Inputs,
    datasets::painting::{HEIGHT, WIDTH},
    evaluation::Calibration,
    math::statistics::{centre_rows, compute_centred_variance},
    playground::experiments::painting::stereo_pair::StereoPair,
    stereo::settling::{Evidence, EvidenceModel, LateralWeights, PatchResponse, compute_patch_contrast},
};

/// The number of rows of three patches to which the evidence model is fitted.
const EVIDENCE_EXAMPLE_COUNT: usize = 4000;

/// Everything that settling needs besides the module.
pub struct SettlingModel {
    pub lateral_weights: LateralWeights,
    evidence_model: EvidenceModel,
    /// Of the module's output on the training set.
    output_mean: f64,
    output_std: f64,
    /// The only part that is fitted to ground truth. It is used to show and score the result, never to settle.
    calibration: Calibration,
}

impl SettlingModel {
    pub fn fit(request: &SettlingRequest) -> Self {
        let training = &request.evaluation.training;
        let first_outputs = training.outputs.slice(s![0, 0, ..]);
        let output_mean = first_outputs.mean().unwrap_or(0.0);
        let output_std = compute_centred_variance(centre_rows(first_outputs.to_owned()).view()).sqrt();
        let standardise_output = |output: f64| (output - output_mean) / output_std;

        let (module_count, _, example_count) = training.outputs.dim();
        let disparities = Array2::from_shape_fn((module_count, example_count), |(module, example)| {
            standardise_output(training.outputs[[module, 0, example]])
        });

        let (inputs, contrasts) = sample_evidence_examples(request);
        let outputs = request.context.predict_batch(inputs);
        let examples = contrasts.into_iter().enumerate().map(|(example, contrast)| {
            let [left, output, right] = [0, 1, 2].map(|module| standardise_output(outputs[[module, 0, example]]));
            (PatchResponse { output, contrast }, 0.5 * (left + right))
        });
        Self {
            lateral_weights: LateralWeights::fit(disparities.view()),
            evidence_model: EvidenceModel::fit(examples.collect()),
            output_mean,
            output_std,
            calibration: Calibration::fit(training.predictions()),
        }
    }

    /// Returns the evidence in the module's unblurred `outputs` for all pixels of `stereo_pair`.
    pub fn compute_evidence(&self, stereo_pair: &StereoPair, outputs: &[f32]) -> Evidence {
        let mut responses = Vec::with_capacity(WIDTH * HEIGHT);
        for (y, row) in outputs.chunks(WIDTH).enumerate() {
            let patches = stereo_pair.extract_row_patches(y);
            let patches = patches.as_slice().expect("new inputs are contiguous").chunks_exact(patches.dim().2);
            responses.extend(row.iter().zip(patches).map(|(&output, patch)| PatchResponse {
                output: (f64::from(output) - self.output_mean) / self.output_std,
                contrast: compute_patch_contrast(patch),
            }));
        }
        self.evidence_model.compute_evidence(&responses, WIDTH, CELL_SIZE)
    }

    /// Converts the module's `output` to pixels of disparity.
    pub fn calibrate_output(&self, output: f32) -> f32 {
        self.calibration.calibrate_output(0, output.into()) as f32
    }

    /// Converts a standardised `disparity` to pixels.
    pub fn convert_to_pixels(&self, disparity: f64) -> f64 {
        self.calibration.calibrate_output(0, self.output_mean + self.output_std * disparity)
    }
}

/// Returns rows of three raw patches on training surfaces, `[example, module, input]`, and the contrast of each middle
/// patch. The middle patch has the test density of dots, and its neighbours have the training density.
fn sample_evidence_examples(request: &SettlingRequest) -> (Inputs, Vec<f32>) {
    let [training_dataset, test_dataset] = request.datasets;
    let input_size = training_dataset.input_size();
    let mut rng = request.context.create_display_rng(3);
    let mut values = vec![0.0; EVIDENCE_EXAMPLE_COUNT * 3 * input_size];
    let mut contrasts = Vec::with_capacity(EVIDENCE_EXAMPLE_COUNT);
    for row in values.chunks_exact_mut(3 * input_size) {
        let mut latents = [0.0; 3];
        training_dataset.sample_latents(&mut rng, &mut latents);
        training_dataset.render_inputs(&latents, &mut rng, row);
        let middle_patch = &mut row[input_size..2 * input_size];
        test_dataset.render_inputs(&latents[1..2], &mut rng, middle_patch);
        contrasts.push(compute_patch_contrast(middle_patch));
    }
    let inputs = Inputs::from_shape_vec((EVIDENCE_EXAMPLE_COUNT, 3, input_size), values);
    (inputs.expect("the length matches the shape"), contrasts)
}
