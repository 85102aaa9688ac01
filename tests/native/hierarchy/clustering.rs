use coherence_playground::{
    hierarchy::{
        ClusteringConfig, ClusteringInitialisation, SoftKMeans, SpectralEmbedding, StateClustering, StateSequences,
    },
    math::{
        linalg::compute_eigendecomposition,
        random::{Rng, sample_index, sample_normal},
        vectors::{RowMajorMatrix, compute_dot_product, find_max_index, normalise_l2},
    },
};
use ndarray::{Array2, Axis, s};

use super::{assert_close_f32, normalise_rows};
use crate::support::create_test_rng;

/// Samples one sequence whose cluster is resampled every `mean_dwell_time` steps on average.
///
/// Cluster c consists of the `cluster_size` states from `1 + c * cluster_size`.
fn sample_walk(cluster_count: usize, cluster_size: usize, mean_dwell_time: usize, rng: &mut Rng) -> StateSequences {
    let mut sequences = StateSequences::default();
    let mut cluster_index = 0;
    for _ in 0..150 * cluster_count * cluster_size {
        if sample_index(rng, mean_dwell_time) == 0 {
            cluster_index = sample_index(rng, cluster_count);
        }
        // Two nested draws make the later states of a cluster rare.
        let candidate_count = 1 + sample_index(rng, cluster_size);
        sequences.push_state((1 + cluster_index * cluster_size + sample_index(rng, candidate_count)) as u32);
    }
    sequences.end_sequence();
    sequences
}

/// Asserts that, from `first_row` on, two rows have the same largest column exactly if they are in the same block of
/// `cluster_size` rows.
fn assert_recovers_clusters(weights: &RowMajorMatrix, first_row: usize, cluster_size: usize) {
    let classes = Vec::from_iter(weights.iter_rows().skip(first_row).map(find_max_index));
    for (a, b) in (0..classes.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        assert_eq!(classes[a] == classes[b], a / cluster_size == b / cluster_size, "{classes:?}");
    }
}

#[test]
fn subspace_iteration_spans_leading_eigenvectors() {
    let (cluster_count, cluster_size) = (4, 6);
    let mut rng = create_test_rng(1);
    let sequences = sample_walk(cluster_count, cluster_size, 5, &mut rng);
    let state_count = 1 + cluster_count * cluster_size;
    let mut adjacency = Array2::<f64>::zeros((state_count, state_count));
    for pair in sequences.states().windows(2).filter(|pair| pair[0] != pair[1]) {
        adjacency[[pair[0] as usize, pair[1] as usize]] += 1.0;
        adjacency[[pair[1] as usize, pair[0] as usize]] += 1.0;
    }
    let degrees = adjacency.sum_axis(Axis(0));
    let mut sorted_degrees = degrees.to_vec().split_off(1);
    sorted_degrees.sort_by(f64::total_cmp);
    let scales = degrees.mapv(|degree| (degree + 0.1 * sorted_degrees[sorted_degrees.len() / 2]).powf(-0.5));
    let affinities = Array2::from_shape_fn(adjacency.dim(), |(a, b)| adjacency[[a, b]] * scales[a] * scales[b]);
    let (_, exact_eigenvectors) = compute_eigendecomposition(affinities.view());

    let mut embedding = SpectralEmbedding::new(&sequences, state_count, cluster_count, &mut rng);
    embedding.run_step();
    // Dot products between rows do not depend on which basis spans the subspace.
    let actual = RowMajorMatrix::from_fn(state_count, state_count, |a, b| {
        compute_dot_product(embedding.eigenvectors.row(a), embedding.eigenvectors.row(b))
    });
    let leading = exact_eigenvectors.slice(s![.., ..cluster_count]);
    let expected = RowMajorMatrix::from_fn(state_count, state_count, |a, b| leading.row(a).dot(&leading.row(b)) as f32);
    assert_close_f32(&actual.values, &expected.values, 1e-4);
    assert_eq!(embedding.compute_embeddings().row(0), [0.0; 4]);
}

#[test]
fn soft_k_means_matches_formula_and_recovers_planted_directions() {
    let mut rng = create_test_rng(2);
    let mut points = RowMajorMatrix::from_fn(40, 5, |point, axis| {
        f32::from(point / 10 == axis) + 0.1 * sample_normal(&mut rng) as f32
    });
    points.iter_rows_mut().for_each(normalise_l2);

    // With more centroids than clusters, some responsibilities are far from both 0 and 1.
    let mut k_means = SoftKMeans::new(points.clone(), 9, &mut rng);
    let expected_responsibilities = normalise_rows(RowMajorMatrix::from_fn(40, 9, |point, centroid| {
        (30.0 * compute_dot_product(points.row(point), k_means.centroids.row(centroid))).exp()
    }));
    let mut expected_centroids = RowMajorMatrix::from_fn(9, 5, |centroid, axis| {
        compute_dot_product(expected_responsibilities.to_transposed().row(centroid), points.to_transposed().row(axis))
    });
    expected_centroids.iter_rows_mut().for_each(normalise_l2);
    k_means.run_iteration();
    assert!(expected_responsibilities.values.iter().any(|value| (0.2..0.8).contains(value)));
    assert_close_f32(&k_means.responsibilities.values, &expected_responsibilities.values, 1e-4);
    assert_close_f32(&k_means.centroids.values, &expected_centroids.values, 1e-4);

    let mut k_means = SoftKMeans::new(points, 4, &mut rng);
    (0..6).for_each(|_| k_means.run_iteration());
    assert_recovers_clusters(&k_means.responsibilities, 0, 10);
}

/// Runs a clustering to completion and returns its expected counts `[state, class]`.
fn run_clustering(
    sequences: StateSequences,
    state_count: usize,
    class_count: usize,
    has_dense_transitions: bool,
    seed: u32,
) -> RowMajorMatrix {
    let config = ClusteringConfig {
        class_count,
        initialisation: ClusteringInitialisation::Spectral,
        kappa: 1.0,
        has_dense_transitions,
        em_iteration_count: 10,
    };
    let mut clustering = StateClustering::new(config, sequences, state_count, create_test_rng(seed));
    (0..config.count_steps()).filter_map(|_| clustering.run_step()).last().unwrap()
}

#[test]
fn recovers_planted_clusters() {
    for seed in 1..=6 {
        let joint_counts =
            run_clustering(sample_walk(5, 4, 20, &mut create_test_rng(seed)), 21, 5, seed % 2 == 0, seed);
        assert_recovers_clusters(&joint_counts, 1, 4);
    }
}

#[test]
fn counts_stay_positive_and_finite_with_minimal_data() {
    for sequence in [&[][..], &[1], &[2, 2, 2], &[1, 2]] {
        for has_dense_transitions in [true, false] {
            let joint_counts = run_clustering(StateSequences::from_sequence(sequence), 4, 3, has_dense_transitions, 1);
            assert!(joint_counts.values.iter().all(|&count| count > 0.0));
            assert_close_f32(&[joint_counts.values.iter().sum()], &[sequence.len() as f32], 1e-3);
        }
    }
}
