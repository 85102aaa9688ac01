//! Divides a kernel's output among threads. Wasm has only one.

/// The least work for which a thread is woken, in multiply-adds of a matrix product: about 50 microseconds.
const MIN_THREAD_COST: usize = 1 << 21;

/// Counts the threads that are worth using for work that takes as long as `cost` multiply-adds.
pub fn count_threads(cost: usize) -> usize {
    match cost / MIN_THREAD_COST {
        #[cfg(not(target_arch = "wasm32"))]
        useful_count @ 2.. => useful_count.min(rayon::current_num_threads()),
        _ => 1,
    }
}

/// Calls `run` on a thread of the pool if its `cost` is worth several threads. Its kernels then start at once, instead
/// of each waiting for the pool to wake.
pub fn run_in_pool(cost: usize, run: &mut (dyn FnMut() + Send)) {
    match count_threads(cost) {
        #[cfg(not(target_arch = "wasm32"))]
        2.. => rayon::scope(|_| run()),
        _ => run(),
    }
}

/// Calls `run_chunk(index of the first value, values)` for each `chunk_length` values of `output`, in parallel if the
/// total `cost` is high enough.
pub fn for_each_chunk(
    output: &mut [f32],
    chunk_length: usize,
    cost: usize,
    run_chunk: &(dyn Fn(usize, &mut [f32]) + Sync),
) {
    let is_parallel = output.len() > chunk_length && count_threads(cost) > 1;
    let run_chunk = |(index, chunk)| run_chunk(index * chunk_length, chunk);
    match is_parallel {
        #[cfg(not(target_arch = "wasm32"))]
        true => {
            use rayon::prelude::*;
            output.par_chunks_mut(chunk_length).enumerate().for_each(run_chunk);
        }
        _ => output.chunks_mut(chunk_length).enumerate().for_each(run_chunk),
    }
}

/// Like [`for_each_chunk`], with one chunk for each thread. Each holds whole items of `item_length` values.
pub fn for_each_share(
    output: &mut [f32],
    item_length: usize,
    cost: usize,
    run_chunk: &(dyn Fn(usize, &mut [f32]) + Sync),
) {
    let chunk_length = output.len().div_ceil(count_threads(cost)).next_multiple_of(item_length);
    for_each_chunk(output, chunk_length, cost, run_chunk);
}
