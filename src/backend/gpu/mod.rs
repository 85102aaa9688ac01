//! Runs schedules on a GPU through wgpu: WebGPU in a browser, and Vulkan, Metal or Direct3D 12 natively.
//!
//! [`GpuContext`] opens a GPU, `compiler` generates WGSL from a schedule, and [`GpuDevice`] executes it.

#[cfg(target_arch = "wasm32")]
mod browser;
mod buffer;
mod calibration;
mod compiled_schedule;
mod compiler;
mod context;
mod dense_inference;
mod device;
mod pipelines;

#[cfg(target_arch = "wasm32")]
pub(super) use browser::check_adapter_exists;
pub use context::GpuContext;
pub use dense_inference::GpuDenseInference;
pub use device::GpuDevice;
