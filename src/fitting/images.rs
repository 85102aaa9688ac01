//! The data set of images, whose views are augmentations or adjacent patches.

use std::ops::Range;

use async_trait::async_trait;
use ndarray::{Array4, Axis, s};

use super::{
    ImageMethod, Layers, ModelConfig,
    dataset::{Evaluator, PreparedDataset, Preprocessing},
    image_preprocessing::{ImagePreprocessing, PATCH_GAP},
    metrics::Scores,
    model_trainer::TrainedNetwork,
    output_transform::OutputTransform,
    plan::Defaults,
    split::{Split, take_indices},
    view_scores::{fit_linear_cca, score_embeddings},
};
use crate::{
    data::{Augmentation, AugmentationKind, InputArray},
    error::{Error, Result},
    math::random::{Purpose, create_rng},
    network::LayerSpec,
    objectives::LossName,
};

const MIN_EXAMPLE_COUNT: usize = 4;
/// The linear baseline is fitted to at most this many images, and a model is scored on at most as many.
pub(super) const MAX_SCORED_IMAGE_COUNT: usize = 1000;

/// The default options for images.
pub struct ImageDefaults;

impl ImageDefaults {
    /// The channels of the first convolution.
    pub const WIDTH: usize = 8;
    pub const STEP_COUNT: usize = 1000;
    pub const BATCH_SIZE: usize = 96;
    pub const LEARNING_RATE: f64 = 0.008;
    pub const WEIGHT_DECAY: f64 = 0.4;
    /// The ridge of eq. 7.1, as a fraction of the outputs' mean variance.
    pub const RELATIVE_RIDGE: f64 = 0.07;

    /// For all images.
    pub const AUGMENTATIONS: [Augmentation; 7] = [
        Augmentation::new(AugmentationKind::Rotate, 15.0),
        Augmentation::new(AugmentationKind::Scale, 0.2),
        Augmentation::new(AugmentationKind::Aspect, 0.14),
        Augmentation::new(AugmentationKind::Shear, 0.3),
        Augmentation::new(AugmentationKind::Shift, 0.08),
        Augmentation::new(AugmentationKind::Warp, 0.075),
        Augmentation::new(AugmentationKind::Gamma, 1.0),
    ];

    /// Added for colour images, which are usually photographs, whose framing and lighting vary.
    pub const COLOUR_AUGMENTATIONS: [Augmentation; 3] = [
        Augmentation::new(AugmentationKind::Crop, 0.5),
        Augmentation::new(AugmentationKind::Brightness, 0.3),
        Augmentation::new(AugmentationKind::Colour, 0.4),
    ];

    /// Returns the output size of eq. 7.1 that suits `cluster_count`. More outputs would split the clusters.
    pub const fn get_output_size(cluster_count: usize) -> usize {
        cluster_count + 2
    }

    /// Returns the hidden layers, with `width` channels in the first.
    pub fn create_layers(width: usize) -> Vec<LayerSpec> {
        let convolutions = [(5, 1), (3, 2), (3, 4)].map(|(kernel_size, factor)| LayerSpec::Convolution {
            channels: factor * width,
            kernel_size,
            stride: 2,
        });
        let dense_layers = [LayerSpec::Dense { size: 8 * width }, LayerSpec::BatchNorm, LayerSpec::Relu].repeat(2);
        convolutions.into_iter().flat_map(|layer| [layer, LayerSpec::Relu]).chain(dense_layers).collect()
    }
}

/// What scoring needs to know about the images, which the back end holds.
pub(super) struct ImagesDataset {
    split: Split,
    seed: u32,
}

impl ImagesDataset {
    pub fn prepare(images: &InputArray, config: &ModelConfig) -> Result<PreparedDataset> {
        config.reject_inapplicable_options("images")?;
        let preprocessing = ImagePreprocessing::fit(images, config)?;
        let mut images = preprocessing.convert_images(images)?;
        if let Some(patch_size) = config.patch_size {
            images = cut_into_tiles(images, 3 * patch_size + PATCH_GAP);
        }
        let count = images.dim().0;
        if count < MIN_EXAMPLE_COUNT {
            return Err(Error::InvalidInput(format!("there are {count} images, and {MIN_EXAMPLE_COUNT} are needed")));
        }

        // Augmentation keeps the network from overfitting, so no images are spent on early stopping.
        let held_out_fraction = get_held_out_fraction(config, count);
        let training_count = (count - (held_out_fraction * count as f64 + 1e-9) as usize).max(2);
        let validation = training_count..training_count;
        let split = Split { training: 0..training_count, validation, test: training_count..count };
        let seed = config.get_seed();
        let shuffled = images.select(Axis(0), &shuffle_image_indices(count, seed));
        Ok(PreparedDataset {
            source: preprocessing.create_source(shuffled),
            defaults: get_defaults(config, preprocessing.stored_shape[2], held_out_fraction),
            preprocessing: Preprocessing::Images(preprocessing),
            split: split.clone(),
            evaluator: Box::new(Self { split, seed }),
        })
    }
}

