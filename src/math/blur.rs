//! Separable Gaussian blur.

use super::vectors::add_scaled;

/// Lower bound on `sigma`, so that a `sigma` of 0 gives the identity kernel instead of 0 / 0.
const MIN_SIGMA: f32 = 1e-3;

/// Blurs the row-major image `pixels`, which is `width` pixels wide, with a Gaussian of standard deviation `sigma`
/// pixels. The border is padded by replicating the edge pixels.
pub fn apply_gaussian_blur(pixels: &[f32], width: usize, sigma: f32) -> Vec<f32> {
    let height = pixels.len() / width;
    let kernel = build_gaussian_kernel(sigma);
    let radius = kernel.len() / 2;
    let mut blurred = vec![0.0; pixels.len()];
    let mut padded_row = vec![0.0; width + 2 * radius];
    for (y, blurred_row) in blurred.chunks_exact_mut(width).enumerate() {
        // Vertical pass, into the middle of `padded_row`.
        padded_row.fill(0.0);
        for (tap, &weight) in kernel.iter().enumerate() {
            let source_y = (y + tap).saturating_sub(radius).min(height - 1);
            add_scaled(&mut padded_row[radius..], weight, &pixels[source_y * width..][..width]);
        }
        let (left_edge, right_edge) = (padded_row[radius], padded_row[radius + width - 1]);
        padded_row[..radius].fill(left_edge);
        padded_row[radius + width..].fill(right_edge);

        // Horizontal pass.
        for (tap, &weight) in kernel.iter().enumerate() {
            add_scaled(blurred_row, weight, &padded_row[tap..]);
        }
    }
    blurred
}

/// Returns a one-dimensional kernel that sums to 1, truncated at 3 `sigma` on each side.
fn build_gaussian_kernel(sigma: f32) -> Vec<f32> {
    let radius = (3.0 * sigma).ceil() as usize;
    let compute_density = |tap: usize| (-0.5 * ((tap as f32 - radius as f32) / sigma.max(MIN_SIGMA)).powi(2)).exp();
    let total: f32 = (0..=2 * radius).map(compute_density).sum();
    (0..=2 * radius).map(|tap| compute_density(tap) / total).collect()
}
