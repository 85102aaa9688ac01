//! Describes matrix products, and the three passes of a convolution, as products of matrices with strided layouts.
//!
//! No matrix of patches is ever stored (implicit GEMM). An element's position is a linear function of the digits of its
//! indices, and has three components: its offset in memory, and a row and a column that say whether it is padding.

use super::shader::{AccessWidth, Region, ShaderBuilder, extract_digit};
use crate::autodiff::{ConvolutionGeometry, Operation, schedule::Operand, split_at_axis};

/// `[offset, row, column]`.
pub type Position = [isize; 3];

/// An index in mixed radix: each digit's radix and stride, most significant first.
#[derive(Clone, Default)]
pub struct Axis(pub Vec<(usize, Position)>);

impl Axis {
    fn new_linear(length: usize, stride: usize) -> Self {
        Self(vec![(length, [stride as isize, 0, 0])])
    }

    pub fn count_indices(&self) -> usize {
        self.0.iter().map(|digit| digit.0).product()
    }

    /// Whether it changes the row or the column of a position.
    pub fn has_grid_digits(&self) -> bool {
        self.0.iter().any(|&(radix, [_, row, column])| radix > 1 && (row != 0 || column != 0))
    }

    /// Whether each aligned group of four indices is contiguous in memory.
    pub fn is_vectorisable(&self) -> bool {
        self.0.last().is_some_and(|&(radix, stride)| radix.is_multiple_of(4) && stride == [1, 0, 0])
    }
}

/// A batch of matrices. An element's position is the sum of `origin` and one term from each axis.
#[derive(Clone)]
pub struct MatrixLayout {
    pub region: Region,
    pub origin: Position,
    pub batch: Axis,
    pub rows: Axis,
    pub columns: Axis,
    /// An element is zero, and is not stored, unless the row and the column of its position are in these ranges from 0.
    pub bounds: [usize; 2],
}

impl MatrixLayout {
    fn new_row_major(operand: &Operand, [batch_size, row_count, column_count]: [usize; 3]) -> Self {
        Self {
            region: operand.into(),
            origin: [0; 3],
            batch: Axis::new_linear(batch_size, row_count * column_count),
            rows: Axis::new_linear(row_count, column_count),
            columns: Axis::new_linear(column_count, 1),
            bounds: [1, 1],
        }
    }

    /// The matrices in the last two axes of `operand`.
    fn from_operand(operand: &Operand) -> Self {
        Self::new_row_major(operand, split_at_axis(&operand.shape, operand.shape.len() - 2))
    }

    /// One matrix, with rows of `column_count` values.
    fn from_rows(operand: &Operand, column_count: usize) -> Self {
        Self::new_row_major(operand, [1, operand.range().len() / column_count, column_count])
    }

    fn transpose(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }
}

/// A function that is applied to each sum before it is stored.
#[derive(Clone, Copy)]
pub enum Epilogue {
    None,
    /// Adds the bias of the sum's column, and then applies a ReLU if `has_relu`.
    Bias {
        biases: Region,
        column_count: usize,
        has_relu: bool,
    },
    /// Zeroes the sum unless the corresponding value of this region is positive.
    Mask(Region),
}

impl Epilogue {
    /// Whether it can be applied to vectors.
    pub fn is_aligned(self) -> bool {
        match self {
            Self::None => true,
            Self::Bias { biases: region, .. } | Self::Mask(region) => region.is_aligned(),
        }
    }

    /// Returns an expression for its result on `sum`, which is at `index` of the output.
    pub fn apply(self, shader: &mut ShaderBuilder, sum: &str, index: &str, width: AccessWidth) -> String {
        let mut read_region = |region, index: &str| {
            let address = shader.add_address(region, index);
            shader.read_address(region, &address, width)
        };
        match self {
            Self::None => sum.into(),
            Self::Bias { biases, column_count, has_relu } => {
                let value =
                    format!("{sum} + {}", read_region(biases, &extract_digit(index, usize::MAX, 1, column_count)));
                // Unlike `max`, this propagates a NaN.
                if has_relu { format!("0.5 * ({value} + abs({value}))") } else { value }
            }
            Self::Mask(mask) => format!("select({sum}, Value(), {} <= Value())", read_region(mask, index)),
        }
    }
}

/// `result = epilogue(left x right)`. If `result` has one more row than `left`, `left` is extended by a row of ones.
pub struct Product {
    pub left: MatrixLayout,
    pub right: MatrixLayout,
    pub result: MatrixLayout,
    /// The number of values that `result` stores.
    pub result_length: usize,
    pub epilogue: Epilogue,
}

/// Panics unless `operation` is a matrix product or a pass of a convolution.
pub fn describe_product(operation: Operation, inputs: &[Operand], output: &Operand) -> Product {
    let ([left, right, result], epilogue) = match operation {
        Operation::MatrixProduct { is_transposed } => {
            let [left, right] = [0, 1].map(|index| {
                let matrix = MatrixLayout::from_operand(&inputs[index]);
                if is_transposed[index] { matrix.transpose() } else { matrix }
            });
            ([left, right, MatrixLayout::from_operand(output)], Epilogue::None)
        }
        Operation::Convolution { geometry, has_relu } => {
            let (fan_in, column_count) = (geometry.fan_in(), geometry.output_channel_count);
            let weights = MatrixLayout::new_row_major(&inputs[1], [1, fan_in, column_count]);
            let biases = weights.region.skip_values(fan_in * column_count);
            let matrices =
                [describe_patches(geometry, &inputs[0]), weights, MatrixLayout::from_rows(output, column_count)];
            (matrices, Epilogue::Bias { biases, column_count, has_relu })
        }
        Operation::ConvolutionWeightGradient(geometry) => {
            let [deltas, gradient] =
                [&inputs[0], output].map(|operand| MatrixLayout::from_rows(operand, geometry.output_channel_count));
            ([describe_patches(geometry, &inputs[1]).transpose(), deltas, gradient], Epilogue::None)
        }
        Operation::ConvolutionInputGradient(geometry) => {
            let epilogue = inputs.get(2).map_or(Epilogue::None, |mask| Epilogue::Mask(mask.into()));
            (describe_input_gradient(geometry, &inputs[0], &inputs[1], output), epilogue)
        }
        _ => unreachable!("a schedule has no kernel for {operation:?}"),
    };
    Product { left, right, result, result_length: output.range().len(), epilogue }
}

