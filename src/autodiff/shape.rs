//! Tensor shapes and NumPy's broadcasting rule.

/// The length of each axis of a row-major tensor. A scalar's is empty.
pub type Shape = Vec<usize>;

/// The limit on the elements of one tensor: 1 GiB of f32.
pub const MAX_ELEMENT_COUNT: usize = 1 << 28;

/// Returns the shape of an elementwise function of two tensors, or `None` if they do not broadcast.
pub fn broadcast_shapes(left: &[usize], right: &[usize]) -> Option<Shape> {
    let (longer, shorter) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    let mut shape = longer.to_vec();
    for (length, &other_length) in shape.iter_mut().rev().zip(shorter.iter().rev()) {
        if *length == 1 {
            *length = other_length;
        } else if other_length != 1 && other_length != *length {
            return None;
        }
    }
    Some(shape)
}

/// Views `shape` as `[outer, shape[axis], inner]`, by merging the axes before `axis` and those after it.
pub fn split_at_axis(shape: &[usize], axis: usize) -> [usize; 3] {
    [shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()]
}

/// The product of the lengths, saturating at `usize::MAX`.
pub fn count_elements(shape: &[usize]) -> usize {
    shape.iter().fold(1, |product, &length| product.saturating_mul(length))
}
