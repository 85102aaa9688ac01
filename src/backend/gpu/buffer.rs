//! Device buffers, checked against the device's size limit.

use std::ops::Deref;

use wgpu::{BufferUsages, PollType};

use super::GpuContext;
use crate::error::{Error, Result};

/// A zero-initialised buffer. Dropping it frees its memory without waiting for the garbage collector.
///
/// Each constructor fails if the buffer would exceed the device's limit. Its `label` is a plural noun for that error's
/// message.
pub struct Buffer(wgpu::Buffer);

impl Buffer {
    /// A storage buffer for an array of 32-bit numbers with dimensions `shape`.
    pub fn new_storage(gpu: &GpuContext, label: &str, shape: &[usize]) -> Result<Self> {
        let byte_count = shape.iter().fold(4, |product: u64, &length| product.saturating_mul(length as u64));
        Self::new(gpu, label, byte_count, BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC)
    }

    /// A storage buffer that starts with `bytes`.
    pub fn from_bytes(gpu: &GpuContext, label: &str, bytes: &[u8]) -> Result<Self> {
        let buffer = Self::new_storage(gpu, label, &[bytes.len().div_ceil(4)])?;
        // A write is a whole number of words.
        let (words, remainder) = bytes.as_chunks::<4>();
        buffer.write(gpu, words);
        if !remainder.is_empty() {
            let last_word: [u8; 4] = std::array::from_fn(|index| remainder.get(index).copied().unwrap_or(0));
            buffer.write_at(gpu, words.len(), &[last_word]);
        }
        Ok(buffer)
    }

    /// A uniform buffer.
    pub fn new_uniform(gpu: &GpuContext, label: &str, byte_count: usize) -> Result<Self> {
        Self::new(gpu, label, byte_count as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST)
    }

    /// A copy destination that the CPU can [`Self::read`].
    pub fn new_staging(gpu: &GpuContext, byte_count: u64) -> Result<Self> {
        Self::new(gpu, "results", byte_count, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }

    fn new(gpu: &GpuContext, label: &str, size: u64, usage: BufferUsages) -> Result<Self> {
        gpu.check_buffer_size(label, size)?;
        // A shader may view any buffer as an array of `vec4f`, which cannot be empty.
        let size = size.max(1).next_multiple_of(16);
        let descriptor = wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        Ok(Self(gpu.device.create_buffer(&descriptor)))
    }

    /// Overwrites the start of the buffer, after all commands that have been submitted.
    pub fn write<T: bytemuck::Pod>(&self, gpu: &GpuContext, values: &[T]) {
        self.write_at(gpu, 0, values);
    }

    /// Like [`Self::write`], from element `start_index` of type `T`.
    pub fn write_at<T: bytemuck::Pod>(&self, gpu: &GpuContext, start_index: usize, values: &[T]) {
        gpu.queue.write_buffer(self, (start_index * size_of::<T>()) as u64, bytemuck::cast_slice(values));
    }

    /// Maps a staging buffer, starting before the future is polled. It fails only if the device is lost.
    pub fn read(self, gpu: &GpuContext) -> impl Future<Output = Result<Vec<f32>>> + use<> {
        let (sender, receiver) = futures_channel::oneshot::channel();
        // The receiver has been dropped if the commands were rejected.
        self.map_async(wgpu::MapMode::Read, .., |result| drop(sender.send(result)));
        // Natively the callback runs only during a poll. A browser calls it unprompted, and cannot wait.
        let poll_type = if cfg!(target_arch = "wasm32") { PollType::Poll } else { PollType::wait_indefinitely() };
        let poll_result = gpu.device.poll(poll_type);
        async move {
            let create_error = || Error::Gpu("the connection to the GPU was lost".into());
            poll_result.map_err(|_| create_error())?;
            receiver.await.map_err(|_| create_error())?.map_err(|_| create_error())?;
            Ok(bytemuck::pod_collect_to_vec(&self.get_mapped_range(..).map_err(|_| create_error())?))
        }
    }
}

impl Deref for Buffer {
    type Target = wgpu::Buffer;

    fn deref(&self) -> &wgpu::Buffer {
        &self.0
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.0.destroy();
    }
}
