//! Sends clang's own math builtins, such as `__builtin_fmodf`, to the library, and helps other passes call it.
//!
//! Clang makes of each an instruction, an intrinsic or a call to C's math library. Translation has forms for the
//! simplest of them, such as `llvm.floor`. The others become calls to builtins, one for each lane.

use crate::llvm::{Builder, Module, Opcode, Shape, Type, Value};
use crate::mangle::{Param, mangle, split};

/// The functions of C and intrinsics of LLVM that OpenCL C has under the same name.
const SAME_NAME: &[&str] = &[
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "exp10",
    "exp2",
    "expm1",
    "fdim",
    "fmod",
    "hypot",
    "ilogb",
    "ldexp",
    "lgamma",
    "log",
    "log10",
    "log1p",
    "log2",
    "logb",
    "nextafter",
    "pow",
    "remainder",
    "remquo",
    "sin",
    "sinh",
    "tan",
    "tanh",
    "tgamma",
];

/// The builtins that serve a function of C or an intrinsic: one for each of its results.
fn builtins_for(name: &str) -> Option<&'static [&'static str]> {
    Some(match name {
        "powi" => &["pown"],
        "scalbn" => &["ldexp"],
        "scalbln" => &["__clift_scalbln"],
        "lround" | "llround" => &["__clift_lround"],
        "lrint" | "llrint" => &["__clift_lrint"],
        "frexp" => &["__clift_frexp_fraction", "__clift_frexp_exponent"],
        "modf" => &["__clift_modf_fraction", "trunc"],
        "sincos" => &["sin", "cos"],
        "sincospi" => &["sinpi", "cospi"],
        _ => std::slice::from_ref(SAME_NAME.iter().find(|&&same| same == name)?),
    })
}

/// Replaces an instruction by calls to the library, if it is math that needs them. Says whether it did.
pub fn lower(module: &Module, instruction: Value) -> bool {
    let Some((builtins, arguments)) = recognize(instruction) else { return false };
    let ty = instruction.ty();
    let results = match ty.shape() {
        Shape::Struct(count) => (0..count).map(|index| ty.member(index.into())).collect(),
        _ => vec![ty],
    };
    let params: Option<Vec<_>> = arguments.iter().map(|argument| param(argument.ty())).collect();
    let Some(params) = params.filter(|_| results.len() == builtins.len()) else { return false };
    let names: Vec<_> = builtins.iter().map(|builtin| mangle(builtin, &params)).collect();
    if names.iter().any(|name| clift_builtins::unit(name).is_none()) {
        return false;
    }

    let builder = Builder::before(module, instruction);
    let call = |(name, ty): (&String, Type)| call_for_each_lane(module, &builder, name, ty, &arguments);
    let values: Vec<_> = names.iter().zip(results).map(call).collect();
    let is_struct = matches!(ty.shape(), Shape::Struct(_));
    instruction.replace_uses(if is_struct { builder.join(ty, &values) } else { values[0] });
    instruction.erase();
    true
}

/// The builtins for an instruction, and their arguments.
fn recognize(instruction: Value) -> Option<(&'static [&'static str], Vec<Value>)> {
    if instruction.is(Opcode::LLVMFRem) {
        return Some((&["fmod"], instruction.operands().collect()));
    }
    let name = instruction.callee().filter(|callee| callee.is_declaration())?.name();
    let builtins = match name.strip_prefix("llvm.") {
        Some(intrinsic) => builtins_for(intrinsic.split('.').next()?),
        // C marks the form for `float` with a last letter.
        None => builtins_for(&name).or_else(|| builtins_for(name.strip_suffix('f')?)),
    };
    Some((builtins?, instruction.arguments().collect()))
}

/// How one lane of an argument is mangled. The only pointer is that of `remquo`.
fn param(ty: Type) -> Option<Param> {
    Some(match ty.lanes().0.shape() {
        Shape::Half => Param::Scalar("Dh"),
        Shape::Float => Param::Scalar("f"),
        Shape::Double => Param::Scalar("d"),
        Shape::Int(32) => Param::Scalar("i"),
        Shape::Int(64) => Param::Scalar("l"),
        Shape::Pointer(space) => Param::Scalar("i").pointer(space, ""),
        _ => return None,
    })
}

/// Calls a scalar function of the library. A scalar argument serves every lane.
pub fn call_for_each_lane(module: &Module, builder: &Builder, name: &str, ty: Type, arguments: &[Value]) -> Value {
    let (element, lanes) = ty.lanes();
    // `long long` has 128 bits, but the builtins that round to it give a `long`.
    let returned = if element.shape() == Shape::Int(128) { module.context.int(64) } else { element };
    let params: Vec<_> = arguments.iter().map(|argument| argument.ty().lanes().0).collect();
    let builtin = module.declare(name, returned.function(&params));
    let call = |lane| {
        let arguments: Vec<_> = arguments.iter().map(|&argument| builder.lane(argument, lane)).collect();
        builder.cast(Opcode::LLVMSExt, builder.call(builtin, &arguments), element)
    };
    builder.join(ty, &(0..lanes).map(call).collect::<Vec<_>>())
}

/// Gives the users of an instruction what a scalar function of the library makes of its result and further arguments.
pub fn pass_result_through(module: &Module, instruction: Value, name: &str, further: &[Value]) {
    let builder = Builder::before(module, instruction.next());
    // The copy keeps the new calls' own use of the result from being replaced.
    let copy = builder.freeze(instruction);
    let changed = call_for_each_lane(module, &builder, name, instruction.ty(), &[&[copy], further].concat());
    instruction.replace_uses(changed);
    copy.replace_uses(instruction);
    copy.erase();
}

/// Whether a value is a `float` or a vector of them.
pub fn is_single(value: Value) -> bool {
    value.ty().lanes().0.shape() == Shape::Float
}

/// The plain name of the builtin or intrinsic that an instruction calls, such as `sqrt`. Needs: the library not yet linked.
pub fn called_builtin(instruction: Value) -> Option<String> {
    let callee = instruction.callee().filter(|callee| callee.is_declaration())?;
    if callee.is_intrinsic() {
        return Some(callee.intrinsic_stem());
    }
    split(&callee.name()).map(|(name, _)| name.into())
}
