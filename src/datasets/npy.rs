//! Reads and writes NumPy's `.npy` files.

use ndarray::{ArrayD, ArrayViewD, IxDyn, ShapeBuilder};
use npyz::{
    AutoSerialize, DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder, half::f16,
};

use crate::{
    data::InputArray,
    error::{Error, Result},
};

/// In bytes. NumPy has the same limit.
const MAX_HEADER_LENGTH: u32 = 10_000;

/// Parses a file of Booleans, integers or floats, in either byte order and either memory order.
///
/// Bytes remain bytes. Any other type becomes `f32` if that represents it exactly, and otherwise `f64`.
///
/// ```
/// use coherence_playground::{data::InputArray, datasets::npy::{read_npy, write_npy}};
///
/// let array = ndarray::array![[1.0_f32, 2.5], [3.0, 4.0]].into_dyn();
/// let InputArray::F32(copy) = read_npy(&write_npy(array.view())).unwrap() else { panic!("expected f32") };
/// assert_eq!(copy, array);
/// ```
pub fn read_npy(bytes: &[u8]) -> Result<InputArray<'static>> {
    validate_prefix(bytes)?;
    let mut data = bytes;
    let header = NpyHeader::from_reader(&mut data).map_err(|error| build_format_error(&error.to_string()))?;
    let element_type = match header.dtype() {
        DType::Plain(type_str) => Some((type_str.type_char(), type_str.size_field())),
        _ => None,
    };
    Ok(match element_type {
        Some((TypeChar::Uint, 1)) => read_elements(header, data, |value: u8| value)?.into(),
        Some((TypeChar::Bool, 1)) => read_elements(header, data, |value: bool| f32::from(value))?.into(),
        Some((TypeChar::Int, 1)) => read_elements(header, data, |value: i8| f32::from(value))?.into(),
        Some((TypeChar::Int, 2)) => read_elements(header, data, |value: i16| f32::from(value))?.into(),
        Some((TypeChar::Uint, 2)) => read_elements(header, data, |value: u16| f32::from(value))?.into(),
        Some((TypeChar::Float, 2)) => read_elements(header, data, f16::to_f32)?.into(),
        Some((TypeChar::Float, 4)) => read_elements(header, data, |value: f32| value)?.into(),
        Some((TypeChar::Int, 4)) => read_elements(header, data, |value: i32| f64::from(value))?.into(),
        Some((TypeChar::Uint, 4)) => read_elements(header, data, |value: u32| f64::from(value))?.into(),
        Some((TypeChar::Int, 8)) => read_elements(header, data, |value: i64| value as f64)?.into(),
        Some((TypeChar::Uint, 8)) => read_elements(header, data, |value: u64| value as f64)?.into(),
        Some((TypeChar::Float, 8)) => read_elements(header, data, |value: f64| value)?.into(),
        _ => {
            return Err(Error::InvalidInput(format!(
                "the array's dtype is {:.60}, but must be Boolean, integer, or float of up to 64 bits",
                header.dtype().descr()
            )));
        }
    })
}

/// Returns the file of a little-endian array in C order.
pub fn write_npy<T: AutoSerialize + Copy>(array: ArrayViewD<T>) -> Vec<u8> {
    let shape = Vec::from_iter(array.shape().iter().map(|&length| length as u64));
    let mut bytes = Vec::new();
    let written =
        WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd().and_then(|mut writer| {
            writer.extend(array.iter().copied())?;
            writer.finish()
        });
    written.expect("writing to a `Vec` cannot fail");
    bytes
}

/// Rejects an archive, and a header length that `npyz` would allocate unchecked.
fn validate_prefix(bytes: &[u8]) -> Result<()> {
    match *bytes {
        [b'P', b'K', ..] => Err(build_format_error("it is a .npz archive. Save each array with numpy.save")),
        [0x93, _, _, _, _, _, 2..=255, _, a, b, c, d, ..] if u32::from_le_bytes([a, b, c, d]) > MAX_HEADER_LENGTH => {
            Err(build_format_error(&format!("its header is over the limit of {MAX_HEADER_LENGTH} bytes")))
        }
        _ => Ok(()),
    }
}

/// `data` is the part of the file after `header`.
fn read_elements<Stored: Deserialize, Element>(
    header: NpyHeader,
    data: &[u8],
    convert: impl Fn(Stored) -> Element,
) -> Result<ArrayD<Element>> {
    let shape = Vec::from_iter(header.shape().iter().map(|&length| usize::try_from(length).unwrap_or(usize::MAX)));
    let element_count = shape.iter().fold(1_usize, |count, &length| count.saturating_mul(length));
    // Surplus bytes are an error too: they are further arrays, which would be ignored.
    if element_count.saturating_mul(size_of::<Stored>()) != data.len() {
        return Err(build_format_error(&format!("its shape is {shape:?}, but it has {} bytes of data", data.len())));
    }
    let is_fortran_order = header.order() == Order::Fortran;
    let reader = NpyFile::with_header(header, data).data().map_err(|error| build_format_error(&error.to_string()))?;
    let mut elements = Vec::with_capacity(element_count);
    for element in reader {
        elements.push(convert(element.map_err(|error| build_format_error(&error.to_string()))?));
    }
    ArrayD::from_shape_vec(IxDyn(&shape).set_f(is_fortran_order), elements)
        .map_err(|error| build_format_error(&error.to_string()))
}

fn build_format_error(reason: &str) -> Error {
    Error::InvalidInput(format!("the file is not a valid .npy file: {:.120}", reason.lines().next().unwrap_or("")))
}
