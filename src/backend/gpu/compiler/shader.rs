//! Assembles the source of one shader, and generates its accesses to the buffers.
//!
//! Sizes are literals in the source. Offsets and the constants of expressions are in a uniform table, so that stages
//! which differ only in those share a pipeline.

use super::Dispatch;
use crate::autodiff::schedule::{Buffer, Operand};

/// The values of a buffer from `offset`.
#[derive(Clone, Copy)]
pub struct Region {
    pub buffer: Buffer,
    pub offset: usize,
}

impl Region {
    /// Whether it starts at a `vec4f` of its buffer.
    pub fn is_aligned(self) -> bool {
        self.offset.is_multiple_of(4)
    }

    /// The region that starts `length` values later.
    pub fn skip_values(self, length: usize) -> Self {
        Self { offset: self.offset + length, ..self }
    }

    fn get_buffer_name(self) -> &'static str {
        match self.buffer {
            Buffer::Feed => "feed",
            Buffer::State => "state",
            Buffer::Scratch => "scratch",
            Buffer::Output => "output",
        }
    }
}

impl From<&Operand> for Region {
    fn from(operand: &Operand) -> Self {
        Self { buffer: operand.buffer, offset: operand.offset }
    }
}

/// Whether an access is to one `f32` or to an aligned `vec4f`.
#[derive(Clone, Copy, PartialEq)]
pub enum AccessWidth {
    Scalar = 1,
    Vector = 4,
}

impl AccessWidth {
    pub fn select(is_vector: bool) -> Self {
        if is_vector { Self::Vector } else { Self::Scalar }
    }

    pub fn get_type_name(self) -> &'static str {
        match self {
            Self::Scalar => "f32",
            Self::Vector => "vec4f",
        }
    }
}

/// Collects the declarations and parameters of a shader while its statements are generated.
#[derive(Default)]
pub struct ShaderBuilder {
    /// Whether the buffers are arrays of four-element vectors. If so, every write is of a whole vector, and otherwise
    /// every access is of a scalar.
    is_vectorised: bool,
    declarations: String,
    parameters: Vec<u32>,
}

impl ShaderBuilder {
    /// A shader that can read and write vectors.
    pub fn new_vectorised() -> Self {
        Self { is_vectorised: true, ..Self::default() }
    }

    /// The width of the alias `Value`.
    pub fn get_value_width(&self) -> AccessWidth {
        AccessWidth::select(self.is_vectorised)
    }

    /// Appends module-scope WGSL, and a `u32` constant for each of `constants`.
    pub fn add_declarations(&mut self, source: &str, constants: &[(&str, usize)]) {
        self.declarations += source;
        self.declarations.extend(constants.iter().map(|(name, value)| format!("const {name} = {value}u;\n")));
    }

    /// Returns a `u32` expression for `value`.
    pub fn add_parameter(&mut self, value: usize) -> String {
        let index = self.parameters.len();
        self.parameters.push(value as u32);
        format!("parameters[{}][{}]", index / 4, index % 4)
    }

    /// Returns an `f32` expression for `value`, which need not be finite.
    pub fn add_constant(&mut self, value: f32) -> String {
        format!("bitcast<f32>({})", self.add_parameter(value.to_bits() as usize))
    }

    /// Returns an expression for value `index` of `region`.
    pub fn read_scalar(&mut self, region: Region, index: &str) -> String {
        let address = self.add_address(region, index);
        self.read_address(region, &address, AccessWidth::Scalar)
    }

    /// Returns a `u32` expression for value `index` of the feed from `offset`.
    pub fn read_feed_integer(&mut self, offset: usize, index: &str) -> String {
        let region = Region { buffer: Buffer::Feed, offset };
        let address = self.add_address(region, index);
        self.index_buffer(region, &address, AccessWidth::Scalar)
    }

    /// Returns an expression for the index in its buffer of value `index` of `region`.
    pub fn add_address(&mut self, region: Region, index: &str) -> String {
        format!("({} + {index})", self.add_parameter(region.offset))
    }

