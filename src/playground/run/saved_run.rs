//! The saved-run format: a safetensors file of the learner's state and the user's inputs, with JSON metadata.

use std::{borrow::Cow, collections::BTreeMap, rc::Rc};

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::History;
use crate::{
    backend::{BackendKind, calibration::Calibration},
    data::{
        ByteImage,
        tensor_file::{FileFormat, RawTensor, RawTensors},
    },
    error::{Error, Result},
    playground::{
        experiment::Tensors,
        image_collection::ImageCollection,
        inputs::{InputData, UserInputs},
        params::Values,
    },
};

const FORMAT: FileFormat =
    FileFormat { metadata_key: "run", version: 1, foreign_file_reason: "it was not saved by Coherence Playground" };
/// Prefixes the name of a tensor that holds a user input.
const USER_INPUT_PREFIX: &str = "data.";
/// Prefixes the name of a tensor that holds the file names and the labels of a collection of images, as JSON.
const FILE_LIST_PREFIX: &str = "files.";

/// The contents of a saved run.
pub struct SavedRun<'a> {
    pub metadata: RunMetadata,
    /// The learner's state.
    pub tensors: Tensors,
    pub user_inputs: Cow<'a, UserInputs>,
}

/// Everything in a saved run other than tensors. The field names are part of the format.
#[derive(Serialize, Deserialize)]
pub struct RunMetadata {
    /// The experiment's id.
    pub experiment: String,
    /// The value of every parameter, so that a later change of a default does not alter the run.
    pub settings: Values,
    pub step: usize,
    pub history: History,
    /// The checksum of each collection of images that the run uses and the file does not hold, by the input's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub omitted_inputs: BTreeMap<String, u32>,
    #[serde(default, skip_serializing_if = "BackendRecord::is_default")]
    pub backend: BackendRecord,
}

/// The back end on which a run was saved. The default is the CPU, selected without a calibration.
#[derive(Default, Serialize, Deserialize)]
pub struct BackendRecord {
    pub kind: BackendKind,
    pub calibration: Option<Calibration>,
}

impl BackendRecord {
    fn is_default(&self) -> bool {
        self.kind == BackendKind::Cpu && self.calibration.is_none()
    }
}

impl SavedRun<'_> {
    /// Serialises the run. Equal runs give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let learner_tensors = self.tensors.iter().map(|(name, tensor)| (name.clone(), RawTensor::from_array(tensor)));
        let input_tensors = (self.user_inputs.0.iter())
            .map(|(name, input)| (format!("{USER_INPUT_PREFIX}{name}"), serialise_user_input(input)));
        let mut raw_tensors = RawTensors::from_iter(learner_tensors.chain(input_tensors));
        for (name, input) in &self.user_inputs.0 {
            if let InputData::ImageCollection(collection) = input {
                let json = serde_json::to_vec(&[collection.names(), collection.labels()]).expect("they are strings");
                let tensor = RawTensor { dtype: Dtype::U8, shape: vec![json.len()], bytes: json.into() };
                raw_tensors.insert(format!("{FILE_LIST_PREFIX}{name}"), tensor);
            }
        }
        FORMAT.write_file(&self.metadata, &raw_tensors)
    }

    /// Parses a saved run, after checking its format version and checksum.
    pub fn from_bytes(bytes: &[u8]) -> Result<SavedRun<'static>> {
        let (metadata, mut raw_tensors) = FORMAT.read_file(bytes).map_err(Error::InvalidCheckpoint)?;
        let mut tensors = Tensors::new();
        let mut user_inputs = UserInputs::default();
        // A file list sorts after its input, which removes it.
        while let Some((name, raw_tensor)) = raw_tensors.pop_first() {
            let create_type_error =
                || Error::InvalidCheckpoint(format!("its tensor \"{name:.40}\" has an unsupported type"));
            if let Some(input_name) = name.strip_prefix(USER_INPUT_PREFIX) {
                let file_list = raw_tensors.remove(&format!("{FILE_LIST_PREFIX}{input_name}"));
                let input = parse_user_input(raw_tensor, file_list).ok_or_else(create_type_error)?;
                user_inputs.0.insert(input_name.into(), input);
            } else {
                tensors.insert(name.clone(), raw_tensor.into_array().ok_or_else(create_type_error)?);
            }
        }
        Ok(SavedRun { metadata, tensors, user_inputs: Cow::Owned(user_inputs) })
    }
}

/// Text has shape `[byte]`, a greyscale image `[height, width]`, a colour image `[height, width, 3]`, and a
/// collection `[image, side, side, channel]`.
fn serialise_user_input(input: &InputData) -> RawTensor<'_> {
    let (shape, bytes) = match input {
        InputData::Text(text) => (vec![text.len()], text.as_bytes()),
        InputData::Image(image) => {
            let channel_axis = (image.channel_count > 1).then_some(image.channel_count);
            ([image.height(), image.width].into_iter().chain(channel_axis).collect(), &image.samples[..])
        }
        InputData::ImageCollection(collection) => (collection.shape().into(), collection.pixels()),
    };
    RawTensor { dtype: Dtype::U8, shape, bytes: bytes.into() }
}

fn parse_user_input(RawTensor { dtype, shape, bytes }: RawTensor, file_list: Option<RawTensor>) -> Option<InputData> {
    match (dtype, &shape[..]) {
        (Dtype::U8, [_]) => String::from_utf8(bytes.into()).ok().map(InputData::Text),
        (Dtype::U8, &[height, width] | &[height, width, 3]) => {
            ByteImage::new(width, height, bytes.into()).ok().map(InputData::Image)
        }
        (Dtype::U8, &[_, side, _, channel_count]) => {
            let (names, labels) = serde_json::from_slice(&file_list?.bytes).ok()?;
            let collection = ImageCollection::new(side, channel_count, bytes.into(), names, labels).ok()?;
            Some(InputData::ImageCollection(Rc::new(collection)))
        }
        _ => None,
    }
}
