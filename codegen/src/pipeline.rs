//! The order of passes, in three stages.
//!
//! 1. *Specialize*, once for each set of samplers and image formats: scalar code, inlined and expanded.
//! 2. *Vectorize*: shapes and masks. The result still has no lane count.
//! 3. *Lower* for a width: memory layout, barriers, addresses and the loops over batches. An emitter takes it from there.

use clift_ir::{Cfg, Func, Function, Location, Op, Type};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::bounds::Bounds;
use crate::analysis::shapes::{Shape, Shapes, Sources};
use crate::analysis::usage::{Usages, Uses};
use crate::analysis::width::Estimate;
use crate::code::Code;
use crate::edit::placed;
use crate::emit::Target;
use crate::explain::{self, Remark};
use crate::kernel::Compiled;
use crate::passes::batches::{Batching, Suspension};
use crate::passes::bind::Binding;
use crate::passes::calls::Cells;
use crate::passes::hoist::hoist;
use crate::passes::simplify::simplify;
use crate::passes::{addresses, barriers, batches, bind, calls, coalesce, compares, division};
use crate::passes::{expand, inline, linearize, normalize, pack, sink, unmask, variables};
use crate::plan::{Layout, Needs, Variant};
use crate::region::Region;
use crate::wide::Isa;
use crate::{Error, Kernel};

/// The most lanes that are chosen freely: four registers to a 32-bit value.
pub const WIDEST: u32 = 16;
/// The kernel is the first function at every stage.
const KERNEL: Func = Func::FIRST;
/// How many instructions inlining may bring a function to.
const SIZE_LIMIT: usize = 4 << 20;
/// How many copies of a function are made for different shapes of arguments, before one copy serves all.
const COPIES: usize = 3;

/// In debug builds, the file that gets each pass's result. The latest machine code goes beside it.
pub fn dump_path() -> Option<std::path::PathBuf> {
    std::env::var_os("CLIFT_DUMP_PASSES").filter(|_| cfg!(debug_assertions)).map(Into::into)
}

/// Runs a pass. Debug builds verify its result.
fn run(name: &str, function: &mut Function, pass: impl FnOnce(&mut Function)) {
    pass(function);
    if cfg!(debug_assertions) {
        if let Some(path) = dump_path()
            && let Ok(mut file) = std::fs::File::options().create(true).append(true).open(path)
        {
            _ = std::io::Write::write_all(&mut file, format!("; after {name}\n{function}\n").as_bytes());
        }
        clift_ir::verify_function(function, None).unwrap_or_else(|error| panic!("after {name}: {error}"));
    }
}

/// Points each call at the function that `choose` gives for it.
fn redirect_calls(function: &mut Function, mut choose: impl FnMut(&mut Function, clift_ir::Value, Func) -> Func) {
    let is_call = |(_, value)| matches!(function.op(value), Op::Call(..)).then_some(value);
    for call in placed(function, &Cfg::new(function)).filter_map(is_call).collect::<Vec<_>>() {
        let Op::Call(callee, _) = *function.op(call) else { continue };
        let chosen = choose(function, call, callee);
        if let Op::Call(callee, _) = &mut function.insts[call].op {
            *callee = chosen;
        }
    }
}

/// A kernel and what it still calls, for one set of bindings.
pub struct Specialized {
    functions: PrimaryMap<Func, Function>,
    /// The same, ready to be vectorized. One lane runs faster without.
    normalized: PrimaryMap<Func, Function>,
    usages: Usages,
    bindings: Vec<Binding>,
    pub needs: Needs,
}

pub fn specialize(kernel: &Kernel, bindings: &[Binding], target: &Target) -> Result<Specialized, Error> {
    let (originals, facts) = (&kernel.program.module.functions, kernel.facts());
    let mut sources: PrimaryMap<Func, Func> = [kernel.entry].into_iter().collect();
    let mut functions = PrimaryMap::<Func, Function>::new();
    while let Some(&source) = sources.get(functions.next_key()) {
        let mut function = originals[source].clone();
        let mut inlined = true;
        while inlined {
            if source == kernel.entry {
                run("bind_arguments", &mut function, |f| bind::bind_arguments(f, bindings));
            }
            run("bind_target", &mut function, |f| bind::bind_target(f, target.has_fma, facts.sub_group_size));
            run("simplify", &mut function, simplify);
            run("inline", &mut function, |f| inlined = inline::inline_round(f, originals, &kernel.usages));
            if function.insts.len() > SIZE_LIMIT {
                let reason = format!("inlining the functions that reach a barrier passes {SIZE_LIMIT} instructions");
                return Err(Error::TooLarge { kernel: kernel.name(), reason });
            }
        }
        run("load_keys", &mut function, bind::load_keys);
        run("expand", &mut function, |f| expand::expand(f, target.has_fma));
        run("simplify", &mut function, simplify);
        redirect_calls(&mut function, |_, _, callee| {
            let known = sources.iter().find(|(_, source)| **source == callee).map(|(id, _)| id);
            known.unwrap_or_else(|| sources.push(callee))
        });
        functions.push(function);
    }

    let usages = Usages::new(&functions, KERNEL);
    // A vote whose result is unused still asks for lockstep.
    let uses = usages[KERNEL].uses | kernel.usages[kernel.entry].uses & Uses::SUB_GROUP;
    let mut normalized = functions.clone();
    normalized.values_mut().for_each(|function| run("normalize", function, normalize::normalize));
    let estimate = Estimate::of_best_axis(&normalized, !uses.contains(Uses::SUB_GROUP));
    let settings = kernel.program.settings;
    let width_for = |isa| match settings.lanes {
        _ if uses.contains(Uses::SUB_GROUP) => facts.sub_group_size,
        _ if uses.contains(Uses::WAITING) => 1,
        Some(lanes) => lanes,
        None => estimate.width(isa, facts.private_size, uses.contains(Uses::BARRIER)),
    };
    let full_width = Isa::new(settings.cpu_level).filter(|_| settings.widen).map(|isa| width_for(Some(isa)));
    let has_local_memory = facts.local_size > 0 || bindings.contains(&Binding::Local);
    let needs = Needs {
        uses,
        has_local_memory,
        axis: estimate.axis,
        transposes: estimate.transposes,
        width: width_for(None),
        full_width,
    };
    Ok(Specialized { functions, normalized, usages, bindings: bindings.to_vec(), needs })
}

