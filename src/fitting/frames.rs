//! The data set of video frames, whose views are two nearby frames, each augmented.

use async_trait::async_trait;
use ndarray::{ArrayView2, Axis, concatenate};
use rand::seq::SliceRandom;

use super::{
    FramePairing, Layers, ModelConfig,
    dataset::{Evaluator, PreparedDataset, Preprocessing},
    image_preprocessing::ImagePreprocessing,
    images::{self, MAX_SCORED_IMAGE_COUNT, score_random_views},
    metrics::Scores,
    model_trainer::TrainedNetwork,
    output_transform::OutputTransform,
    plan::Defaults,
    split::{Split, take_indices},
};
use crate::{
    data::{
        Augmentation, AugmentationKind, InputArray, LagSampler, Segment, SequenceSplit, ViewSampler, ViewSource,
        locate_sequences,
    },
    error::{Error, Result},
    math::random::{Purpose, create_rng},
    network::LayerSpec,
    objectives::LossName,
};

const MIN_FRAME_COUNT: usize = 4;
/// Held-out blocks have at least this many frames, where there are enough. Longer ones would hide whole views.
const MIN_BLOCK_LENGTH: usize = 4;

/// The default options for frames.
pub struct FrameDefaults;

impl FrameDefaults {
    /// Imax spends all of its outputs, even on what only tells the shots of one object apart. InfoNCE does not.
    pub const OBJECTIVE: LossName = LossName::InfoNce;
    /// The temperature of InfoNCE.
    pub const TEMPERATURE: f64 = 0.5;
    pub const OUTPUT_SIZE: usize = 16;
    /// The channels of the first convolution.
    pub const WIDTH: usize = 12;
    pub const STEP_COUNT: usize = 1200;
    pub const BATCH_SIZE: usize = 32;
    pub const LEARNING_RATE: f64 = 0.008;
    pub const WEIGHT_DECAY: f64 = 0.4;

    pub const AUGMENTATIONS: [Augmentation; 8] = [
        Augmentation::new(AugmentationKind::Crop, 0.2),
        Augmentation::new(AugmentationKind::Rotate, 25.0),
        Augmentation::new(AugmentationKind::Scale, 0.1),
        Augmentation::new(AugmentationKind::Shift, 0.12),
        Augmentation::new(AugmentationKind::Flip, 0.5),
        Augmentation::new(AugmentationKind::Gamma, 0.5),
        Augmentation::new(AugmentationKind::Brightness, 0.3),
        Augmentation::new(AugmentationKind::Colour, 0.4),
    ];

    /// Returns the hidden layers for frames of `side` x `side` pixels, with `width` channels in the first convolution.
    /// The last feature map is averaged over all positions.
    pub fn create_layers(width: usize, side: usize) -> Vec<LayerSpec> {
        use LayerSpec::{AveragePool, BatchNorm, Convolution, Dense, Relu, Standardise};
        let create_convolution = |factor: usize| Convolution { channels: factor * width, kernel_size: 3, stride: 2 };
        [
            &[Standardise, create_convolution(1), Relu][..],
            &[create_convolution(2), BatchNorm, Relu],
            &[create_convolution(4), BatchNorm, Relu],
            &[AveragePool { size: side.div_ceil(8) }],
            &[Dense { size: 64 }, BatchNorm, Relu],
        ]
        .concat()
    }
}

/// What scoring and inspection need to know about the frames, which the back end holds.
#[cfg_attr(not(feature = "playground"), expect(dead_code, reason = "only the playground inspects the pairs"))]
pub(super) struct FramesDataset {
    pub pairing: FramePairing,
    pub pairs: LagSampler,
    /// The index in the caller's array of each frame that the back end holds.
    pub frame_indices: Vec<usize>,
    config: ModelConfig,
    split: Split,
}

impl FramesDataset {
    /// Also fills in `objective`, `max_lag` and `detect_cuts`.
    pub fn prepare(
        frames: &InputArray,
        sequence_lengths: &[usize],
        config: &mut ModelConfig,
    ) -> Result<PreparedDataset> {
        config.reject_inapplicable_options("frames")?;
        let preprocessing = ImagePreprocessing::fit_square(frames, config)?;
        let frame_count = frames.shape()[0];
        if frame_count < MIN_FRAME_COUNT {
            return Err(Error::InvalidInput(format!(
                "there are {frame_count} frames, and {MIN_FRAME_COUNT} are needed"
            )));
        }
        let sequences = locate_sequences(sequence_lengths, frame_count)?;
        let frames = preprocessing.convert_images(frames)?;

        config.objective.get_or_insert(FrameDefaults::OBJECTIVE.into());
        let detect_cuts = *config.detect_cuts.get_or_insert(config.max_lag.is_none());
        let pairing = FramePairing::fit(frames.view(), &sequences, config.max_lag, detect_cuts);
        let max_lag = *config.max_lag.insert(pairing.max_lag);

        let defaults = get_defaults(config, preprocessing.stored_shape, frame_count);
        let shots = locate_sequences(&pairing.shot_lengths, frame_count)?;
        let (frame_indices, segments) = hold_out_frames(&shots, defaults.held_out_fraction);
        let rng = &mut create_rng(config.get_seed(), Purpose::Training, 0);
        // With lags of 0 to 0, a frame is its own partner.
        let (pairs, [training, validation, test]) = LagSampler::new(&segments, 1, max_lag.min(1)..=max_lag, rng);
        if training.len() < 2 {
            return Err(Error::InvalidInput(
                "no two training frames are in one sequence. Pass longer sequences, or fit the frames as images".into(),
            ));
        }

        let frames = frames.select(Axis(0), &frame_indices);
        let sampler = ViewSampler::AdjacentFrames { pairs: pairs.clone() };
        let source = ViewSource { sampler, ..preprocessing.create_source(frames) };
        let (preprocessing, split) = (Preprocessing::Frames(preprocessing), Split { training, validation, test });
        let config = config.clone();
        let dataset = Self { pairing, pairs, frame_indices, config, split: split.clone() };
        Ok(PreparedDataset { source, split, preprocessing, defaults, evaluator: Box::new(dataset) })
    }
}

