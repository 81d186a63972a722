//! Takes each function through Cranelift.

use clift_ir::Func;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use super::control::translate;
use super::isa::CraneliftIsa;
use super::link::Linker;
use super::unwind::unwind_tables;
use crate::backend::object::ObjectCode;
use crate::error::Error;
use crate::pipeline::Lowered;
use crate::settings::CodegenSettings;

pub fn compile(lowered: &Lowered, settings: &CodegenSettings, wants_unwind_tables: bool) -> Result<ObjectCode, Error> {
    let isa = CraneliftIsa::of(settings.cpu_level);
    let mut context = Context::new();
    let mut builder_context = FunctionBuilderContext::new();
    let mut linker = Linker::default();
    let mut unwind_rules = Vec::new();
    for (id, function) in &lowered.functions {
        let internal = |reason| Error::Internal { kernel: function.name.clone(), reason };
        context.clear();
        let builder = FunctionBuilder::new(&mut context.func, &mut builder_context);
        let debug_slot = translate(builder, lowered, function, isa, settings.host_function)?;
        let isa = isa.isa_for(context.func.dfg.num_insts());
        // Cranelift's verifier is slow, so it runs only for someone who is looking at the passes.
        if settings.dump_passes.is_some() {
            context.verify(isa).map_err(|errors| internal(errors.to_string()))?;
        }
        context
            .compile(isa, &mut ControlPlane::default())
            .map_err(|failure| internal(format!("{:?}", failure.inner)))?;
        let place = linker.add_code(&context);
        if lowered.for_debugger {
            linker.add_statements(id, function, &context, debug_slot);
        } else {
            linker.add_locations(function, &context);
        }
        if wants_unwind_tables {
            let code = context.compiled_code().expect("the function was compiled");
            let rules = code.create_unwind_info(isa).map_err(|error| internal(error.to_string()))?;
            let is_outermost = lowered.for_debugger && Some(id) == lowered.functions.keys().next_back();
            unwind_rules.push((place, rules.filter(|_| !is_outermost)));
        }
    }
    let mut object = linker.finish();
    if wants_unwind_tables {
        let start = object.bytes.len().next_multiple_of(size_of::<usize>());
        let tables = unwind_tables(isa.isa_for(0), &unwind_rules, start);
        let kernel = || lowered.functions[Func::FIRST].name.clone();
        object.bytes.resize(start, 0);
        object.bytes.extend(tables.map_err(|error| Error::Internal { kernel: kernel(), reason: error.to_string() })?);
        object.unwind_start = Some(start);
    }
    Ok(object)
}
