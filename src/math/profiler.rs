//! Per-thread wall-clock time by phase, for benchmarks. It is inactive until [`start_profiling`] supplies a clock,
//! and no training result depends on it.

use std::cell::Cell;

const PHASE_COUNT: usize = 4;

/// A category of work to which time is attributed.
#[derive(Clone, Copy)]
pub enum Phase {
    /// Generating examples, and the rest of a run's initialisation.
    DataGeneration,
    /// Updating the model.
    Training,
    /// Computing scores and baselines.
    Evaluation,
    /// Building panels.
    Visualisation,
}

#[derive(Clone, Copy)]
struct Profiler {
    read_clock: fn() -> f64,
    current_phase: Option<Phase>,
    phase_start_time: f64,
    durations: [f64; PHASE_COUNT],
}

thread_local! {
    static PROFILER: Cell<Option<Profiler>> = const { Cell::new(None) };
}

/// Resets all durations to zero and measures time with `read_clock` from now on.
pub fn start_profiling(read_clock: fn() -> f64) {
    let durations = [0.0; PHASE_COUNT];
    PROFILER.set(Some(Profiler { read_clock, current_phase: None, phase_start_time: read_clock(), durations }));
}

/// Returns the total duration of each [`Phase`], in declaration order and in the clock's unit.
pub fn get_phase_durations() -> [f64; PHASE_COUNT] {
    PROFILER.get().map_or([0.0; PHASE_COUNT], |profiler| profiler.durations)
}

/// Restores the previous phase when dropped.
#[must_use]
pub struct PhaseGuard {
    previous_phase: Option<Phase>,
}

/// Attributes time to `phase`, and not to any enclosing phase, until the returned guard is dropped.
pub fn enter_phase(phase: Phase) -> PhaseGuard {
    PhaseGuard { previous_phase: switch_phase(Some(phase)) }
}

impl Drop for PhaseGuard {
    fn drop(&mut self) {
        switch_phase(self.previous_phase);
    }
}

/// Ends the current phase, starts `next_phase`, and returns the phase that ended.
fn switch_phase(next_phase: Option<Phase>) -> Option<Phase> {
    let Profiler { read_clock, current_phase, phase_start_time, mut durations } = PROFILER.get()?;
    let now = read_clock();
    if let Some(phase) = current_phase {
        durations[phase as usize] += now - phase_start_time;
    }
    PROFILER.set(Some(Profiler { read_clock, current_phase: next_phase, phase_start_time: now, durations }));
    current_phase
}
