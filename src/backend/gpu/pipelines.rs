//! The bindings of `shaders/common.wgsl`, and a cache of the pipelines that use them.

use std::num::NonZero;

use rustc_hash::FxHashMap;
use wgpu::BufferBindingType;

use super::buffer::Buffer;

/// Dynamic offsets are multiples of this many 32-bit values.
pub const OFFSET_ALIGNMENT: usize = 64;

/// Compiles each distinct shader once.
pub struct PipelineCache {
    device: wgpu::Device,
    bind_group_layouts: [wgpu::BindGroupLayout; 2],
    pipeline_layout: wgpu::PipelineLayout,
    pipelines_by_source: FxHashMap<String, wgpu::ComputePipeline>,
}

impl PipelineCache {
    pub fn new(device: &wgpu::Device) -> Self {
        let [read_only, read_write] = [true, false].map(|read_only| BufferBindingType::Storage { read_only });
        // The type of each binding, and whether it has a dynamic offset.
        let groups: [&[_]; 2] = [
            &[(read_only, true), (read_write, true), (read_only, false), (read_write, false), (read_write, false)],
            &[(BufferBindingType::Uniform, true)],
        ];
        let bind_group_layouts = groups.map(|bindings| {
            let entries = Vec::from_iter((0..).zip(bindings).map(|(binding, &(ty, has_dynamic_offset))| {
                let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
                wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
            }));
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &bind_group_layouts.each_ref().map(Some),
            ..Default::default()
        });
        Self { device: device.clone(), bind_group_layouts, pipeline_layout, pipelines_by_source: FxHashMap::default() }
    }

    pub fn get_or_compile_pipeline(&mut self, source: String) -> wgpu::ComputePipeline {
        let compile_pipeline = |source: &String| {
            let source = wgpu::ShaderSource::Wgsl(source.into());
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&self.pipeline_layout),
                module: &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
                entry_point: Some("main"),
                compilation_options: Default::default(),
                cache: None,
            })
        };
        self.pipelines_by_source.entry(source).or_insert_with_key(compile_pipeline).clone()
    }

    /// Binds each buffer of `bindings`: that many values of it, or all of it for 0.
    pub fn create_bind_group(&self, group_index: usize, bindings: &[(&Buffer, usize)]) -> wgpu::BindGroup {
        let entries = Vec::from_iter((0..).zip(bindings).map(|(binding, &(buffer, length))| {
            let size = NonZero::new(4 * length as u64);
            let resource = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size });
            wgpu::BindGroupEntry { binding, resource }
        }));
        let layout = &self.bind_group_layouts[group_index];
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}
