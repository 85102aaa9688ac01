//! The panels of the results column, and the values beside the score.

use super::{
    experiment::ImagesExperiment,
    input_views::{Query, build_image_row},
    params::{CLUSTER_NAMES_KEY, SELECTION_KEY},
};
use crate::{
    error::Result,
    math::{
        linalg::compute_eigendecomposition,
        statistics::{centre_rows, compute_covariance},
        vectors::{RowMajorMatrix, add_scaled},
    },
    playground::{
        experiment::Dashboard,
        experiments::common::digit_pad::PAD_KEY,
        experiments::common::images::{
            evaluation::Evaluation,
            scores::{Scores, compute_chance_accuracy},
        },
        params::Column,
        views::{
            Axis, ColourRole, EmbeddingQuery, EmbeddingView, Matrix, Panel, Plot, PointVariable, Projection,
            ReferenceMetric, SeriesStyle, Table, ThumbnailRow, ThumbnailRows, View,
        },
    },
};

const NEIGHBOUR_COUNT: usize = 5;
const GALLERY_ROW_LENGTH: usize = 10;
const SPECTRUM_IMAGE_COUNT: usize = 128;
/// Smaller eigenvalues are plotted at this value.
const MIN_EIGENVALUE: f64 = 1e-10;

pub fn build_results_dashboard(
    experiment: &ImagesExperiment,
    evaluation: &Evaluation,
    query: &Query,
) -> Result<Dashboard> {
    let untrained = ReferenceMetric {
        label: "Untrained",
        value: experiment.untrained_scores.score,
        help: "The same network with its initial weights.",
    };
    let mut dashboard = Dashboard {
        objective_label: experiment.params.loss.get_objective_label(),
        score_label: "Held-out silhouette",
        supervision_note: "With no labels, the score says how distinct the clusters are, not whether they are right.",
        reference_metrics: vec![untrained],
        panels: vec![
            build_embedding_panel(experiment, evaluation, query)?,
            build_gallery_panel(experiment, evaluation, query)?,
        ],
        ..Dashboard::default()
    };
    if let Some(pixel_scores) = experiment.score_pixels() {
        let chance = compute_chance_accuracy(&experiment.images);
        dashboard.score_label = "Held-out accuracy";
        dashboard.supervision_note = "Training sees no label. Labels only name each cluster afterwards.";
        dashboard.reference_metrics.extend([
            ReferenceMetric { label: "Pixels", value: pixel_scores.score, help: "k-means on the raw pixels." },
            ReferenceMetric { label: "Chance", value: chance, help: "Always answering the most frequent label." },
        ]);
        let methods =
            [("Network", &evaluation.scores), ("Pixels", pixel_scores), ("Untrained", &experiment.untrained_scores)];
        dashboard.panels.push(build_confusion_panel(&experiment.images.class_names, &evaluation.scores));
        dashboard.panels.push(build_comparison_panel(methods, chance));
    }
    dashboard.panels.push(build_spectrum_panel(experiment, evaluation)?);
    Ok(dashboard)
}

fn build_embedding_panel(experiment: &ImagesExperiment, evaluation: &Evaluation, query: &Query) -> Result<Panel> {
    let (images, Evaluation { embeddings, clusters, layout, .. }) = (&experiment.images, evaluation);
    let shown_count = evaluation.shown_count();
    let positions = Vec::from_iter(0..shown_count);
    let compute_point =
        |&position: &usize| layout.compute_point(embeddings.row(position), clusters[position], Some(position));
    let find_neighbours = |&position: &usize| {
        let others = (0..shown_count).filter(|&other| other != position);
        evaluation.find_nearest(embeddings.row(position), others, NEIGHBOUR_COUNT)
    };
    let map = Projection {
        name: "Cluster map",
        axis_names: Vec::new(),
        positions: positions.iter().flat_map(compute_point).map(|coordinate| coordinate as f32).collect(),
        query_position: layout
            .compute_point(&query.embedding, query.cluster, query.position)
            .map(|coordinate| coordinate as f32)
            .into(),
    };
    let shown_embeddings = RowMajorMatrix {
        column_count: embeddings.column_count,
        values: embeddings.values[..shown_count * embeddings.column_count].into(),
    };
    let cluster_names = experiment.list_cluster_names()?;
    let mut variables =
        vec![PointVariable::from_categories("Cluster", cluster_names, clusters[..shown_count].iter().copied())];
    if !images.class_names.is_empty() {
        let classes = images.classes[..shown_count].iter().copied();
        variables.push(PointVariable::from_categories("True label", images.class_names.clone(), classes));
    }
    let view = EmbeddingView {
        label: format!("{shown_count} of the {} images, placed by their embeddings", images.image_count()),
        point_noun: "Image",
        point_numbers: images.list_numbers(&positions).into_iter().map(|number| number as u32).collect(),
        point_names: images.list_file_names(&positions),
        projections: [map]
            .into_iter()
            .chain(Projection::list_for_embeddings(&shown_embeddings, &query.embedding))
            .collect(),
        variables,
        thumbnails: Some(images.build_thumbnails(images.gather_images(&positions))),
        neighbours: positions.iter().flat_map(find_neighbours).map(|position| position as u32).collect(),
        query: Some(EmbeddingQuery {
            label: "Selected or drawn image",
            point: query.position.filter(|&position| position < shown_count),
            thumbnail: Some(images.build_thumbnails(query.image.clone())),
            neighbours: query.find_neighbours(evaluation, shown_count, NEIGHBOUR_COUNT),
        }),
        selection_param: Some(SELECTION_KEY),
        cleared_param: Some(PAD_KEY),
        ..EmbeddingView::default()
    };
    Ok(Panel::new("embedding", Column::Results, "Embedding", View::Embedding(Box::new(view)))
        .with_caption("On the map, an image lies near the clusters that it resembles, with jitter."))
}

