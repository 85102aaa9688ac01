//! The Gaussian pyramid of a stereo pair, normalised as network input.

use crate::math::{blur::apply_gaussian_blur, vectors::RowMajorMatrix};

const LEVEL_COUNT: usize = 4;
/// The standard deviation, in pixels, of the window over which local mean and contrast are measured.
const NORMALISATION_STD: f32 = 0.8;
/// In grey levels. Detail of lower contrast than this is not amplified to unit variance.
const CONTRAST_FLOOR: f32 = 0.5;

/// A stereo pair at one resolution.
pub struct PyramidLevel {
    /// Intensities from 0 to 255.
    pub left_image: RowMajorMatrix,
    /// The left and right images as network input, with roughly zero mean and unit variance.
    pub normalised_images: [RowMajorMatrix; 2],
}

impl PyramidLevel {
    /// Returns the width in pixels.
    pub fn width(&self) -> usize {
        self.left_image.column_count
    }

    /// Returns the height in pixels.
    pub fn height(&self) -> usize {
        self.left_image.row_count()
    }
}

/// Returns four levels. Level 0 holds the aligned `images`, and each next level has half the width and height.
///
/// With `use_local_normalisation`, local brightness and contrast are removed. Otherwise all pixels get one affine map.
pub fn build_pyramid(images: &[RowMajorMatrix; 2], use_local_normalisation: bool) -> Vec<PyramidLevel> {
    let normalise_image = if use_local_normalisation { normalise_local_contrast } else { normalise_globally };
    std::iter::successors(Some(images.clone()), |images| Some(images.each_ref().map(downsample_by_two)))
        .take(LEVEL_COUNT)
        .map(|[left, right]| PyramidLevel {
            normalised_images: [normalise_image(&left), normalise_image(&right)],
            left_image: left,
        })
        .collect()
}

/// Blurs `image` and keeps its even rows and columns.
pub(super) fn downsample_by_two(image: &RowMajorMatrix) -> RowMajorMatrix {
    let width = image.column_count;
    let blurred = apply_gaussian_blur(&image.values, width, 1.0);
    RowMajorMatrix::from_fn(image.row_count().div_ceil(2), width.div_ceil(2), |y, x| blurred[2 * (y * width + x)])
}

/// Subtracts the local mean and divides by the local contrast, which removes the lower-order cues of Becker's section
/// 7.4.4. Together with the blur that the level already has, this is a band-pass filter.
fn normalise_local_contrast(image: &RowMajorMatrix) -> RowMajorMatrix {
    let width = image.column_count;
    let mut values = apply_gaussian_blur(&image.values, width, NORMALISATION_STD);
    values.iter_mut().zip(&image.values).for_each(|(value, pixel)| *value = pixel - *value);
    let squares = Vec::from_iter(values.iter().map(|value| value * value));
    for (value, variance) in values.iter_mut().zip(apply_gaussian_blur(&squares, width, NORMALISATION_STD)) {
        *value /= (variance + CONTRAST_FLOOR.powi(2)).sqrt();
    }
    RowMajorMatrix { column_count: width, values }
}

fn normalise_globally(image: &RowMajorMatrix) -> RowMajorMatrix {
    let values = image.values.iter().map(|pixel| (pixel - 128.0) / 64.0).collect();
    RowMajorMatrix { column_count: image.column_count, values }
}
