//! Chooses the instructions for a load or store from the form of its address, with the CPU's masks and gathers.
//!
//! Where the CPU has none, each lane makes its own access, and a masked-off one is sent to the padding of the task's
//! scratch memory, which takes no branch.

use std::mem::offset_of;

use clift_ir::{Address, Index, Space, Type, Value};

use super::transpose::has_whole_slots;
use super::writer::{LlvmType, LlvmWriter, Operand};
use crate::analysis::access::{AccessForm, Transfer, is_padded};
use crate::context::TaskContext;
use crate::target::CACHE_LINE;

fn volatility(transfer: Transfer) -> &'static str {
    if transfer.access.volatile { " volatile" } else { "" }
}

impl LlvmWriter<'_> {
    /// Computes an address from its base and index, which `get` gives as scalars or as vectors.
    fn address(&mut self, address: Address, mut get: impl FnMut(&mut Self, Value) -> Operand) -> Operand {
        let base = get(self, address.base);
        let base = self.offset_by(&base, address.offset.into());
        let Some(index) = address.index else { return base };
        let narrow = get(self, index.value);
        let mut wide = self.cast(if index.signed { "sext" } else { "zext" }, &narrow, narrow.ty.of(Type::I64));
        if index.scale < 0 {
            wide = self.binary("sub", &wide.ty.constant(0), &wide);
        }
        // A gather instruction is found only where the scale is the size of a type.
        let ty = LlvmType { lanes: base.ty.lanes.or(wide.ty.lanes), ..base.ty };
        self.inst(ty, format_args!("getelementptr [{} x i8], {base}, {wide}", index.scale.unsigned_abs()))
    }

    /// In local and private memory, lanes lie less than 32 bits apart. One instruction then takes twice as many.
    fn all_addresses(&mut self, Transfer { address, access, .. }: Transfer) -> Operand {
        let index = address.index.filter(|index| is_padded(access.space) && !self.shapes.is_uniform(index.value));
        // An x86 address scales its index by up to 8.
        let needs_arithmetic = |&(index, stride): &(Index, i64)| stride != 0 || ![1, 2, 4, 8].contains(&index.scale);
        if let Some((index, stride)) = index.zip(self.shapes.of(address.base).stride()).filter(needs_arithmetic) {
            let base = self.address(Address { index: None, ..address }, Self::scalar);
            let numbers = self.vector(index.value);
            let scaled = self.binary_with("mul", &numbers, index.scale.into());
            let steps = (0..self.width).map(|lane| i64::from((stride as i32).wrapping_mul(lane as i32)));
            let bytes = self.binary("add", &scaled, &LlvmType::scalar(Type::I32).list(steps));
            let bytes = self.cast("sext", &bytes, bytes.ty.of(Type::I64));
            return self.offset(&base, &bytes);
        }
        self.address(address, |w, part| if w.shapes.is_uniform(part) { w.scalar(part) } else { w.vector(part) })
    }

    /// An address for each lane that it may use, active or not.
    fn safe_addresses(&mut self, transfer: Transfer) -> Vec<Operand> {
        if let Some(mask) = transfer.mask {
            let own = self.all_addresses(transfer);
            let active = self.predicate(mask);
            let padding = self.context_field(offset_of!(TaskContext, private_end));
            let padding = self.splat(&padding);
            let chosen = self.select(&active, &own, &padding);
            return (0..self.width).map(|lane| self.extract(&chosen, lane)).collect();
        }
        (0..self.width).map(|lane| self.address(transfer.address, |w, part| w.lane(part, lane))).collect()
    }

    /// A mask with a lane for each element.
    fn element_mask(&mut self, mask: Value, count: u32) -> Operand {
        let lanes = self.predicate(mask);
        self.shuffle(&lanes, &lanes, (0..self.width * count).map(|element| element / count))
    }

    pub fn load(&mut self, transfer: Transfer) -> Vec<Operand> {
        match AccessForm::of(self.shapes, transfer) {
            AccessForm::Uniform => {
                let start = self.address(transfer.address, Self::scalar);
                let read = |index: u32| {
                    let at = self.offset_by(&start, (index * transfer.element.bytes()).into());
                    self.read(LlvmType::scalar(transfer.element), &at, transfer)
                };
                (0..transfer.count).map(read).collect()
            }
            AccessForm::Dense => self.load_dense(transfer),
            AccessForm::Scattered => self.gather(transfer),
        }
    }

    /// Each lane's address in a dense access, if the target does best to move the lanes one by one.
    fn dense_rows(&mut self, start: &Operand, transfer: Transfer) -> Option<Vec<Operand>> {
        let lanes = (has_whole_slots(transfer) && !self.target.has_full_width_shuffles).then_some(0..self.width)?;
        Some(lanes.map(|lane| self.offset_by(start, (lane * transfer.size()).into())).collect())
    }

    pub fn read(&mut self, ty: LlvmType, at: &Operand, transfer: Transfer) -> Operand {
        self.inst(ty, format_args!("load{} {ty}, {at}, align 1", volatility(transfer)))
    }

    pub fn write(&mut self, value: &Operand, at: &Operand, transfer: Transfer) {
        self.statement(format_args!("store{} {value}, {at}, align 1", volatility(transfer)));
    }

    fn load_dense(&mut self, transfer: Transfer) -> Vec<Operand> {
        if transfer.mask.is_some() && !self.target.has_masked_moves_of(transfer.element.bytes()) {
            return self.gather(transfer);
        }
        let ty = LlvmType::scalar(transfer.element).times(self.width * transfer.count);
        let start = self.address(transfer.address, Self::scalar);
        let whole = if let Some(mask) = transfer.mask {
            let active = self.element_mask(mask, transfer.count);
            self.intrinsic(ty, "masked.load", format_args!("{start}, {active}, {ty} zeroinitializer"))
        } else if let Some(rows) = self.dense_rows(&start, transfer) {
            return self.read_rows(&rows, transfer);
        } else {
            self.read(ty, &start, transfer)
        };
        self.separate(&whole, transfer.count)
    }

    fn gather(&mut self, transfer: Transfer) -> Vec<Operand> {
        let Transfer { element, count, mask, .. } = transfer;
        if count == 2 && element.bytes() == 4 {
            // A pair is gathered as one word, for which LLVM finds much shorter code.
            let words = self.gather(Transfer { element: Type::I64, count: 1, ..transfer });
            let pairs = self.cast("bitcast", &words[0], LlvmType::scalar(element).times(2 * self.width));
            return self.separate(&pairs, count);
        }
        let has_instruction = count == 1 && element.bytes() >= 4 && self.target.has_masked_moves();
        if has_instruction && (mask.is_some() || self.target.has_fast_gather) {
            let ty = LlvmType::scalar(element).times(self.width);
            let addresses = self.all_addresses(transfer);
            let active = mask.map_or(ty.of(Type::Bool).constant(true), |mask| self.predicate(mask));
            let arguments = format_args!("{addresses}, {active}, {ty} zeroinitializer");
            return vec![self.intrinsic(ty, "masked.gather", arguments)];
        }
        let addresses = self.safe_addresses(transfer);
        self.read_rows(&addresses, transfer)
    }

    pub fn store(&mut self, transfer: Transfer, values: &[Value]) {
        match AccessForm::of(self.shapes, transfer) {
            AccessForm::Uniform => {
                let start = self.address(transfer.address, Self::scalar);
                for (index, &value) in (0..).zip(values) {
                    let scalar = self.scalar(value);
                    let at = self.offset_by(&start, index * i64::from(transfer.element.bytes()));
                    self.write(&scalar, &at, transfer);
                }
            }
            AccessForm::Dense => {
                let parts = self.vectors(values);
                match transfer.mask {
                    Some(mask) => self.store_masked(transfer, &parts, mask),
                    None => self.store_dense(transfer, &parts),
                }
            }
            AccessForm::Scattered => {
                let parts = self.vectors(values);
                self.scatter(transfer, &parts);
            }
        }
    }

    /// Copies so many bytes for each active lane, to or from the staging buffer.
    pub fn copy_lanes(&mut self, to: Address, from: Address, bytes: u32, mask: Option<Value>) {
        let row = |address| Transfer { address, element: Type::I8, count: bytes, access: Space::Global.into(), mask };
        let [targets, sources] = [to, from].map(|address| self.safe_addresses(row(address)));
        for (target, source) in targets.iter().zip(&sources) {
            let copied = self.read(LlvmType::scalar(Type::I8).times(bytes), source, row(from));
            self.write(&copied, target, row(to));
        }
    }

    pub fn store_non_temporal(&mut self, pointer: Value, values: &[Value]) {
        let parts = self.vectors(values);
        let whole = self.interleave(&parts);
        let start = self.scalar(pointer);
        self.statement(format_args!("store {whole}, {start}, align {CACHE_LINE}, !nontemporal !{{i32 1}}"));
    }

    /// The numbers ask for data to read, in the second level of the cache, which has more requests in flight than the first.
    pub fn prefetch(&mut self, pointer: Value) {
        let at = self.scalar(pointer);
        self.statement(format_args!("call void @llvm.prefetch({at}, i32 0, i32 2, i32 1)"));
    }

    fn vectors(&mut self, values: &[Value]) -> Vec<Operand> {
        values.iter().map(|&value| self.vector(value)).collect()
    }

    fn store_dense(&mut self, transfer: Transfer, parts: &[Operand]) {
        let start = self.address(transfer.address, Self::scalar);
        match self.dense_rows(&start, transfer) {
            Some(rows) => self.write_rows(&rows, parts, transfer),
            None => {
                let whole = self.interleave(parts);
                self.write(&whole, &start, transfer);
            }
        }
    }

    fn store_masked(&mut self, transfer: Transfer, parts: &[Operand], mask: Value) {
        // Without mask registers, a masked store takes tens of cycles on some CPUs.
        let blends = is_padded(transfer.access.space) && !self.target.has_mask_registers;
        if !blends && !self.target.has_masked_moves_of(transfer.element.bytes()) {
            return self.scatter(transfer, parts);
        }
        let start = self.address(transfer.address, Self::scalar);
        let whole = self.interleave(parts);
        let active = self.element_mask(mask, transfer.count);
        if blends {
            let old = self.read(whole.ty, &start, transfer);
            let blended = self.select(&active, &whole, &old);
            self.write(&blended, &start, transfer);
        } else {
            self.statement(format_args!("call void @llvm.masked.store({whole}, {start}, {active})"));
        }
    }

    fn scatter(&mut self, transfer: Transfer, parts: &[Operand]) {
        let Transfer { address, element, count, mask, access } = transfer;
        // Where each lane's address follows from the first, scalar stores need only take out the values.
        let has_known_steps = [Some(address.base), address.index.map(|index| index.value)]
            .into_iter()
            .flatten()
            .all(|part| self.shapes.of(part).stride().is_some());
        let has_instruction = self.target.has_scatter && count == 1 && element.bytes() >= 4 && !access.volatile;
        if has_instruction && (mask.is_some() || !has_known_steps) {
            let addresses = self.all_addresses(transfer);
            let active = mask.map_or(addresses.ty.of(Type::Bool).constant(true), |mask| self.predicate(mask));
            return self.statement(format_args!("call void @llvm.masked.scatter({}, {addresses}, {active})", parts[0]));
        }
        let addresses = self.safe_addresses(transfer);
        self.write_rows(&addresses, parts, transfer);
    }
}
