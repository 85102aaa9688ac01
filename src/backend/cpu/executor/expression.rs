//! Interprets an [`Expression`] one block of elements at a time, so that its intermediate values stay in the L1 cache.

use super::{
    broadcast::Broadcast,
    copy::copy_values,
    elementwise::{VECTOR_LENGTH, apply_binary, apply_unary},
    memory::{Inputs, Workspace},
    parallel::for_each_share,
};
use crate::autodiff::{
    BinaryOperator, UnaryOperator,
    schedule::{Expression, Operand, Term},
};

/// The most elements in one of several blocks.
pub const MAX_BLOCK_LENGTH: usize = 512;
/// An expression with at most this many elements is a single block, since a short second one would double its overhead.
pub const MAX_SINGLE_BLOCK_LENGTH: usize = 768;
/// The time of one term for one element, in multiply-adds of a matrix product.
const TERM_COST: usize = 4;

/// The values of one term for one block, with room for a write beyond its end.
type Register = [f32; MAX_SINGLE_BLOCK_LENGTH + VECTOR_LENGTH];

/// An [`Expression`] whose broadcasts have been analysed.
pub struct CompiledExpression {
    steps: Vec<Step>,
    /// If possible a multiple of the length of the last axes, so that inputs which only span those are read once.
    block_length: usize,
    /// The time for all elements, in multiply-adds of a matrix product.
    pub cost: usize,
}

/// How one [`Term`] is evaluated.
enum Step {
    Constant(f32),
    /// An input of the expression's shape, which is read in place.
    Input(usize),
    /// A smaller input, or a coordinate if there is none.
    Broadcast(Option<usize>, Broadcast),
    Unary(UnaryOperator, usize),
    Binary(BinaryOperator, usize, usize),
}

impl CompiledExpression {
    pub fn new(Expression { shape, terms }: &Expression, inputs: &[Operand]) -> Self {
        let element_count: usize = shape.iter().product();
        let steps = Vec::from_iter(terms.iter().map(|&term| match term {
            Term::Constant(value) => Step::Constant(value),
            Term::Input(index) if inputs[index].range().len() == element_count => Step::Input(index),
            Term::Input(index) => Step::Broadcast(Some(index), Broadcast::new(&inputs[index].shape, shape)),
            Term::Coordinate(axis) => {
                let mut source_shape = vec![1; shape.len()];
                source_shape[axis] = shape[axis];
                Step::Broadcast(None, Broadcast::new(&source_shape, shape))
            }
            Term::Unary(operator, input) => Step::Unary(operator, input),
            Term::Binary(operator, left, right) => Step::Binary(operator, left, right),
        }));
        let mut inner_lengths = (0..=shape.len()).map(|axis| shape[axis..].iter().product::<usize>());
        let inner_length = inner_lengths.find(|&length| length <= MAX_BLOCK_LENGTH).unwrap_or(1);
        let block_length = match element_count {
            ..=MAX_SINGLE_BLOCK_LENGTH => element_count,
            _ => MAX_BLOCK_LENGTH / inner_length * inner_length,
        };
        Self { block_length, cost: element_count.saturating_mul(TERM_COST * steps.len()), steps }
    }

    /// Writes every element to `output`.
    pub fn map_elements(&self, inputs: &Inputs, output: &mut [f32]) {
        for_each_share(output, self.block_length, self.cost, &|first_index, output| {
            let mut workspace = Workspace::acquire();
            let mut evaluator = self.create_evaluator(inputs, self.block_length, &mut workspace);
            for start in (0..output.len()).step_by(self.block_length) {
                let length = self.block_length.min(output.len() - start);
                evaluator.write_block(first_index + start, length, &mut output[start..]);
            }
        });
    }

