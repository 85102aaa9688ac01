//! A fitted model.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::{
    Metrics, ModelConfig, clusters::Clusters, dataset::Preprocessing, output_transform::OutputTransform,
    recognition::NamedRecogniser,
};
use crate::{
    backend::{
        CompiledBackend, InferenceRequest, Parameters,
        cpu::CpuDevice,
        graph::{GraphBackend, GraphModel},
    },
    data::{InputArray, ViewSource, locate_sequences},
    error::{Error, Result},
    network::{JointEmbedding, NetworkLayout},
};

/// The trained encoders, with the processing before and after them. It holds no training data, and runs on the CPU.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The caller's own notes, which the model file keeps. It starts empty.
    pub metadata: BTreeMap<String, String>,
    pub(super) config: ModelConfig,
    pub(super) metrics: Metrics,
    pub(super) preprocessing: Preprocessing,
    pub(super) encoders: Encoders,
    pub(super) output_transforms: [OutputTransform; 2],
    pub(super) clusters: Option<Clusters>,
    pub(super) recogniser: Option<NamedRecogniser>,
}

/// A network without the parts that only training uses.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Encoders {
    pub architecture: JointEmbedding,
    pub layout: NetworkLayout,
    /// Each is exact in f32.
    pub weights: Vec<f64>,
    /// The running statistics of batch normalisation.
    pub statistics: Vec<f32>,
}

impl Model {
    /// Returns the embeddings, `[example, output]`, of `inputs[example, ...]` of `view` 0 or 1.
    ///
    /// # Errors
    ///
    /// If the shape of `inputs` is not that of the training data, or a value is not finite.
    pub fn encode_batch<'a>(&self, inputs: impl Into<InputArray<'a>>, view: usize) -> Result<Array2<f32>> {
        self.encode_sequences(inputs, &[], view)
    }

    /// As [`Self::encode_batch`], for `inputs` that are sequences of `sequence_lengths` steps, end to end.
    ///
    /// A model of a series gives one row for each time step, from the window that is centred on it. Near the end of a
    /// sequence it uses the nearest whole window, and it pads a sequence shorter than one with its last step. Neither
    /// windows nor smoothing cross from one sequence to the next.
    ///
    /// # Errors
    ///
    /// Also if `sequence_lengths` is not empty, and does not add up to the number of steps.
    pub fn encode_sequences<'a>(
        &self,
        inputs: impl Into<InputArray<'a>>,
        sequence_lengths: &[usize],
        view: usize,
    ) -> Result<Array2<f32>> {
        self.compute_embeddings(&inputs.into(), sequence_lengths, view)
    }

    /// Returns the index of each example's cluster. An index means the same in both views.
    ///
    /// # Errors
    ///
    /// As for [`Self::encode_batch`], or if the model was fitted without [`ModelConfig::cluster_count`].
    pub fn assign_clusters<'a>(&self, inputs: impl Into<InputArray<'a>>, view: usize) -> Result<Vec<u32>> {
        self.assign_sequence_clusters(inputs, &[], view)
    }

    /// As [`Self::assign_clusters`], for the inputs of [`Self::encode_sequences`].
    pub fn assign_sequence_clusters<'a>(
        &self,
        inputs: impl Into<InputArray<'a>>,
        sequence_lengths: &[usize],
        view: usize,
    ) -> Result<Vec<u32>> {
        let clusters = self.clusters.as_ref().ok_or_else(|| {
            Error::InvalidConfig("this model has no clusters, because it was fitted without \"clusterCount\"".into())
        })?;
        Ok(clusters.assign_embeddings(self.compute_embeddings(&inputs.into(), sequence_lengths, view)?.view()))
    }

    /// The held-out scores.
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// The options of the fit, with every default filled in but that of `steps`. They reproduce the fit.
    pub fn config(&self) -> &ModelConfig {
        &self.config
    }

    /// The length of an embedding.
    pub fn output_size(&self) -> usize {
        self.output_transforms[0].matrix.ncols()
    }

    /// The shape of one example of each view.
    pub fn input_shapes(&self) -> [Vec<usize>; 2] {
        self.preprocessing.get_example_shapes()
    }

    /// The names of each view's columns, or none if the data set had none.
    pub fn column_names(&self) -> &[Vec<String>; 2] {
        self.preprocessing.get_column_names()
    }

    fn compute_embeddings(&self, inputs: &InputArray, sequence_lengths: &[usize], view: usize) -> Result<Array2<f32>> {
        let transform = self.output_transforms.get(view).ok_or_else(|| Error::InvalidParameter {
            name: "view".into(),
            expected: "0 or 1".into(),
            actual: view.to_string(),
        })?;
        let mut embeddings = Array2::zeros((0, self.output_size()));
        self.preprocessing.visit_sequence_sources(inputs, sequence_lengths, view, &mut |source, example_count| {
            let mut outputs = self.encoders.compute_activations(source.clone(), example_count, view, None)?;
            if transform.reads_inputs(outputs.ncols()) {
                let inputs = self.encoders.compute_activations(source, example_count, view, Some(0))?;
                outputs = ndarray::concatenate![ndarray::Axis(1), outputs, inputs];
            }
            let batch = transform.transform_outputs(outputs.view());
            embeddings.append(ndarray::Axis(0), batch.view()).expect("every batch has output_size columns");
            Ok(())
        })?;
        let sequences = locate_sequences(sequence_lengths, embeddings.nrows())?;
        transform.smooth_embeddings(&mut embeddings, &sequences);
        Ok(embeddings)
    }
}

impl Encoders {
    /// Copies the encoders out of a network in training.
    pub fn from_parameters(architecture: &JointEmbedding, Parameters { weights, buffers }: Parameters) -> Result<Self> {
        let architecture = JointEmbedding::new(architecture.view_count, architecture.encoders.clone());
        let layout = architecture.compute_layout()?;
        let weights = weights[..layout.weight_count].iter().map(|&weight| f64::from(weight as f32)).collect();
        Ok(Self { weights, statistics: buffers[..layout.statistics_count].to_vec(), architecture, layout })
    }

    /// Returns `[example, activation]` for the plain `view` of the first `example_count` examples of `source`, after
    /// `layer_count` layers or else all.
    pub fn compute_activations(
        &self,
        source: ViewSource,
        example_count: usize,
        view: usize,
        layer_count: Option<usize>,
    ) -> Result<Array2<f32>> {
        let mut backend = create_cpu_backend(&self.architecture, source, self.statistics.len())?;
        let example_indices = &Vec::from_iter(0..example_count as u32);
        let request = InferenceRequest { layer_count, ..InferenceRequest::new(example_indices, view) };
        let parameters = Parameters { weights: &self.weights, buffers: &self.statistics };
        pollster::block_on(backend.compute_activations(request, parameters))
    }
}

/// Returns a back end whose futures are ready when they are first polled, so that waiting for one never blocks.
pub(super) fn create_cpu_backend(
    architecture: &JointEmbedding,
    source: ViewSource,
    buffer_count: usize,
) -> Result<GraphBackend> {
    let model = GraphModel::new(architecture.clone(), source)?;
    let state_length = model.compute_state_length(buffer_count);
    let device = Box::new(CpuDevice::new(model.source.data.clone(), state_length));
    Ok(GraphBackend::new(model, device, state_length))
}
