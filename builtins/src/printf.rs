//! OpenCL C's `printf`. This file reads the format and takes vectors apart; C's `snprintf` spells each component.

use std::ffi::{CStr, CString, c_char, c_int};
use std::slice;

use clift_system::format::{self, Style, Value};

use crate::printf_buffer::PrintfBuffer;

/// Prints, and says whether it could. It reads all that the pointers lead to before it takes the buffer's lock.
///
/// # Safety
/// `format` is a string, and `slots` has `count` words. A slot that the format prints with `%s` is null or the
/// address of a string.
pub unsafe fn printf(buffer: &PrintfBuffer, format: *const c_char, slots: *const u64, count: usize) -> bool {
    // SAFETY: as the caller promises.
    let text = unsafe {
        let slots = if count == 0 { &[] } else { slice::from_raw_parts(slots.cast::<[u8; 8]>(), count) };
        render(CStr::from_ptr(format).to_bytes(), slots.iter().copied().map(u64::from_ne_bytes))
    };
    let Some(text) = text else { return false };
    buffer.append(&text);
    true
}

/// Gives nothing if the format is invalid or the arguments run out.
///
/// # Safety
/// A slot that the format prints with `%s` is null or the address of a string.
unsafe fn render(mut format: &[u8], mut slots: impl Iterator<Item = u64>) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    loop {
        text.extend_from_slice(take_while(&mut format, |byte| byte != b'%'));
        if !skip(&mut format, b"%") {
            return Some(text);
        }
        if skip(&mut format, b"%") {
            text.push(b'%');
            continue;
        }
        let conversion = Conversion::parse(&mut format, &mut slots)?;
        for component in 0..conversion.components {
            if component > 0 {
                text.push(b',');
            }
            // SAFETY: as the caller promises.
            unsafe { conversion.write(slots.next()?, &mut text) }?;
        }
    }
}

/// `%[flags][width][.precision][vN][length]letter`
struct Conversion<'a> {
    style: Style<'a>,
    components: c_int,
    /// The size of an integer argument.
    bits: u32,
    letter: u8,
}

impl<'a> Conversion<'a> {
    fn parse(format: &mut &'a [u8], slots: &mut impl Iterator<Item = u64>) -> Option<Self> {
        let flags = take_while(format, |byte| b"-+ #0".contains(&byte));
        let mut amount =
            |format: &mut &[u8]| if skip(format, b"*") { Some(slots.next()? as c_int) } else { number(format) };
        let width = amount(format)?;
        let precision = if skip(format, b".") { amount(format)? } else { -1 };
        let components = if skip(format, b"v") { number(format).filter(|n| matches!(n, 2..=4 | 8 | 16))? } else { 1 };
        let bits = match take_while(format, |byte| b"hlzjt".contains(&byte)) {
            b"hh" => 8,
            b"h" => 16,
            b"" | b"hl" => 32,
            b"l" | b"ll" | b"z" | b"j" | b"t" => 64,
            _ => return None,
        };
        let &letter = format.split_off_first()?;
        Some(Self { style: Style { flags, width, precision }, components, bits, letter })
    }

    /// # Safety
    /// For `%s`, the slot is null or the address of a string.
    unsafe fn write(&self, slot: u64, text: &mut Vec<u8>) -> Option<()> {
        let unused = 64 - self.bits;
        let string;
        let value = match self.letter {
            b'd' | b'i' => Value::Signed((slot << unused) as i64 >> unused),
            b'o' | b'u' | b'x' | b'X' => Value::Unsigned(self.letter, slot << unused >> unused),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => Value::Float(self.letter, f64::from_bits(slot)),
            b'c' => Value::Character(slot as u8),
            b'p' => Value::Pointer(slot as usize),
            b's' if slot == 0 => Value::Text(None),
            b's' => {
                // SAFETY: as the caller promises.
                string = unsafe { copy_string(slot as *const u8, self.style.precision) }?;
                Value::Text(Some(&string))
            }
            _ => return None,
        };
        format::write(text, self.style, value)
    }
}

/// A bad address faults here, before the C library has changed any state of the thread. A precision that is not
/// negative ends the string too.
///
/// # Safety
/// The bytes at `start` can be read up to the end of the string.
unsafe fn copy_string(start: *const u8, precision: c_int) -> Option<CString> {
    let indices = 0..usize::try_from(precision).unwrap_or(usize::MAX);
    // SAFETY: reading stops at the end of the string.
    let bytes = indices.map(|index| unsafe { start.wrapping_add(index).read_volatile() });
    CString::new(bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).ok()
}

fn take_while<'a>(format: &mut &'a [u8], accept: impl Fn(u8) -> bool) -> &'a [u8] {
    let (taken, rest) = format.split_at(format.iter().take_while(|&&byte| accept(byte)).count());
    *format = rest;
    taken
}

fn skip(format: &mut &[u8], prefix: &[u8]) -> bool {
    format.strip_prefix(prefix).map(|rest| *format = rest).is_some()
}

/// No digits mean zero.
fn number(format: &mut &[u8]) -> Option<c_int> {
    let digits = take_while(format, |byte| byte.is_ascii_digit());
    digits.iter().try_fold(0, |number: c_int, digit| number.checked_mul(10)?.checked_add(c_int::from(digit - b'0')))
}
