//! The interface through which a [`Schedule`] runs on the CPU or on a GPU.

use async_trait::async_trait;
use ndarray::{Array2, ArrayView2};

use crate::{autodiff::Schedule, error::Result};

/// Identifies a schedule that a [`Device`] has compiled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScheduleId(pub usize);

/// Executes schedules. It receives its [`ProgramData`](crate::autodiff::ProgramData) and the length of its state when
/// it is created, and keeps both between calls.
///
/// Results depend only on the schedule, the state and the feeds, not on how the runs are divided into calls.
#[async_trait(?Send)]
pub trait Device {
    /// Replaces the whole state, which is initially zero.
    fn write_state(&mut self, state: &[f32]);

    /// Prepares `schedule` for repeated runs.
    async fn compile_schedule(&mut self, schedule: &Schedule) -> Result<ScheduleId>;

    /// Runs a schedule once for each row of `feeds`, in order, with a single read-back at the end.
    async fn run_schedule(&mut self, id: ScheduleId, feeds: ArrayView2<'_, f32>) -> Result<RunResults>;
}

/// What [`Device::run_schedule`] reads back.
pub struct RunResults {
    /// `[run, output value]`.
    pub outputs: Array2<f32>,
    /// The state after the last run, if the schedule updates it.
    pub state: Option<Vec<f32>>,
}
