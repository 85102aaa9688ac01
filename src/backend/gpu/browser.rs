//! The parts of the browser's WebGPU API that wgpu does not expose.
//!
//! They are declared here because `web-sys` has WebGPU bindings only under `--cfg=web_sys_unstable_apis`, a compiler
//! flag that every crate that depends on this one would have to set too.

use js_sys::{Function, Object, Proxy};
use wasm_bindgen::prelude::*;

use super::context::request_adapter;
use crate::error::Error;

#[wasm_bindgen]
extern "C" {
    type GlobalScope;
    #[wasm_bindgen(method, getter = Window)]
    fn window_class(this: &GlobalScope) -> Option<Function>;
    #[wasm_bindgen(method, getter = WorkerGlobalScope)]
    fn worker_class(this: &GlobalScope) -> Option<Function>;
    #[wasm_bindgen(method, getter = GPUAdapter)]
    fn adapter_class(this: &GlobalScope) -> Option<AdapterClass>;
    #[wasm_bindgen(method, getter = GPUDevice)]
    fn device_class(this: &GlobalScope) -> Option<DeviceClass>;
    #[wasm_bindgen(method, getter)]
    fn navigator(this: &GlobalScope) -> Option<Navigator>;

    type Navigator;
    #[wasm_bindgen(method, getter, catch)]
    fn gpu(this: &Navigator) -> Result<Option<Object>, js_sys::Error>;

    type AdapterClass;
    #[wasm_bindgen(method, getter)]
    fn prototype(this: &AdapterClass) -> Option<AdapterPrototype>;

    type DeviceClass;
    #[wasm_bindgen(method, getter)]
    fn prototype(this: &DeviceClass) -> Object;

    /// `GPUAdapter.prototype`.
    type AdapterPrototype;
    #[wasm_bindgen(method, getter = requestDevice)]
    fn request_device(this: &AdapterPrototype) -> JsValue;
    #[wasm_bindgen(method, setter = requestDevice, catch)]
    fn set_request_device(this: &AdapterPrototype, method: &JsValue) -> Result<(), JsValue>;

    type Adapter;
    #[wasm_bindgen(method, getter)]
    fn limits(this: &Adapter) -> Option<Limits>;

    type Device;
    #[wasm_bindgen(method, getter = adapterInfo)]
    fn adapter_info(this: &Device) -> AdapterInfo;

    type AdapterInfo;
    #[wasm_bindgen(method, getter)]
    fn vendor(this: &AdapterInfo) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn architecture(this: &AdapterInfo) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn device(this: &AdapterInfo) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn description(this: &AdapterInfo) -> Option<String>;

    type Limits;
    #[wasm_bindgen(method, getter = maxBufferSize)]
    fn max_buffer_size(this: &Limits) -> Option<f64>;
    #[wasm_bindgen(method, setter = maxBufferSize)]
    fn set_max_buffer_size(this: &Limits, byte_count: f64);
    #[wasm_bindgen(method, getter = maxStorageBufferBindingSize)]
    fn max_storage_buffer_binding_size(this: &Limits) -> Option<f64>;
    #[wasm_bindgen(method, setter = maxStorageBufferBindingSize)]
    fn set_max_storage_buffer_binding_size(this: &Limits, byte_count: f64);

    type DeviceDescriptor;
    #[wasm_bindgen(method, setter = requiredLimits)]
    fn set_required_limits(this: &DeviceDescriptor, limits: &Limits);

    #[wasm_bindgen(extends = Object)]
    type ProxyHandler;
    #[wasm_bindgen(method, setter)]
    fn set_apply(this: &ProxyHandler, trap: &JsValue);
}

/// Opens a device, and names the cause if the browser has none to give.
pub async fn request_device() -> Result<(wgpu::Device, wgpu::Queue), Error> {
    let (adapter, prototype) = find_adapter().await?;
    let result = prototype.run_with_size_limits_only(|| adapter.request_device(&Default::default())).await;
    result.map_err(|_| Error::Gpu("the browser refused access to the GPU".into()))
}

