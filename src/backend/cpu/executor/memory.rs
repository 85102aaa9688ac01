//! The buffers of a run, and the working memory of kernels.

use std::{cell::Cell, ops::Range};

use bytemuck::{Pod, Zeroable};

use crate::autodiff::schedule::{Buffer, Operand};

/// Sixteen values: a cache line, and the widest SIMD vector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; 16]);

/// Memory that starts on a cache line, and only grows.
#[derive(Default)]
pub struct AlignedBuffer(Vec<CacheLine>);

impl AlignedBuffer {
    /// Returns `length` values with unspecified contents.
    pub fn reserve_values(&mut self, length: usize) -> &mut [f32] {
        if length > 16 * self.0.len() {
            // Freeing first lowers the peak.
            self.0 = Vec::new();
            self.0 = vec![CacheLine::zeroed(); length.div_ceil(16)];
        }
        &mut bytemuck::cast_slice_mut(&mut self.0)[..length]
    }
}

thread_local! {
    /// The buffers of this thread's dropped [`Workspace`]s.
    static FREE_BUFFERS: Cell<Vec<AlignedBuffer>> = const { Cell::new(Vec::new()) };
}

/// Working memory, which returns to a pool of its thread when it is dropped.
pub struct Workspace(AlignedBuffer);

impl Workspace {
    /// Takes the buffer that was dropped last.
    pub fn acquire() -> Self {
        let mut free_buffers = FREE_BUFFERS.take();
        let buffer = free_buffers.pop().unwrap_or_default();
        FREE_BUFFERS.set(free_buffers);
        Self(buffer)
    }

    /// See [`AlignedBuffer::reserve_values`].
    pub fn reserve_values(&mut self, length: usize) -> &mut [f32] {
        self.0.reserve_values(length)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let mut free_buffers = FREE_BUFFERS.take();
        free_buffers.push(std::mem::take(&mut self.0));
        FREE_BUFFERS.set(free_buffers);
    }
}

/// The values of an [`Operand`].
pub struct Location {
    buffer: Buffer,
    range: Range<usize>,
}

impl Location {
    pub fn new(operand: &Operand) -> Self {
        Self { buffer: operand.buffer, range: operand.range() }
    }
}

/// One slice for each kind of [`Buffer`].
pub struct Buffers<'a> {
    pub feed: &'a [f32],
    pub state: &'a mut [f32],
    pub scratch: &'a mut [f32],
    pub output: &'a mut [f32],
}

impl Buffers<'_> {
    /// Borrows the inputs and the output of an instruction, which must not overlap.
    pub fn borrow_operands<'a>(&'a mut self, inputs: &'a [Location], output: &Location) -> (Inputs<'a>, &'a mut [f32]) {
        let mut output_values = None;
        let mut split_buffer = |buffer, values: &'a mut [f32]| -> [&'a [f32]; 2] {
            if buffer != output.buffer {
                return [values, &[]];
            }
            let (before, remainder) = values.split_at_mut(output.range.start);
            let (values, after) = remainder.split_at_mut(output.range.len());
            output_values = Some(values);
            [before, after]
        };
        let state = split_buffer(Buffer::State, self.state);
        let scratch = split_buffer(Buffer::Scratch, self.scratch);
        split_buffer(Buffer::Output, self.output);
        let inputs = Inputs { locations: inputs, feed: self.feed, state, scratch, output_end: output.range.end };
        (inputs, output_values.expect("no instruction writes to the feed"))
    }
}

/// What one instruction can read.
pub struct Inputs<'a> {
    locations: &'a [Location],
    pub feed: &'a [f32],
    /// The values before the instruction's output and those after it, which are none if it is in another buffer.
    state: [&'a [f32]; 2],
    scratch: [&'a [f32]; 2],
    output_end: usize,
}

impl<'a> Inputs<'a> {
    pub fn count(&self) -> usize {
        self.locations.len()
    }

    /// Returns the values of the instruction's input `index`.
    pub fn get_values(&self, index: usize) -> &'a [f32] {
        let Location { buffer, range } = &self.locations[index];
        let [before, after] = match buffer {
            Buffer::Feed => return &self.feed[range.clone()],
            Buffer::State => self.state,
            Buffer::Scratch | Buffer::Output => self.scratch,
        };
        before.get(range.clone()).unwrap_or_else(|| &after[range.start - self.output_end..][..range.len()])
    }
}
