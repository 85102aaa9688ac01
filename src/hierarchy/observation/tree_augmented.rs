//! A mixture of tree-augmented naive Bayes networks (Dean, section 5; Friedman, Geiger and Goldszmidt 1997).
//!
//! ```text
//! P(y | state) = Π P(y_i | Parents(y_i), state)
//! ```
//!
//! The y_i are a unit's children, and the parents of one child are other children of the same unit. Inference sums
//! over each child's belief, but conditions on the most probable class of its parents. This is exact if there are no
//! edges or if the children are certain.

use super::{
    ObservationModel, PatternCounts, StatePosterior, TRAINING_BEAM_WIDTH,
    component_weights::{multiply_by_likelihoods, select_components},
    compute_mixture_prior, infer_blank_state,
};
use crate::{
    error::Result,
    hierarchy::{Belief, ClassEntry, StateDict, StateDistribution},
    math::{
        random::Rng,
        vectors::{RowMajorMatrix, add_scaled, normalise_sum},
    },
};

/// The EM iteration that adds the edges. Earlier iterations fit plain naive Bayes, which converges faster.
const EDGE_ITERATION_INDEX: usize = 8;
/// The pseudo-count with which a table is shrunk towards its back-off distribution.
const BACKOFF_PSEUDO_COUNT: f32 = 2.0;
/// The likelihoods of this many children can be multiplied within the range of an f64, before taking a logarithm.
const CHILDREN_PER_LOGARITHM: usize = 12;

/// The dependencies between a unit's children.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EdgeStructure {
    /// Naive Bayes: the children are independent given the state.
    None,
    /// The spanning tree with the largest conditional mutual information given the state (Chow-Liu).
    Learned,
    /// Each child depends on its left and upper neighbours (Dean, Figure 14b).
    Grid,
}

impl EdgeStructure {
    /// Returns the largest number of other children that one child depends on.
    pub fn get_max_parent_count(self) -> usize {
        match self {
            Self::None => 0,
            Self::Learned => 1,
            Self::Grid => 2,
        }
    }
}

/// A mixture over discrete children. Component c is state c + 1, and all components have the same edges.
pub struct TreeAugmentedMixture {
    /// For each child, the other children that it depends on.
    pub parent_indices: Vec<Vec<usize>>,
    /// For each child, `P(value | parents' values, component)` as `[row, component]`. The digits of the row index, in
    /// base `child_class_count`, are the parents' values followed by the child's value.
    pub conditional_tables: Vec<RowMajorMatrix>,
    prior: Vec<f32>,
    child_class_count: usize,
    edge_structure: EdgeStructure,
    field_width: usize,
}

/// The result of the E step for one distinct training pattern.
struct PatternPosterior<'a> {
    pattern: &'a [u16],
    /// The number of occurrences of `pattern`.
    count: f32,
    responsibilities: StateDistribution,
}

impl TreeAugmentedMixture {
    /// Initialises each component near a randomly drawn pattern, without edges.
    ///
    /// `field_width` is the number of columns in the receptive field, which [`EdgeStructure::Grid`] needs.
    pub fn new(
        patterns: &PatternCounts,
        component_count: usize,
        edge_structure: EdgeStructure,
        field_width: usize,
        rng: &mut Rng,
    ) -> Self {
        let initial_patterns = patterns.sample_initial_patterns(component_count, rng);
        let child_class_count = patterns.alphabet_size();
        let create_table = |child_index: usize| {
            let weights = RowMajorMatrix::from_fn(child_class_count, component_count, |value, component| {
                f32::from(initial_patterns[component][child_index] == value as u16) + 1.0 / child_class_count as f32
            });
            weights.normalise_columns()
        };
        Self {
            parent_indices: vec![Vec::new(); patterns.child_count],
            conditional_tables: (0..patterns.child_count).map(create_table).collect(),
            prior: compute_mixture_prior(patterns, &vec![0.0; component_count]),
            child_class_count,
            edge_structure,
            field_width,
        }
    }

    /// Loads a mixture that [`ObservationModel::save_state`] wrote under `prefix`. EM will not change its edges.
    pub fn from_state(
        prefix: &str,
        state_dict: &StateDict,
        child_count: usize,
        child_class_count: usize,
    ) -> Result<Self> {
        let has_valid_probabilities = |tensor: &RowMajorMatrix| tensor.values.iter().all(|&value| value < 1.001);
        let prior = state_dict
            .get_validated(prefix, "prior", &|prior| prior.values.len() > 1 && has_valid_probabilities(prior))?
            .values;
        let adjacency = state_dict.get_with_shape(prefix, "edges", child_count, child_count)?;
        let parent_indices: Vec<Vec<_>> =
            adjacency.iter_rows().map(|row| (0..child_count).filter(|&index| row[index] > 0.0).collect()).collect();
        let load_table = |(child_index, parents): (usize, &Vec<usize>)| {
            let row_count = child_class_count.saturating_pow(parents.len() as u32 + 1);
            state_dict.get_validated(prefix, &format!("child{child_index}"), &|table| {
                table.row_count() == row_count
                    && table.column_count == prior.len() - 1
                    && has_valid_probabilities(table)
            })
        };
        let conditional_tables = parent_indices.iter().enumerate().map(load_table).collect::<Result<_>>()?;
        Ok(Self {
            parent_indices,
            conditional_tables,
            prior,
            child_class_count,
            edge_structure: EdgeStructure::None,
            field_width: 1,
        })
    }

