//! The features of a table's rows, for the explorer and its decoders.

use ndarray::{Array2, Array3, Axis};

use super::{experiment::SensesExperiment, source::MAX_EVALUATION_BATCH_SIZE};
use crate::{evaluation::CanonicalTransform, math::vectors::RowMajorMatrix, playground::experiment::EvaluationSize};

/// In standard deviations of a feature.
const TIME_AXIS_LENGTH: f32 = 6.0;

/// The embeddings of some rows.
pub struct RowEmbeddings {
    /// The name of each feature, as in the exported file.
    pub feature_names: Vec<String>,
    /// `[row, feature]`: view A's canonical variates, then view B's.
    pub features: RowMajorMatrix,
    /// `[row, output]`: the first module's outputs.
    pub outputs: RowMajorMatrix,
}

/// Features by the network and by a linear baseline. Each field is for the training rows, then for the held-out rows.
pub struct DecoderInputs {
    pub row_indices: [Vec<usize>; 2],
    /// `[feature, row]`.
    pub embedding: [Array2<f64>; 2],
    /// `[feature, row]`.
    pub baseline: [Array2<f64>; 2],
}

/// Encodes the table's rows `row_indices`, which must be complete in both views.
pub fn embed_rows(experiment: &SensesExperiment, row_indices: &[usize]) -> RowEmbeddings {
    let SensesExperiment { dataset, context, params, .. } = experiment;
    if let Some(recording) = experiment.source.get_recording() {
        return embed_recording_rows(&recording.get_row_features(context), row_indices);
    }
    let transform = fit_canonical_transform(experiment);
    let format_names = |view| (1..=params.feature_count).map(move |number| format!("{view}{number}"));
    let mut embeddings = RowEmbeddings {
        feature_names: ["A", "B"].into_iter().flat_map(format_names).collect(),
        features: RowMajorMatrix::zeros(0, 2 * params.feature_count),
        outputs: RowMajorMatrix::zeros(0, params.feature_count),
    };
    for batch in row_indices.chunks(MAX_EVALUATION_BATCH_SIZE) {
        let examples = Vec::from_iter(batch.iter().map(|&row_index| [row_index; 2]));
        let mut outputs = context.predict_batch(dataset.build_batch(&examples).inputs);
        embeddings.outputs.values.extend(outputs.index_axis(Axis(0), 0).t().iter().map(|&value| value as f32));
        transform.transform_features(&mut outputs);
        embeddings.features.values.extend(outputs.permuted_axes([2, 0, 1]).iter().map(|&value| value as f32));
    }
    embeddings
}

/// Selects from a recording's `features[row, feature]`. Time is a further axis, and the first if there is one feature.
fn embed_recording_rows(features: &Array2<f32>, row_indices: &[usize]) -> RowEmbeddings {
    let (row_count, feature_count) = features.dim();
    let time_axis = if feature_count == 1 { 0 } else { feature_count };
    let mut feature_names = Vec::from_iter((1..=feature_count).map(|number| format!("A{number}")));
    feature_names.insert(time_axis, "Time".into());
    let get_feature = |point: usize, feature: usize| features[[row_indices[point], feature]];
    let get_coordinate = |point: usize, axis: usize| match axis == time_axis {
        true => TIME_AXIS_LENGTH * (row_indices[point] as f32 / row_count as f32 - 0.5),
        false => get_feature(point, axis - usize::from(axis > time_axis)),
    };
    RowEmbeddings {
        feature_names,
        features: RowMajorMatrix::from_fn(row_indices.len(), feature_count + 1, get_coordinate),
        outputs: RowMajorMatrix::from_fn(row_indices.len(), feature_count, get_feature),
    }
}

/// Returns view A's features for the rows of the evaluation sets. The baseline is PCA of the same inputs.
pub fn collect_decoder_inputs(experiment: &SensesExperiment) -> DecoderInputs {
    let evaluation = experiment.context.evaluate_network(EvaluationSize::Full);
    let training_examples = &experiment.dataset.split.training[..evaluation.training.outputs.dim().2];
    let row_indices: [Vec<usize>; 2] = [training_examples, &experiment.evaluated_examples]
        .map(|examples| examples.iter().map(|example| example[0]).collect());
    if let Some(recording) = experiment.source.get_recording() {
        let select_rows = |features: &Array2<f32>| {
            row_indices.each_ref().map(|rows| features.select(Axis(0), rows).t().mapv(f64::from))
        };
        let embedding = select_rows(&recording.get_row_features(&experiment.context));
        return DecoderInputs { embedding, baseline: select_rows(recording.get_baseline_features()), row_indices };
    }
    let transform = fit_canonical_transform(experiment);
    let get_view_a = |features: &Array3<f64>| features.index_axis(Axis(0), 0).to_owned();
    DecoderInputs {
        row_indices,
        embedding: [&evaluation.training, &evaluation.held_out].map(|set| {
            let mut features = set.outputs.clone();
            transform.transform_features(&mut features);
            get_view_a(&features)
        }),
        baseline: experiment.get_baselines().pca.features.each_ref().map(get_view_a),
    }
}

fn fit_canonical_transform(experiment: &SensesExperiment) -> CanonicalTransform {
    CanonicalTransform::fit(experiment.context.evaluate_network(EvaluationSize::Full).training.outputs.view())
}
