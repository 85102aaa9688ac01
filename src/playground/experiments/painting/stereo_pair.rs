//! The random-dot stereogram of a depth map, and the dense disparity maps that are estimated from it.

use ndarray::Array1;

use crate::{
    data::Inputs,
    datasets::{
        dot_field::DotPatchDataset,
        painting::{DepthMap, HEIGHT, WIDTH, convert_height_to_disparity},
    },
    evaluation::baselines::estimate_lucas_kanade_shifts,
    math::{blur::apply_gaussian_blur, statistics::compute_correlation},
    model::DenseInferenceRequest,
    playground::{experiment::EvaluationSize, training_context::TrainingContext},
};

/// The standard deviation of the Gaussian blur on every map that is shown or scored, in pixels.
pub const MAP_BLUR_STD: f32 = 1.5;

/// A stereogram with its ground truth. All images and maps are row-major.
pub struct StereoPair {
    pub depth_map: DepthMap,
    /// Left and right, `patch_size - 1` pixels wider and taller than `depth_map`.
    images: [Vec<f32>; 2],
    patch_size: usize,
    /// The GPU's latest output map, before blurring, keyed by the trainer's weight revision.
    gpu_outputs: Option<(u64, Vec<f32>)>,
}

impl StereoPair {
    /// Every depth map is rendered with the same dots, so a stroke changes only its own region of the images.
    pub fn render(context: &TrainingContext, depth_map: DepthMap, dataset: &DotPatchDataset) -> Self {
        let patch_size = dataset.patch_size;
        let mut images = depth_map.render_stereogram(&dataset.field, patch_size, &mut context.create_display_rng(1));
        if dataset.is_monocular {
            images[1].fill(0.0);
        }
        Self { depth_map, images, patch_size, gpu_outputs: None }
    }

    fn image_width(&self) -> usize {
        WIDTH + self.patch_size - 1
    }

    /// Iterates over the [`WIDTH`] × [`HEIGHT`] central pixels of the left (0) or right (1) image.
    pub fn iter_central_pixels(&self, image_index: usize) -> impl Iterator<Item = f32> {
        let border = self.patch_size / 2;
        let rows = self.images[image_index].chunks(self.image_width()).skip(border).take(HEIGHT);
        rows.flat_map(move |row| &row[border..][..WIDTH]).copied()
    }

    /// Returns the stereo patches centred on `pixel_indices[example, module]` of the depth map, as raw inputs.
    pub fn extract_patches(&self, pixel_indices: &[usize], module_count: usize) -> Inputs {
        let mut values = Vec::new();
        for pixel_index in pixel_indices {
            for image in &self.images {
                for row in image.chunks(self.image_width()).skip(pixel_index / WIDTH).take(self.patch_size) {
                    values.extend_from_slice(&row[pixel_index % WIDTH..][..self.patch_size]);
                }
            }
        }
        let shape = (pixel_indices.len() / module_count, module_count, 2 * self.patch_size * self.patch_size);
        Inputs::from_shape_vec(shape, values).expect("pixel_indices has one index per example and module")
    }

    /// Returns the stereo patches of row `y` of the depth map, as raw inputs of one module.
    pub fn extract_row_patches(&self, y: usize) -> Inputs {
        self.extract_patches(&Vec::from_iter(y * WIDTH..(y + 1) * WIDTH), 1)
    }

    /// Returns the module's output, blurred, for the top left `[width, height]` pixels of the depth map.
    pub fn compute_output_map(&self, context: &TrainingContext, map_size: [usize; 2]) -> Vec<f32> {
        apply_gaussian_blur(&self.compute_unblurred_outputs(context, map_size), map_size[0], MAP_BLUR_STD)
    }

    /// As [`Self::compute_output_map`], without the blur.
    pub fn compute_unblurred_outputs(&self, context: &TrainingContext, map_size: [usize; 2]) -> Vec<f32> {
        match self.get_cached_outputs(context) {
            Some(outputs) => crop_top_left(outputs, WIDTH, map_size),
            None => {
                let image_size = map_size.map(|length| length + self.patch_size - 1);
                let [left, right] =
                    self.images.each_ref().map(|image| crop_top_left(image, self.image_width(), image_size));
                let scaler = &context.scaler;
                let weights = context.get_module_weights(0);
                DenseInferenceRequest::new(context.architecture(), weights, scaler, [&left, &right], image_size[0])
                    .run_on_cpu()
            }
        }
    }

    /// Runs dense inference on the GPU, whose result [`Self::compute_output_map`] uses until the weights change.
    pub async fn cache_gpu_outputs(&mut self, context: &mut TrainingContext) {
        if self.get_cached_outputs(context).is_some() {
            return;
        }
        let weights = context.get_module_weights(0).to_vec();
        let [left, right] = &self.images;
        let request = DenseInferenceRequest::new(
            context.architecture(),
            &weights,
            &context.scaler,
            [left, right],
            self.image_width(),
        );
        let outputs = context.trainer.try_run_dense_inference_on_gpu(&request).await;
        self.gpu_outputs = outputs.map(|outputs| (context.trainer.weight_revision(), outputs));
    }

    fn get_cached_outputs(&self, context: &TrainingContext) -> Option<&[f32]> {
        let (revision, outputs) = self.gpu_outputs.as_ref()?;
        (*revision == context.trainer.weight_revision()).then_some(outputs)
    }

    /// Returns the absolute correlation of the output map with the true disparity. A subset is the top left quarter,
    /// which represents the whole of a symmetric depth map such as the raised square.
    pub fn compute_score(&self, context: &TrainingContext, size: EvaluationSize) -> f64 {
        let map_size = match size {
            EvaluationSize::Full => [WIDTH, HEIGHT],
            EvaluationSize::Subset => [WIDTH / 2, HEIGHT / 2],
        };
        let heights = crop_top_left(&self.depth_map.heights, WIDTH, map_size);
        compute_disparity_correlation(&self.compute_output_map(context, map_size), &heights).abs()
    }

    /// Returns the score of Lucas-Kanade, with the same patches and blur as the module.
    pub fn compute_baseline_score(&self) -> f64 {
        let mut disparities = Vec::with_capacity(WIDTH * HEIGHT);
        for y in 0..HEIGHT {
            let shifts = estimate_lucas_kanade_shifts(self.extract_row_patches(y).view(), self.patch_size);
            // The horizontal shifts come first.
            disparities.extend(shifts.iter().take(WIDTH).map(|&shift| shift as f32));
        }
        let disparities = apply_gaussian_blur(&disparities, WIDTH, MAP_BLUR_STD);
        compute_disparity_correlation(&disparities, &self.depth_map.heights).abs()
    }
}

/// Returns the correlation of `estimates` with the disparities of the surface `heights`.
pub fn compute_disparity_correlation(estimates: &[f32], heights: &[f32]) -> f64 {
    let estimates = Array1::from_iter(estimates.iter().copied().map(f64::from));
    let ground_truth = Array1::from_iter(heights.iter().copied().map(convert_height_to_disparity));
    compute_correlation(estimates.view(), ground_truth.view())
}

fn crop_top_left(image: &[f32], image_width: usize, [width, height]: [usize; 2]) -> Vec<f32> {
    Vec::from_iter(image.chunks(image_width).take(height).map(|row| &row[..width])).concat()
}