/// Moves blocks of frames from `shots` to the end, for testing. Returns the original index of each frame in the new
/// order, and segments of that order.
///
/// The rest of a shot stays one segment, so that a block does not divide one object into two.
fn hold_out_frames(shots: &[Segment], held_out_fraction: f64) -> (Vec<usize>, SequenceSplit) {
    let blocks = SequenceSplit::hold_out_blocks(shots, held_out_fraction, MIN_BLOCK_LENGTH);
    let mut frame_indices = Vec::new();
    let mut append_segments = |segments: &[Segment]| {
        let start = frame_indices.len();
        frame_indices.extend(segments.iter().cloned().flatten());
        start..frame_indices.len()
    };
    let find_shot = |segment: &Segment| shots.partition_point(|shot| shot.end <= segment.start);
    let training = blocks.training.chunk_by(|a, b| find_shot(a) == find_shot(b)).map(&mut append_segments).collect();
    // Augmentation keeps the network from overfitting, so no frames are spent on early stopping.
    let test = blocks.test.chunks(1).chain(blocks.validation.chunks(1)).map(append_segments).collect();
    (frame_indices, SequenceSplit { training, validation: Vec::new(), test })
}

/// Whatever depends on an objective other than the default is as for images.
fn get_defaults(config: &ModelConfig, [side, _, channel_count]: [usize; 3], frame_count: usize) -> Defaults {
    let mut defaults = Defaults {
        layers: Layers::Specs(FrameDefaults::create_layers(FrameDefaults::WIDTH, side)),
        augmentations: FrameDefaults::AUGMENTATIONS.into(),
        step_count: FrameDefaults::STEP_COUNT,
        batch_size: FrameDefaults::BATCH_SIZE,
        ..images::get_defaults(config, channel_count, images::get_held_out_fraction(config, frame_count))
    };
    if config.get_loss_name() == Some(FrameDefaults::OBJECTIVE) {
        defaults.output_size = FrameDefaults::OUTPUT_SIZE;
        defaults.min_network_output_size = FrameDefaults::OUTPUT_SIZE;
        defaults.constants = vec![("temperature", FrameDefaults::TEMPERATURE)];
        defaults.learning_rate = FrameDefaults::LEARNING_RATE;
        defaults.weight_decay = FrameDefaults::WEIGHT_DECAY;
    }
    defaults
}

#[async_trait(?Send)]
impl Evaluator for FramesDataset {
    async fn fit_output_transforms(
        &self,
        network: &mut TrainedNetwork<'_>,
        example_indices: &[u32],
        output_size: usize,
    ) -> Result<[OutputTransform; 2]> {
        let outputs = network.compute_outputs(example_indices, 0).await?;
        let transform = fit_frame_transform(outputs.view(), output_size, &self.config);
        Ok([transform.clone(), transform])
    }

    /// Compares random views of pairs of test frames.
    async fn compute_scores(
        &self,
        network: &mut TrainedNetwork<'_>,
        transforms: &[OutputTransform; 2],
    ) -> Result<Scores> {
        if self.split.test.is_empty() {
            return Ok(Scores::new_untested("pairs of frames"));
        }
        // The pairs are scored as samples, not as a series.
        let (seed, mut test) = (self.config.get_seed(), take_indices(&self.split.test, usize::MAX));
        test.shuffle(&mut create_rng(seed, Purpose::HeldOut, 2));
        test.truncate(MAX_SCORED_IMAGE_COUNT);
        score_random_views(network, transforms, &self.split.training, &test, seed).await
    }

    #[cfg(feature = "playground")]
    fn as_frames(&self) -> Option<&FramesDataset> {
        Some(self)
    }
}

/// Fits the map from the finite `outputs[example, output]` to embeddings of unit length.
pub(super) fn fit_frame_transform(
    outputs: ArrayView2<f32>,
    output_size: usize,
    config: &ModelConfig,
) -> OutputTransform {
    // InfoNCE compares directions from the origin, which centring would distort. Mirrored outputs have a mean of 0.
    let transform = match config.get_loss_name() == Some(LossName::InfoNce) && output_size > 1 {
        true => {
            OutputTransform::fit_principal_components(concatenate![Axis(0), outputs, -&outputs].view(), output_size)
        }
        false => OutputTransform::fit_principal_components(outputs, output_size),
    };
    OutputTransform { is_normalised: true, ..transform }
}
