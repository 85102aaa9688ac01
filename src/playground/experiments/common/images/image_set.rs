//! The images of a run, in a random order that also divides them into training and held-out images.

use std::{collections::BTreeSet, rc::Rc};

use ndarray::Array4;
use rand::seq::SliceRandom;

use crate::{
    datasets::mnist::{self, CLASS_COUNT, IMAGE_SIZE, IMAGES_PER_CLASS, MnistImages},
    error::{Error, Result},
    math::random::{Purpose, create_rng},
    playground::{
        image_collection::ImageCollection,
        inputs::{InputKind, InputSpec},
        params::{Choice, Param, define_parameters},
        spec::RunOptions,
        views::Thumbnails,
    },
};

const PICTURES_INPUT: &str = "pictures";
pub const MIN_IMAGE_COUNT: usize = 20;
pub const MAX_IMAGE_COUNT: usize = 50_000;
const BUILT_IN_IMAGE_COUNT: i64 = (CLASS_COUNT * IMAGES_PER_CLASS) as i64;
const SIDES: std::ops::RangeInclusive<usize> = 8..=64;
/// With more distinct labels than this, the pictures count as unlabelled.
pub const MAX_CLASS_COUNT: usize = 100;
/// One in this many images is held out, up to [`MAX_HELD_OUT_COUNT`].
const HELD_OUT_DIVISOR: usize = 5;
const MAX_HELD_OUT_COUNT: usize = 1000;

/// The options of the parameter `dataset`.
#[derive(Clone, Copy, PartialEq)]
pub enum BuiltInSet {
    Digits,
    Fashion,
}

impl Choice for BuiltInSet {
    const OPTIONS: &[(Self, &str, &str)] = &[(Self::Digits, "digits", "Digits"), (Self::Fashion, "fashion", "Fashion")];
}

define_parameters! {
    /// Selects the built-in images.
    pub struct ImageSetParams {
        built_in_set: BuiltInSet = Param::choice("dataset", "Images", BuiltInSet::Digits)
            .with_help("Handwritten digits from MNIST, or clothes from Fashion-MNIST.")
            .in_input_column()
            .shown_when_file_loaded(false),
        image_count: usize = Param::integer("cases", "Image count", BUILT_IN_IMAGE_COUNT, 100..=BUILT_IN_IMAGE_COUNT)
            .with_help("A fifth of them are held out.")
            .in_input_column()
            .with_log_scale()
            .mark_advanced()
            .shown_when_file_loaded(false),
    }
}

/// A *position* is an index into the random order, and an *index* is one into the collection. Any long prefix of the
/// order has both training and held-out images.
pub struct ImageSet {
    collection: Rc<ImageCollection>,
    /// `None` for the user's pictures.
    pub built_in_set: Option<BuiltInSet>,
    /// The index at each position.
    pub order: Vec<usize>,
    /// For each position.
    is_held_out: Vec<bool>,
    /// 1 if the images are read as grey.
    channel_count: usize,
    /// Empty without labels.
    pub class_names: Vec<String>,
    /// For each position, an index into `class_names`.
    pub classes: Vec<Option<usize>>,
}

/// Declares the pictures that the user can load.
pub fn declare_inputs() -> Vec<InputSpec> {
    let help = "From 20 to 50,000 JPEG, PNG or WebP files. The names of their directories are used only for scoring.";
    vec![InputSpec { name: PICTURES_INPUT, label: "Your pictures", help, kind: InputKind::ImageCollection }]
}

impl ImageSet {
    /// Takes the user's pictures if there are any, and otherwise the built-in set that `params` select.
    pub async fn load(params: &ImageSetParams, seed: u32, options: &RunOptions) -> Result<Self> {
        let (collection, built_in_set) = match options.user_inputs.get_image_collection(PICTURES_INPUT) {
            Some(collection) => (collection.clone(), None),
            None => (Rc::new(load_built_in_set(params, options).await?), Some(params.built_in_set)),
        };
        let [image_count, side, _, stored_channel_count] = collection.shape();
        if !(MIN_IMAGE_COUNT..=MAX_IMAGE_COUNT).contains(&image_count) {
            let reason =
                format!("it takes {MIN_IMAGE_COUNT} to {MAX_IMAGE_COUNT} pictures, and there are {image_count}");
            return Err(Error::InvalidInput(reason));
        }
        if !SIDES.contains(&side) {
            let reason = format!("the pictures' side must be {} to {} pixels, not {side}", SIDES.start(), SIDES.end());
            return Err(Error::InvalidInput(reason));
        }
        let is_grey = |&[red, green, blue]: &[u8; 3]| red == green && green == blue;
        let has_colour = stored_channel_count == 3 && !collection.pixels().as_chunks().0.iter().all(is_grey);

        let mut order = Vec::from_iter(0..image_count);
        order.shuffle(&mut create_rng(seed, Purpose::HeldOut, 1));
        let held_out_count = (image_count / HELD_OUT_DIVISOR).min(MAX_HELD_OUT_COUNT);
        let is_held_out = (0..image_count).map(|position| position % 2 == 0 && position / 2 < held_out_count).collect();
        let channel_count = if has_colour { 3 } else { 1 };
        Ok(Self { built_in_set, channel_count, ..Self::new(collection, order, is_held_out) })
    }

