//! The panels of the input column: the video, and pairs of views from it.

use super::experiment::VideoExperiment;
use crate::{
    error::Result,
    math::random::{Purpose, create_rng},
    playground::{
        experiments::common::images::pairs_panel::{PAIR_COUNT, build_panel_of_pairs},
        params::Column,
        views::{Panel, View},
    },
};

pub fn build_input_panels(experiment: &VideoExperiment) -> Result<[Panel; 2]> {
    let frames = &experiment.frames;
    let title = if frames.is_built_in { "The built-in film" } else { "Your frames" };
    let player = Panel::new("film", Column::Input, title, View::Player(frames.to_reference()))
        .with_caption(format!("{} frames, as the network sees them.", frames.frame_count()));
    Ok([player, build_pairs_panel(experiment)?])
}

/// The frames are always the same, and their views change at each step.
fn build_pairs_panel(VideoExperiment { frames, training_set, learner, seed, .. }: &VideoExperiment) -> Result<Panel> {
    let pairing = learner.trainer.get_frame_pairing().expect("the data set is one of frames");
    let pairs = learner.trainer.sample_frame_pairs(PAIR_COUNT, &mut create_rng(*seed, Purpose::Display, 0));
    let [a, b] = [0, 1]
        .map(|view| frames.to_positions(&Vec::from_iter(pairs.iter().map(|pair| training_set.indices[pair[view]]))));
    let caption = match (pairing.max_lag, pairing.shot_lengths.len()) {
        (0, _) => "Both views are of one frame.".into(),
        (lag, 1) => format!("Up to {lag} frames apart."),
        (lag, shot_count) => format!(
            "Up to {lag} frames apart, within one of {shot_count} shots. If each shot shows one object, the cuts are a \
             form of label."
        ),
    };
    let panel = build_panel_of_pairs("Pairs of views", &frames.images, [&a, &b], &learner.trainer, learner.step())?;
    Ok(panel.with_caption(caption))
}
