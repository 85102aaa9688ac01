//! Measures a pair's misalignment, disparity range and eye order, with classical matchers that need no training.

use ndarray::Array1;

use super::{
    Misalignment, SparseMatch,
    census::match_by_census,
    eye_order::OcclusionVotes,
    matching_costs::DisparityRange,
    pyramid::downsample_by_two,
    sparse_matches::{ALIGNED_SEARCH, UNALIGNED_SEARCH, find_sparse_matches},
};
use crate::math::{
    statistics::{compute_correlation, compute_quantiles},
    vectors::RowMajorMatrix,
};

/// Fewer matches than this do not determine the misalignment.
const MIN_MATCH_COUNT: usize = 12;
/// In pixels. A match with a larger vertical disparity after alignment is wrong.
const MAX_INLIER_RESIDUAL: f32 = 1.5;
/// The dense search extends this fraction of the width beyond the sparse matches, which miss plain or thin objects.
const DENSE_SEARCH_MARGIN: f32 = 0.2;
/// The fractions of the sparse and of the dense disparities, at either end, that are ignored as outliers. Repeated
/// patterns give more wrong sparse matches than dense ones.
const SPARSE_OUTLIER_FRACTION: f32 = 0.04;
const DENSE_OUTLIER_FRACTION: f32 = 0.002;
/// A pair has parallax if its sparse disparities, without this fraction at either end, span `MIN_PARALLAX` pixels.
const PARALLAX_OUTLIER_FRACTION: f32 = 0.01;
const MIN_PARALLAX: f32 = 1.0;
/// The evidence, in standard errors, of a scene that gets steadily nearer towards the bottom, as the ground does.
const GROUND_PLANE_EVIDENCE: f32 = 1.5;

/// What was measured of a pair.
#[derive(Clone, Debug)]
pub struct PairGeometry {
    pub misalignment: Misalignment,
    /// The sparse matches that agree with `misalignment`.
    pub matches: Vec<SparseMatch>,
    /// The smallest and largest disparity in the scene, in pixels.
    pub disparity_bounds: [f32; 2],
    /// False if a translation, rotation and zoom of one image gives the other, so that the pair shows no depth.
    pub has_parallax: bool,
    /// In standard errors: positive if the first image is the left one, and negative if it is the right one.
    pub order_evidence: f32,
}

impl PairGeometry {
    /// Measures the left and right `images`. Returns `None` if too few points match.
    pub fn measure_pair(images: &[RowMajorMatrix; 2]) -> Option<Self> {
        let mut matches = find_sparse_matches(images, UNALIGNED_SEARCH);
        let first_fit = fit_inliers(&matches, &images[0]).map(|(misalignment, _)| misalignment).unwrap_or_default();
        // Along known rows, fewer corners are ambiguous.
        let aligned_matches = find_sparse_matches(&first_fit.warp_images(images), ALIGNED_SEARCH);
        matches.extend(aligned_matches.into_iter().map(|SparseMatch { left, right }| SparseMatch {
            left: [left[0], first_fit.to_left_y(left[0], left[1])],
            right: [right[0], first_fit.to_right_y(right[0], right[1])],
        }));
        let (misalignment, matches) = fit_inliers(&matches, &images[0])?;

        let sparse_bounds = find_bounds(matches.iter().map(SparseMatch::disparity), SPARSE_OUTLIER_FRACTION)?;
        let (disparity_bounds, occlusion_evidence) = match_densely(&misalignment.warp_images(images), sparse_bounds);
        let parallaxes = matches.iter().map(|pair| misalignment.remove_tilt(pair.left, pair.disparity()));
        let [min_parallax, max_parallax] = find_bounds(parallaxes.clone(), PARALLAX_OUTLIER_FRACTION)?;
        let has_parallax = max_parallax - min_parallax >= MIN_PARALLAX;
        let rows = Array1::from_iter(matches.iter().map(|pair| f64::from(pair.left[1])));
        let ground_correlation = compute_correlation(rows.view(), Array1::from_iter(parallaxes.map(f64::from)).view());
        let ground_evidence =
            if ground_correlation.is_finite() { GROUND_PLANE_EVIDENCE * ground_correlation as f32 } else { 0.0 };
        let order_evidence = if has_parallax { occlusion_evidence + ground_evidence } else { 0.0 };
        Some(Self { misalignment, matches, disparity_bounds, has_parallax, order_evidence })
    }

