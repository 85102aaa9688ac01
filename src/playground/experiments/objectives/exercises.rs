//! The graded exercises: a formula that collapses, and the criteria that the student's correction must meet.

use super::{evaluation::Evaluation, trial_setup::FORMULA_KEY};
use crate::playground::{
    params::{Choice, Preset},
    views::{Criterion, Grade},
};

const MIN_EFFECTIVE_RANK: f64 = 4.0;

/// The options of the parameter `exercise`. Each but the first is also the name of a preset.
#[derive(Clone, Copy, PartialEq)]
pub enum Exercise {
    None,
    Repulsion,
    Decorrelation,
    Asymmetry,
}

impl Choice for Exercise {
    const OPTIONS: &[(Self, &str, &str)] = &[
        (Self::None, "none", "None"),
        (Self::Repulsion, "repulsion", "Exercise 1: stop the collapse"),
        (Self::Decorrelation, "decorrelation", "Exercise 2: use every dimension"),
        (Self::Asymmetry, "asymmetry", "Exercise 3: add no term"),
    ];
}

struct Definition {
    task: &'static str,
    starting_formula: &'static str,
    has_predictor: bool,
    step_count: i32,
}

impl Exercise {
    fn get_definition(self) -> Option<Definition> {
        match self {
            Self::None => None,
            Self::Repulsion => Some(Definition {
                task: "Stop the collapse with one more term.",
                starting_formula: "\
# Each row of u and v is one image, at unit length.
u = normalize(a)
v = normalize(b)
attraction = mean(sum((u - v) ** 2, axis=1))
# Add a term that is large when different images are close.
attraction
",
                has_predictor: false,
                step_count: 250,
            }),
            Self::Decorrelation => Some(Definition {
                task: "Every output varies, but all say the same. Add a term that makes them differ.",
                starting_formula: "\
# c[i, j] is the correlation of output i of one view with output j of the other.
c = corr(a, b)
invariance = mean((1 - diag(c)) ** 2)
# Add a term that is large when different outputs are correlated.
invariance
",
                has_predictor: false,
                step_count: 400,
            }),
            Self::Asymmetry => Some(Definition {
                task: "Stop the collapse without changing the value of the loss.",
                starting_formula: "\
# p_a is a small network's prediction of b from a, and p_b the reverse.
a_to_b = -mean(cosine_similarity(p_a, b))
b_to_a = -mean(cosine_similarity(p_b, a))
(a_to_b + b_to_a) / 2
",
                has_predictor: true,
                step_count: 400,
            }),
        }
    }

    /// Grades the `evaluation` of the user's formula. It passes only once its schedule `is_finished`. `pixels_accuracy` is
    /// that of the probe on raw pixels, which unlabelled images do not have.
    pub fn grade_trial(
        self,
        evaluation: &Evaluation,
        pixels_accuracy: Option<f64>,
        is_finished: bool,
    ) -> Option<Grade> {
        let task = self.get_definition()?.task;
        let probe_criterion =
            evaluation.probe_accuracy.zip(pixels_accuracy).map(|(accuracy, pixels_accuracy)| Criterion {
                text: format!("Probe above that of raw pixels, {pixels_accuracy:.3}"),
                is_met: accuracy > pixels_accuracy,
            });
        let criteria = [
            Criterion {
                text: format!("Effective rank at least {MIN_EFFECTIVE_RANK}"),
                is_met: evaluation.compute_effective_rank() >= MIN_EFFECTIVE_RANK,
            },
            Criterion { text: "No complete collapse".into(), is_met: !evaluation.is_point() },
            Criterion { text: "Trained to the end".into(), is_met: is_finished },
        ];
        Some(Grade { task, criteria: probe_criterion.into_iter().chain(criteria).collect() })
    }
}

/// Yields the preset that starts each exercise.
pub fn create_exercise_presets() -> impl Iterator<Item = Preset> {
    Exercise::OPTIONS.iter().filter_map(|&(exercise, key, label)| {
        let definition = exercise.get_definition()?;
        let preset = Preset::new(key, label, "Edit the formula, and train it until it passes.")
            .with_value("exercise", exercise)
            .with_value(FORMULA_KEY, definition.starting_formula)
            .with_value("predictor", definition.has_predictor)
            .with_value("steps", definition.step_count);
        Some(preset)
    })
}
