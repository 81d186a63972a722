//! Loads, stores, copies and addresses.

use rspirv::spirv::{Decoration, MemoryAccess, Op};

use super::types::{INT, SIZE};
use super::{Instruction, Result, Translator, Type, TypedValue};

/// What a memory operand says.
#[derive(Clone, Copy, Default)]
struct Access {
    is_volatile: bool,
    align: Option<u32>,
}

impl Access {
    /// Reads one operand from the start of the words, if there is one.
    fn take(words: &mut &[u32]) -> Option<Self> {
        let mask = MemoryAccess::from_bits_retain(*words.split_off_first()?);
        let align = mask.contains(MemoryAccess::ALIGNED).then(|| words.split_off_first().copied()).flatten();
        // Each hint about aliasing has an id, which must not be taken for a second operand.
        let hints = mask & (MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK);
        *words = words.get(hints.bits().count_ones() as usize..).unwrap_or_default();
        Some(Self { is_volatile: mask.contains(MemoryAccess::VOLATILE), align })
    }
}

impl Translator<'_> {
    pub fn memory(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        Ok(Some(match inst.op {
            Op::Variable => self.local_variable(inst, ty)?,
            Op::Load => {
                let ([pointer], (volatile, align)) = (self.operands(inst)?, self.access(inst, 1));
                self.emit(ty, format_args!("load {volatile} {ty}, {pointer}{align}"))
            }
            Op::Store => {
                let ([pointer, value], (volatile, align)) = (self.operands(inst)?, self.access(inst, 2));
                self.statement(format_args!("store {volatile} {value}, {pointer}{align}"))
            }
            Op::CopyMemory | Op::CopyMemorySized => self.copy(inst)?,
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(inst)?
            }
            Op::PtrEqual | Op::PtrNotEqual => {
                let [a, b] = self.operands(inst)?;
                self.compare(if inst.op == Op::PtrEqual { "icmp eq" } else { "icmp ne" }, &a, &b)
            }
            Op::PtrDiff => {
                let pointers: [_; 2] = self.operands(inst)?;
                let step = TypedValue::int(&SIZE, self.pointee(&pointers[0].ty)?.layout().0);
                let [a, b] = pointers.map(|pointer| self.cast("ptrtoint", &pointer, &SIZE));
                let bytes = self.binary("sub", &a, &b);
                let elements = self.binary("sdiv", &bytes, &step);
                self.resize(&elements, ty.width(), true)
            }
            Op::SizeOf => {
                let [pointer] = self.operands(inst)?;
                TypedValue::int(ty, self.pointee(&pointer.ty)?.layout().0)
            }
            // Source is compiled without these markers too.
            Op::LifetimeStart | Op::LifetimeStop => TypedValue::undefined(ty),
            _ => return Ok(None),
        }))
    }

    /// The words that stand before and after a load or a store.
    fn access(&self, inst: &Instruction, operand: usize) -> (&'static str, String) {
        let access = Access::take(&mut inst.rest(operand)).unwrap_or_default();
        let is_decorated = inst.word(0).is_ok_and(|pointer| self.declared.has(pointer, Decoration::Volatile));
        let volatile = if access.is_volatile || is_decorated { "volatile" } else { "" };
        (volatile, access.align.map_or(String::new(), |align| format!(", align {align}")))
    }

    fn copy(&mut self, inst: &Instruction) -> Result<TypedValue> {
        let [to, from] = self.operands(inst)?;
        let (size, natural, mut rest) = if inst.op == Op::CopyMemory {
            let (size, align) = self.pointee(&to.ty)?.layout();
            (TypedValue::int(&SIZE, size), align, inst.rest(2))
        } else {
            let size = self.value(inst.word(2)?)?;
            (self.resize(&size, 64, false), 1, inst.rest(3))
        };
        let target = Access::take(&mut rest).unwrap_or_default();
        let source = Access::take(&mut rest).unwrap_or(target);
        let name = format!("llvm.memcpy.{}.{}.i64", to.ty.suffix(), from.ty.suffix());
        let [to, from] = [(to, target), (from, source)].map(|(pointer, access)| {
            TypedValue::new(&pointer.ty, format!("align {} {}", access.align.map_or(natural, u64::from), pointer.text))
        });
        let volatile = TypedValue::int(&Type::Bool, target.is_volatile || source.is_volatile);
        Ok(self.call(&name, &Type::Void, &[&to, &from, &size, &volatile]))
    }

    fn access_chain(&mut self, inst: &Instruction) -> Result<TypedValue> {
        let ([base], mut indices) = (self.operands(inst)?, self.values(inst.rest(1))?);
        if matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain) {
            indices.insert(0, TypedValue::zero(&INT));
        }
        let pointee = self.pointee(&base.ty)?;
        let mut inside = &pointee;
        for index in indices.iter_mut().skip(1) {
            let mut member = 0;
            // LLVM takes only 32-bit constants for the members of a struct.
            if let Type::Struct { .. } = inside {
                member = index.as_number().ok_or("an index into a struct is no constant")?;
                *index = TypedValue::int(&INT, member);
            }
            inside = inside.member(member)?;
        }
        let is_in_bounds = matches!(inst.op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain);
        let op = if is_in_bounds { "getelementptr inbounds" } else { "getelementptr" };
        let indices: String = indices.iter().map(|index| format!(", {index}")).collect();
        Ok(self.emit(&base.ty, format_args!("{op} {pointee}, {base}{indices}")))
    }
}
