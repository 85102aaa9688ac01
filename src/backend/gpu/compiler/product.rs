//! Generates the kernel of a [`Product`]. A thread keeps a tile of the result in registers, and adjacent threads read
//! adjacent or equal addresses, so there are no barriers. If there are few tiles, threads also divide the inner axis
//! into slices, whose partial sums a reduction then adds.

use super::{
    Compiler, StageSize,
    layouts::{Axis, Epilogue, MatrixLayout, Position, Product},
    reduction::ReductionInput,
    shader::{AccessWidth, Region, ShaderBuilder, extract_coordinate},
};
use crate::autodiff::Reduction;

/// `[rows, columns]`. The first that leaves over half of [`TARGET_THREAD_COUNT`] is used, or else the last.
const TILE_SHAPES: [[usize; 2]; 3] = [[8, 8], [8, 4], [4, 4]];
/// Enough threads to occupy a mid-range GPU.
const TARGET_THREAD_COUNT: usize = 1 << 15;
/// Up to this many multiply-adds, a thread computes one value, which compiles fastest.
const MAX_UNTILED_MULTIPLY_ADD_COUNT: usize = 1 << 17;
const MIN_SLICE_LENGTH: usize = 32;
/// Limits the duration of a thread, and the rounding error of its sums.
const MAX_SLICE_LENGTH: usize = 1 << 13;
/// Added to the row of a position to move it out of bounds.
const OUTSIDE_ROW: u32 = 1 << 30;

/// How a product is divided among threads.
#[derive(Clone, Copy)]
struct Tiling {
    /// `[rows, columns]`.
    tile_shape: [usize; 2],
    /// `[batch, slice, tile row, tile column]`.
    thread_shape: [usize; 4],
    /// A multiple of 4.
    slice_length: usize,
}

impl Tiling {
    fn select(Product { left, result, .. }: &Product) -> Self {
        let sizes = [&result.batch, &result.rows, &result.columns, &left.columns].map(Axis::count_indices);
        if sizes.into_iter().fold(1, usize::saturating_mul) <= MAX_UNTILED_MULTIPLY_ADD_COUNT {
            return Self::new(sizes, [1, 1]);
        }
        let tilings = TILE_SHAPES.map(|tile_shape| Self::new(sizes, tile_shape));
        tilings.into_iter().find(|tiling| 2 * tiling.count_threads() > TARGET_THREAD_COUNT).unwrap_or(tilings[2])
    }

    fn new([batch_size, row_count, column_count, inner_size]: [usize; 4], max_tile_shape: [usize; 2]) -> Self {
        let tile_shape @ [height, width] = [max_tile_shape[0].min(row_count), max_tile_shape[1].min(column_count)];
        let (tile_row_count, tile_column_count) = (row_count.div_ceil(height), column_count.div_ceil(width));
        // A slice is long enough for its multiply-adds to outweigh storing and adding its partial sums.
        let max_slice_count = inner_size / MIN_SLICE_LENGTH.max(2 * height * width);
        let slice_count = (TARGET_THREAD_COUNT / (batch_size * tile_row_count * tile_column_count)).max(1);
        let slice_count = if max_slice_count < 4 { 1 } else { slice_count.min(max_slice_count) };
        let slice_length = inner_size.div_ceil(slice_count).next_multiple_of(4).min(MAX_SLICE_LENGTH);
        let thread_shape = [batch_size, inner_size.div_ceil(slice_length), tile_row_count, tile_column_count];
        Self { tile_shape, thread_shape, slice_length }
    }

    fn count_threads(self) -> usize {
        self.thread_shape.iter().product()
    }
}

impl Compiler {
    pub(super) fn add_product(&mut self, product: &Product) {
        let tiling = Tiling::select(product);
        let slice_count = tiling.thread_shape[1];
        if slice_count == 1 {
            return self.add_product_stage(product, tiling, product.epilogue, product.result.region);
        }
        let partial_sums = self.allocate_workspace(slice_count * product.result_length);
        self.add_product_stage(product, tiling, Epilogue::None, partial_sums);
        let (input, shape) = (ReductionInput::Stored(partial_sums), [1, slice_count, product.result_length]);
        self.add_reduction(&input, Reduction::Sum, shape, product.epilogue, product.result.region);
    }

    /// Stores the results of `epilogue` in `output`, as `[slice, value of the result]`.
    fn add_product_stage(&mut self, product: &Product, tiling: Tiling, epilogue: Epilogue, output: Region) {
        let [height, width] = tiling.tile_shape;
        let is_vectorised = width.is_multiple_of(4)
            && product.result.columns.is_vectorisable()
            && output.is_aligned()
            && epilogue.is_aligned();
        let kernel = ProductKernel { product, tiling, is_vectorised };
        let access_count = (height + width) * tiling.slice_length + height * width;
        let accesses_per_thread = access_count / AccessWidth::select(is_vectorised) as usize;
        let size = StageSize { thread_count: tiling.count_threads(), accesses_per_thread };
        let generate_thread = |shader: &mut ShaderBuilder| {
            kernel.generate_sums(shader) + &kernel.generate_stores(shader, epilogue, output)
        };
        match is_vectorised {
            true => self.add_unfused_stage(ShaderBuilder::new_vectorised(), size, generate_thread),
            false => self.add_stage(size, generate_thread),
        }
    }
}

