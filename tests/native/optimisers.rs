//! The optimisers on problems with known solutions, and the trainer's handling of their state.

use std::{cell::Cell, rc::Rc};

use coherence_playground::{
    backend::BackendChoice,
    math::random::{Purpose, create_rng},
    model::{Trainer, TrainingConfig},
    network::{
        Activation, Architecture, Optimiser, Stage,
        optimisers::{
            EvaluatedPoint, OptimiserState, ValueAndGradient,
            adam::{AdamState, AdamStep},
            conjugate_gradients::ConjugateGradientsState,
            lbfgs::LbfgsState,
        },
    },
    objectives::{BatchContext, Objective, ObjectiveOutput, Weights},
};
use ndarray::{Array1, Array2, Array3, ArrayView3, array};
use pollster::block_on;

use crate::support::assert_close;

const ADAM: Optimiser = Optimiser::Adam { learning_rate: 0.1, batch_size: 2 };

/// The negated Rosenbrock function, whose maximum is at (1, 1). It returns NaN for `|x| > 2`.
fn evaluate_rosenbrock(weights: Array1<f64>) -> EvaluatedPoint {
    let (x, y) = (weights[0], weights[1]);
    let value = if x.abs() > 2.0 { f64::NAN } else { -(1.0 - x).powi(2) - 100.0 * (y - x * x).powi(2) };
    let gradient = array![2.0 * (1.0 - x) + 400.0 * x * (y - x * x), -200.0 * (y - x * x)];
    EvaluatedPoint { weights, objective: ValueAndGradient { value, gradient } }
}

/// Minus half the squared distance of the outputs from 1/3, which no f32 equals.
#[derive(Default)]
struct QuadraticObjective {
    evaluation_count: Cell<usize>,
}

impl Objective for QuadraticObjective {
    fn evaluate_batch(&self, outputs: ArrayView3<f64>, _: Weights, _: &BatchContext) -> ObjectiveOutput {
        self.evaluation_count.update(|count| count + 1);
        let residuals = 1.0 / 3.0 - &outputs;
        ObjectiveOutput::new(-0.5 * residuals.pow2().sum(), residuals)
    }
}

/// Creates a trainer of one linear unit, with one weight and a bias, on two examples.
fn create_trainer(optimiser: Optimiser, objective: Rc<QuadraticObjective>) -> Trainer {
    let architecture = Architecture {
        module_count: 1,
        has_shared_weights: true,
        layer_sizes: vec![1, 1],
        activation: Activation::Tanh,
    };
    let stage =
        Stage { name: "", step_count: 1000, objective, optimiser, example_range: 0..2, is_network_frozen: false };
    let training_set = Array3::from_shape_vec((2, 1, 1), vec![1.0, -2.0]).unwrap().into_shared();
    block_on(Trainer::new(TrainingConfig::new(architecture, vec![stage]), training_set, 1, BackendChoice::Cpu))
}

#[test]
fn line_search_optimisers_maximise_rosenbrock_monotonically() {
    for use_lbfgs in [false, true] {
        let mut lbfgs = LbfgsState::default();
        let mut conjugate_gradients = ConjugateGradientsState::default();
        let mut objective_fn = async |weights| Ok(evaluate_rosenbrock(weights));
        let mut point = evaluate_rosenbrock(array![-1.2, 1.0]);
        for _ in 0..100 {
            let result = if use_lbfgs {
                block_on(lbfgs.run_step(&mut objective_fn, &point))
            } else {
                block_on(conjugate_gradients.run_step(&mut objective_fn, &point))
            };
            if let Some(next) = result.unwrap() {
                assert!(next.objective.value > point.objective.value);
                point = next;
            }
        }
        assert_close(&point.weights, &[1.0, 1.0], 1e-5);
    }
}

