//! Makes augmented views of stored images, as [`ImageTransform`] defines them.
//!
//! Each stage is a pass over a whole view, in planes of one value per pixel whose rows are padded to whole vectors.
//! Only the pass that fetches the source pixels is scalar.

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::ArrayView4;

use super::{
    copy::copy_values, elementwise::ROUNDING_OFFSET, memory::Workspace, parallel::for_each_share, tiles::count_lanes,
};
use crate::{
    autodiff::{ImageTransform, WARP_GRID_SIZE, hash_to_noise},
    math::simd::{clamp_max, clamp_min},
};

/// The time for one value of a view, in multiply-adds of a matrix product.
const VALUE_COST: usize = 100;

/// The sizes that all views of an instruction share.
struct ViewLayout {
    height: usize,
    width: usize,
    /// The distance between the rows of a plane.
    row_stride: usize,
    /// `[height, width, channels]` of a stored image.
    source_shape: [usize; 3],
}

/// Where each pixel of a view lies in the source, as planes.
struct SourcePositions<'a> {
    /// The index of the top left of the four pixels that are interpolated.
    indices: &'a mut [u32],
    /// The weights of the right column and of the bottom row.
    fractions: [&'a mut [f32]; 2],
}

/// Writes `output[view, row, column, channel]`, with one view of `[height, width]` for each of `transforms`.
pub fn resample_images(
    images: ArrayView4<u8>,
    transforms: &[ImageTransform],
    [height, width]: [usize; 2],
    output: &mut [f32],
) {
    let (_, source_height, source_width, channel_count) = images.dim();
    let pixels = images.to_slice().expect("the layout is standard");
    let row_stride = width.next_multiple_of(dispatch!(Level::new(), simd => count_lanes(simd)));
    let layout = ViewLayout { height, width, row_stride, source_shape: [source_height, source_width, channel_count] };
    let (image_length, view_length) = (source_height * source_width * channel_count, output.len() / transforms.len());
    for_each_share(output, view_length, output.len().saturating_mul(VALUE_COST), &|start, output| {
        let plane_length = height * row_stride;
        let [mut position_memory, mut value_memory, mut table_memory] = std::array::from_fn(|_| Workspace::acquire());
        let (indices, fractions) = position_memory.reserve_values(3 * plane_length).split_at_mut(plane_length);
        let fractions = fractions.split_at_mut(plane_length).into();
        let mut positions = SourcePositions { indices: bytemuck::cast_slice_mut(indices), fractions };
        let planes = value_memory.reserve_values(channel_count * plane_length);
        let column_table = table_memory.reserve_values((1 + WARP_GRID_SIZE) * row_stride);
        layout.fill_column_table(column_table);
        for (transform, view) in transforms[start / view_length..].iter().zip(output.chunks_exact_mut(view_length)) {
            let image = &pixels[transform.image_index as usize * image_length..][..image_length];
            dispatch!(Level::new(), simd => layout.locate_pixels(simd, transform, column_table, &mut positions));
            layout.fetch_corners(image, positions.indices, bytemuck::cast_slice_mut(planes));
            for plane in planes.chunks_exact_mut(plane_length) {
                dispatch!(Level::new(), simd => interpolate_corners(simd, &positions, transform.tone, plane));
            }
            dispatch!(Level::new(), _ => {
                layout.mix_channels(transform, planes, view);
                add_noise(transform, view);
            });
            layout.apply_mask(transform, view);
        }
    });
}

impl ViewLayout {
    /// Writes one row with each column's index, and then one with the weights of each column of the warp grid.
    fn fill_column_table(&self, table: &mut [f32]) {
        for column in 0..self.row_stride {
            table[column] = column as f32;
            for (index, weight) in compute_grid_weights(column, self.width).into_iter().enumerate() {
                table[(1 + index) * self.row_stride + column] = weight;
            }
        }
    }

