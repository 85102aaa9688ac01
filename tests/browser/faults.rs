//! Each failure mode of WebGPU gives an error that names it. Faults are injected by stubbing the worker's WebGPU API.

use std::rc::Rc;

use coherence_playground::{
    autodiff::{Graph, ProgramData, Schedule},
    backend::{
        BackendChoice, BackendKind, Device,
        gpu::{GpuContext, GpuDevice},
    },
    error::{Error, Result},
    model::{Trainer, TrainingConfig},
    network::{Activation, Optimiser, Stage},
    objectives::Imax,
};
use ndarray::{ArcArray1, aview2};
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

use crate::support::{
    FIXTURE_EXAMPLE_COUNT, NetworkFixture, PropertyStub, assert_close, capture_devices, create_architecture,
    create_test_rng,
};

#[track_caller]
fn assert_gpu_error<T>(result: Result<T>, expected_text: &str) {
    match result.map(drop) {
        Err(Error::Gpu(message)) => assert!(message.contains(expected_text), "{message:?} lacks {expected_text:?}"),
        actual => panic!("expected a GPU error that contains {expected_text:?}, got {actual:?}"),
    }
}

fn create_small_fixture() -> NetworkFixture {
    NetworkFixture::sample(create_architecture(2, true, &[4, 4, 1], Activation::Tanh), &mut create_test_rng(8))
}

/// Reads the value at `index` of `data` on a new device.
async fn gather_value(data: ProgramData, index: usize) -> Result<f32> {
    let graph = Graph::default();
    let schedule = Schedule::new(&graph.build_program(&[graph.gather_rows(0, &[1])], &[])?);
    let mut device = GpuDevice::new(GpuContext::open().await?.into(), &data, 0).await?;
    let id = device.compile_schedule(&schedule).await?;
    Ok(device.run_schedule(id, aview2(&[[f32::from_bits(index as u32)]])).await?.outputs[[0, 0]])
}

/// Evaluates a JavaScript expression that returns a promise, and awaits it.
async fn evaluate_promise(expression: &str) -> JsValue {
    wasm_bindgen_futures::JsFuture::from(js_sys::Promise::from(js_sys::eval(expression).unwrap())).await.unwrap()
}

#[wasm_bindgen_test]
async fn reports_each_failure_to_open_a_device() {
    for (owner, name, replacement, expected_text) in [
        ("WorkerNavigator.prototype", "gpu", "undefined", "has no WebGPU"),
        ("GPU.prototype", "requestAdapter", "async () => null", "no graphics adapter"),
        ("GPUAdapter.prototype", "requestDevice", "() => Promise.reject(new DOMException())", "refused access"),
    ] {
        let _stub = PropertyStub::new(owner, name, replacement);
        assert_gpu_error(GpuContext::open().await, expected_text);
    }
}

