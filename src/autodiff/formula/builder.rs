//! Turns a syntax tree into nodes of a graph, within limits on their size.

use super::{
    FormulaInputs, Function, Loss,
    array::{Array, Built, Object, resolve_index},
    signature::{Call, StateAllocation},
    syntax::{ExpressionId, Operator, SpanError, Statement, Subscript, Syntax, SyntaxTree},
};
use crate::{
    autodiff::{Graph, NodeId, Operation, Tensor},
    error::Error,
};

/// The limit on the operations of a formula's forward pass.
pub const MAX_NODE_COUNT: usize = 2000;
/// The limit on the elements of all its intermediate results together.
pub const MAX_VALUE_COUNT: u64 = 1 << 27;
/// The limit on the multiply-adds of its matrix products and inverses.
pub const MAX_MULTIPLY_ADD_COUNT: u64 = 1 << 32;

/// How a value depends on the batch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    Constant,
    WithoutGradient,
    Differentiable,
}

pub fn build_loss<'a>(tree: &SyntaxTree, inputs: FormulaInputs<'a>) -> Result<Loss<'a>, SpanError> {
    let graph = inputs.outputs[0].graph();
    let state = StateAllocation { next_offset: inputs.state_offset, updates: Vec::new() };
    let mut builder = Builder { graph, inputs, state, objects: Vec::new(), dependences: Vec::new() };
    let mut cost = Cost::new(graph);
    for expression in &tree.expressions {
        let object = builder.build_expression(&expression.syntax).and_then(|object| {
            cost.add_new_nodes(graph)?;
            Ok(object)
        });
        builder.objects.push(object.map_err(|reason| SpanError { span: expression.span.clone(), reason })?);
        builder.dependences.push(builder.compute_dependence(&expression.syntax));
    }

    let mut terms: Vec<(String, Tensor)> = Vec::new();
    for Statement { name, value } in &tree.statements {
        terms.retain(|(earlier_name, _)| Some(earlier_name) != name.as_ref());
        if let (Some(name), &Object::Array(array @ Array { rank: 0, .. })) = (name, &builder.objects[*value])
            && builder.dependences[*value] != Dependence::Constant
        {
            terms.push((name.clone(), average_pairs(array)));
        }
    }

    let id = tree.statements[tree.statements.len() - 1].value;
    let loss = builder.get_array(id).and_then(|loss| match (loss.rank, builder.dependences[id]) {
        (1.., _) => Err(format!("the loss must be a scalar, not of shape {:?}; use `mean` or `sum`", loss.shape())),
        (_, Dependence::Constant) => Err("the loss does not depend on the outputs `a` and `b`".into()),
        (_, Dependence::WithoutGradient) => Err("the loss has no gradient with respect to the outputs".into()),
        (_, Dependence::Differentiable) => Ok(loss),
    });
    let value = average_pairs(loss.map_err(|reason| SpanError { span: tree.expressions[id].span.clone(), reason })?);
    let StateAllocation { next_offset, updates } = builder.state;
    Ok(Loss { value, terms, state_updates: updates, state_length: next_offset - inputs.state_offset })
}

fn average_pairs(scalar: Array) -> Tensor {
    scalar.to_batch().mean(0).reshape(&[])
}

struct Builder<'a> {
    graph: &'a Graph,
    inputs: FormulaInputs<'a>,
    state: StateAllocation<'a>,
    /// The value of each expression so far.
    objects: Vec<Object<'a>>,
    dependences: Vec<Dependence>,
}

