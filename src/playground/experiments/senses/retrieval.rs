//! CLIP-style pairing of the halves of a digit, and the retrieval of a right half from a left half.

use std::rc::Rc;

use ndarray::{Array3, ArrayView3, Axis, aview1, s, stack};

use super::{
    experiment::{Baselines, SensesExperiment},
    input_views::{draw_halves, get_shown_index},
    source::DataSource,
};
use crate::{
    datasets::table::format_thousands,
    error::Result,
    evaluation::{Retrieval, ViewAgreement},
    model::TrainingConfig,
    objectives::{LossName, Objective},
    playground::{
        evaluation_set::Evaluation,
        experiment::{Dashboard, Metrics},
        params::{Choice, Column, Param, Values, define_parameters},
        views::{Gallery, Panel, ReferenceMetric, Table, Tile, View},
    },
};

/// The key of the parameter that chooses between Imax and CLIP.
pub const OBJECTIVE_KEY: &str = "objective";
const MAX_RANKS: [usize; 2] = [1, MATCH_COUNT];
const RECALL_KEYS: [&str; 2] = ["recallAt1", "recallAt10"];
const MATCH_COUNT: usize = 10;

/// The objective on the halves of digits.
#[derive(Clone, Copy, PartialEq)]
pub enum PairingObjective {
    Imax,
    Clip,
}

impl Choice for PairingObjective {
    const OPTIONS: &[(Self, &str, &str)] = &[(Self::Imax, "imax", "Imax"), (Self::Clip, "clip", "CLIP")];
}

define_parameters! {
    pub struct PairingParams {
        objective: PairingObjective = restrict_to_digits(Param::choice(OBJECTIVE_KEY, "Objective", PairingObjective::Imax))
            .with_help("Imax makes the two halves' features correlate. CLIP picks each half's partner from the batch."),
        temperature: f64 = restrict_to_digits(Param::number("temperature", "Temperature", 0.2, 0.01..=2.0))
            .with_help("Divides the cosine similarities. A lower one concentrates the loss on the closest wrong halves.")
            .with_log_scale()
            .shown_when(OBJECTIVE_KEY, [PairingObjective::Clip]),
    }
}

fn restrict_to_digits(param: Param) -> Param {
    param.shown_when("source", ["digits"]).shown_when_file_loaded(false)
}

impl PairingParams {
    /// If CLIP is chosen and `source` is the digits, makes it the objective of `config`, and returns it.
    pub async fn apply_clip_objective(
        &self,
        source: &DataSource,
        config: &mut TrainingConfig,
    ) -> Result<Option<Rc<dyn Objective>>> {
        if self.objective != PairingObjective::Clip || !matches!(source, DataSource::Digits) {
            return Ok(None);
        }
        let text = LossName::Clip.override_constants(&[("temperature", &self.temperature)]);
        config.set_last_objective_to_formula(&text).await?;
        Ok(Some(config.stages[0].objective.clone()))
    }
}

/// Returns the metrics of a run whose objective is `clip`. Its score is the recall at 10.
pub fn compute_clip_metrics(experiment: &SensesExperiment, clip: &dyn Objective, evaluation: &Evaluation) -> Metrics {
    let Evaluation { training, held_out, .. } = evaluation;
    let recalls = Retrieval::new(held_out.outputs.view()).compute_recalls(MAX_RANKS);
    // Recall depends on the number of candidates.
    let training_outputs = training.outputs.slice(s![.., .., ..held_out.outputs.dim().2]);
    let [training_recall] = Retrieval::new(training_outputs).compute_recalls([MATCH_COUNT]);
    let mut metrics = Metrics::from([
        ("objective".into(), experiment.context.compute_objective(clip, held_out)),
        ("trainingObjective".into(), experiment.context.compute_objective(clip, training)),
        ("score".into(), recalls[1]),
        ("trainingScore".into(), training_recall),
        ("agreement".into(), ViewAgreement::new(training.outputs.view(), held_out.outputs.view()).compute_score()),
    ]);
    metrics.extend(RECALL_KEYS.map(String::from).into_iter().zip(recalls));
    metrics
}

