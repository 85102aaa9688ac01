//! Discrete Imax finds a grating's frequency, whatever its phase (Becker, appendix A and 7.6).

use ndarray::{Array1, s};

use super::common::{
    clustering::{self, ClassSet, ClusteringParams, ClusteringViewCache},
    clustering_task::{ClusteringSetup, ClusteringTask},
    network_diagram::{NetworkDiagram, TuningSweep},
    network_params::{
        NetworkDefaults, NetworkParams, TrainingDefaults, TrainingParams, create_incoherent_preset,
        declare_coherence_switch,
    },
};
use crate::{
    data::Inputs,
    datasets::sinusoids::{SAMPLE_COUNT, SinusoidDataset},
    evaluation::baselines::compute_power_spectrum,
    network::Activation,
    playground::{
        experiment::EvaluationSize,
        network_task::NetworkExperiment,
        params::{Column, Param, Parameters, Preset, define_parameters},
        spec::{ExperimentSpec, Paper},
        training_context::TrainingContext,
        views::{Axis, Drag, Image, Panel, ReferenceMetric, Shading, View},
    },
};

/// The phase difference between neighbouring modules in the example shown, in cycles.
const TEST_PHASE_STEP: f64 = 0.38;

define_parameters! {
    struct SinusoidParams {
        test_frequency: f64 = Param::number("frequency", "Frequency", 2.0, 0.5..=5.5)
            .with_unit("cycles")
            .with_help("Of the gratings shown. Training uses integer frequencies only.")
            .test_only(Column::Input),
        test_phase: f64 = Param::number("phase", "Phase", 0.0, -1.0..=1.0)
            .with_unit("cycles")
            .with_help("Shifts the gratings shown. A trained module's prediction does not change.")
            .test_only(Column::Input),
        frequency_count: usize = Param::integer("frequencies", "Possible frequencies", 3, 2..=5)
            .with_help("A patch holds from one to this many cycles.")
            .in_input_column(),
        noise_std: f64 = Param::number("noise", "Noise", 0.1, 0.0..=2.0)
            .with_help("Its standard deviation on each sample. A grating's amplitude is 1.")
            .in_input_column(),
        has_shared_phase: bool = Param::switch("sharedPhase", "Neighbours share a phase", false)
            .with_help("If on, frequency is no longer the only thing to agree on.")
            .in_input_column()
            .mark_advanced(),
        is_coherent: bool = declare_coherence_switch("Neighbours share a frequency"),
        clustering: ClusteringParams = ClusteringParams::declare("frequencies", 300),
        network: NetworkParams =
            NetworkParams::declare(NetworkDefaults { module_count: 2, hidden_size: 32, activation: Activation::Relu }),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 4000,
            step_count: 200,
            batch_size: 128,
            learning_rate: 0.01,
        }),
    }
}

pub fn create_spec() -> ExperimentSpec {
    ExperimentSpec {
        id: "sinusoids",
        title: "Sinusoids",
        chapter: "Space",
        summary: "To agree on a grating, two networks must ignore its phase and find its frequency.",
        params: SinusoidParams::declare().into_params(),
        presets: create_presets(),
        inputs: Vec::new(),
        paper: Paper::new("Becker 1992, appendix A", clustering::DEPARTURES),
        create: NetworkExperiment::<ClusteringTask<SinusoidParams>>::create,
    }
}

fn create_presets() -> Vec<Preset> {
    vec![
        clustering::create_no_warm_up_preset().with_value("steps", 500),
        Preset::new(
            "paper",
            "Thesis (reconstruction)",
            "n-valued Imax with sigmoids and conjugate gradients, and no warm-up. The sizes are our choice.",
        )
        .with_value("activation", "sigmoid")
        .with_value("warmUp", 0)
        .with_value("pooled", false)
        .with_value("cases", 1000)
        .with_value("optimiser", "conjugateGradients"),
        Preset::new(
            "sharedPhase",
            "Shared phase",
            "Both modules see the same grating, so any clustering lets them agree. Some seeds cluster by phase.",
        )
        .with_value("sharedPhase", true),
        create_incoherent_preset(),
    ]
}

