//! The second stage: shapes and masks, for the kernel and for each way in which it calls a function.

use clift_ir::{Cfg, Func, Function, Location, Op, Type};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::{KERNEL, Specialized, redirect_calls, run};
use crate::analysis::bounds::Bounds;
use crate::analysis::shapes::{Shape, Shapes, Sources};
use crate::analysis::usage::Uses;
use crate::explain::{self, Remark};
use crate::passes::simplify::simplify;
use crate::passes::{bind, compares, division, inductions, linearize};
use crate::plan::Variant;

/// How many copies of a function are made for different shapes of arguments, before one copy serves all.
const COPIES: usize = 3;

/// A function as some of its calls need it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub source: Func,
    /// With one more for the mask, if it takes one.
    pub params: Vec<Shape>,
    pub result: Shape,
}

pub struct Vectorized {
    pub functions: PrimaryMap<Func, Function>,
    pub signatures: PrimaryMap<Func, Signature>,
    pub divergences: Vec<(Location, Remark)>,
}

pub fn vectorize(source: &Specialized, variant: Variant) -> Vectorized {
    let layout = (variant.width > 1).then_some(variant.layout);
    let diverges = |callee| layout.is_some() && source.usages[callee].uses.contains(Uses::LANES);
    let mut signatures = PrimaryMap::<Func, Signature>::new();
    signatures.push(Signature { source: KERNEL, params: Vec::new(), result: Shape::UNIFORM });
    let mut divergences = Vec::new();
    let mut copies = FxHashMap::<Func, Vec<Func>>::default();
    let mut functions = PrimaryMap::<Func, Function>::new();

    while let Some(signature) = signatures.get(functions.next_key()).cloned() {
        let scalar = if layout.is_some() { &source.normalized } else { &source.functions };
        let mut function = scalar[signature.source].clone();
        run("turn_to_axis", &mut function, |f| bind::turn_to_axis(f, variant.axis));
        let mut mask = function.constant(Type::Bool, 1);
        if signature.params.len() > function.params.len() {
            mask = function.add_param(Type::Bool);
        } else if signature.source == KERNEL && variant.partial {
            mask = linearize::add_entry_mask(&mut function);
        }
        let sources = Sources { layout, params: &signature.params, diverges: &diverges, hopeful: false };
        let bounds = Bounds { small_range: variant.small_range };
        run("rebase_pointers", &mut function, |f| inductions::rebase_pointers(f, sources));
        run("narrow_compares", &mut function, |f| compares::narrow_compares(f, sources, bounds));
        run("lower_divisions", &mut function, |f| division::lower_divisions(f, sources));
        if layout.is_some() {
            let cfg = Cfg::new(&function);
            let shapes = Shapes::new(&function, &cfg, sources);
            divergences.extend(explain::divergences(&function, &cfg, &shapes));
            run("linearize", &mut function, |f| linearize::linearize(f, &cfg, &shapes, mask));
            run("simplify", &mut function, simplify);
        }

        let shapes = Shapes::new(&function, &Cfg::new(&function), sources);
        redirect_calls(&mut function, |function, call, callee| {
            let result = shapes.of(call);
            let mask = function.insts[call].mask.filter(|_| !result.is_uniform());
            let mut params = Vec::new();
            function.op(call).for_each_operand(|argument| params.push(shapes.of(argument)));
            params.extend(mask.map(|_| Shape::Varying));
            let mut wanted = Signature { source: callee, params, result };
            let known = copies.entry(callee).or_default();
            let find = |wanted: &Signature| known.iter().copied().find(|&id| signatures[id] == *wanted);
            if known.len() >= COPIES && find(&wanted).is_none() && !result.is_uniform() {
                wanted.params = vec![Shape::Varying; source.functions[callee].params.len() + 1];
            }
            if wanted.params.len() > source.functions[callee].params.len() {
                let mask = mask.unwrap_or_else(|| function.constant(Type::Bool, 1));
                if let Op::Call(_, arguments) = &mut function.insts[call].op {
                    arguments.push(mask);
                }
            }
            find(&wanted).unwrap_or_else(|| *known.push_mut(signatures.push(wanted)))
        });
        functions.push(function);
    }
    Vectorized { functions, signatures, divergences }
}
