//! Sparse posterior distributions: the messages that pixels and units send to the level above.

use std::rc::Rc;

/// A sparse distribution as `(state, probability)` pairs, most probable first. Negligible states are omitted.
pub type StateDistribution = Vec<(u32, f32)>;

/// The belief of each unit of one level, in row-major order.
pub type LevelBeliefs = Vec<Rc<Belief>>;

/// The posterior of one class within a [`Belief`].
#[derive(Clone, Copy, Debug)]
pub struct ClassEntry {
    pub class: u16,
    /// `P(class | evidence below the node)`.
    pub probability: f32,
    /// `probability / P(class)`, which is proportional to `P(evidence | class)`.
    pub likelihood_ratio: f32,
}

/// The posterior of one node (a pixel or a unit) over its classes, given the evidence below it.
#[derive(Clone, Debug, Default)]
pub struct Belief {
    /// The classes that were not pruned, most probable first. There is at least one.
    pub entries: Vec<ClassEntry>,
    /// A unit's posterior over composite states. Empty for a pixel.
    pub states: StateDistribution,
    /// The value of an observed pixel. `None` for a masked pixel and for a unit.
    pub pixel_value: Option<u8>,
    /// The key under which the level above may cache results: beliefs of one level with the same id are equal.
    pub cache_id: Option<u16>,
}

impl Belief {
    /// A belief that gives probability 1 to `class`.
    pub fn from_class(class: u16, likelihood_ratio: f32) -> Self {
        Self { entries: vec![ClassEntry { class, probability: 1.0, likelihood_ratio }], ..Self::default() }
    }

    /// A pixel's belief: class 1 is foreground, with probability `pixel_value / 255`, or 0.5 if the pixel is masked.
    pub fn from_pixel(pixel_value: Option<u8>) -> Self {
        let intensity = pixel_value.map_or(0.5, |value| f32::from(value) / 255.0);
        let (foreground, background) = ((1, intensity), (0, 1.0 - intensity));
        let classes = if intensity > 0.5 { [foreground, background] } else { [background, foreground] };
        let entries = classes
            .into_iter()
            .filter(|&(_, probability)| probability > 0.0)
            .map(|(class, probability)| ClassEntry { class, probability, likelihood_ratio: 2.0 * probability })
            .collect();
        // Patterns with intermediate grey values rarely recur, so they are not cached.
        let cache_id = pixel_value.filter(|value| [0, u8::MAX].contains(value)).map(u16::from);
        Self { entries, states: Vec::new(), pixel_value, cache_id }
    }

    /// Returns the 256 beliefs of an observed pixel, indexed by its value.
    pub fn create_pixel_beliefs() -> Vec<Self> {
        (0..=u8::MAX).map(|value| Self::from_pixel(Some(value))).collect()
    }

    /// Returns the most probable class.
    pub fn get_best_class(&self) -> u16 {
        self.entries[0].class
    }

    /// Returns the probability of `class`, or 0 if it was pruned.
    pub fn get_probability(&self, class: u16) -> f32 {
        self.entries.iter().find(|entry| entry.class == class).map_or(0.0, |entry| entry.probability)
    }
}

/// Scales non-negative weights to sum to 1 and sorts them in descending order. Ties are ordered by state.
pub fn normalise_and_sort(mut states: StateDistribution) -> StateDistribution {
    let total: f32 = states.iter().map(|(_, weight)| weight).sum();
    let total = if total > f32::MIN_POSITIVE { total } else { f32::MIN_POSITIVE };
    sort_as_integers(
        &mut states,
        |(state, weight)| [!(weight / total).to_bits(), state],
        |[inverted_bits, state]| (state, f32::from_bits(!inverted_bits)),
    );
    states
}

/// Sums the weights of repeated states, then applies [`normalise_and_sort`].
pub fn merge_duplicate_states(mut states: StateDistribution) -> StateDistribution {
    sort_as_integers(
        &mut states,
        |(state, weight)| [state, weight.to_bits()],
        |[state, bits]| (state, f32::from_bits(bits)),
    );
    states.dedup_by(|(state, weight), (kept_state, kept_weight)| {
        let is_duplicate = state == kept_state;
        *kept_weight += if is_duplicate { *weight } else { 0.0 };
        is_duplicate
    });
    normalise_and_sort(states)
}

/// Encodes each pair as the `[high, low]` halves of a `u64`, sorts the integers and decodes them.
///
/// This is faster than a float comparator. The bits of non-negative floats have the same order as their values.
fn sort_as_integers(
    states: &mut StateDistribution,
    encode: impl Fn((u32, f32)) -> [u32; 2],
    decode: impl Fn([u32; 2]) -> (u32, f32),
) {
    let pack_halves = |[high, low]: [u32; 2]| u64::from(high) << 32 | u64::from(low);
    let mut keys = Vec::from_iter(states.iter().map(|&pair| pack_halves(encode(pair))));
    keys.sort_unstable();
    for (pair, key) in states.iter_mut().zip(keys) {
        *pair = decode([(key >> 32) as u32, key as u32]);
    }
}
