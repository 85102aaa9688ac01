//! Helpers that the native tests share.

mod golden;
mod numeric;
mod runs;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use golden::Golden;
pub use numeric::*;
use proptest::test_runner::{Config, RngSeed};
pub use runs::*;

/// Returns a configuration that runs the same `case_count` cases every time.
pub fn create_proptest_config(case_count: u32) -> Config {
    Config { cases: case_count, rng_seed: RngSeed::Fixed(1992), failure_persistence: None, ..Config::default() }
}

/// Runs `check` on every named test case, and then fails with the names of those that panicked.
pub fn for_each_case<T>(cases: impl IntoIterator<Item = (String, T)>, mut check: impl FnMut(T)) {
    let mut failed_names = Vec::new();
    for (name, case) in cases {
        if catch_unwind(AssertUnwindSafe(|| check(case))).is_err() {
            eprintln!("in {name}");
            failed_names.push(name);
        }
    }
    assert!(failed_names.is_empty(), "{failed_names:#?}");
}
