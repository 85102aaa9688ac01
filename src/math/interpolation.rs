//! Resampling of images along one axis.

/// Returns the weights of the samples at -1, 0, 1 and 2 for the position `fraction`, from 0 to 1, by Keys's cubic
/// convolution with a = -3/4.
pub fn compute_cubic_weights(fraction: f32) -> [f32; 4] {
    // The kernel at distances `t` and `1 + t`, for `t` from 0 to 1.
    let inner_kernel = |t: f32| (1.25 * t - 2.25) * t * t + 1.0;
    let outer_kernel = |t: f32| -0.75 * t * (1.0 - t) * (1.0 - t);
    [outer_kernel(fraction), inner_kernel(fraction), inner_kernel(1.0 - fraction), outer_kernel(1.0 - fraction)]
}

/// Returns, for each output pixel along one axis, the `(index, weight)` of each input pixel that it overlaps.
pub fn compute_area_weights(input_length: usize, output_length: usize) -> Vec<Vec<(usize, f32)>> {
    let span = input_length as f64 / output_length as f64;
    let list_overlaps = |output_index: usize| {
        let (start, end) = (output_index as f64 * span, (output_index + 1) as f64 * span);
        let compute_weight = |index: usize| ((end.min(index as f64 + 1.0) - start.max(index as f64)) / span) as f32;
        (start as usize..input_length.min(end.ceil() as usize)).map(|index| (index, compute_weight(index))).collect()
    };
    (0..output_length).map(list_overlaps).collect()
}
