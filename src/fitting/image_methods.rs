//! What each objective needs to work on images, with the common encoder, optimiser and schedule.

use super::ImageDefaults;
use crate::{
    data::{Augmentation, AugmentationKind},
    objectives::LossName,
};

/// The defaults for images that depend on the objective.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageMethod {
    /// New values for named constants of the loss.
    pub constants: &'static [(&'static str, f64)],
    /// The number of the network's outputs.
    pub output_size: usize,
    /// Applies if the loss [has a target network](LossName::has_target_network).
    pub target_momentum: f64,
    /// Follows the other augmentations.
    pub context_mask: Option<Augmentation>,
}

impl ImageMethod {
    /// Returns the defaults for `loss_name`, when `cluster_count` clusters are sought.
    pub fn new(loss_name: LossName, cluster_count: usize) -> Self {
        let imax_output_size = ImageDefaults::get_output_size(cluster_count);
        let common =
            Self { constants: &[], output_size: imax_output_size.max(32), target_momentum: 0.9, context_mask: None };
        match loss_name {
            LossName::Imax => Self {
                constants: &[("relative_ridge", ImageDefaults::RELATIVE_RIDGE)],
                output_size: imax_output_size,
                ..common
            },
            LossName::DiscreteImax => Self { output_size: cluster_count, ..common },
            // The papers' weights are for thousands of outputs.
            LossName::Vicreg => Self { constants: &[("covariance_weight", 4.0)], ..common },
            LossName::BarlowTwins => Self { constants: &[("redundancy_weight", 0.05)], ..common },
            LossName::Dino => Self { output_size: common.output_size.max(128), ..common },
            LossName::Jepa => Self {
                target_momentum: 0.8,
                context_mask: Some(Augmentation { view: Some(0), ..Augmentation::new(AugmentationKind::Mask, 0.3) }),
                ..common
            },
            LossName::Clip => Self { constants: &[("temperature", 0.25)], ..common },
            _ => common,
        }
    }
}
