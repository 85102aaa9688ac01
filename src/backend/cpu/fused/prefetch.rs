//! Loads examples and blocks into the cache before the kernel needs them.

use super::block::Row;

/// Whether [`prefetch_values`] returns without waiting for memory.
const HAS_PREFETCH_INSTRUCTION: bool = cfg!(target_arch = "x86_64");

/// Loads `values` into the L2 cache.
#[inline(always)]
pub fn prefetch_values(values: &[f32]) {
    let one_per_cache_line = values.iter().step_by(16).chain(values.last());
    cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            // SAFETY: every x86-64 processor has SSE.
            one_per_cache_line.for_each(|value| unsafe { _mm_prefetch::<_MM_HINT_T1>((&raw const *value).cast()) });
        }
        // A tight loop of loads keeps many misses in flight.
        _ => {
            std::hint::black_box(one_per_cache_line.fold(0, |bits, value| bits | value.to_bits()));
        }
    }
}

/// Prefetches the next block, a row at a time, during this block's matrix products.
/// The default value prefetches nothing.
#[derive(Default)]
pub struct Prefetcher<'a>(std::slice::Iter<'a, Row>);

impl<'a> Prefetcher<'a> {
    /// A batch of fewer rows than this (1 MiB) is in the L2 cache already.
    const MIN_BATCH_ROW_COUNT: usize = 4096;

    /// Prefetches `next_block`, if there is one, of a batch that has `batch_row_count` rows.
    pub fn new(next_block: Option<&'a [Row]>, batch_row_count: usize) -> Self {
        Self(next_block.filter(|_| batch_row_count >= Self::MIN_BATCH_ROW_COUNT).unwrap_or_default().iter())
    }

    /// Does nothing without a prefetch instruction, since a load that misses would stall the product.
    #[inline(always)]
    pub fn prefetch_next_row(&mut self) {
        if HAS_PREFETCH_INSTRUCTION && let Some(row) = self.0.next() {
            prefetch_values(&row.0);
        }
    }
}
