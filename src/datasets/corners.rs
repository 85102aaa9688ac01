//! The corner of a rectangle that crosses a small frame in one of eight directions (Dean, Figure 13).

use crate::{
    data::sequences::{DIRECTIONS, Frame, SequenceDataset, Split},
    math::random::{Rng, sample_index},
};

/// Width and height of a frame, in pixels.
pub const FRAME_SIZE: usize = 4;
/// Pixels in a frame, which are also the possible positions of the corner.
pub const PIXEL_COUNT: usize = FRAME_SIZE * FRAME_SIZE;
/// Trajectories in one unlabelled clip, with re-entry.
const TRAJECTORIES_PER_CLIP: usize = 4;

/// Clips of a moving corner. A label is an index into [`DIRECTIONS`].
pub struct CornerDataset {
    has_reentry: bool,
    class_names: Vec<String>,
}

/// Renders a corner at the row-major pixel index `position`. Its edges extend upwards and to the right.
pub fn render_corner(position: usize) -> Frame {
    let (left, bottom) = (position % FRAME_SIZE, position / FRAME_SIZE);
    let render_pixel = |pixel_index: usize| {
        let (x, y) = (pixel_index % FRAME_SIZE, pixel_index / FRAME_SIZE);
        let is_on_edge = (x == left && y <= bottom) || (y == bottom && x >= left);
        if is_on_edge { u8::MAX } else { 0 }
    };
    (0..PIXEL_COUNT).map(render_pixel).collect()
}

/// Samples the positions of a corner that starts at a random pixel and moves along `DIRECTIONS[direction_index]` to
/// the border. Trajectories shorter than `min_length` are rejected and sampled again.
pub fn sample_trajectory(direction_index: usize, min_length: usize, rng: &mut Rng) -> Vec<usize> {
    let [dx, dy] = DIRECTIONS[direction_index];
    let get_next_position = |&position: &usize| {
        let x = (position % FRAME_SIZE).checked_add_signed(dx)?;
        let y = (position / FRAME_SIZE).checked_add_signed(dy)?;
        (x < FRAME_SIZE && y < FRAME_SIZE).then_some(y * FRAME_SIZE + x)
    };
    loop {
        let start = sample_index(rng, PIXEL_COUNT);
        let trajectory = Vec::from_iter(std::iter::successors(Some(start), get_next_position));
        if trajectory.len() >= min_length {
            return trajectory;
        }
    }
}

impl CornerDataset {
    /// With `has_reentry`, the corner reappears after one blank frame, at a random position and in the same direction.
    pub fn new(has_reentry: bool) -> Self {
        Self {
            has_reentry, class_names: ["→", "↘", "↓", "↙", "←", "↖", "↑", "↗"].map(String::from).into()
        }
    }
}

impl SequenceDataset for CornerDataset {
    fn frame_size(&self) -> [usize; 2] {
        [FRAME_SIZE; 2]
    }

    fn class_names(&self) -> &[String] {
        &self.class_names
    }

    fn max_clip_length(&self) -> usize {
        TRAJECTORIES_PER_CLIP * (FRAME_SIZE + 1)
    }

    fn generate_clip(&self, _: Split, _: usize, rng: &mut Rng) -> Vec<Frame> {
        let direction_index = sample_index(rng, DIRECTIONS.len());
        let trajectory_count = if self.has_reentry { TRAJECTORIES_PER_CLIP } else { 1 };
        let mut frames = Vec::new();
        for _ in 0..trajectory_count {
            frames.extend(sample_trajectory(direction_index, 1, rng).into_iter().map(render_corner));
            frames.push(vec![0; PIXEL_COUNT]);
        }
        frames
    }

    /// Returns at least two frames, since a single frame does not determine the direction.
    fn generate_labelled_frames(&self, _: Split, label: usize, _: usize, rng: &mut Rng) -> Vec<Frame> {
        let trajectory = sample_trajectory(label, 2, rng);
        let frame_count = 2 + sample_index(rng, trajectory.len() - 1);
        trajectory[..frame_count].iter().copied().map(render_corner).collect()
    }
}