#[test]
fn skips_line_searches_after_convergence_until_the_weights_change() {
    for optimiser in [Optimiser::ConjugateGradients, Optimiser::Lbfgs] {
        let objective = Rc::new(QuadraticObjective::default());
        let mut trainer = create_trainer(optimiser, objective.clone());
        for _ in 0..2 {
            block_on(trainer.train_steps(50)).unwrap();
            assert_close(trainer.weights().network, &[0.0, 1.0 / 3.0], 1e-6);
            let evaluation_count = objective.evaluation_count.get();
            block_on(trainer.train_steps(50)).unwrap();
            assert_eq!(objective.evaluation_count.get(), evaluation_count);
            trainer.update_weights(|network, _| network.fill(5.0));
        }
        assert_eq!(trainer.step(), 200);
    }
}

#[test]
fn weight_revision_changes_with_training_updates_and_restores() {
    for optimiser in [ADAM, Optimiser::ConjugateGradients, Optimiser::Lbfgs] {
        let mut trainer = create_trainer(optimiser, Rc::default());
        let mut revisions = vec![trainer.weight_revision()];
        block_on(trainer.train_steps(1)).unwrap();
        revisions.push(trainer.weight_revision());
        trainer.update_weights(|network, _| network.fill(5.0));
        revisions.push(trainer.weight_revision());
        trainer.restore_state(0, Weights { network: &[1.0, 2.0], head: &[] }, Array2::zeros((0, 2)).view()).unwrap();
        revisions.push(trainer.weight_revision());
        assert!(revisions.is_sorted_by(|a, b| a < b), "{optimiser:?}: {revisions:?}");
    }
}

#[test]
fn optimiser_state_round_trips_only_through_tensors_with_a_valid_row_count() {
    for (optimiser, valid_row_counts) in
        [(ADAM, &[0, 2][..]), (Optimiser::ConjugateGradients, &[0, 3]), (Optimiser::Lbfgs, &[0, 2, 4])]
    {
        for row_count in 0..6 {
            let tensor = Array2::from_shape_fn((row_count, 3), |(row, column)| (3 * row + column) as f64);
            let actual = OptimiserState::from_tensor(optimiser, tensor.view()).map(|state| state.to_tensor(3));
            assert_eq!(actual, valid_row_counts.contains(&row_count).then_some(tensor), "{optimiser:?}");
        }
    }
}

#[test]
fn adam_step_length_is_the_learning_rate_for_any_gradient_scale() {
    let mut weights = Array1::zeros(2);
    let mut adam = AdamState::new(2);
    for step_index in 0..3 {
        adam.update_weights(&mut weights, &array![50.0, -0.01], AdamStep::new(0.1, 0.0, step_index));
    }
    assert_close(&weights, &[0.3, -0.3], 1e-6);
}

#[test]
fn adam_learning_rate_decays_over_the_second_half_to_a_positive_minimum() {
    let stage = create_long_stage(Optimiser::Adam { learning_rate: 1.0, batch_size: 1 });
    let step_sizes = [5000, 7500, 10_000, 99_999].map(|step_index| stage.get_adam_step(step_index).unwrap().step_size);
    assert_close(&step_sizes, &[1.0, 0.5, 0.02, 0.02], 1e-9);
}

#[test]
fn adamw_warms_up_then_follows_a_cosine() {
    let stage = create_long_stage(Optimiser::AdamW { learning_rate: 1.0, weight_decay: 0.1, batch_size: 1 });
    let steps = [499, 5000, 99_999].map(|step_index| stage.get_adam_step(step_index).unwrap());
    assert_close(&steps.map(|step| step.step_size), &[0.497, 0.5, 0.02], 1e-3);
    assert_close(&[steps[1].weight_retention], &[0.95], 1e-9);
}

#[test]
fn adamw_batches_have_no_repeated_example() {
    let stage = create_long_stage(Optimiser::AdamW { learning_rate: 1.0, weight_decay: 0.0, batch_size: 50 });
    let mut indices = stage.sample_batch(&mut create_rng(1, Purpose::Batch, 0));
    indices.sort_unstable();
    assert_eq!(indices, Vec::from_iter(0..50));
}

fn create_long_stage(optimiser: Optimiser) -> Stage {
    let objective = Rc::new(QuadraticObjective::default());
    Stage { name: "Long", step_count: 10_000, objective, optimiser, example_range: 0..50, is_network_frozen: false }
}
