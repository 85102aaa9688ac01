//! Dean's (2006) hierarchy of subnets, which learns invariances from the prior that causes persist over time.
//!
//! A [`Hierarchy`] is a stack of unsupervised [`Level`]s under a supervised [`NaiveBayesClassifier`]. It is configured
//! by a [`HierarchyConfig`] and trained level by level. [`BeliefPropagation`] runs inference.
//!
//! | Term | Meaning |
//! | --- | --- |
//! | Unit | One position in a level's grid |
//! | Child | A pixel, or a unit of the level below, inside a unit's receptive field |
//! | [`Subnet`] | The parameters that a unit applies to its children. Tied units share one subnet |
//! | Pattern | One discrete value for each child of a unit |
//! | Atomic state | The latent state that explains one frame's pattern |
//! | Composite state | A string of recent atomic states |
//! | Class | A cluster of composite states, and the value that a unit passes to the level above |
//! | Blank | Pattern 0, state 0 and class 0: the receptive field is empty |
//!
//! A subnet has the three stages of the paper's Figure 4b:
//!
//! 1. An [`observation::ObservationModel`] infers the atomic state from the children's beliefs.
//! 2. A [`SuffixAutomaton`] extends it to a composite state, which keeps as much history as improves prediction.
//! 3. [`StateClustering`] assigns composite states that follow one another to the same class.
//!
//! # Example
//!
//! Cluster the states of a sequence that stays within `{1, 2}` or within `{3, 4}` for long periods:
//!
//! ```
//! use coherence_playground::{
//!     hierarchy::{ClusteringConfig, ClusteringInitialisation, StateClustering, StateSequences},
//!     math::{
//!         random::{Purpose, create_rng},
//!         vectors::find_max_index,
//!     },
//! };
//!
//! let sequence = [[1, 2].repeat(20), [3, 4].repeat(20)].concat().repeat(5);
//! let config = ClusteringConfig {
//!     class_count: 2,
//!     initialisation: ClusteringInitialisation::Spectral,
//!     kappa: 1.0,
//!     has_dense_transitions: false,
//!     em_iteration_count: 5,
//! };
//! let rng = create_rng(1, Purpose::Weights, 0);
//! let mut clustering = StateClustering::new(config, StateSequences::from_sequence(&sequence), 5, rng);
//! let counts = (0..config.count_steps()).filter_map(|_| clustering.run_step()).last().unwrap();
//!
//! let [a, b, c, d] = [1, 2, 3, 4].map(|state| find_max_index(counts.row(state)));
//! assert!(a == b && c == d && a != c);
//! ```

mod belief;
mod belief_propagation;
mod classifier;
mod clustering;
mod config;
mod hmm;
mod k_means;
mod layout;
mod level;
pub mod observation;
pub mod sampling;
mod spectral;
mod state_dict;
mod state_sequences;
mod subnet;
mod subnet_trainer;
mod suffix_tree;
mod symbol_level;
mod training;

pub use belief::{Belief, ClassEntry, LevelBeliefs, StateDistribution};
pub use belief_propagation::BeliefPropagation;
pub use classifier::NaiveBayesClassifier;
pub use clustering::{ClusteringConfig, ClusteringInitialisation, StateClustering};
pub use config::{HierarchyConfig, LevelConfig, MarkovOrder, PruningConfig};
pub use hmm::{Hmm, Transitions};
pub use k_means::SoftKMeans;
pub use layout::{LevelLayout, WeightTying};
pub use level::Level;
pub use spectral::SpectralEmbedding;
pub use state_dict::StateDict;
pub use state_sequences::StateSequences;
pub use subnet::Subnet;
pub use suffix_tree::{ContextCounter, SuffixAutomaton};
pub use symbol_level::SymbolLevel;
pub use training::{Hierarchy, StageProgress};
