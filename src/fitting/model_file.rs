//! The model file: safetensors, whose metadata entry `model` is JSON.
//!
//! | Tensor | Shape |
//! | --- | --- |
//! | `views.V.input.*`, `series.input.*` | That of one input; see the kind of data set |
//! | `encoders.E.layers.L.weight` | `[input, output]`; `[1, channel]` for the gains of batch normalisation |
//! | `encoders.E.layers.L.{bias, mean, variance}` | `[output]`; the last two in batch normalisation |
//! | `views.V.output.mean`, `views.V.output.matrix` | `[network output]`, `[network output, embedding]`; for a series, the inputs follow the outputs |
//! | `views.V.output.smoothing` | `[embedding]`; only with `smoothOutputs` |
//! | `clusters.scale`, `clusters.centroids` | `[embedding]`, `[cluster, embedding]` |
//! | `recogniser.{embeddings, means, precision}` | `[named frame, embedding]`, `[name, feature]`, `[feature, feature]` |

use std::collections::BTreeMap;

use ndarray::ArrayD;
use serde::{Deserialize, Serialize};

use super::{
    Metrics, Model, ModelConfig,
    clusters::Clusters,
    dataset::Preprocessing,
    model::Encoders,
    output_transform::OutputTransform,
    recognition::{NamedRecogniser, RecogniserMetadata},
};
use crate::{
    autodiff::Shape,
    data::{
        feature_scaler::FeatureScaler,
        tensor_file::{FileFormat, RawTensor},
    },
    error::{Error, Result},
    math::{linalg::build_matrix, vectors::RowMajorMatrix},
    network::{Encoder, JointEmbedding, NetworkLayout},
};

const FORMAT: FileFormat = FileFormat {
    metadata_key: "model",
    version: 1,
    foreign_file_reason: "it is a safetensors file, but not a model that Coherence Playground has fitted",
};

/// Everything other than tensors. The field names are part of the format.
#[derive(Serialize, Deserialize)]
struct ModelMetadata {
    config: ModelConfig,
    metrics: Metrics,
    dataset: Preprocessing,
    /// One that both views share, or one for each.
    encoders: Vec<Encoder>,
    #[serde(default)]
    metadata: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    recogniser: Option<RecogniserMetadata>,
}

/// The tensors of a model file, by name.
#[derive(Default)]
pub(super) struct TensorMap(BTreeMap<String, ArrayD<f64>>);

impl Model {
    /// Serialises the model. Equal models give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut tensors = TensorMap::default();
        self.preprocessing.write_tensors(&mut tensors);
        let Encoders { architecture, layout, weights, statistics } = &self.encoders;
        let (mut weights, mut statistics) = (weights.iter().copied(), statistics.iter().copied());
        for LayerTensor { name, shape, is_statistic } in list_layer_tensors(layout) {
            match is_statistic {
                true => tensors.insert(name, &shape, &mut statistics),
                false => tensors.insert(name, &shape, &mut weights),
            }
        }
        for (view, OutputTransform { mean, matrix, smoothing_widths, .. }) in self.output_transforms.iter().enumerate()
        {
            tensors.insert(format!("views.{view}.output.mean"), mean.shape(), mean.iter().copied());
            tensors.insert(format!("views.{view}.output.matrix"), matrix.shape(), matrix.iter().copied());
            if !smoothing_widths.is_empty() {
                tensors.insert(
                    format!("views.{view}.output.smoothing"),
                    &[smoothing_widths.len()],
                    smoothing_widths.iter().copied(),
                );
            }
        }
        if let Some(Clusters { scale, centroids, .. }) = &self.clusters {
            tensors.insert("clusters.scale".into(), &[scale.len()], scale.iter().copied());
            let shape = [centroids.row_count(), scale.len()];
            tensors.insert("clusters.centroids".into(), &shape, centroids.values.iter().copied());
        }
        let metadata = ModelMetadata {
            config: self.config.clone(),
            metrics: self.metrics.clone(),
            dataset: self.preprocessing.clone(),
            encoders: architecture.encoders.clone(),
            metadata: self.metadata.clone(),
            recogniser: self.recogniser.as_ref().map(|recogniser| recogniser.write_tensors(&mut tensors)),
        };
        let raw_tensors = tensors.0.into_iter().map(|(name, array)| (name, RawTensor::from_array(&array)));
        FORMAT.write_file(&metadata, &raw_tensors.collect())
    }

    /// Parses what [`Self::to_bytes`] wrote, in this version or an earlier one.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidModelFile`] if the file is truncated, corrupt, not a model, or of a newer format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (metadata, raw_tensors) = FORMAT.read_file(bytes).map_err(Error::InvalidModelFile)?;
        let ModelMetadata { config, metrics, dataset: mut preprocessing, encoders, metadata, recogniser } = metadata;
        let arrays = raw_tensors.into_iter().filter_map(|(name, tensor)| Some((name, tensor.into_array()?)));
        let tensors = &mut TensorMap(arrays.collect());
        let create_metadata_error = |reason: &str| {
            Error::InvalidModelFile(format!("its metadata is inconsistent ({})", reason.trim_end_matches('.')))
        };

        config.validate().map_err(|error| create_metadata_error(&error.to_string()))?;
        let output_size = config.output_size.ok_or_else(|| create_metadata_error("outputSize is missing"))?;
        preprocessing.read_tensors(tensors)?;
        let architecture = JointEmbedding::new(2, encoders);
        let layout = architecture.compute_layout().map_err(|error| create_metadata_error(&error.to_string()))?;
        let get_input_shape = |view| architecture.encoders[architecture.get_encoder_index(view)].input_shape.clone();
        if [0, 1].map(get_input_shape) != preprocessing.get_input_shapes() {
            return Err(create_metadata_error("the encoders' input shapes are not those of the views"));
        }

        let (mut weights, mut statistics) = (Vec::new(), Vec::new());
        for LayerTensor { name, shape, is_statistic } in list_layer_tensors(&layout) {
            let values = tensors.take_f32(&name, &shape)?;
            if is_statistic { statistics.extend(values) } else { weights.extend(values.into_iter().map(f64::from)) }
        }
        let mut read_transform = |view| -> Result<_> {
            let shape = [layout.output_size + preprocessing.count_readout_inputs(), output_size];
            let smoothing_widths = match config.smooth_outputs {
                Some(true) => tensors.take(&format!("views.{view}.output.smoothing"), &shape[1..])?,
                _ => Vec::new(),
            };
            if smoothing_widths.iter().any(|&width| width < 1e-3) {
                return Err(create_metadata_error("a width of the smoothing is below 0.001"));
            }
            Ok(OutputTransform {
                smoothing_widths,
                mean: tensors.take(&format!("views.{view}.output.mean"), &shape[..1])?.into(),
                matrix: build_matrix(shape.into(), tensors.take(&format!("views.{view}.output.matrix"), &shape)?),
                is_normalised: matches!(preprocessing, Preprocessing::Frames(_)),
            })
        };
        let output_transforms = [read_transform(0)?, read_transform(1)?];
        let read_clusters = |cluster_count| -> Result<_> {
            let values = tensors.take_f32("clusters.centroids", &[cluster_count, output_size])?;
            let centroids = RowMajorMatrix { column_count: output_size, values };
            let is_spherical = preprocessing.has_spherical_clusters();
            Ok(Clusters { scale: tensors.take_f32("clusters.scale", &[output_size])?, is_spherical, centroids })
        };
        let clusters = config.cluster_count.map(read_clusters).transpose()?;
        let encoders = Encoders { architecture, layout, weights, statistics };
        let model =
            Self { metadata, config, metrics, preprocessing, encoders, output_transforms, clusters, recogniser: None };
        let recogniser =
            recogniser.map(|metadata| NamedRecogniser::read_tensors(metadata, tensors, &model)).transpose()?;
        Ok(Self { recogniser, ..model })
    }
}

