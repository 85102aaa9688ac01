//! The measured speeds of one machine, the durations that they predict, and the host that times and stores them.

use std::{cell::RefCell, rc::Rc};

use serde::{Deserialize, Serialize};

/// Where the read-back that ends each call of the GPU is slow enough to matter, hosts make four calls a second.
const CALL_SECONDS: f64 = 0.25;

/// The speeds of one CPU core and one GPU adapter. Every number is positive and finite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Calibration {
    /// The adapter's vendor and model, as far as the platform reveals them.
    pub adapter: String,
    /// The CPU's duration of a convolutional network, for each multiply-add.
    pub cpu_seconds_per_multiply_add: f64,
    /// The GPU's duration of the same network, for each multiply-add.
    pub gpu_seconds_per_multiply_add: f64,
    /// The same duration, for each load or store of its shaders.
    pub gpu_seconds_per_access: f64,
    /// The GPU's duration of a tiny network, for each instruction of its schedule.
    pub gpu_seconds_per_instruction: f64,
    /// The same duration, for each dispatch. Small instructions share a dispatch.
    pub gpu_seconds_per_dispatch: f64,
    /// The latency of one call that reads results back.
    pub gpu_read_back_seconds: f64,
    /// Compiling the shaders of both networks.
    pub gpu_start_up_seconds: f64,
}

/// The size of one stage of training.
#[derive(Clone, Copy, Debug, Default)]
pub struct StageCost {
    pub step_count: usize,
    /// In one step.
    pub multiply_add_count: f64,
    /// In one step.
    pub instruction_count: usize,
}

/// Returns the number of multiply-adds in all steps of `costs`.
pub fn count_total_multiply_adds(costs: &[StageCost]) -> f64 {
    costs.iter().map(|cost| cost.step_count as f64 * cost.multiply_add_count).sum()
}

impl Calibration {
    /// Returns false if a duration is not positive and finite, as after a clock that did not advance.
    pub fn is_valid(&self) -> bool {
        let durations = [
            self.cpu_seconds_per_multiply_add,
            self.gpu_seconds_per_multiply_add,
            self.gpu_seconds_per_access,
            self.gpu_seconds_per_instruction,
            self.gpu_seconds_per_dispatch,
            self.gpu_read_back_seconds,
            self.gpu_start_up_seconds,
        ];
        durations.iter().all(|seconds| seconds.is_finite() && *seconds > 0.0)
    }

    /// Predicts the duration of `costs` on the CPU.
    pub fn estimate_cpu_seconds(&self, costs: &[StageCost]) -> f64 {
        count_total_multiply_adds(costs) * self.cpu_seconds_per_multiply_add
    }

    /// Predicts the duration of `costs` on the GPU, where a step is limited by its arithmetic or by its dispatches.
    pub fn estimate_gpu_seconds(&self, costs: &[StageCost]) -> f64 {
        let estimate_stage = |cost: &StageCost| {
            let step_seconds = (cost.multiply_add_count * self.gpu_seconds_per_multiply_add)
                .max(cost.instruction_count as f64 * self.gpu_seconds_per_instruction);
            let busy_seconds_per_call = (CALL_SECONDS - self.gpu_read_back_seconds).max(step_seconds);
            cost.step_count as f64 * step_seconds * (1.0 + self.gpu_read_back_seconds / busy_seconds_per_call)
        };
        self.gpu_start_up_seconds + costs.iter().map(estimate_stage).sum::<f64>()
    }
}

/// The clock and the storage that calibration needs. The core has neither on wasm.
pub trait CalibrationHost {
    /// Returns the seconds since an arbitrary, fixed time.
    fn read_clock(&self) -> f64;

    /// Returns the JSON that was last stored under `key`.
    fn load_calibration(&self, key: &str) -> Option<String>;

    /// Stores `json` under `key`, which identifies an adapter and a version of this crate.
    fn store_calibration(&self, key: &str, json: &str);
}

thread_local! {
    static HOST: RefCell<Option<Rc<dyn CalibrationHost>>> = const { RefCell::new(None) };
}

/// Replaces this thread's host.
pub fn set_calibration_host(host: Rc<dyn CalibrationHost>) {
    HOST.set(Some(host));
}

/// Returns this thread's host. The native default stores calibrations until the process exits. Wasm has no default.
pub fn get_calibration_host() -> Option<Rc<dyn CalibrationHost>> {
    let host = HOST.with_borrow(Clone::clone);
    #[cfg(not(target_arch = "wasm32"))]
    let host = host.or_else(|| Some(Rc::new(native::ProcessHost)));
    host
}

#[cfg(not(target_arch = "wasm32"))]
mod native {
    use std::{
        collections::BTreeMap,
        sync::{LazyLock, Mutex},
        time::Instant,
    };

    static START_TIME: LazyLock<Instant> = LazyLock::new(Instant::now);
    static JSON_BY_KEY: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

    pub struct ProcessHost;

    impl super::CalibrationHost for ProcessHost {
        fn read_clock(&self) -> f64 {
            START_TIME.elapsed().as_secs_f64()
        }

        fn load_calibration(&self, key: &str) -> Option<String> {
            JSON_BY_KEY.lock().expect("no holder panics").get(key).cloned()
        }

        fn store_calibration(&self, key: &str, json: &str) {
            JSON_BY_KEY.lock().expect("no holder panics").insert(key.into(), json.into());
        }
    }
}
