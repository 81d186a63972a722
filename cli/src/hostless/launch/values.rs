//! Reads the values of arguments: numbers, structs, and the elements of buffers.

use std::fs;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clift_capture::{Scalar, ValueType};

use crate::hostless::array::Array;
use crate::hostless::npy::{self, Npy, dtype_name};

const NEEDS_TYPE: &str = "its type is no number or vector, so give one as in NAME:float=VALUE, or give a `.npy` file";

/// What a buffer or an image starts with.
pub struct Input {
    pub array: Array,
    /// If this is false, the array only has the right size.
    pub is_written: bool,
}

pub fn parse_type(name: &str) -> Result<ValueType> {
    ValueType::parse(name).with_context(|| format!("`{name}` is no type of number or vector"))
}

fn integer(text: &str) -> Result<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    Ok(sign * i128::from(magnitude.map_err(|_| anyhow!("`{text}` is not an integer of at most 64 bits"))?))
}

fn real(text: &str) -> Result<f64> {
    text.parse().map_err(|_| anyhow!("`{text}` is not a number"))
}

fn push_number(scalar: Scalar, text: &str, to: &mut Vec<u8>) -> Result<()> {
    let text = text.trim();
    match scalar {
        Scalar::Float(_) => scalar.push_real(real(text)?, to),
        _ => scalar.push_integer(integer(text)?, to),
    }
    .map_err(anyhow::Error::msg)
}

/// Makes elements of the numbers that `push` appends. It is given the position of each among all lanes of all elements.
fn elements(ty: ValueType, count: usize, push: impl Fn(usize, &mut Vec<u8>) -> Result<()>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(count.saturating_mul(ty.size()))
        .map_err(|_| anyhow!("{count} elements do not fit in memory"))?;
    for index in 0..count {
        (0..ty.lanes).try_for_each(|lane| push(index * ty.lanes + lane, &mut bytes))?;
        bytes.resize((index + 1) * ty.size(), 0);
    }
    Ok(bytes)
}

/// Repeats one element, which is given by a number for each lane, or by one for all.
fn repeated(ty: ValueType, count: usize, text: &str) -> Result<Vec<u8>> {
    let numbers: Vec<_> = text.split(',').collect();
    ensure!(
        [1, ty.lanes].contains(&numbers.len()),
        "`{text}` has {} numbers, and `{ty}` has {}",
        numbers.len(),
        ty.lanes
    );
    let mut lanes = Vec::new();
    numbers.iter().try_for_each(|number| push_number(ty.scalar, number, &mut lanes))?;
    let lanes: Vec<_> = lanes.chunks(ty.scalar.size()).collect();
    elements(ty, count, |position, bytes| {
        bytes.extend(lanes[position % lanes.len()]);
        Ok(())
    })
}

fn ramp(ty: ValueType, count: usize, start: &str, step: &str) -> Result<Vec<u8>> {
    let scalar = ty.scalar;
    if let Scalar::Float(_) = scalar {
        let (start, step) = (real(start)?, real(step)?);
        return elements(ty, count, |at, bytes| {
            scalar.push_real(start + at as f64 * step, bytes).map_err(anyhow::Error::msg)
        });
    }
    let (start, step) = (integer(start)?, integer(step)?);
    // A ramp wraps around, so that one of bytes may be as long as an image.
    elements(ty, count, |at, bytes| {
        bytes.extend(&(start + at as i128 * step).to_le_bytes()[..scalar.size()]);
        Ok(())
    })
}

/// Reads `N`, or lengths such as `480x640`. Also gives their product.
fn shape(text: &str) -> Result<(Vec<usize>, usize)> {
    let lengths: Option<Vec<usize>> = text.split('x').map(|length| length.parse().ok().filter(|&it| it > 0)).collect();
    let count = lengths.as_ref().and_then(|all| all.iter().try_fold(1, |count: usize, &it| count.checked_mul(it)));
    lengths
        .zip(count)
        .with_context(|| format!("`{text}` is no positive number of elements, and no shape such as 480x640"))
}

