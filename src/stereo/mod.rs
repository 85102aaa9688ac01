//! Dense stereo matching, with a trained network as the matching cost.
//!
//! An [`AlignedPair`] is a [`StereoPair`] in the right order, with its vertical [`Misalignment`] removed and its range
//! of disparities known. It is built into a pyramid of [`PyramidLevel`]s. [`PyramidMatcher`] processes the levels from
//! coarse to fine, one image row at a time:
//!
//! 1. [`PatchMatcher`] predicts the residual shift between the left and right patches, at every pixel and disparity.
//! 2. Those shifts give the matching costs, which are blended with the costs of the coarser level.
//! 3. Semi-global aggregation smooths the costs, and each pixel takes the disparity of minimum cost.
//! 4. A left-right consistency check, speckle removal, gap filling and a median filter give the [`DisparityMap`].
//!
//! A [`ConfidenceMap`] rates the result, and a [`PointCloud`] reconstructs the scene.
//!
//! Disparities are in pixels: left pixel `x` corresponds to right pixel `x - disparity`.

mod aggregation;
mod aligned_pair;
mod census;
pub mod confidence;
mod eye_order;
pub mod file_formats;
mod geometry;
mod level_matcher;
mod matching_costs;
mod misalignment;
mod patch_matcher;
mod point_cloud;
mod postprocessing;
mod pyramid;
mod pyramid_matcher;
mod row_band;
pub mod settling;
mod sparse_matches;
mod stereo_pair;

pub use aligned_pair::{AlignedPair, AlignmentConfig};
pub use confidence::ConfidenceMap;
pub use geometry::PairGeometry;
pub use level_matcher::MatchingConfig;
pub use misalignment::Misalignment;
pub use patch_matcher::PatchMatcher;
pub use point_cloud::PointCloud;
pub use pyramid::{PyramidLevel, build_pyramid};
pub use pyramid_matcher::{DisparityMap, PyramidMatcher};
pub use sparse_matches::SparseMatch;
pub use stereo_pair::StereoPair;

/// The width and height of the patch that the network takes from each image, in pixels.
pub const PATCH_SIZE: usize = 5;

/// The SIMD width. The patches in a row and the disparities of a pixel are both padded to a multiple of it.
const LANE_COUNT: usize = 8;
