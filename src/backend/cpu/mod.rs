//! The CPU back ends, in f32 SIMD: an executor for any schedule, and a fused kernel for small dense networks.

mod executor;
mod fused;

pub use executor::CpuDevice;
pub use fused::{BatchWorkspace, CpuBackend};
