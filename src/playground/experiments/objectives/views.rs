//! The panels of each trial, and the charts that compare the trials.

use super::{
    components::COMPONENTS,
    evaluation::Evaluation,
    keys::{FORMULA_SLOT, LOSS_KEYS, PROBE_KEYS, RANK_KEYS, SlotKeys, TERMS_KEYS, format_term_key, list_slot_keys},
    params::TrialSpec,
    trial_setup::FORMULA_KEY,
};
use crate::playground::{
    experiment::{Dashboard, MetricChart, MetricLine},
    experiments::common::images::image_set::ImageSet,
    params::Column,
    views::{
        Axis, ColourRole, FormulaView, Grade, LaneView, Panel, Plot, ProjectionView, ReferenceMetric, SeriesStyle, View,
    },
};

const LANE_IDS: SlotKeys = list_slot_keys!("lane");
const EMBEDDING_IDS: SlotKeys = list_slot_keys!("embedding");
const SPECTRUM_IDS: SlotKeys = list_slot_keys!("spectrum");
/// The spectrum shows this many largest eigenvalues.
const MAX_EIGENVALUE_COUNT: usize = 32;
/// Smaller eigenvalues are plotted at this value.
const MIN_EIGENVALUE: f64 = 1e-6;
/// A smaller effective rank is named a dimensional collapse, if the trial has at least twice as many outputs.
const MIN_EFFECTIVE_RANK: f64 = 2.5;
/// A point at the distance r from the centre is drawn at `tanh(PROJECTION_ZOOM * r)`, so that none is out of view.
const PROJECTION_ZOOM: f32 = 2.0;
const MAX_THUMBNAIL_COUNT: usize = 120;

/// The accuracies with which each trial's probe is compared.
pub struct Baselines {
    pub pixels: f64,
    /// For each trial, with its initial weights.
    pub untrained: Vec<f64>,
    pub chance: f64,
}

/// A race at one step.
pub struct RaceState<'a> {
    pub trials: Vec<(&'a TrialSpec, &'a Evaluation)>,
    pub images: &'a ImageSet,
    /// `None` without labels.
    pub baselines: Option<&'a Baselines>,
    /// Of the user's formula, in an exercise.
    pub grade: Option<Grade>,
    pub step: usize,
}

impl Baselines {
    fn list_metrics(&self, untrained: f64) -> Vec<ReferenceMetric> {
        vec![
            ReferenceMetric { label: "Pixels", value: self.pixels, help: "The same probe on the raw pixels." },
            ReferenceMetric { label: "Untrained", value: untrained, help: "The same probe with the initial weights." },
            ReferenceMetric { label: "Chance", value: self.chance, help: "Always answering the most frequent label." },
        ]
    }
}