    /// Returns the geometry of the same images in the other order, in which `left_image` is first.
    pub fn to_swapped(&self, left_image: &RowMajorMatrix) -> Self {
        let swap_ends = |&SparseMatch { left, right }: &SparseMatch| SparseMatch { left: right, right: left };
        let matches = Vec::from_iter(self.matches.iter().map(swap_ends));
        let [min, max] = self.disparity_bounds;
        Self {
            misalignment: Misalignment::fit_matches(&matches, left_image),
            matches,
            disparity_bounds: [-max, -min],
            has_parallax: self.has_parallax,
            order_evidence: -self.order_evidence,
        }
    }

    /// Returns `disparity_bounds` with a margin, as the `[min, max]` to search.
    pub fn compute_search_range(&self) -> [isize; 2] {
        add_search_margin(self.disparity_bounds)
    }

    /// Returns the fraction of `matches` whose disparity is from `min` to `max`.
    pub fn compute_coverage(&self, [min, max]: [isize; 2]) -> f32 {
        let is_covered = |pair: &&SparseMatch| (min..=max).contains(&(pair.disparity().round() as isize));
        self.matches.iter().filter(is_covered).count() as f32 / self.matches.len() as f32
    }
}

/// Returns the fitted misalignment and the matches that agree with it, or `None` if those are too few.
fn fit_inliers(matches: &[SparseMatch], left_image: &RowMajorMatrix) -> Option<(Misalignment, Vec<SparseMatch>)> {
    let misalignment = Misalignment::fit_matches(matches, left_image);
    let is_inlier = |pair: &SparseMatch| misalignment.compute_residual(pair).abs() < MAX_INLIER_RESIDUAL;
    let inliers = Vec::from_iter(matches.iter().copied().filter(is_inlier));
    (inliers.len() >= MIN_MATCH_COUNT).then_some((misalignment, inliers))
}

/// Returns the bounds of the disparities of the aligned `images`, and the z-score of their occlusions.
fn match_densely(images: &[RowMajorMatrix; 2], [sparse_min, sparse_max]: [f32; 2]) -> ([f32; 2], f32) {
    let mut votes = OcclusionVotes::default();
    let mut match_level = |images: &[RowMajorMatrix; 2], level_index: usize, [min, max]: [isize; 2]| {
        let disparities = match_by_census(images, DisparityRange::from_bounds(min, max, level_index));
        votes.add_level(images, &disparities, level_index);
        disparities
    };
    let margin = DENSE_SEARCH_MARGIN * images[0].column_count as f32;
    let wide_range = [sparse_min - margin, sparse_max + margin].map(|disparity| disparity as isize);
    let coarse_disparities = match_level(&images.each_ref().map(downsample_by_two), 1, wide_range);
    let disparities = coarse_disparities.values.iter().map(|disparity| 2.0 * disparity);
    let [dense_min, dense_max] = find_bounds(disparities, DENSE_OUTLIER_FRACTION).unwrap_or([sparse_min, sparse_max]);
    let bounds = [dense_min.min(sparse_min), dense_max.max(sparse_max)];
    // Narrow occlusions show only at full resolution.
    match_level(images, 0, add_search_margin(bounds));
    (bounds, votes.compute_z_score())
}

/// Returns the range of `values` other than NaN, without `outlier_fraction` of them at either end.
fn find_bounds(values: impl Iterator<Item = f32>, outlier_fraction: f32) -> Option<[f32; 2]> {
    compute_quantiles(values, [outlier_fraction, 1.0 - outlier_fraction])
}

fn add_search_margin([min, max]: [f32; 2]) -> [isize; 2] {
    let margin = 4.0 + 0.1 * (max - min);
    [(min - margin).floor() as isize, (max + margin).ceil() as isize]
}