    #[inline(always)]
    fn locate_pixels<S: Simd>(
        &self,
        simd: S,
        transform: &ImageTransform,
        column_table: &[f32],
        positions: &mut SourcePositions,
    ) {
        let lane_count = S::f32s::LEN;
        let zero = S::f32s::splat(simd, 0.0);
        let rounding_offset = S::f32s::splat(simd, std::hint::black_box(ROUNDING_OFFSET));
        let grid_step = (WARP_GRID_SIZE - 1) as f32 / (self.height.max(2) - 1) as f32;
        let mut first_rows: [_; WARP_GRID_SIZE] =
            std::array::from_fn(|cell| (cell * (self.height.max(2) - 1)).div_ceil(WARP_GRID_SIZE - 1));
        first_rows[WARP_GRID_SIZE - 1] = self.height;
        for axis in 0..2 {
            let [from_column, from_row, offset] = transform.affine[axis];
            let last_index = (self.source_shape[1 - axis] - 1) as f32;
            let max_position = S::f32s::splat(simd, last_index);
            let max_corner = S::f32s::splat(simd, (last_index - 1.0).max(0.0));
            for column in (0..self.row_stride).step_by(lane_count) {
                let columns = S::f32s::from_slice(simd, &column_table[column..][..lane_count]);
                // The position in view row 0, if it had the warp of each row of the grid.
                let mut grid_rows = [columns.mul_add(from_column, offset); WARP_GRID_SIZE];
                for grid_column in 0..WARP_GRID_SIZE {
                    let weights = &column_table[(1 + grid_column) * self.row_stride + column..][..lane_count];
                    for (position, offsets) in grid_rows.iter_mut().zip(&transform.warp) {
                        *position = S::f32s::from_slice(simd, weights).mul_add(offsets[grid_column][axis], *position);
                    }
                }
                let mut rows = zero;
                for cell in 0..WARP_GRID_SIZE - 1 {
                    // Within a cell of the grid, the position is linear in the row.
                    let difference = grid_rows[cell + 1] - grid_rows[cell];
                    let slope = difference.mul_add(grid_step, from_row);
                    let intercept = difference.mul_add(-(cell as f32), grid_rows[cell]);
                    for row in first_rows[cell]..first_rows[cell + 1] {
                        let start = row * self.row_stride + column;
                        // This order of arguments turns NaN into 0.
                        let position = clamp_max(clamp_min(zero, rows.mul_add(slope, intercept)), max_position);
                        let corner = clamp_max(position.floor(), max_corner);
                        (position - corner).store_slice(&mut positions.fractions[axis][start..][..lane_count]);
                        let mut index = (corner + rounding_offset).to_bits() - rounding_offset.to_bits();
                        let indices = &mut positions.indices[start..][..lane_count];
                        if axis == 1 {
                            index = index * self.source_shape[1] as u32 + S::u32s::from_slice(simd, indices);
                        }
                        index.store_slice(indices);
                        rows += 1.0;
                    }
                }
            }
        }
    }

    /// Packs the four source values around each of `indices` into the bytes of `corners[channel, pixel]`: top left, top
    /// right, bottom left and bottom right.
    #[inline(never)]
    fn fetch_corners(&self, image: &[u8], indices: &[u32], corners: &mut [u32]) {
        let [height, width, channel_count] = self.source_shape;
        let (column_step, row_step) = (usize::from(width > 1), if height > 1 { width } else { 0 });
        let indices = indices.iter().map(|&index| index as usize);
        if channel_count == 3 {
            let pixels = image.as_chunks::<3>().0;
            let (reds, other_planes) = corners.split_at_mut(indices.len());
            let (greens, blues) = other_planes.split_at_mut(indices.len());
            for (((index, red), green), blue) in indices.zip(reds).zip(greens).zip(blues) {
                let (top, bottom) = (&pixels[index..], &pixels[index + row_step..]);
                let (a, b, c, d) = (&top[0], &top[column_step], &bottom[0], &bottom[column_step]);
                let pack_channel =
                    |channel: usize| u32::from_le_bytes([a[channel], b[channel], c[channel], d[channel]]);
                [*red, *green, *blue] = [pack_channel(0), pack_channel(1), pack_channel(2)];
            }
        } else if width == 1 {
            for (index, corners) in indices.zip(corners) {
                *corners = u32::from_le_bytes([image[index], 0, image[index + row_step], 0]);
            }
        } else {
            let bottom = &image[row_step..];
            let top = &image[..bottom.len()];
            for (index, corners) in indices.zip(corners) {
                assert!(index < top.len().saturating_sub(1), "a corner is inside the image");
                let load_pair = |row: &[u8]| u32::from(u16::from_le_bytes([row[index], row[index + 1]]));
                *corners = load_pair(top) | load_pair(bottom) << 16;
            }
        }
    }

