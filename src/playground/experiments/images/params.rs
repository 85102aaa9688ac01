//! The parameters and presets, and their conversion to the options of the model API.

use super::cluster_names::MAX_NAME_LENGTH;
use crate::{
    data::PenStroke,
    error::{Error, Result},
    fitting::{ImageDefaults, ModelConfig},
    model::BackendChoice,
    objectives::LossName,
    playground::{
        experiments::common::{
            digit_pad::declare_pad,
            images::{
                augmentation_params::{
                    AugmentationParams, CONTROL_COUNT, CONTROLS, Control, VIEWS_KEY, ViewKind, list_augmentations,
                },
                image_set::{BuiltInSet, ImageSet, ImageSetParams, MAX_IMAGE_COUNT},
                training_params::{LossChoice, TrainingParams},
            },
        },
        params::{Column, Param, Preset, define_parameters},
    },
};

pub const SELECTION_KEY: &str = "shown";
pub const CLUSTER_NAMES_KEY: &str = "names";
const CLUSTERS_KEY: &str = "clusters";
const MAX_CLUSTER_COUNT: usize = 50;

define_parameters! {
    pub struct ImagesParams {
        image_set: ImageSetParams = ImageSetParams::declare(),
        view_kind: ViewKind = Param::choice(VIEWS_KEY, "Views", ViewKind::Augmented)
            .with_help("Two random changes of a whole image, or Becker's two patches side by side.")
            .in_input_column(),
        patch_size: usize = Param::integer("patchSize", "Patch size", 12, 4..=13)
            .with_help("The side of each patch. An image is embedded by the patch at its centre.")
            .with_unit("px")
            .in_input_column()
            .shown_when(VIEWS_KEY, [ViewKind::AdjacentPatches]),
        augmentations: [AugmentationParams; CONTROL_COUNT] = CONTROLS.map(Control::declare_params),
        /// Counted from 1.
        shown_number: usize = Param::integer(SELECTION_KEY, "Image shown", 4, 1..=MAX_IMAGE_COUNT as i64)
            .with_help("The image whose neighbours and feature maps are shown. Past the last image, the last.")
            .test_only(Column::Input)
            .mark_edited_in_view(),
        pad_strokes: Vec<PenStroke> = declare_pad(),
        cluster_count: usize = Param::integer(CLUSTERS_KEY, "Clusters", 10, 2..=MAX_CLUSTER_COUNT as i64)
            .with_help("How many groups k-means finds. The number of the network's outputs follows it."),
        loss: LossChoice = LossChoice::declare_param(LossName::Imax),
        training: TrainingParams = TrainingParams::declare(),
        learning_rate: f64 = Param::number("rate", "Learning rate", ImageDefaults::LEARNING_RATE, 1e-4..=0.1)
            .with_help("The peak learning rate of AdamW.")
            .with_log_scale()
            .mark_advanced(),
        /// In JSON, each character of a name takes at most 2.
        cluster_titles: String =
            Param::text(CLUSTER_NAMES_KEY, "Cluster names", "", MAX_CLUSTER_COUNT * (2 * MAX_NAME_LENGTH + 12))
                .with_help("Your name for each cluster, separated by commas or as a JSON list. The entry [\"name\", 7] names the cluster of image 7.")
                .test_only(Column::Results)
                .mark_edited_in_view(),
    }
}

impl ImagesParams {
    /// Returns the options for a fit to the `training_count` training images of `images`.
    pub fn to_model_config(
        &self,
        images: &ImageSet,
        training_count: usize,
        seed: u32,
        backend: BackendChoice,
    ) -> Result<ModelConfig> {
        if self.cluster_count > training_count {
            let expected = format!("at most the {training_count} training images");
            return Err(Error::InvalidParameter {
                name: CLUSTERS_KEY.into(),
                expected,
                actual: self.cluster_count.to_string(),
            });
        }
        let is_augmented = self.view_kind == ViewKind::Augmented;
        Ok(ModelConfig {
            objective: Some(self.loss.0.into()),
            augmentations: is_augmented.then(|| list_augmentations(&self.augmentations, images.image_shape()[2])),
            patch_size: (!is_augmented).then_some(self.patch_size),
            learning_rate: Some(self.learning_rate),
            cluster_count: Some(self.cluster_count),
            ..self.training.to_model_config(seed, backend)
        })
    }
}

pub fn create_presets() -> Vec<Preset> {
    let no_augmentation = Preset::new_control(
        "noAugmentation",
        "No augmentation",
        "The two views are equal, so any function of the image agrees with itself.",
    );
    let default_controls = CONTROLS.into_iter().filter(|control| control.find_default_strength().is_some());
    vec![
        Preset::new("fashion", "Fashion", "Clothes are harder: a shirt, a coat and a pullover have one outline.")
            .with_value("dataset", BuiltInSet::Fashion),
        Preset::new("long", "Long", "A wider network, stronger augmentations and ten times the work, meant for a GPU.")
            .with_value("width", 16)
            .with_value("steps", 3000)
            .with_value("rotateStrength", 20)
            .with_value("warpStrength", 0.11)
            .with_value("mask", true)
            .with_value("maskStrength", 0.25),
        Preset::new_control(
            "patches",
            "Adjacent patches",
            "Becker's pairing: two patches share a stroke, but hardly the digit.",
        )
        .with_value(VIEWS_KEY, ViewKind::AdjacentPatches),
        default_controls.fold(no_augmentation, |preset, control| preset.with_value(control.switch_key, false)),
        Preset::new_control(
            "anyRotation",
            "Rotation by any angle",
            "It declares that orientation is irrelevant, and some digits differ in little else.",
        )
        .with_value("rotateStrength", 180),
        Preset::new_control(
            "agreement",
            "Agreement alone",
            "Nothing rewards variance, so the outputs collapse to a constant.",
        )
        .with_value("objective", LossChoice(LossName::Agreement)),
    ]
}
