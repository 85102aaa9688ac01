//! Binary and n-valued Imax find the shift between two rows of bits (Becker, appendix A).

use super::common::{
    binary_shifts::{compute_bayes_baseline, create_shift_classes, draw_bit_rows},
    clustering::{self, ClassSet, ClusteringParams, ClusteringViewCache},
    clustering_task::{ClusteringSetup, ClusteringTask},
    network_diagram::{NetworkDiagram, TuningSweep},
    network_params::{
        NetworkDefaults, NetworkParams, TrainingDefaults, TrainingParams, create_incoherent_preset,
        create_monocular_preset, declare_coherence_switch,
    },
};
use crate::{
    data::Inputs,
    datasets::shifts::{BIT_COUNT, BinaryShiftDataset},
    network::Activation,
    playground::{
        network_task::NetworkExperiment,
        params::{Column, Param, Parameters, Preset, define_parameters},
        spec::{ExperimentSpec, Paper},
        training_context::TrainingContext,
        views::{Axis, Drag, Image, Panel, View},
    },
};

define_parameters! {
    struct ShiftParams {
        test_bits: String = Param::bits("bits", "Bits", "0110001010")
            .with_help("The pattern shown.")
            .test_only(Column::Input),
        test_shift: f64 = Param::integer("shift", "Shift", 1, -1..=1)
            .with_unit("px")
            .with_help("How far to the right the copy lies, in the pattern shown.")
            .test_only(Column::Input),
        shift_count: usize = Param::integer("shifts", "Possible shifts", 3, 2..=3)
            .with_help("Left and right, or also none.")
            .in_input_column(),
        density: f64 = Param::number("density", "Bit density", 1.0 / 3.0, 0.02..=0.98)
            .with_help("A row that is nearly all off, or all on, looks the same under every shift.")
            .in_input_column(),
        has_wrap_around: bool = Param::switch("wrapAround", "Wrap around", false)
            .with_help("The bit that leaves one end enters at the other. If off, a random bit enters.")
            .in_input_column()
            .mark_advanced(),
        is_monocular: bool = Param::switch("oneEye", "Blank copy", false)
            .with_help("The shifted row is all off.")
            .in_input_column()
            .mark_advanced(),
        is_coherent: bool = declare_coherence_switch("Neighbours share a shift"),
        clustering: ClusteringParams = ClusteringParams::declare("shifts", 500),
        network: NetworkParams =
            NetworkParams::declare(NetworkDefaults { module_count: 10, hidden_size: 48, activation: Activation::Relu }),
        training: TrainingParams = TrainingParams::declare(TrainingDefaults {
            example_count: 4000,
            step_count: 300,
            batch_size: 128,
            learning_rate: 0.01,
        }),
    }
}

pub fn create_spec() -> ExperimentSpec {
    ExperimentSpec {
        id: "shift",
        title: "Shift",
        chapter: "Space",
        summary: "Each network sees different bits. To agree, they must all find the shift.",
        params: ShiftParams::declare().into_params(),
        presets: create_presets(),
        inputs: Vec::new(),
        paper: Paper::new("Becker 1992, appendix A", clustering::DEPARTURES),
        create: NetworkExperiment::<ClusteringTask<ShiftParams>>::create,
    }
}

fn create_presets() -> Vec<Preset> {
    let make_binary =
        |preset: Preset| preset.with_value("objective", "binary").with_value("shifts", 2).with_value("units", 24);
    vec![
        make_binary(Preset::new("binary", "Binary, two shifts", "One sigmoid unit tells left from right."))
            .with_value("warmUp", 300)
            .with_value("steps", 500),
        clustering::create_no_warm_up_preset().with_value("steps", 800),
        make_binary(Preset::new(
            "paper",
            "Thesis (reconstruction)",
            "Binary Imax with sigmoids and conjugate gradients; the sizes are our choice. Some seeds stay at chance.",
        ))
        .with_value("activation", "sigmoid")
        .with_value("warmUp", 0)
        .with_value("cases", 1000)
        .with_value("optimiser", "conjugateGradients"),
        create_monocular_preset(),
        create_incoherent_preset(),
    ]
}

impl ClusteringSetup for ShiftParams {
    type Dataset = BinaryShiftDataset;

    fn get_shared_params(&self) -> (&ClusteringParams, &NetworkParams, &TrainingParams) {
        (&self.clustering, &self.network, &self.training)
    }

    fn create_dataset(&self) -> (BinaryShiftDataset, ClassSet) {
        let dataset = BinaryShiftDataset {
            shifts: BinaryShiftDataset::get_shift_values(self.shift_count),
            density: self.density,
            has_wrap_around: self.has_wrap_around,
            is_coherent: self.is_coherent,
            is_monocular: self.is_monocular,
        };
        let classes = create_shift_classes(dataset.shifts, self.clustering.count_outputs());
        (dataset, classes)
    }

    fn create_view_cache(&self, task: &ClusteringTask<Self>, context: &TrainingContext) -> ClusteringViewCache {
        let pattern = self.test_bits.bytes().rev().fold(0, |pattern, bit| 2 * pattern + u32::from(bit == b'1'));
        let mut patch = [0.0; 2 * BIT_COUNT];
        task.dataset.render_pattern(pattern, self.test_shift, false, &mut patch);
        let test_example =
            Inputs::from_shape_fn((1, self.network.module_count, patch.len()), |(.., index)| patch[index]);
        let tuning = TuningSweep::from_dataset(context, &task.dataset, Axis::new("Shift (px)"), &[-1.0, 0.0, 1.0]);

        let mut image = Image { drag: Some(Drag { param: "shift", per_pixel: 1.0 }), ..draw_bit_rows(&patch) };
        image.planes[0].toggle_param = Some("bits");
        ClusteringViewCache {
            diagram: NetworkDiagram::new(
                context,
                self.network.get_shown_module_index(),
                test_example,
                draw_bit_rows,
                tuning,
            ),
            input_panel: Panel::new("bits", Column::Input, "One module's input", View::Image(image))
                .with_caption("Click a bit to flip it. Drag the copy sideways to shift it."),
            baselines: task.classes.compute_baselines(context, compute_bayes_baseline(&task.dataset)),
        }
    }
}
