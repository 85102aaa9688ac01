//! Stored examples, and the rule that makes the views of one of them.
//!
//! Every random choice is made here, on the CPU, and goes into the feed as a few numbers for each view. The back end
//! then gathers or resamples the stored data, so both back ends see the same views.

use ndarray::{ArcArray, ArcArray1, ArcArray2, Array2, Ix4};
use rand::RngExt;

use super::{Augmentation, LagSampler};
use crate::{
    autodiff::{Graph, ImageTransform, ProgramData, Tensor},
    math::random::{Rng, sample_index},
};

/// How the views of an example differ, apart from augmentation.
#[derive(Clone, Debug, PartialEq)]
pub enum ViewSampler {
    /// An example is a row, whose views are consecutive runs of columns of these widths.
    Stored { view_widths: Vec<usize> },
    /// An example is an image, which both views show.
    Augmented,
    /// An example is an image. Its views are two square patches at a random position, side by side and `gap` pixels
    /// apart: Becker's pairing.
    AdjacentPatches { patch_size: usize, gap: usize },
    /// The images are the frames of a film. The views of an example are two frames that `pairs` selects.
    AdjacentFrames { pairs: LagSampler },
    /// The views of an example are the windows of a series that start at two steps that `pairs` selects. See
    /// [`ViewSource::from_series`].
    AdjacentWindows { pairs: LagSampler, layout: SeriesLayout },
}

/// The storage order `[step % stride, step / stride, feature]`, in which every `stride`-th step of a series is adjacent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeriesLayout {
    shape: [usize; 3],
}

impl SeriesLayout {
    /// Returns the index of the first value of `step`.
    fn locate_step(self, step: usize) -> usize {
        let [stride, phase_length, feature_count] = self.shape;
        (step % stride * phase_length + step / stride) * feature_count
    }
}

/// The data of a training run, with its sampler. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct ViewSource {
    pub data: ProgramData,
    pub sampler: ViewSampler,
    /// Applied to each view of an image, independently.
    pub augmentations: Vec<Augmentation>,
}

impl ViewSource {
    /// A source of the stored views in `rows`, which must be in standard layout and as wide as all views together.
    pub fn from_rows(rows: ArcArray2<f32>, view_widths: Vec<usize>) -> Self {
        let value_count = rows.len();
        let values = rows.into_shape_with_order(value_count).expect("rows must be in standard layout");
        let sampler = ViewSampler::Stored { view_widths };
        Self { data: ProgramData::Values(values), sampler, augmentations: Vec::new() }
    }

    /// A source for inference, whose `view` 0 or 1 is `rows`, in standard layout, and whose other view is empty.
    pub fn from_view(rows: Array2<f32>, view: usize) -> Self {
        let view_widths = Vec::from_iter((0..2).map(|index| if index == view { rows.ncols() } else { 0 }));
        Self::from_rows(rows.into_shared(), view_widths)
    }

    /// A source of views of `images[image, row, column, channel]`, which must be in standard layout.
    pub fn from_images(images: ArcArray<u8, Ix4>, sampler: ViewSampler, augmentations: Vec<Augmentation>) -> Self {
        Self { data: ProgramData::Images(images), sampler, augmentations }
    }

    /// A source of windows of `series[time step, feature]`, which must be in standard layout. A window is every
    /// `stride`-th step from its start, until the network's input is full. It is read in place, so its length costs no
    /// memory.
    pub fn from_series(series: ArcArray2<f32>, stride: usize, pairs: LagSampler) -> Self {
        let (step_count, feature_count) = series.dim();
        let layout = SeriesLayout { shape: [stride, step_count.div_ceil(stride), feature_count] };
        let values = match stride {
            1 => series.into_shape_with_order(step_count * feature_count).expect("series must be in standard layout"),
            _ => {
                ArcArray1::from_iter(ndarray::indices(layout.shape).into_iter().map(|(phase, index, feature)| {
                    series.get([index * stride + phase, feature]).copied().unwrap_or(0.0)
                }))
            }
        };
        let sampler = ViewSampler::AdjacentWindows { pairs, layout };
        Self { data: ProgramData::Values(values), sampler, augmentations: Vec::new() }
    }

    /// The number of feed values that describe one view.
    pub fn feed_length_per_view(&self) -> usize {
        match self.data {
            ProgramData::Values(_) => 1,
            ProgramData::Images(_) => ImageTransform::FEED_LENGTH,
        }
    }

