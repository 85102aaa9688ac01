//! Clusters states into temporally persistent classes: spectral initialisation, then EM under the inertial prior.

use rand::RngExt;

use super::{Hmm, SoftKMeans, SpectralEmbedding, StateSequences, Transitions, hmm::COUNT_FLOOR};
use crate::math::{random::Rng, vectors::RowMajorMatrix};

const SPECTRAL_STEP_COUNT: usize = 8;
const K_MEANS_STEP_COUNT: usize = 6;
/// The fraction of each state's count that is spread uniformly over the classes, so that EM can reassign the state.
const INITIAL_SMOOTHING: f32 = 0.1;
/// Random initialisation scales each `[state, class]` count by a factor within this distance of 1.
const INITIAL_NOISE: f32 = 0.3;

/// How the emission probabilities are initialised for EM.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClusteringInitialisation {
    /// [`SoftKMeans`] on a [`SpectralEmbedding`] of the transition graph.
    Spectral,
    /// The state frequencies, with independent noise for each class.
    Random,
}

/// The hyperparameters of a [`StateClustering`].
#[derive(Clone, Copy, Debug)]
pub struct ClusteringConfig {
    /// Number of classes, excluding blank.
    pub class_count: usize,
    pub initialisation: ClusteringInitialisation,
    /// The weight of the inertial prior relative to that of the data.
    pub kappa: f64,
    /// Selects [`Transitions::Dense`] if true and [`Transitions::Sticky`] if false.
    pub has_dense_transitions: bool,
    pub em_iteration_count: usize,
}

impl ClusteringConfig {
    /// Returns the number of calls to [`StateClustering::run_step`] before the first EM iteration.
    pub fn count_initialisation_steps(&self) -> usize {
        match self.initialisation {
            ClusteringInitialisation::Spectral => SPECTRAL_STEP_COUNT + K_MEANS_STEP_COUNT,
            ClusteringInitialisation::Random => 0,
        }
    }

    /// Returns the number of calls to [`StateClustering::run_step`] that complete the clustering.
    pub fn count_steps(&self) -> usize {
        self.count_initialisation_steps() + self.em_iteration_count
    }
}

enum Phase {
    Embedding(SpectralEmbedding),
    KMeans(SoftKMeans),
    Em(Hmm),
}

/// Incrementally fits an [`Hmm`] whose hidden classes emit the states in the training sequences.
pub struct StateClustering {
    config: ClusteringConfig,
    sequences: StateSequences,
    /// The number of occurrences of each state in `sequences`.
    state_counts: Vec<f32>,
    rng: Rng,
    phase: Phase,
    step_count: usize,
}

impl StateClustering {
    /// `sequences` hold states in `0..state_count`. The class count is capped at the number of states that occur.
    pub fn new(mut config: ClusteringConfig, sequences: StateSequences, state_count: usize, mut rng: Rng) -> Self {
        let state_counts = sequences.count_occurrences(state_count);
        let observed_state_count = state_counts.iter().filter(|&&count| count > 0.0).count();
        config.class_count = config.class_count.min(observed_state_count).max(1);
        let phase = match config.initialisation {
            ClusteringInitialisation::Spectral => {
                Phase::Embedding(SpectralEmbedding::new(&sequences, state_count, config.class_count, &mut rng))
            }
            ClusteringInitialisation::Random => {
                let joint_counts = RowMajorMatrix::from_fn(state_count, config.class_count, |state, _| {
                    COUNT_FLOOR + state_counts[state] * (1.0 + rng.random_range(-INITIAL_NOISE..INITIAL_NOISE))
                });
                Phase::Em(create_initial_hmm(&config, joint_counts))
            }
        };
        Self { config, sequences, state_counts, rng, phase, step_count: 0 }
    }

    /// Runs one step of the current phase.
    ///
    /// Returns the expected counts `[state, class]`, or `None` while the spectral embedding is being computed.
    pub fn run_step(&mut self) -> Option<RowMajorMatrix> {
        self.step_count += 1;
        match &mut self.phase {
            Phase::Embedding(embedding) => {
                embedding.run_step();
                if self.step_count == SPECTRAL_STEP_COUNT {
                    let points = embedding.compute_embeddings();
                    self.phase = Phase::KMeans(SoftKMeans::new(points, self.config.class_count, &mut self.rng));
                }
                None
            }
            Phase::KMeans(k_means) => {
                k_means.run_iteration();
                let uniform_weight = INITIAL_SMOOTHING / self.config.class_count as f32;
                let mut joint_counts = k_means.responsibilities.clone();
                for (row, state_count) in joint_counts.iter_rows_mut().zip(&self.state_counts) {
                    for value in row {
                        *value = COUNT_FLOOR + state_count * ((1.0 - INITIAL_SMOOTHING) * *value + uniform_weight);
                    }
                }
                if self.step_count == self.config.count_initialisation_steps() {
                    self.phase = Phase::Em(create_initial_hmm(&self.config, joint_counts.clone()));
                }
                Some(joint_counts)
            }
            Phase::Em(hmm) => Some(hmm.run_em_iteration(&self.sequences, self.config.kappa)),
        }
    }

    /// Runs the remaining initialisation steps and returns the model that EM would start from.
    pub fn into_initial_hmm(mut self) -> Hmm {
        loop {
            if let Phase::Em(hmm) = self.phase {
                return hmm;
            }
            self.run_step();
        }
    }

    /// The current model, or `None` during initialisation.
    pub fn hmm(&self) -> Option<&Hmm> {
        if let Phase::Em(hmm) = &self.phase { Some(hmm) } else { None }
    }

    /// Returns a phrase for display that completes "The subnet is …".
    pub fn describe_next_step(&self) -> &'static str {
        match self.phase {
            Phase::Embedding(_) => "finding the eigenvectors of its transitions",
            Phase::KMeans(_) => "clustering its states by soft k-means",
            Phase::Em(_) => "refining its classes by EM",
        }
    }

    /// The training sequences.
    pub fn sequences(&self) -> &StateSequences {
        &self.sequences
    }
}

/// Creates a model whose emissions are `joint_counts` (`[state, class]`), normalised per class.
///
/// Its transitions are the estimate that the inertial prior gives for uniform transition counts.
fn create_initial_hmm(config: &ClusteringConfig, joint_counts: RowMajorMatrix) -> Hmm {
    let class_count = config.class_count;
    let kappa = config.kappa as f32;
    let uniform_probability = 1.0 / class_count as f32;
    let stay_probability = (uniform_probability + kappa) / (1.0 + kappa);
    let switch_probability = uniform_probability / (1.0 + kappa);
    let transitions = if config.has_dense_transitions {
        Transitions::Dense(RowMajorMatrix::from_fn(class_count, class_count, |from, to| {
            if from == to { stay_probability } else { switch_probability }
        }))
    } else {
        Transitions::Sticky(stay_probability.min(0.999))
    };
    Hmm {
        initial_probabilities: vec![uniform_probability; class_count],
        transitions,
        emission_probabilities: joint_counts.normalise_columns(),
    }
}