    /// `order` is a permutation of the collection's indices, and `is_held_out` has a flag for each position.
    pub fn new(collection: Rc<ImageCollection>, order: Vec<usize>, is_held_out: Vec<bool>) -> Self {
        let labels = collection.labels();
        let mut class_names = Vec::from_iter(BTreeSet::from_iter(labels).into_iter().cloned());
        class_names.retain(|name| !name.is_empty());
        if !(2..=MAX_CLASS_COUNT).contains(&class_names.len()) {
            class_names.clear();
        }
        let classes = order.iter().map(|&index| class_names.binary_search(labels.get(index)?).ok()).collect();
        let channel_count = collection.shape()[3];
        Self { collection, built_in_set: None, order, is_held_out, channel_count, class_names, classes }
    }

    pub fn image_count(&self) -> usize {
        self.order.len()
    }

    /// `[row, column, channel]`.
    pub fn image_shape(&self) -> [usize; 3] {
        let side = self.collection.shape()[1];
        [side, side, self.channel_count]
    }

    pub fn is_held_out(&self, position: usize) -> bool {
        self.is_held_out[position]
    }

    /// Returns the positions below `end` of the training images, and those of the held-out images.
    pub fn split_positions(&self, end: usize) -> (Vec<usize>, Vec<usize>) {
        (0..end.min(self.image_count())).partition(|&position| !self.is_held_out(position))
    }

    /// Returns `[image, row, column, channel]` for `positions`.
    pub fn gather_images(&self, positions: &[usize]) -> Array4<u8> {
        let [_, side, _, stored_channel_count] = self.collection.shape();
        let image_length = side * side * stored_channel_count;
        let mut pixels = Vec::with_capacity(positions.len() * side * side * self.channel_count);
        for &position in positions {
            let image = &self.collection.pixels()[self.order[position] * image_length..][..image_length];
            match stored_channel_count == self.channel_count {
                true => pixels.extend_from_slice(image),
                false => pixels.extend(image.iter().step_by(stored_channel_count)),
            }
        }
        Array4::from_shape_vec((positions.len(), side, side, self.channel_count), pixels).expect("the sizes match")
    }

    /// Converts `images[image, row, column, channel]`, in standard layout, for display in this set's style.
    pub fn build_thumbnails(&self, images: Array4<u8>) -> Thumbnails {
        let (_, height, width, channel_count) = images.dim();
        let pixels = images.into_raw_vec_and_offset().0;
        Thumbnails { width, height, channel_count, pixels, is_ink: self.built_in_set.is_some() }
    }

    /// Returns the file name at `position`, or its number in a built-in set.
    pub fn get_name(&self, position: usize) -> &str {
        &self.collection.names()[self.order[position]]
    }

    /// Returns the file names at `positions`, or none for a built-in set.
    pub fn list_file_names(&self, positions: &[usize]) -> Vec<String> {
        let positions = positions.iter().filter(|_| self.built_in_set.is_none());
        positions.map(|&position| self.get_name(position).into()).collect()
    }

    /// Returns the values of the parameter `shown` that select `positions`.
    pub fn list_numbers(&self, positions: &[usize]) -> Vec<usize> {
        positions.iter().map(|&position| self.order[position] + 1).collect()
    }

    /// Returns the position of the image `number`, counted from 1, or that of the last image.
    pub fn find_position(&self, number: usize) -> usize {
        let index = number.min(self.image_count()) - 1;
        self.order.iter().position(|&other| other == index).expect("the order is a permutation")
    }
}

/// Returns the first `params.image_count` images, with the classes in rotation.
async fn load_built_in_set(params: &ImageSetParams, options: &RunOptions) -> Result<ImageCollection> {
    let (asset_name, class_names) = match params.built_in_set {
        BuiltInSet::Digits => (mnist::ASSET_NAME, ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]),
        BuiltInSet::Fashion => (mnist::FASHION_ASSET_NAME, mnist::FASHION_CLASS_NAMES),
    };
    let images = MnistImages::from_asset(asset_name, &(options.load_asset)(asset_name).await?)?;
    let indices = 0..params.image_count;
    let pixels =
        Vec::from_iter(indices.clone().map(|index| images.get_image(index % CLASS_COUNT, index / CLASS_COUNT)));
    let names = indices.clone().map(|index| (index + 1).to_string()).collect();
    let labels = indices.map(|index| class_names[index % CLASS_COUNT].into()).collect();
    ImageCollection::new(IMAGE_SIZE, 1, pixels.concat(), names, labels)
}
