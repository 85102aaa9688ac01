//! The panels of settling: the lateral weights, the baselines, and animations of the depth and the entropy.

use super::{
    ITERATION_COUNT, SettlingFrame,
    learning::SettlingModel,
    scores::{MethodScores, SettlingScores},
};
use crate::{
    datasets::painting::WIDTH,
    playground::{
        experiments::painting::views::{PEN, create_disparity_raster},
        params::Column,
        views::{Animation, Axis, Cell, ColourRole, Palette, Panel, Plot, RasterView, SeriesStyle, Table, View},
    },
    stereo::settling::{UNIT_COUNT, list_preferred_disparities},
};

/// The number of frames for which an animation shows its result.
const RESULT_FRAME_COUNT: usize = 7;
/// The entropy that is drawn as black, in nats: that of a code that is split evenly between two units.
const BLACK_ENTROPY: f32 = std::f32::consts::LN_2;

/// `frames` are in order of iteration.
pub fn build_panels(model: &SettlingModel, frames: &[SettlingFrame], scores: &SettlingScores) -> Vec<Panel> {
    let build_baseline_panel = |id, title: &str, disparities: &[f32]| {
        Panel::new(id, Column::Model, title, View::Raster(create_disparity_raster(title, disparities)))
            .with_half_width()
    };
    let depth_animation = build_animation(frames, true, &|frame| {
        create_disparity_raster("The settling depth map", &frame.disparities).with_legend("far", "near")
    });
    let entropy_animation = build_animation(frames, false, &|frame| create_entropy_raster(&frame.entropies));
    let title = format!("Depth, settling for {ITERATION_COUNT} iterations");
    vec![
        build_baseline_panel("map", "Before settling", &scores.unsettled.disparities),
        build_baseline_panel("blurred", "Its best Gaussian blur", &scores.best_blur.disparities),
        build_weight_panel(model),
        Panel::new("entropy", Column::Model, "Entropy of the codes", entropy_animation).with_half_width(),
        build_score_panel(scores),
        Panel::new("settled", Column::Results, title, depth_animation),
    ]
}

/// Returns a loop that starts on the result, which is therefore what a paused page shows.
fn build_animation(
    frames: &[SettlingFrame],
    has_controls: bool,
    draw_frame: &dyn Fn(&SettlingFrame) -> RasterView,
) -> View {
    let mut views = Vec::from_iter(frames.iter().map(|frame| View::Raster(draw_frame(frame))));
    let result = views[views.len() - 1].clone();
    views.resize(views.len() + RESULT_FRAME_COUNT - 1, result);
    views.rotate_right(1);
    View::Animation(Animation { frames: views, has_controls })
}

fn create_entropy_raster(entropies: &[f32]) -> RasterView {
    let scale = 255.0 / ((UNIT_COUNT as f32).ln() - BLACK_ENTROPY);
    let pixels = entropies.iter().map(|entropy| (scale * (entropy - BLACK_ENTROPY)) as u8).collect();
    RasterView::new("The entropy of each module's code", Palette::Grey, WIDTH, pixels)
        .with_pointer_tool(PEN)
        .with_legend("≤ 1 bit", format!("{} bits", UNIT_COUNT.ilog2()))
}

/// Plots the weights of the nearest, a middle and the farthest unit.
fn build_weight_panel(model: &SettlingModel) -> Panel {
    let disparities = list_preferred_disparities().map(|disparity| model.convert_to_pixels(disparity));
    let mut units = [0, UNIT_COUNT / 2, UNIT_COUNT - 1];
    if disparities[0] > disparities[UNIT_COUNT - 1] {
        units.reverse();
    }
    let mut plot = Plot::new(Axis::new("Neighbour's disparity (px)"), Axis::with_range("Weight", -2.0, 4.0));
    for (index, (unit, label)) in units.into_iter().zip(["Near unit", "Middle unit", "Far unit"]).enumerate() {
        let points = disparities.into_iter().zip(model.lateral_weights.values[unit]);
        plot = plot.with_series(label, SeriesStyle::Line, ColourRole::Category(index), points);
    }
    Panel::new("lateralWeights", Column::Model, "Learned lateral weights", View::Plot(plot)).with_half_width()
}

fn build_score_panel(scores: &SettlingScores) -> Panel {
    let build_row = |label: String, scores: &MethodScores| {
        let format_score = |score: Option<f64>| score.map_or("–".into(), |score| format!("{score:.3}"));
        Vec::from([label, format_score(scores.correlation), format_score(scores.edge_auc)].map(Cell::new))
    };
    let SettlingScores { unsettled, best_blur, best_weighted_blur, settled } = scores;
    let rows = vec![
        build_row("Unsettled".into(), &unsettled.scores),
        build_row(format!("Best blur ({} px)", best_blur.blur_std), &best_blur.scores),
        build_row(format!("Weighted by evidence ({} px)", best_weighted_blur.blur_std), &best_weighted_blur.scores),
        build_row("Settled".into(), settled),
    ];
    let header = Vec::from(["Map", "Correlation", "Edge AUC"].map(String::from));
    Panel::new("settlingScores", Column::Model, "On your painting", View::Table(Table { header, rows }))
        .with_caption("Edges: by entropy if settled, otherwise by gradient. Chance is 0.5.")
}