/// The strides of `[outer, row, column, channel]`.
struct MapStrides {
    /// `[height, width, channels]`.
    shape: [usize; 3],
}

impl MapStrides {
    /// The change in position from moving by this many rows and columns.
    fn compute_shift(&self, row_count: isize, column_count: isize) -> Position {
        let [_, width, channel_count] = self.shape.map(|length| length as isize);
        [(row_count * width + column_count) * channel_count, row_count, column_count]
    }

    /// The digits of a grid of `[height, width]` points that are `step` rows and columns apart.
    fn list_grid_digits(&self, [height, width]: [usize; 2], step: isize) -> [(usize, Position); 2] {
        [(height, self.compute_shift(step, 0)), (width, self.compute_shift(0, step))]
    }

    /// The axis `[example, row, column]`, over a grid as in [`Self::list_grid_digits`].
    fn create_pixel_axis(&self, example_count: usize, grid_shape: [usize; 2], step: usize) -> Axis {
        let mut axis = Axis::new_linear(example_count, self.shape.iter().product());
        axis.0.extend(self.list_grid_digits(grid_shape, step as isize));
        axis
    }

    /// The axis `[row, column, channel]`, over a square window of `size` points that are `step` apart.
    fn create_window_axis(&self, size: usize, step: isize, channel_count: usize) -> Axis {
        let [rows, columns] = self.list_grid_digits([size; 2], step);
        Axis(vec![rows, columns, (channel_count, [1, 0, 0])])
    }
}

/// The matrix with a row for each output position, which holds the inputs of its units.
fn describe_patches(geometry: ConvolutionGeometry, input: &Operand) -> MatrixLayout {
    let ConvolutionGeometry { input_shape: [height, width, channel_count], kernel_size, stride, padding, .. } =
        geometry;
    let [output_height, output_width, _] = geometry.output_shape();
    let strides = MapStrides { shape: geometry.input_shape };
    MatrixLayout {
        region: input.into(),
        origin: strides.compute_shift(-(padding as isize), -(padding as isize)),
        batch: Axis::default(),
        rows: strides.create_pixel_axis(input.shape[0], [output_height, output_width], stride),
        columns: strides.create_window_axis(kernel_size, 1, channel_count),
        bounds: [height, width],
    }
}

/// Returns `[deltas, weights, gradient]`, as a batch with one product for each phase of the stride.
///
/// Input row `stride * i + phase` receives output row `i + shift` through kernel row `phase + padding - stride * shift`,
/// and likewise for columns. A phase therefore multiplies only the weights that apply to it.
fn describe_input_gradient(
    geometry: ConvolutionGeometry,
    deltas: &Operand,
    weights: &Operand,
    gradient: &Operand,
) -> [MatrixLayout; 3] {
    let ConvolutionGeometry { input_shape: [height, width, channel_count], kernel_size, stride, .. } = geometry;
    let output_shape @ [output_height, output_width, output_channel_count] = geometry.output_shape();
    let (example_count, grid_shape) = (gradient.shape[0], [height, width].map(|length| length.div_ceil(stride)));
    let (padding, step) = (geometry.padding as isize, stride as isize);
    let min_shift = -(kernel_size as isize - 1 - padding).div_euclid(step);
    let shift_count = (geometry.padding.div_ceil(stride) as isize - min_shift + 1) as usize;
    let first_kernel_row = padding - step * min_shift;

    let delta_strides = MapStrides { shape: output_shape };
    let weight_strides = MapStrides { shape: [kernel_size, kernel_size, channel_count * output_channel_count] };
    let gradient_strides = MapStrides { shape: geometry.input_shape };
    [
        MatrixLayout {
            region: deltas.into(),
            origin: delta_strides.compute_shift(min_shift, min_shift),
            batch: Axis::default(),
            rows: delta_strides.create_pixel_axis(example_count, grid_shape, 1),
            columns: delta_strides.create_window_axis(shift_count, 1, output_channel_count),
            bounds: [output_height, output_width],
        },
        MatrixLayout {
            region: weights.into(),
            origin: weight_strides.compute_shift(first_kernel_row, first_kernel_row),
            batch: Axis(weight_strides.list_grid_digits([stride; 2], 1).into()),
            rows: weight_strides.create_window_axis(shift_count, -step, output_channel_count),
            columns: Axis::new_linear(channel_count, output_channel_count),
            bounds: [kernel_size; 2],
        },
        MatrixLayout {
            region: gradient.into(),
            origin: [0; 3],
            batch: Axis(gradient_strides.list_grid_digits([stride; 2], 1).into()),
            rows: gradient_strides.create_pixel_axis(example_count, grid_shape, stride),
            columns: Axis::new_linear(channel_count, 1),
            bounds: [height, width],
        },
    ]
}
