//! Dense inference on the GPU. The first layer is a convolution of each image, with the input scaling in its weights,
//! and a unit's pre-activation is the sum of the two images' terms.

use std::rc::Rc;

use async_trait::async_trait;
use ndarray::{Array2, Axis, aview1, s};

use super::{
    GpuContext, GpuDevice,
    compiler::{DisparitySizes, append_disparity_stage, compile_dispatches},
};
use crate::{
    autodiff::{ConvolutionGeometry, Graph, ProgramData, Schedule, UnaryOperator},
    backend::{
        Device, ScheduleId,
        dense_inference::{DenseInferenceDevice, DenseInferenceRequest},
    },
    error::Result,
    network::{Activation, Architecture},
};

/// Enough for every level of an image pyramid.
const MAX_CACHED_DEVICE_COUNT: usize = 4;

/// Everything in a request that a schedule is compiled for.
#[derive(PartialEq)]
struct RequestSizes {
    architecture: Architecture,
    pixel_count: usize,
    image_width: usize,
    disparity_count: Option<usize>,
}

/// Computes maps on a GPU.
pub struct GpuDenseInference {
    /// One device for each size of request, most recently used first. Dropping one frees its buffers.
    devices: Vec<(RequestSizes, GpuDevice, ScheduleId)>,
    gpu: Rc<GpuContext>,
}

impl GpuDenseInference {
    pub fn new(gpu: Rc<GpuContext>) -> Self {
        Self { devices: Vec::new(), gpu }
    }

    /// The schedule's feed is `matrices`, and then the two images.
    async fn compile_request(
        &self,
        request: &DenseInferenceRequest<'_>,
        matrices: &[Array2<f32>],
    ) -> Result<(GpuDevice, ScheduleId)> {
        let (graph, mut feed_length) = (Graph::default(), 0);
        let mut read_feed = |shape: &[usize]| {
            let tensor = graph.read_feed(feed_length, shape);
            feed_length += tensor.count_elements();
            tensor
        };
        let weights = Vec::from_iter(matrices.iter().map(|matrix| read_feed(matrix.shape())));
        let (width, hidden_size) = (request.image_width, matrices[0].ncols());
        let height = request.stereo_images[0].len() / width;
        let geometry = ConvolutionGeometry {
            input_shape: [height, width, 1],
            kernel_size: request.patch_size(),
            stride: 1,
            padding: 0,
            output_channel_count: hidden_size,
        };
        let [left, right] = [0, 1].map(|index| read_feed(&[1, height, width, 1]).convolve(weights[index], geometry));
        let [map_height, map_width, _] = geometry.output_shape();

        let Some(disparity_count) = request.disparity_count else {
            let operator = match request.architecture.activation {
                Activation::Sigmoid => UnaryOperator::Sigmoid,
                Activation::Tanh => UnaryOperator::Tanh,
                Activation::Relu => UnaryOperator::Relu,
            };
            let first_layer = (left + right).reshape(&[map_height * map_width, hidden_size]);
            let outputs = weights[2..].iter().fold(first_layer, |x, &layer| x.apply_unary(operator).apply_dense(layer));
            let schedule = Schedule::new(&graph.build_program(&[outputs.slice(1, 0..1)], &[])?);
            let mut device = GpuDevice::new(self.gpu.clone(), &ProgramData::default(), 0).await?;
            let id = device.compile_schedule(&schedule).await?;
            return Ok((device, id));
        };

        // A graph would need a reduction for each disparity, and ten times the loads of the kernel that is appended.
        let term_count = left.count_elements();
        let program = graph.build_program(&[], &[(0, left), (term_count, right), (2 * term_count, weights[2])])?;
        let mut dispatches = compile_dispatches(&Schedule::new(&program), [0; 3]);
        append_disparity_stage(&mut dispatches, DisparitySizes { map_height, map_width, hidden_size, disparity_count });
        let state_length = 2 * term_count + matrices[2].len();
        let mut device = GpuDevice::new(self.gpu.clone(), &ProgramData::default(), state_length).await?;
        let id = device.compile_dispatch_list(dispatches).await?;
        Ok((device, id))
    }
}

#[async_trait(?Send)]
impl DenseInferenceDevice for GpuDenseInference {
    async fn compute_map(&mut self, request: &DenseInferenceRequest<'_>) -> Result<Vec<f32>> {
        let matrices = convert_weights(request);
        let sizes = RequestSizes {
            architecture: request.architecture.clone(),
            pixel_count: request.stereo_images[0].len(),
            image_width: request.image_width,
            disparity_count: request.disparity_count,
        };
        let entry = match self.devices.iter().position(|(cached_sizes, ..)| *cached_sizes == sizes) {
            Some(index) => self.devices.remove(index),
            None => self.compile_request(request, &matrices).await.map(|(device, id)| (sizes, device, id))?,
        };
        self.devices.insert(0, entry);
        self.devices.truncate(MAX_CACHED_DEVICE_COUNT);

        let mut feed = Vec::from_iter(matrices.into_iter().flatten());
        request.stereo_images.iter().for_each(|image| feed.extend_from_slice(image));
        let (_, device, id) = &mut self.devices[0];
        let results = device.run_schedule(*id, aview1(&feed).insert_axis(Axis(0))).await?;
        Ok(results.outputs.into_raw_vec_and_offset().0)
    }
}

/// Returns the first layer's weights for each unscaled image, then each later layer's. Each ends with a row of biases.
/// The first layer is padded with unconnected units to a multiple of 4.
fn convert_weights(request: &DenseInferenceRequest) -> Vec<Array2<f32>> {
    let DenseInferenceRequest { architecture, weights, scaler, .. } = request;
    let layers = Vec::from_iter(architecture.iter_layers().map(|layer| layer.view_matrix(weights).mapv(|w| w as f32)));
    let (patch_area, unit_count) = (architecture.input_size() / 2, layers[0].ncols());
    let padded_unit_count = unit_count.next_multiple_of(4);

    let mut matrices = vec![Array2::zeros((patch_area + 1, padded_unit_count)); 2];
    matrices[0].slice_mut(s![patch_area, ..unit_count]).assign(&layers[0].row(2 * patch_area));
    for ((input, unit), weight) in layers[0].slice(s![..2 * patch_area, ..]).indexed_iter() {
        let (matrix, scaled_weight) = (&mut matrices[input / patch_area], weight * scaler.scale[input]);
        matrix[[input % patch_area, unit]] = scaled_weight;
        matrix[[patch_area, unit]] -= scaled_weight * scaler.mean[input];
    }
    if let Some(layer) = layers.get(1) {
        let mut padded = Array2::zeros((padded_unit_count + 1, layer.ncols()));
        padded.slice_mut(s![..unit_count, ..]).assign(&layer.slice(s![..unit_count, ..]));
        padded.row_mut(padded_unit_count).assign(&layer.row(unit_count));
        matrices.push(padded);
    }
    matrices.extend(layers.into_iter().skip(2));
    matrices
}
