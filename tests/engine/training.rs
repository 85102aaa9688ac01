//! Whole training steps on the graph back end.

use std::rc::Rc;

use coherence_playground::{
    backend::{
        BackendChoice, InferenceRequest,
        graph::{FormulaObjective, GraphModel},
    },
    data::{Augmentation, AugmentationKind, ViewSampler, ViewSource},
    error::Error,
    math::random::{Purpose, create_rng, sample_normal},
    model::{Trainer, TrainingConfig},
    network::{Activation, Architecture, Encoder, JointEmbedding, LayerSpec, Optimiser, Stage},
    objectives::{Imax, Objective, Weights},
};
use ndarray::{Array2, Array3, Array4};
use pollster::block_on;
use rand::RngExt;

const EXAMPLE_COUNT: usize = 60;

fn create_stage(objective: Rc<dyn Objective>, optimiser: Optimiser) -> Stage {
    let example_range = 0..EXAMPLE_COUNT;
    Stage { name: "Test", step_count: 20, objective, optimiser, example_range, is_network_frozen: false }
}

fn create_image_trainer(formula: &str, target_momentum: Option<f64>) -> Trainer {
    let mut rng = create_rng(1, Purpose::Training, 0);
    let images = Array4::from_shape_simple_fn((EXAMPLE_COUNT, 9, 11, 3), || rng.random::<u8>());
    let augmentations = [AugmentationKind::Shift, AugmentationKind::Noise].map(|kind| Augmentation::new(kind, 0.05));
    let source = ViewSource::from_images(images.into(), ViewSampler::Augmented, augmentations.into());
    let layers = vec![
        LayerSpec::Convolution { channels: 5, kernel_size: 3, stride: 2 },
        LayerSpec::BatchNorm,
        LayerSpec::Relu,
        LayerSpec::MaxPool { size: 2 },
        LayerSpec::Dense { size: 3 },
    ];
    let architecture = JointEmbedding {
        predictor: vec![LayerSpec::Dense { size: 4 }, LayerSpec::Relu, LayerSpec::Dense { size: 3 }],
        target_momentum,
        ..JointEmbedding::new(2, vec![Encoder { input_shape: vec![9, 11, 3], layers }])
    };
    let optimiser = Optimiser::AdamW { learning_rate: 0.01, weight_decay: 0.1, batch_size: 16 };
    let stages = vec![create_stage(Rc::new(FormulaObjective::parse(formula).unwrap()), optimiser)];
    let model = GraphModel::new(architecture, source).unwrap();
    block_on(Trainer::from_graph_model(model, stages, 1, BackendChoice::Cpu)).unwrap()
}

#[test]
fn graph_backend_takes_the_same_steps_as_the_fused_kernel() {
    let mut rng = create_rng(1, Purpose::Training, 0);
    let inputs = Array3::from_shape_simple_fn((EXAMPLE_COUNT, 3, 5), || sample_normal(&mut rng) as f32);
    let optimisers = [Optimiser::Adam { learning_rate: 0.01, batch_size: 32 }, Optimiser::Lbfgs];
    for (optimiser, has_shared_weights) in optimisers.into_iter().flat_map(|each| [(each, true), (each, false)]) {
        let layer_sizes = vec![5, 6, 2];
        let architecture =
            Architecture { module_count: 3, has_shared_weights, layer_sizes, activation: Activation::Tanh };
        let stages = vec![create_stage(Rc::new(Imax::ModelTwo), optimiser)];
        let config = TrainingConfig::new(architecture.clone(), stages.clone());
        let mut fused = block_on(Trainer::new(config, inputs.to_shared(), 1, BackendChoice::Cpu));

        let rows = inputs.to_shape((EXAMPLE_COUNT, 15)).unwrap().to_shared();
        let model =
            GraphModel::new(architecture.to_joint_embedding(), ViewSource::from_rows(rows, vec![5; 3])).unwrap();
        let mut graph = block_on(Trainer::from_graph_model(model, stages, 1, BackendChoice::Cpu)).unwrap();
        graph.update_weights(|network, _| network.copy_from_slice(fused.weights().network));

        block_on(fused.train_steps(3)).unwrap();
        block_on(graph.train_steps(3)).unwrap();
        // The objective does not depend on the output biases, so Adam moves them by rounding errors.
        let output_layer = architecture.iter_layers().last().unwrap();
        let weight_count = output_layer.weight_range().end - output_layer.output_size;
        for (actual, expected) in graph.weights().network.iter().zip(fused.weights().network).take(weight_count) {
            assert!((actual - expected).abs() < 2e-3, "{optimiser:?}: {actual} is not {expected}");
        }
    }
}