    /// Returns an expression for what is at `address` in the buffer of `region`.
    pub fn read_address(&self, region: Region, address: &str, width: AccessWidth) -> String {
        let element = self.index_buffer(region, address, width);
        match region.buffer {
            Buffer::Feed => format!("bitcast<{}>({element})", width.get_type_name()),
            _ => element,
        }
    }

    /// Returns a statement that stores `value` at `index` of `region`.
    pub fn write_value(&mut self, region: Region, index: &str, value: &str, width: AccessWidth) -> String {
        let address = self.add_address(region, index);
        format!("{} = {value};\n", self.index_buffer(region, &address, width))
    }

    fn index_buffer(&self, region: Region, address: &str, width: AccessWidth) -> String {
        let name = region.get_buffer_name();
        match (self.is_vectorised, width) {
            (false, _) => format!("{name}[{address}]"),
            (true, AccessWidth::Scalar) => format!("{name}[{address} >> 2][{address} & 3]"),
            (true, AccessWidth::Vector) => format!("{name}[{address} >> 2]"),
        }
    }

    /// `body` is the statements of the thread `lane` of the workgroup `workgroup_index`, which may exceed
    /// `workgroup_count`.
    pub fn build_dispatch(
        self,
        body: &str,
        workgroup_size: usize,
        workgroup_count: usize,
        access_count: f64,
    ) -> Dispatch {
        let Self { is_vectorised, declarations, parameters } = self;
        let prelude = include_str!("../shaders/common.wgsl");
        let [value_type, bits_type] = if is_vectorised { ["vec4f", "vec4u"] } else { ["f32", "u32"] };
        let parameter_vector_count = parameters.len().div_ceil(4).max(1);
        let source = format!(
            "{prelude}{declarations}
alias Value = {value_type};
alias Bits = {bits_type};
const PARAMETER_VECTOR_COUNT = {parameter_vector_count};
const WORKGROUP_SIZE = {workgroup_size}u;

fn run_thread(workgroup_index: u32, lane: u32) {{
{body}
}}"
        );
        Dispatch { source, parameters, workgroup_count, access_count }
    }
}

/// Returns an expression for a digit of `index` in mixed radix: `index / divisor % radix`, where `index` is less than
/// `index_count`.
pub fn extract_digit(index: &str, index_count: usize, divisor: usize, radix: usize) -> String {
    // Software adapters do not replace divisions by shifts themselves.
    let quotient = match divisor {
        _ if radix == 1 => return "0u".into(),
        1 => index.into(),
        _ if divisor.is_power_of_two() => format!("({index} >> {})", divisor.ilog2()),
        _ => format!("({index} / {divisor})"),
    };
    match radix {
        _ if index_count.div_ceil(divisor) <= radix => quotient,
        _ if radix.is_power_of_two() => format!("({quotient} & {})", radix - 1),
        _ => format!("({quotient} % {radix})"),
    }
}

/// Returns an expression for the coordinate along `axis` of the row-major `index` into `shape`.
pub fn extract_coordinate(index: &str, shape: &[usize], axis: usize) -> String {
    extract_digit(index, shape.iter().product(), shape[axis + 1..].iter().product(), shape[axis])
}

/// Returns an expression for the dot product of `strides` with the coordinates of the row-major `index` into `shape`.
pub fn apply_strides(index: &str, shape: &[usize], strides: &[usize]) -> String {
    // Adjacent axes that are contiguous in both layouts are merged.
    let (mut merged_shape, mut merged_strides) = (Vec::new(), Vec::new());
    for (&length, &stride) in shape.iter().zip(strides).filter(|(length, _)| **length > 1) {
        let is_contiguous = merged_strides.pop_if(|outer_stride| *outer_stride == length * stride).is_some();
        let outer_length = merged_shape.pop_if(|_| is_contiguous).unwrap_or(1);
        merged_shape.push(outer_length * length);
        merged_strides.push(stride);
    }
    let terms = merged_strides.iter().enumerate().filter(|(_, stride)| **stride > 0).map(|(axis, stride)| {
        let coordinate = extract_coordinate(index, &merged_shape, axis);
        if *stride == 1 { coordinate } else { format!("{coordinate} * {stride}") }
    });
    terms.reduce(|sum, term| format!("{sum} + {term}")).unwrap_or("0u".into())
}
