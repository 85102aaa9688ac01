//! The sizes of a convolutional layer. A dense layer is a 1 x 1 convolution of a 1 x 1 image.

/// A square convolution with zero padding.
///
/// Feature maps are `[example, row, column, channel]`. The weights are a matrix of [`Self::weight_shape`], with one row
/// for each `[kernel row, kernel column, input channel]` and then a row of biases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConvolutionGeometry {
    /// `[height, width, channels]` of one example.
    pub input_shape: [usize; 3],
    pub kernel_size: usize,
    pub stride: usize,
    /// The number of zeros on each side of the input.
    pub padding: usize,
    pub output_channel_count: usize,
}

impl ConvolutionGeometry {
    /// The geometry of a dense layer.
    pub fn new_dense(input_size: usize, output_size: usize) -> Self {
        let input_shape = [1, 1, input_size];
        Self { input_shape, kernel_size: 1, stride: 1, padding: 0, output_channel_count: output_size }
    }

    /// `[height, width, channels]` of one example's output.
    pub fn output_shape(&self) -> [usize; 3] {
        let count_positions = |length: usize| (length + 2 * self.padding - self.kernel_size) / self.stride + 1;
        [count_positions(self.input_shape[0]), count_positions(self.input_shape[1]), self.output_channel_count]
    }

    /// The number of inputs of one unit.
    pub fn fan_in(&self) -> usize {
        self.kernel_size * self.kernel_size * self.input_shape[2]
    }

    /// `[fan_in + 1, output channels]`.
    pub fn weight_shape(&self) -> [usize; 2] {
        [self.fan_in() + 1, self.output_channel_count]
    }
}
