//! The definition of every operation, in plain f64. It is slow, and is what the back ends are tested against.

use nalgebra::DMatrix;
use ndarray::{Array, Array2, Array4, ArrayD, ArrayView2, ArrayView3, ArrayView4, Axis, IxDyn, Slice, Zip, s};

use super::{
    ConvolutionGeometry, ImageTransform, Node, Operation, Program, ProgramData, Reduction, WARP_GRID_SIZE,
    hash_to_noise,
};

/// Everything that a program reads.
#[derive(Clone, Default)]
pub struct ReferenceInputs {
    pub feed: Vec<f32>,
    pub state: Vec<f64>,
    pub data: ProgramData,
}

impl ReferenceInputs {
    /// Inputs with no state and no data.
    pub fn from_feed(feed: &[f32]) -> Self {
        Self { feed: feed.to_vec(), ..Self::default() }
    }

    /// Runs `program` once: updates the state, and returns the outputs, concatenated.
    pub fn evaluate_outputs(&mut self, program: &Program) -> Vec<f64> {
        let mut values: Vec<ArrayD<f64>> = Vec::new();
        for node in &program.nodes {
            let elements = self.evaluate_node(node, &Vec::from_iter(node.inputs.iter().map(|&id| &values[id])));
            values.push(Array::from_shape_vec(&node.shape[..], elements).expect("the shape was inferred"));
        }
        for update in &program.updates {
            self.state[update.offset..].iter_mut().zip(&values[update.value]).for_each(|(old, new)| *old = *new);
        }
        program.outputs.iter().flat_map(|&id| values[id].iter().copied()).collect()
    }

