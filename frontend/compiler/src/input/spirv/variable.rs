//! Variables: of the module, of a function, and built in.

use rspirv::spirv::{BuiltIn, Decoration, StorageClass};

use super::types::{INT, SIZE, Type};
use super::{Id, Instruction, Result, Translator, TypedValue};
use crate::llvm::space;

/// The function that gives a built-in variable, and the type of its result.
fn query(variable: BuiltIn) -> Result<(&'static str, Type)> {
    let mask = INT.times(4);
    Ok(match variable {
        BuiltIn::GlobalInvocationId => ("get_global_id", SIZE.times(3)),
        BuiltIn::LocalInvocationId => ("get_local_id", SIZE.times(3)),
        BuiltIn::WorkgroupId => ("get_group_id", SIZE.times(3)),
        BuiltIn::GlobalSize => ("get_global_size", SIZE.times(3)),
        BuiltIn::WorkgroupSize => ("get_local_size", SIZE.times(3)),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", SIZE.times(3)),
        BuiltIn::NumWorkgroups => ("get_num_groups", SIZE.times(3)),
        BuiltIn::GlobalOffset => ("get_global_offset", SIZE.times(3)),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", SIZE),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", SIZE),
        BuiltIn::WorkDim => ("get_work_dim", INT),
        BuiltIn::SubgroupSize => ("get_sub_group_size", INT),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", INT),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", INT),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", INT),
        BuiltIn::SubgroupId => ("get_sub_group_id", INT),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", INT),
        BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", mask),
        BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", mask),
        BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", mask),
        BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", mask),
        BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", mask),
        _ => return Err(format!("OpenCL has no built-in variable {variable:?}")),
    })
}

impl<'a> Translator<'a> {
    /// The alignment of what a variable or a parameter points to.
    pub fn alignment(&self, pointer: Id, contents: &Type) -> u64 {
        let by_id = self.declared.number(pointer, Decoration::AlignmentId).and_then(|id| self.number(id).ok());
        let asked = self.declared.number(pointer, Decoration::Alignment).map(u64::from).or(by_id);
        asked.unwrap_or(1).max(contents.layout().1)
    }

    pub fn global_variable(&mut self, inst: &Instruction<'a>) -> Result<()> {
        if self.declared.has(inst.result, Decoration::BuiltIn) {
            self.deferred.insert(inst.result, *inst);
            return Ok(());
        }
        let class = inst.choice(0, StorageClass::from_u32)?;
        if matches!(class, StorageClass::Input | StorageClass::Generic) {
            return Err(format!("only built-in variables have the storage class {class:?}"));
        }
        let ty = self.result_type(inst)?;
        let symbol = self.declared.symbol(inst.result);
        let space = ty.space()?;
        let contents = self.pointee(&ty)?;
        // Its initial value may point to it.
        self.globals.insert(inst.result, TypedValue::new(&ty, &*symbol.name));
        let initial = match inst.rest(1) {
            _ if symbol.is_import => contents.to_string(),
            _ if space == space::LOCAL => TypedValue::undefined(&contents).to_string(),
            [] => TypedValue::zero(&contents).to_string(),
            [id, ..] => self.globals.get(id).ok_or_else(|| format!("%{id} is no constant"))?.to_string(),
        };
        let is_constant = space == space::CONSTANT || self.declared.has(inst.result, Decoration::Constant);
        let kind = if is_constant && space != space::LOCAL { "constant" } else { "global" };
        let align = self.alignment(inst.result, &contents);
        self.write(format!("{} = {} addrspace({space}) {kind} {initial}, align {align}", symbol.name, symbol.linkage));
        Ok(())
    }

    pub fn allocate(&mut self, contents: &Type, align: u64) -> TypedValue {
        let pointer = Type::pointer(space::PRIVATE);
        self.on_entry(|translator| translator.emit(&pointer, format_args!("alloca {contents}, align {align}")))
    }

    pub fn local_variable(&mut self, inst: &Instruction, ty: &Type) -> Result<TypedValue> {
        let contents = self.pointee(ty)?;
        let variable = self.allocate(&contents, self.alignment(inst.result, &contents));
        if let Some(&initial) = inst.operands.get(1) {
            let initial = self.value(initial)?;
            self.statement(format_args!("store {initial}, {variable}"));
        }
        Ok(variable)
    }

    /// Copies the variable into private memory. LLVM then keeps only the queries whose results are read.
    pub fn built_in_variable(&mut self, inst: &Instruction) -> Result<TypedValue> {
        let decoration = self.declared.decorations(inst.result, Decoration::BuiltIn).next().unwrap_or(*inst);
        let (name, natural) = query(decoration.choice(0, BuiltIn::from_u32)?)?;
        let value = if natural.lanes() == 3 {
            let lanes =
                (0..3).map(|dimension| self.builtin(name, &SIZE, &[TypedValue::int(&INT, dimension).unsigned()]));
            let lanes = lanes.collect::<Result<Vec<_>>>()?;
            self.gather(&lanes)
        } else {
            self.builtin(name, &natural, &[])?
        };
        let ty = self.result_type(inst)?;
        let contents = self.pointee(&ty)?;
        let value = self.resize(&value, contents.width(), false).with_type(contents)?;
        let variable = self.allocate(&value.ty, value.ty.layout().1);
        self.statement(format_args!("store {value}, {variable}"));
        Ok(TypedValue { ty: ty.clone(), ..self.cast_space(&variable, ty.space()?)? })
    }
}
