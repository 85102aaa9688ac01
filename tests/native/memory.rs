//! A global allocator that measures the heap usage of each test's thread.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

// Signed, because a thread can free memory that another allocated.
thread_local! {
    static CURRENT_BYTES: Cell<isize> = const { Cell::new(0) };
    static PEAK_BYTES: Cell<isize> = const { Cell::new(0) };
}

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

fn record_size_change(byte_count: isize) {
    CURRENT_BYTES.set(CURRENT_BYTES.get() + byte_count);
    PEAK_BYTES.set(PEAK_BYTES.get().max(CURRENT_BYTES.get()));
}

// SAFETY: both methods pass their arguments unchanged to the system allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record_size_change(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record_size_change(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Returns the result of `operation`, and the peak of the additional heap memory that it used, in MB.
pub fn measure_peak_memory<T>(operation: impl FnOnce() -> T) -> (T, isize) {
    let initial_bytes = CURRENT_BYTES.get();
    PEAK_BYTES.set(initial_bytes);
    (operation(), (PEAK_BYTES.get() - initial_bytes) / 1_000_000)
}