    /// Returns the node's elements in row-major order.
    fn evaluate_node(&self, Node { operation, shape, .. }: &Node, inputs: &[&ArrayD<f64>]) -> Vec<f64> {
        let length = shape.iter().product();
        let broadcast = |index: usize| inputs[index].broadcast(IxDyn(shape)).expect("the shape was inferred");
        match (*operation, &self.data) {
            (Operation::Constant(bits), _) => vec![f64::from_bits(bits)],
            (Operation::Coordinate { axis }, _) => {
                ndarray::indices(&shape[..]).into_iter().map(|index| index[axis] as f64).collect()
            }
            (Operation::Feed { offset }, _) => self.feed[offset..][..length].iter().map(|&x| x.into()).collect(),
            (Operation::State { offset }, _) => self.state[offset..][..length].to_vec(),
            (Operation::GatherRows { feed_offset }, ProgramData::Values(values)) => {
                let starts = self.feed[feed_offset..][..shape[0]].iter().map(|start| start.to_bits() as usize);
                starts.flat_map(|start| start..start + length / shape[0]).map(|index| values[index].into()).collect()
            }
            (Operation::ResampleImages { feed_offset }, ProgramData::Images(images)) => {
                let feed = &self.feed[feed_offset..][..shape[0] * ImageTransform::FEED_LENGTH];
                let resample = |transform| resample_image(images.view(), transform, [shape[1], shape[2]]);
                bytemuck::cast_slice(feed).iter().flat_map(resample).collect()
            }
            (Operation::GatherRows { .. } | Operation::ResampleImages { .. }, _) => {
                panic!("{operation:?} does not apply to this kind of data")
            }
            (Operation::Unary(operator), _) => inputs[0].iter().map(|&x| operator.apply(x)).collect(),
            (Operation::Binary(operator), _) => {
                broadcast(0).iter().zip(broadcast(1)).map(|(&x, &y)| operator.apply(x, y)).collect()
            }
            (Operation::Broadcast, _) => broadcast(0).iter().copied().collect(),
            (Operation::Reshape | Operation::StopGradient, _) => inputs[0].iter().copied().collect(),
            (Operation::Reduce { reduction, axis }, _) => {
                let lanes = inputs[0].lanes(Axis(axis)).into_iter();
                Vec::from_iter(lanes.map(|lane| match reduction {
                    Reduction::Sum => lane.sum(),
                    Reduction::Max => lane.fold(f64::NEG_INFINITY, |max, &x| max.max(x)),
                }))
            }
            (Operation::Slice { axis, start }, _) => {
                inputs[0].slice_axis(Axis(axis), Slice::from(start..start + shape[axis])).iter().copied().collect()
            }
            (Operation::Concatenate { axis }, _) => {
                let parts = Vec::from_iter(inputs.iter().map(|part| part.view()));
                ndarray::concatenate(Axis(axis), &parts).expect("the shapes were checked").into_iter().collect()
            }
            (Operation::Transpose, _) => iter_matrices(inputs[0]).flat_map(|m| m.reversed_axes()).copied().collect(),
            (Operation::MatrixProduct { is_transposed }, _) => {
                let [left, right] = [0, 1].map(|index| {
                    iter_matrices(inputs[index]).map(move |m| if is_transposed[index] { m.reversed_axes() } else { m })
                });
                left.zip(right).flat_map(|(left, right)| left.dot(&right)).collect()
            }
            (Operation::Inverse, _) => Vec::from_iter(iter_matrices(inputs[0]).flat_map(|matrix| {
                let inverse = transpose_to_nalgebra(matrix).try_inverse();
                inverse.map_or(vec![f64::NAN; matrix.len()], |inverse| inverse.as_slice().to_vec())
            })),
            (Operation::LogDeterminant, _) => {
                iter_matrices(inputs[0]).map(|matrix| transpose_to_nalgebra(matrix).determinant().abs().ln()).collect()
            }
            (Operation::Convolution { geometry, has_relu }, _) => {
                let outputs = extract_patches(geometry, inputs[0]).dot(&view_rows(inputs[1]));
                outputs.into_iter().map(|x| if has_relu && x < 0.0 { 0.0 } else { x }).collect()
            }
            (Operation::ConvolutionWeightGradient(geometry), _) => {
                extract_patches(geometry, inputs[1]).t().dot(&view_rows(inputs[0])).into_iter().collect()
            }
            (Operation::ConvolutionInputGradient(geometry), _) => {
                let patch_gradients = view_rows(inputs[0]).dot(&view_rows(inputs[1]).t());
                let mut gradient = vec![0.0; length];
                visit_taps(geometry, shape[0], |tap, index| gradient[index] += patch_gradients[tap]);
                if let Some(mask) = inputs.get(2) {
                    gradient.iter_mut().zip(*mask).filter(|(_, mask)| **mask <= 0.0).for_each(|(x, _)| *x = 0.0);
                }
                gradient
            }
        }
    }
}

/// Iterates over the matrices in the last two axes.
fn iter_matrices(tensor: &ArrayD<f64>) -> impl Iterator<Item = ArrayView2<'_, f64>> {
    let &[.., row_count, column_count] = tensor.shape() else { panic!("the shape {:?} has no matrix", tensor.shape()) };
    let shape = (tensor.len() / row_count / column_count, row_count, column_count);
    let batch: ArrayView3<f64> = tensor.view().into_shape_with_order(shape).expect("the layout is standard");
    batch.into_outer_iter()
}

/// Merges all axes but the last.
fn view_rows(tensor: &ArrayD<f64>) -> ArrayView2<'_, f64> {
    let row_length = tensor.shape()[tensor.ndim() - 1];
    tensor.view().into_shape_with_order((tensor.len() / row_length, row_length)).expect("the layout is standard")
}

/// `nalgebra` is column-major, so the result's storage is that of `matrix`.
fn transpose_to_nalgebra(matrix: ArrayView2<f64>) -> DMatrix<f64> {
    DMatrix::from_iterator(matrix.ncols(), matrix.nrows(), matrix.iter().copied())
}

