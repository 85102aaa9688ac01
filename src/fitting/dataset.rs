//! The kinds of data set, and what each of them supplies.

use async_trait::async_trait;

use super::{
    ModelConfig,
    frames::FramesDataset,
    image_preprocessing::ImagePreprocessing,
    images::ImagesDataset,
    metrics::Scores,
    model_file::TensorMap,
    model_trainer::TrainedNetwork,
    output_transform::OutputTransform,
    plan::Defaults,
    series::{SeriesDataset, SeriesPreprocessing},
    split::Split,
    views::{ViewsDataset, ViewsPreprocessing},
};
use crate::{
    autodiff::Shape,
    data::{InputArray, ViewSource},
    error::Result,
    lazy_load::load_on_demand,
};

/// Training data, borrowed or owned. It is validated when a trainer is created.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Dataset<'a> {
    /// Two views of the same examples, each `[row, feature]` with its own width. Keep a time series in order.
    Views {
        views: [InputArray<'a>; 2],
        /// For each view, no names, or one for each feature. The model stores them, and errors cite them.
        column_names: [Vec<String>; 2],
    },
    /// `[image, row, column, channel]` with 1, 3 or 4 channels, or grey `[image, row, column]`. Values are from 0 to
    /// 255, or floating-point numbers that are all from 0 to 1.
    Images { images: InputArray<'a> },
    /// The frames of a video, in order, in the form of [`Self::Images`].
    Frames {
        frames: InputArray<'a>,
        /// The number of frames in each clip, or none for one clip. No pair of views crosses from one to another.
        sequence_lengths: Vec<usize>,
    },
    /// `[time step, feature]`, in order. The views are two nearby windows that do not overlap.
    Series {
        series: InputArray<'a>,
        /// The steps in each trial or recording, of which no pair crosses a boundary. Empty for one sequence.
        sequence_lengths: Vec<usize>,
        /// No names, or one for each feature.
        column_names: Vec<String>,
    },
}

/// A valid data set, in the form that a back end trains on.
pub(super) struct PreparedDataset {
    /// Without augmentations.
    pub source: ViewSource,
    pub split: Split,
    pub preprocessing: Preprocessing,
    pub defaults: Defaults,
    pub evaluator: Box<dyn Evaluator>,
}

/// What a kind of data set does with a trained network.
#[async_trait(?Send)]
pub(super) trait Evaluator {
    /// Fits the map from each view's network outputs to its `output_size` embeddings, on these examples.
    async fn fit_output_transforms(
        &self,
        network: &mut TrainedNetwork<'_>,
        example_indices: &[u32],
        output_size: usize,
    ) -> Result<[OutputTransform; 2]>;

    /// Scores the embeddings of the test examples, and any baselines.
    async fn compute_scores(
        &self,
        network: &mut TrainedNetwork<'_>,
        transforms: &[OutputTransform; 2],
    ) -> Result<Scores>;

    #[cfg(feature = "playground")]
    fn as_frames(&self) -> Option<&FramesDataset> {
        None
    }
}

/// The part of a model that turns a user's array into network inputs. Its arrays are stored as tensors, not as JSON.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(super) enum Preprocessing {
    Views(ViewsPreprocessing),
    Images(ImagePreprocessing),
    Frames(ImagePreprocessing),
    Series(SeriesPreprocessing),
}

impl<'a> Dataset<'a> {
    /// Two views without column names.
    pub fn from_views(a: impl Into<InputArray<'a>>, b: impl Into<InputArray<'a>>) -> Self {
        Self::Views { views: [a.into(), b.into()], column_names: Default::default() }
    }

    /// See [`Self::Images`].
    pub fn from_images(images: impl Into<InputArray<'a>>) -> Self {
        Self::Images { images: images.into() }
    }

    /// See [`Self::Frames`].
    pub fn from_frames(frames: impl Into<InputArray<'a>>, sequence_lengths: Vec<usize>) -> Self {
        Self::Frames { frames: frames.into(), sequence_lengths }
    }

    /// See [`Self::Series`]. It has no column names.
    pub fn from_series(series: impl Into<InputArray<'a>>, sequence_lengths: Vec<usize>) -> Self {
        Self::Series { series: series.into(), sequence_lengths, column_names: Vec::new() }
    }