impl TensorMap {
    /// Adds a tensor of the first of `values`, in row-major order. There must be enough.
    pub fn insert(&mut self, name: String, shape: &[usize], values: impl Iterator<Item: Into<f64>>) {
        let values = values.take(shape.iter().product()).map(Into::into).collect();
        self.0.insert(name, ArrayD::from_shape_vec(shape, values).expect("values must fill shape"));
    }

    /// Removes a tensor, and returns its values in row-major order. Fails unless it has `shape` and is finite.
    pub fn take(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f64>> {
        let array = self.0.remove(name).filter(|array| array.shape() == shape && array.iter().all(|x| x.is_finite()));
        array.map(|array| array.into_raw_vec_and_offset().0).ok_or_else(|| {
            Error::InvalidModelFile(format!("it lacks a tensor \"{name}\" of finite numbers with the shape {shape:?}"))
        })
    }

    /// Adds `PREFIX.{min, max, mean, scale}`, each `[feature]`.
    pub fn insert_scaler(&mut self, prefix: &str, FeatureScaler { bounds, mean, scale }: &FeatureScaler) {
        let (min, max) = bounds.iter().map(|&[min, max]| (min, max)).unzip();
        for (name, values) in [("min", &min), ("max", &max), ("mean", mean), ("scale", scale)] {
            self.insert(format!("{prefix}.{name}"), &[values.len()], values.iter().copied());
        }
    }

    /// Removes and validates what [`Self::insert_scaler`] added for `width` features.
    pub fn take_scaler(&mut self, prefix: &str, width: usize) -> Result<FeatureScaler> {
        let mut take_vector = |name| self.take(&format!("{prefix}.{name}"), &[width]);
        let bounds = Vec::from_iter(take_vector("min")?.into_iter().zip(take_vector("max")?).map(<[f64; 2]>::from));
        if bounds.iter().any(|[min, max]| min > max) {
            return Err(Error::InvalidModelFile(format!("its tensor \"{prefix}.min\" exceeds \"{prefix}.max\"")));
        }
        Ok(FeatureScaler { bounds, mean: take_vector("mean")?, scale: take_vector("scale")? })
    }

    pub fn take_f32(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        Ok(self.take(name, shape)?.into_iter().map(|value| value as f32).collect())
    }
}

struct LayerTensor {
    name: String,
    shape: Shape,
    /// Whether it is part of the running statistics, rather than of the weights.
    is_statistic: bool,
}

/// Lists the tensors of all encoders, in the order of their values in the weights and in the statistics.
fn list_layer_tensors(layout: &NetworkLayout) -> Vec<LayerTensor> {
    let mut tensors = Vec::new();
    for (encoder_index, layers) in layout.encoders.iter().enumerate() {
        for (layer_index, layer) in layers.iter().enumerate() {
            let mut add_tensor = |name, shape, is_statistic| {
                let name = format!("encoders.{encoder_index}.layers.{layer_index}.{name}");
                tensors.push(LayerTensor { name, shape, is_statistic });
            };
            if let Some([row_count, size]) = layer.weight_shape() {
                add_tensor("weight", vec![row_count - 1, size], false);
                add_tensor("bias", vec![size], false);
            }
            if let Some([_, size]) = layer.statistics_shape() {
                add_tensor("mean", vec![size], true);
                add_tensor("variance", vec![size], true);
            }
        }
    }
    tensors
}