/// Shows images of each cluster, evenly spaced from the most typical to the least.
fn build_gallery_panel(experiment: &ImagesExperiment, evaluation: &Evaluation, query: &Query) -> Result<Panel> {
    let (images, Evaluation { embeddings, clusters, .. }) = (&experiment.images, evaluation);
    let build_row = |(cluster, name): (usize, String)| {
        let mut members = Vec::from_iter((0..clusters.len()).filter(|&position| clusters[position] == cluster));
        let (member_count, mut centroid) = (members.len(), vec![0.0; embeddings.column_count]);
        for &position in &members {
            add_scaled(&mut centroid, (member_count as f32).recip(), embeddings.row(position));
        }
        evaluation.sort_by_distance(&centroid, &mut members);
        let shown_count = member_count.min(GALLERY_ROW_LENGTH);
        let shown = Vec::from_iter((0..shown_count).map(|rank| members[rank * member_count / shown_count]));

        let mut note = format!("{member_count} images");
        let mut class_counts = vec![0; images.class_names.len()];
        members.iter().filter_map(|&position| images.classes[position]).for_each(|class| class_counts[class] += 1);
        if let Some((count, class_name)) = class_counts.into_iter().zip(&images.class_names).max()
            && count > 0
        {
            note += &format!(", {}% “{class_name}”", 100 * count / member_count);
        }
        ThumbnailRow { note, cluster: Some(cluster), ..build_image_row(images, name, &shown) }
    };
    let rows = experiment.list_cluster_names()?.into_iter().enumerate().map(build_row).collect();
    let view = ThumbnailRows {
        title_param: Some(CLUSTER_NAMES_KEY),
        titles: experiment.list_cluster_titles()?,
        ..query.build_selectable_rows(images, rows)
    };
    Ok(Panel::new("clusters", Column::Results, "Clusters", View::ThumbnailRows(view))
        .with_caption("Most typical first. Click a name to edit it."))
}

fn build_confusion_panel(class_names: &[String], scores: &Scores) -> Panel {
    let matrix = Matrix {
        rows: Axis::with_categories("True label", class_names),
        columns: Axis::with_categories("Label of its cluster", class_names),
        cells: scores.confusion.clone(),
        max_value: 1.0,
    };
    Panel::new("confusion", Column::Results, "Confusion", View::Matrix(matrix))
}

fn build_comparison_panel(methods: [(&str, &Scores); 3], chance: f64) -> Panel {
    let rows = methods.map(|(name, scores)| (name, [scores.score, scores.probe_accuracy]));
    let table =
        Table::from_scores(&["Features", "k-means", "Linear probe"], rows.into_iter().chain([("Chance", [chance; 2])]));
    Panel::new("comparison", Column::Results, "Baselines", View::Table(table))
        .with_caption("Accuracy on held-out images. The probe is a logistic regression on up to 100 labels.")
}

/// Plots the eigenvalues of the covariance of the network's outputs, before they are normalised.
fn build_spectrum_panel(experiment: &ImagesExperiment, Evaluation { model, .. }: &Evaluation) -> Result<Panel> {
    let images = &experiment.images;
    let batch = images.gather_images(&Vec::from_iter(0..images.image_count().min(SPECTRUM_IMAGE_COUNT)));
    let outputs = model.compute_activations(batch.view(), model.layers().len())?;
    let covariance = compute_covariance(centre_rows(outputs.t().mapv(f64::from)).view(), 0.0);
    let (eigenvalues, _) = compute_eigendecomposition(covariance.view());
    let points = (1..).zip(&eigenvalues).map(|(rank, value)| (f64::from(rank), value.max(MIN_EIGENVALUE).log10()));
    let plot = Plot::new(Axis::new("Direction"), Axis::with_range("log₁₀ eigenvalue", -3.0, 1.0))
        .with_series("", SeriesStyle::Line, ColourRole::Accent, points.clone())
        .with_series("", SeriesStyle::Dots, ColourRole::Accent, points);
    Ok(Panel::new("spectrum", Column::Results, "Spectrum", View::Plot(plot))
        .with_caption("The outputs' variance in each principal direction."))
}
