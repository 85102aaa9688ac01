//! Lowers a [`Program`] to a list of kernels on flat buffers: the form that the CPU and the GPU both execute.
//!
//! Unused nodes are dropped, chains of elementwise operations become one kernel, reshapes and contiguous slices become
//! aliases, and scratch memory is reused as soon as its value is dead.

mod allocation;
mod lowering;

use std::ops::Range;

use super::{BinaryOperator, Operation, Program, Reduction, Shape, UnaryOperator};

/// The instructions of one run of a program.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// In execution order. Those that write the outputs or the state are last.
    pub instructions: Vec<Instruction>,
    /// The number of values in [`Buffer::Scratch`].
    pub scratch_length: usize,
    /// The number of values in [`Buffer::Output`].
    pub output_length: usize,
}

impl Schedule {
    /// Lowers `program`.
    pub fn new(program: &Program) -> Self {
        let (mut instructions, temporary_lengths) = lowering::lower_program(program);
        let scratch_length = allocation::allocate_scratch(&mut instructions, &temporary_lengths);
        let output_length = program.outputs.iter().map(|&id| program.nodes[id].shape.iter().product::<usize>()).sum();
        Self { instructions, scratch_length, output_length }
    }

    /// Counts the multiply-adds in the matrix products and layers of one run.
    pub fn count_multiply_adds(&self) -> f64 {
        let count_instruction = |Instruction { kernel, inputs, output }: &Instruction| {
            let (sum_count, sum_length) = match *kernel {
                Kernel::Other(Operation::Convolution { geometry, .. }) => (output.range().len(), geometry.fan_in()),
                Kernel::Other(
                    Operation::ConvolutionInputGradient(geometry) | Operation::ConvolutionWeightGradient(geometry),
                ) => (inputs[0].range().len(), geometry.fan_in()),
                Kernel::Other(Operation::MatrixProduct { .. }) => {
                    (inputs[0].range().len(), output.shape[output.shape.len() - 1])
                }
                _ => (0, 0),
            };
            sum_count as f64 * sum_length as f64
        };
        self.instructions.iter().map(count_instruction).sum()
    }

    /// Whether a run writes to the state.
    pub fn updates_state(&self) -> bool {
        self.instructions.iter().any(|instruction| instruction.output.buffer == Buffer::State)
    }
}

/// One kernel launch. It overwrites all of `output`, which overlaps none of `inputs`.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub kernel: Kernel,
    pub inputs: Vec<Operand>,
    pub output: Operand,
}

/// What an instruction computes.
#[derive(Clone, Debug)]
pub enum Kernel {
    /// Evaluates an expression for each element.
    Map(Expression),
    /// Evaluates an expression for each element, and reduces `axis` of the result.
    Reduce { expression: Expression, reduction: Reduction, axis: usize },
    /// Any operation that is not elementwise, a reduction, an alias or a read of the feed or the state.
    Other(Operation),
}

/// An elementwise function of an instruction's inputs, each of which is broadcast to `shape`.
#[derive(Clone, Debug)]
pub struct Expression {
    pub shape: Shape,
    /// Each refers to earlier ones by index. The last is the result.
    pub terms: Vec<Term>,
}

/// One operation of an [`Expression`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term {
    /// The instruction's input with this index.
    Input(usize),
    Constant(f32),
    /// The element's index along this axis of the expression's shape.
    Coordinate(usize),
    Unary(UnaryOperator, usize),
    Binary(BinaryOperator, usize, usize),
}

/// A contiguous row-major tensor in a buffer.
#[derive(Clone, Debug)]
pub struct Operand {
    pub buffer: Buffer,
    /// The index of the first value.
    pub offset: usize,
    pub shape: Shape,
    /// The temporary that this is part of, while scratch memory is being allocated.
    temporary_index: Option<usize>,
}

impl Operand {
    /// The indices of the values in the buffer.
    pub fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.shape.iter().product::<usize>()
    }
}

/// A flat array of f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Buffer {
    /// This run's feed. Only read.
    Feed,
    State,
    /// Intermediate results. It keeps nothing between runs.
    Scratch,
    /// This run's outputs. Only written.
    Output,
}