#[wasm_bindgen_test]
async fn requests_only_the_size_limits_that_the_adapter_reports() {
    let record_request = "function (request) { globalThis.request = request; return original.call(this, request); }";
    let _request_stub = PropertyStub::new("GPUAdapter.prototype", "requestDevice", record_request);
    for (limits, expected) in [
        ("{ maxBufferSize: 1e8, maxBindGroups: 4 }", r#"{"requiredLimits":{"maxBufferSize":100000000}}"#),
        ("{ maxStorageBufferBindingSize: 1024 }", r#"{"requiredLimits":{"maxStorageBufferBindingSize":1024}}"#),
    ] {
        let _limits_stub = PropertyStub::new("GPUAdapter.prototype", "limits", limits);
        GpuContext::open().await.unwrap();
        assert_eq!(js_sys::eval("JSON.stringify(request)").unwrap(), expected);
    }
}

#[wasm_bindgen_test]
async fn detects_a_software_adapter() {
    for is_software in [true, false] {
        let _stub = PropertyStub::new("GPUAdapterInfo.prototype", "isFallbackAdapter", &is_software.to_string());
        assert_eq!(GpuContext::open().await.unwrap().is_software(), is_software);
    }
}

#[wasm_bindgen_test]
async fn rejects_buffers_beyond_the_device_limits() {
    let _stub = PropertyStub::new("GPUAdapter.prototype", "limits", "{}");
    let (gpu, data) = (Rc::new(GpuContext::open().await.unwrap()), ProgramData::default());
    assert_gpu_error(GpuDevice::new(gpu.clone(), &data, 40_000_000).await, "need 153 MiB, and this GPU allows 128");
    assert_gpu_error(GpuDevice::new(gpu, &data, usize::MAX).await, "this GPU allows 128");
}

/// Uses 129 MiB, or the adapter's limit if that is lower: Mesa's software adapter has only the guaranteed 128 MiB.
#[wasm_bindgen_test]
async fn accepts_data_as_large_as_the_adapter_limit() {
    let query = "navigator.gpu.requestAdapter().then(({ limits }) => limits.maxStorageBufferBindingSize)";
    let length = evaluate_promise(query).await.as_f64().unwrap().min(f64::from(129 << 20)) as usize / 4;
    let mut values = ArcArray1::zeros(length);
    values[length - 1] = 7.0;
    assert_eq!(gather_value(ProgramData::Values(values), length - 1).await, Ok(7.0));
}

#[wasm_bindgen_test]
async fn reports_out_of_memory() {
    let replacement = "async function () { await original.call(this); return new GPUOutOfMemoryError('full'); }";
    let _stub = PropertyStub::new("GPUDevice.prototype", "popErrorScope", replacement);
    assert_gpu_error(create_small_fixture().create_gpu_backend().await, "ran out of memory");
}

#[wasm_bindgen_test]
async fn reports_a_rejected_submit() {
    let dispatch_too_many = "function () { original.call(this, 1e9); }";
    let _stub = PropertyStub::new("GPUComputePassEncoder.prototype", "dispatchWorkgroups", dispatch_too_many);
    assert_gpu_error(gather_value(ProgramData::Values(ArcArray1::zeros(1)), 0).await, "rejected the work");
}

#[wasm_bindgen_test]
async fn dropping_the_backend_destroys_its_device() {
    let _stub = capture_devices();
    drop(create_small_fixture().create_gpu_backend().await.unwrap());
    assert_eq!(evaluate_promise("device.lost.then((info) => info.reason)").await, "destroyed");
}

#[wasm_bindgen_test]
async fn training_continues_on_the_cpu_after_device_loss() {
    let _stub = capture_devices();
    let NetworkFixture { architecture, training_set, .. } = create_small_fixture();
    let stage = Stage {
        name: "Imax",
        step_count: 20,
        objective: Rc::new(Imax::Discrete { is_pooled: false }),
        optimiser: Optimiser::Adam { learning_rate: 0.01, batch_size: 32 },
        example_range: 0..FIXTURE_EXAMPLE_COUNT,
        is_network_frozen: false,
    };
    let create_trainer = |choice| {
        Trainer::new(TrainingConfig::new(architecture.clone(), vec![stage.clone()]), training_set.clone(), 1, choice)
    };
    let mut gpu_trainer = create_trainer(BackendChoice::Gpu).await;
    let mut cpu_trainer = create_trainer(BackendChoice::Cpu).await;

    gpu_trainer.train_steps(10).await.unwrap();
    assert_eq!(gpu_trainer.get_backend_report().kind, BackendKind::Gpu, "{}", gpu_trainer.get_backend_report().reason);
    js_sys::eval("device.destroy()").unwrap();
    gpu_trainer.train_steps(10).await.unwrap();
    cpu_trainer.train_steps(20).await.unwrap();

    let report = gpu_trainer.get_backend_report();
    assert_eq!((gpu_trainer.step(), report.kind), (20, BackendKind::Cpu));
    assert!(report.reason.contains("lost"), "{}", report.reason);
    assert_close(gpu_trainer.weights().network, cpu_trainer.weights().network, 1e-3, "weights");
}
