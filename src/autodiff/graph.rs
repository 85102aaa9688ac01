//! The list of operations that tensors append to.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{MAX_ELEMENT_COUNT, Operation, Program, Shape, StateUpdate, Tensor, shape::count_elements};
use crate::error::{Error, Result};

/// The index of a node. It is greater than those of the node's inputs.
pub type NodeId = usize;

/// One operation, with its inputs and the shape of its result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub operation: Operation,
    pub inputs: Vec<NodeId>,
    pub shape: Shape,
}

/// A computation under construction. Equal operations on equal inputs share one node.
///
/// An operation on unsuitable shapes does not panic: it returns a placeholder, and the graph keeps the first such error
/// for [`Self::check_shapes`].
#[derive(Default)]
pub struct Graph {
    nodes: RefCell<Vec<Node>>,
    node_ids: RefCell<FxHashMap<Node, NodeId>>,
    first_error: RefCell<Option<String>>,
}

impl Graph {
    /// A scalar.
    pub fn add_constant(&self, value: f64) -> Tensor<'_> {
        self.add_node(Operation::Constant(value.to_bits()), &[], Vec::new())
    }

    /// See [`Operation::Coordinate`].
    pub fn add_coordinates(&self, shape: &[usize], axis: usize) -> Tensor<'_> {
        self.add_node(Operation::Coordinate { axis }, &[], shape.to_vec())
    }

    /// The identity matrix.
    pub fn add_identity(&self, size: usize) -> Tensor<'_> {
        self.add_coordinates(&[size, 1], 0).equal(self.add_coordinates(&[size], 0))
    }

    /// See [`Operation::Feed`].
    pub fn read_feed(&self, offset: usize, shape: &[usize]) -> Tensor<'_> {
        self.add_node(Operation::Feed { offset }, &[], shape.to_vec())
    }

    /// See [`Operation::State`].
    pub fn read_state(&self, offset: usize, shape: &[usize]) -> Tensor<'_> {
        self.add_node(Operation::State { offset }, &[], shape.to_vec())
    }

    /// See [`Operation::GatherRows`].
    pub fn gather_rows(&self, feed_offset: usize, shape: &[usize]) -> Tensor<'_> {
        self.add_node(Operation::GatherRows { feed_offset }, &[], shape.to_vec())
    }

    /// See [`Operation::ResampleImages`].
    pub fn resample_images(&self, feed_offset: usize, shape: [usize; 4]) -> Tensor<'_> {
        self.add_node(Operation::ResampleImages { feed_offset }, &[], shape.to_vec())
    }

    /// Fails with [`Error::InvalidShape`] if any operation so far had unsuitable inputs.
    pub fn check_shapes(&self) -> Result<()> {
        self.first_error.borrow().clone().map_or(Ok(()), |reason| Err(Error::InvalidShape(reason)))
    }

    /// Returns the program that computes `outputs`, and then writes each `(offset, value)` of `updates` to the state.
    ///
    /// # Errors
    ///
    /// As for [`Self::check_shapes`].
    pub fn build_program(&self, outputs: &[Tensor], updates: &[(usize, Tensor)]) -> Result<Program> {
        self.check_shapes()?;
        Ok(Program {
            nodes: self.nodes.borrow().clone(),
            outputs: outputs.iter().map(|output| output.id).collect(),
            updates: updates.iter().map(|&(offset, value)| StateUpdate { offset, value: value.id }).collect(),
        })
    }

    pub(super) fn add_node(&self, operation: Operation, inputs: &[Tensor], shape: Shape) -> Tensor<'_> {
        if !(1..=MAX_ELEMENT_COUNT).contains(&count_elements(&shape)) {
            return self.record_error(format!("the shape {shape:?} is empty or has over {MAX_ELEMENT_COUNT} values"));
        }
        let node = Node { operation, inputs: inputs.iter().map(|input| input.id).collect(), shape };
        let id = *self.node_ids.borrow_mut().entry(node).or_insert_with_key(|node| {
            let mut nodes = self.nodes.borrow_mut();
            nodes.push(node.clone());
            nodes.len() - 1
        });
        self.get_tensor(id)
    }

    /// Keeps `reason` unless there is an earlier error, and returns a placeholder.
    pub(super) fn record_error(&self, reason: String) -> Tensor<'_> {
        self.first_error.borrow_mut().get_or_insert(reason);
        self.add_constant(f64::NAN)
    }

    pub(super) fn count_nodes(&self) -> usize {
        self.nodes.borrow().len()
    }

    pub(super) fn get_tensor(&self, id: NodeId) -> Tensor<'_> {
        Tensor { graph: self, id }
    }

    pub(super) fn get_node(&self, id: NodeId) -> Node {
        self.nodes.borrow()[id].clone()
    }
}
