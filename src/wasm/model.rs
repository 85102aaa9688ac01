//! The operations of the model API. JavaScript holds a model as the bytes of its file.

use std::collections::BTreeMap;

use js_sys::{Function, Promise, Uint32Array};
use serde::{Deserialize, Serialize};
use tsify::Tsify;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::{
    array::{CoreArray, FileBytes},
    to_js,
};
use crate::{
    backend::BackendReport,
    data::InputArray,
    fitting::{Dataset, Metrics, Model, ModelConfig, NamedFrame},
};

/// A [`Dataset`] whose arrays are in JavaScript's memory.
#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum CoreDataset {
    Views { views: [CoreArray; 2], column_names: [Vec<String>; 2] },
    Images(CoreArray),
    Frames { frames: CoreArray, sequence_lengths: Vec<usize> },
    Series { series: CoreArray, sequence_lengths: Vec<usize>, column_names: Vec<String> },
}

impl CoreDataset {
    fn into_dataset(self) -> Result<Dataset<'static>, JsError> {
        Ok(match self {
            Self::Views { views: [a, b], column_names } => {
                Dataset::Views { views: [a.into_input_array()?, b.into_input_array()?], column_names }
            }
            Self::Images(images) => Dataset::from_images(images.into_input_array()?),
            Self::Frames { frames, sequence_lengths } => {
                Dataset::from_frames(frames.into_input_array()?, sequence_lengths)
            }
            Self::Series { series, sequence_lengths, column_names } => {
                Dataset::Series { series: series.into_input_array()?, sequence_lengths, column_names }
            }
        })
    }
}

#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct FitRequest {
    dataset: CoreDataset,
    /// A `ModelConfig`. The JSON parser rejects unknown keys, which a conversion of an object would ignore.
    config_json: String,
    #[tsify(type = "Record<string, string>")]
    metadata: BTreeMap<String, String>,
    /// Called before the first step and after each chunk of steps. Resolves with the length of the next chunk.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "(progress: FitProgress) => Promise<number>")]
    on_progress: Function,
}

#[derive(Serialize, Tsify)]
pub struct FitResponse {
    file: FileBytes,
    description: ModelDescription,
    backend: BackendReport,
}

/// The properties of a model, apart from its weights.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct ModelDescription {
    #[tsify(type = "ModelMetrics")]
    metrics: Metrics,
    config: ModelConfig,
    output_size: usize,
    input_shapes: [Vec<usize>; 2],
    column_names: [Vec<String>; 2],
    frame_names: Vec<String>,
    #[tsify(type = "Record<string, string>")]
    metadata: BTreeMap<String, String>,
}

impl From<&Model> for ModelDescription {
    fn from(model: &Model) -> Self {
        Self {
            metrics: model.metrics().clone(),
            config: model.config().clone(),
            output_size: model.output_size(),
            input_shapes: model.input_shapes(),
            column_names: model.column_names().clone(),
            frame_names: model.frame_names().into(),
            metadata: model.metadata.clone(),
        }
    }
}

#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct EncodeRequest {
    file: FileBytes,
    inputs: CoreArray,
    view: usize,
    /// Empty for one sequence.
    #[serde(default)]
    sequence_lengths: Vec<usize>,
}

#[derive(Serialize, Tsify)]
pub struct ClusterIndices {
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "Uint32Array")]
    indices: Uint32Array,
}

#[derive(Deserialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct NamingRequest {
    file: FileBytes,
    frames: CoreArray,
    named_frames: Vec<NamedFrame>,
}

#[derive(Serialize, Tsify)]
pub struct NamingResponse {
    file: FileBytes,
    description: ModelDescription,
}

/// What one frame shows.
#[derive(Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct FrameRecognition {
    /// Absent for "none of these".
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// The name of the nearest named frame.
    nearest_name: String,
    /// A score from 0 to 1 for `nearestName`.
    confidence: f32,
}

#[derive(Serialize, Tsify)]
pub struct FrameRecognitions(Vec<FrameRecognition>);

pub async fn fit_model(request: FitRequest) -> Result<FitResponse, JsError> {
    let FitRequest { dataset, config_json, metadata, on_progress } = request;
    let mut trainer = ModelConfig::from_json(&config_json)?.create_trainer(dataset.into_dataset()?).await?;
    let mut progress = trainer.get_progress();
    loop {
        // The caller has the reason for a rejection, and reports it.
        let to_error = |_| JsError::new("The progress callback failed.");
        let reply = on_progress.call1(&JsValue::NULL, &to_js(&progress)?).map_err(to_error)?;
        let step_count = JsFuture::from(Promise::resolve(&reply)).await.map_err(to_error)?;
        if progress.is_finished {
            break;
        }
        progress = trainer.train_steps(step_count.as_f64().unwrap_or(1.0) as usize).await?;
    }
    let mut model = trainer.read_model().await?;
    model.metadata = metadata;
    Ok(FitResponse {
        file: model.to_bytes().into(),
        description: (&model).into(),
        backend: trainer.get_backend_report(),
    })
}

pub async fn describe_model(file: FileBytes) -> Result<ModelDescription, JsError> {
    Ok((&Model::from_bytes(&file.bytes.to_vec())?).into())
}

pub async fn encode_batch(request: EncodeRequest) -> Result<CoreArray, JsError> {
    let EncodeRequest { file, inputs, view, sequence_lengths } = request;
    let model = Model::from_bytes(&file.bytes.to_vec())?;
    let outputs = model.encode_sequences(inputs.into_input_array()?, &sequence_lengths, view)?;
    Ok(InputArray::from(outputs).into())
}

pub async fn assign_clusters(request: EncodeRequest) -> Result<ClusterIndices, JsError> {
    let EncodeRequest { file, inputs, view, sequence_lengths } = request;
    let model = Model::from_bytes(&file.bytes.to_vec())?;
    let indices = model.assign_sequence_clusters(inputs.into_input_array()?, &sequence_lengths, view)?;
    Ok(ClusterIndices { indices: indices[..].into() })
}

pub async fn name_frames(
    NamingRequest { file, frames, named_frames }: NamingRequest,
) -> Result<NamingResponse, JsError> {
    let mut model = Model::from_bytes(&file.bytes.to_vec())?;
    model.name_frames(frames.into_input_array()?, &named_frames)?;
    Ok(NamingResponse { file: model.to_bytes().into(), description: (&model).into() })
}

pub async fn recognise_frames(EncodeRequest { file, inputs, .. }: EncodeRequest) -> Result<FrameRecognitions, JsError> {
    let model = Model::from_bytes(&file.bytes.to_vec())?;
    let get_name = |label: usize| model.frame_names()[label].clone();
    let recognitions = model.recognise_frames(inputs.into_input_array()?)?.into_iter().map(|each| FrameRecognition {
        name: each.label.map(get_name),
        nearest_name: get_name(each.nearest_label),
        confidence: each.confidence,
    });
    Ok(FrameRecognitions(recognitions.collect()))
}
