//! The panels of the model column: the layers, the first layer's filters, and one image's feature maps.

use ndarray::{ArrayView3, ArrayView4, Axis};

use crate::{
    error::Result,
    fitting::Model,
    network::{Layer, LayerSpec},
    playground::{
        params::Column,
        views::{Cell, Panel, Table, ThumbnailRow, ThumbnailRows, Thumbnails, View},
    },
};

const MAX_FILTER_COUNT: usize = 16;
/// For each convolution.
const MAX_FEATURE_MAP_COUNT: usize = 8;

/// The feature maps are those of `image[1, row, column, channel]`.
pub fn build_model_panels(model: &Model, image: ArrayView4<u8>) -> Result<[Panel; 3]> {
    let layers = model.layers();
    let convolutions = (0..layers.len()).filter(|&index| matches!(layers[index].spec, LayerSpec::Convolution { .. }));
    let mut map_rows = Vec::new();
    for (number, index) in (1..).zip(convolutions.clone()) {
        let relu_offset = layers[index..].iter().position(|layer| layer.spec == LayerSpec::Relu).unwrap_or(0);
        let layer_count = index + relu_offset + 1;
        let activations = model.compute_activations(image, layer_count)?;
        let &[height, width, channel_count] = &layers[layer_count - 1].output_shape[..] else { continue };
        let maps = activations.to_shape((height, width, channel_count)).expect("there is one image");
        map_rows.push(ThumbnailRow::new(format!("Layer {number}"), render_feature_maps(maps.view())));
    }
    let filter_rows = convolutions.take(1).map(|index| ThumbnailRow::new("", render_filters(model, &layers[index])));
    let build_panel = |id, title, rows| {
        Panel::new(id, Column::Model, title, View::ThumbnailRows(ThumbnailRows { rows, ..ThumbnailRows::default() }))
    };
    Ok([
        Panel::new("layers", Column::Model, "Layers", View::Table(build_layer_table(layers))),
        build_panel("filters", "First-layer filters", filter_rows.collect()),
        build_panel("featureMaps", "Feature maps", map_rows),
    ])
}

/// Lists the convolutions and dense layers.
fn build_layer_table(layers: &[Layer]) -> Table {
    let build_row = |layer: &Layer| {
        let name = match layer.spec {
            LayerSpec::Convolution { kernel_size, .. } => format!("Conv {kernel_size}×{kernel_size}"),
            LayerSpec::Dense { .. } => "Dense".into(),
            _ => return None,
        };
        let shape = Vec::from_iter(layer.output_shape.iter().map(usize::to_string)).join("×");
        let weight_count: usize = layer.weight_shape()?.iter().product();
        Some(vec![Cell::new(name), Cell::new(shape), Cell::new(weight_count)])
    };
    Table {
        header: ["Layer", "Output", "Weights"].map(String::from).into(),
        rows: layers.iter().filter_map(build_row).collect(),
    }
}

/// Mid-grey is a weight of 0, and each filter has its own scale.
fn render_filters(model: &Model, layer: &Layer) -> Thumbnails {
    let LayerSpec::Convolution { kernel_size, .. } = layer.spec else { unreachable!("the layer is a convolution") };
    let weights = model.get_layer_weights(layer).expect("a convolution has weights");
    let mut pixels = Vec::new();
    for column in weights.columns().into_iter().take(MAX_FILTER_COUNT) {
        let kernel = column.iter().take(column.len() - 1);
        let max_magnitude = kernel.clone().fold(f64::MIN_POSITIVE, |max, weight| weight.abs().max(max));
        pixels.extend(kernel.map(|weight| (128.0 + 127.0 * weight / max_magnitude) as u8));
    }
    Thumbnails { width: kernel_size, height: kernel_size, channel_count: layer.input_shape[2], pixels, is_ink: false }
}

/// Renders the first channels of `maps[row, column, channel]`. Black is 0, and white is a map's largest activation.
fn render_feature_maps(maps: ArrayView3<f32>) -> Thumbnails {
    let (height, width, _) = maps.dim();
    let mut pixels = Vec::new();
    for map in maps.axis_iter(Axis(2)).take(MAX_FEATURE_MAP_COUNT) {
        let max_activation = map.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        pixels.extend(map.iter().map(|activation| (255.0 * (activation / max_activation)) as u8));
    }
    Thumbnails { width, height, channel_count: 1, pixels, is_ink: false }
}