struct ProductKernel<'a> {
    product: &'a Product,
    tiling: Tiling,
    is_vectorised: bool,
}

impl ProductKernel<'_> {
    /// Returns statements that compute `sum{row}_{column}` for each element of the thread's tile.
    fn generate_sums(&self, shader: &mut ShaderBuilder) -> String {
        let Product { left, right, result, .. } = self.product;
        let Tiling { tile_shape: [height, width], thread_shape, slice_length } = self.tiling;
        let has_ones_row = result.rows.count_indices() > left.rows.count_indices();
        let left = Factor::new("left", left, [&left.rows, &left.columns], height, self.is_vectorised, has_ones_row);
        let right = Factor::new("right", right, [&right.columns, &right.rows], width, self.is_vectorised, false);
        let step = left.load_shape[1].max(right.load_shape[1]);
        let inner_size = left.inner_axis.count_indices();

        let [batch, slice, tile_row, tile_column] = [0, 1, 2, 3].map(|i| extract_coordinate("index", &thread_shape, i));
        let mut source = format!(
            "let batch = {batch};\nlet slice = {slice};\nlet row = {tile_row} * {height};\nlet column = {tile_column} * {width};\n"
        );
        source += &left.generate_outer_positions(shader, "row");
        source += &right.generate_outer_positions(shader, "column");
        source.extend(iter_grid([height, width]).map(|[row, column]| format!("var sum{row}_{column} = 0.0;\n")));
        source += &format!(
            "let end = min((slice + 1) * {slice_length}, {inner_size});
for (var inner = slice * {slice_length}; inner < end; inner += {step}) {{\n"
        );
        source += &(left.generate_inner_positions(step) + &right.generate_inner_positions(step));
        if right.load_shape[1] == step && right.layout.bounds != [1, 1] {
            // The weights of this step are all outside the convolution's kernel.
            source += &format!("if !{} {{ continue; }}\n", test_bounds(right.layout, "(right_base + right_inner0)"));
        }
        source += &(left.generate_loads(shader, step) + &right.generate_loads(shader, step));
        for [row, column] in iter_grid([height, width]) {
            let terms =
                (0..step).map(|k| format!(" + {} * {}", left.get_element(row, k), right.get_element(column, k)));
            source += &format!("sum{row}_{column} = sum{row}_{column}{};\n", String::from_iter(terms));
        }
        source + "}\n"
    }

    fn generate_stores(&self, shader: &mut ShaderBuilder, epilogue: Epilogue, output: Region) -> String {
        let Product { result, result_length, .. } = self.product;
        let ([height, width], store_width) = (self.tiling.tile_shape, shader.get_value_width());
        let (column_step, type_name) = (store_width as usize, store_width.get_type_name());
        let mut source = format!("let result_base = {};\n", locate_batch(result));
        for row in 0..height {
            source +=
                &format!("let result_row{row} = result_base + {};\n", locate_index(&result.rows, "row", row, height));
            for column in (0..width).step_by(column_step) {
                let column_position = locate_index(&result.columns, "column", column, width);
                let sums = Vec::from_iter((column..column + column_step).map(|column| format!("sum{row}_{column}")));
                let value =
                    epilogue.apply(shader, &format!("{type_name}({})", sums.join(", ")), "position.x", store_width);
                let store =
                    shader.write_value(output, &format!("slice * {result_length} + position.x"), &value, store_width);
                let is_inside = test_bounds(result, "position");
                source += &format!(
                    "{{ let position = result_row{row} + {column_position};\nif {is_inside} {{ {store}}} }}\n"
                );
            }
        }
        source
    }
}

/// Generates the loads from one factor. Its outer axis is the rows of the left factor, or the columns of the right one.
struct Factor<'a> {
    /// The prefix of its variables.
    name: &'static str,
    layout: &'a MatrixLayout,
    outer_axis: &'a Axis,
    inner_axis: &'a Axis,
    /// The tile's length along the outer axis.
    tile_length: usize,
    /// The number of `[outer, inner]` indices in one load.
    load_shape: [usize; 2],
    /// Whether the elements at the first index beyond the outer axis are 1.
    has_ones: bool,
}

