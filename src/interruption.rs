//! Lets the host abandon a training step that is in progress.
//!
//! The CPU back ends call `check_interruption` between parts of a step. An abandoned step leaves the trainer's weights
//! and optimiser unchanged, and a device's copy of them is written again before the next step.
#![cfg_attr(not(feature = "playground"), allow(dead_code))]

use std::{cell::RefCell, future::poll_fn, pin::pin, rc::Rc};

use crate::error::{BoxedFuture, Result};

/// Returns [`Error::Interrupted`](crate::Error::Interrupted) to abandon the step. It may first yield to an event loop.
pub type InterruptionCheck = Rc<dyn Fn() -> BoxedFuture<'static, ()>>;

thread_local! {
    /// The check of the future that is being polled.
    static CURRENT_CHECK: RefCell<Option<InterruptionCheck>> = const { RefCell::new(None) };
}

/// Runs `future` with `check` as its [`check_interruption`]. Other futures on this thread are unaffected.
pub(crate) async fn run_with_check<T>(check: Option<InterruptionCheck>, future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    poll_fn(|context| {
        let outer_check = CURRENT_CHECK.replace(check.clone());
        let poll = future.as_mut().poll(context);
        CURRENT_CHECK.set(outer_check);
        poll
    })
    .await
}

/// Whether [`check_interruption`] can fail.
pub(crate) fn is_interruptible() -> bool {
    CURRENT_CHECK.with_borrow(Option::is_some)
}

/// Calls the check of the enclosing [`run_with_check`], if there is one.
pub(crate) async fn check_interruption() -> Result<()> {
    match CURRENT_CHECK.with_borrow(Clone::clone) {
        Some(check) => check().await,
        None => Ok(()),
    }
}
