//! A film of shaded 3-D objects that tumble and succeed one another.
//!
//! Pose, position, size, colour, light and background vary independently of the object, so only shape identifies it.

mod objects;
mod renderer;

use std::f32::consts::TAU;

use nalgebra::{Rotation3, Vector2, Vector3};
use ndarray::{Array3, Array4};
pub use objects::OBJECT_NAMES;
use objects::{Mesh, build_mesh};
use rand::{RngExt, seq::SliceRandom};
use renderer::Scene;

use crate::math::random::{Purpose, Rng, create_rng};

/// The later objects of [`OBJECT_NAMES`] are in no film of [`Film::new`].
pub const MAX_OBJECT_COUNT: usize = 6;
/// Every object appears once in each round.
const ROUND_COUNT: usize = 10;

/// The length of a film, and its objects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FilmConfig {
    /// The film shows the first this many objects of [`OBJECT_NAMES`]. It is clamped to 1 to [`MAX_OBJECT_COUNT`].
    pub object_count: usize,
    /// The frames in one appearance of an object.
    pub dwell_frame_count: usize,
}

impl FilmConfig {
    pub const DEFAULT: Self = Self { object_count: 5, dwell_frame_count: 45 };
}

impl Default for FilmConfig {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// The description of a film, which can be rendered at any resolution.
///
/// ```
/// use coherence_playground::datasets::film::{Film, FilmConfig};
///
/// let film = Film::new(FilmConfig { object_count: 2, dwell_frame_count: 3 }, 1);
/// assert_eq!(film.render_frames(32).dim(), (film.list_labels().len(), 32, 32, 3));
/// ```
#[derive(Clone, Debug)]
pub struct Film {
    /// The object of each appearance.
    object_indices: Vec<usize>,
    dwell_frame_count: usize,
    /// By object index.
    meshes: [Mesh; OBJECT_NAMES.len()],
    motion: Motion,
}

/// The angles from which a frame's [`Scene`] is computed.
#[derive(Clone, Debug)]
struct Motion {
    euler_angles: [Oscillator; 3],
    position: [Oscillator; 2],
    scale: Oscillator,
    hue: Oscillator,
    light_azimuth: Oscillator,
    background_hue: Oscillator,
}

/// An angle that grows at a constant rate.
#[derive(Clone, Copy, Debug)]
struct Oscillator {
    /// In radians.
    phase: f32,
    /// In frames.
    period: f32,
}

impl Film {
    /// Creates a film of ten rounds, each of which shows every object once, in random order.
    pub fn new(config: FilmConfig, seed: u32) -> Self {
        let rng = &mut create_rng(seed, Purpose::Training, 0);
        let mut round = Vec::from_iter(0..config.object_count.clamp(1, MAX_OBJECT_COUNT));
        let mut object_indices = Vec::new();
        for _ in 0..ROUND_COUNT {
            round.shuffle(rng);
            if object_indices.last() == round.first() {
                round.reverse();
            }
            object_indices.extend_from_slice(&round);
        }
        Self::from_appearances(object_indices, config.dwell_frame_count, rng)
    }

    /// Creates a film of one object of [`OBJECT_NAMES`]. Rendering it panics if there is no such object.
    pub fn from_object(object_index: usize, frame_count: usize, seed: u32) -> Self {
        Self::from_appearances(vec![object_index], frame_count, &mut create_rng(seed, Purpose::HeldOut, object_index))
    }

    fn from_appearances(object_indices: Vec<usize>, dwell_frame_count: usize, rng: &mut Rng) -> Self {
        Self { object_indices, dwell_frame_count, meshes: std::array::from_fn(build_mesh), motion: Motion::sample(rng) }
    }

    pub fn frame_count(&self) -> usize {
        self.object_indices.len() * self.dwell_frame_count
    }

    /// Returns the index in [`OBJECT_NAMES`] of each frame's object.
    pub fn list_labels(&self) -> Vec<usize> {
        self.object_indices.iter().flat_map(|&index| std::iter::repeat_n(index, self.dwell_frame_count)).collect()
    }

    /// Returns all frames, as `[frame, side, side, 3]`.
    pub fn render_frames(&self, side: usize) -> Array4<u8> {
        let bytes = self.render_range(0..self.frame_count(), side);
        Array4::from_shape_vec((self.frame_count(), side, side, 3), bytes).expect("each frame has this shape")
    }

    /// Returns one frame, as `[side, side, 3]`. Panics unless `index` is below [`Self::frame_count`].
    pub fn render_frame(&self, index: usize, side: usize) -> Array3<u8> {
        Array3::from_shape_vec((side, side, 3), self.render_range(index..index + 1, side)).expect("it has this shape")
    }

    fn render_range(&self, indices: std::ops::Range<usize>, side: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(indices.len() * side * side * 3);
        for index in indices {
            let appearance_index = index / self.dwell_frame_count;
            let scene = self.motion.compute_scene(index, appearance_index);
            scene.render_mesh(&self.meshes[self.object_indices[appearance_index]], side, &mut bytes);
        }
        bytes
    }
}

impl Motion {
    fn sample(rng: &mut Rng) -> Self {
        // Random periods are incommensurate, so that no scene recurs.
        let mut sample_oscillator =
            |period: f32| Oscillator { phase: rng.random_range(0.0..TAU), period: period * rng.random_range(0.9..1.1) };
        Self {
            euler_angles: [83.0, 131.0, 107.0].map(&mut sample_oscillator),
            position: [61.0, 47.0].map(&mut sample_oscillator),
            scale: sample_oscillator(53.0),
            hue: sample_oscillator(55.0),
            light_azimuth: sample_oscillator(45.0),
            background_hue: sample_oscillator(50.0),
        }
    }

    /// Every angle jumps by half a turn between two appearances, which makes each a separate shot.
    fn compute_scene(&self, frame_index: usize, appearance_index: usize) -> Scene {
        let get_angle = |Oscillator { phase, period }| {
            phase + TAU * (frame_index as f32 / period + 0.5 * appearance_index as f32).fract()
        };
        let [roll, pitch, yaw] = self.euler_angles.map(get_angle);
        let (light_sin, light_cos) = get_angle(self.light_azimuth).sin_cos();
        let background_hue = get_angle(self.background_hue);
        Scene {
            orientation: Rotation3::from_euler_angles(roll, pitch, yaw),
            position: Vector2::from(self.position.map(|axis| 0.14 * get_angle(axis).sin())),
            scale: 0.8 + 0.06 * get_angle(self.scale).sin(),
            colour: compute_colour(get_angle(self.hue), 0.72, 0.28),
            light_direction: Vector3::new(0.6 * light_cos, 0.3 + 0.4 * light_sin, 0.7).normalize(),
            background_colours: [
                compute_colour(background_hue, 0.07, 0.03),
                compute_colour(background_hue, 0.16, 0.05),
            ],
        }
    }
}

/// Returns red, green and blue, which vary by `chroma` about `lightness`. `hue` is in radians.
fn compute_colour(hue: f32, lightness: f32, chroma: f32) -> Vector3<f32> {
    Vector3::from_fn(|channel, _| lightness + chroma * (hue - TAU * channel as f32 / 3.0).cos())
}
