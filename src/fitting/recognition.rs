//! Recognition of frames by a model, from a few that have been named.

use ndarray::{Array2, Axis, concatenate};
use serde::{Deserialize, Serialize};

use super::{Model, dataset::Preprocessing, model_file::TensorMap};
use crate::{
    autodiff::count_elements,
    data::InputArray,
    error::{Error, Result},
    evaluation::{EncodedFrames, NoveltyDetector, Recogniser, Recognition},
    math::linalg::build_matrix,
};

/// Novelty is measured on the outputs and on the first layer with at most this many activations.
const MAX_FEATURE_LAYER_SIZE: usize = 256;
/// With fewer frames, the spread of familiar frames cannot be estimated.
const MIN_FRAME_COUNT: usize = 16;
const MAX_NAMED_FRAME_COUNT: usize = 10_000;

/// An argument of [`Model::name_frames`].
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NamedFrame {
    /// The frame's index, from 0.
    pub index: usize,
    pub name: String,
}

/// A [`Recogniser`] with the name of each of its labels.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct NamedRecogniser {
    names: Vec<String>,
    recogniser: Recogniser,
}

/// The part of a [`NamedRecogniser`] that a model file stores as JSON. The field names are part of the format.
#[derive(Serialize, Deserialize)]
pub(super) struct RecogniserMetadata {
    names: Vec<String>,
    /// For each named frame, an index into `names`.
    labels: Vec<usize>,
}

impl Model {
    /// Makes the model recognise whatever the `named_frames` of `frames` show, in place of any earlier names. Several
    /// frames may have one name. `frames` should be the training frames, since they define what is familiar.
    ///
    /// # Errors
    ///
    /// As for [`Self::encode_batch`], or if the model is not of frames or images, there are fewer than 16 `frames`,
    /// `named_frames` is empty, or an index is out of range.
    pub fn name_frames<'a>(&mut self, frames: impl Into<InputArray<'a>>, named_frames: &[NamedFrame]) -> Result<()> {
        let create_error = |reason: String| Err(Error::InvalidInput(reason));
        if !matches!(self.preprocessing, Preprocessing::Frames(_) | Preprocessing::Images(_)) {
            return create_error("only a model of frames or images can name frames".into());
        }
        if let count @ (0 | MAX_NAMED_FRAME_COUNT..) = named_frames.len() {
            return create_error(format!("from 1 to {} frames must be named, not {count}", MAX_NAMED_FRAME_COUNT - 1));
        }
        let encoded = self.encode_frames(&frames.into())?;
        let frame_count = encoded.embeddings.nrows();
        if frame_count < MIN_FRAME_COUNT {
            return create_error(format!(
                "naming needs at least {MIN_FRAME_COUNT} frames, not {frame_count}. Pass all training frames"
            ));
        }
        let (mut names, mut examples) = (Vec::new(), Vec::new());
        for NamedFrame { index, name } in named_frames {
            if *index >= frame_count {
                return create_error(format!("\"{name:.40}\" names frame {index}, but there are {frame_count} frames"));
            }
            let label = names.iter().position(|known| known == name).unwrap_or(names.len());
            names.extend((label == names.len()).then(|| name.clone()));
            examples.push((*index, label));
        }
        self.recogniser = Some(NamedRecogniser { names, recogniser: Recogniser::fit(&encoded, &examples) });
        Ok(())
    }

    /// The distinct names of [`Self::name_frames`], in order of first use. A label is an index into them.
    pub fn frame_names(&self) -> &[String] {
        self.recogniser.as_ref().map_or(&[], |recogniser| &recogniser.names)
    }

    /// Returns what each of `frames` shows.
    ///
    /// # Errors
    ///
    /// As for [`Self::encode_batch`], or if no frames have been named.
    pub fn recognise_frames<'a>(&self, frames: impl Into<InputArray<'a>>) -> Result<Vec<Recognition>> {
        let Some(NamedRecogniser { recogniser, .. }) = &self.recogniser else {
            return Err(Error::InvalidConfig("this model recognises nothing, because it has no named frames".into()));
        };
        Ok(recogniser.recognise_frames(&self.encode_frames(&frames.into())?))
    }

    /// Returns the number of layers up to the feature layer, and the number of features, which include the outputs.
    fn locate_feature_layer(&self) -> (usize, usize) {
        let layout = &self.encoders.layout;
        let sizes = Vec::from_iter(layout.encoders[0].iter().map(|layer| count_elements(&layer.output_shape)));
        let index = sizes.iter().position(|&size| size <= MAX_FEATURE_LAYER_SIZE).unwrap_or(sizes.len() - 1);
        (index + 1, sizes[index] + layout.output_size)
    }

    fn encode_frames(&self, frames: &InputArray) -> Result<EncodedFrames> {
        let (layer_count, feature_count) = self.locate_feature_layer();
        let [mut embeddings, mut features] = [self.output_size(), feature_count].map(|size| Array2::zeros((0, size)));
        self.preprocessing.visit_sources(frames, 0, &mut |source, frame_count| {
            let hidden = self.encoders.compute_activations(source.clone(), frame_count, 0, Some(layer_count))?;
            let outputs = self.encoders.compute_activations(source, frame_count, 0, None)?;
            let batch = self.output_transforms[0].transform_outputs(outputs.view());
            embeddings.append(Axis(0), batch.view()).expect("every batch has output_size columns");
            features.append(Axis(0), concatenate![Axis(1), hidden, outputs].view()).expect("the widths are equal");
            Ok(())
        })?;
        Ok(EncodedFrames { embeddings, features })
    }
}

impl NamedRecogniser {
    /// Adds the arrays to `tensors`, and returns the rest.
    pub fn write_tensors(&self, tensors: &mut TensorMap) -> RecogniserMetadata {
        let Recogniser { embeddings, labels, novelty: NoveltyDetector { means, precision } } = &self.recogniser;
        for (name, matrix) in [("embeddings", embeddings), ("means", means), ("precision", precision)] {
            tensors.insert(format!("recogniser.{name}"), matrix.shape(), matrix.iter().copied());
        }
        RecogniserMetadata { names: self.names.clone(), labels: labels.clone() }
    }

    /// Validates and reads what [`Self::write_tensors`] wrote for `model`.
    pub fn read_tensors(metadata: RecogniserMetadata, tensors: &mut TensorMap, model: &Model) -> Result<Self> {
        let RecogniserMetadata { names, labels } = metadata;
        if labels.iter().max().and_then(|label| label.checked_add(1)) != Some(names.len()) {
            return Err(Error::InvalidModelFile("the labels of its named frames do not match its names".into()));
        }
        let (_, feature_count) = model.locate_feature_layer();
        let mut take_matrix = |name: &str, shape: [usize; 2]| {
            tensors.take(&format!("recogniser.{name}"), &shape).map(|values| build_matrix(shape.into(), values))
        };
        let novelty = NoveltyDetector {
            means: take_matrix("means", [names.len(), feature_count])?,
            precision: take_matrix("precision", [feature_count; 2])?,
        };
        let embeddings = take_matrix("embeddings", [labels.len(), model.output_size()])?;
        Ok(Self { names, recogniser: Recogniser { embeddings, labels, novelty } })
    }
}
