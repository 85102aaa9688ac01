//! The tables of offsets through which a convolution is a few matrix products.
//!
//! Positions are grouped by the part of the kernel that applies to them, so no product is spent on padding, or on the
//! gaps of a stride in the backward pass.

use super::tiles::OffsetPair;
use crate::autodiff::ConvolutionGeometry;

/// Rows that share their taps, as in a [`MatrixProduct`](super::matrix_product::MatrixProduct).
pub struct RowGroup {
    pub rows: Vec<OffsetPair>,
    pub taps: Vec<OffsetPair>,
}

/// Positions along one axis of the result that use the same kernel indices.
struct AxisGroup {
    /// The first source index that each position reads, and the position.
    positions: Vec<[usize; 2]>,
    /// The distance from that source index, and the kernel index, in increasing order of the latter.
    taps: Vec<[usize; 2]>,
}

/// Returns the groups of one example, for the layer's output or, if `is_backward`, for the gradient of its input.
pub fn group_positions(geometry: ConvolutionGeometry, is_backward: bool) -> Vec<RowGroup> {
    let ConvolutionGeometry { input_shape, kernel_size, stride, padding, output_channel_count } = geometry;
    let (source_shape, result_shape, weight_stride) = match is_backward {
        false => (input_shape, geometry.output_shape(), output_channel_count),
        true => (geometry.output_shape(), input_shape, 1),
    };
    let find_source = |position: usize, kernel_index: usize| match is_backward {
        false => (position * stride + kernel_index).checked_sub(padding),
        true => (position + padding).checked_sub(kernel_index).filter(|x| x % stride == 0).map(|x| x / stride),
    };
    let [vertical_groups, horizontal_groups] =
        [0, 1].map(|axis| group_axis(result_shape[axis], source_shape[axis], kernel_size, &find_source));
    let get_offset = |shape: [usize; 3], row: usize, column: usize| (row * shape[1] + column) * shape[2];
    let kernel_shape = [kernel_size, kernel_size, input_shape[2] * output_channel_count];

    let mut groups = Vec::new();
    for vertical in &vertical_groups {
        for horizontal in &horizontal_groups {
            let combine_axes = |rows: &[[usize; 2]], columns: &[[usize; 2]], shape, channel_count| {
                let mut offsets = Vec::new();
                for (row, column) in rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column))) {
                    let start = [get_offset(source_shape, row[0], column[0]), get_offset(shape, row[1], column[1])];
                    offsets.extend(iter_offsets(start, [1, weight_stride], channel_count));
                }
                offsets
            };
            groups.push(RowGroup {
                rows: combine_axes(&vertical.positions, &horizontal.positions, result_shape, 1),
                taps: combine_axes(&vertical.taps, &horizontal.taps, kernel_shape, source_shape[2]),
            });
        }
    }
    groups
}

/// Iterates over `count` pairs of offsets from `start`, `strides` apart.
pub fn iter_offsets(start: [usize; 2], strides: [usize; 2], count: usize) -> impl Iterator<Item = OffsetPair> {
    (0..count).map(move |index| [0, 1].map(|side| (start[side] + index * strides[side]) as u32))
}

/// `find_source(position, kernel_index)` is the source index of one tap, which may be beyond `source_length`.
fn group_axis(
    length: usize,
    source_length: usize,
    kernel_size: usize,
    find_source: &dyn Fn(usize, usize) -> Option<usize>,
) -> Vec<AxisGroup> {
    let mut groups: Vec<AxisGroup> = Vec::new();
    for position in 0..length {
        let find_tap = |index| Some([find_source(position, index).filter(|&source| source < source_length)?, index]);
        let mut taps = Vec::from_iter((0..kernel_size).filter_map(find_tap));
        let first_source = taps.iter().map(|tap| tap[0]).min().unwrap_or(0);
        taps.iter_mut().for_each(|tap| tap[0] -= first_source);
        match groups.iter_mut().find(|group| group.taps == taps) {
            Some(group) => group.positions.push([first_source, position]),
            None => groups.push(AxisGroup { positions: vec![[first_source, position]], taps }),
        }
    }
    groups
}
