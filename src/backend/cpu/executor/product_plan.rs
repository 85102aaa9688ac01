//! Divides layers, their gradients and plain matrix products into chunks that fit the L2 cache.

use super::{
    copy::transpose_matrix,
    elementwise::{Update, update_values},
    matrix_product::{Initial, MatrixProduct},
    memory::Workspace,
    parallel::{count_threads, for_each_chunk},
    patches::{RowGroup, group_positions, iter_offsets},
    tiles::OffsetPair,
};
use crate::autodiff::ConvolutionGeometry;

/// The number of input and output values in a chunk of a convolution.
const CHUNK_LENGTH: usize = 1 << 16;
/// A chunk has at least this many rows if the batch does, which repays packing the right factor for it.
const MIN_CHUNK_ROW_COUNT: usize = if cfg!(target_arch = "wasm32") { 264 } else { 528 };
/// A chunk of a convolution has a multiple of this many examples, so that every group fills its tiles.
const CHUNK_ITEM_MULTIPLE: usize = if cfg!(target_arch = "wasm32") { 4 } else { 6 };
/// A transposed left factor with longer rows is copied, since its columns would evict each other from the cache.
const MAX_TAP_STRIDE: usize = 127;
/// The most partial sums of a weight gradient, and so the most threads that compute it.
const MAX_PART_COUNT: usize = if cfg!(target_arch = "wasm32") { 1 } else { 16 };

/// A product whose left factor and output consist of independent items: examples, or rows of a matrix.
pub struct ProductPlan {
    /// The rows of one chunk, item by item.
    groups: Vec<RowGroup>,
    item_count: usize,
    chunk_item_count: usize,
    /// The distance between items in the left factor and in the output.
    item_strides: [usize; 2],
    column_count: usize,
    column_stride: usize,
    /// Whether the left factor is stored transposed, and each chunk of it is first copied into rows.
    transposes_left: bool,
    /// The number of multiply-adds.
    cost: usize,
}

impl ProductPlan {
    /// Plans the product of `[row_count, tap_count]` and `[tap_count, column_count]`, each of which is stored
    /// transposed if `is_transposed` says so.
    pub fn for_matrices([row_count, tap_count, column_count]: [usize; 3], is_transposed: [bool; 2]) -> Self {
        let transposes_left = is_transposed[0] && row_count > MAX_TAP_STRIDE;
        let [row_stride, left_stride] =
            if is_transposed[0] && !transposes_left { [1, row_count] } else { [tap_count, 1] };
        let [right_stride, column_stride] = if is_transposed[1] { [1, tap_count] } else { [column_count, 1] };
        let taps = iter_offsets([0, 0], [left_stride, right_stride], tap_count).collect();
        let groups = vec![RowGroup { rows: vec![[0, 0]], taps }];
        let plan = Self::new(groups, row_count, MIN_CHUNK_ROW_COUNT, [row_stride, column_count]);
        Self { column_count, column_stride, transposes_left, cost: plan.cost.saturating_mul(column_count), ..plan }
    }

    /// Plans a layer's output and weight gradient or, if `is_backward`, its input gradient.
    pub fn for_layer(geometry: ConvolutionGeometry, example_count: usize, is_backward: bool) -> Self {
        let (source_shape, result_shape, column_stride) = match is_backward {
            false => (geometry.input_shape, geometry.output_shape(), 1),
            true => (geometry.output_shape(), geometry.input_shape, geometry.output_channel_count),
        };
        let item_strides = [source_shape, result_shape].map(|shape| shape.iter().product::<usize>());
        let [height, width, column_count] = result_shape;
        let fitting_count = CHUNK_LENGTH / (item_strides[0] + item_strides[1]);
        let chunk_item_count = match fitting_count.max(MIN_CHUNK_ROW_COUNT.div_ceil(height * width)) {
            count @ ..CHUNK_ITEM_MULTIPLE => count,
            count => count - count % CHUNK_ITEM_MULTIPLE,
        };
        let plan = Self::new(group_positions(geometry, is_backward), example_count, chunk_item_count, item_strides);
        Self { column_count, column_stride, cost: plan.cost.saturating_mul(column_count), ..plan }
    }

