//! A fused SIMD kernel for dense networks, in f32.
//!
//! SIMD lanes run across examples, never across units, so a layer of any size fills them. A block of 64 examples passes
//! through all layers of a module while its activations are still in the L1 cache.
//!
//! Throughout, a layer's `deltas` are the gradients of the objective with respect to its pre-activations.

mod activation;
mod backward;
mod block;
mod matmul;
mod prefetch;
mod workspace;

pub use backward::CpuBackend;
pub use workspace::BatchWorkspace;