    fn component_count(&self) -> usize {
        self.prior.len() - 1
    }

    /// Returns the first row of a child's table for its parents' values. `get_value` maps a child index to its value.
    fn get_row_offset(&self, child_index: usize, get_value: impl Fn(usize) -> u16) -> usize {
        let parents = self.parent_indices[child_index].iter();
        parents.fold(0, |offset, &parent_index| offset * self.child_class_count + get_value(parent_index) as usize)
            * self.child_class_count
    }

    /// The M step for one child's table.
    ///
    /// `P(value | parents, component)` backs off to `P(value | component)`, which backs off to `P(value)`.
    fn fit_conditional_table(&self, child_index: usize, posteriors: &[PatternPosterior]) -> RowMajorMatrix {
        let class_count = self.child_class_count;
        let component_count = self.component_count();
        let parent_count = self.parent_indices[child_index].len();
        let mut value_frequencies = vec![1.0; class_count];
        let mut naive_counts = RowMajorMatrix::zeros(class_count, component_count);
        let mut table = RowMajorMatrix::zeros(class_count.pow(parent_count as u32 + 1), component_count);
        for PatternPosterior { pattern, count, responsibilities } in posteriors {
            let row_offset = self.get_row_offset(child_index, |parent_index| pattern[parent_index]);
            let value = pattern[child_index] as usize;
            value_frequencies[value] += count;
            for &(state, responsibility) in responsibilities {
                naive_counts.row_mut(value)[state as usize - 1] += count * responsibility;
                table.row_mut(row_offset + value)[state as usize - 1] += count * responsibility;
            }
        }
        normalise_sum(&mut value_frequencies);
        let marginal_table = RowMajorMatrix::from_fn(class_count, component_count, |value, _| value_frequencies[value]);
        let naive_table = smooth_counts(&naive_counts.values, &marginal_table);
        if parent_count == 0 {
            return naive_table;
        }
        for block in table.values.chunks_exact_mut(class_count * component_count) {
            block.copy_from_slice(&smooth_counts(block, &naive_table).values);
        }
        table
    }

    /// Returns each child's parent in the maximum spanning tree, by Prim's algorithm with child 0 as the root.
    fn find_spanning_tree(&self, posteriors: &[PatternPosterior]) -> Vec<Vec<usize>> {
        /// The best edge so far from the tree to a child outside it.
        struct Edge {
            child_index: usize,
            parent_index: usize,
            information: f64,
        }

        let child_count = self.parent_indices.len();
        let mut parent_indices = vec![Vec::new(); child_count];
        let mut edges: Vec<_> = (1..child_count)
            .map(|child_index| Edge { child_index, parent_index: 0, information: f64::NEG_INFINITY })
            .collect();
        let mut last_added_index = 0;
        while !edges.is_empty() {
            for edge in &mut edges {
                let information = self.compute_mutual_information(posteriors, [edge.child_index, last_added_index]);
                if information > edge.information {
                    edge.parent_index = last_added_index;
                    edge.information = information;
                }
            }
            let best_index = (0..edges.len())
                .fold(0, |best, index| if edges[index].information > edges[best].information { index } else { best });
            let edge = edges.remove(best_index);
            parent_indices[edge.child_index] = vec![edge.parent_index];
            last_added_index = edge.child_index;
        }
        parent_indices
    }

    /// Returns the mutual information of two children given the most probable state, times the example count.
    fn compute_mutual_information(&self, posteriors: &[PatternPosterior], child_indices: [usize; 2]) -> f64 {
        let class_count = self.child_class_count;
        // Each row is one state's flattened contingency table.
        let mut counts = RowMajorMatrix::zeros(self.prior.len(), class_count * class_count);
        for PatternPosterior { pattern, count, responsibilities } in posteriors {
            let [a, b] = child_indices.map(|index| pattern[index] as usize);
            let (best_state, _) = responsibilities[0];
            counts.row_mut(best_state as usize)[a * class_count + b] += count;
        }
        let compute_state_information = |counts: &[f32]| {
            let table = RowMajorMatrix { column_count: class_count, values: counts.to_vec() };
            let row_sums: Vec<f32> = table.iter_rows().map(|row| row.iter().sum()).collect();
            sum_x_log_x(counts) + sum_x_log_x(&[row_sums.iter().sum()])
                - sum_x_log_x(&row_sums)
                - sum_x_log_x(&table.sum_columns())
        };
        counts.iter_rows().map(compute_state_information).sum()
    }