    #[inline(always)]
    fn mix_channels(&self, transform: &ImageTransform, planes: &mut [f32], view: &mut [f32]) {
        let plane_length = self.height * self.row_stride;
        let colour = transform.colour;
        if self.source_shape[2] == 1 {
            planes.iter_mut().for_each(|value| *value = colour[0][0] * *value + colour[0][3]);
            for (row, output) in planes.chunks_exact(self.row_stride).zip(view.chunks_exact_mut(self.width)) {
                copy_values(&row[..self.width], output);
            }
            return;
        }
        let (reds, other_planes) = planes.split_at_mut(plane_length);
        let (greens, blues) = other_planes.split_at_mut(plane_length);
        for ((red, green), blue) in reds.iter_mut().zip(&mut *greens).zip(&mut *blues) {
            let mix = |row: [f32; 4]| row[0] * *red + row[1] * *green + row[2] * *blue + row[3];
            [*red, *green, *blue] = [mix(colour[0]), mix(colour[1]), mix(colour[2])];
        }
        for (row, pixels) in view.as_chunks_mut().0.chunks_exact_mut(self.width).enumerate() {
            let [reds, greens, blues] = [&*reds, greens, blues].map(|plane| &plane[row * self.row_stride..]);
            for (((pixel, red), green), blue) in pixels.iter_mut().zip(reds).zip(greens).zip(blues) {
                *pixel = [*red, *green, *blue];
            }
        }
    }

    fn apply_mask(&self, transform: &ImageTransform, view: &mut [f32]) {
        let [left, top, right, bottom] = transform.mask.map(|edge| edge.ceil() as usize);
        let [start, end] = [left.min(right), right].map(|column| column.min(self.width) * self.source_shape[2]);
        for row in view.chunks_exact_mut(self.width * self.source_shape[2]).take(bottom).skip(top) {
            row[start..end].fill(0.0);
        }
    }
}

/// Returns the weight of each point of the warp grid, along an axis of `length` pixels, at the pixel `index`.
fn compute_grid_weights(index: usize, length: usize) -> [f32; WARP_GRID_SIZE] {
    let position = (index * (WARP_GRID_SIZE - 1)) as f32 / (length.max(2) - 1) as f32;
    std::array::from_fn(|point| (1.0 - (position - point as f32).abs()).max(0.0))
}

/// Replaces each result of [`ViewLayout::fetch_corners`] by its interpolated value, after the tone curve.
#[inline(always)]
fn interpolate_corners<S: Simd>(simd: S, positions: &SourcePositions, tone: f32, plane: &mut [f32]) {
    let lane_count = S::f32s::LEN;
    let byte_mask = S::u32s::splat(simd, std::hint::black_box(0xff));
    let white = S::f32s::splat(simd, std::hint::black_box(255.0));
    let [columns, rows] = positions.fractions.each_ref().map(|fractions| fractions.chunks_exact(lane_count));
    for ((values, x), y) in plane.chunks_exact_mut(lane_count).zip(columns).zip(rows) {
        let bytes = S::f32s::from_slice(simd, values).to_bits();
        let (x, y) = (S::f32s::from_slice(simd, x), S::f32s::from_slice(simd, y));
        let mut corners = [white; 4];
        for (index, corner) in corners.iter_mut().enumerate() {
            *corner = ((bytes >> (8 * index as u32)) & byte_mask).bitcast::<S::i32s>().to_float();
        }
        let top = (corners[1] - corners[0]).mul_add(x, corners[0]);
        let bottom = (corners[3] - corners[2]).mul_add(x, corners[2]);
        let value = (bottom - top).mul_add(y, top);
        (value / (white - value).mul_add(tone, value)).store_slice(values);
    }
}

#[inline(always)]
fn add_noise(&ImageTransform { noise_scale, noise_seed, .. }: &ImageTransform, view: &mut [f32]) {
    if noise_scale != 0.0 {
        for (index, value) in view.iter_mut().enumerate() {
            *value += noise_scale * hash_to_noise(noise_seed.wrapping_add(index as u32));
        }
    }
}
