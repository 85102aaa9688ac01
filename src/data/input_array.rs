//! A user's array, of any supported element type and any memory layout.

use ndarray::{Array, ArrayView, ArrayView2, CowArray, Dimension, IxDyn};

/// An array that is borrowed or owned. `From` converts any `Array`, `&Array` or `ArrayView` of these element types.
#[derive(Clone, Debug, PartialEq)]
pub enum InputArray<'a> {
    U8(CowArray<'a, u8, IxDyn>),
    F32(CowArray<'a, f32, IxDyn>),
    F64(CowArray<'a, f64, IxDyn>),
}

/// A view of an [`InputArray`] with two axes.
#[derive(Clone, Copy, Debug)]
pub enum InputMatrix<'a> {
    U8(ArrayView2<'a, u8>),
    F32(ArrayView2<'a, f32>),
    F64(ArrayView2<'a, f64>),
}

macro_rules! implement_conversions {
    ($($variant:ident($element:ty)),*) => {$(
        impl<D: Dimension> From<Array<$element, D>> for InputArray<'_> {
            fn from(array: Array<$element, D>) -> Self {
                Self::$variant(array.into_dyn().into())
            }
        }

        impl<'a, D: Dimension> From<ArrayView<'a, $element, D>> for InputArray<'a> {
            fn from(view: ArrayView<'a, $element, D>) -> Self {
                Self::$variant(view.into_dyn().into())
            }
        }

        impl<'a, D: Dimension> From<&'a Array<$element, D>> for InputArray<'a> {
            fn from(array: &'a Array<$element, D>) -> Self {
                array.view().into()
            }
        }
    )*};
}

implement_conversions!(U8(u8), F32(f32), F64(f64));

impl InputArray<'_> {
    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        match self {
            Self::U8(array) => array.shape(),
            Self::F32(array) => array.shape(),
            Self::F64(array) => array.shape(),
        }
    }

    /// Returns `None` unless the array has two axes.
    pub fn as_matrix(&self) -> Option<InputMatrix<'_>> {
        match self {
            Self::U8(array) => array.view().into_dimensionality().map(InputMatrix::U8).ok(),
            Self::F32(array) => array.view().into_dimensionality().map(InputMatrix::F32).ok(),
            Self::F64(array) => array.view().into_dimensionality().map(InputMatrix::F64).ok(),
        }
    }
}

impl InputMatrix<'_> {
    /// The numbers of rows and of columns.
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::U8(matrix) => matrix.dim(),
            Self::F32(matrix) => matrix.dim(),
            Self::F64(matrix) => matrix.dim(),
        }
    }

    /// Panics if an index is out of bounds.
    #[inline]
    pub fn get_value(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::U8(matrix) => matrix[[row, column]].into(),
            Self::F32(matrix) => matrix[[row, column]].into(),
            Self::F64(matrix) => matrix[[row, column]],
        }
    }

    /// Iterates over the values of one row.
    pub fn iter_row(&self, row: usize) -> impl Iterator<Item = f64> {
        (0..self.dim().1).map(move |column| self.get_value(row, column))
    }
}
