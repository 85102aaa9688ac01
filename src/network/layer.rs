//! The kinds of layer: their shapes, their initial weights and their forward pass.

use serde::{Deserialize, Serialize};

use crate::{
    autodiff::{ConvolutionGeometry, Shape, Tensor, UnaryOperator},
    math::random::{Rng, sample_normal},
};

/// Added to a variance before its square root divides. It is PyTorch's default.
const NORMALISATION_EPSILON: f64 = 1e-5;
/// The weight of each batch in the running statistics of batch normalisation. It is PyTorch's default.
const BATCH_NORM_MOMENTUM: f64 = 0.1;

/// The limits on a layer's units or channels, and on the side of its kernel or pool.
const MAX_LAYER_SIZE: usize = 16_384;
const MAX_WINDOW_SIZE: usize = 64;

/// One layer. Feature maps are `[row, column, channel]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum LayerSpec {
    /// Fully connected, with biases. It flattens its input.
    Dense {
        size: usize,
    },
    /// With biases, and `kernel_size / 2` zeros of padding on each side.
    Convolution {
        channels: usize,
        kernel_size: usize,
        stride: usize,
    },
    /// Standardises each channel over the batch, then applies a learned gain and bias. Inference uses running
    /// statistics.
    BatchNorm,
    /// Standardises each example over all of its values.
    Standardise,
    /// The maximum of each `size` x `size` block.
    MaxPool {
        size: usize,
    },
    /// The mean of each `size` x `size` block.
    AveragePool {
        size: usize,
    },
    Relu,
    Tanh,
    Sigmoid,
}

/// A layer with its shapes for one example, and its position in a network's flat vectors.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub spec: LayerSpec,
    pub input_shape: Shape,
    pub output_shape: Shape,
    /// The index of the layer's first weight.
    pub weight_offset: usize,
    /// The index of its first running statistic.
    pub statistics_offset: usize,
}

/// The mean and variance by which a layer normalises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Normalisation {
    /// Those of the batch, as in training.
    Batch,
    /// The running averages, as in inference.
    Running,
}

impl LayerSpec {
    /// Returns the shape of one example's output, or the reason why the layer cannot take `input_shape`.
    pub fn compute_output_shape(self, input_shape: &[usize]) -> Result<Shape, String> {
        let check_range = |name: &str, value: usize, max: usize| match (1..=max).contains(&value) {
            true => Ok(value),
            false => Err(format!("its {name} must be from 1 to {max}, not {value}")),
        };
        match (self, input_shape) {
            (Self::Dense { size }, _) => Ok(vec![check_range("size", size, MAX_LAYER_SIZE)?]),
            (Self::Convolution { channels, kernel_size, stride }, [_, _, _]) => {
                check_range("channels", channels, MAX_LAYER_SIZE)?;
                check_range("kernelSize", kernel_size, MAX_WINDOW_SIZE)?;
                check_range("stride", stride, MAX_WINDOW_SIZE)?;
                Ok(self.get_geometry(input_shape).expect("a convolution has a geometry").output_shape().to_vec())
            }
            (Self::MaxPool { size } | Self::AveragePool { size }, &[height, width, channel_count]) => {
                check_range("size", size, height.min(width))?;
                Ok(vec![height / size, width / size, channel_count])
            }
            (Self::Convolution { .. } | Self::MaxPool { .. } | Self::AveragePool { .. }, _) => {
                Err(format!("it needs an image, and its input has the shape {input_shape:?}"))
            }
            _ => Ok(input_shape.to_vec()),
        }
    }

    fn get_geometry(self, input_shape: &[usize]) -> Option<ConvolutionGeometry> {
        match self {
            Self::Dense { size } => Some(ConvolutionGeometry::new_dense(input_shape.iter().product(), size)),
            Self::Convolution { channels, kernel_size, stride } => Some(ConvolutionGeometry {
                input_shape: input_shape.try_into().ok()?,
                kernel_size,
                stride,
                padding: kernel_size / 2,
                output_channel_count: channels,
            }),
            _ => None,
        }
    }
}

