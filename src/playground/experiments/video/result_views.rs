//! The panels of the results column, and the values beside the score.

use super::{
    experiment::VideoExperiment,
    frame_names::{format_frame_names, list_distinct_names},
    params::{NAMES_KEY, SELECTION_KEY},
    scoring::Task,
};
use crate::{
    math::vectors::RowMajorMatrix,
    playground::{
        experiment::Dashboard,
        experiments::common::images::evaluation::{Evaluation, format_cluster_name},
        params::Column,
        views::{EmbeddingQuery, EmbeddingView, Panel, PointVariable, Projection, Recogniser, Timeline, View},
    },
};

pub fn build_results_dashboard(experiment: &VideoExperiment, evaluation: &Evaluation) -> Dashboard {
    let (score_label, supervision_note) = match experiment.frames.protocol.task {
        Task::Recognition { .. } => (
            "Held-out accuracy",
            "Training sees no label. To score it, one training frame of each object is named afterwards.",
        ),
        Task::Coherence { .. } => (
            "Held-out coherence",
            "How often a frame is nearer to one a few seconds later than to a random one. With no labels, this shows \
             that the features are slow, not that they are objects.",
        ),
    };
    Dashboard {
        objective_label: experiment.params.loss.get_objective_label(),
        score_label,
        supervision_note,
        reference_metrics: experiment.map_baselines(|baseline| baseline.metric.clone()),
        panels: vec![
            build_embedding_panel(experiment, evaluation),
            build_timeline_panel(experiment, evaluation),
            build_recogniser_panel(experiment),
        ],
        ..Dashboard::default()
    }
}

fn build_embedding_panel(experiment: &VideoExperiment, evaluation: &Evaluation) -> Panel {
    let (frames, Evaluation { embeddings, clusters, layout, .. }) = (&experiment.frames, evaluation);
    let images = &frames.images;
    let indices = frames.list_indices(evaluation.shown_count());
    let positions = frames.to_positions(&indices);
    // The first frame is always shown.
    let selected_point = indices.partition_point(|&index| index <= experiment.get_selected_index()) - 1;
    let selected_position = positions[selected_point];

    let compute_point = |&position: &usize| {
        layout.compute_point(embeddings.row(position), clusters[position], None).map(|coordinate| coordinate as f32)
    };
    let map = Projection {
        name: "Cluster map",
        axis_names: Vec::new(),
        positions: positions.iter().flat_map(compute_point).collect(),
        query_position: compute_point(&selected_position).into(),
    };
    let values = positions.iter().flat_map(|&position| embeddings.row(position)).copied().collect();
    let shown_embeddings = RowMajorMatrix { column_count: embeddings.column_count, values };
    let principal_axes = Projection::from_principal_components(&shown_embeddings, embeddings.row(selected_position));

    let point_clusters = positions.iter().map(|&position| clusters[position]);
    let mut variables = vec![
        PointVariable::from_categories("Cluster", list_cluster_names(experiment), point_clusters),
        PointVariable::from_numbers("Time (s)", indices.iter().map(|&index| index as f64 / frames.frame_rate())),
    ];
    if !images.class_names.is_empty() {
        let classes = positions.iter().map(|&position| images.classes[position]);
        variables.push(PointVariable::from_categories("True object", images.class_names.clone(), classes));
    }
    let mut path_starts =
        Vec::from_iter(frames.clips.iter().map(|clip| indices.partition_point(|&index| index < clip.start)));
    path_starts.dedup();
    path_starts.retain(|&point| point < indices.len());
    let view = EmbeddingView {
        label: format!("{} of the {} frames, placed by their embeddings", indices.len(), frames.frame_count()),
        point_noun: "Frame",
        point_numbers: indices.iter().map(|&index| index as u32 + 1).collect(),
        projections: vec![map, principal_axes],
        variables,
        thumbnails: Some(images.build_thumbnails(images.gather_images(&positions))),
        path_starts,
        query: Some(EmbeddingQuery { label: "Current frame", point: Some(selected_point), ..Default::default() }),
        selection_param: Some(SELECTION_KEY),
        ..EmbeddingView::default()
    };
    Panel::new("embedding", Column::Results, "The film's path through the embedding", View::Embedding(Box::new(view)))
}

fn build_timeline_panel(experiment: &VideoExperiment, evaluation: &Evaluation) -> Panel {
    let frames = &experiment.frames;
    // A frame that a preview has not evaluated takes the cluster of the last one that it has.
    let mut cluster = 0;
    let clusters = frames.to_positions(&Vec::from_iter(0..frames.frame_count())).into_iter().map(|position| {
        cluster = evaluation.clusters.get(position).copied().unwrap_or(cluster);
        cluster as u32
    });
    let timeline = Timeline {
        film: frames.to_reference(),
        clusters: clusters.collect(),
        cluster_names: list_cluster_names(experiment),
        clip_starts: frames.clips.iter().map(|clip| clip.start).collect(),
        held_out_indices: narrow_indices(frames.protocol.list_held_out_indices()),
        frame_checksums: frames.checksums.clone(),
        named_frames: experiment.list_frame_names(),
        selection_param: SELECTION_KEY,
        names_param: NAMES_KEY,
    };
    Panel::new("timeline", Column::Results, "Timeline, by cluster", View::Timeline(Box::new(timeline)))
        .with_caption("Click a frame to name it.")
}

fn build_recogniser_panel(experiment: &VideoExperiment) -> Panel {
    let frames = &experiment.frames;
    let names = list_distinct_names(&experiment.list_frame_names());
    let has_names = !names.is_empty();
    let held_out_indices = narrow_indices(frames.protocol.list_test_indices());
    let view = View::Recogniser(Recogniser { film: frames.to_reference(), names, held_out_indices });
    let panel = Panel::new("recogniser", Column::Results, "Recogniser", view);
    let (Task::Recognition { labels, split }, false) = (&frames.protocol.task, has_names) else { return panel };
    let first_frames = frames
        .images
        .class_names
        .iter()
        .enumerate()
        .filter_map(|(label, name)| Some((*split.training.iter().find(|&&index| labels[index] == label)?, name)));
    panel.with_action(
        "Name one frame of each for me",
        &[(NAMES_KEY, (*format_frame_names(first_frames, frames)).into())],
    )
}

fn list_cluster_names(experiment: &VideoExperiment) -> Vec<String> {
    (0..experiment.cluster_count).map(format_cluster_name).collect()
}

fn narrow_indices(indices: Vec<usize>) -> Vec<u32> {
    indices.into_iter().map(|index| index as u32).collect()
}