    /// Validates, splits and preprocesses the data. `config` must be valid. A kind may fill in its own options.
    pub(super) async fn prepare(self, config: &mut ModelConfig) -> Result<PreparedDataset> {
        type PrepareViewsFn = fn(&[InputArray; 2], [Vec<String>; 2], &ModelConfig) -> Result<PreparedDataset>;
        type PrepareSeriesFn = fn(&InputArray, &[usize], Vec<String>, &mut ModelConfig) -> Result<PreparedDataset>;
        match self {
            Self::Views { views, column_names } => {
                load_on_demand!(models, ViewsDataset::prepare, PrepareViewsFn).await?(&views, column_names, config)
            }
            Self::Images { images } => ImagesDataset::prepare(&images, config),
            Self::Frames { frames, sequence_lengths } => FramesDataset::prepare(&frames, &sequence_lengths, config),
            Self::Series { series, sequence_lengths, column_names } => {
                let prepare = load_on_demand!(models, SeriesDataset::prepare, PrepareSeriesFn).await?;
                prepare(&series, &sequence_lengths, column_names, config)
            }
        }
    }
}

impl Preprocessing {
    /// Returns the shape of each view's network input.
    pub fn get_input_shapes(&self) -> [Shape; 2] {
        match self {
            Self::Views(views) => views.widths.map(|width| vec![width]),
            Self::Images(images) | Self::Frames(images) => [images.get_input_shape(), images.get_input_shape()],
            Self::Series(series) => [(); 2].map(|()| vec![series.count_inputs()]),
        }
    }

    /// Returns the shape of one example of each view, as the user passes it.
    pub fn get_example_shapes(&self) -> [Shape; 2] {
        match self {
            Self::Series(series) => [(); 2].map(|()| vec![series.width]),
            _ => self.get_input_shapes(),
        }
    }

    /// Returns the number of network inputs that the output transform reads, besides the outputs.
    pub fn count_readout_inputs(&self) -> usize {
        if let Self::Series(series) = self { series.count_inputs() } else { 0 }
    }

    pub fn get_column_names(&self) -> &[Vec<String>; 2] {
        match self {
            Self::Views(views) => &views.column_names,
            Self::Series(series) => &series.column_names,
            Self::Images(_) | Self::Frames(_) => const { &[Vec::new(), Vec::new()] },
        }
    }

    /// Whether clusters are formed from the directions of embeddings. An image's has a length that mostly shows how
    /// typical the image is.
    pub fn has_spherical_clusters(&self) -> bool {
        matches!(self, Self::Images(_) | Self::Frames(_))
    }

    /// Validates `inputs`, and passes them to `visit` in order, in sources of limited size with their example counts.
    pub fn visit_sources(
        &self,
        inputs: &InputArray,
        view: usize,
        visit: &mut dyn FnMut(ViewSource, usize) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Views(views) => views.visit_sources(inputs, view, visit),
            Self::Images(images) | Self::Frames(images) => images.visit_sources(inputs, visit),
            Self::Series(series) => series.visit_sources(inputs, &[], view, visit),
        }
    }

    /// As [`Self::visit_sources`], for `inputs` that are several sequences end to end.
    pub fn visit_sequence_sources(
        &self,
        inputs: &InputArray,
        sequence_lengths: &[usize],
        view: usize,
        visit: &mut dyn FnMut(ViewSource, usize) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Series(series) => series.visit_sources(inputs, sequence_lengths, view, visit),
            _ => self.visit_sources(inputs, view, visit),
        }
    }

    pub fn write_tensors(&self, tensors: &mut TensorMap) {
        match self {
            Self::Views(views) => views.write_tensors(tensors),
            Self::Images(_) | Self::Frames(_) => {}
            Self::Series(series) => series.write_tensors(tensors),
        }
    }

    /// Completes and validates a value that was read from JSON.
    pub fn read_tensors(&mut self, tensors: &mut TensorMap) -> Result<()> {
        match self {
            Self::Views(views) => views.read_tensors(tensors),
            Self::Images(images) | Self::Frames(images) => images.validate(),
            Self::Series(series) => series.read_tensors(tensors),
        }
    }
}