impl RaceState<'_> {
    /// Returns `get_value(trial index)` for the user's formula if there is one, and otherwise its mean over the trials.
    pub fn average_scored_trials(&self, get_value: impl Fn(usize) -> f64) -> f64 {
        let indices = if self.has_formula() { self.trials.len() - 1 } else { 0 }..self.trials.len();
        indices.clone().map(get_value).sum::<f64>() / indices.len() as f64
    }

    fn has_formula(&self) -> bool {
        self.trials.last().is_some_and(|(spec, _)| spec.slot == FORMULA_SLOT)
    }

    pub fn build_dashboard(&self) -> Dashboard {
        let list_baselines = |baselines: &Baselines| {
            baselines.list_metrics(self.average_scored_trials(|index| baselines.untrained[index]))
        };
        Dashboard {
            objective_label: if self.has_formula() { "Minus your loss" } else { "Minus the mean loss" },
            score_label: match (self.baselines.is_some(), self.has_formula()) {
                (true, true) => "Linear probe of your formula",
                (true, false) => "Linear probe, mean of the lanes",
                (false, true) => "Effective rank of your formula",
                (false, false) => "Effective rank, mean of the lanes",
            },
            supervision_note: match self.baselines {
                Some(_) => "Labels only fit the probe and choose the plane drawn.",
                None => "With no labels, the score shows a collapse, but not whether the embedding is useful.",
            },
            reference_metrics: self.baselines.map(list_baselines).unwrap_or_default(),
            panels: (0..self.trials.len()).flat_map(|index| self.build_trial_panels(index)).collect(),
            ..Dashboard::default()
        }
    }

    /// Returns the chart of each trial's terms, and those of all trials' probes and ranks.
    pub fn list_charts(&self) -> Vec<MetricChart> {
        let create_chart =
            |id, title, y_axis, lines| MetricChart { id, title, y_axis, transform: |value| value, lines };
        let list_trial_lines = |keys: SlotKeys| {
            Vec::from_iter(self.trials.iter().map(|(spec, _)| MetricLine {
                metric_key: keys[spec.slot].into(),
                label: spec.title.clone(),
                colour: ColourRole::Category(spec.slot),
            }))
        };
        let mut charts = Vec::from_iter(self.trials.iter().map(|&(spec, evaluation)| {
            create_chart(
                TERMS_KEYS[spec.slot],
                "Terms of the loss",
                Axis::new("Value"),
                list_term_lines(spec, evaluation),
            )
        }));
        if self.baselines.is_some() {
            let y_axis = Axis::with_range("Held-out accuracy", 0.0, 1.0);
            charts.push(create_chart("probes", "Linear probe", y_axis, list_trial_lines(PROBE_KEYS)));
        }
        let y_axis = Axis::with_range("Dimensions", 0.0, 10.0);
        charts.push(create_chart("ranks", "Effective rank", y_axis, list_trial_lines(RANK_KEYS)));
        charts
    }

    fn build_trial_panels(&self, index: usize) -> [Panel; 4] {
        let (spec @ &TrialSpec { slot, method, .. }, evaluation) = self.trials[index];
        let components =
            COMPONENTS.iter().filter(|component| method.is_some_and(|method| component.methods.contains(&method)));
        let lane = LaneView {
            category: slot,
            control_keys: components.map(|component| component.keys[slot]).collect(),
            panel_ids: [EMBEDDING_IDS, SPECTRUM_IDS, TERMS_KEYS, LOSS_KEYS].map(|ids| ids[slot]).into(),
            accuracy: evaluation.probe_accuracy.map(|value| ReferenceMetric {
                label: "Probe",
                value,
                help: "The held-out accuracy of a logistic regression on the embeddings of up to 100 labelled images.",
            }),
            baselines: self.baselines.map(|all| all.list_metrics(all.untrained[index])).unwrap_or_default(),
            effective_rank: ReferenceMetric {
                label: "Effective rank",
                value: evaluation.compute_effective_rank(),
                help: "How many directions share the variance: the exponential of the entropy of the spectrum.",
            },
            grade: self.grade.clone().filter(|_| slot == FORMULA_SLOT),
        };
        let projection = View::Projection(self.build_projection(spec, evaluation));
        [
            Panel::new(LANE_IDS[slot], Column::Results, &spec.title, View::Lane(lane)),
            Panel::new(EMBEDDING_IDS[slot], Column::Results, "Embedding", projection),
            build_spectrum_panel(slot, evaluation),
            build_formula_panel(spec),
        ]
    }

    fn build_projection(&self, spec: &TrialSpec, evaluation: &Evaluation) -> ProjectionView {
        let images = self.images;
        let points: &[[f32; 2]] = evaluation.points.as_chunks().0;
        let shown = &images.split_positions(2 * points.len()).1;
        let compress_point = |&[x, y]: &[f32; 2]| {
            let distance = x.hypot(y).max(1e-6);
            [x, y].map(|coordinate| coordinate / distance * (PROJECTION_ZOOM * distance).tanh())
        };
        let has_low_rank = evaluation.compute_effective_rank() < MIN_EFFECTIVE_RANK
            && spec.setup.output_size as f64 >= 2.0 * MIN_EFFECTIVE_RANK;
        ProjectionView {
            positions: points.iter().flat_map(compress_point).collect(),
            classes: shown
                .iter()
                .map(|&position| images.classes[position].unwrap_or(images.class_names.len()))
                .collect(),
            class_names: images.class_names.clone(),
            thumbnails: (self.baselines.is_none())
                .then(|| images.build_thumbnails(images.gather_images(&shown[..shown.len().min(MAX_THUMBNAIL_COUNT)]))),
            diagnosis: match self.step {
                0 => "",
                _ if evaluation.is_point() => "Complete collapse",
                _ if has_low_rank => "Dimensional collapse",
                _ => "",
            },
        }
    }
}

/// Charts the named terms, or the loss if it has none.
fn list_term_lines(spec: &TrialSpec, evaluation: &Evaluation) -> Vec<MetricLine> {
    let mut lines = Vec::from_iter(evaluation.terms.iter().enumerate().map(|(index, (name, _))| MetricLine {
        metric_key: format_term_key(spec.slot, name),
        label: name.clone(),
        colour: ColourRole::Category(index),
    }));
    if lines.is_empty() {
        let metric_key = LOSS_KEYS[spec.slot].into();
        lines.push(MetricLine { metric_key, label: "loss".into(), colour: ColourRole::Category(0) });
    }
    lines
}

fn build_spectrum_panel(slot: usize, evaluation: &Evaluation) -> Panel {
    let eigenvalues = evaluation.eigenvalues.iter().take(MAX_EIGENVALUE_COUNT);
    let points = (1..).zip(eigenvalues).map(|(rank, value)| (f64::from(rank), value.max(MIN_EIGENVALUE).log10()));
    let x_axis = Axis::with_range("Direction", 0.0, MAX_EIGENVALUE_COUNT as f64);
    let plot = Plot::new(x_axis, Axis::with_range("log₁₀ λ", MIN_EIGENVALUE.log10(), 0.0)).with_series(
        "",
        SeriesStyle::Line,
        ColourRole::Category(slot),
        points,
    );
    Panel::new(SPECTRUM_IDS[slot], Column::Results, "Eigenvalue spectrum", View::Plot(plot))
}

fn build_formula_panel(&TrialSpec { slot, method, ref setup, .. }: &TrialSpec) -> Panel {
    let view = FormulaView::new(&setup.formula).with_edit_action(FORMULA_KEY, &setup.list_option_values());
    let caption = method.map(|method| format!("From {}. Departures: {}", method.get_source(), method.get_departures()));
    Panel::new(LOSS_KEYS[slot], Column::Results, "Loss", View::Formula(view)).with_caption(caption.unwrap_or_default())
}
