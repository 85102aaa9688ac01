//! A lookup table of a dot's 1-D Gaussian profile at each sub-pixel offset. It replaces `exp` in the dot renderers.

use std::{cell::RefCell, rc::Rc};

/// The profile is truncated at this many standard deviations from its centre.
pub const CUTOFF_SIGMAS: f64 = 4.0;
/// Offsets tabulated per pixel. Rounding a centre to the nearest one moves it by at most 0.002 px.
const SUBPIXEL_COUNT: i32 = 256;

/// A Gaussian of height 1, sampled at whole pixels for each of [`SUBPIXEL_COUNT`] offsets.
pub struct GaussianLookupTable {
    blur_std: f64,
    /// The maximum number of pixels that one dot covers.
    pub support_width: usize,
    /// The maximum number of aligned four-pixel blocks that one dot covers.
    pub block_count: usize,
    /// For each offset, `4 * block_count` zeros and then `support_width` samples; then `4 * block_count` more zeros.
    /// The zeros let a read start before or after the support without a branch.
    values: Vec<f32>,
}

/// A dot's centre along one axis, quantised for a [`GaussianLookupTable`].
#[derive(Clone, Copy)]
pub struct DotPosition {
    /// The first pixel that the dot covers. It can lie outside the image.
    first_pixel: i32,
    /// The index in the table of the sample for `first_pixel`.
    table_index: i32,
}

thread_local! {
    /// Building a table costs more than rendering an example. One entry suffices, since a dataset has one `blur_std`.
    static CACHED_TABLE: RefCell<Option<Rc<GaussianLookupTable>>> = const { RefCell::new(None) };
}

impl GaussianLookupTable {
    /// Returns the table for a standard deviation of `blur_std` pixels, reusing this thread's last one if it matches.
    pub fn get_cached(blur_std: f64) -> Rc<Self> {
        CACHED_TABLE.with_borrow_mut(|cached| {
            cached.take_if(|table| table.blur_std != blur_std);
            cached.get_or_insert_with(|| Rc::new(Self::new(blur_std))).clone()
        })
    }

    fn new(blur_std: f64) -> Self {
        let cutoff = CUTOFF_SIGMAS * blur_std;
        let support_width = (2.0 * cutoff).ceil() as usize;
        let block_count = (support_width + 3).div_ceil(4);
        let padding = std::iter::repeat_n(0.0, 4 * block_count);
        let mut values = Vec::new();
        for subpixel in 0..SUBPIXEL_COUNT {
            values.extend(padding.clone());
            values.extend((0..support_width).map(|pixel| {
                let distance = pixel as f64 + 1.0 - cutoff - f64::from(subpixel) / f64::from(SUBPIXEL_COUNT);
                if distance > cutoff { 0.0 } else { (-0.5 * (distance / blur_std).powi(2)).exp() as f32 }
            }));
        }
        values.extend(padding);
        Self { blur_std, support_width, block_count, values }
    }

    /// Quantises a dot's `centre`, in pixels, to the nearest tabulated offset.
    #[inline(always)]
    pub fn locate_dot(&self, centre: f64) -> DotPosition {
        /// Adding 1.5 × 2⁵² rounds an `f64` to an integer in the low mantissa bits, which is faster than a cast.
        const ROUNDING_BIAS: f64 = (3_u64 << 51) as f64;
        let start = centre + (1.0 - CUTOFF_SIGMAS * self.blur_std);
        let fixed_point = (start * f64::from(SUBPIXEL_COUNT) + ROUNDING_BIAS).to_bits() as i32;
        let subpixel = fixed_point & (SUBPIXEL_COUNT - 1);
        let padding = 4 * self.block_count as i32;
        DotPosition {
            first_pixel: fixed_point >> SUBPIXEL_COUNT.ilog2(),
            table_index: subpixel * (padding + self.support_width as i32) + padding,
        }
    }

    /// Returns the profile of `dot` at `4 * block_count` pixels from `start_pixel` on, in blocks of four.
    /// `block_count` must not exceed [`Self::block_count`].
    #[inline(always)]
    pub fn get_profile(&self, dot: DotPosition, start_pixel: usize, block_count: usize) -> &[[f32; 4]] {
        let padding = 4 * self.block_count as i32;
        let offset = (start_pixel as i32 - dot.first_pixel).max(-padding).min(self.support_width as i32);
        self.values[(dot.table_index + offset) as usize..][..4 * block_count].as_chunks().0
    }
}

impl DotPosition {
    /// Returns the first pixel that the dot covers, clamped to `0..=max_pixel`.
    #[inline(always)]
    pub fn clamp_first_pixel(self, max_pixel: usize) -> usize {
        (self.first_pixel.max(0) as usize).min(max_pixel)
    }
}

/// Computes `pixels += scale * values` in a form that compiles to vector instructions.
#[inline(always)]
pub fn add_scaled_vec4(pixels: &mut [f32; 4], scale: f32, values: [f32; 4]) {
    *pixels = std::array::from_fn(|lane| pixels[lane] + scale * values[lane]);
}
