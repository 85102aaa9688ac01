//! The frames of a run, their clips, and which of them are held out.

use std::{ops::Range, rc::Rc};

use ndarray::{Array4, ArrayView4};

use super::{params::VideoParams, scoring::Protocol};
use crate::{
    data::tensor_file::CRC_32,
    datasets::film::{Film, FilmConfig, OBJECT_NAMES},
    error::{Error, Result},
    math::sorting::IndirectSort,
    playground::{
        experiments::common::images::{evaluation::MAX_SHOWN_COUNT, image_set::ImageSet},
        image_collection::ImageCollection,
        inputs::{InputKind, InputSpec, UserInputs},
        views::FilmReference,
    },
};

const FRAMES_INPUT: &str = "frames";
pub const FRAMES_EXPORT: &str = "frames.npy";
/// In frames per second: the rate at which the page samples the user's video, and that of the built-in film.
const USER_FRAME_RATE: f64 = 10.0;
const FILM_FRAME_RATE: f64 = 25.0;
pub const MAX_FRAME_COUNT: usize = 18_000;
/// Of the longest clip.
const MIN_FRAME_COUNT: usize = 20;
pub const SIDE: usize = 32;
const FRAME_SHAPE: [usize; 3] = [SIDE, SIDE, 3];
/// 2³² over the golden ratio.
const GOLDEN_MULTIPLIER: u32 = 0x9e37_79b9;

/// An *index* counts frames in time. A *position* counts them in the order of `images`, of which every prefix is spread
/// evenly over the video.
pub struct Frames {
    collection: Rc<ImageCollection>,
    pub images: ImageSet,
    /// The position of each index.
    positions: Vec<usize>,
    /// The indices of each clip.
    pub clips: Vec<Range<usize>>,
    /// The CRC-32 of each frame.
    pub checksums: Vec<u32>,
    pub protocol: Protocol,
    pub is_built_in: bool,
}

/// Declares the video that the user can load.
pub fn declare_inputs() -> Vec<InputSpec> {
    let help = "Clips from the camera, or MP4, MOV, WebM or MKV files: at least 2 seconds each, and 30 minutes in all.";
    vec![InputSpec { name: FRAMES_INPUT, label: "Your video", help, kind: InputKind::Clips }]
}

impl Frames {
    /// Takes the user's frames if there are any, and otherwise renders the built-in film.
    pub fn load(params: &VideoParams, seed: u32, user_inputs: &UserInputs) -> Result<Self> {
        let user_collection = user_inputs.get_image_collection(FRAMES_INPUT);
        let mut collection = match user_collection {
            Some(collection) => collection.clone(),
            None => Rc::new(render_film(params, seed)?),
        };
        let clips = locate_clips(collection.names());
        validate_frames(&collection, &clips)?;
        if params.has_clip_labels && user_collection.is_some() && clips.len() > 1 {
            let (pixels, names) = (collection.pixels().into(), collection.names());
            collection = Rc::new(ImageCollection::new(SIDE, 3, pixels, names.into(), names.into())?);
        }
        let protocol = Protocol::new(collection.labels(), &clips)?;

        let frame_count = collection.names().len();
        let mut order = Vec::from_iter(0..frame_count);
        order.indirect_sort_by_key(|&index| (index as u32).wrapping_mul(GOLDEN_MULTIPLIER));
        // The frames that a score needs come next after those that are shown, so that every evaluation has them.
        let required_indices = protocol.list_required_indices();
        order[MAX_SHOWN_COUNT.min(frame_count)..].indirect_sort_by_key(|index| !required_indices.contains(index));
        let mut positions = vec![0; frame_count];
        order.iter().enumerate().for_each(|(position, &index)| positions[index] = position);

        let is_held_out = order.iter().map(|&index| protocol.is_held_out[index]).collect();
        let images = ImageSet::new(collection.clone(), order, is_held_out);
        let frames = collection.pixels().chunks(FRAME_SHAPE.iter().product());
        let checksums = frames.map(|frame| CRC_32.checksum(frame)).collect();
        Ok(Self { collection, images, positions, clips, checksums, protocol, is_built_in: user_collection.is_none() })
    }

    pub fn frame_count(&self) -> usize {
        self.positions.len()
    }

    /// `[frame, row, column, channel]`, in time order.
    pub fn view_all(&self) -> ArrayView4<'_, u8> {
        ArrayView4::from_shape(self.collection.shape(), self.collection.pixels()).expect("the collection is valid")
    }

    pub fn to_positions(&self, indices: &[usize]) -> Vec<usize> {
        indices.iter().map(|&index| self.positions[index]).collect()
    }

    /// Returns the indices of the first `position_count` positions, in time order.
    pub fn list_indices(&self, position_count: usize) -> Vec<usize> {
        (0..self.frame_count()).filter(|&index| self.positions[index] < position_count).collect()
    }

    /// Returns `[frame, row, column, channel]` for `indices`.
    pub fn gather_frames(&self, indices: &[usize]) -> Array4<u8> {
        self.images.gather_images(&self.to_positions(indices))
    }

    /// In frames per second.
    pub fn frame_rate(&self) -> f64 {
        if self.is_built_in { FILM_FRAME_RATE } else { USER_FRAME_RATE }
    }

    pub fn to_reference(&self) -> FilmReference {
        let (frame_count, checksum) = (self.frame_count(), self.collection.checksum());
        FilmReference { export_name: FRAMES_EXPORT, frame_count, frame_rate: self.frame_rate(), checksum }
    }
}

fn render_film(params: &VideoParams, seed: u32) -> Result<ImageCollection> {
    let config = FilmConfig { object_count: params.object_count, dwell_frame_count: params.dwell_frame_count };
    let film = Film::new(config, seed);
    let labels = film.list_labels().into_iter().map(|object| OBJECT_NAMES[object].into()).collect();
    let pixels = film.render_frames(SIDE).into_raw_vec_and_offset().0;
    ImageCollection::new(SIDE, 3, pixels, vec!["Film".into(); film.frame_count()], labels)
}

/// A clip is a run of frames with one name.
fn locate_clips(names: &[String]) -> Vec<Range<usize>> {
    let clips = names.chunk_by(PartialEq::eq).scan(0, |end, clip| {
        *end += clip.len();
        Some(*end - clip.len()..*end)
    });
    clips.collect()
}

fn validate_frames(collection: &ImageCollection, clips: &[Range<usize>]) -> Result<()> {
    let [frame_count, frame_shape @ ..] = collection.shape();
    let longest_length = clips.iter().map(Range::len).max().unwrap_or(0);
    let reason = if frame_shape != FRAME_SHAPE {
        format!("a collection of frames must be {FRAME_SHAPE:?}, not {frame_shape:?}. Pass them as {{ data, shape }}")
    } else if frame_count > MAX_FRAME_COUNT {
        format!("the clips have {frame_count} frames, and the limit is {MAX_FRAME_COUNT}")
    } else if longest_length < MIN_FRAME_COUNT {
        format!("the longest clip has {longest_length} frames, and needs at least {MIN_FRAME_COUNT}")
    } else {
        return Ok(());
    };
    Err(Error::InvalidInput(reason))
}
