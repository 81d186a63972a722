//! Each test is one claim about one pass, shown on the IR's text form.

mod accesses;
mod control;
mod coverage;
mod memory;
mod scalar;
mod tailor;
mod turns;

use clift_ir::{Func, Function, Module, verify, verify_function};

use crate::analysis::bounds::Bounds;
use crate::analysis::shapes::BatchLayout;
use crate::analysis::shapes::ShapeInputs;
use crate::passes::cleanup::simplify::simplify;

const SMALL: Bounds = Bounds { small_range: true };

fn rows() -> ShapeInputs<'static> {
    ShapeInputs::lowered(Some(BatchLayout::Rows))
}

fn parse(input: &str) -> Module {
    let module = input.parse().unwrap();
    verify(&module).unwrap();
    module
}

/// Runs a pass on the first function, and verifies and prints the result.
fn after(pass: impl FnOnce(&mut Function), input: &str) -> String {
    let mut function = parse(input).functions[Func::FIRST].clone();
    pass(&mut function);
    verify_function(&function, None).unwrap_or_else(|error| panic!("{error}\n{function}"));
    function.to_string()
}

/// For passes that leave it to `simplify` to tidy up.
fn tidied(pass: impl FnOnce(&mut Function), input: &str) -> String {
    let both = |function: &mut Function| {
        pass(function);
        verify_function(function, None).unwrap();
        simplify(function);
    };
    after(both, input)
}