/// Returns one row for each output position: the inputs of its units, followed by a 1 for the bias.
fn extract_patches(geometry: ConvolutionGeometry, input: &ArrayD<f64>) -> Array2<f64> {
    let [height, width, _] = geometry.output_shape();
    let example_count = input.shape()[0];
    let mut patches = Array2::zeros((example_count * height * width, geometry.fan_in() + 1));
    patches.column_mut(geometry.fan_in()).fill(1.0);
    let input = input.as_slice().expect("the layout is standard");
    visit_taps(geometry, example_count, |tap, index| patches[tap] = input[index]);
    patches
}

/// Calls `visit([output position, weight row], input index)` for each product that does not read padding.
fn visit_taps(geometry: ConvolutionGeometry, example_count: usize, mut visit: impl FnMut([usize; 2], usize)) {
    let ConvolutionGeometry { input_shape: [height, width, channel_count], kernel_size, stride, padding, .. } =
        geometry;
    let [output_height, output_width, _] = geometry.output_shape();
    let positions = ndarray::indices((example_count, output_height, output_width));
    for (position_index, (example, output_row, output_column)) in positions.into_iter().enumerate() {
        let taps = ndarray::indices((kernel_size, kernel_size, channel_count));
        for (weight_row, (kernel_row, kernel_column, channel)) in taps.into_iter().enumerate() {
            let row = (output_row * stride + kernel_row).wrapping_sub(padding);
            let column = (output_column * stride + kernel_column).wrapping_sub(padding);
            if row < height && column < width {
                visit(
                    [position_index, weight_row],
                    ((example * height + row) * width + column) * channel_count + channel,
                );
            }
        }
    }
}

fn resample_image(images: ArrayView4<u8>, transform: &ImageTransform, [height, width]: [usize; 2]) -> Array4<f64> {
    let image = images.slice(s![transform.image_index as usize, .., .., ..]);
    let (source_height, source_width, channel_count) = image.dim();
    let mut view = Array4::zeros((1, height, width, channel_count));
    Zip::indexed(&mut view).for_each(|(_, row, column, channel), value| {
        let (x, y) = (column as f64, row as f64);
        let to_grid =
            |position: f64, length: usize| position * (WARP_GRID_SIZE - 1) as f64 / (length.max(2) - 1) as f64;
        let [source_x, source_y] = [0, 1].map(|axis| {
            let [from_x, from_y, offset] = transform.affine[axis].map(f64::from);
            let get_offset = |row: usize, column: usize| transform.warp[row][column][axis].into();
            let warp = interpolate([to_grid(y, height), to_grid(x, width)], [WARP_GRID_SIZE; 2], get_offset);
            from_x * x + from_y * y + offset + warp
        });

        let colour = transform.colour[channel].map(f64::from);
        *value = colour[3];
        for source_channel in 0..channel_count {
            let get_pixel = |row, column| f64::from(image[[row, column, source_channel]]) / 255.0;
            let v = interpolate([source_y, source_x], [source_height, source_width], get_pixel);
            *value += colour[source_channel] * v / (v + f64::from(transform.tone) * (1.0 - v));
        }

        let value_index = ((row * width + column) * channel_count + channel) as u32;
        *value += f64::from(transform.noise_scale * hash_to_noise(transform.noise_seed.wrapping_add(value_index)));
        let [left, top, right, bottom] = transform.mask.map(f64::from);
        if (left..right).contains(&x) && (top..bottom).contains(&y) {
            *value = 0.0;
        }
    });
    view
}

/// Interpolates a grid of `shape` bilinearly at `position`, which is `[row, column]` and is clamped to the grid.
fn interpolate(position: [f64; 2], shape: [usize; 2], get_value: impl Fn(usize, usize) -> f64) -> f64 {
    let [rows, columns] = [0, 1].map(|axis| {
        let clamped = position[axis].clamp(0.0, (shape[axis] - 1) as f64);
        [(clamped.floor() as usize, 1.0 - clamped.fract()), (clamped.ceil() as usize, clamped.fract())]
    });
    rows.iter().map(|&(row, p)| columns.iter().map(|&(column, q)| p * q * get_value(row, column)).sum::<f64>()).sum()
}