/// Returns the index in the caller's array of each example of a trainer with `seed`. The held-out examples are last.
pub fn shuffle_image_indices(image_count: usize, seed: u32) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..image_count);
    rand::seq::SliceRandom::shuffle(&mut indices[..], &mut create_rng(seed, Purpose::Training, 0));
    indices
}

/// Divides each axis of the images into as many parts of at least `min_side` pixels as fit, so that even one large
/// image gives many examples.
fn cut_into_tiles(images: Array4<u8>, min_side: usize) -> Array4<u8> {
    let (count, height, width, channel_count) = images.dim();
    let [rows, columns] = [height, width].map(|side| (side / min_side).max(1));
    let (height, width) = (height / rows, width / columns);
    let mut tiles = Array4::zeros((count * rows * columns, height, width, channel_count));
    for (mut tile, (index, row, column)) in tiles.outer_iter_mut().zip(ndarray::indices((count, rows, columns))) {
        tile.assign(&images.slice(s![
            index,
            row * height..(row + 1) * height,
            column * width..(column + 1) * width,
            ..
        ]));
    }
    tiles
}

pub(super) fn get_held_out_fraction(config: &ModelConfig, image_count: usize) -> f64 {
    config.held_out_fraction.unwrap_or((MAX_SCORED_IMAGE_COUNT as f64 / image_count as f64).min(0.1))
}

pub(super) fn get_defaults(config: &ModelConfig, channel_count: usize, held_out_fraction: f64) -> Defaults {
    let loss_name = config.get_loss_name();
    let cluster_count = config.cluster_count.unwrap_or(10);
    // A formula gets the common defaults, with the output size of eq. 7.1.
    let method = ImageMethod::new(loss_name.unwrap_or_default(), cluster_count);
    let is_dino = loss_name == Some(LossName::Dino);
    let colour_augmentations = ImageDefaults::COLOUR_AUGMENTATIONS.into_iter().filter(|_| channel_count > 1);
    let augmentations = ImageDefaults::AUGMENTATIONS.into_iter().chain(colour_augmentations).chain(method.context_mask);
    Defaults {
        // DINO's many logits are reduced to as many principal components as InfoNCE has outputs.
        output_size: if is_dino { ImageMethod::new(LossName::InfoNce, cluster_count) } else { method }.output_size,
        min_network_output_size: if is_dino { method.output_size } else { 0 },
        layers: Layers::Specs(ImageDefaults::create_layers(ImageDefaults::WIDTH)),
        augmentations: augmentations.filter(|_| config.patch_size.is_none()).collect(),
        constants: loss_name.map_or(Vec::new(), |_| method.constants.into()),
        step_count: ImageDefaults::STEP_COUNT,
        batch_size: ImageDefaults::BATCH_SIZE,
        learning_rate: ImageDefaults::LEARNING_RATE,
        weight_decay: ImageDefaults::WEIGHT_DECAY,
        target_momentum: method.target_momentum,
        shared_encoder: true,
        held_out_fraction,
    }
}

#[async_trait(?Send)]
impl Evaluator for ImagesDataset {
    async fn fit_output_transforms(
        &self,
        network: &mut TrainedNetwork<'_>,
        example_indices: &[u32],
        output_size: usize,
    ) -> Result<[OutputTransform; 2]> {
        let outputs = network.compute_outputs(example_indices, 0).await?;
        let transform = OutputTransform::fit_principal_components(outputs.view(), output_size);
        Ok([transform.clone(), transform])
    }

    /// Compares two random views of each test image.
    async fn compute_scores(
        &self,
        network: &mut TrainedNetwork<'_>,
        transforms: &[OutputTransform; 2],
    ) -> Result<Scores> {
        if self.split.test.is_empty() {
            return Ok(Scores::new_untested("images"));
        }
        let test = take_indices(&self.split.test, MAX_SCORED_IMAGE_COUNT);
        score_random_views(network, transforms, &self.split.training, &test, self.seed).await
    }
}

/// Scores a random pair of views of each of the `test` examples, beside linear CCA fitted to `training` examples.
pub(super) async fn score_random_views(
    network: &mut TrainedNetwork<'_>,
    transforms: &[OutputTransform; 2],
    training: &Range<usize>,
    test: &[u32],
    seed: u32,
) -> Result<Scores> {
    let training = take_indices(training, MAX_SCORED_IMAGE_COUNT);
    let outputs = network.compute_random_views(test, None, seed).await?;
    let embeddings = [0, 1].map(|view| transforms[view].transform_outputs(outputs[view].view()).mapv(f64::from));

    let [training_a, training_b] = network.compute_random_views(&training, Some(0), seed).await?;
    let [test_a, test_b] = network.compute_random_views(test, Some(0), seed).await?;
    let rng = &mut create_rng(seed, Purpose::HeldOut, 1);
    let (fitted, scored) = ([training_a.view(), training_b.view()], [test_a.view(), test_b.view()]);
    let baseline = fit_linear_cca(fitted, scored, embeddings[0].ncols(), rng);
    Ok(score_embeddings(embeddings, baseline, 1, false, rng))
}