impl<'a> Builder<'a> {
    fn build_expression(&mut self, syntax: &Syntax) -> Built<Object<'a>> {
        Ok(Object::Array(match *syntax {
            Syntax::Number(number) => self.create_number(number),
            Syntax::Variable(name) => return Ok(self.read_variable(name)),
            Syntax::Reference(id) | Syntax::Parentheses(id) => return Ok(self.objects[id].clone()),
            Syntax::List(ref ids) => {
                return ids.iter().map(|&id| self.get_array(id)).collect::<Built<_>>().map(Object::List);
            }
            Syntax::Negation(id) => self.get_array(id)?.map(|x| -x),
            Syntax::Binary(operator, left, right) => {
                self.get_array(left)?.apply_operator(operator, self.get_array(right)?)?
            }
            Syntax::Transpose(id) => self.get_array(id)?.transpose(),
            Syntax::Shape(id) => {
                let lengths = self.get_array(id)?.shape().into_iter();
                return Ok(Object::List(lengths.map(|length| self.create_number(length as f64)).collect()));
            }
            Syntax::Index(id, ref subscripts) => self.select(id, subscripts)?,
            Syntax::Call(function, ref arguments) => self.call_function(function, arguments)?,
        }))
    }

    fn compute_dependence(&self, syntax: &Syntax) -> Dependence {
        use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let operands = match syntax {
            Syntax::Variable("a" | "b" | "p_a" | "p_b" | "t_a" | "t_b") => return Dependence::Differentiable,
            Syntax::Number(_) | Syntax::Variable(_) | Syntax::Shape(_) => Vec::new(),
            Syntax::Call(Function { name: "len" | "ones_like", .. }, _) => Vec::new(),
            Syntax::Reference(id) | Syntax::Parentheses(id) | Syntax::Negation(id) => vec![*id],
            Syntax::Transpose(id) | Syntax::Index(id, _) => vec![*id],
            Syntax::Binary(_, left, right) => vec![*left, *right],
            Syntax::List(ids) => ids.clone(),
            Syntax::Call(_, arguments) => arguments.iter().flatten().copied().collect(),
        };
        let dependence = operands.into_iter().map(|id| self.dependences[id]).max().unwrap_or(Dependence::Constant);
        match syntax {
            Syntax::Call(Function { name: "stop_gradient" | "moving_average", .. }, _)
            | Syntax::Binary(Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual, ..) => {
                dependence.min(Dependence::WithoutGradient)
            }
            _ => dependence,
        }
    }

    fn get_array(&self, id: ExpressionId) -> Built<Array<'a>> {
        self.objects[id].to_array()
    }

    fn create_number(&self, number: f64) -> Array<'a> {
        Array::new_scalar(self.graph.add_constant(number))
    }

    /// Returns the value of a predefined name, or of the default of a parameter.
    fn read_variable(&self, name: &str) -> Object<'a> {
        let FormulaInputs { outputs, predictions, targets, .. } = self.inputs;
        let view_index = usize::from(name.ends_with('b'));
        Object::Array(match name {
            "a" | "b" => Array::new_matrix(outputs[view_index]),
            "p_a" | "p_b" => Array::new_matrix(predictions[view_index]),
            "t_a" | "t_b" => Array::new_matrix(targets[view_index]),
            "n" => self.create_number(outputs[0].get_length(1) as f64),
            "d" => self.create_number(outputs[0].get_length(2) as f64),
            "pi" => self.create_number(std::f64::consts::PI),
            "True" | "False" => self.create_number(f64::from(name == "True")),
            _ => return name.parse().map_or(Object::None, |number| Object::Array(self.create_number(number))),
        })
    }

    fn select(&self, id: ExpressionId, subscripts: &[Subscript<ExpressionId>]) -> Built<Array<'a>> {
        let get_index = |id: ExpressionId| self.get_array(id)?.to_integer();
        let subscripts = subscripts.iter().map(|&subscript| {
            Ok(match subscript {
                Subscript::Item(id) => Subscript::Item(get_index(id)?),
                Subscript::Range(start, end) => {
                    Subscript::Range(start.map(get_index).transpose()?, end.map(get_index).transpose()?)
                }
                Subscript::NewAxis => Subscript::NewAxis,
            })
        });
        match (&self.objects[id], &subscripts.collect::<Built<Vec<_>>>()?[..]) {
            (Object::List(items), &[Subscript::Item(index)]) => match resolve_index(index, items.len()) {
                Some(index) => Ok(items[index]),
                None => Err(format!("index {index} is out of range for {} items", items.len())),
            },
            (object, subscripts) => object.to_array()?.select(subscripts),
        }
    }

    fn call_function(&mut self, function: &Function, arguments: &[Option<ExpressionId>]) -> Built<Array<'a>> {
        let arguments = Vec::from_iter(function.iter_parameters().zip(arguments).map(|((name, default), id)| {
            (name, id.map_or_else(|| self.read_variable(default.unwrap_or("None")), |id| self.objects[id].clone()))
        }));
        (function.build)(&mut Call { arguments, graph: self.graph, state: &mut self.state })
            .map_err(|reason| format!("in `{}`, {reason}", function.name))
    }
}

/// The size of the nodes that a formula has added to a graph.
struct Cost {
    node_ids: std::ops::Range<NodeId>,
    value_count: u64,
    multiply_add_count: u64,
}

impl Cost {
    fn new(graph: &Graph) -> Self {
        Self { node_ids: graph.count_nodes()..graph.count_nodes(), value_count: 0, multiply_add_count: 0 }
    }

    /// Fails if the new nodes are invalid, or exceed a limit.
    fn add_new_nodes(&mut self, graph: &Graph) -> Built<()> {
        if let Err(Error::InvalidShape(reason)) = graph.check_shapes() {
            return Err(reason);
        }
        for tensor in (self.node_ids.end..graph.count_nodes()).map(|id| graph.get_tensor(id)) {
            let count_input_values = || tensor.inputs()[0].count_elements() as u64;
            match tensor.node().operation {
                Operation::Reshape | Operation::StopGradient => continue,
                Operation::MatrixProduct { .. } => {
                    self.multiply_add_count += count_input_values() * tensor.get_length(2) as u64;
                }
                Operation::Inverse | Operation::LogDeterminant => {
                    self.multiply_add_count += count_input_values() * tensor.inputs()[0].get_length(2) as u64;
                }
                _ => {}
            }
            self.value_count += tensor.count_elements() as u64;
        }
        self.node_ids.end = graph.count_nodes();
        let totals = [
            (self.node_ids.len() as u64, MAX_NODE_COUNT as u64, "operations"),
            (self.value_count, MAX_VALUE_COUNT, "intermediate values"),
            (self.multiply_add_count, MAX_MULTIPLY_ADD_COUNT, "multiply-adds"),
        ];
        match totals.into_iter().find(|(total, limit, _)| total > limit) {
            Some((total, limit, unit)) => Err(format!("up to here it needs {total} {unit}, and the limit is {limit}")),
            None => Ok(()),
        }
    }
}
