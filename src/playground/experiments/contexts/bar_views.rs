//! The dashboard of the broken bar: a clip, each subnet's receptive field, and the inferred beliefs.

use super::params::ContextsParams;
use crate::{
    data::sequences::Frame,
    datasets::bars::{FRAME_SIZE, SEAM_ROW, render_bar},
    hierarchy::LevelLayout,
    playground::{
        experiment::Dashboard,
        experiments::common::hierarchy_views::{
            OBJECTIVE_LABEL, ReferenceClips, build_animation, build_confusion_panel, build_inference_views,
            compute_reference_metrics,
        },
        hierarchy_context::HierarchyContext,
        params::{Column, Values},
        views::{Gallery, Palette, Panel, RasterView, Tile, View},
    },
};

/// The bar's column in the first frame shown.
const START_COLUMN: usize = 3;

/// Builds the dashboard for a bar that moves once across the frame.
pub fn build_dashboard(
    context: &mut HierarchyContext,
    reference_clips: &mut ReferenceClips,
    params: &ContextsParams,
) -> Dashboard {
    let frames =
        Vec::from_iter((0..FRAME_SIZE).map(|time| render_bar(START_COLUMN + time, SEAM_ROW, params.test_break_offset)));
    let inference = build_inference_views(context, reference_clips, &frames, &[], params.shown_unit);
    let frame_views = frames.iter().map(|frame| {
        let raster = RasterView::new("The bar", Palette::Ink, FRAME_SIZE, frame.clone());
        View::Raster(RasterView { regions: vec![inference.receptive_field], ..raster })
    });
    let layout = context.hierarchy.levels[0].config.layout;
    let field_views = frames.iter().map(|frame| build_receptive_field_gallery(&layout, frame, params.shown_unit));
    let mut panels = vec![
        Panel::new("field", Column::Input, "Whole, or broken at the seam?", build_animation(frame_views, true)),
        Panel::new("parts", Column::Input, "Each subnet's receptive field", build_animation(field_views, false)),
        build_confusion_panel(context, "bar"),
    ];
    panels.extend(inference.panels);
    Dashboard {
        objective_label: OBJECTIVE_LABEL,
        score_label: "Accuracy, whole or broken",
        supervision_note: "Only the classifier sees labels. Test frames recur in training.",
        reference_metrics: compute_reference_metrics(context),
        formula_values: inference.formula_values,
        warning: None,
        panels,
    }
}

/// Shows the part of `frame` under each unit of `layout`. `selected_unit` is counted from 1.
fn build_receptive_field_gallery(layout: &LevelLayout, frame: &Frame, selected_unit: usize) -> View {
    let build_tile = |unit_index: usize| {
        let unit_number = unit_index + 1;
        let pixels = layout.get_child_indices(unit_index).into_iter().map(|index| frame[index]).collect();
        Tile {
            raster: RasterView::new(format!("Subnet {unit_number}"), Palette::Ink, FRAME_SIZE, pixels),
            is_selected: unit_number == selected_unit,
            values: Values::from([("unit".into(), (unit_number as i32).into())]),
        }
    };
    View::Gallery(Gallery { tiles: (0..layout.count_units()).map(build_tile).collect(), column_count: 3, row_count: 1 })
}