impl Layer {
    /// The shape of the weights, or `None` if there are none. Their last row is the biases. The other rows are the
    /// weights from each input or, in batch normalisation, the gains.
    pub fn weight_shape(&self) -> Option<[usize; 2]> {
        let geometry = self.spec.get_geometry(&self.input_shape);
        geometry.map(|geometry| geometry.weight_shape()).or(self.statistics_shape())
    }

    /// The shape of the running statistics, a row of means and a row of variances, or `None` if there are none.
    pub fn statistics_shape(&self) -> Option<[usize; 2]> {
        (self.spec == LayerSpec::BatchNorm).then(|| [2, self.input_shape[self.input_shape.len() - 1]])
    }

    /// Appends the initial weights: He's normal distribution or gains of 1, and biases of 0.
    pub fn sample_initial_weights(&self, rng: &mut Rng, weights: &mut Vec<f64>) {
        let Some([row_count, column_count]) = self.weight_shape() else { return };
        let fan_in = row_count - 1;
        weights.extend((0..fan_in * column_count).map(|_| match self.spec {
            LayerSpec::BatchNorm => 1.0,
            _ => (2.0 / fan_in as f64).sqrt() * sample_normal(rng),
        }));
        weights.resize(weights.len() + column_count, 0.0);
    }

    /// Applies the layer to `input[example, ...]`. Returns the output, and any new running statistics.
    ///
    /// `weights` and `statistics` must be present if [`Self::weight_shape`] and [`Self::statistics_shape`] are.
    pub fn apply<'a>(
        &self,
        input: Tensor<'a>,
        weights: Option<Tensor<'a>>,
        statistics: Option<Tensor<'a>>,
        normalisation: Normalisation,
    ) -> (Tensor<'a>, Option<Tensor<'a>>) {
        let get_weights = || weights.expect("this layer has weights");
        let output = match self.spec {
            LayerSpec::Dense { .. } => input.apply_dense(get_weights()),
            LayerSpec::Convolution { .. } => {
                input.convolve(get_weights(), self.spec.get_geometry(&self.input_shape).expect("the input is an image"))
            }
            LayerSpec::BatchNorm => {
                let statistics = statistics.expect("this layer has statistics");
                return apply_batch_norm(input, get_weights(), statistics, normalisation);
            }
            LayerSpec::Standardise => {
                let rows = input.reshape(&[input.get_length(0), self.input_shape.iter().product()]);
                (rows.centre(1) * compute_inverse_deviation(rows.variance(1))).reshape(&input.shape())
            }
            LayerSpec::MaxPool { size } => input.pool(size, Tensor::max),
            LayerSpec::AveragePool { size } => input.pool(size, Tensor::mean),
            LayerSpec::Relu => input.relu(),
            LayerSpec::Tanh => input.apply_unary(UnaryOperator::Tanh),
            LayerSpec::Sigmoid => input.apply_unary(UnaryOperator::Sigmoid),
        };
        (output, None)
    }
}

fn apply_batch_norm<'a>(
    input: Tensor<'a>,
    weights: Tensor<'a>,
    statistics: Tensor<'a>,
    normalisation: Normalisation,
) -> (Tensor<'a>, Option<Tensor<'a>>) {
    let channel_count = weights.get_length(1);
    let row_count = input.count_elements() / channel_count;
    let rows = input.reshape(&[row_count, channel_count]);
    let split_rows = |matrix: Tensor<'a>| [0, 1].map(|row| matrix.slice(0, row..row + 1));
    let [gain, bias] = split_rows(weights);
    let [mean, variance] = match normalisation {
        Normalisation::Batch => [rows.mean(0), rows.variance(0)],
        Normalisation::Running => split_rows(statistics),
    };
    let output = (rows - mean) * (gain * compute_inverse_deviation(variance)) + bias;
    let new_statistics = (normalisation == Normalisation::Batch).then(|| {
        let unbiased_variance = variance * (row_count as f64 / (row_count.max(2) - 1) as f64);
        statistics.lerp(Tensor::concatenate(&[mean, unbiased_variance], 0), BATCH_NORM_MOMENTUM)
    });
    (output.reshape(&input.shape()), new_statistics)
}

fn compute_inverse_deviation(variance: Tensor) -> Tensor {
    variance.graph().add_constant(1.0) / (variance + NORMALISATION_EPSILON).sqrt()
}
