//! The calls that led a thread here, and their names. Taking the addresses is cheap, and naming them is not.

use std::ffi::c_void;
use std::path::PathBuf;

/// A function that was running, and where it had got to.
#[derive(Clone, Debug, Default)]
pub struct Activation {
    pub function: Option<String>,
    /// The file and line, if the code has debug information.
    pub source: Option<(PathBuf, u32)>,
}

/// The return addresses of up to `most` calls, the innermost first.
pub fn return_addresses(most: usize) -> Vec<usize> {
    let mut addresses = vec![0usize; most];
    // SAFETY: the array has room for that many pointers.
    let count = unsafe { libc::backtrace(addresses.as_mut_ptr().cast(), most as i32) };
    addresses.truncate(count as usize);
    addresses
}

/// The functions that were running at the instruction which ends at this address. Inlined ones come first.
pub fn activations_before(address: usize) -> Vec<Activation> {
    let mut activations = Vec::new();
    backtrace::resolve(address as *mut c_void, |symbol| {
        activations.push(Activation {
            function: symbol.name().map(|name| format!("{name:#}")),
            source: symbol.filename().map(PathBuf::from).zip(symbol.lineno()),
        });
    });
    if activations.is_empty() {
        activations.push(Activation::default());
    }
    activations
}
