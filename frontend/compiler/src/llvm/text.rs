//! LLVM IR as text, which LLVM checks as it reads.

use llvm_sys::core::LLVMContextSetDiscardValueNames;

use super::{Context, Module, set_option};

/// The first two lines of a module that clang makes.
pub const TARGET: &str = "target triple = \"spir64-unknown-unknown\"\ntarget datalayout = \
    \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1\"\n";

/// Why text was refused.
pub struct Mistake {
    /// From 1, or 0 if no one line is at fault.
    pub line: usize,
    pub reason: String,
}

impl Context {
    /// Reads and verifies a module.
    pub fn assemble(&self, text: &str) -> Result<Module<'_>, Mistake> {
        // The upgrade would end the process if the module were invalid.
        set_option(c"disable-auto-upgrade-debug-info", c"true");
        let module = self.parse_assembly(text);
        set_option(c"disable-auto-upgrade-debug-info", c"false");
        llvm!(LLVMContextSetDiscardValueNames(self.raw(), 1));
        module.map_err(|message| match message.split_once("error: ") {
            Some((place, reason)) => Mistake {
                line: place.split(':').find_map(|field| field.parse().ok()).unwrap_or(0),
                reason: reason.lines().next().unwrap_or_default().into(),
            },
            None => Mistake { line: 0, reason: message.trim_end().into() },
        })
    }
}

/// A name or a string between quotes.
pub fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// Separates items with commas.
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