/// Returns the recalls of a network that Imax has trained.
pub fn compute_imax_recalls(Evaluation { training, held_out, .. }: &Evaluation) -> Metrics {
    let recalls =
        create_canonical_retrieval(training.outputs.view(), held_out.outputs.view()).compute_recalls(MAX_RANKS);
    RECALL_KEYS.map(String::from).into_iter().zip(recalls).collect()
}

/// Retrieves among `held_out` by its canonical variates, each weighted by its correlation in `training`. Both are
/// `[view, feature, example]`.
fn create_canonical_retrieval(training: ArrayView3<f64>, held_out: ArrayView3<f64>) -> Retrieval {
    let correlations = ViewAgreement::new(training, training).compute_correlations();
    let [a, b] = ViewAgreement::new(training, held_out).variates;
    let variates: Array3<f64> = stack![Axis(0), a, b];
    Retrieval::new((variates * aview1(&correlations).insert_axis(Axis(1))).view())
}

/// Builds the results column of a run whose objective is CLIP.
pub fn build_clip_dashboard(
    experiment: &SensesExperiment,
    evaluation: &Evaluation,
    metrics: &Metrics,
    baselines: &Baselines,
) -> Dashboard {
    let [training, held_out] = &baselines.cca.features;
    let cca = create_canonical_retrieval(training.view(), held_out.view());
    let cca_recalls = cca.compute_recalls(MAX_RANKS);
    let candidate_count = experiment.evaluated_examples.len();
    let chance_recalls = MAX_RANKS.map(|rank| rank as f64 / candidate_count as f64);
    let methods =
        [("CLIP", RECALL_KEYS.map(|key| metrics[key])), ("Linear CCA", cca_recalls), ("Chance", chance_recalls)];
    let table = Table::from_scores(&["Method", "Recall at 1", "Recall at 10"], methods);
    let network = Retrieval::new(evaluation.held_out.outputs.view());
    let information = experiment.context.compute_objective(&experiment.params.to_objective(), &evaluation.held_out);
    Dashboard {
        objective_label: "Minus the loss",
        score_label: "Held-out recall at 10",
        supervision_note: "No labels are used, only which halves came from one digit.",
        reference_metrics: vec![
            ReferenceMetric { label: "Chance", value: chance_recalls[1], help: "Ten right halves picked at random." },
            ReferenceMetric {
                label: "Linear CCA",
                value: cca_recalls[1],
                help: "Retrieval by as many linear features, each weighted by its correlation.",
            },
        ],
        formula_values: baselines
            .list_formula_values()
            .into_iter()
            .chain([("objective".into(), information)])
            .collect(),
        warning: (experiment.params.feature_count == 1)
            .then(|| "CLIP compares directions, so it needs more than one feature.".into()),
        panels: vec![
            build_match_panel(experiment, "matches", "Best right halves by CLIP", &network),
            build_match_panel(experiment, "linearMatches", "Best right halves by linear CCA", &cca),
            Panel::new(
                "recall",
                Column::Results,
                format!("Retrieval among {} held-out halves", format_thousands(candidate_count)),
                View::Table(table),
            ),
        ],
    }
}

/// Joins the shown left half to each of its best matches.
fn build_match_panel(experiment: &SensesExperiment, id: &'static str, title: &str, retrieval: &Retrieval) -> Panel {
    let query_index = get_shown_index(experiment);
    let build_tile = |index: usize| Tile {
        raster: draw_halves(experiment, [query_index, index]),
        is_selected: index == query_index,
        values: Values::new(),
    };
    let tiles = retrieval.find_matches(query_index, MATCH_COUNT).into_iter().map(build_tile).collect();
    let rank = retrieval.compute_rank(query_index);
    Panel::new(id, Column::Results, title, View::Gallery(Gallery { tiles, column_count: MATCH_COUNT, row_count: 1 }))
        .with_caption(format!("Each beside the chosen left half, best first. Its own has rank {rank}."))
}
