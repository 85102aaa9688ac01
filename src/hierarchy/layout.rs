//! The receptive field of each unit of a level, and which units share a subnet.

/// Which units of a level share their parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WeightTying {
    /// One subnet for all units.
    Tied,
    /// Five subnets, as in the paper: one for the centre and four for the regions around it.
    Regions,
    /// One subnet per unit.
    Untied,
}

/// The geometry of a level, which is that of a strided convolution with blank padding on the right and bottom.
///
/// Sizes are `[columns, rows]`. Units and children are indexed in row-major order.
///
/// ```
/// use coherence_playground::hierarchy::{LevelLayout, WeightTying};
///
/// let layout = LevelLayout { input_size: [4, 2], field_size: [2, 2], stride: [2, 2], tying: WeightTying::Tied };
/// assert_eq!(layout.get_grid_size(), [2, 1]);
/// assert_eq!(layout.get_child_indices(1), [2, 3, 6, 7]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct LevelLayout {
    /// The size of the frame, or of the grid of the level below.
    pub input_size: [usize; 2],
    /// The size of one unit's receptive field.
    pub field_size: [usize; 2],
    pub stride: [usize; 2],
    pub tying: WeightTying,
}

impl LevelLayout {
    /// Returns the `[columns, rows]` of units that cover the input.
    pub fn get_grid_size(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.input_size[axis].saturating_sub(self.field_size[axis]).div_ceil(self.stride[axis]) + 1)
    }

    /// Returns the number of positions in the grid.
    pub fn count_units(&self) -> usize {
        self.get_grid_size().iter().product()
    }

    /// Returns the number of children in one receptive field.
    pub fn count_children_per_unit(&self) -> usize {
        self.field_size[0] * self.field_size[1]
    }

    /// Returns the `[column, row]` of the unit's top left child.
    pub fn get_first_child_position(&self, unit_index: usize) -> [usize; 2] {
        let [column_count, _] = self.get_grid_size();
        [unit_index % column_count * self.stride[0], unit_index / column_count * self.stride[1]]
    }

    /// Returns the input index of each of the unit's children. Padding has the index after the last input.
    pub fn get_child_indices(&self, unit_index: usize) -> Vec<usize> {
        let [left, top] = self.get_first_child_position(unit_index);
        let [width, height] = self.input_size;
        (0..self.count_children_per_unit())
            .map(|offset| (left + offset % self.field_size[0], top + offset / self.field_size[0]))
            .map(|(x, y)| if x < width && y < height { y * width + x } else { width * height })
            .collect()
    }

    /// Returns the number of independent parameter sets.
    pub fn count_subnets(&self) -> usize {
        match self.tying {
            WeightTying::Tied => 1,
            WeightTying::Regions => 5,
            WeightTying::Untied => self.count_units(),
        }
    }

    /// Returns the index of the subnet that the unit uses.
    pub fn get_subnet_index(&self, unit_index: usize) -> usize {
        let [column_count, row_count] = self.get_grid_size().map(|size| size as isize);
        // The offset from the grid's centre, doubled so that it is an integer.
        let x = 2 * (unit_index as isize % column_count) + 1 - column_count;
        let y = 2 * (unit_index as isize / column_count) + 1 - row_count;
        match self.tying {
            WeightTying::Tied => 0,
            WeightTying::Untied => unit_index,
            WeightTying::Regions if 3 * x.abs() < column_count && 3 * y.abs() < row_count => 0,
            WeightTying::Regions if x > 0 && y >= 0 => 1,
            WeightTying::Regions if x <= 0 && y > 0 => 2,
            WeightTying::Regions if x < 0 => 3,
            WeightTying::Regions => 4,
        }
    }
}
