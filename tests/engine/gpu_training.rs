//! The selection of the GPU, and whole training steps on it.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
    time::Instant,
};

use coherence_playground::{
    backend::{
        BackendChoice, BackendKind, BackendReport,
        calibration::{CalibrationHost, set_calibration_host},
        gpu::GpuContext,
        graph::{FormulaObjective, GraphModel},
    },
    data::{Augmentation, AugmentationKind, ViewSampler, ViewSource},
    math::random::{Purpose, create_rng},
    model::Trainer,
    network::{Encoder, JointEmbedding, LayerSpec, Optimiser, Stage},
};
use ndarray::Array4;
use pollster::block_on;
use rand::RngExt;

const IMAGE_COUNT: usize = 128;

/// A trainer for a convolutional network on random images of `image_size` x `image_size` pixels.
fn create_trainer(choice: BackendChoice, image_size: usize, batch_size: usize, step_count: usize) -> Trainer {
    let mut rng = create_rng(1, Purpose::Training, 0);
    let images = Array4::from_shape_simple_fn((IMAGE_COUNT, image_size, image_size, 1), || rng.random::<u8>());
    let augmentations = vec![Augmentation::new(AugmentationKind::Shift, 0.1)];
    let source = ViewSource::from_images(images.into(), ViewSampler::Augmented, augmentations);
    let layers = vec![
        LayerSpec::Convolution { channels: 8, kernel_size: 5, stride: 2 },
        LayerSpec::Relu,
        LayerSpec::Convolution { channels: 16, kernel_size: 3, stride: 2 },
        LayerSpec::BatchNorm,
        LayerSpec::Tanh,
        LayerSpec::Dense { size: 4 },
    ];
    let architecture = JointEmbedding::new(2, vec![Encoder { input_shape: vec![image_size, image_size, 1], layers }]);
    let stage = Stage {
        name: "Test",
        step_count,
        objective: Rc::new(FormulaObjective::parse("sum(log(var(a - b, 0)) - log(var(a + b, 0)))").unwrap()),
        optimiser: Optimiser::Adam { learning_rate: 0.003, batch_size },
        example_range: 0..IMAGE_COUNT,
        is_network_frozen: false,
    };
    block_on(Trainer::from_graph_model(GraphModel::new(architecture, source).unwrap(), vec![stage], 1, choice)).unwrap()
}

#[test]
fn a_convolutional_network_has_the_same_losses_as_on_the_cpu() {
    let [cpu, gpu] = [BackendChoice::Cpu, BackendChoice::Gpu].map(|choice| {
        let mut trainer = create_trainer(choice, 9, 16, 5);
        block_on(trainer.train_steps(5)).unwrap();
        trainer
    });
    let BackendReport { kind, reason, .. } = gpu.get_backend_report();
    assert_eq!(kind, BackendKind::Gpu, "{reason}");
    let [actual, expected] = [&gpu, &cpu].map(|trainer| &trainer.recent_losses().values);
    assert!(actual.nrows() == 5 && (actual - expected).iter().all(|error| error.abs() < 1e-2), "{actual}, {expected}");
}

/// Counts the readings of its clock.
struct TestHost {
    start_time: Instant,
    reading_count: Cell<usize>,
    json_by_key: RefCell<HashMap<String, String>>,
}

impl CalibrationHost for TestHost {
    fn read_clock(&self) -> f64 {
        self.reading_count.update(|count| count + 1);
        self.start_time.elapsed().as_secs_f64()
    }

    fn load_calibration(&self, key: &str) -> Option<String> {
        self.json_by_key.borrow().get(key).cloned()
    }

    fn store_calibration(&self, key: &str, json: &str) {
        self.json_by_key.borrow_mut().insert(key.into(), json.into());
    }
}

fn install_test_host() -> Rc<TestHost> {
    let host =
        Rc::new(TestHost { start_time: Instant::now(), reading_count: Cell::new(0), json_by_key: Default::default() });
    set_calibration_host(host.clone());
    host
}

#[test]
fn a_small_job_or_a_run_resumed_on_the_cpu_is_not_calibrated() {
    let host = install_test_host();
    for (choice, step_count, expected_kind, expected_reason) in [
        (BackendChoice::Auto, 20, BackendKind::Cpu, "a job this small"),
        (BackendChoice::Gpu, 20, BackendKind::Gpu, "you chose it"),
        (BackendChoice::Resume(BackendKind::Cpu), 1_000_000, BackendKind::Cpu, "the run was saved on it"),
    ] {
        let report = create_trainer(choice, 9, 16, step_count).get_backend_report();
        assert!(report.kind == expected_kind && report.reason.starts_with(expected_reason), "{report:?}");
    }
    assert_eq!(host.reading_count.get(), 0);
}

#[test]
fn only_an_explicit_choice_selects_or_calibrates_a_software_adapter() {
    let host = install_test_host();
    let is_software = block_on(GpuContext::open()).unwrap().is_software();
    for choice in [BackendChoice::Auto, BackendChoice::Resume(BackendKind::Gpu)] {
        let report = create_trainer(choice, 9, 16, 1_000_000).get_backend_report();
        assert_eq!(report.reason == "the only GPU here is emulated in software", is_software, "{report:?}");
    }
    assert_eq!(host.reading_count.get() == 0, is_software);
}

#[test]
fn a_large_job_calibrates_its_adapter_once() {
    let host = install_test_host();
    let get_calibration = || create_trainer(BackendChoice::Gpu, 9, 16, 1_000_000).get_backend_report().calibration;
    let calibration = get_calibration().expect("the job is large");
    assert_eq!(calibration.adapter, block_on(GpuContext::open()).unwrap().get_adapter_name());
    assert!(host.reading_count.take() > 0);
    assert_eq!(get_calibration(), Some(calibration));
    assert_eq!(host.reading_count.get(), 0);

    host.json_by_key.borrow_mut().values_mut().for_each(|json| json.truncate(20));
    assert_eq!(block_on(GpuContext::open()).unwrap().calibration(), None);
}
