//! The matrix product behind every layer and its gradients.
//!
//! Tables give the offsets of its rows and of the terms of its sums, which are called taps. A convolution therefore
//! reads its input in place, with no matrix of patches. The right factor is packed into panels that fit the L1 cache.

use fearless_simd::{Level, dispatch};

use super::{
    copy::{copy_values, transpose_tile},
    memory::Workspace,
    tiles::{MAX_PANEL_WIDTH, MAX_VECTOR_COUNT, OffsetPair, OffsetTable, Panel, count_lanes},
};

/// The most taps in a panel: those of a 3 x 3 kernel on 32 channels.
const MAX_TAP_COUNT: usize = 288;
/// The number of values in a panel: 18 KiB.
const PANEL_LENGTH: usize = 16 * MAX_TAP_COUNT;
/// The number of rows that are staged at a time: a multiple of the rows of every tile.
const STAGED_ROW_COUNT: usize = 48;

/// `output[row[1] + column] = initial + Σ left[row[0] + tap[0]] * right[tap[1] + column * column_stride]`.
#[derive(Clone, Copy)]
pub struct MatrixProduct<'a> {
    pub rows: &'a [OffsetPair],
    /// If `column_stride` is not 1, their offsets in `right` must increase.
    pub taps: &'a [OffsetPair],
    pub left: &'a [f32],
    pub right: &'a [f32],
    pub column_count: usize,
    pub column_stride: usize,
    pub initial: Initial<'a>,
    pub has_relu: bool,
    /// The offset of one more row of the output, whose left factor is all ones. It is the gradient of a layer's biases.
    pub sum_row_offset: Option<usize>,
}

/// The values to which a [`MatrixProduct`] is added.
#[derive(Clone, Copy)]
pub enum Initial<'a> {
    Zero,
    /// One for each column.
    Biases(&'a [f32]),
    Output,
}

