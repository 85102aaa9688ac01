//! The joint-embedding objectives that followed Imax, as formulas that suit modules with one or two outputs.

use super::losses::{self, override_lines};
use crate::math::statistics::VARIANCE_FLOOR;

/// An alternative to Imax that rewards agreement between neighbouring modules.
#[derive(Clone, Copy, Debug)]
pub enum EmbeddingObjective {
    /// The mean squared distance. Any constant output minimises it, so the representation collapses.
    Agreement,
    /// VICReg as in its paper's equations, which sum the invariance term over the outputs.
    VicReg(PenaltyWeights),
    /// Barlow Twins, with weight `lambda` on the off-diagonal terms.
    BarlowTwins { lambda: f64 },
    /// InfoNCE on squared distances, with one positive and `candidate_count - 1` negatives per anchor. The outputs are
    /// not normalised, so their scale acts as a learned temperature. Minus the loss is a lower bound on the mutual
    /// information.
    InfoNce { candidate_count: usize },
}

/// The weights of VICReg's two penalties, against 1 for the invariance term. The paper's are 1 and 0.04.
#[derive(Clone, Copy, Debug)]
pub struct PenaltyWeights {
    pub variance: f64,
    pub covariance: f64,
}

impl EmbeddingObjective {
    /// Returns the text of the loss.
    pub fn format_formula(self) -> String {
        match self {
            Self::Agreement => losses::AGREEMENT.into(),
            Self::VicReg(weights) => override_lines(
                losses::VICREG,
                &[
                    ("invariance_weight", &"d"),
                    ("variance_weight", &(2.0 * weights.variance)),
                    ("covariance_weight", &weights.covariance),
                    ("ddof", &0),
                ],
            ),
            Self::BarlowTwins { lambda } => {
                override_lines(losses::BARLOW_TWINS, &[("redundancy_weight", &lambda), ("epsilon", &VARIANCE_FLOOR)])
            }
            Self::InfoNce { candidate_count } => {
                override_lines(losses::GROUPED_INFO_NCE, &[("group_size", &candidate_count)])
            }
        }
    }
}
