//! Finds where in the source an instruction came from.

use clift_frontend::place::{Call, Place};

use crate::llvm::{NamedPlace, Value};

/// The folder of the text that the compiler puts before every source.
pub const OWN_FOLDER: &str = "/<clift>/";

fn place(at: &NamedPlace) -> Place {
    Place { file: at.file(), line: at.line, column: at.column, stack: Vec::new() }
}

/// The stack has the calls that have been inlined so far, and in a checked build the uses of macros.
pub fn place_of(instruction: Value) -> Place {
    let mut places = instruction.places();
    places.retain(|at| !at.file().starts_with(OWN_FOLDER));
    // A kernel that takes structs calls a function of its own name, which holds its body.
    if let [.., body, kernel] = &places[..]
        && !body.is_macro
        && body.name() == kernel.name()
        && instruction.block().function().is_kernel()
    {
        places.pop();
    }
    let call = |(inner, at): (&NamedPlace, &NamedPlace)| {
        let Place { file, line, column, .. } = place(at);
        Call { name: inner.name(), is_macro: inner.is_macro, file, line, column }
    };
    let stack = places.iter().zip(places.iter().skip(1)).map(call).collect();
    Place { stack, ..places.first().map(place).unwrap_or_default() }
}
