//! Assigns each temporary the lowest range of the scratch buffer that is free during its lifetime.

use std::ops::Range;

use super::Instruction;

/// Temporaries start at multiples of this many values: one cache line.
const ALIGNMENT: usize = 16;

/// Makes the offsets of all scratch operands relative to the buffer, and returns the buffer's length, which saturates.
pub(super) fn allocate_scratch(instructions: &mut [Instruction], temporary_lengths: &[usize]) -> usize {
    let mut last_reader_indices = vec![0; temporary_lengths.len()];
    for (instruction_index, instruction) in instructions.iter().enumerate() {
        for temporary_index in instruction.inputs.iter().filter_map(|input| input.temporary_index) {
            last_reader_indices[temporary_index] = instruction_index;
        }
    }

    let mut offsets = vec![0; temporary_lengths.len()];
    // Sorted by offset. Each range has the index of the last instruction that reads it.
    let mut live_ranges: Vec<(Range<usize>, usize)> = Vec::new();
    let mut scratch_length = 0;
    for (instruction_index, Instruction { inputs, output, .. }) in instructions.iter_mut().enumerate() {
        live_ranges.retain(|&(_, last_reader_index)| last_reader_index >= instruction_index);
        if let Some(temporary_index) = output.temporary_index {
            let length = temporary_lengths[temporary_index].next_multiple_of(ALIGNMENT);
            let mut offset = 0;
            let mut insertion_index = 0;
            while let Some((range, _)) = live_ranges.get(insertion_index)
                && range.start - offset < length
            {
                offset = range.end;
                insertion_index += 1;
            }
            let end = offset.saturating_add(length);
            live_ranges.insert(insertion_index, (offset..end, last_reader_indices[temporary_index]));
            offsets[temporary_index] = offset;
            scratch_length = scratch_length.max(end);
        }
        for operand in inputs.iter_mut().chain([output]) {
            operand.offset = operand.offset.saturating_add(operand.temporary_index.take().map_or(0, |i| offsets[i]));
        }
    }
    scratch_length
}