impl Specialized {
    pub fn size(&self) -> usize {
        self.functions.keys().map(|id| self.usages[id].size).sum()
    }
}

/// A function as some of its calls need it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Signature {
    source: Func,
    /// With one more for the mask, if it takes one.
    params: Vec<Shape>,
    result: Shape,
}

struct Vectorized {
    functions: PrimaryMap<Func, Function>,
    signatures: PrimaryMap<Func, Signature>,
    divergences: Vec<(Location, Remark)>,
}

fn vectorize(source: &Specialized, variant: Variant) -> Vectorized {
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

/// Functions that an emitter can take as they are.
pub struct Lowered {
    /// The first takes a `Context` and runs its task.
    pub functions: PrimaryMap<Func, Function>,
    pub width: u32,
    /// Where the source branched on a varying value.
    pub divergences: Vec<(Location, Remark)>,
}

impl Lowered {
    pub fn shapes(&self, function: &Function, cfg: &Cfg) -> Shapes {
        Shapes::new(function, cfg, Sources::lowered((self.width > 1).then_some(Layout::Rows)))
    }
}

/// Gives the layout of a batch's frame too.
pub fn lower(kernel: &Kernel, source: &Specialized, variant: Variant, copy_budget: usize) -> (Lowered, Region) {
    let Vectorized { mut functions, signatures, divergences } = vectorize(source, variant);
    let Variant { layout, width, small_range, .. } = variant;
    let (batching, sources) = (Batching { layout, width }, Sources::lowered((width > 1).then_some(layout)));
    let uses = source.needs.uses;
    let mut frame = Region::default();
    let state = frame.cell(Type::I32, Shape::UNIFORM, width);
    let cells = signatures.iter().map(|(id, it)| Cells::new(&functions[id], &it.params, it.result, &mut frame, width));
    let cells: PrimaryMap<Func, _> = cells.collect();

    // The kernel goes last, since it needs the size of the whole frame.
    for (id, function) in functions.iter_mut().rev() {
        let suspends = id == KERNEL && uses.intersects(Uses::SUSPENDING);
        let place = |global| kernel.place(global);
        run("place_variables", function, |f| variables::place_variables(f, &mut frame, width, &place));
        if suspends && uses.contains(Uses::WAITING) {
            let observing = |callee: Func| source.usages[signatures[callee].source].uses.contains(Uses::OBSERVING);
            run("add_yields", function, |f| barriers::add_yields(f, &observing));
        }
        run("lower_calls", function, |f| calls::lower_calls(f, &cells));
        if id != KERNEL {
            run("lower_callee", function, |f| calls::lower_callee(f, &cells[id]));
        }
        if width > 1 {
            run("copy_for_all_lanes", function, |f| unmask::copy_for_all_lanes(f, sources, width, copy_budget));
            run("pack_narrow_accesses", function, pack::pack_narrow_accesses);
        }
        run("hoist", function, hoist);
        run("lower_addresses", function, |f| addresses::lower_addresses(f, sources, Bounds { small_range }));
        run("simplify", function, simplify);
        run("coalesce", function, |f| coalesce::coalesce(f, sources));
        if suspends {
            run("cut_at_barriers", function, |f| barriers::cut_at_barriers(f, sources, &mut frame, width));
        }
        if id == KERNEL {
            let suspension = Suspension { state, frame_size: frame.stride(), yields: uses.contains(Uses::WAITING) };
            let suspension = suspends.then_some(suspension);
            run("wrap_kernel", function, |f| batches::wrap_kernel(f, batching, &source.bindings, suspension));
        } else {
            run("wrap_callee", function, |f| batches::wrap_callee(f, batching));
        }
        run("simplify", function, simplify);
        run("hoist", function, hoist);
        run("simplify", function, simplify);
        run("sink", function, sink::sink);
    }
    (Lowered { functions, width, divergences }, frame)
}

/// `copy_budget` is how many instructions may be copied to spare masks.
pub fn compile(
    kernel: &Kernel,
    source: &Specialized,
    variant: Variant,
    copy_budget: usize,
    emit: impl FnOnce(&Lowered) -> Result<Code, Error>,
) -> Result<Compiled, Error> {
    let (lowered, frame) = lower(kernel, source, variant, copy_budget);
    if i32::try_from(frame.stride()).is_err() {
        let reason = format!("{} work-items need {} bytes of private memory", variant.width, frame.stride());
        return Err(Error::TooLarge { kernel: kernel.name(), reason });
    }
    let code = emit(&lowered)?;
    Ok(Compiled {
        program: kernel.program.clone(),
        variant,
        uses: source.needs.uses,
        code,
        frame_size: frame.stride(),
        frame_align: frame.align(),
    })
}
