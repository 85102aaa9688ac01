//! Stable sorts that share one compiled instance.
//!
//! The standard library's are compiled anew for each comparison, which adds 5 KB or more of wasm at each call site.

use std::cmp::Ordering;

/// Sorts through a permutation of indices. It is for calls whose speed does not matter.
pub trait IndirectSort<T> {
    /// Equivalent to [`slice::sort_by`].
    fn indirect_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// Equivalent to [`slice::sort_by_key`].
    fn indirect_sort_by_key<Key: Ord>(&mut self, get_key: impl Fn(&T) -> Key) {
        self.indirect_sort_by(|a, b| get_key(a).cmp(&get_key(b)));
    }
}

impl<T: Clone> IndirectSort<T> for [T] {
    fn indirect_sort_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let items = self.to_vec();
        for (item, index) in self.iter_mut().zip(argsort(items.len(), &|a, b| compare(&items[a], &items[b]))) {
            item.clone_from(&items[index]);
        }
    }
}

/// Returns `0..length` in the stable order of `compare`.
#[inline(never)]
pub fn argsort(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..length);
    indices.sort_by(|&a, &b| compare(a, b));
    indices
}
