//! Enqueueing kernels from kernels, and its events. An invoked function is dressed as one of clang's blocks.

use std::rc::Rc;

use rspirv::spirv::Op;

use super::types::{DEVICE_EVENT, INT, SIZE};
use super::{Id, Instruction, Result, Translator, Type, TypedValue};
use crate::llvm::space;
use crate::llvm::text::list;

/// A block's literal starts with its size and its alignment.
const LITERAL_HEADER: u64 = 8;

fn axes() -> Type {
    Type::Array(Rc::new(SIZE), 3)
}

impl Translator<'_> {
    pub fn enqueue(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        let (name, takes_range) = match inst.op {
            Op::GetKernelWorkGroupSize => ("work_group_size", false),
            Op::GetKernelPreferredWorkGroupSizeMultiple => ("preferred_work_group_size_multiple", false),
            Op::GetKernelNDrangeSubGroupCount => ("sub_group_count_for_ndrange", true),
            Op::GetKernelNDrangeMaxSubGroupSize => ("max_sub_group_size_for_ndrange", true),
            Op::GetKernelMaxNumSubgroups | Op::GetKernelLocalSizeForSubgroupCount => {
                return self.sub_groups_of_block(inst, ty).map(Some);
            }
            Op::EnqueueKernel => return self.enqueue_kernel(inst, ty).map(Some),
            Op::BuildNDRange => return self.build_range(inst, ty).map(Some),
            _ => return self.device_event(inst, ty),
        };
        let range = takes_range.then(|| self.range(inst.word(0)?)).transpose()?;
        let block = self.block(&inst.skip(takes_range.into()))?;
        Ok(Some(self.ask(name, range.as_ref(), &block)))
    }

    fn ask(&mut self, name: &str, range: Option<&TypedValue>, block: &[TypedValue; 2]) -> TypedValue {
        self.call(&format!("__get_kernel_{name}_impl"), &INT, &range.into_iter().chain(block).collect::<Vec<_>>())
    }

    /// Sub-groups have one size in a kernel, whatever the range.
    fn sub_groups_of_block(&mut self, inst: &Instruction, ty: &Type) -> Result<TypedValue> {
        let wants_size = inst.op == Op::GetKernelLocalSizeForSubgroupCount;
        let block = self.block(&inst.skip(wants_size.into()))?;
        let no_range = TypedValue::zero(&Type::pointer(space::PRIVATE));
        let lanes = self.ask("max_sub_group_size_for_ndrange", Some(&no_range), &block);
        let items = self.ask("work_group_size", None, &block);
        let most = self.binary("udiv", &items, &lanes);
        if !wants_size {
            return Ok(most);
        }
        let [count] = self.operands(inst)?;
        let fits = self.compare("icmp ule", &count, &most);
        let size = self.binary("mul", &count, &lanes);
        let size = self.select(&fits, &size, &TypedValue::zero(&INT));
        Ok(self.resize(&size, ty.width(), false))
    }

    fn device_event(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        let name = match inst.op {
            Op::GetDefaultQueue => "get_default_queue",
            Op::CreateUserEvent => "create_user_event",
            Op::RetainEvent => "retain_event",
            Op::ReleaseEvent => "release_event",
            Op::IsValidEvent => "is_valid_event",
            Op::SetUserEventStatus => "set_user_event_status",
            Op::CaptureEventProfilingInfo => "capture_event_profiling_info",
            Op::EnqueueMarker => {
                let [queue, count, waits, event] = self.operands(inst)?;
                let waits = self.cast_space(&waits, space::GENERIC)?.pointer_to(&DEVICE_EVENT, false, "K")?;
                let event = self.cast_space(&event, space::GENERIC)?.pointer_to(&DEVICE_EVENT, false, "")?;
                return self.builtin("enqueue_marker", ty, &[queue.signed(), count.unsigned(), waits, event]).map(Some);
            }
            _ => return Ok(None),
        };
        let argument = |value: &TypedValue| value.pointer_to(&Type::Void, false, "").unwrap_or_else(|_| value.signed());
        let arguments: Vec<_> = self.values(inst.operands)?.iter().map(argument).collect();
        self.builtin(name, ty, &arguments).map(Some)
    }

    fn build_range(&mut self, inst: &Instruction, ty: &Type) -> Result<TypedValue> {
        let [global, local, offset] = self.operands(inst)?;
        let dimensions = if let Type::Array(_, count @ ..=3) = global.ty { count as u32 } else { 1 };
        let mut members = vec![TypedValue::int(&INT, dimensions)];
        for sizes in [offset, global, local] {
            let size = |axis| match sizes.ty {
                _ if axis >= dimensions => Ok(TypedValue::zero(&SIZE)),
                Type::Array(..) => self.extract(&sizes, axis),
                _ => Ok(self.resize(&sizes, 64, false)),
            };
            let sizes = (0..3).map(size).collect::<Result<Vec<_>>>()?;
            members.push(self.aggregate(&axes(), &sizes));
        }
        Ok(self.aggregate(ty, &members))
    }

    fn in_memory(&mut self, value: &TypedValue) -> TypedValue {
        let variable = self.allocate(&value.ty, value.ty.layout().1);
        self.statement(format_args!("store {value}, {variable}"));
        variable
    }

    /// Producers pass a range, or a pointer to one.
    fn range(&mut self, id: Id) -> Result<TypedValue> {
        let mut range = self.value(id)?;
        let ty = Type::structure([INT, axes(), axes(), axes()]);
        if range.ty.space().is_ok() {
            range = self.emit(&ty, format_args!("load {ty}, {range}"));
        }
        Ok(self.in_memory(&range.with_type(ty)?))
    }

    fn enqueue_kernel(&mut self, inst: &Instruction, ty: &Type) -> Result<TypedValue> {
        let ([queue, flags], range) = (self.operands(inst)?, self.range(inst.word(2)?)?);
        let [count, waits, event] = self.operands(&inst.skip(3))?;
        let waits = self.cast_space(&waits, space::GENERIC)?;
        let event = self.cast_space(&event, space::GENERIC)?;
        let [kernel, literal] = self.block(&inst.skip(6))?;
        let given = self.values(inst.rest(10))?;
        let size = |size: &TypedValue| match size.ty.space() {
            Ok(_) => self.emit(&SIZE, format_args!("load {SIZE}, {size}")),
            Err(_) => self.resize(size, 64, false),
        };
        let sizes: Vec<_> = given.iter().map(size).collect();
        let array = self.aggregate(&Type::Array(Rc::new(SIZE), sizes.len() as u64), &sizes);
        let size_count = TypedValue::int(&INT, sizes.len() as u32);
        let sizes = self.in_memory(&array);
        let arguments = [&queue, &flags, &range, &count, &waits, &event, &kernel, &literal, &size_count, &sizes];
        Ok(self.call("__enqueue_kernel_events_varargs", ty, &arguments))
    }

    /// Takes the operands Invoke, Param, Param Size and Param Align, and gives a kernel and a literal.
    fn block(&mut self, operands: &Instruction) -> Result<[TypedValue; 2]> {
        let id = operands.word(0)?;
        let param = self.value(operands.word(1)?)?;
        let size = self.number(operands.word(2)?)? as u32;
        let align = self.number(operands.word(3)?)? as u32;
        let start = LITERAL_HEADER.max(align.into());
        let generic = Type::pointer(space::GENERIC);
        let total = start + u64::from(size);

        let literal = self.allocate(&Type::Array(Rc::new(Type::Int(8)), total), start);
        self.statement(format_args!("store <2 x i32> <i32 {total}, i32 {start}>, {literal}"));
        let copy = self.emit(&literal.ty, format_args!("getelementptr i8, {literal}, i64 {start}"));
        let name = format!("llvm.memcpy.p0.{}.i64", param.ty.suffix());
        self.call(&name, &Type::Void, &[&copy, &param, &TypedValue::int(&SIZE, size), &TypedValue::zero(&Type::Bool)]);

        let symbol = format!("@\"block.{id}.{start}\"");
        if self.defined.insert(symbol.clone()) {
            let invoked = self.callee(id)?;
            let first = &invoked.params.first().ok_or("the invoked function has no parameter")?.value;
            let locals = invoked.params.iter().skip(1).map(|param| param.value.to_string());
            let params = list([format!("{generic} %literal")].into_iter().chain(locals));
            let cast = if first.ty.space()? == space::GENERIC { "bitcast" } else { "addrspacecast" };
            self.write(format!(
                "define internal spir_kernel void {symbol}({params}) convergent nounwind {{ \
                %copy = getelementptr i8, {generic} %literal, i64 {start} {} = {cast} {generic} %copy to {} \
                call spir_func {} ret void }}",
                first.text,
                first.ty,
                invoked.head(&invoked.symbol),
            ));
        }
        let kernel = TypedValue::new(&generic, format!("addrspacecast (ptr {symbol} to {generic})"));
        Ok([kernel, self.cast_space(&literal, space::GENERIC)?])
    }
}
