//! Random changes to an image, which declare what a learner should ignore.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::{
    autodiff::ImageTransform,
    error::{Error, Result},
    math::random::Rng,
};

/// One random change. Any number of them combine into one [`ImageTransform`], and so cost a single resampling.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Augmentation {
    #[serde(rename = "type")]
    pub kind: AugmentationKind,
    /// The largest change, in the unit that `kind` states.
    pub strength: f32,
    /// Restricts the change to the view with this index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view: Option<usize>,
}

/// What an [`Augmentation`] changes. Each amount is uniform between minus and plus the strength, unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum AugmentationKind {
    /// Enlarges a random part of the image. Up to this fraction of each side is cut off.
    Crop,
    /// Translates, by a fraction of each side.
    Shift,
    /// Rotates, in degrees.
    Rotate,
    /// Multiplies the size by `exp(amount)`.
    Scale,
    /// Multiplies the width by `exp(amount)`, and divides the height by it.
    Aspect,
    /// Shears horizontally, by a slope.
    Shear,
    /// Mirrors left and right, with this probability.
    Flip,
    /// Displaces each point of a 4 x 4 grid, by a fraction of each side.
    Warp,
    /// Lightens or darkens the mid-tones, about as a gamma of `exp(amount)` does.
    Gamma,
    /// Multiplies all values by `exp(amount)`.
    Brightness,
    /// Multiplies the distance of each value from mid-grey by `exp(amount)`.
    Contrast,
    /// Multiplies the saturation by `1 + amount`, and each channel by its own `exp(amount / 2)`.
    Colour,
    /// Removes all colour, with this probability.
    Greyscale,
    /// Adds uniform noise with this standard deviation, where white is 1.
    Noise,
    /// Sets a random rectangle to 0. Its sides are this fraction of the view's.
    Mask,
}

impl AugmentationKind {
    /// The largest valid strength.
    pub fn max_strength(self) -> f32 {
        match self {
            Self::Rotate => 180.0,
            Self::Scale | Self::Aspect | Self::Shear | Self::Gamma | Self::Brightness | Self::Contrast => 2.0,
            Self::Crop => 0.9,
            _ => 1.0,
        }
    }
}

impl Augmentation {
    /// An augmentation of every view.
    pub const fn new(kind: AugmentationKind, strength: f32) -> Self {
        Self { kind, strength, view: None }
    }

    /// Fails with [`Error::InvalidParameter`] unless the strength is in range and the view is 0 or 1.
    pub fn validate(&self) -> Result<()> {
        let (expected, actual) = match (self.kind.max_strength(), self.view) {
            (max, _) if !(0.0..=max).contains(&self.strength) => {
                (format!("a strength from 0 to {max} for {:?}", self.kind), self.strength.to_string())
            }
            (_, Some(view @ 2..)) => ("for view 0 or 1".into(), view.to_string()),
            _ => return Ok(()),
        };
        Err(Error::InvalidParameter { name: "augmentations".into(), expected, actual })
    }

