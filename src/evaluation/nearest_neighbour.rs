//! An incremental 1-nearest-neighbour classifier of frames.

use crate::math::vectors::{RowMajorMatrix, add_scaled};

/// The feature space in which frames are compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrameFeatures {
    /// Pixel intensities from 0 to 1.
    Pixels,
    /// A histogram of the binarised 3 x 3 patches. It is translation-invariant by construction.
    PatchHistogram,
}

impl FrameFeatures {
    fn extract_features(self, frame: &[u8], frame_width: usize) -> Vec<f32> {
        match self {
            Self::Pixels => frame.iter().map(|&pixel| f32::from(pixel) / 255.0).collect(),
            Self::PatchHistogram => compute_patch_histogram(frame, frame_width),
        }
    }
}

/// Counts each of the 512 binary 3 x 3 patterns, except the empty one.
fn compute_patch_histogram(frame: &[u8], frame_width: usize) -> Vec<f32> {
    let padded_width = frame_width + 2;
    let mut patterns = vec![0_u16; padded_width * (frame.len() / frame_width + 2)];
    // Each foreground pixel sets one bit in each of the nine patches that contain it.
    for pixel_index in (0..frame.len()).filter(|&index| frame[index] > 127) {
        let (y, x) = (pixel_index / frame_width, pixel_index % frame_width);
        for bit in 0..9 {
            patterns[(y + bit / 3) * padded_width + x + bit % 3] |= 1 << bit;
        }
    }
    let mut counts = vec![0.0; 512];
    patterns.iter().filter(|&&pattern| pattern != 0).for_each(|&pattern| counts[pattern as usize] += 1.0);
    counts
}

/// Classifies a fixed set of query frames, and updates its predictions as labelled frames are added.
pub struct NearestNeighbour {
    feature_space: FrameFeatures,
    frame_width: usize,
    /// Shape `[feature, query]`.
    query_features: RowMajorMatrix,
    /// The nearest labelled frame to each query so far.
    neighbours: Vec<Neighbour>,
}

#[derive(Clone, Copy)]
struct Neighbour {
    /// The squared Euclidean distance minus the query's squared norm, which does not affect the ranking.
    distance: f32,
    label: usize,
}

impl NearestNeighbour {
    /// Creates a classifier with no labelled frames. Each of `queries` is a row-major frame, `frame_width` pixels wide.
    pub fn new(feature_space: FrameFeatures, frame_width: usize, queries: &[&[u8]]) -> Self {
        let values =
            Vec::from_iter(queries.iter().flat_map(|frame| feature_space.extract_features(frame, frame_width)));
        Self {
            feature_space,
            frame_width,
            query_features: RowMajorMatrix { column_count: values.len() / queries.len(), values }.to_transposed(),
            neighbours: vec![Neighbour { distance: f32::INFINITY, label: 0 }; queries.len()],
        }
    }

    /// Adds a labelled `frame`. On a tie, the earlier frame remains the nearest.
    pub fn add_example(&mut self, frame: &[u8], label: usize) {
        let features = self.feature_space.extract_features(frame, self.frame_width);
        let squared_norm = features.iter().map(|feature| feature * feature).sum();
        let mut distances = vec![squared_norm; self.neighbours.len()];
        for (query_values, feature) in self.query_features.iter_rows().zip(features) {
            if feature != 0.0 {
                add_scaled(&mut distances, -2.0 * feature, query_values);
            }
        }
        for (neighbour, distance) in self.neighbours.iter_mut().zip(distances) {
            if distance < neighbour.distance {
                *neighbour = Neighbour { distance, label };
            }
        }
    }

    /// Returns the label of each query's nearest frame, or 0 if no frame has been added.
    pub fn predict_labels(&self) -> Vec<usize> {
        self.neighbours.iter().map(|neighbour| neighbour.label).collect()
    }
}
