//! What the experiments on images share: the data, its augmentations, and the evaluation of a model.

pub mod augmentation_params;
pub mod evaluation;
pub mod examples;
pub mod image_set;
pub mod layout;
pub mod learner;
pub mod model_views;
pub mod pairs_panel;
pub mod scores;
pub mod training_params;
