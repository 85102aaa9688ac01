//! Views of the pair before and after alignment, and of the fitted values.

use crate::{
    math::{statistics::compute_quantiles, vectors::RowMajorMatrix},
    playground::{
        params::Column,
        views::{Cell, Palette, Panel, RasterView, Table, View},
    },
    stereo::{AlignedPair, Misalignment, SparseMatch},
};

/// Builds the panels that describe `pair`. `is_swapped` is true if its order is not that of the inputs.
pub fn build_alignment_panels(pair: &AlignedPair, is_swapped: bool) -> [Panel; 3] {
    let matches = pair.geometry.as_ref().map_or(&[][..], |geometry| &geometry.matches);
    let [median_disparity] = compute_quantiles(matches.iter().map(SparseMatch::disparity), [0.5]).unwrap_or_default();
    let build_panel = |id, title: &str, images, correction: Misalignment| {
        let label = format!("{title}: the left image in red over the right image in cyan");
        let raster = draw_anaglyph(label, images, median_disparity as isize);
        let residuals = matches.iter().map(|pair| correction.compute_residual(pair).abs());
        let caption = compute_quantiles(residuals, [0.5]).map(|[median]| format!("Rows differ by {median:.1} px"));
        Panel::new(id, Column::Input, title, View::Raster(raster))
            .with_caption(caption.unwrap_or_else(|| "Too few points match".into()))
            .with_half_width()
    };
    [
        build_panel("unaligned", "Before alignment", &pair.original.images, Misalignment::default()),
        build_panel("aligned", "After alignment", &pair.images, pair.correction),
        build_fit_panel(pair, is_swapped),
    ]
}

/// Overlays the images, with the right one moved `disparity` pixels to the right.
fn draw_anaglyph(label: String, [left, right]: &[RowMajorMatrix; 2], disparity: isize) -> RasterView {
    let rows = left.iter_rows().enumerate().map(|(y, left_row)| {
        let right_row = right.row(y.min(right.row_count() - 1));
        left_row.iter().zip(-disparity..).map(move |(&left_pixel, right_x)| {
            let right_pixel = right_row.get(right_x as usize).unwrap_or(&left_pixel);
            Palette::encode_red_cyan(left_pixel as u8, *right_pixel as u8)
        })
    });
    RasterView::new(label, Palette::RedCyan, left.column_count, rows.flatten().collect())
}

fn build_fit_panel(pair: &AlignedPair, is_swapped: bool) -> Panel {
    let Misalignment { offset, rotation, zoom, keystone, centre, .. } = pair.correction;
    let [min, max] = pair.search_range;
    let columns = [
        ("Disparities", format!("{min} to {max} px")),
        ("Offset", format!("{offset:.1} px")),
        ("Rotation", format!("{:.2}°", rotation.to_degrees())),
        ("Zoom", format!("{:.1}%", 100.0 * zoom)),
        // The displacement of the image's corners.
        ("Keystone", format!("{:.1} px", keystone * centre[0] * centre[1])),
    ];
    let (header, cells) = columns.into_iter().map(|(name, text)| (name.to_owned(), Cell::new(text))).unzip();
    let order = if is_swapped { "swapped" } else { "as given" };
    let evidence = match pair.is_order_correct() {
        Some(true) => "The occlusions agree.",
        Some(false) => "The occlusions disagree.",
        None => "The occlusions are inconclusive.",
    };
    Panel::new("alignment", Column::Input, "Fitted alignment", View::Table(Table { header, rows: vec![cells] }))
        .with_caption(format!("Eye order: {order}. {evidence}"))
        .with_action("Swap left and right", &[("autoOrder", false.into()), ("swapped", (!is_swapped).into())])
}
