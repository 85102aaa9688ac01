//! Metrics recorded at evenly spaced steps, and their charts.

use std::{num::NonZeroUsize, ops::Range};

use serde::{Deserialize, Serialize};

use crate::playground::{
    experiment::{MetricChart, MetricLine, Metrics, ScheduleStage},
    params::Column,
    views::{Axis, ColourRole, Panel, Plot, SeriesStyle, View},
};

/// Beyond this many points, every other one is dropped and the interval doubles.
const MAX_POINT_COUNT: usize = 400;

/// The recorded metrics of a run. The field names are part of the saved-run format.
#[derive(Clone, Serialize, Deserialize)]
pub struct History {
    /// Steps between points.
    interval: NonZeroUsize,
    points: Vec<Metrics>,
}

impl History {
    /// Creates an empty history that will record about `point_count` points in `total_steps` steps.
    pub fn new(total_steps: usize, point_count: usize) -> Self {
        let interval = NonZeroUsize::new(total_steps.div_ceil(point_count)).unwrap_or(NonZeroUsize::MIN);
        Self { interval, points: Vec::new() }
    }

    /// Returns the first step after `step` at which a point is recorded.
    pub fn get_next_record_step(&self, step: usize) -> usize {
        (step + 1).next_multiple_of(self.interval.get())
    }

    /// Appends `metrics`, which include the key `step`.
    pub fn record_point(&mut self, metrics: Metrics) {
        self.points.push(metrics);
        if self.points.len() > MAX_POINT_COUNT {
            self.points = self.points.drain(..).step_by(2).collect();
            self.interval = self.interval.saturating_add(self.interval.get());
        }
    }

    /// Iterates over the recorded points and then `current`, which replaces a point of the same step.
    pub fn iter_points<'a>(&'a self, current: &'a Metrics) -> impl Iterator<Item = &'a Metrics> {
        self.points.iter().filter(|point| point.get("step") != current.get("step")).chain([current])
    }

    /// Returns `(step, value)` for each point that has the metric `key`.
    fn collect_series(&self, current: &Metrics, key: &str) -> Vec<(f64, f64)> {
        self.iter_points(current).filter_map(|point| Some((*point.get("step")?, *point.get(key)?))).collect()
    }

    /// Plots one of an experiment's own charts, up to the `current` metrics.
    pub fn build_metric_panel(&self, current: &Metrics, schedule: &[ScheduleStage], chart: MetricChart) -> Panel {
        let mut plot = Plot::new(create_step_axis(schedule), chart.y_axis);
        for MetricLine { metric_key, label, colour } in chart.lines {
            let series = self.collect_series(current, &metric_key);
            let points = series.into_iter().map(|(step, value)| (step, (chart.transform)(value)));
            plot = plot.with_series(label, SeriesStyle::Line, colour, points);
        }
        Panel::new(chart.id, Column::Results, chart.title, View::Plot(plot))
    }

    /// Plots the objective and the score, up to the `current` metrics.
    pub fn build_learning_curve_panels(
        &self,
        current: &Metrics,
        schedule: &[ScheduleStage],
        objective_label: &str,
    ) -> [Panel; 2] {
        let build_plot = |y_axis: Axis, held_out_key: &str, training_key: &str| {
            let mut plot = Plot::new(create_step_axis(schedule), y_axis)
                .with_series(
                    "Training",
                    SeriesStyle::Dashed,
                    ColourRole::Muted,
                    self.collect_series(current, training_key),
                )
                .with_series(
                    "Held out",
                    SeriesStyle::Line,
                    ColourRole::Accent,
                    self.collect_series(current, held_out_key),
                );
            plot.series.retain(|series| !series.x.is_empty());
            iter_stage_ranges(schedule)
                .skip(1)
                .fold(plot, |plot, (name, steps)| plot.with_marker(steps.start as f64, name))
        };
        let mut objective_plot =
            build_plot(Axis::with_range(objective_label, 0.0, 0.5), "objective", "trainingObjective");
        for (name, steps) in iter_stage_ranges(schedule) {
            let mut points = self.collect_series(current, "stageObjective");
            points.retain(|(step, _)| steps.contains(&(*step as usize)));
            if !points.is_empty() {
                objective_plot =
                    objective_plot.with_series(name, SeriesStyle::SecondaryAxis, ColourRole::Category(1), points);
            }
        }
        let score_plot = build_plot(Axis::with_range("Score", 0.0, 1.0), "score", "trainingScore");
        [
            Panel::new("objective", Column::Results, "Objective", View::History(objective_plot)).with_half_width(),
            Panel::new("score", Column::Results, "Score", View::History(score_plot)).with_half_width(),
        ]
    }
}

fn create_step_axis(schedule: &[ScheduleStage]) -> Axis {
    Axis::with_range("Step", 0.0, count_total_steps(schedule) as f64)
}

/// Returns the number of steps in all stages.
pub fn count_total_steps(schedule: &[ScheduleStage]) -> usize {
    schedule.iter().map(|stage| stage.step_count).sum()
}

/// Iterates over each stage's name and range of steps.
pub fn iter_stage_ranges(schedule: &[ScheduleStage]) -> impl Iterator<Item = (&'static str, Range<usize>)> {
    schedule.iter().scan(0, |end, stage| {
        let start = std::mem::replace(end, *end + stage.step_count);
        Some((stage.name, start..*end))
    })
}
