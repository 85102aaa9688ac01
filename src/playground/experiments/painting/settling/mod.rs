//! Lateral settling on the user's painting. The site fetches this code when `settling` is first switched on.

mod learning;
mod scores;
mod views;

use self::{learning::SettlingModel, scores::SettlingScores};
use super::stereo_pair::StereoPair;
use crate::{
    datasets::{
        SyntheticDataset,
        painting::{HEIGHT, WIDTH},
    },
    math::vectors::RowMajorMatrix,
    playground::{evaluation_set::Evaluation, experiment::Metrics, training_context::TrainingContext, views::Panel},
    stereo::settling::SettlingLattice,
};

/// The distance between the modules that settle, in pixels.
const CELL_SIZE: usize = 2;
/// The iterations after which the animation has a frame. The last one gives the result.
const SHOWN_ITERATIONS: [usize; 9] = [0, 1, 2, 3, 4, 6, 9, 13, ITERATION_COUNT];
const ITERATION_COUNT: usize = 20;

/// What [`settle_painting`] reads.
pub struct SettlingRequest<'a> {
    pub context: &'a TrainingContext,
    /// The full-size outputs of the current weights.
    pub evaluation: &'a Evaluation,
    /// The training surfaces, rendered with the training density and with the test density.
    pub datasets: [&'a dyn SyntheticDataset; 2],
    /// The painting's stereogram.
    pub stereo_pair: &'a StereoPair,
}

/// The metrics and panels of a settled painting.
pub struct SettlingReport {
    pub metrics: Metrics,
    pub panels: Vec<Panel>,
}

/// The state of the lattice after one iteration, as row-major maps of the painting's size.
struct SettlingFrame {
    /// In pixels.
    disparities: Vec<f32>,
    /// In nats.
    entropies: Vec<f32>,
}

/// Learns the lateral weights for the network's current weights, settles on the painting, and scores the result.
pub fn settle_painting(request: &SettlingRequest) -> SettlingReport {
    let model = SettlingModel::fit(request);
    let outputs = request.stereo_pair.compute_unblurred_outputs(request.context, [WIDTH, HEIGHT]);
    let evidence = model.compute_evidence(request.stereo_pair, &outputs);
    let convert_to_disparity_map = |cells: RowMajorMatrix| {
        let disparities = upsample_cells(&cells).into_iter();
        Vec::from_iter(disparities.map(|disparity| model.convert_to_pixels(disparity.into()) as f32))
    };

    let mut lattice = SettlingLattice::new(&evidence);
    let mut frames = Vec::new();
    for iteration in 0..=ITERATION_COUNT {
        if iteration > 0 {
            lattice.run_iteration(&model.lateral_weights);
        }
        if SHOWN_ITERATIONS.contains(&iteration) {
            let disparities = convert_to_disparity_map(lattice.decode_disparities());
            frames.push(SettlingFrame { disparities, entropies: upsample_cells(&lattice.compute_entropies()) });
        }
    }

    let unsettled_disparities = Vec::from_iter(outputs.iter().map(|&output| model.calibrate_output(output)));
    let scores = SettlingScores::compute(
        &request.stereo_pair.depth_map,
        &unsettled_disparities,
        &|blur_std| convert_to_disparity_map(evidence.compute_weighted_blur(blur_std / CELL_SIZE as f32)),
        &frames[frames.len() - 1],
    );
    SettlingReport { metrics: scores.to_metrics(), panels: views::build_panels(&model, &frames, &scores) }
}

/// Interpolates the lattice's `cells` bilinearly, to a row-major map of the painting's size.
fn upsample_cells(cells: &RowMajorMatrix) -> Vec<f32> {
    // For each pixel along an axis: the cells on either side of its centre, and the weight of the second.
    let [columns, rows] = [WIDTH, HEIGHT].map(|size| {
        let last_cell_index = size / CELL_SIZE - 1;
        Vec::from_iter((0..size).map(|pixel_index| {
            let position = ((pixel_index as f32 + 0.5) / CELL_SIZE as f32 - 0.5).max(0.0);
            (position as usize, (position as usize + 1).min(last_cell_index), position.fract())
        }))
    });
    let mut pixels = Vec::with_capacity(WIDTH * HEIGHT);
    for (top, bottom, y_weight) in rows {
        let (top, bottom) = (cells.row(top), cells.row(bottom));
        let row = Vec::from_iter(top.iter().zip(bottom).map(|(top, bottom)| top + y_weight * (bottom - top)));
        pixels.extend(columns.iter().map(|&(left, right, x_weight)| row[left] + x_weight * (row[right] - row[left])));
    }
    pixels
}
