//! Turns nodes into instructions, fusing each elementwise node into its consumer if it has only one.

use super::{Buffer, Expression, Instruction, Kernel, Operand, Term};
use crate::autodiff::{Node, NodeId, Operation, Program, Shape, split_at_axis};

/// Limits the length of a chain of fused nodes, and with it the depth of recursion.
const MAX_FUSION_DEPTH: usize = 24;

/// Returns the instructions, and the length of each temporary that they write.
pub(super) fn lower_program(program: &Program) -> (Vec<Instruction>, Vec<usize>) {
    let results = program.outputs.iter().copied().chain(program.updates.iter().map(|update| update.value));
    let usages = analyse_usages(&program.nodes, results);
    let mut lowering = Lowering {
        nodes: &program.nodes,
        operands: vec![None; program.nodes.len()],
        instructions: Vec::new(),
        temporary_lengths: Vec::new(),
    };
    for id in (0..usages.len()).filter(|&id| usages[id] == Usage::Stored) {
        lowering.operands[id] = Some(lowering.lower_node(id));
    }

    let mut output_offset = 0;
    for &id in &program.outputs {
        let value = lowering.get_operand(id);
        output_offset = lowering.add_copy(value, Buffer::Output, output_offset).range().end;
    }
    // A value that is an alias of the old state is copied before any update can overwrite it.
    let values = Vec::from_iter(program.updates.iter().map(|update| match lowering.get_operand(update.value) {
        value if value.buffer == Buffer::State => {
            lowering.add_instruction(create_copy_kernel(&value), vec![value.clone()], value.shape)
        }
        value => value,
    }));
    for (update, value) in program.updates.iter().zip(values) {
        lowering.add_copy(value, Buffer::State, update.offset);
    }
    (lowering.instructions, lowering.temporary_lengths)
}

#[derive(Clone, Copy, PartialEq)]
enum Usage {
    Unused,
    /// Computed inside the expression of the node `root`, `depth` operations below it.
    Fused {
        root: NodeId,
        depth: usize,
    },
    /// Cheap enough to be repeated in every expression that needs it.
    Repeated,
    /// Has an operand of its own.
    Stored,
}

fn analyse_usages(nodes: &[Node], results: impl Iterator<Item = NodeId>) -> Vec<Usage> {
    let mut usages = vec![Usage::Unused; nodes.len()];
    results.for_each(|id| usages[id] = Usage::Stored);
    for (id, consumer) in nodes.iter().enumerate().rev() {
        let is_expression = is_elementwise(consumer) || matches!(consumer.operation, Operation::Reduce { .. });
        let fusion = match usages[id] {
            Usage::Unused => continue,
            Usage::Fused { root, depth } if depth < MAX_FUSION_DEPTH => Some((root, depth + 1)),
            Usage::Stored => Some((id, 1)),
            Usage::Fused { .. } | Usage::Repeated => None,
        };
        for &input_id in &consumer.inputs {
            let input = &nodes[input_id];
            let is_free =
                matches!(input.operation, Operation::Constant(_) | Operation::Coordinate { .. } | Operation::Broadcast);
            // An input that is broadcast is stored, since fusing it would repeat its computation.
            let has_full_shape = input.shape == consumer.shape || !is_elementwise(consumer);
            let can_fuse = is_expression && is_elementwise(input) && has_full_shape;
            usages[input_id] = match (usages[input_id], fusion) {
                (Usage::Unused | Usage::Repeated, _) if is_expression && is_free => Usage::Repeated,
                (Usage::Unused, Some((root, depth))) if can_fuse => Usage::Fused { root, depth },
                (usage @ Usage::Fused { root, .. }, Some((other_root, _))) if can_fuse && root == other_root => usage,
                _ => Usage::Stored,
            };
        }
    }
    usages
}

fn is_elementwise(node: &Node) -> bool {
    use Operation::{Binary, Broadcast, Constant, Coordinate, Unary};
    matches!(node.operation, Constant(_) | Coordinate { .. } | Unary(_) | Binary(_) | Broadcast)
}

struct Lowering<'a> {
    nodes: &'a [Node],
    /// Where the value of each stored node is.
    operands: Vec<Option<Operand>>,
    instructions: Vec<Instruction>,
    temporary_lengths: Vec<usize>,
}

/// An expression under construction.
struct ExpressionBuilder {
    expression: Expression,
    inputs: Vec<Operand>,
    /// The index of the term of each node that has been visited.
    term_indices: Vec<(NodeId, usize)>,
}

