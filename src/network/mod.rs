//! What is trained and how: the architecture and its weight layout, the training stages and the optimisers.
//!
//! [`JointEmbedding`] is the general architecture, and [`Architecture`] the special case that Becker used. The kernels
//! are in [`crate::backend`].

mod architecture;
mod joint_embedding;
mod layer;
pub mod optimisers;
mod stage;

pub use architecture::{Activation, Architecture, LayerLayout};
pub use joint_embedding::{Encoder, JointEmbedding, NetworkLayout};
pub use layer::{Layer, LayerSpec, Normalisation};
pub use stage::{Optimiser, Stage};
