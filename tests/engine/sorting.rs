//! The indirect sorts against the standard library's.

use coherence_playground::math::{
    random::{Purpose, create_rng, sample_index},
    sorting::IndirectSort,
};

#[test]
fn indirect_sort_is_stable() {
    let rng = &mut create_rng(1, Purpose::Sample, 0);
    for length in 0..100 {
        let mut expected = Vec::from_iter((0..length).map(|index| (sample_index(rng, 5), index)));
        let mut actual = expected.clone();
        expected.sort_by_key(|&(key, _)| key);
        actual.indirect_sort_by_key(|&(key, _)| key);
        assert_eq!(actual, expected);
    }
}
