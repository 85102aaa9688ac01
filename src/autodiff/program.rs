//! A finished graph, and the data that it reads.

use ndarray::{ArcArray, ArcArray1, Ix4};

use super::{Node, NodeId};

/// A function from a feed, a state and [`ProgramData`] to outputs and a new state. All but the data are flat vectors.
#[derive(Clone, Debug)]
pub struct Program {
    /// In topological order. Some may be unused.
    pub nodes: Vec<Node>,
    /// The nodes whose values, concatenated, are the result of a run.
    pub outputs: Vec<NodeId>,
    /// Applied at the end of a run, so every node reads the old state.
    pub updates: Vec<StateUpdate>,
}

/// Overwrites the state from `offset` with the node `value`.
#[derive(Clone, Copy, Debug)]
pub struct StateUpdate {
    pub offset: usize,
    pub value: NodeId,
}

/// The dataset, which a back end stores once. Both variants are in standard layout, and cheap to clone.
#[derive(Clone, Debug)]
pub enum ProgramData {
    /// For [`Operation::GatherRows`](super::Operation::GatherRows).
    Values(ArcArray1<f32>),
    /// For [`Operation::ResampleImages`](super::Operation::ResampleImages): `[image, row, column, channel]`, with 1 or
    /// 3 channels.
    Images(ArcArray<u8, Ix4>),
}

impl Default for ProgramData {
    fn default() -> Self {
        Self::Values(ArcArray1::zeros(0))
    }
}