/// Fails as [`request_device`] does if the browser has no adapter, but needs almost none of the GPU's code.
pub async fn check_adapter_exists() -> Result<(), Error> {
    find_adapter().await.map(drop)
}

async fn find_adapter() -> Result<(wgpu::Adapter, AdapterPrototype), Error> {
    let global: GlobalScope = js_sys::global().unchecked_into();
    // In Node this getter loads Dawn and defines WebGPU's classes, or throws the reason why it cannot.
    if let Some(Err(error)) = global.navigator().map(|navigator| navigator.gpu()) {
        return Err(Error::Gpu(error.message().into()));
    }
    let adapter_prototype =
        AdapterPrototype::from_global_scope().ok_or(Error::Gpu("this browser has no WebGPU".into()))?;
    // wgpu would throw in `GpuContext::is_software`.
    if !has_device_adapter_info() {
        return Err(Error::Gpu("this browser's WebGPU is too old".into()));
    }
    let adapter = request_adapter().await;
    let adapter =
        adapter.ok_or(Error::Gpu("this browser's WebGPU found no graphics adapter that it can use".into()))?;
    Ok((adapter, adapter_prototype))
}

/// Returns the strings that identify the adapter of `device`. A browser may leave any of them empty.
pub fn list_adapter_details(device: &wgpu::Device) -> [String; 4] {
    let info = device.as_webgpu().expect("wasm has only this back end").unchecked_ref::<Device>().adapter_info();
    [info.vendor(), info.architecture(), info.device(), info.description()].map(Option::unwrap_or_default)
}

impl AdapterPrototype {
    /// Returns `GPUAdapter.prototype`, or `None` if wgpu cannot use WebGPU in this global scope.
    fn from_global_scope() -> Option<Self> {
        let global: GlobalScope = js_sys::global().unchecked_into();
        // wgpu panics outside a window or a worker, even if something has defined `navigator.gpu`.
        global.window_class().or(global.worker_class())?;
        global.navigator()?.gpu().ok()??;
        global.adapter_class()?.prototype()
    }

    /// Calls `request_device`, during which `GPUAdapter.requestDevice` ignores its argument and asks only for the
    /// adapter's own buffer size limits.
    ///
    /// wgpu lists every limit that it knows in its request, and a browser rejects a request that names an unknown one.
    fn run_with_size_limits_only<T>(&self, request_device: impl FnOnce() -> T) -> T {
        let original_method = self.request_device();
        // A Rust closure does not receive `this`, but the `apply` trap of a proxy does.
        let apply_trap = Closure::<dyn Fn(_, _) -> _>::new(|method: Function, adapter: Adapter| {
            method.call1(&adapter, &create_device_descriptor(&adapter))
        });
        let handler: ProxyHandler = Object::new().unchecked_into();
        handler.set_apply(apply_trap.as_ref());

        // If the prototype is read-only, wgpu's request is sent unchanged.
        _ = self.set_request_device(&Proxy::new(&original_method, &handler));
        let result = request_device();
        _ = self.set_request_device(&original_method);
        result
    }
}

/// Whether devices have the attribute `adapterInfo`. Chrome has it from version 132, and `GPUAdapter.info` from 127.
fn has_device_adapter_info() -> bool {
    let global: GlobalScope = js_sys::global().unchecked_into();
    global.device_class().is_some_and(|class| JsValue::from("adapterInfo").js_in(&class.prototype()))
}

/// Requires those of the two buffer size limits that `adapter` reports, and no other limit or feature.
fn create_device_descriptor(adapter: &Adapter) -> DeviceDescriptor {
    let required_limits: Limits = Object::new().unchecked_into();
    if let Some(supported_limits) = adapter.limits() {
        if let Some(byte_count) = supported_limits.max_buffer_size() {
            required_limits.set_max_buffer_size(byte_count);
        }
        if let Some(byte_count) = supported_limits.max_storage_buffer_binding_size() {
            required_limits.set_max_storage_buffer_binding_size(byte_count);
        }
    }
    let descriptor: DeviceDescriptor = Object::new().unchecked_into();
    descriptor.set_required_limits(&required_limits);
    descriptor
}