    /// Plans a single column, from the `groups` of one item.
    fn new(mut groups: Vec<RowGroup>, item_count: usize, chunk_item_count: usize, item_strides: [usize; 2]) -> Self {
        let chunk_item_count = chunk_item_count.min(item_count);
        let mut cost: usize = 0;
        for RowGroup { rows, taps } in &mut groups {
            cost = cost.saturating_add(taps.len().saturating_mul(rows.len() * item_count));
            let starts = iter_offsets([0, 0], item_strides, chunk_item_count);
            *rows =
                starts.flat_map(|start| rows.iter().map(move |row| [start[0] + row[0], start[1] + row[1]])).collect();
        }
        let (column_count, column_stride, transposes_left) = (1, 1, false);
        Self { groups, item_count, chunk_item_count, item_strides, column_count, column_stride, transposes_left, cost }
    }

    /// Writes `initial + left * right`, then applies a ReLU if `has_relu`, and zeroes it where `mask` is not positive.
    /// If `output` has one more row than the plan, that receives the sum of the rows of `right`.
    pub fn multiply(
        &self,
        [left, right]: [&[f32]; 2],
        initial: Initial,
        has_relu: bool,
        mask: Option<&[f32]>,
        output: &mut [f32],
    ) {
        let Self { column_count, column_stride, item_strides: [left_stride, item_length], .. } = *self;
        // The order of each sum is the same for any chunk size.
        let output_item_count = output.len() / item_length;
        let chunk_item_count = match count_threads(self.cost) {
            1 if self.item_count == self.chunk_item_count => output_item_count,
            1 => self.chunk_item_count,
            thread_count => {
                let chunk_count = output_item_count.div_ceil(self.chunk_item_count).next_multiple_of(thread_count);
                output_item_count.div_ceil(chunk_count)
            }
        };
        for_each_chunk(output, chunk_item_count * item_length, self.cost, &|start, output| {
            let first_item = start / item_length;
            let item_count = (output.len() / item_length).min(self.item_count - first_item);
            let mut workspace = Workspace::acquire();
            let left = if self.transposes_left {
                let rows = workspace.reserve_values(item_count * left_stride);
                transpose_matrix(&left[first_item..], rows, [left_stride, item_count], [self.item_count, left_stride]);
                rows
            } else {
                &left[first_item * left_stride..]
            };
            let sum_row_offset = Some(item_count * item_length).filter(|&offset| offset < output.len());
            for group in &self.groups {
                let (rows, taps) = (self.select_rows(group, item_count), &group.taps[..]);
                MatrixProduct {
                    rows,
                    taps,
                    left,
                    right,
                    column_count,
                    column_stride,
                    initial,
                    has_relu,
                    sum_row_offset,
                }
                .write_result(output);
            }
            if let Some(mask) = mask {
                update_values(Update::Mask, &mask[start..], output);
            }
        });
    }

    /// Writes the gradient of the weights and biases of the layer whose output this plans. It is the same product with
    /// rows and taps exchanged.
    pub fn compute_weight_gradient(&self, input: &[f32], deltas: &[f32], output: &mut [f32]) {
        let gradient_length = output.len();
        let chunk_count = self.item_count.div_ceil(self.chunk_item_count);
        let part_count = chunk_count.min(MAX_PART_COUNT).min(self.cost / gradient_length / MIN_CHUNK_ROW_COUNT).max(1);
        let mut workspace = Workspace::acquire();
        let parts = workspace.reserve_values(part_count * gradient_length);
        for_each_chunk(parts, gradient_length, self.cost, &|start, part| {
            part.fill(0.0);
            let part_index = start / gradient_length;
            for chunk_index in part_index * chunk_count / part_count..(part_index + 1) * chunk_count / part_count {
                let first_item = chunk_index * self.chunk_item_count;
                for group in &self.groups {
                    let product = MatrixProduct {
                        rows: &group.taps,
                        taps: self.select_rows(group, self.chunk_item_count.min(self.item_count - first_item)),
                        left: &input[first_item * self.item_strides[0]..],
                        right: &deltas[first_item * self.item_strides[1]..],
                        column_count: self.column_count,
                        column_stride: 1,
                        initial: Initial::Output,
                        has_relu: false,
                        sum_row_offset: Some(gradient_length - self.column_count),
                    };
                    product.write_result(part);
                }
            }
        });
        output.fill(0.0);
        parts.chunks_exact(gradient_length).for_each(|part| update_values(Update::Add, part, output));
    }

    /// Returns the rows of `group` in the first `item_count` items of a chunk.
    fn select_rows<'a>(&self, group: &'a RowGroup, item_count: usize) -> &'a [OffsetPair] {
        &group.rows[..group.rows.len() / self.chunk_item_count * item_count]
    }
}
