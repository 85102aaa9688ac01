//! Filters a disparity map in which NaN marks an invalid pixel. The images are not used.

use crate::math::vectors::RowMajorMatrix;

/// Adjacent pixels whose disparities differ by at most this many pixels belong to one region.
const MAX_REGION_STEP: f32 = 1.25;

/// Removes regions of fewer than `min_region_size` pixels, fills the gaps, and applies a separable 5 x 5 median filter.
pub fn postprocess_disparities(mut disparities: RowMajorMatrix, min_region_size: usize) -> RowMajorMatrix {
    remove_speckles(&mut disparities, min_region_size);
    disparities.iter_rows_mut().for_each(fill_gaps);
    apply_vertical_median(&apply_vertical_median(&disparities).to_transposed()).to_transposed()
}

/// Fills each run of NaN with the smaller of the two adjacent disparities, since an occluded pixel belongs to the
/// background. A row with no valid pixel is filled with 0.
pub fn fill_gaps(row: &mut [f32]) {
    let mut gap_end = 0;
    while let Some(valid_count) = row[gap_end..].iter().position(|disparity| disparity.is_nan()) {
        let gap_start = gap_end + valid_count;
        gap_end = gap_start + row[gap_start..].iter().take_while(|disparity| disparity.is_nan()).count();
        let [before, after] =
            [gap_start.wrapping_sub(1), gap_end].map(|x| row.get(x).copied().unwrap_or(f32::INFINITY));
        let background = if before < after { before } else { after };
        row[gap_start..gap_end].fill(if background.is_finite() { background } else { 0.0 });
    }
}

/// Sets each 4-connected region of fewer than `min_region_size` pixels to NaN.
pub fn remove_speckles(disparities: &mut RowMajorMatrix, min_region_size: usize) {
    let width = disparities.column_count;
    let values = &mut disparities.values;
    let mut is_visited = vec![false; values.len()];
    // The pixels of one region. It is also the queue of the breadth-first search.
    let mut region = Vec::new();
    for seed_index in 0..values.len() {
        if std::mem::replace(&mut is_visited[seed_index], true) {
            continue;
        }
        region.clear();
        region.push(seed_index);
        let mut queue_head = 0;
        while let Some(&index) = region.get(queue_head) {
            let x = index % width;
            let (left, right) = (index - usize::from(x > 0), index + usize::from(x + 1 < width));
            for neighbour in [index.wrapping_sub(width), index + width, left, right] {
                if is_visited.get(neighbour) == Some(&false)
                    && (values[neighbour] - values[index]).abs() <= MAX_REGION_STEP
                {
                    is_visited[neighbour] = true;
                    region.push(neighbour);
                }
            }
            queue_head += 1;
        }
        if region.len() < min_region_size {
            region.iter().for_each(|&index| values[index] = f32::NAN);
        }
    }
}

/// Replaces each pixel by the median of itself and the two pixels above and below it, using a sorting network.
fn apply_vertical_median(image: &RowMajorMatrix) -> RowMajorMatrix {
    let sort_pair = |a: f32, b: f32| if a < b { (a, b) } else { (b, a) };
    let mut filtered = image.clone();
    for (y, row) in filtered.iter_rows_mut().enumerate() {
        let [a, b, c, d] =
            [0, 1, 3, 4].map(|offset| image.row((y + offset).saturating_sub(2).min(image.row_count() - 1)));
        for (x, pixel) in row.iter_mut().enumerate() {
            let (above, below) = (sort_pair(a[x], b[x]), sort_pair(c[x], d[x]));
            // The middle two of the four neighbours.
            let (low, high) = sort_pair(sort_pair(above.0, below.0).1, sort_pair(above.1, below.1).0);
            *pixel = sort_pair(low, sort_pair(*pixel, high).0).1;
        }
    }
    filtered
}