    /// Returns an evaluator for blocks of at most `block_length` elements, itself at most [`MAX_SINGLE_BLOCK_LENGTH`].
    pub fn create_evaluator<'a>(
        &'a self,
        inputs: &'a Inputs,
        block_length: usize,
        workspace: &'a mut Workspace,
    ) -> Evaluator<'a> {
        let register_length = size_of::<Register>() / size_of::<f32>();
        let registers: &mut [Register] = workspace.reserve_values(self.steps.len() * register_length).as_chunks_mut().0;
        for (step, register) in self.steps.iter().zip(&mut *registers) {
            if let Step::Constant(value) = step {
                register[..block_length.next_multiple_of(VECTOR_LENGTH)].fill(*value);
            }
        }
        Evaluator { steps: &self.steps, inputs, registers, block_length, previous_start: None }
    }
}

/// Evaluates blocks of an expression, each rounded up to whole vectors.
pub struct Evaluator<'a> {
    steps: &'a [Step],
    inputs: &'a Inputs<'a>,
    /// One for each step.
    registers: &'a mut [Register],
    block_length: usize,
    previous_start: Option<usize>,
}

impl Evaluator<'_> {
    /// Returns the `length` elements from index `start`, followed by unspecified values up to a whole vector.
    pub fn evaluate_block(&mut self, start: usize, length: usize) -> &[f32] {
        self.run_steps(start, length, None);
        read_term(self.steps, self.inputs, self.registers, self.steps.len() - 1, start, length)
    }

    /// Writes the `length` elements from index `start` to `output`, whose later values may be overwritten.
    fn write_block(&mut self, start: usize, length: usize, output: &mut [f32]) {
        match (self.steps.last(), output.get_mut(..length.next_multiple_of(VECTOR_LENGTH))) {
            (Some(Step::Unary(..) | Step::Binary(..)), Some(output)) => self.run_steps(start, length, Some(output)),
            _ => copy_values(&self.evaluate_block(start, length)[..length], output),
        }
    }

    /// The last step writes to `result` if there is one, and all others to their registers.
    fn run_steps(&mut self, start: usize, length: usize, mut result: Option<&mut [f32]>) {
        let Self { steps, inputs, block_length, .. } = *self;
        let padded_length = length.next_multiple_of(VECTOR_LENGTH);
        let distance = self.previous_start.replace(start).map(|previous_start| previous_start.abs_diff(start));
        for (index, step) in steps.iter().enumerate() {
            let (earlier_registers, registers) = self.registers.split_at_mut(index);
            let output = result.take_if(|_| index == steps.len() - 1).unwrap_or(&mut registers[0]);
            let read_operand = |term_index| read_term(steps, inputs, earlier_registers, term_index, start, length);
            match *step {
                Step::Constant(_) => {}
                Step::Input(input_index) => {
                    let values = &inputs.get_values(input_index)[start..];
                    if values.len() < padded_length {
                        copy_values(&values[..length], output);
                    }
                }
                Step::Broadcast(input_index, ref broadcast) => {
                    if distance.is_none_or(|distance| distance % broadcast.period != 0) {
                        let source = input_index.map(|index| inputs.get_values(index));
                        broadcast.read_elements(source, start, block_length, output);
                    }
                }
                Step::Unary(operator, input) => {
                    apply_unary(operator, read_operand(input), &mut output[..padded_length])
                }
                Step::Binary(operator, left, right) => {
                    apply_binary(operator, read_operand(left), read_operand(right), &mut output[..padded_length]);
                }
            }
        }
    }
}

/// Returns a block of a term that has been evaluated. An input is only in its register if it ends within the padding.
#[inline]
fn read_term<'a>(
    steps: &[Step],
    inputs: &Inputs<'a>,
    registers: &'a [Register],
    term_index: usize,
    start: usize,
    length: usize,
) -> &'a [f32] {
    let padded_length = length.next_multiple_of(VECTOR_LENGTH);
    if let Step::Input(input_index) = steps[term_index]
        && let Some(values) = inputs.get_values(input_index).get(start..start + padded_length)
    {
        return values;
    }
    &registers[term_index][..padded_length]
}