#[test]
fn training_is_the_same_however_it_is_paced_evaluated_or_resumed() {
    let formula = "centre = moving_average(mean(t_b, 0), 0.9)\nerror = mean((p_a - t_b + centre) ** 2)\nerror";
    let mut whole = create_image_trainer(formula, Some(0.9));
    block_on(whole.train_steps(12)).unwrap();
    assert_eq!(whole.recent_losses().term_names, ["error"]);

    let mut first = create_image_trainer(formula, Some(0.9));
    for step_count in [1, 4] {
        block_on(first.train_steps(step_count)).unwrap();
        block_on(first.compute_outputs(&[0, 1, 2], 0)).unwrap();
        block_on(first.compute_losses(&[&[3, 4, 5]], &mut create_rng(1, Purpose::HeldOut, 0))).unwrap();
    }
    let mut second = create_image_trainer(formula, Some(0.9));
    let weights = Weights { network: first.weights().network, head: &[] };
    second.restore_state(5, weights, first.save_optimiser_state().view()).unwrap();
    second.restore_buffers(first.buffers().to_vec()).unwrap();
    block_on(second.train_steps(7)).unwrap();

    assert_eq!(second.weights().network, whole.weights().network);
    assert_eq!(second.buffers(), whole.buffers());
}

#[test]
fn target_weights_are_a_moving_average() {
    let mut trainer = create_image_trainer("mean((p_a - t_b) ** 2)", Some(0.75));
    let initial_weights = trainer.weights().network.to_vec();
    block_on(trainer.train_steps(1)).unwrap();
    let layout = trainer.architecture().compute_layout().unwrap();
    let target_weights = &trainer.buffers()[layout.statistics_count..];
    assert_eq!(target_weights.len(), layout.encoder_weight_count);
    for ((&target, old), new) in target_weights.iter().zip(initial_weights).zip(trainer.weights().network) {
        assert!((f64::from(target) - (0.75 * old + 0.25 * new)).abs() < 1e-6);
    }
}

#[test]
fn outputs_do_not_depend_on_the_other_examples() {
    let mut trainer = create_image_trainer("mean((a - b) ** 2)", None);
    block_on(trainer.train_steps(3)).unwrap();
    let all = block_on(trainer.compute_outputs(&Vec::from_iter(0..EXAMPLE_COUNT as u32), 0)).unwrap();
    let one = block_on(trainer.compute_outputs(&[17], 0)).unwrap();
    assert!((&one.row(0) - &all.row(17)).iter().all(|difference| difference.abs() < 1e-5));

    let request = InferenceRequest { layer_count: Some(1), ..InferenceRequest::new(&[1, 2, 3], 0) };
    assert_eq!(block_on(trainer.compute_activations(request)).unwrap().dim(), (3, 5 * 6 * 5));
    assert_eq!(block_on(trainer.compute_outputs(&[], 0)).unwrap(), Array2::<f32>::zeros((0, 3)));
}

#[test]
fn divergence_reports_the_step_and_keeps_the_terms() {
    let mut trainer = create_image_trainer("finite = mean(a ** 2)\ninvalid = log(-finite)\nfinite + invalid", None);
    assert_eq!(block_on(trainer.train_steps(5)), Err(Error::Diverged(0)));
    let terms = trainer.recent_losses().values.row(0).mapv(f32::is_finite);
    assert_eq!(terms.to_vec(), [false, true, false]);
}
