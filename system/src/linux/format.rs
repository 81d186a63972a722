//! Spells one value as C's `printf` does in the "C" locale.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;

/// A value, with the letter of its conversion.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// `d` or `i`.
    Signed(i64),
    /// `o`, `u`, `x` or `X`.
    Unsigned(u8, u64),
    /// `f`, `e`, `g` or `a`, in either case.
    Float(u8, f64),
    Character(u8),
    Pointer(usize),
    /// A null pointer is `None`.
    Text(Option<&'a CStr>),
}

/// All of a conversion but its letter.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    /// Some of `-`, `+`, space, `#` and `0`.
    pub flags: &'a [u8],
    pub width: i32,
    /// Negative if there is none.
    pub precision: i32,
}

/// Adds a value's spelling to `text`. It fails if a flag or the letter is unknown, or the spelling is too long.
pub fn write(text: &mut Vec<u8>, style: Style, value: Value) -> Option<()> {
    let conversion: &[u8] = match value {
        Value::Signed(_) => b"lld",
        Value::Unsigned(letter, _) if b"ouxX".contains(&letter) => &[b'l', b'l', letter],
        Value::Float(letter, _) if b"fFeEgGaA".contains(&letter) => &[letter],
        Value::Unsigned(..) | Value::Float(..) => return None,
        Value::Character(_) => b"c",
        Value::Pointer(_) => b"p",
        Value::Text(_) => b"s",
    };
    if !style.flags.iter().all(|flag| b"-+ #0".contains(flag)) {
        return None;
    }
    let format = CString::new([b"%", style.flags, b"*.*", conversion].concat()).ok()?;
    let spell = |buffer: &mut [u8]| {
        let start = buffer.as_mut_ptr().cast::<c_char>();
        macro_rules! snprintf {
            ($value:expr) => {
                // SAFETY: the buffer's size is given, and the format asks for two `int`s and a value of this type.
                unsafe { libc::snprintf(start, buffer.len(), format.as_ptr(), style.width, style.precision, $value) }
            };
        }
        let length = match value {
            Value::Signed(number) => snprintf!(number),
            Value::Unsigned(_, number) => snprintf!(number),
            Value::Float(_, number) => snprintf!(number),
            Value::Character(character) => snprintf!(c_int::from(character)),
            Value::Pointer(address) => snprintf!(address),
            Value::Text(string) => snprintf!(string.map_or(ptr::null(), CStr::as_ptr)),
        };
        usize::try_from(length).ok()
    };

    let _locale = CLocale::enter();
    let start = text.len();
    let length_with_terminator = spell(&mut [])? + 1;
    text.try_reserve(length_with_terminator).ok()?;
    text.resize(start + length_with_terminator, 0);
    spell(&mut text[start..])?;
    text.pop();
    Some(())
}

/// Keeps the host's locale, which may have a decimal comma, from this thread until it is dropped.
struct CLocale {
    previous: libc::locale_t,
}

impl CLocale {
    fn enter() -> Self {
        // SAFETY: the name is a string, and `uselocale` takes any result of `newlocale`.
        let previous = unsafe { libc::uselocale(libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), ptr::null_mut())) };
        Self { previous }
    }
}

impl Drop for CLocale {
    fn drop(&mut self) {
        // SAFETY: the locale that is freed is the one from `enter`, which no thread uses any more.
        unsafe { libc::freelocale(libc::uselocale(self.previous)) }
    }
}