fn from_file(path: &str, element: Option<ValueType>) -> Result<Array> {
    let file = fs::read(path).with_context(|| format!("cannot read {path}"))?;
    let Npy { scalar, mut shape, bytes } = npy::parse(&file).with_context(|| format!("cannot use {path}"))?;
    ensure!(!bytes.is_empty(), "{path} has no elements");
    let element = element.or(scalar.map(|scalar| ValueType { scalar, lanes: 1 })).unwrap_or(ValueType::BYTE);
    if let Some(scalar) = scalar.filter(|&scalar| scalar != element.scalar) {
        let (found, wanted) = (dtype_name(scalar), dtype_name(element.scalar));
        bail!(
            "{path} has {found}, not {wanted}; convert the array, or pass its bytes as they are with NAME:{scalar}=FILE"
        );
    }
    let size = element.size();
    ensure!(bytes.len().is_multiple_of(size), "{path} has {} bytes, and one `{element}` has {size}", bytes.len());
    if element.lanes > 1 && scalar.is_some() {
        // A vector's lanes are the last axis.
        shape.pop();
    }
    Ok(Array::flat(element, bytes).with_shape(&shape))
}

/// The elements of a buffer or an image. Their type is absent if the kernel's declaration does not tell it.
pub fn input(text: &str, element: Option<ValueType>) -> Result<Input> {
    if text.ends_with(".npy") {
        return Ok(Input { array: from_file(text, element)?, is_written: true });
    }
    let element = element.context(NEEDS_TYPE)?;
    let parts: Vec<_> = text.split(':').collect();
    let [how, size, ref rest @ ..] = parts[..] else {
        let numbers: Vec<_> = text.split(',').collect();
        ensure!(numbers.len().is_multiple_of(element.lanes), "{} numbers do not make whole `{element}`", numbers.len());
        let push = |position: usize, bytes: &mut _| push_number(element.scalar, numbers[position], bytes);
        let bytes = elements(element, numbers.len() / element.lanes, push)?;
        return Ok(Input { array: Array::flat(element, bytes), is_written: true });
    };
    let (shape, count) = shape(size)?;
    let bytes = match (how, rest) {
        ("zeros" | "empty", []) => repeated(element, count, "0"),
        ("fill", [value]) => repeated(element, count, value),
        ("ramp", []) => ramp(element, count, "0", "1"),
        ("ramp", [start]) => ramp(element, count, start, "1"),
        ("ramp", [start, step]) => ramp(element, count, start, step),
        _ => bail!("`{text}` is none of zeros:N, empty:N, fill:N:VALUE and ramp:N[:START[:STEP]]"),
    }?;
    Ok(Input { array: Array { element, shape, bytes }, is_written: how != "empty" })
}

/// The bytes of a number, a vector or a struct.
pub fn by_value(text: &str, ty: Option<ValueType>) -> Result<Vec<u8>> {
    if text.ends_with(".npy") {
        return Ok(from_file(text, ty)?.bytes);
    }
    match ty {
        Some(ty) => repeated(ty, 1, text),
        None if text.contains(':') => members(text),
        None => bail!(
            "its type is no number or vector; give NAME:float=VALUE for a typedef, or a struct as int:3,float:0.5"
        ),
    }
}

/// Lays out a struct such as `int:3,float2:0.5,1` as C does.
fn members(text: &str) -> Result<Vec<u8>> {
    let words: Vec<_> = text.split(',').collect();
    let mut bytes = Vec::new();
    let mut alignment = 1;
    for member in words.chunk_by(|_, next| !next.contains(':')).map(|words| words.join(",")) {
        let (name, numbers) = member.split_once(':').with_context(|| format!("the member `{member}` has no type"))?;
        let ty = parse_type(name.trim())?;
        alignment = ty.size().max(alignment);
        bytes.resize(bytes.len().next_multiple_of(ty.size()), 0);
        bytes.extend(repeated(ty, 1, numbers)?);
    }
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
    Ok(bytes)
}

/// The bytes of a local argument.
pub fn local_size(text: &str, element: Option<ValueType>) -> Result<u64> {
    let size = text.strip_prefix("local:").context("it is local memory, so give its number of elements as local:N")?;
    let element = element.context("its type is no number or vector, so give one as in NAME:uchar=local:N")?;
    Ok(shape(size)?.1.saturating_mul(element.size()) as u64)
}
