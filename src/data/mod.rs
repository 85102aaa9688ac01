//! Input types that learners and datasets share.

mod augmentation;
pub mod feature_scaler;
mod image;
mod input_array;
mod lag_sampler;
mod sequence_split;
pub mod sequences;
mod standard_scaler;
pub mod strokes;
pub mod tensor_file;
mod variable_scale;
mod view_source;

pub use augmentation::{Augmentation, AugmentationKind};
pub use image::{ByteImage, compute_luma, create_thumbnails};
pub use input_array::{InputArray, InputMatrix};
pub use lag_sampler::LagSampler;
use ndarray::Array3;
pub use sequence_split::{Segment, SequenceSplit, locate_sequences};
pub use standard_scaler::StandardScaler;
pub use strokes::PenStroke;
pub use variable_scale::VariableScale;
pub use view_source::{SeriesLayout, ViewSampler, ViewSource};

/// Network inputs with shape `[example, module, input]`.
pub type Inputs = Array3<f32>;
