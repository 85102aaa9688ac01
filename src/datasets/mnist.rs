//! Subsets of MNIST and Fashion-MNIST, and rasterisation of pen strokes with MNIST's normalisation.

use rand::seq::SliceRandom;

use super::png::decode_png;
use crate::{
    data::{PenStroke, sequences::Frame},
    error::{Error, Result},
    math::random::Rng,
};

/// The built-in asset: all images in one column, sorted by class.
pub const ASSET_NAME: &str = "digits.png";
/// A subset of Fashion-MNIST, in the same layout.
pub const FASHION_ASSET_NAME: &str = "fashion.png";
/// The classes of [`FASHION_ASSET_NAME`], in order.
pub const FASHION_CLASS_NAMES: [&str; CLASS_COUNT] =
    ["T-shirt", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Boot"];
/// Width and height of an image, in pixels.
pub const IMAGE_SIZE: usize = 28;
/// The digits 0 to 9.
pub const CLASS_COUNT: usize = 10;
/// Images of each digit in the asset.
pub const IMAGES_PER_CLASS: usize = 500;

const PIXELS_PER_IMAGE: usize = IMAGE_SIZE * IMAGE_SIZE;
/// MNIST scales each digit to fit a square of this many pixels.
const BOUNDING_BOX_SIZE: f32 = 20.0;
/// MNIST moves each digit's centre of mass to the centre of the pixel with this row and column index.
const CENTRE_PIXEL: f32 = 14.0;
/// In pixels.
const PEN_RADIUS: f32 = 1.3;

/// The decoded images of [`ASSET_NAME`] or [`FASHION_ASSET_NAME`].
pub struct MnistImages {
    /// `[class, image, row, column]`.
    pixels: Vec<u8>,
    /// For each class, a permutation of its image indices.
    permutations: Vec<Vec<usize>>,
}

impl MnistImages {
    /// Decodes the `bytes` of [`ASSET_NAME`]. Fails if they are not a PNG of the expected size.
    pub fn from_png(bytes: &[u8]) -> Result<Self> {
        Self::from_asset(ASSET_NAME, bytes)
    }

    /// As [`Self::from_png`], for the asset `name`.
    pub fn from_asset(name: &'static str, bytes: &[u8]) -> Result<Self> {
        let (width, pixels) = decode_png(name, bytes)?;
        if width != IMAGE_SIZE || pixels.len() != CLASS_COUNT * IMAGES_PER_CLASS * PIXELS_PER_IMAGE {
            return Err(Error::AssetLoadFailed { name, reason: "It is of the wrong size.".into() });
        }
        Ok(Self { pixels, permutations: vec![(0..IMAGES_PER_CLASS).collect(); CLASS_COUNT] })
    }

    /// Shuffles the images within each class, so that a split by index depends on the seed.
    pub fn shuffle_classes(mut self, rng: &mut Rng) -> Self {
        for permutation in &mut self.permutations {
            permutation.shuffle(rng);
        }
        self
    }

    /// Returns the row-major pixels of an image of `digit`. `image_index` must be below [`IMAGES_PER_CLASS`].
    pub fn get_image(&self, digit: usize, image_index: usize) -> &[u8] {
        let stored_index = digit * IMAGES_PER_CLASS + self.permutations[digit][image_index];
        &self.pixels[stored_index * PIXELS_PER_IMAGE..][..PIXELS_PER_IMAGE]
    }
}

/// Rasterises `strokes`, with anti-aliasing, to a square of `image_size` pixels. `pen_radius` is in pixels.
pub fn rasterise_strokes(strokes: &[PenStroke], image_size: usize, pen_radius: f32) -> Frame {
    let render_pixel = |pixel_index: usize| {
        let pixel = [pixel_index % image_size, pixel_index / image_size];
        let point = pixel.map(|coordinate| (coordinate as f32 + 0.5) / image_size as f32);
        let distance = strokes.iter().map(|stroke| stroke.compute_distance(point)).fold(f32::INFINITY, f32::min);
        (255.0 * (pen_radius + 0.5 - distance * image_size as f32).clamp(0.0, 1.0)) as u8
    };
    (0..image_size * image_size).map(render_pixel).collect()
}

/// Rasterises `strokes` as MNIST normalises its digits: scaled by the bounding box and centred by the centre of mass.
pub fn render_as_mnist(strokes: &[PenStroke]) -> Frame {
    let iter_coordinates = |axis: usize| strokes.iter().flat_map(|stroke| &stroke.points).map(move |point| point[axis]);
    let min = [0, 1].map(|axis| iter_coordinates(axis).fold(1.0, f32::min));
    let max = [0, 1].map(|axis| iter_coordinates(axis).fold(0.0, f32::max));
    let extent = (0..2).map(|axis| max[axis] - min[axis]).fold(0.1, f32::max);
    let scale = (BOUNDING_BOX_SIZE - 2.0 * PEN_RADIUS) / IMAGE_SIZE as f32 / extent;

    let render_at = |box_centre: [f32; 2]| {
        let transform_point = |point: &[f32; 2]| {
            [0, 1].map(|axis| box_centre[axis] + scale * (point[axis] - 0.5 * (min[axis] + max[axis])))
        };
        let transform_stroke =
            |stroke: &PenStroke| PenStroke { ink: 1.0, points: stroke.points.iter().map(transform_point).collect() };
        rasterise_strokes(&Vec::from_iter(strokes.iter().map(transform_stroke)), IMAGE_SIZE, PEN_RADIUS)
    };
    let centre_of_mass = compute_centre_of_mass(&render_at([0.5; 2]));
    render_at(centre_of_mass.map(|coordinate| 0.5 + (CENTRE_PIXEL - coordinate) / IMAGE_SIZE as f32))
}

/// Returns the intensity-weighted mean `[x, y]` of `image` in pixels, or `[0, 0]` if it is blank.
fn compute_centre_of_mass(image: &[u8]) -> [f32; 2] {
    let compute_weighted_sum = |get_weight: fn(usize) -> usize| -> f32 {
        image.iter().enumerate().map(|(index, &intensity)| f32::from(intensity) * get_weight(index) as f32).sum()
    };
    let mass = compute_weighted_sum(|_| 1).max(1.0);
    [compute_weighted_sum(|index| index % IMAGE_SIZE) / mass, compute_weighted_sum(|index| index / IMAGE_SIZE) / mass]
}
