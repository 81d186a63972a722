//! Emits lowered IR through Cranelift.
//!
//! A uniform or strided value is one scalar. A varying one is as many 128-bit registers as the width needs, with no
//! lane narrower than 32 bits. Cranelift does not optimize, so the order of emission is the schedule.

mod control;
mod convert;
mod lanes;
mod link;
mod memory;
mod scalar;
mod target;
mod transpose;
mod values;
mod vector;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_frontend::FunctionBuilderContext;
pub use target::Target;

use crate::code::Code;
use crate::pipeline::Lowered;
use crate::{Error, HostFunction};

pub fn emit(lowered: &Lowered, target: &Target, hosts: fn(&str) -> Option<HostFunction>) -> Result<Code, Error> {
    let (mut context, mut builder_context) = (Context::new(), FunctionBuilderContext::new());
    let mut linker = link::Linker::default();
    for function in lowered.functions.values() {
        context.clear();
        let builder = cranelift_frontend::FunctionBuilder::new(&mut context.func, &mut builder_context);
        control::translate(builder, lowered, function, target, hosts)?;
        let isa = target.isa_for(context.func.dfg.num_insts());
        if let Err(failure) = context.compile(isa, &mut ControlPlane::default()) {
            return Err(Error::Internal { kernel: function.name.clone(), reason: format!("{:?}", failure.inner) });
        }
        linker.add(function, &context);
    }
    linker.finish()
}
