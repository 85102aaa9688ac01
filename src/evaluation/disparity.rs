//! Scores a dense disparity map against measured ground truth.

use crate::math::vectors::RowMajorMatrix;

/// An estimate is correct if its absolute error is at most this many pixels.
const MAX_ERROR: f32 = 2.0;

/// The measured disparities of a left image.
pub struct DisparityGroundTruth {
    /// In pixels, from 0 to 256. NaN where there is no measurement.
    pub disparities: RowMajorMatrix,
    /// Earlier columns are not scored, since the right image may not contain them.
    pub first_scored_column: usize,
}

impl DisparityGroundTruth {
    /// Returns the fraction of scored, measured pixels at which `estimates` is within 2 pixels of the ground truth.
    pub fn compute_accuracy(&self, estimates: &RowMajorMatrix) -> f64 {
        let (mut correct_count, mut measured_count) = (0, 0);
        for (expected_row, estimated_row) in self.disparities.iter_rows().zip(estimates.iter_rows()) {
            let first_column = self.first_scored_column;
            for (expected, estimate) in expected_row[first_column..].iter().zip(&estimated_row[first_column..]) {
                correct_count += u32::from((expected - estimate).abs() <= MAX_ERROR);
                measured_count += u32::from(!expected.is_nan());
            }
        }
        f64::from(correct_count) / f64::from(measured_count)
    }

    /// Returns the accuracy of the best constant integer disparity.
    pub fn compute_constant_baseline(&self) -> f64 {
        let mut histogram = [0_u32; 256];
        let scored_disparities = self.disparities.iter_rows().flat_map(|row| &row[self.first_scored_column..]);
        for &disparity in scored_disparities.filter(|disparity| !disparity.is_nan()) {
            histogram[disparity as usize] += 1;
        }
        let max_correct_count = histogram.windows(2 * MAX_ERROR as usize).map(|bins| bins.iter().sum::<u32>()).max();
        f64::from(max_correct_count.unwrap_or(0)) / f64::from(histogram.iter().sum::<u32>())
    }

    /// Yields, in row-major order, true for each measured pixel at which `estimates` is wrong by more than 2 pixels.
    pub fn iter_error_mask(&self, estimates: &RowMajorMatrix) -> impl Iterator<Item = bool> {
        let pixels = self.disparities.values.iter().zip(&estimates.values);
        pixels.map(|(expected, estimate)| (expected - estimate).abs() > MAX_ERROR)
    }
}
