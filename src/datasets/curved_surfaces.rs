//! 1-D random-dot stereograms of smooth curved surfaces.

use rand::RngExt;

use super::{
    SyntheticDataset,
    dot_strips::{DotStripDataset, MAX_DISPARITY},
};
use crate::math::random::Rng;

/// Each iteration on the spline's tridiagonal system divides the error by about 4.
const GAUSS_SEIDEL_ITERATION_COUNT: usize = 16;

/// A natural cubic spline with evenly spaced knots. Positions are in patches, from the centre of the first patch.
pub struct Spline {
    /// The coefficient of the cubic B-spline at each knot.
    coefficients: Vec<f64>,
    /// In patches.
    knot_spacing: f64,
    /// The fractional knot index of position 0.
    origin: f64,
}

impl Spline {
    /// Samples a spline that covers `patch_count` patches and half a patch more at each end. Its knots are
    /// `knot_spacing` patches apart at a random offset, and their values are uniform within ±`amplitude`.
    pub fn sample(patch_count: usize, knot_spacing: f64, amplitude: f64, rng: &mut Rng) -> Self {
        let origin = 2.0 + rng.random::<f64>();
        let knot_count = (patch_count as f64 / knot_spacing) as usize + 7;
        let knot_values = Vec::from_iter((0..knot_count).map(|_| amplitude * rng.random_range(-1.0..1.0)));
        Self::from_knots(&knot_values, knot_spacing, origin)
    }

    /// Interpolates `knot_values`, which are `knot_spacing` patches apart. Position 0 lies at the fractional knot index
    /// `origin`. The spline is defined from the second knot up to the last but one.
    pub fn from_knots(knot_values: &[f64], knot_spacing: f64, origin: f64) -> Self {
        let mut coefficients = knot_values.to_vec();
        for _ in 0..GAUSS_SEIDEL_ITERATION_COUNT {
            for i in 1..knot_values.len() - 1 {
                coefficients[i] = (6.0 * knot_values[i] - coefficients[i - 1] - coefficients[i + 1]) / 4.0;
            }
        }
        Self { coefficients, knot_spacing, origin }
    }

    /// Returns the spline's value at `position`.
    pub fn evaluate_at(&self, position: f64) -> f64 {
        let knot_position = self.origin + position / self.knot_spacing;
        let coefficients = &self.coefficients[knot_position as usize - 1..];
        let t = knot_position.fract();
        // The cubic B-spline at distances `2 - t` and `t` from its centre.
        let evaluate_outer_basis = |t: f64| t * t * t / 6.0;
        let evaluate_inner_basis = |t: f64| 2.0 / 3.0 - t * t * (1.0 - 0.5 * t);
        coefficients[0] * evaluate_outer_basis(1.0 - t)
            + coefficients[1] * evaluate_inner_basis(t)
            + coefficients[2] * evaluate_inner_basis(1.0 - t)
            + coefficients[3] * evaluate_outer_basis(t)
    }
}

/// A module's latent variable is the disparity of a random [`Spline`] at the centre of its patch.
#[derive(Clone)]
pub struct CurvedSurfaceDataset {
    /// Renders the stereograms. If it is not coherent, the disparities are independent and uniform instead.
    pub dots: DotStripDataset,
    /// The distance between spline knots, in patches.
    pub knot_spacing: f64,
}

impl CurvedSurfaceDataset {
    /// Samples the disparity profile, in pixels, of a surface that spans `patch_count` patches.
    pub fn sample_surface(&self, patch_count: usize, rng: &mut Rng) -> Spline {
        Spline::sample(patch_count, self.knot_spacing, MAX_DISPARITY, rng)
    }
}

impl SyntheticDataset for CurvedSurfaceDataset {
    fn input_size(&self) -> usize {
        self.dots.input_size()
    }

    fn sample_latents(&self, rng: &mut Rng, disparities: &mut [f64]) {
        if !self.dots.is_coherent {
            return self.dots.sample_latents(rng, disparities);
        }
        let surface = self.sample_surface(disparities.len(), rng);
        for (patch_index, disparity) in disparities.iter_mut().enumerate() {
            *disparity = surface.evaluate_at(patch_index as f64);
        }
    }

    fn render_inputs(&self, disparities: &[f64], rng: &mut Rng, inputs: &mut [f32]) {
        self.dots.render_inputs(disparities, rng, inputs);
    }
}
