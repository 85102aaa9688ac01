//! Accuracy as a function of the prior's strength κ, from extra levels trained on the same sequence.

use super::scoring::{HeldOutSequences, LevelOutputs, Target};
use crate::{
    hierarchy::SymbolLevel,
    math::random::{Purpose, create_rng},
    playground::{
        params::Column,
        views::{Axis, ColourRole, Panel, Plot, SeriesStyle, View},
    },
};

const KAPPAS: [f64; 9] = [0.0, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0];
/// Random initialisations for each κ.
const RESTART_COUNT: usize = 3;
/// A level has converged once an iteration changes no emission probability by this much.
const CONVERGENCE_TOLERANCE: f32 = 1e-4;

/// The sweep is trained only when a dashboard needs it, so a run without dashboards does not pay for it.
#[derive(Default)]
pub struct KappaSweep {
    /// `[kappa, restart]`, or empty before the first call of [`Self::train_until`]. A converged level is `None`.
    levels: Vec<Option<SymbolLevel>>,
    /// The held-out accuracy of each of `levels`.
    accuracies: Vec<f64>,
    completed_iteration_count: usize,
}

impl KappaSweep {
    /// Trains variants of `base_level` until each has converged or had `iteration_count` EM iterations, and scores them.
    pub fn train_until(
        &mut self,
        iteration_count: usize,
        base_level: &SymbolLevel,
        held_out: &HeldOutSequences,
        seed: u32,
    ) {
        if self.levels.is_empty() {
            for kappa in KAPPAS {
                let rngs = (0..RESTART_COUNT).map(|restart_index| create_rng(seed, Purpose::Display, restart_index));
                self.levels.extend(rngs.map(|rng| Some(base_level.reinitialise_with_kappa(kappa, rng))));
            }
            self.accuracies = vec![0.0; self.levels.len()];
        } else if iteration_count == self.completed_iteration_count {
            return;
        }
        for (entry, accuracy) in self.levels.iter_mut().zip(&mut self.accuracies) {
            let Some(level) = entry else { continue };
            let has_converged = (self.completed_iteration_count..iteration_count)
                .any(|_| run_em_iteration(level) < CONVERGENCE_TOLERANCE);
            let outputs = LevelOutputs::infer(level, &held_out.symbols);
            *accuracy = held_out.compute_accuracy(&outputs.symbols, Target::SubAutomaton);
            entry.take_if(|_| has_converged);
        }
        self.completed_iteration_count = iteration_count;
    }

    /// Plots the accuracies below a line at `bayes_accuracy`, with a marker at the run's own `kappa`.
    pub fn build_panel(&self, kappa: f64, bayes_accuracy: f64) -> Panel {
        let points = self.accuracies.iter().enumerate().map(|(index, &value)| ((index / RESTART_COUNT) as f64, value));
        let means = self.accuracies.chunks(RESTART_COUNT).map(|runs| runs.iter().sum::<f64>() / RESTART_COUNT as f64);
        let bayes_line = [(0.0, bayes_accuracy), (KAPPAS.len() as f64 - 1.0, bayes_accuracy)];
        let plot = Plot::new(Axis::with_categories("Inertia κ", KAPPAS), Axis::with_range("Accuracy", 0.4, 1.0))
            .with_series("True automaton", SeriesStyle::Dashed, ColourRole::Reference, bayes_line)
            .with_series(format!("{RESTART_COUNT} restarts"), SeriesStyle::Dots, ColourRole::Muted, points)
            .with_series("Their mean", SeriesStyle::Line, ColourRole::Accent, (0..).map(f64::from).zip(means))
            .with_marker(interpolate_kappa_index(kappa), "this run");
        Panel::new("sweep", Column::Results, "Accuracy against the prior's strength", View::Plot(plot))
    }
}

/// Runs one iteration, and returns the largest change of an emission probability.
fn run_em_iteration(level: &mut SymbolLevel) -> f32 {
    let previous = level.hmm.emission_probabilities.values.clone();
    level.run_em_iteration();
    let changes = previous.iter().zip(&level.hmm.emission_probabilities.values).map(|(old, new)| (new - old).abs());
    changes.fold(0.0, f32::max)
}

/// Returns the fractional index of `kappa` in [`KAPPAS`], by linear interpolation.
fn interpolate_kappa_index(kappa: f64) -> f64 {
    KAPPAS.array_windows().map(|[low, high]| ((kappa - low) / (high - low)).clamp(0.0, 1.0)).sum()
}
