//! Takes each function through Cranelift.

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use super::control::translate;
use super::isa::CraneliftIsa;
use super::link::Linker;
use crate::backend::object::ObjectCode;
use crate::error::Error;
use crate::pipeline::Lowered;
use crate::settings::CodegenSettings;

pub fn compile(lowered: &Lowered, settings: &CodegenSettings) -> Result<ObjectCode, Error> {
    let isa = CraneliftIsa::of(settings.cpu_level);
    let mut context = Context::new();
    let mut builder_context = FunctionBuilderContext::new();
    let mut linker = Linker::default();
    for function in lowered.functions.values() {
        let internal = |reason| Error::Internal { kernel: function.name.clone(), reason };
        context.clear();
        let builder = FunctionBuilder::new(&mut context.func, &mut builder_context);
        translate(builder, lowered, function, isa, settings.host_function)?;
        let isa = isa.isa_for(context.func.dfg.num_insts());
        // Cranelift's verifier is slow, so it runs only for someone who is looking at the passes.
        if settings.dump_passes.is_some() {
            context.verify(isa).map_err(|errors| internal(errors.to_string()))?;
        }
        context
            .compile(isa, &mut ControlPlane::default())
            .map_err(|failure| internal(format!("{:?}", failure.inner)))?;
        linker.add(function, &context);
    }
    Ok(linker.finish())
}
