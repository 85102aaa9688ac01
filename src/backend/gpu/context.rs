//! Opens a device, and converts each of its failure modes into an [`Error::Gpu`].
//!
//! The error's message is a clause for the user, such as "this browser has no WebGPU".

use std::cell::OnceCell;

#[cfg(target_arch = "wasm32")]
use super::browser::{list_adapter_details, request_device};
use super::buffer::Buffer;
use crate::{
    backend::calibration::Calibration,
    error::{Error, Result},
};

/// A WebGPU device and its queue. Dropping it destroys the device.
pub struct GpuContext {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    /// The size of the largest buffer that a kernel can bind.
    max_buffer_bytes: u64,
    pub(super) calibration: OnceCell<Calibration>,
}

impl GpuContext {
    /// Requests a high-performance adapter, and a device with that adapter's largest buffer sizes.
    ///
    /// # Errors
    ///
    /// [`Error::Gpu`] if WebGPU is missing or too old, there is no adapter, or the device is refused.
    pub async fn open() -> Result<Self> {
        let (device, queue) = request_device().await?;
        let limits = device.limits();
        // Kernels index their arrays with 32 bits.
        let max_buffer_bytes = limits.max_buffer_size.min(limits.max_storage_buffer_binding_size).min(1 << 31);
        let gpu = Self { device, queue, max_buffer_bytes, calibration: OnceCell::new() };
        gpu.load_calibration();
        Ok(gpu)
    }

    /// Returns the adapter's vendor and model, as far as the platform reveals them.
    pub fn get_adapter_name(&self) -> String {
        let details =
            Vec::from_iter(list_adapter_details(&self.device).into_iter().filter(|detail| !detail.is_empty()));
        if details.is_empty() { "unnamed adapter".into() } else { details.join(" ") }
    }

    /// The adapter's speeds, if they were stored earlier or [`Self::ensure_calibrated`] has measured them.
    pub fn calibration(&self) -> Option<&Calibration> {
        self.calibration.get()
    }

    /// Whether the adapter emulates a GPU on the CPU.
    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Fails if a buffer of `byte_count` exceeds the device's limit. `label` is a plural noun for the message.
    pub(super) fn check_buffer_size(&self, label: &str, byte_count: u64) -> Result<()> {
        if byte_count > self.max_buffer_bytes {
            let [size_mib, limit_mib] = [byte_count, self.max_buffer_bytes].map(|count| count.div_ceil(1 << 20));
            return Err(Error::Gpu(format!("the {label} need {size_mib} MiB, and this GPU allows {limit_mib}")));
        }
        Ok(())
    }

    /// Runs `operation` inside WebGPU error scopes, and returns its result unless the device reports an error.
    pub(super) async fn run_checked<T>(&self, operation: impl FnOnce() -> Result<T>) -> Result<T> {
        // Out-of-memory is innermost, and so reported first: using a buffer that could not be allocated also causes a
        // validation error.
        let filters = [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = operation();
        let error_futures: Vec<_> = scopes.into_iter().rev().map(wgpu::ErrorScopeGuard::pop).collect();
        for error_future in error_futures {
            match error_future.await {
                Some(wgpu::Error::OutOfMemory { .. }) => return Err(Error::Gpu("the GPU ran out of memory".into())),
                Some(error) => {
                    // Firefox reports validation errors before it reports a lost device. This read fails if it is lost.
                    Buffer::new_staging(self, 4)?.read(self).await?;
                    return Err(Error::Gpu(format!("the GPU rejected the work ({error})")));
                }
                None => {}
            }
        }
        result
    }
}

impl Drop for GpuContext {
    fn drop(&mut self) {
        self.device.destroy();
    }
}

/// Returns the fastest adapter, if there is one.
pub(super) async fn request_adapter() -> Option<wgpu::Adapter> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let power_preference = wgpu::PowerPreference::HighPerformance;
    instance.request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() }).await.ok()
}

#[cfg(not(target_arch = "wasm32"))]
async fn request_device() -> Result<(wgpu::Device, wgpu::Queue)> {
    let adapter =
        request_adapter().await.ok_or(Error::Gpu("no Vulkan, Metal or Direct3D 12 adapter was found".into()))?;
    let wgpu::Limits { max_buffer_size, max_storage_buffer_binding_size, .. } = adapter.limits();
    let required_limits = wgpu::Limits { max_buffer_size, max_storage_buffer_binding_size, ..Default::default() };
    let result = adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() }).await;
    result.map_err(|error| Error::Gpu(format!("the driver refused access to the GPU ({error})")))
}

#[cfg(not(target_arch = "wasm32"))]
fn list_adapter_details(device: &wgpu::Device) -> [String; 2] {
    let info = device.adapter_info();
    [info.name, info.backend.to_string()]
}
