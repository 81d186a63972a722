//! OpenCL C's `printf`. This file reads the format and takes vectors apart; C's `snprintf` spells each component.

use std::ffi::{CStr, CString, c_char, c_int};
use std::{ptr, slice};

use crate::{Environment, PRINTF_BUFFER_SIZE};

/// # Safety
/// `environment` is the address of an [`Environment`], `format` of a string, and `slots` of `count` words. A slot that
/// the format prints with `%s` is null or the address of a string.
pub unsafe extern "C" fn print(environment: u64, format: u64, slots: u64, count: u64, _: u64, _: u64) -> u64 {
    // SAFETY: as the caller promises.
    let printed = unsafe {
        let slots = if count == 0 { &[] } else { slice::from_raw_parts(slots as *const [u8; 8], count as usize) };
        let text =
            render(CStr::from_ptr(format as *const c_char).to_bytes(), slots.iter().copied().map(u64::from_ne_bytes));
        text.is_some_and(|text| (*(environment as *const Environment)).print(&text))
    };
    if printed { 0 } else { u64::MAX }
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
struct Conversion {
    /// The same for one component, in C's terms. It takes the width and the precision as arguments.
    c_format: CString,
    width: c_int,
    /// Negative if there is none.
    precision: c_int,
    components: c_int,
    /// The size of an integer argument.
    bits: u32,
    letter: u8,
}

impl Conversion {
    fn parse(format: &mut &[u8], slots: &mut impl Iterator<Item = u64>) -> Option<Self> {
        let flags = take_while(format, |byte| b"-+ #0".contains(&byte));
        let mut amount = |format: &mut &[u8]| {
            let amount = if skip(format, b"*") { slots.next()? as c_int } else { number(format)? };
            (amount.unsigned_abs() as usize <= PRINTF_BUFFER_SIZE).then_some(amount)
        };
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
        let length: &[u8] = if b"diouxX".contains(&letter) { b"ll" } else { b"" };
        let c_format = CString::new([b"%", flags, b"*.*", length, &[letter]].concat()).ok()?;
        Some(Self { c_format, width, precision, components, bits, letter })
    }

    /// # Safety
    /// For `%s`, the slot is null or the address of a string.
    unsafe fn write(&self, slot: u64, text: &mut Vec<u8>) -> Option<()> {
        let unused = 64 - self.bits;
        let spell = |buffer: *mut c_char, size: usize| {
            macro_rules! snprintf {
                ($value:expr) => {
                    // SAFETY: the buffer has `size` bytes, and the value has the type that the letter asks for.
                    unsafe { libc::snprintf(buffer, size, self.c_format.as_ptr(), self.width, self.precision, $value) }
                };
            }
            let length = match self.letter {
                b'd' | b'i' => snprintf!((slot << unused) as i64 >> unused),
                b'o' | b'u' | b'x' | b'X' => snprintf!(slot << unused >> unused),
                b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => snprintf!(f64::from_bits(slot)),
                b'c' => snprintf!(slot as c_int),
                b's' | b'p' => snprintf!(slot as *const c_char),
                _ => return None,
            };
            usize::try_from(length).ok()
        };
        let _locale = CLocale::enter();
        let (start, length) = (text.len(), spell(ptr::null_mut(), 0)?);
        text.resize(start + length + 1, 0);
        spell(text[start..].as_mut_ptr().cast(), length + 1)?;
        text.pop();
        Some(())
    }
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
