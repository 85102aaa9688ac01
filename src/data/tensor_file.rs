//! The container of saved runs and model files: safetensors, with JSON metadata, a format version and a checksum.

use std::{borrow::Cow, collections::BTreeMap};

use crc::{CRC_32_ISO_HDLC, Crc};
use ndarray::ArrayD;
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Uses one lookup table. The 16 tables of a faster CRC would add 16 KB to the first download.
pub(crate) static CRC_32: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

type JsonObject = serde_json::Map<String, serde_json::Value>;

/// The tensors of a file, by name.
pub type RawTensors<'a> = BTreeMap<String, RawTensor<'a>>;

/// A tensor as little-endian bytes.
pub struct RawTensor<'a> {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: Cow<'a, [u8]>,
}

/// One kind of file.
pub struct FileFormat {
    /// The name of the only metadata entry. Several entries would be written in an unspecified order.
    pub metadata_key: &'static str,
    /// The version that is written, and the latest that is read.
    pub version: u32,
    /// The reason for refusing a safetensors file that lacks `metadata_key`.
    pub foreign_file_reason: &'static str,
}

/// The JSON under [`FileFormat::metadata_key`].
#[derive(Serialize, Deserialize)]
struct Envelope {
    format: u32,
    #[serde(default)]
    checksum: u32,
    #[serde(flatten)]
    metadata: JsonObject,
}

impl FileFormat {
    /// Serialises `metadata`, which must be a struct, and `tensors`. Equal contents give equal bytes.
    pub fn write_file(&self, metadata: &impl Serialize, tensors: &RawTensors) -> Vec<u8> {
        let Ok(serde_json::Value::Object(metadata)) = serde_json::to_value(metadata) else {
            unreachable!("a struct serialises to an object")
        };
        let envelope = Envelope { format: self.version, checksum: compute_checksum(&metadata, tensors), metadata };
        let entries = [(self.metadata_key.to_owned(), serde_json::to_string(&envelope).expect("all keys are strings"))];
        let views = tensors.iter().map(|(name, RawTensor { dtype, shape, bytes })| {
            (name, TensorView::new(*dtype, shape.clone(), bytes).expect("the byte count matches the shape"))
        });
        safetensors::serialize(views, Some(entries.into_iter().collect())).expect("the tensors are valid")
    }

    /// Parses a file, after checking its format version and checksum. An error is a clause that gives the reason.
    pub fn read_file<'a, T: DeserializeOwned>(&self, bytes: &'a [u8]) -> Result<(T, RawTensors<'a>), String> {
        let describe_container_error = |error| format!("it is truncated, or is not a safetensors file ({error})");
        let describe_metadata_error = |error| format!("its metadata is corrupt ({error})");

        let (_, header) = SafeTensors::read_metadata(bytes).map_err(describe_container_error)?;
        let json = header.metadata().as_ref().and_then(|entries| entries.get(self.metadata_key));
        let Envelope { format, checksum, metadata } =
            serde_json::from_str(json.ok_or(self.foreign_file_reason)?).map_err(describe_metadata_error)?;
        if format > self.version {
            return Err(format!("it has format {format}, from a newer version than this one"));
        }
        let mut tensors = RawTensors::new();
        for (name, view) in SafeTensors::deserialize(bytes).map_err(describe_container_error)?.iter() {
            let tensor = RawTensor { dtype: view.dtype(), shape: view.shape().into(), bytes: view.data().into() };
            tensors.insert(name.into(), tensor);
        }
        if checksum != compute_checksum(&metadata, &tensors) {
            return Err("it has been altered since it was saved".into());
        }
        Ok((serde_json::from_value(metadata.into()).map_err(describe_metadata_error)?, tensors))
    }
}

fn compute_checksum(metadata: &JsonObject, tensors: &RawTensors) -> u32 {
    let mut digest = CRC_32.digest();
    digest.update(&serde_json::to_vec(metadata).expect("all keys are strings"));
    for (name, RawTensor { dtype, shape, bytes }) in tensors {
        digest.update(format!("{name}{shape:?}{}", dtype.bitsize()).as_bytes());
        digest.update(bytes);
    }
    digest.finalize()
}

impl RawTensor<'_> {
    /// Uses f32 if that is lossless, and otherwise f64.
    pub fn from_array(array: &ArrayD<f64>) -> Self {
        let (dtype, bytes): (_, Vec<_>) = match array.iter().all(|&value| f64::from(value as f32) == value) {
            true => (Dtype::F32, array.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect()),
            false => (Dtype::F64, array.iter().flat_map(|value| value.to_le_bytes()).collect()),
        };
        Self { dtype, shape: array.shape().to_vec(), bytes: bytes.into() }
    }

    /// Returns `None` unless the elements are f32 or f64.
    pub fn into_array(self) -> Option<ArrayD<f64>> {
        let values = match self.dtype {
            Dtype::F32 => self.bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes).into()).collect(),
            Dtype::F64 => self.bytes.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes)).collect(),
            _ => return None,
        };
        ArrayD::from_shape_vec(self.shape, values).ok()
    }
}
