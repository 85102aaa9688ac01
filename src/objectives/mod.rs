//! Becker's objectives and their modern counterparts. Each maps network outputs to a value and its gradient.
//!
//! Every objective is maximised, so it is the negative of a loss. Becker's are in nats.
//!
//! The last axis of every array runs over examples. In the formulas, `<z>` is the mean of z over the N examples of a
//! batch, `V(z)` is its variance, and a and b are the outputs of two neighbouring modules. "Becker" and "the thesis"
//! refer to Becker 1992, and "B.2" to a section of its appendices.

pub mod boltzmann;
pub mod competing_experts;
pub mod continuous;
pub mod contrastive_clamping;
pub mod discontinuity_model;
pub mod discrete;
mod embedding;
pub mod expert_initialisation;
pub mod experts;
pub mod gated_interpolators;
pub mod gmax;
mod imax;
pub mod interpolator;
pub mod log_determinant;
mod losses;
pub mod model_one;
pub mod model_two;
mod objective;
mod pair;
pub mod population;
pub mod robust_interpolator;
pub mod soft_assignment;
pub mod weight_decay;
pub mod weighted;

pub use embedding::{EmbeddingObjective, PenaltyWeights};
pub use imax::Imax;
pub use losses::LossName;
pub use objective::{BatchContext, Objective, ObjectiveOutput, Weights};
pub use pair::PairOutput;