impl Lowering<'_> {
    fn lower_node(&mut self, id: NodeId) -> Operand {
        let node @ Node { operation, inputs, shape } = &self.nodes[id];
        let shape = shape.clone();
        match *operation {
            Operation::Feed { offset } => Operand { buffer: Buffer::Feed, offset, shape, temporary_index: None },
            Operation::State { offset } => Operand { buffer: Buffer::State, offset, shape, temporary_index: None },
            Operation::Reshape | Operation::StopGradient => Operand { shape, ..self.get_operand(inputs[0]) },
            Operation::Slice { axis, start } if let [1, _, inner_size] = split_at_axis(&shape, axis) => {
                let whole = self.get_operand(inputs[0]);
                Operand { offset: whole.offset + start * inner_size, shape, ..whole }
            }
            Operation::Reduce { reduction, axis } => {
                let ExpressionBuilder { expression, inputs, .. } = self.build_expression(inputs[0]);
                self.add_instruction(Kernel::Reduce { expression, reduction, axis }, inputs, shape)
            }
            _ if is_elementwise(node) => {
                let ExpressionBuilder { expression, inputs, .. } = self.build_expression(id);
                self.add_instruction(Kernel::Map(expression), inputs, shape)
            }
            operation => {
                let inputs = inputs.iter().map(|&input| self.get_operand(input)).collect();
                self.add_instruction(Kernel::Other(operation), inputs, shape)
            }
        }
    }

    fn build_expression(&self, id: NodeId) -> ExpressionBuilder {
        let expression = Expression { shape: self.nodes[id].shape.clone(), terms: Vec::new() };
        let mut builder = ExpressionBuilder { expression, inputs: Vec::new(), term_indices: Vec::new() };
        self.add_term(&mut builder, id);
        builder
    }

    /// Returns the index of the term for node `id`.
    fn add_term(&self, builder: &mut ExpressionBuilder, id: NodeId) -> usize {
        if let Some(&(_, term_index)) = builder.term_indices.iter().find(|(node_id, _)| *node_id == id) {
            return term_index;
        }
        let Node { operation, inputs, shape } = &self.nodes[id];
        let term = match (&self.operands[id], *operation) {
            (Some(operand), _) => {
                builder.inputs.push(operand.clone());
                Term::Input(builder.inputs.len() - 1)
            }
            (_, Operation::Constant(bits)) => Term::Constant(f64::from_bits(bits) as f32),
            (_, Operation::Coordinate { axis }) if shape[axis] == 1 => Term::Constant(0.0),
            (_, Operation::Coordinate { axis }) => {
                Term::Coordinate(builder.expression.shape.len() - shape.len() + axis)
            }
            (_, Operation::Unary(operator)) => Term::Unary(operator, self.add_term(builder, inputs[0])),
            (_, Operation::Binary(operator)) => {
                Term::Binary(operator, self.add_term(builder, inputs[0]), self.add_term(builder, inputs[1]))
            }
            _ => return self.add_term(builder, inputs[0]),
        };
        builder.expression.terms.push(term);
        builder.term_indices.push((id, builder.expression.terms.len() - 1));
        builder.expression.terms.len() - 1
    }

    fn get_operand(&self, id: NodeId) -> Operand {
        self.operands[id].clone().expect("the inputs of a kernel are stored")
    }

    /// Appends an instruction that writes a new temporary, and returns that.
    fn add_instruction(&mut self, kernel: Kernel, inputs: Vec<Operand>, shape: Shape) -> Operand {
        let temporary_index = Some(self.temporary_lengths.len());
        self.temporary_lengths.push(shape.iter().product());
        let output = Operand { buffer: Buffer::Scratch, offset: 0, shape, temporary_index };
        self.instructions.push(Instruction { kernel, inputs, output: output.clone() });
        output
    }

    /// Appends an instruction that copies `value` to `offset` in `buffer`, and returns the copy.
    fn add_copy(&mut self, value: Operand, buffer: Buffer, offset: usize) -> Operand {
        let output = Operand { buffer, offset, shape: value.shape.clone(), temporary_index: None };
        let kernel = create_copy_kernel(&value);
        self.instructions.push(Instruction { kernel, inputs: vec![value], output: output.clone() });
        output
    }
}

fn create_copy_kernel(value: &Operand) -> Kernel {
    Kernel::Map(Expression { shape: value.shape.clone(), terms: vec![Term::Input(0)] })
}
