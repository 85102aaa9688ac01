//! Views of the units' tuning curves, their response to one patch, and the decoded disparity.

use ndarray::{Array3, s};

use super::{DisparityDecoder, params::PopulationParams};
use crate::{
    datasets::dot_strips::{DotStripDataset, MAX_DISPARITY},
    evaluation::PopulationDecoder,
    objectives::population::PopulationImax,
    playground::{
        evaluation_set::EvaluatedSet,
        experiments::common::{
            competing_units::{TUNING_POINT_COUNT, build_stem_plot, build_tuning_plot},
            dot_strips,
            network_diagram::NetworkDiagram,
            plots::build_prediction_scatter,
        },
        params::Column,
        training_context::TrainingContext,
        views::{Axis, ColourRole, Panel, ReferenceMetric, View},
    },
};

const MAX_SCATTER_POINT_COUNT: usize = 400;

/// The example shown, and the baselines.
pub struct ViewCache {
    diagram: NetworkDiagram,
    stereo_panel: Panel,
    pub baselines: Vec<ReferenceMetric>,
}

impl ViewCache {
    pub fn new(context: &TrainingContext, dataset: &DotStripDataset, params: &PopulationParams) -> Self {
        let test_example = dot_strips::render_test_example(context, dataset, params.dots.test_disparity);
        let module_index = params.network.get_shown_module_index();
        Self {
            diagram: dot_strips::create_diagram(context, module_index, dataset, test_example, TUNING_POINT_COUNT),
            stereo_panel: dot_strips::build_stereo_panel(context, dataset, params.dots.test_disparity),
            baselines: dot_strips::compute_baselines(context),
        }
    }

    pub fn build_panels(
        &mut self,
        context: &TrainingContext,
        decoder: &DisparityDecoder,
        held_out: &EvaluatedSet,
        shown_disparity: f64,
    ) -> Vec<Panel> {
        let module_index = self.diagram.module_index;
        let (network_panel, responsibilities) = self.diagram.build_panel_with(context, |outputs| {
            // The tuning sweep has outputs of the shown module only, and the test example of all modules.
            let first_module = if outputs.dim().0 == 1 { module_index } else { 0 };
            PopulationImax::compute_responsibilities(outputs.view(), &decoder.widths[first_module..])
        });
        let tuning_plot = build_tuning_plot(&network_panel, "Responsibility", shown_disparity);
        vec![
            self.stereo_panel.clone(),
            build_response_panel(&decoder.population_decoder, &responsibilities, module_index),
            network_panel,
            Panel::new("tuning", Column::Results, "Each unit's tuning", View::Plot(tuning_plot)),
            build_scatter_panel(decoder, held_out, module_index),
        ]
    }
}

fn create_disparity_axis(label: &str) -> Axis {
    Axis::with_range(label, -MAX_DISPARITY, MAX_DISPARITY)
}

/// Shows one module's `responsibilities[module, unit, 0]` at the units' preferred disparities.
fn build_response_panel(decoder: &PopulationDecoder, responsibilities: &Array3<f64>, module_index: usize) -> Panel {
    let unit_responsibilities = responsibilities.slice(s![module_index, .., 0]);
    let points = decoder.preferred_values[module_index].iter().copied().zip(unit_responsibilities.iter().copied());
    let decoded_disparity = decoder.decode_responsibilities(responsibilities.view())[[module_index, 0, 0]];
    let plot = build_stem_plot(create_disparity_axis("The unit's preferred disparity (px)"), "Responsibility", points)
        .with_marker(decoded_disparity, "decoded");
    Panel::new("response", Column::Input, format!("Module {}'s response", module_index + 1), View::Plot(plot))
}

fn build_scatter_panel(decoder: &DisparityDecoder, held_out: &EvaluatedSet, module_index: usize) -> Panel {
    let decoded = decoder.decode_outputs(&held_out.outputs);
    let points = (0..MAX_SCATTER_POINT_COUNT.min(decoded.dim().2))
        .map(|example| (held_out.ground_truth[[module_index, 0, example]], decoded[[module_index, 0, example]]));
    let decoded_axis = create_disparity_axis("Decoded (px)");
    let plot = build_prediction_scatter("True disparity (px)", MAX_DISPARITY, decoded_axis, ColourRole::Accent, points);
    Panel::new("scatter", Column::Results, "Decoded depth", View::Plot(plot.with_drag_param("disparity")))
}
