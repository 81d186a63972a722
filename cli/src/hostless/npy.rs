//! NumPy's `.npy` files: a header that is a Python dictionary, and then the elements.

use anyhow::{Context, Result, bail, ensure};
use clift_capture::Scalar;

use super::array::Array;

const MAGIC: &[u8] = b"\x93NUMPY";
/// The elements start at a multiple of this.
const ALIGNMENT: usize = 64;

pub struct Npy {
    /// Absent for an array of structs. A complex number counts as two reals, along a last axis of its own.
    pub scalar: Option<Scalar>,
    pub shape: Vec<usize>,
    /// Little-endian, and in C's order.
    pub bytes: Vec<u8>,
}

/// What NumPy calls a type, such as `float32`.
pub fn dtype_name(scalar: Scalar) -> String {
    let kind = match scalar {
        Scalar::Signed(_) => "int",
        Scalar::Unsigned(_) => "uint",
        Scalar::Float(_) => "float",
    };
    format!("{kind}{}", 8 * scalar.size())
}

fn split(file: &[u8]) -> Option<(String, &[u8])> {
    let (&[major, _minor], rest) = file.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (length, rest) = rest.split_at_checked(if major == 1 { 2 } else { 4 })?;
    let (header, elements) = rest.split_at_checked(Scalar::Unsigned(length.len()).integer(length) as usize)?;
    Some((String::from_utf8_lossy(header).replace('"', "'").replace(' ', ""), elements))
}

/// The header from a key's value on.
fn after_key<'a>(header: &'a str, key: &str) -> Result<&'a str> {
    Ok(header.split_once(&format!("'{key}':")).with_context(|| format!("its header has no `{key}`"))?.1)
}

fn parse_shape(text: &str) -> Option<Vec<usize>> {
    let lengths = text.strip_prefix('(')?.split_once(')')?.0;
    lengths.split_terminator(',').map(|length| length.parse().ok()).collect()
}

/// Reads a type such as `<f4`. Also gives how many numbers an element has.
fn parse_type(name: &str) -> Option<(Scalar, usize)> {
    let size: usize = name.get(2..)?.parse().ok()?;
    let (scalar, parts) = match name.get(1..2)? {
        "i" => (Scalar::Signed(size), 1),
        "u" | "b" => (Scalar::Unsigned(size), 1),
        "f" => (Scalar::Float(size), 1),
        "c" => (Scalar::Float(size / 2), 2),
        _ => return None,
    };
    scalar.exists().then_some((scalar, parts))
}

pub fn parse(file: &[u8]) -> Result<Npy> {
    let (header, elements) = split(file).context("it is no `.npy` file, or it is cut short")?;
    let mut shape = parse_shape(after_key(&header, "shape")?).context("its shape is invalid")?;
    ensure!(
        after_key(&header, "fortran_order")?.starts_with("False") || shape.len() < 2,
        "its elements are in Fortran's order; save `numpy.ascontiguousarray` of the array"
    );
    let count = shape.iter().try_fold(1, |count: usize, &length| count.checked_mul(length));
    let count = count.context("its shape is invalid")?;
    let description = after_key(&header, "descr")?;
    if description.starts_with('[') {
        ensure!(!description.contains("'>"), "its structs have big-endian members");
        ensure!(!description.contains("'|O'"), "its structs hold Python objects");
        ensure!(elements.len().is_multiple_of(count), "its {} bytes are not {count} structs", elements.len());
        return Ok(Npy { scalar: None, shape, bytes: elements.into() });
    }
    let name = description.split('\'').nth(1).unwrap_or_default();
    let Some((scalar, parts)) = parse_type(name) else { bail!("OpenCL C has no type for its elements, `{name}`") };
    let wanted = count.saturating_mul(parts * scalar.size());
    ensure!(elements.len() == wanted, "it has {} bytes of elements, and its shape needs {wanted}", elements.len());
    shape.extend((parts > 1).then_some(parts));
    let mut bytes = elements.to_vec();
    if name.starts_with('>') {
        bytes.chunks_exact_mut(scalar.size()).for_each(<[u8]>::reverse);
    }
    Ok(Npy { scalar: Some(scalar), shape, bytes })
}

/// A vector's lanes are a last axis, on which one of three has four.
pub fn encode(array: &Array) -> Vec<u8> {
    let scalar = array.element.scalar;
    let lanes = Some(array.element.size() / scalar.size()).filter(|&lanes| lanes > 1);
    let shape = String::from_iter(array.shape.iter().chain(&lanes).map(|length| format!("{length}, ")));
    let kind = &dtype_name(scalar)[..1];
    let header = format!("{{'descr': '<{kind}{}', 'fortran_order': False, 'shape': ({shape}), }}", scalar.size());
    let version = [1, 0];
    let before = MAGIC.len() + version.len() + size_of::<u16>();
    let length = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before;
    let header = format!("{header:0$}\n", length - 1);
    [MAGIC, &version, &(length as u16).to_le_bytes(), header.as_bytes(), &array.bytes].concat()
}
