//! Makes SPIR 1.2 look like clang's output of today.
//!
//! LLVM upgrades the bitcode itself. What is left is the interface: SPIR lists its kernels in named metadata, mangles
//! builtins in an older way, and has pointers and integers for images, samplers and events. Small functions bridge
//! each difference, and are inlined later.

use std::fmt;

use rspirv::spirv::AccessQualifier;

use super::spirv::Image;
use crate::error::{CompileError, Result};
use crate::llvm::text::{TARGET, list, quoted};
use crate::llvm::{Context, Module, Value, ValueKind};
use crate::mangle::{self, Param};
use crate::names::KERNEL_BODY;

const SAMPLER: &str = "target(\"spirv.Sampler\")";
const EVENT: &str = "target(\"spirv.Event\")";

pub fn read<'c>(context: &'c Context, bitcode: &[u8]) -> Result<Module<'c>> {
    let invalid = |reason: String| CompileError::new(format!("the SPIR module is invalid: {}", reason.trim_end()));
    let module = context.parse_unverified(bitcode).map_err(invalid)?;
    if !module.triple().starts_with("spir64") {
        return Err(CompileError::new(format!(
            "the bitcode is for `{}`, and the device takes `spir64`",
            module.triple()
        )));
    }
    let mut bridges = Bridges::default();
    // Bitcode from a later clang has no such list, and needs no bridges.
    for node in module.metadata("opencl.kernels") {
        if let [kernel, columns @ ..] = &node.node_operands()[..]
            && kernel.kind() == ValueKind::LLVMFunctionValueKind
            && !kernel.is_declaration()
        {
            bridges.kernel(&module, *kernel, columns);
        }
    }
    for function in module.functions().filter(|function| function.is_declaration() && !function.is_intrinsic()) {
        if function.is_kernel() {
            function.export_as(&format!("{KERNEL_BODY}{}", function.name()));
        }
        function.make_callable();
        bridges.builtin(function);
    }
    module.verify().map_err(invalid)?;
    let bridges = context.assemble(&bridges.finish()).map_err(|mistake| invalid(mistake.reason))?;
    module.retarget(&bridges);
    module.link(bridges).map_err(invalid)?;
    Ok(module)
}

/// A value in LLVM's text form.
#[derive(Clone)]
struct TextValue {
    ty: String,
    name: String,
}

impl fmt::Display for TextValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

/// The text of the functions that bridge the differences.
#[derive(Default)]
struct Bridges {
    declarations: std::collections::BTreeSet<String>,
    definitions: String,
    /// The instructions of the function at hand.
    body: String,
    values: usize,
}

impl Bridges {
    fn finish(self) -> String {
        self.declarations.iter().fold(TARGET.to_owned(), |text, declaration| text + declaration) + &self.definitions
    }

    fn call(&mut self, name: &str, result: &str, arguments: &[TextValue], attributes: &str) -> TextValue {
        let name = quoted(name);
        let types = list(arguments.iter().map(|argument| &argument.ty));
        self.declarations.insert(format!("declare spir_func {result} @{name}({types}) {attributes}\n"));
        let arguments = list(arguments);
        self.instruction(result, &format!("call spir_func {result} @{name}({arguments})"))
    }

    fn instruction(&mut self, ty: &str, instruction: &str) -> TextValue {
        self.values += 1;
        let value = if ty == "void" { String::new() } else { format!("%v{}", self.values) };
        self.body += &format!("{value} {} {instruction}\n", if value.is_empty() { "" } else { "=" });
        TextValue { ty: ty.into(), name: value }
    }

    /// Turns an opaque object into what stands for it in SPIR, or back.
    fn convert(&mut self, value: TextValue, to: &str) -> TextValue {
        match to {
            _ if value.ty == to => value,
            "i32" => {
                let word = self.convert(value, "i64");
                self.instruction(to, &format!("trunc {word} to i32"))
            }
            _ => {
                let name = format!("_Z12__clift_word {} {to}", value.ty);
                self.call(&name, to, &[value], "memory(none) nounwind willreturn speculatable")
            }
        }
    }

    fn define(&mut self, head: &str, result: TextValue) {
        self.definitions += &format!("define {head} {{\n{}ret {result}\n}}\n", std::mem::take(&mut self.body));
    }