    /// Returns each child's upper and left neighbours.
    fn build_grid_edges(&self) -> Vec<Vec<usize>> {
        let get_neighbours = |child_index: usize| {
            let upper = child_index.checked_sub(self.field_width);
            let left = (!child_index.is_multiple_of(self.field_width)).then(|| child_index - 1);
            upper.into_iter().chain(left).collect()
        };
        (0..self.parent_indices.len()).map(get_neighbours).collect()
    }
}

/// Converts `counts` (`[value, component]`, flattened) to `P(value | component)`, shrunk towards `backoff_table`.
fn smooth_counts(counts: &[f32], backoff_table: &RowMajorMatrix) -> RowMajorMatrix {
    let mut table = RowMajorMatrix { column_count: backoff_table.column_count, values: counts.to_vec() };
    add_scaled(&mut table.values, BACKOFF_PSEUDO_COUNT, &backoff_table.values);
    table.normalise_columns()
}

fn sum_x_log_x(counts: &[f32]) -> f64 {
    counts.iter().filter(|&&count| count > 0.0).map(|&count| f64::from(count) * f64::from(count).ln()).sum()
}

impl ObservationModel for TreeAugmentedMixture {
    fn prior(&self) -> &[f32] {
        &self.prior
    }

    fn infer_states(&self, children: &[&Belief], beam_width: f32) -> StatePosterior {
        if let Some(posterior) = infer_blank_state(children) {
            return posterior;
        }
        let mut weights = self.prior[1..].to_vec();
        // Each child's likelihoods are divided by the previous sum of `weights`, which keeps them within range.
        let mut weight_sum = 1.0_f32;
        let mut likelihood = 1.0;
        let mut log_likelihood = 0.0;
        let mut terms = Vec::new();
        for (child_index, (child, table)) in children.iter().zip(&self.conditional_tables).enumerate() {
            let row_offset = self.get_row_offset(child_index, |parent_index| children[parent_index].get_best_class());
            terms.clear();
            terms.extend(
                child
                    .entries
                    .iter()
                    .map(|entry| (entry.likelihood_ratio / weight_sum, table.row(row_offset + entry.class as usize))),
            );
            weight_sum = multiply_by_likelihoods(&mut weights, &terms);
            likelihood *= f64::from(weight_sum);
            if (child_index + 1).is_multiple_of(CHILDREN_PER_LOGARITHM) || child_index + 1 == children.len() {
                log_likelihood += std::mem::replace(&mut likelihood, 1.0).ln() as f32;
            }
        }
        StatePosterior { states: select_components(&weights, beam_width), log_likelihood }
    }

    fn compute_child_weight(&self, state: u32, children: &[&Belief], child_index: usize, entry: &ClassEntry) -> f32 {
        let row_offset = self.get_row_offset(child_index, |parent_index| children[parent_index].get_best_class());
        let row = self.conditional_tables[child_index].row(row_offset + entry.class as usize);
        state.checked_sub(1).map_or(entry.probability, |component| row[component as usize] * entry.likelihood_ratio)
    }

    fn run_em_iteration(&mut self, patterns: &PatternCounts, iteration_index: usize) {
        let posteriors: Vec<_> = patterns
            .iter_training_patterns()
            .map(|(index, count)| PatternPosterior {
                pattern: patterns.get_pattern(index),
                count,
                responsibilities: self.infer_states(&patterns.get_child_beliefs(index), TRAINING_BEAM_WIDTH).states,
            })
            .collect();
        if iteration_index == EDGE_ITERATION_INDEX {
            match self.edge_structure {
                EdgeStructure::None => {}
                EdgeStructure::Learned => self.parent_indices = self.find_spanning_tree(&posteriors),
                EdgeStructure::Grid => self.parent_indices = self.build_grid_edges(),
            }
        }
        let mut component_counts = vec![0.0; self.component_count()];
        for posterior in &posteriors {
            for &(state, responsibility) in &posterior.responsibilities {
                component_counts[state as usize - 1] += posterior.count * responsibility;
            }
        }
        self.conditional_tables =
            (0..patterns.child_count).map(|child_index| self.fit_conditional_table(child_index, &posteriors)).collect();
        self.prior = compute_mixture_prior(patterns, &component_counts);
    }

    fn save_state(&self, prefix: &str, state_dict: &mut StateDict) {
        let child_count = self.parent_indices.len();
        let adjacency = RowMajorMatrix::from_fn(child_count, child_count, |child_index, parent_index| {
            self.parent_indices[child_index].contains(&parent_index).into()
        });
        state_dict.insert_tensor(prefix, "edges", adjacency);
        for (child_index, table) in self.conditional_tables.iter().enumerate() {
            state_dict.insert_tensor(prefix, &format!("child{child_index}"), table.clone());
        }
        state_dict.insert_tensor(prefix, "prior", RowMajorMatrix::from_row(self.prior.clone()));
    }
}