    /// Adds the `count` views of `view_shape` that the feed describes from `feed_offset`.
    pub fn read_views<'a>(
        &self,
        graph: &'a Graph,
        feed_offset: usize,
        count: usize,
        view_shape: &[usize],
    ) -> Tensor<'a> {
        match (&self.data, view_shape) {
            (ProgramData::Images(_), &[height, width, channel_count]) => {
                graph.resample_images(feed_offset, [count, height, width, channel_count])
            }
            _ => graph.gather_rows(feed_offset, &[&[count], view_shape].concat()),
        }
    }

    /// Appends to `feed` the description of random views of these examples, `[view, example]`.
    pub fn sample_views(&self, example_indices: &[u32], rng: &mut Rng, feed: &mut Vec<f32>) {
        match &self.sampler {
            ViewSampler::Stored { view_widths } => {
                (0..view_widths.len()).for_each(|view| self.describe_plain_views(example_indices, view, feed));
            }
            ViewSampler::AdjacentWindows { pairs, layout } => {
                let steps = Vec::from_iter(example_indices.iter().map(|&index| pairs.sample_pair(index, rng)));
                for view in 0..2 {
                    feed.extend(steps.iter().map(|pair| encode_value_index(layout.locate_step(pair[view]))));
                }
            }
            _ => {
                let pairs = Vec::from_iter(example_indices.iter().map(|&index| self.sample_image_pair(index, rng)));
                for view in 0..2 {
                    pairs.iter().for_each(|pair| feed.extend_from_slice(bytemuck::cast_slice(&pair[view..=view])));
                }
            }
        }
    }

    /// Appends to `feed` the description of one view of these examples, with nothing random. The plain patch of an
    /// image is the one at its centre, and plain frames and windows are those of [`LagSampler::get_fixed_pair`].
    pub fn describe_plain_views(&self, example_indices: &[u32], view: usize, feed: &mut Vec<f32>) {
        for &index in example_indices {
            let transform = match self.sampler {
                ViewSampler::Stored { ref view_widths } => {
                    let row_start = index as usize * view_widths.iter().sum::<usize>();
                    feed.push(encode_value_index(row_start + view_widths[..view].iter().sum::<usize>()));
                    continue;
                }
                ViewSampler::AdjacentWindows { ref pairs, layout } => {
                    feed.push(encode_value_index(layout.locate_step(pairs.get_fixed_pair(index)[view])));
                    continue;
                }
                ViewSampler::AdjacentFrames { ref pairs } => select_frame(pairs.get_fixed_pair(index)[view]),
                ViewSampler::Augmented => ImageTransform::new_identity(index),
                ViewSampler::AdjacentPatches { patch_size, .. } => {
                    let [height, width, _] = self.get_image_shape();
                    select_patch(index, [(width - patch_size) / 2, (height - patch_size) / 2])
                }
            };
            feed.extend_from_slice(bytemuck::cast_slice(&[transform]));
        }
    }

    fn sample_image_pair(&self, image_index: u32, rng: &mut Rng) -> [ImageTransform; 2] {
        let image_shape @ [height, width, channel_count] = self.get_image_shape();
        let (mut pair, view_shape) = match self.sampler {
            ViewSampler::AdjacentPatches { patch_size, gap } => {
                let left = sample_index(rng, width - 2 * patch_size - gap + 1);
                let top = sample_index(rng, height - patch_size + 1);
                let mut pair = [left, left + patch_size + gap].map(|left| select_patch(image_index, [left, top]));
                pair.rotate_left(rng.random::<bool>().into());
                (pair, [patch_size, patch_size, channel_count])
            }
            ViewSampler::AdjacentFrames { ref pairs } => {
                (pairs.sample_pair(image_index, rng).map(select_frame), image_shape)
            }
            _ => ([ImageTransform::new_identity(image_index); 2], image_shape),
        };
        for (view, transform) in pair.iter_mut().enumerate() {
            let augmentations = self.augmentations.iter().filter(|each| each.view.is_none_or(|only| only == view));
            augmentations.for_each(|augmentation| augmentation.apply(transform, view_shape, rng));
        }
        pair
    }

    fn get_image_shape(&self) -> [usize; 3] {
        let ProgramData::Images(images) = &self.data else { panic!("{:?} needs images", self.sampler) };
        let (_, height, width, channel_count) = images.dim();
        [height, width, channel_count]
    }
}

/// The feed value for a view that starts at `index` of the stored values.
fn encode_value_index(index: usize) -> f32 {
    f32::from_bits(index as u32)
}

fn select_frame(step: usize) -> ImageTransform {
    ImageTransform::new_identity(step as u32)
}

/// The transform for the patch whose first pixel is at `(left, top)`.
fn select_patch(image_index: u32, [left, top]: [usize; 2]) -> ImageTransform {
    let affine = [[1.0, 0.0, left as f32], [0.0, 1.0, top as f32]];
    ImageTransform { affine, ..ImageTransform::new_identity(image_index) }
}