    /// Samples an amount, and composes the change with `transform`, whose result has the shape `view_shape`.
    pub fn apply(&self, transform: &mut ImageTransform, view_shape: [usize; 3], rng: &mut Rng) {
        let [height, width, channel_count] = view_shape.map(|length| length as f32);
        let size = [width, height];
        let strength = self.strength;
        let mut sample_amount = || strength * rng.random_range(-1.0..=1.0_f32);
        let mut move_view = |matrix, shift| compose_geometry(transform, size, matrix, shift);
        let scale_axes = |x: f32, y: f32| [[x, 0.0], [0.0, y]];
        match self.kind {
            AugmentationKind::Crop => {
                let cut = sample_amount().abs();
                let shift = size.map(|side| side * cut * rng.random_range(-0.5..=0.5_f32));
                move_view(scale_axes(1.0 - cut, 1.0 - cut), shift);
            }
            AugmentationKind::Shift => move_view(scale_axes(1.0, 1.0), size.map(|side| side * sample_amount())),
            AugmentationKind::Rotate => {
                let (sin, cos) = sample_amount().to_radians().sin_cos();
                move_view([[cos, -sin], [sin, cos]], [0.0; 2]);
            }
            AugmentationKind::Scale | AugmentationKind::Aspect => {
                let factor = sample_amount().exp();
                let y_factor = if self.kind == AugmentationKind::Scale { factor } else { factor.recip() };
                move_view(scale_axes(factor, y_factor), [0.0; 2]);
            }
            AugmentationKind::Shear => move_view([[1.0, sample_amount()], [0.0, 1.0]], [0.0; 2]),
            AugmentationKind::Flip => {
                let sign = if rng.random::<f32>() < strength { -1.0 } else { 1.0 };
                move_view(scale_axes(sign, 1.0), [0.0; 2]);
            }
            AugmentationKind::Warp => {
                for offset in transform.warp.as_flattened_mut() {
                    *offset = [0, 1].map(|axis| offset[axis] + size[axis] * sample_amount());
                }
            }
            // This factor makes the tone curve agree with the gamma curve at mid-grey, to first order.
            AugmentationKind::Gamma => transform.tone *= (4.0_f32.ln() * sample_amount()).exp(),
            AugmentationKind::Brightness => scale_channels(transform, [sample_amount().exp(); 3], 0.0),
            AugmentationKind::Contrast => scale_channels(transform, [sample_amount().exp(); 3], 0.5),
            AugmentationKind::Colour if channel_count > 1.0 => {
                scale_saturation(transform, 1.0 + sample_amount());
                scale_channels(transform, [(); 3].map(|()| (0.5 * sample_amount()).exp()), 0.0);
            }
            AugmentationKind::Greyscale if channel_count > 1.0 => {
                scale_saturation(transform, if rng.random::<f32>() < strength { 0.0 } else { 1.0 });
            }
            AugmentationKind::Noise => {
                transform.noise_scale = transform.noise_scale.hypot(strength * 12.0_f32.sqrt());
                transform.noise_seed = rng.random();
            }
            AugmentationKind::Mask => {
                let [left, top] = size.map(|side| side * (1.0 - strength) * rng.random::<f32>() - 0.5);
                transform.mask = [left, top, left + strength * width, top + strength * height];
            }
            AugmentationKind::Colour | AugmentationKind::Greyscale => {}
        }
    }
}

/// Makes `transform` first map each point `p` of a view of `size` (width, height) to
/// `centre + matrix (p - centre) + shift`.
fn compose_geometry(transform: &mut ImageTransform, size: [f32; 2], matrix: [[f32; 2]; 2], shift: [f32; 2]) {
    let centre = size.map(|side| 0.5 * (side - 1.0));
    let offset = [0, 1].map(|i| centre[i] + shift[i] - matrix[i][0] * centre[0] - matrix[i][1] * centre[1]);
    for row in &mut transform.affine {
        let [x, y, constant] = *row;
        let [new_x, new_y] = [0, 1].map(|column| x * matrix[0][column] + y * matrix[1][column]);
        *row = [new_x, new_y, constant + x * offset[0] + y * offset[1]];
    }
}

/// Multiplies the distance of each channel from `pivot` by its gain.
fn scale_channels(transform: &mut ImageTransform, gains: [f32; 3], pivot: f32) {
    for (row, gain) in transform.colour.iter_mut().zip(gains) {
        *row = row.map(|coefficient| gain * coefficient);
        row[3] += (1.0 - gain) * pivot;
    }
}

/// Multiplies the distance of each channel from the mean of all three by `factor`.
fn scale_saturation(transform: &mut ImageTransform, factor: f32) {
    for column in 0..4 {
        let grey = transform.colour.iter().map(|row| row[column]).sum::<f32>() / 3.0;
        transform.colour.iter_mut().for_each(|row| row[column] = grey + factor * (row[column] - grey));
    }
}
