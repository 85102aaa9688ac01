//! A stereo pair with ground truth, and the perturbations that are applied to it.

use std::path::Path;

use coherence_playground::{
    data::ByteImage,
    math::{
        blur::apply_gaussian_blur,
        interpolation::compute_cubic_weights,
        random::{Rng, sample_normal},
        vectors::RowMajorMatrix,
    },
    stereo::StereoPair,
};

#[derive(Clone)]
pub struct Scene {
    /// Left and right, from 0 to 255.
    pub images: [RowMajorMatrix; 2],
    /// Of the left image, in pixels. NaN where it is unknown, or where the right image does not contain the pixel.
    pub disparities: RowMajorMatrix,
}

/// A movement of the right image about its centre.
#[derive(Clone, Copy, Debug)]
pub struct Movement {
    /// `[x, y]`, in pixels.
    pub shift: [f32; 2],
    pub degrees: f32,
    pub zoom: f32,
}

impl Scene {
    /// Reads `PREFIX-left.png`, `PREFIX-right.png` and `PREFIX-disparity.png`, which is 16-bit in 256ths of a pixel.
    pub fn load(prefix: &str) -> Self {
        let read_png = |name: &str, scale: f32| {
            let image = image::open(Path::new(&format!("{prefix}-{name}.png"))).expect("a PNG file").into_luma16();
            let values = image.iter().map(|&sample| f32::from(sample) / scale).collect();
            RowMajorMatrix { column_count: image.width() as usize, values }
        };
        let measured = read_png("disparity", 256.0);
        let disparities = map_pixels(&measured, |x, _, value| if value > 0.0 && x >= value { value } else { f32::NAN });
        Self { images: ["left", "right"].map(|name| read_png(name, 257.0)), disparities }
    }

    pub fn to_pair(&self) -> StereoPair {
        let [left, right] = self.images.each_ref().map(|image| ByteImage::from_channels(std::slice::from_ref(image)));
        StereoPair::from_images(&left, &right).expect("the images have one size")
    }

    /// Applies `movement` to the right image, with black where it has no pixels, and updates the disparities.
    pub fn move_right_image(&self, Movement { shift, degrees, zoom }: Movement) -> Self {
        let [left, right] = &self.images;
        let size = [right.column_count as f32, right.row_count() as f32];
        let rotate = |[x, y]: [f32; 2], degrees: f32, zoom: f32| {
            let ((sin, cos), u, v) = (degrees.to_radians().sin_cos(), x - size[0] / 2.0, y - size[1] / 2.0);
            [size[0] / 2.0 + zoom * (cos * u - sin * v), size[1] / 2.0 + zoom * (sin * u + cos * v)]
        };
        let is_inside = |position: [f32; 2]| (0..2).all(|axis| (0.0..size[axis]).contains(&position[axis]));
        let moved = map_pixels(right, |x, y, _| {
            let source = rotate([x - shift[0], y - shift[1]], -degrees, zoom.recip());
            if is_inside(source) { interpolate_cubic(right, source) } else { 0.0 }
        });
        let disparities = map_pixels(&self.disparities, |x, y, disparity| {
            let [right_x, right_y] = rotate([x - disparity, y], degrees, zoom);
            if is_inside([right_x + shift[0], right_y + shift[1]]) { x - right_x - shift[0] } else { f32::NAN }
        });
        Self { images: [left.clone(), moved], disparities }
    }

    /// Renders a pair whose disparities are `factor` times as large, from the left image alone.
    pub fn scale_baseline(&self, factor: f32) -> Self {
        let mut last_disparity = 0.0;
        let rendered = map_pixels(&self.disparities, |x, y, disparity| {
            last_disparity = if disparity.is_nan() { last_disparity } else { disparity };
            interpolate_cubic(&self.images[0], [x - factor * last_disparity, y])
        });
        let disparities = map_pixels(&self.disparities, |_, _, disparity| factor * disparity);
        Self { images: [rendered, self.images[0].clone()], disparities }
    }

    /// Magnifies by `factor`, and keeps at most the original size, from `corner` (as fractions of the excess) on.
    pub fn rescale(&self, factor: f32, corner: [f32; 2]) -> Self {
        let size = [self.disparities.column_count, self.disparities.row_count()].map(|length| length as f32);
        let [width, height] = size.map(|length| (length * factor.min(1.0)) as usize);
        let to_source = |axis: usize, index: usize| {
            index as f32 / factor + corner[axis] * (size[axis] - size[axis] / factor.max(1.0))
        };
        let images = self.images.each_ref().map(|image| {
            let image = blur_image(image, (0.4 / factor - 0.4).max(0.0));
            RowMajorMatrix::from_fn(height, width, |y, x| interpolate_cubic(&image, [to_source(0, x), to_source(1, y)]))
        });
        let disparities = RowMajorMatrix::from_fn(height, width, |y, x| {
            let disparity = factor * self.disparities.row(to_source(1, y) as usize)[to_source(0, x) as usize];
            if x as f32 >= disparity { disparity } else { f32::NAN }
        });
        Self { images, disparities }
    }

    /// Blurs both images, multiplies each by one of `gains`, and adds noise. Both deviations are in the images' units.
    pub fn degrade(mut self, blur_std: f32, gains: [f32; 2], noise_std: f32, rng: &mut Rng) -> Self {
        for (image, gain) in self.images.iter_mut().zip(gains) {
            let blurred = blur_image(image, blur_std);
            *image = map_pixels(&blurred, |_, _, pixel| gain * pixel + noise_std * sample_normal(rng) as f32);
        }
        self
    }
}

/// Returns an image of `compute_pixel(x, y, value)` for each pixel of `image`.
pub fn map_pixels(image: &RowMajorMatrix, mut compute_pixel: impl FnMut(f32, f32, f32) -> f32) -> RowMajorMatrix {
    RowMajorMatrix::from_fn(image.row_count(), image.column_count, |y, x| {
        compute_pixel(x as f32, y as f32, image.row(y)[x])
    })
}

fn blur_image(image: &RowMajorMatrix, std: f32) -> RowMajorMatrix {
    RowMajorMatrix { values: apply_gaussian_blur(&image.values, image.column_count, std), ..*image }
}

fn interpolate_cubic(image: &RowMajorMatrix, [x, y]: [f32; 2]) -> f32 {
    let [columns, rows] = [(x, image.column_count), (y, image.row_count())].map(|(position, length)| {
        let weights = compute_cubic_weights(position - position.floor());
        [0, 1, 2, 3].map(|tap| (((position.floor() + tap as f32 - 1.0) as usize).min(length - 1), weights[tap]))
    });
    let interpolate_row = |row: &[f32]| columns.iter().map(|&(x, weight)| weight * row[x]).sum::<f32>();
    rows.iter().map(|&(y, weight)| weight * interpolate_row(image.row(y))).sum()
}
