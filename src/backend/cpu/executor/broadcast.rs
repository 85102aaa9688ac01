//! Reads consecutive elements of a tensor that is broadcast to a larger shape.

use super::copy::copy_values;
use crate::autodiff::MAX_ELEMENT_COUNT;

/// No tensor has more axes of length 2 or more.
const MAX_AXIS_COUNT: usize = MAX_ELEMENT_COUNT.ilog2() as usize;

/// Maps each row-major index of a shape to an index of a tensor that is broadcast to it.
pub struct Broadcast {
    /// Innermost first, and at least one. Neighbours of the same kind are merged, so repeated ones alternate with others.
    axes: Vec<Axis>,
    /// The map repeats after this many indices.
    pub period: usize,
}

struct Axis {
    length: usize,
    /// 0 if the tensor is repeated along this axis.
    stride: usize,
}

impl Broadcast {
    pub fn new(source_shape: &[usize], shape: &[usize]) -> Self {
        let mut axes: Vec<Axis> = Vec::new();
        let (mut source_length, mut element_count, mut period) = (1, 1, 1);
        let source_lengths = source_shape.iter().rev().chain(std::iter::repeat(&1));
        for (&length, &source_axis_length) in shape.iter().rev().zip(source_lengths).filter(|(length, _)| **length > 1)
        {
            let stride = if source_axis_length == 1 { 0 } else { source_length };
            match axes.last_mut() {
                Some(axis) if (axis.stride == 0) == (stride == 0) => axis.length *= length,
                _ => axes.push(Axis { length, stride }),
            }
            source_length *= source_axis_length;
            element_count *= length;
            if stride > 0 {
                period = element_count;
            }
        }
        if period == 1 {
            axes = vec![Axis { length: usize::MAX, stride: 0 }];
        }
        Self { axes, period }
    }

    /// Writes `length` elements of the broadcast `source`, from index `start`, and wraps around at its end. If `source`
    /// is `None`, each of its elements equals its index. `output` needs 3 more values, which may be overwritten.
    pub fn read_elements(&self, source: Option<&[f32]>, start: usize, length: usize, output: &mut [f32]) {
        let (inner_axis, outer_axes) = self.axes.split_first().expect("there is an axis");
        let mut coordinates = [0; MAX_AXIS_COUNT];
        let (mut inner_index, mut outer_index) = (start % inner_axis.length, start / inner_axis.length);
        let mut offset = 0;
        for (axis, coordinate) in outer_axes.iter().zip(&mut coordinates) {
            (*coordinate, outer_index) = (outer_index % axis.length, outer_index / axis.length);
            offset += *coordinate * axis.stride;
        }

        let mut position = 0;
        while position < length {
            let run_length = (inner_axis.length - inner_index).min(length - position);
            let run = &mut output[position..];
            match source {
                _ if inner_axis.stride == 0 => {
                    let value = source.map_or(offset as f32, |source| source[offset]);
                    run.as_chunks_mut().0[..run_length.div_ceil(4)].fill([value; 4]);
                }
                Some(source) => copy_values(&source[offset + inner_index..][..run_length], run),
                None => (inner_index..).zip(&mut run[..run_length]).for_each(|(index, value)| *value = index as f32),
            }
            position += run_length;
            inner_index = 0;
            for (axis, coordinate) in outer_axes.iter().zip(&mut coordinates) {
                *coordinate += 1;
                offset += axis.stride;
                if *coordinate < axis.length {
                    break;
                }
                *coordinate = 0;
                offset -= axis.length * axis.stride;
            }
        }
    }
}