impl ClusteringSetup for SinusoidParams {
    type Dataset = SinusoidDataset;

    const SUBSET_PATCH_COUNT: Option<usize> = Some(500);

    fn get_shared_params(&self) -> (&ClusteringParams, &NetworkParams, &TrainingParams) {
        (&self.clustering, &self.network, &self.training)
    }

    fn create_dataset(&self) -> (SinusoidDataset, ClassSet) {
        let dataset = SinusoidDataset {
            frequency_count: self.frequency_count,
            noise_std: self.noise_std,
            is_coherent: self.is_coherent,
            has_shared_phase: self.has_shared_phase,
        };
        let classes = ClassSet {
            values: (1..=self.frequency_count).map(|frequency| frequency as f64).collect(),
            names: (1..=self.frequency_count).map(|frequency| format!("{frequency} cyc")).collect(),
            latent_name: "frequency",
            output_size: self.clustering.count_outputs(),
        };
        (dataset, classes)
    }

    fn create_view_cache(&self, task: &ClusteringTask<Self>, context: &TrainingContext) -> ClusteringViewCache {
        let test_example = render_test_example(self, &task.dataset, context);
        let input_panel = build_grating_panel(&test_example, self.test_frequency);
        let frequencies =
            Array1::linspace(0.5, self.frequency_count as f64 + 0.5, 4 * self.frequency_count + 1).to_vec();
        let tuning = TuningSweep::from_dataset(context, &task.dataset, Axis::new("Frequency (cycles)"), &frequencies);
        let draw_patch = |patch: &[f32]| Image::from_rows(Shading::Light, [("Grating", convert_to_brightness(patch))]);
        ClusteringViewCache {
            diagram: NetworkDiagram::new(
                context,
                self.network.get_shown_module_index(),
                test_example,
                draw_patch,
                tuning,
            ),
            input_panel,
            baselines: task.classes.compute_baselines(context, compute_fourier_baseline(&task.classes, context)),
        }
    }
}

/// Renders the example shown, `[1, module, sample]`.
fn render_test_example(params: &SinusoidParams, dataset: &SinusoidDataset, context: &TrainingContext) -> Inputs {
    let mut rng = context.create_display_rng(1);
    let phase_step = if params.has_shared_phase { 0.0 } else { TEST_PHASE_STEP };
    let mut example = Inputs::zeros((1, params.network.module_count, SAMPLE_COUNT));
    for (module_index, patch) in example.rows_mut().into_iter().enumerate() {
        let phase = params.test_phase + phase_step * module_index as f64;
        dataset.render_sinusoid(
            params.test_frequency,
            phase,
            &mut rng,
            patch.into_slice().expect("a patch is contiguous"),
        );
    }
    example
}

/// Shows the first two modules' patches of `example`, whose `frequency` is in cycles per patch.
fn build_grating_panel(example: &Inputs, frequency: f64) -> Panel {
    let get_pixels = |module_index| convert_to_brightness(&example.slice(s![0, module_index, ..]).to_vec());
    let image = Image {
        pixel_aspect: 1.6,
        drag: Some(Drag { param: "phase", per_pixel: frequency / SAMPLE_COUNT as f64 }),
        ..Image::from_rows(Shading::Light, [("Module 1", get_pixels(0)), ("Module 2", get_pixels(1))])
    };
    Panel::new("gratings", Column::Input, "One frequency, two phases", View::Image(image))
        .with_caption("Drag sideways to change the phase.")
}

fn compute_fourier_baseline(classes: &ClassSet, context: &TrainingContext) -> ReferenceMetric {
    let held_out = &context.evaluate_network(EvaluationSize::Full).held_out;
    let power = compute_power_spectrum(held_out.inputs.view(), classes.values.len());
    ReferenceMetric {
        label: "Fourier peak",
        value: classes.compute_baseline_accuracy(held_out, &power),
        help: "The strongest frequency in a Fourier transform. The definition of frequency is built into it.",
    }
}

/// Maps samples of amplitude 1 into the range 0 to 1.
fn convert_to_brightness(patch: &[f32]) -> Vec<f32> {
    patch.iter().map(|sample| (0.5 + 0.45 * sample).clamp(0.0, 1.0)).collect()
}