impl MatrixProduct<'_> {
    pub fn write_result(&self, output: &mut [f32]) {
        let lane_count = dispatch!(Level::new(), simd => count_lanes(simd));
        let mut workspace = Workspace::acquire();
        let buffer = workspace.reserve_values(PANEL_LENGTH + STAGED_ROW_COUNT * MAX_PANEL_WIDTH);
        let (buffer, staged_values) = buffer.split_at_mut(PANEL_LENGTH);
        let rows = OffsetTable::new(self.rows);
        let block_count =
            self.taps.len().div_ceil(MAX_TAP_COUNT.min(PANEL_LENGTH / (MAX_VECTOR_COUNT * lane_count))).max(1);
        let block_length = self.taps.len().div_ceil(block_count);
        for block_index in 0..block_count {
            let taps = &self.taps[block_index * block_length..self.taps.len().min((block_index + 1) * block_length)];
            let taps = OffsetTable::new(taps);
            let floor = if self.has_relu && block_index == block_count - 1 { 0.0 } else { f32::NEG_INFINITY };
            let mut first_column = 0;
            while let remaining_count @ 1.. = self.column_count - first_column {
                let width = lane_count << remaining_count.div_ceil(lane_count).min(MAX_VECTOR_COUNT).ilog2();
                let column_count = remaining_count.min(width);
                let values = &mut buffer[..taps.pairs().len() * width];
                self.pack_panel(taps.pairs(), first_column, column_count, width, values);
                let mut biases = (block_index == 0).then_some([0.0; MAX_PANEL_WIDTH]);
                match (self.initial, &mut biases) {
                    (Initial::Biases(all), Some(biases)) => copy_values(&all[first_column..][..column_count], biases),
                    (Initial::Output, _) => biases = None,
                    _ => {}
                }
                let (panel, output) = (Panel { taps, values, width, biases, floor }, &mut output[first_column..]);
                if column_count == width {
                    panel.multiply_rows(rows, self.left, output);
                } else {
                    self.multiply_staged(&panel, column_count, staged_values, output);
                }
                if let Some(offset) = self.sum_row_offset {
                    add_column_sums(&panel, &mut output[offset..][..column_count]);
                }
                first_column += column_count;
            }
        }
    }

    /// Copies `column_count` columns of the right factor to `values[tap, column]`, whose rows have `width` values.
    #[inline(never)]
    fn pack_panel(
        &self,
        taps: &[OffsetPair],
        first_column: usize,
        column_count: usize,
        width: usize,
        values: &mut [f32],
    ) {
        let (right, stride) = (&self.right[first_column * self.column_stride..], self.column_stride);
        if column_count < width {
            values.fill(0.0);
        }
        dispatch!(Level::new(), simd => {
            let full_width = MAX_VECTOR_COUNT * count_lanes(simd);
            if stride == 1 && column_count == full_width {
                copy_taps(right, taps, full_width, values);
            } else if stride == 1 && column_count == full_width / 2 {
                copy_taps(right, taps, full_width / 2, values);
            } else if stride == 1 {
                for (tap, row) in taps.iter().zip(values.chunks_exact_mut(width)) {
                    copy_values(&right[tap[1] as usize..][..column_count], row);
                }
            } else {
                for (taps, rows) in taps.chunks(4).zip(values.chunks_mut(4 * width)) {
                    let is_contiguous = taps.len() == 4 && taps[3][1] == taps[0][1] + 3;
                    let tile_count = if is_contiguous { column_count / 4 } else { 0 };
                    for column in (0..tile_count).map(|index| 4 * index) {
                        let source = &right[taps[0][1] as usize + column * stride..];
                        transpose_tile(simd, source, &mut rows[column..], [stride, width]);
                    }
                    for column in 4 * tile_count..column_count {
                        for (index, tap) in taps.iter().enumerate() {
                            rows[index * width + column] = right[tap[1] as usize + column * stride];
                        }
                    }
                }
            }
        });
    }

    /// Multiplies by a panel whose `column_count` does not fill its vectors, with the output in `staged_values`.
    #[inline(never)]
    fn multiply_staged(&self, panel: &Panel, column_count: usize, staged_values: &mut [f32], output: &mut [f32]) {
        let mut staged_rows = [[0; 2]; STAGED_ROW_COUNT];
        for rows in self.rows.chunks(STAGED_ROW_COUNT) {
            for (index, (row, staged_row)) in rows.iter().zip(&mut staged_rows).enumerate() {
                *staged_row = [row[0], (index * panel.width) as u32];
                if panel.biases.is_none() {
                    copy_values(&output[row[1] as usize..][..column_count], &mut staged_values[index * panel.width..]);
                }
            }
            panel.multiply_rows(OffsetTable::new(&staged_rows[..rows.len()]), self.left, staged_values);
            for (row, results) in rows.iter().zip(staged_values.chunks_exact(panel.width)) {
                copy_values(&results[..column_count], &mut output[row[1] as usize..]);
            }
        }
    }
}

/// Adds the sum of each column of `panel` to its bias or, if it has none, to `totals`, and writes that to `totals`.
#[inline(never)]
fn add_column_sums(panel: &Panel, totals: &mut [f32]) {
    if let Some(biases) = &panel.biases {
        copy_values(&biases[..totals.len()], totals);
    }
    let mut sums = [0.0; MAX_PANEL_WIDTH];
    let (chunks, remainder) = panel.values.as_chunks::<MAX_PANEL_WIDTH>();
    dispatch!(Level::new(), _ => {
        sums = chunks.iter().fold(sums, |sums, chunk| std::array::from_fn(|index| sums[index] + chunk[index]));
    });
    for row in sums.chunks_exact(panel.width).chain(remainder.chunks_exact(panel.width)) {
        totals.iter_mut().zip(row).for_each(|(total, value)| *total += value);
    }
}

/// `width` must be a constant, or each row is a call of `memcpy`.
#[inline(always)]
fn copy_taps(right: &[f32], taps: &[OffsetPair], width: usize, values: &mut [f32]) {
    for (tap, row) in taps.iter().zip(values.chunks_exact_mut(width)) {
        row.copy_from_slice(&right[tap[1] as usize..][..width]);
    }
}
