//! The general architecture: encoders that map each view of an example into one space.

use serde::{Deserialize, Serialize};

use super::{Layer, LayerSpec};
use crate::{
    autodiff::{MAX_ELEMENT_COUNT, Shape, count_elements},
    error::{Error, Result},
    math::random::Rng,
};

const MAX_LAYER_COUNT: usize = 128;
/// With Adam's moments and their copy on the host, this many weights take about 1 GB.
const MAX_WEIGHT_COUNT: usize = 20_000_000;

/// The networks that an objective trains. The last three fields are independent, and matter only in training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JointEmbedding {
    /// The number of views of an example. The objective compares each with the next.
    pub view_count: usize,
    /// One encoder that all views share, or one for each view. Their outputs have the same size.
    pub encoders: Vec<Encoder>,
    /// Layers that map each output to a prediction of the other view's target. If empty, the output is the prediction.
    pub predictor: Vec<LayerSpec>,
    /// If set, the targets come from a copy of the encoders whose weights are a moving average with this momentum.
    /// Otherwise they are the outputs.
    pub target_momentum: Option<f64>,
    /// Whether the targets are constants to the backward pass. A moving average's always are.
    pub stops_gradient: bool,
}

/// A stack of layers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Encoder {
    /// `[features]`, or `[height, width, channels]`.
    pub input_shape: Shape,
    pub layers: Vec<LayerSpec>,
}

/// The shapes of a valid [`JointEmbedding`], and the layout of its weights: each encoder's, then the predictor's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NetworkLayout {
    pub encoders: Vec<Vec<Layer>>,
    pub predictor: Vec<Layer>,
    pub output_size: usize,
    pub weight_count: usize,
    /// The number of weights before the predictor's.
    pub encoder_weight_count: usize,
    /// The number of running statistics of batch normalisation.
    pub statistics_count: usize,
}

impl JointEmbedding {
    /// An architecture with no predictor, target network or stop-gradient.
    pub fn new(view_count: usize, encoders: Vec<Encoder>) -> Self {
        Self { view_count, encoders, predictor: Vec::new(), target_momentum: None, stops_gradient: false }
    }

    /// Returns the index in `encoders` of the one for `view`.
    pub fn get_encoder_index(&self, view: usize) -> usize {
        view % self.encoders.len()
    }

    /// Infers every layer's shapes.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`] if the layers do not fit together, or [`Error::TooLarge`].
    pub fn compute_layout(&self) -> Result<NetworkLayout> {
        if self.view_count == 0 || ![1, self.view_count].contains(&self.encoders.len()) {
            let reason = format!("{} views cannot have {} encoders", self.view_count, self.encoders.len());
            return Err(Error::InvalidShape(reason));
        }
        let mut layout = NetworkLayout::default();
        for Encoder { input_shape, layers } in &self.encoders {
            let layers = layout.append_layers("layers", input_shape, layers)?;
            match layers.last().map(|layer| &layer.output_shape[..]) {
                Some(&[size]) if [0, size].contains(&layout.output_size) => layout.output_size = size,
                _ => return Err(Error::InvalidShape("every encoder must end in a vector of the same size".into())),
            }
            layout.encoders.push(layers);
        }
        if layout.weight_count == 0 {
            return Err(Error::InvalidShape("the layers have no weights".into()));
        }
        layout.encoder_weight_count = layout.weight_count;
        let output_shape = [layout.output_size];
        layout.predictor = layout.append_layers("predictor", &output_shape, &self.predictor)?;
        if layout.predictor.last().is_some_and(|layer| layer.output_shape != output_shape) {
            return Err(Error::InvalidShape(format!("the predictor must end in {} outputs", layout.output_size)));
        }
        Ok(layout)
    }
}

impl NetworkLayout {
    /// Iterates over all layers, in the order of their weights.
    pub fn iter_layers(&self) -> impl Iterator<Item = &Layer> {
        self.encoders.iter().flatten().chain(&self.predictor)
    }

    /// Samples a weight vector.
    pub fn sample_initial_weights(&self, rng: &mut Rng) -> Vec<f64> {
        let mut weights = Vec::with_capacity(self.weight_count);
        self.iter_layers().for_each(|layer| layer.sample_initial_weights(rng, &mut weights));
        weights
    }

    /// Returns the running statistics before training: means of 0 and variances of 1.
    pub fn create_initial_statistics(&self) -> Vec<f32> {
        let shapes = self.iter_layers().filter_map(Layer::statistics_shape);
        shapes.flat_map(|[_, length]| [vec![0.0; length], vec![1.0; length]]).flatten().collect()
    }

    /// Lays out a stack of layers after all earlier ones. `name` is for errors.
    fn append_layers(&mut self, name: &str, input_shape: &[usize], specs: &[LayerSpec]) -> Result<Vec<Layer>> {
        if specs.len() > MAX_LAYER_COUNT {
            return Err(Error::TooLarge(format!("it has {} layers, and the limit is {MAX_LAYER_COUNT}", specs.len())));
        }
        let mut layers = Vec::new();
        let mut input_shape = input_shape.to_vec();
        for (index, &spec) in specs.iter().enumerate() {
            let create_error = |reason| Error::InvalidShape(format!("{name}[{index}] is invalid, because {reason}"));
            if input_shape.is_empty() || !(1..=MAX_ELEMENT_COUNT).contains(&count_elements(&input_shape)) {
                return Err(create_error(format!("its input has the shape {input_shape:?}")));
            }
            let output_shape = spec.compute_output_shape(&input_shape).map_err(create_error)?;
            let input_shape = std::mem::replace(&mut input_shape, output_shape.clone());
            let (weight_offset, statistics_offset) = (self.weight_count, self.statistics_count);
            let layer = Layer { spec, input_shape, output_shape, weight_offset, statistics_offset };
            let count_values = |shape: Option<[usize; 2]>| shape.map_or(0, |shape| count_elements(&shape));
            self.weight_count = weight_offset.saturating_add(count_values(layer.weight_shape()));
            self.statistics_count += count_values(layer.statistics_shape());
            if self.weight_count > MAX_WEIGHT_COUNT {
                return Err(Error::TooLarge(format!("its layers have over {MAX_WEIGHT_COUNT} weights")));
            }
            layers.push(layer);
        }
        Ok(layers)
    }
}
