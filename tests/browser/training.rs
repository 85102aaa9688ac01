//! Compares the graph back end on the GPU with the CPU's hand-written passes and objectives.

use coherence_playground::{
    backend::cpu::CpuBackend,
    network::Activation::{Relu, Sigmoid, Tanh},
    objectives::Imax,
};
use wasm_bindgen_test::wasm_bindgen_test;

use crate::support::{NetworkFixture, assert_close, create_architecture, create_test_rng};

#[wasm_bindgen_test]
async fn values_and_gradients_match_cpu() {
    let rng = &mut create_test_rng(5);
    for (architecture, imax) in [
        (create_architecture(4, true, &[9, 11, 3], Relu), Imax::LogDeterminant { ridge: 1e-3, uses_contrasts: true }),
        (create_architecture(3, false, &[10, 14, 9, 5], Tanh), Imax::Discrete { is_pooled: true }),
        (create_architecture(3, true, &[20, 32, 1], Sigmoid), Imax::ModelOne { kappa: 0.03 }),
    ] {
        let fixture = NetworkFixture::sample(architecture, rng);
        let mut cpu = CpuBackend::new(&fixture.architecture, &fixture.training_set);
        let expected = fixture.evaluate_imax(&mut cpu, imax).await;
        let actual = fixture.evaluate_imax(&mut *fixture.create_gpu_backend().await.unwrap(), imax).await;
        assert_close(&actual.gradient, &expected.gradient, 3e-4, &format!("{imax:?}"));
        assert!(
            (actual.value - expected.value).abs() < 1e-4,
            "{imax:?}: {}, expected {}",
            actual.value,
            expected.value
        );
    }
}
