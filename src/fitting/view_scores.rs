//! The held-out scores of two views' embeddings, beside linear CCA.

use ndarray::{Array2, ArrayView2, Axis, s};

use super::{
    Baseline, Verdict,
    metrics::{Scores, compute_output_correlations},
};
use crate::{
    evaluation::{HeldOutOutputs, LinearProjection},
    math::{principal_axes::compute_principal_axes, random::Rng},
};

/// CCA takes time cubic in a view's width, so a wider view is first reduced to this many directions of high variance.
const MAX_CCA_WIDTH: usize = 256;

/// Fits linear CCA to the first of the standardised `fitted[view][row, feature]`, and returns at most `output_size`
/// pairs of variates of `test`, each `[row, variate]`.
pub(super) fn fit_linear_cca(
    fitted: [ArrayView2<f32>; 2],
    test: [ArrayView2<f32>; 2],
    output_size: usize,
    rng: &mut Rng,
) -> [Array2<f64>; 2] {
    let width = fitted[0].ncols().max(fitted[1].ncols()).min(MAX_CCA_WIDTH);
    let row_count = fitted[0].nrows().min(LinearProjection::get_max_example_count(width));
    let [[fitted_a, test_a], [fitted_b, test_b]] = [0, 1].map(|view| {
        let rows = [fitted[view].slice_move(s![..row_count, ..]), test[view]];
        let basis = (rows[0].ncols() > MAX_CCA_WIDTH).then(|| compute_principal_axes(rows[0], MAX_CCA_WIDTH, 1, rng));
        let convert_rows = |rows: ArrayView2<f32>| match &basis {
            Some(basis) => basis.t().dot(&rows.t()).mapv(f64::from),
            None => rows.t().mapv(f64::from),
        };
        rows.map(convert_rows)
    });
    let [cca, _] = LinearProjection::fit_cca_and_pca([fitted_a, fitted_b], output_size);
    let variates = cca.project_views([test_a.view(), test_b.view()], output_size.min(cca.max_pair_count));
    [0, 1].map(|view| variates.index_axis(Axis(0), view).t().to_owned())
}

/// Scores the model's `embeddings` and linear CCA's `baseline`, each `[view][test row, output]`. The other arguments
/// are as in [`HeldOutOutputs`].
pub(super) fn score_embeddings(
    embeddings: [Array2<f64>; 2],
    baseline: [Array2<f64>; 2],
    block_length: usize,
    is_series: bool,
    rng: &mut Rng,
) -> Scores {
    let [model_test, baseline_test] = [&embeddings, &baseline].map(|views| HeldOutOutputs {
        outputs: views.each_ref().map(|view| view.t()),
        block_length,
        is_series,
    });
    let [correlations, baseline_correlations] = [&embeddings, &baseline].map(compute_output_correlations);
    let [best, baseline_best] =
        [&correlations, &baseline_correlations].map(|values| values.iter().copied().fold(-1.0, f64::max));
    let (row_count, output_size) = embeddings[0].dim();

    let shared_output_count = model_test.count_shared_outputs(rng);
    let (verdict, finding) = match shared_output_count {
        None => (Verdict::Untested, "There are too few test rows to tell whether the views share a signal".into()),
        Some(0) if baseline_test.count_shared_outputs(rng) > Some(0) => {
            (Verdict::NoSharedSignal, "The network found no shared signal, but linear CCA did".into())
        }
        Some(0) if model_test.is_autocorrelated() => (
            Verdict::NoSharedSignal,
            "No shared signal was found. The rows form a series, and the views' changes from row to row are unrelated, \
             so any correlation may be spurious. If the rows are independent samples in sorted order, shuffle them"
                .into(),
        ),
        Some(0) => (Verdict::NoSharedSignal, "No shared signal was found: shuffled rows agree as well".into()),
        Some(count) => (Verdict::SharedSignal, format!("The views share a signal, in {count} of {output_size} outputs")),
    };
    Scores {
        summary: format!(
            "{finding}. On {row_count} test rows, the highest correlation is {best:.3}, against {baseline_best:.3} for \
             linear CCA."
        ),
        correlations,
        baselines: vec![Baseline { name: "linear CCA".into(), correlations: baseline_correlations }],
        verdict,
        shared_output_count: shared_output_count.unwrap_or(0),
    }
}