impl<'a> Factor<'a> {
    fn new(
        name: &'static str,
        layout: &'a MatrixLayout,
        [outer_axis, inner_axis]: [&'a Axis; 2],
        tile_length: usize,
        is_vectorised: bool,
        has_ones: bool,
    ) -> Self {
        let load_shape = match is_vectorised && layout.region.is_aligned() {
            true if inner_axis.is_vectorisable() => [1, 4],
            true if outer_axis.is_vectorisable() && tile_length.is_multiple_of(4) => [4, 1],
            _ => [1, 1],
        };
        Self { name, layout, outer_axis, inner_axis, tile_length, load_shape, has_ones }
    }

    fn get_load_width(&self) -> AccessWidth {
        AccessWidth::select(self.load_shape != [1, 1])
    }

    /// Declares what does not change along the inner axis. The tile starts at the outer index `start`.
    fn generate_outer_positions(&self, shader: &mut ShaderBuilder, start: &str) -> String {
        let Self { name, layout, outer_axis, tile_length, has_ones, .. } = *self;
        let offset = shader.add_parameter(layout.region.offset);
        let mut source = format!("let {name}_base = vec3u({offset}, 0, 0) + {};\n", locate_batch(layout));
        let (outer_length, type_name) = (outer_axis.count_indices(), self.get_load_width().get_type_name());
        for outer in (0..tile_length).step_by(self.load_shape[0]) {
            // With a row of ones, the tiles extend beyond the axis even if their length divides its length.
            let position = locate_index(outer_axis, start, outer, if has_ones { usize::MAX } else { tile_length });
            let fill = if has_ones { format!("f32({start} + {outer} == {outer_length})") } else { "0.0".into() };
            source += &format!("let {name}_outer{outer} = {name}_base + {position};\n");
            source += &format!("let {name}_fill{outer} = {type_name}({fill});\n");
        }
        source
    }

    fn generate_inner_positions(&self, step: usize) -> String {
        let declare_position = |inner| {
            format!("let {}_inner{inner} = {};\n", self.name, locate_index(self.inner_axis, "inner", inner, step))
        };
        (0..step).step_by(self.load_shape[1]).map(declare_position).collect()
    }

    fn generate_loads(&self, shader: &ShaderBuilder, step: usize) -> String {
        let Self { name, layout, tile_length, load_shape, has_ones, .. } = *self;
        let is_aligned = |[outer, inner]: &[usize; 2]| outer % load_shape[0] == 0 && inner % load_shape[1] == 0;
        let has_padding = [&layout.batch, &layout.rows, &layout.columns].iter().any(|axis| axis.has_grid_digits());
        let is_always_inside = !(has_padding || has_ones || layout.origin != [0; 3])
            && self.outer_axis.count_indices().is_multiple_of(tile_length)
            && self.inner_axis.count_indices().is_multiple_of(step);
        let generate_load = |[outer, inner]: [usize; 2]| {
            let element = format!("{name}{outer}_{inner}");
            let position = format!("let {element}_position = {name}_outer{outer} + {name}_inner{inner};\n");
            let read_value = |address: String| shader.read_address(layout.region, &address, self.get_load_width());
            if is_always_inside {
                return format!("{position}let {element} = {};\n", read_value(format!("{element}_position.x")));
            }
            let is_inside = test_bounds(layout, &format!("{element}_position"));
            let value = read_value(format!("{element}_address"));
            format!(
                "{position}let {element}_is_inside = {is_inside};
let {element}_address = select(0, {element}_position.x, {element}_is_inside);
let {element} = select({name}_fill{outer}, {value}, {element}_is_inside);\n"
            )
        };
        iter_grid([tile_length, step]).filter(is_aligned).map(generate_load).collect()
    }

    /// Returns an expression for an element that [`Self::generate_loads`] has loaded.
    fn get_element(&self, outer: usize, inner: usize) -> String {
        let name = self.name;
        match self.load_shape {
            [1, 1] => format!("{name}{outer}_{inner}"),
            [1, _] => format!("{name}{outer}_0[{inner}]"),
            _ => format!("{name}{}_{inner}[{}]", outer / 4 * 4, outer % 4),
        }
    }
}

fn iter_grid([height, width]: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    (0..height * width).map(move |index| [index / width, index % width])
}

/// Negative components wrap, as the shader's arithmetic does.
fn format_position(position: Position) -> String {
    let [offset, row, column] = position.map(|component| component as u32);
    format!("vec3u({offset}, {row}, {column})")
}

/// Returns an expression for the position of the first element of the matrix `batch`.
fn locate_batch(layout: &MatrixLayout) -> String {
    format!("{} + {}", format_position(layout.origin), locate_index(&layout.batch, "batch", 0, 1))
}

/// Returns an expression for the term of the position from the index `start + increment` of `axis`, where `start` is a
/// multiple of `block_length`. It is out of bounds if the index is.
fn locate_index(axis: &Axis, start: &str, increment: usize, block_length: usize) -> String {
    let index = format!("({start} + {increment})");
    let radices = Vec::from_iter(axis.0.iter().map(|digit| digit.0));
    let digits = axis.0.iter().enumerate().filter(|(_, digit)| digit.0 > 1);
    let mut terms = Vec::from_iter(
        digits.map(|(i, digit)| format!("{} * {}", format_position(digit.1), extract_coordinate(&index, &radices, i))),
    );
    let length = axis.count_indices();
    if !length.is_multiple_of(block_length) {
        terms.push(format!("vec3u(0, select(0, {OUTSIDE_ROW}u, {index} >= {length}), 0)"));
    }
    terms.into_iter().reduce(|sum, term| format!("{sum} + {term}")).unwrap_or("vec3u()".into())
}

fn test_bounds(layout: &MatrixLayout, position: &str) -> String {
    format!("all({position}.yz < vec2u({}, {}))", layout.bounds[0], layout.bounds[1])
}
