//! The images that every trial trains on and is evaluated on, in a form that can be sent to a worker.

use ndarray::Array4;
use serde::{Deserialize, Serialize};

use crate::{
    math::vectors::RowMajorMatrix,
    playground::experiments::common::images::{
        image_set::ImageSet,
        scores::{compute_probe_accuracy, select_probe_examples},
    },
};

/// Each trial and each worker has its own copy of the images, so a race uses only this many first positions.
const MAX_IMAGE_COUNT: usize = 10_000;
/// The number of reference images if none has a label.
const UNLABELLED_REFERENCE_COUNT: usize = 100;

/// Each array is `[image, row, column, channel]`.
pub struct TrialImages {
    pub training: Array4<u8>,
    /// The training images to which an evaluation is fitted: with labels, the probe's examples.
    pub reference: Array4<u8>,
    pub held_out: Array4<u8>,
    pub labels: Labels,
}

/// Used only by evaluations.
#[derive(Clone, Serialize, Deserialize)]
pub struct Labels {
    pub class_count: usize,
    /// The class of each reference image. Empty if there is no probe.
    pub reference: Vec<usize>,
    pub held_out: Vec<Option<usize>>,
}

impl TrialImages {
    pub fn new(images: &ImageSet) -> Self {
        let (training, held_out) = images.split_positions(MAX_IMAGE_COUNT);
        let (mut reference, classes): (Vec<_>, _) = select_probe_examples(images, MAX_IMAGE_COUNT).into_iter().unzip();
        if reference.is_empty() {
            reference.extend(training.iter().take(UNLABELLED_REFERENCE_COUNT));
        }
        let labels = Labels {
            class_count: images.class_names.len(),
            reference: classes,
            held_out: held_out.iter().map(|&position| images.classes[position]).collect(),
        };
        let [training, reference, held_out] =
            [training, reference, held_out].map(|positions| images.gather_images(&positions));
        Self { training, reference, held_out, labels }
    }
}

impl Labels {
    /// Returns the accuracy on the `held_out` features of a probe that is fitted to the `reference` ones, if there is one.
    pub fn score_probe(&self, reference: &RowMajorMatrix, held_out: &RowMajorMatrix) -> Option<f64> {
        let examples = Vec::from_iter(reference.iter_rows().zip(self.reference.iter().copied()));
        let tests = held_out.iter_rows().zip(&self.held_out).filter_map(|(features, &class)| Some((features, class?)));
        (!examples.is_empty()).then(|| compute_probe_accuracy(&examples, &Vec::from_iter(tests), self.class_count))
    }
}
