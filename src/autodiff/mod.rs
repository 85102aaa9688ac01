//! Static computation graphs with reverse-mode differentiation.
//!
//! A [`Graph`] records operations on [`Tensor`]s, and [`Tensor::compute_gradients`] appends the operations of the
//! backward pass to it. A [`Program`] selects the results, and its [`Schedule`] is the list of kernels that the CPU and
//! the GPU both execute. [`reference`](mod@reference) defines every operation in f64.
//!
//! ```
//! use coherence_playground::autodiff::{Graph, reference::ReferenceInputs};
//!
//! let graph = Graph::default();
//! let x = graph.read_feed(0, &[3]);
//! let loss = (x - 1.0).square().sum_all();
//! let program = graph.build_program(&loss.compute_gradients(&[x]), &[]).unwrap();
//!
//! let gradient = ReferenceInputs::from_feed(&[1.0, 2.0, 4.0]).evaluate_outputs(&program);
//! assert_eq!(gradient, [0.0, 2.0, 6.0]);
//! ```

mod convolution;
pub mod formula;
mod functions;
mod gradient;
mod graph;
mod image_transform;
mod operation;
mod program;
pub mod reference;
pub mod schedule;
mod shape;
mod tensor;

pub use convolution::ConvolutionGeometry;
pub use graph::{Graph, Node, NodeId};
pub use image_transform::{ImageTransform, WARP_GRID_SIZE, hash_to_noise};
pub use operation::{BinaryOperator, Operation, Reduction, UnaryOperator};
pub use program::{Program, ProgramData, StateUpdate};
pub use schedule::Schedule;
pub use shape::{MAX_ELEMENT_COUNT, Shape, broadcast_shapes, count_elements, split_at_axis};
pub use tensor::Tensor;
