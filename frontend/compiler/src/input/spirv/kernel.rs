//! Entry points. As with clang, a kernel only calls the function that holds its body, and has metadata for the API.

use rspirv::spirv::{AccessQualifier, Decoration, ExecutionMode, FunctionParameterAttribute, Op};

use super::function::{Prototype, PrototypeParameter};
use super::types::{BYTE, FLOAT, INT, SIZE};
use super::{Id, Instruction, Result, Translator, Type};
use crate::llvm::space;
use crate::llvm::text::{list, quoted};

impl Translator<'_> {
    pub fn kernels(&mut self) -> Result<()> {
        let mut initializers = Vec::new();
        let mut finalizers = Vec::new();
        for entry in self.declared.entry_points.clone() {
            let mut attachments = String::new();
            let id = entry.word(1).inspect_err(|_| self.origin = entry.offset)?;
            let mut role = None;
            for mode in self.declared.modes.get(&id).cloned().unwrap_or_default() {
                self.origin = mode.offset;
                match mode.choice(0, ExecutionMode::from_u32)? {
                    ExecutionMode::Initializer => role = Some(&mut initializers),
                    ExecutionMode::Finalizer => role = Some(&mut finalizers),
                    kind => attachments += &self.execution_mode(kind, &mode)?,
                }
            }
            self.origin = entry.offset;
            let body = self.callee(id)?;
            match role {
                Some(list) => list.push(format!("{{i32, ptr, ptr}} {{i32 65535, ptr {}, ptr null}}", body.symbol)),
                None => self.kernel(&entry.string(2), &body, &attachments)?,
            }
        }
        for (name, entries) in [("ctors", initializers), ("dtors", finalizers)] {
            if !entries.is_empty() {
                let ty = format!("[{} x {{i32, ptr, ptr}}]", entries.len());
                self.write(format!("@llvm.global_{name} = appending global {ty} [{}]", list(entries)));
            }
        }
        Ok(())
    }

    fn kernel(&mut self, name: &str, body: &Prototype, attachments: &str) -> Result<()> {
        if name.is_empty() || body.result != Type::Void {
            return Err("a kernel needs a name, and cannot return a value".into());
        }
        let rows: Vec<_> = body.params.iter().map(|param| self.describe(param)).collect();
        let columns = ["name", "type", "type_qual", "access_qual"].iter().enumerate().map(|(column, title)| {
            let cells = rows.iter().map(|row| format!("!{}", quoted(&row[column])));
            format!(" !kernel_arg_{title} !{{{}}}", list(cells))
        });
        let is_uniform = self.options.uniform_groups;
        self.write(format!(
            "define spir_kernel {} convergent nounwind \"uniform-work-group-size\"=\"{is_uniform}\" {}{attachments} {{",
            body.head(&format!("@{}", quoted(name))),
            columns.collect::<String>(),
        ));
        self.write(format!("call spir_func {}", body.head(&body.symbol)));
        self.write("ret void }".into());
        Ok(())
    }

    /// Gives the metadata that clang has for the same attribute.
    fn execution_mode(&self, kind: ExecutionMode, mode: &Instruction) -> Result<String> {
        let name = match kind {
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => "reqd_work_group_size",
            ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId => "work_group_size_hint",
            ExecutionMode::SubgroupSize => "intel_reqd_sub_group_size",
            ExecutionMode::SubgroupsPerWorkgroup | ExecutionMode::SubgroupsPerWorkgroupId => "reqd_num_sub_groups",
            ExecutionMode::VecTypeHint => {
                let hint = mode.word(1)?;
                let scalars = [BYTE, Type::Int(16), INT, SIZE, Type::Float(16), FLOAT, Type::Float(64)];
                let scalar = scalars.get(hint as u16 as usize).ok_or("the hint names no type")?;
                return Ok(format!(" !vec_type_hint !{{{} undef, i32 1}}", scalar.times((hint >> 16).max(1))));
            }
            // Separate instructions are never contracted.
            ExecutionMode::ContractionOff => return Ok(String::new()),
            _ => return Err(format!("the device does not support the execution mode {kind:?}")),
        };
        let number = |&word: &Id| if mode.op == Op::ExecutionModeId { self.number(word) } else { Ok(word.into()) };
        let numbers: Vec<u64> = mode.rest(1).iter().map(number).collect::<Result<_>>()?;
        if numbers.iter().any(|&number| number == 0 || number > i32::MAX as u64) {
            return Err(format!("{kind:?} cannot be {numbers:?}"));
        }
        Ok(format!(" !{name} !{{{}}}", list(numbers.iter().map(|number| format!("i32 {number}")))))
    }

    /// An argument's name, type, qualifiers and access.
    fn describe(&self, param: &PrototypeParameter) -> [String; 4] {
        let id = param.id;
        let ty = &param.value.ty;
        let is_pointer = ty.space().is_ok() && param.copied.is_none();
        let is_const = self.has_attribute(id, FunctionParameterAttribute::NoWrite) || ty.space() == Ok(space::CONSTANT);
        let qualifiers = [
            (is_pointer && is_const, "const"),
            (is_pointer && self.is_restrict(id), "restrict"),
            (is_pointer && self.declared.has(id, Decoration::Volatile), "volatile"),
            (matches!(ty, Type::Pipe(_)), "pipe"),
        ];
        let access = match ty {
            Type::Image(image) => Some(image.access),
            Type::Pipe(access) => Some(*access),
            _ => None,
        };
        let access = access.map_or("none", |access| match access {
            AccessQualifier::ReadOnly => "read_only",
            AccessQualifier::WriteOnly => "write_only",
            AccessQualifier::ReadWrite => "read_write",
        });
        let type_name = match ty {
            Type::Pointer { pointee, .. } if !is_pointer => self.type_name(*pointee, None),
            Type::Pointer { pointee, .. } => self.type_name(*pointee, None) + "*",
            _ => self.type_name(0, Some(ty)),
        };
        let qualifiers = list(qualifiers.iter().filter_map(|&(applies, word)| applies.then_some(word)));
        [self.declared.names.get(&id).cloned().unwrap_or_default(), type_name, qualifiers, access.into()]
    }

    /// Takes the type's id, or the type itself. Integers have lost their signs, and are taken to be signed.
    fn type_name(&self, id: Id, ty: Option<&Type>) -> String {
        match ty.or(self.types.get(&id)) {
            Some(ty @ (Type::Int(_) | Type::Float(_) | Type::Vector(..))) => ty.source_name(true),
            Some(Type::Image(image)) => format!("{}_t", image.kind()),
            Some(Type::Handle(name)) => format!("{}_t", name.to_lowercase()),
            Some(Type::Struct { .. }) => {
                self.declared.names.get(&id).map_or("struct".into(), |it| it.replace('.', " "))
            }
            _ => "void".into(),
        }
    }
}
