//! The files that a user can load into an experiment.

use std::{collections::BTreeMap, rc::Rc};

use serde::Serialize;

use super::image_collection::ImageCollection;
use crate::{
    data::ByteImage,
    error::{Error, Result},
};

/// One file that an experiment accepts.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct InputSpec {
    /// The key in the JavaScript option `data` and in saved runs.
    pub name: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub kind: InputKind,
}

/// The type of file that an [`InputSpec`] accepts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum InputKind {
    #[serde(rename = "text")]
    Text,
    #[serde(rename = "picture")]
    Image,
    /// An image that is used only together with the experiment's other input of this kind.
    #[serde(rename = "pairedPicture")]
    PairedImage,
    /// Many images, such as those of a directory.
    #[serde(rename = "pictures")]
    ImageCollection,
    /// The frames of a video, as a collection of images in time order. Each has the name of its clip.
    #[serde(rename = "clips")]
    Clips,
}

/// The decoded contents of one file.
#[derive(Clone, Debug, PartialEq)]
pub enum InputData {
    Text(String),
    Image(ByteImage),
    ImageCollection(Rc<ImageCollection>),
}

/// The loaded files, by [`InputSpec::name`].
#[derive(Clone, Debug, Default)]
pub struct UserInputs(pub BTreeMap<String, InputData>);

impl UserInputs {
    /// Returns the input `name` if it is loaded and is text.
    pub fn get_text(&self, name: &str) -> Option<&str> {
        if let InputData::Text(text) = self.0.get(name)? { Some(text) } else { None }
    }

    /// Returns the input `name` if it is loaded and is an image.
    pub fn get_image(&self, name: &str) -> Option<&ByteImage> {
        if let InputData::Image(image) = self.0.get(name)? { Some(image) } else { None }
    }

    /// Returns the input `name` if it is loaded and is a collection of images.
    pub fn get_image_collection(&self, name: &str) -> Option<&Rc<ImageCollection>> {
        if let InputData::ImageCollection(collection) = self.0.get(name)? { Some(collection) } else { None }
    }

    /// Returns an error if an input is not in `specs`, or has the wrong type.
    pub fn validate_against_specs(&self, specs: &[InputSpec]) -> Result<()> {
        for (name, input) in &self.0 {
            let expected_kind = specs.iter().find(|spec| spec.name == name).map(|spec| spec.kind);
            let reason = match (expected_kind, input) {
                (Some(InputKind::Text), InputData::Text(_))
                | (Some(InputKind::ImageCollection | InputKind::Clips), InputData::ImageCollection(_))
                | (Some(InputKind::Image | InputKind::PairedImage), InputData::Image(_)) => continue,
                (Some(InputKind::Text), _) => format!("\"{name}\" must be text"),
                (Some(InputKind::ImageCollection), _) => {
                    format!("\"{name}\" must be {{ side, channelCount, data, names }}")
                }
                (Some(InputKind::Clips), _) => format!("\"{name}\" must be frames, as {{ data, shape }}"),
                (Some(_), _) => format!("\"{name}\" must be an image, as {{ width, height, data }}"),
                (None, _) => {
                    let names = Vec::from_iter(specs.iter().map(|spec| spec.name)).join(", ");
                    let names = if names.is_empty() { "none" } else { &names };
                    format!("this experiment takes no data called \"{name:.40}\". It takes {names}")
                }
            };
            return Err(Error::InvalidInput(reason));
        }
        Ok(())
    }
}
