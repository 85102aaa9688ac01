//! Images, and the decoding of image files, for JavaScript.

use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use super::{array::CoreArray, to_typed_js};
use crate::{
    data::{ByteImage, InputArray},
    datasets::image_file::{crop_to_square, decode_image_file},
    error::{Error, Result},
    fitting,
    lazy_load::load_on_demand,
    playground::image_collection::ImageCollection,
};

/// An 8-bit image.
#[derive(Serialize, Tsify)]
pub struct DecodedImage {
    width: usize,
    height: usize,
    /// `[height, width, channel]`, with 1 channel for greyscale or 3 for RGB.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Uint8Array")]
    data: Uint8Array,
}

impl From<&ByteImage> for DecodedImage {
    fn from(image: &ByteImage) -> Self {
        Self { width: image.width, height: image.height(), data: image.samples[..].into() }
    }
}

/// Square 8-bit images of one size, with their file names.
#[derive(Serialize, Deserialize, Tsify)]
#[tsify(rename = "ImageCollection")]
#[serde(rename_all = "camelCase")]
pub struct JsImageCollection {
    side: usize,
    /// 1 for greyscale, or 3 for RGB.
    channel_count: usize,
    /// `[image, row, column, channel]`.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Uint8Array")]
    data: Uint8Array,
    /// One for each image.
    names: Vec<String>,
    /// The class of each image, for scoring only; may be empty.
    #[serde(default)]
    labels: Vec<String>,
}

impl JsImageCollection {
    /// Validates and copies the user input `name`.
    pub fn read_collection(name: &str, value: JsValue) -> Result<ImageCollection> {
        let Self { side, channel_count, data, names, labels } =
            serde_wasm_bindgen::from_value(value).map_err(|error| {
                Error::InvalidInput(format!("\"{name:.40}\" is not a collection of pictures ({error})"))
            })?;
        ImageCollection::new(side, channel_count, data.to_vec(), names, labels)
    }
}

impl From<&ImageCollection> for JsImageCollection {
    fn from(collection: &ImageCollection) -> Self {
        let [_, side, _, channel_count] = collection.shape();
        let (names, labels) = (collection.names().into(), collection.labels().into());
        Self { side, channel_count, data: collection.pixels().into(), names, labels }
    }
}

/// Decodes a JPEG, PNG or WebP file. With `side`, returns its central square at that size, with `channel_count`
/// channels, or by default those of the file.
#[wasm_bindgen(js_name = decodeImageFile)]
pub async fn decode_image(
    bytes: Vec<u8>,
    side: Option<usize>,
    channel_count: Option<usize>,
) -> std::result::Result<Ts<DecodedImage>, JsError> {
    type DecodeFn = fn(&[u8], Option<usize>, Option<usize>) -> Result<ByteImage>;
    let decode = load_on_demand!(decoders, decode_and_crop, DecodeFn).await?;
    to_typed_js(&DecodedImage::from(&decode(&bytes, side, channel_count)?))
}

fn decode_and_crop(bytes: &[u8], side: Option<usize>, channel_count: Option<usize>) -> Result<ByteImage> {
    let image = decode_image_file(bytes)?;
    match side {
        Some(side) => crop_to_square(&image, side, channel_count.unwrap_or(image.channel_count)),
        None => Ok(image),
    }
}

/// Images of any size, and the side to which their central squares are resized.
#[derive(Deserialize, Tsify)]
pub struct CropRequest {
    images: CoreArray,
    side: usize,
}

pub async fn crop_to_squares(CropRequest { images, side }: CropRequest) -> std::result::Result<CoreArray, JsError> {
    Ok(InputArray::from(fitting::crop_to_squares(&images.into_input_array()?, side)?).into())
}