    /// Moves a kernel's body aside, for a new kernel with today's types and metadata to call.
    fn kernel(&mut self, module: &Module, kernel: Value, columns: &[Value]) {
        let name = kernel.name().into_owned();
        kernel.export_as(&format!("{KERNEL_BODY}{name}"));
        let columns: Vec<_> = columns.iter().map(|column| column.node_operands()).collect();
        let columns: Vec<_> =
            columns.iter().filter_map(|column| Some((column.first()?.as_text()?, &column[1..]))).collect();
        let cell = |title: &str, index: usize| {
            columns.iter().find_map(|(name, cells)| (name == title).then_some(cells))?.get(index)?.as_text()
        };

        let mut params = Vec::new();
        let mut arguments = Vec::new();
        for (index, param) in kernel.params().enumerate() {
            let old = param.ty().to_string();
            let value = format!("%p{index}");
            let type_name = cell("kernel_arg_base_type", index).or(cell("kernel_arg_type", index)).unwrap_or_default();
            let access = match cell("kernel_arg_access_qual", index).as_deref() {
                Some("write_only") => AccessQualifier::WriteOnly,
                _ => AccessQualifier::ReadOnly,
            };
            let image = type_name.strip_suffix("_t").and_then(|kind| Image::from_kind(kind, access));
            let new = image.map(|image| image.to_string()).or((type_name == "sampler_t").then(|| SAMPLER.into()));
            let new = new.unwrap_or(old.clone());
            let copy = kernel.by_value(index).map_or(String::new(), |(ty, align)| {
                let size = module.layout().size(ty);
                let align = align.max(module.layout().alignment(ty));
                format!("byval([{size} x i8]) align {align}")
            });
            params.push(format!("{new} {copy} {value}"));
            arguments.push(self.convert(TextValue { ty: new, name: value }, &old));
        }
        let result = self.call(&kernel.name(), "void", &arguments, "");

        let spell =
            |cell: &Value| cell.as_text().map_or_else(|| cell.to_string(), |text| format!("!{}", quoted(&text)));
        let is_plain = |title: &str| title.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let attach = |(title, cells): &(String, &[Value])| format!(" !{title} !{{{}}}", list(cells.iter().map(spell)));
        let metadata: String = columns.iter().filter(|(title, _)| is_plain(title)).map(attach).collect();
        let attributes = "convergent nounwind \"uniform-work-group-size\"=\"true\"";
        self.define(&format!("spir_kernel void @{}({}) {attributes}{metadata}", quoted(&name), list(params)), result);
    }

    /// Defines a builtin that the library knows by another name.
    fn builtin(&mut self, function: Value) -> Option<()> {
        let old_name = function.name();
        let (name, mut params) = mangle::demangle(&old_name).filter(|_| clift_builtins::unit(&old_name).is_none())?;
        let access = if name.starts_with("write_") { AccessQualifier::WriteOnly } else { AccessQualifier::ReadOnly };
        let old: Vec<_> = function
            .params()
            .zip(0..)
            .map(|(param, index)| TextValue { ty: param.ty().to_string(), name: format!("%p{index}") })
            .collect();
        let mut types = Vec::new();
        for (param, TextValue { ty, .. }) in params.iter_mut().zip(&old) {
            let kind = if let Param::Named(name) = param { name.strip_prefix("ocl_") } else { None };
            types.push(match kind {
                Some("sampler") => SAMPLER.into(),
                Some("event") => EVENT.into(),
                Some(kind) if let Some(image) = Image::from_kind(kind, access) => {
                    *param = Param::Named(image.mangled_name());
                    image.to_string()
                }
                _ => ty.clone(),
            });
        }
        let new_name = mangle::mangle(name, &params);
        clift_builtins::unit(&new_name)?;

        let arguments: Vec<_> = old.iter().zip(&types).map(|(value, ty)| self.convert(value.clone(), ty)).collect();
        let old_result = function.contents_type().result().to_string();
        let result = self.call(&new_name, if name.starts_with("async_") { EVENT } else { &old_result }, &arguments, "");
        let result = self.convert(result, &old_result);
        let params = list(&old);
        self.define(
            &format!("linkonce_odr spir_func {old_result} @{}({params}) alwaysinline", quoted(&old_name)),
            result,
        );
        Some(())
    }
}
