//! Functions and their control flow. A block of SPIR-V stays one block.

use rspirv::spirv::{Decoration, FunctionControl, FunctionParameterAttribute, LoopControl, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::Symbol;
use super::instruction::literal;
use super::value::convention;
use super::{Id, Instruction, Line, Result, Translator, Type, TypedValue};
use crate::llvm::text::list;

#[derive(Clone)]
pub struct Prototype {
    pub symbol: String,
    pub result: Type,
    pub params: Vec<PrototypeParameter>,
}

#[derive(Clone)]
pub struct PrototypeParameter {
    pub id: Id,
    pub value: TypedValue,
    pub attributes: String,
    /// What it points to, if it is passed as a pointer to a copy.
    pub copied: Option<Type>,
}

impl Prototype {
    /// A call with these arguments, or with the parameters themselves, the head of the definition.
    pub fn applied<'v>(&self, symbol: &str, arguments: impl IntoIterator<Item = &'v TypedValue>) -> String {
        let spell = |(param, value): (&PrototypeParameter, &TypedValue)| {
            format!("{} {} {}", value.ty, param.attributes, value.text)
        };
        format!("{} {symbol}({})", self.result, list(self.params.iter().zip(arguments).map(spell)))
    }

    pub fn head(&self, symbol: &str) -> String {
        self.applied(symbol, self.params.iter().map(|param| &param.value))
    }
}

/// The function at hand.
#[derive(Default)]
pub struct Body<'a> {
    pub values: FxHashMap<Id, TypedValue>,
    pub lines: Vec<Line>,
    /// What runs before the first block.
    entry: Vec<Line>,
    is_on_entry: bool,
    temporaries: usize,
    block: Id,
    blocks: FxHashSet<Id>,
    /// How many edges lead from one block to another. LLVM wants an entry in a phi for each.
    edges: FxHashMap<(Id, Id), usize>,
    /// Each with its block, its value and its place in `lines`.
    phis: Vec<(Instruction<'a>, Id, TypedValue, usize)>,
    /// The metadata for the branches back to a loop's header.
    loops: FxHashMap<Id, String>,
}

impl Body<'_> {
    pub fn temporary(&mut self, ty: &Type) -> TypedValue {
        self.temporaries += 1;
        TypedValue::new(ty, format!("%t{}", self.temporaries))
    }

    pub fn push(&mut self, line: Line) {
        if self.is_on_entry { self.entry.push(line) } else { self.lines.push(line) }
    }

    fn edge(&mut self, to: Id) -> String {
        *self.edges.entry((self.block, to)).or_default() += 1;
        format!("label %b{to}")
    }
}

impl<'a> Translator<'a> {
    /// What `work` emits goes to the start of the function.
    pub fn on_entry<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.body.is_on_entry, true);
        let result = work(self);
        self.body.is_on_entry = before;
        result
    }

    pub fn has_attribute(&self, param: Id, attribute: FunctionParameterAttribute) -> bool {
        self.declared.decorations(param, Decoration::FuncParamAttr).any(|inst| inst.word(0) == Ok(attribute as u32))
    }

    pub fn is_restrict(&self, param: Id) -> bool {
        self.has_attribute(param, FunctionParameterAttribute::NoAlias) || self.declared.has(param, Decoration::Restrict)
    }

    pub fn prototype(&mut self, function: &[Instruction]) -> Result<()> {
        let head = &function[0];
        self.origin = head.offset;
        if head.op != Op::Function || function.last().is_none_or(|last| last.op != Op::FunctionEnd) {
            return Err("it is not inside OpFunction and OpFunctionEnd".into());
        }
        let symbol = self.declared.symbol(head.result).name;
        let result = self.result_type(head)?;
        let mut params = Vec::new();
        for inst in function.iter().filter(|inst| inst.op == Op::FunctionParameter) {
            self.origin = inst.offset;
            let id = inst.result;
            let ty = self.result_type(inst)?;
            let is_copied = self.has_attribute(id, FunctionParameterAttribute::ByVal);
            let copied = is_copied.then(|| self.pointee(&ty)).transpose()?;
            let attributes = match &copied {
                Some(copied) => format!("byval({copied}) align {}", self.alignment(id, copied)),
                None if ty.space().is_ok() && self.is_restrict(id) => "noalias".into(),
                None => String::new(),
            };
            params.push(PrototypeParameter { id, value: TypedValue::new(&ty, format!("%p{id}")), attributes, copied });
        }
        self.functions.insert(head.result, Prototype { symbol, result, params });
        Ok(())
    }

    pub fn callee(&self, id: Id) -> Result<Prototype> {
        self.functions.get(&id).cloned().ok_or_else(|| format!("%{id} is no function"))
    }

    pub fn function(&mut self, function: &[Instruction<'a>]) -> Result<()> {
        let head = &function[0];
        self.origin = head.offset;
        let signature = self.callee(head.result)?;
        let symbol = &signature.symbol;
        let prototype = signature.head(&signature.symbol);
        let Some(first) = function.iter().find(|inst| inst.op == Op::Label) else {
            self.imports.insert(symbol.clone(), format!("declare {} {prototype}", convention(symbol)));
            return Ok(());
        };
        // `DontInline` and `OptNoneEXT` are only hints, and unoptimized modules have them on every function.
        let is_inline = head.word(0)? & FunctionControl::INLINE.bits() != 0;
        let hint = if is_inline { "alwaysinline" } else { "" };
        let scope = self.begin_scope(symbol, function);

        self.body = Body::default();
        self.body.values.extend(signature.params.iter().map(|param| (param.id, param.value.clone())));
        for inst in &function[1..function.len() - 1] {
            self.origin = inst.offset;
            if !self.control(inst)? {
                let value = self.operation(inst)?;
                self.body.values.insert(inst.result, value);
            }
        }
        self.complete_phis()?;

        self.origin = head.offset;
        let Symbol { linkage, .. } = self.declared.symbol(head.result);
        self.write(format!("define {linkage} spir_func {prototype} convergent nounwind {hint} {scope} {{"));
        self.lines.append(&mut self.body.entry);
        self.write(format!("br label %b{}", first.result));
        self.lines.append(&mut self.body.lines);
        self.origin = function[function.len() - 1].offset;
        self.write("}".into());
        self.defined.insert(symbol.clone());
        Ok(())
    }

    /// Gives false for an instruction that is not about control flow.
    fn control(&mut self, inst: &Instruction<'a>) -> Result<bool> {
        let end = match inst.op {
            Op::Branch => format!("br {}{}", self.body.edge(inst.word(0)?), self.loop_hint(inst.operands)),
            Op::BranchConditional => {
                let ([condition], targets) = (self.operands(inst)?, [inst.word(1)?, inst.word(2)?]);
                format!("br {condition}, {}{}", list(targets.map(|to| self.body.edge(to))), self.loop_hint(&targets))
            }
            Op::Switch => {
                let [selector] = self.operands(inst)?;
                let words = selector.ty.width().div_ceil(32) as usize;
                let mut text = format!("switch {selector}, {} [", self.body.edge(inst.word(1)?));
                for case in inst.rest(2).chunks(words + 1) {
                    let target = self.body.edge(*case.get(words).ok_or("a case lacks its label")?);
                    let number = literal(&case[..words]) & u64::MAX >> (64 - selector.ty.width());
                    text += &format!(" {}, {target}", TypedValue::int(&selector.ty, number));
                }
                text + "]"
            }
            Op::Return => "ret void".into(),
            Op::ReturnValue => format!("ret {}", self.value(inst.word(0)?)?),
            Op::Unreachable => "unreachable".into(),
            _ => return self.structure(inst),
        };
        self.statement(end);
        self.body.block = 0;
        Ok(true)
    }

    fn structure(&mut self, inst: &Instruction<'a>) -> Result<bool> {
        match inst.op {
            Op::Nop => {}
            _ if self.is_location(inst) => self.locate(inst)?,
            Op::FunctionParameter if self.body.blocks.is_empty() => {}
            Op::Label if self.body.block != 0 => return Err("the block before it has no end".into()),
            Op::Label => {
                if !self.body.blocks.insert(inst.result) {
                    return Err(format!("%{} is defined twice", inst.result));
                }
                self.body.block = inst.result;
                self.body.push(Line { text: format!("b{}:", inst.result), origin: self.origin });
            }
            _ if self.body.block == 0 && inst.op != Op::ExtInst => return Err("it is outside a block".into()),
            Op::SelectionMerge => {}
            Op::LoopMerge | Op::LoopControlINTEL => {
                let control = LoopControl::from_bits_retain(inst.word(if inst.op == Op::LoopMerge { 2 } else { 0 })?);
                let hints = [(LoopControl::UNROLL, "enable"), (LoopControl::DONT_UNROLL, "disable")];
                if let Some((_, hint)) = hints.iter().find(|(flag, _)| control.contains(*flag)) {
                    let node = self.metadata(&format!("distinct !{{!self, !{{!\"llvm.loop.unroll.{hint}\"}}}}"));
                    self.body.loops.insert(self.body.block, format!(", !llvm.loop {node}"));
                }
            }
            Op::Phi => {
                let value = self.result_type(inst).map(|ty| self.body.temporary(&ty))?;
                self.body.values.insert(inst.result, value.clone());
                self.body.phis.push((*inst, self.body.block, value, self.body.lines.len()));
                self.body.push(Line { text: String::new(), origin: self.origin });
            }
            Op::FunctionCall => {
                let callee = self.callee(inst.word(0)?)?;
                let arguments = self.values(inst.rest(1))?;
                if arguments.len() != callee.params.len() {
                    return Err(format!("it has {} of {} arguments", arguments.len(), callee.params.len()));
                }
                let call = callee.applied(&callee.symbol, &arguments);
                let value = self.emit(&callee.result, format_args!("call {} {call}", convention(&callee.symbol)));
                self.body.values.insert(inst.result, value.with_type(self.result_type(inst)?)?);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn loop_hint(&self, targets: &[Id]) -> &str {
        targets.iter().find_map(|target| self.body.loops.get(target)).map_or("", String::as_str)
    }

    fn complete_phis(&mut self) -> Result<()> {
        for (inst, block, value, place) in std::mem::take(&mut self.body.phis) {
            self.origin = inst.offset;
            let mut entries = Vec::new();
            let mut seen = FxHashSet::default();
            for &[incoming, from] in inst.operands.as_chunks().0.iter().filter(|[_, from]| seen.insert(*from)) {
                let edges =
                    *self.body.edges.get(&(from, block)).ok_or_else(|| format!("%{from} does not lead here"))?;
                entries.extend(vec![format!("[{}, %b{from}]", self.value(incoming)?.text); edges]);
            }
            self.body.lines[place].text = format!("{} = phi {} {}", value.text, value.ty, list(entries));
        }
        Ok(())
    }
}
