//! Loads and stores, chosen as the Cranelift emitter chooses them, but with the CPU's masks and gathers.
//!
//! Where the CPU has none, each lane makes its own access, and a masked-off one is sent to the padding of the task's
//! scratch memory, which takes no branch.

use std::mem::offset_of;

use clift_ir::{Access, Address, Space, Type, Value};

use super::transpose::has_whole_slots;
use super::writer::{LlvmType, LlvmWriter, Operand};
use crate::abi::TaskContext;
use crate::analysis::access::{AccessPattern, Transfer, Wrap, is_padded};

const CACHE_LINE: u32 = 64;

fn volatility(transfer: Transfer) -> &'static str {
    if transfer.access.volatile { " volatile" } else { "" }
}

impl LlvmWriter<'_> {
    /// From a base and an index that are both scalars, or else vectors where they vary.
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

    fn all_addresses(&mut self, address: Address) -> Operand {
        self.address(address, |w, part| if w.shapes.is_uniform(part) { w.scalar(part) } else { w.vector(part) })
    }

    /// An address for each lane that it may use, active or not.
    fn safe_addresses(&mut self, transfer: Transfer) -> Vec<Operand> {
        if let Some(mask) = transfer.mask {
            let (own, active) = (self.all_addresses(transfer.address), self.predicate(mask));
            let padding = self.context_field(offset_of!(TaskContext, private_end));
            let padding = self.splat(&padding);
            let chosen = self.select(&active, &own, &padding);
            return (0..self.width).map(|lane| self.extract(&chosen, lane)).collect();
        }
        (0..self.width).map(|lane| self.address(transfer.address, |w, part| w.lane(part, lane))).collect()
    }

    /// Runs `usual` if the test holds and `rare` if not, and merges what they give.
    fn either(
        &mut self,
        test: Option<Operand>,
        usual: impl FnOnce(&mut Self) -> Vec<Operand>,
        rare: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let Some(test) = test else { return usual(self) };
        let [yes, yes_end, no, no_end, merge] = [(); 5].map(|()| self.fresh());
        self.statement(format_args!(
            "br {test}, label {yes}, label {no}, !prof !{{!\"branch_weights\", i32 50, i32 1}}"
        ));
        let finish = |w: &mut Self, end: &str| {
            w.statement(format_args!("br label {end}"));
            w.label(end);
            w.statement(format_args!("br label {merge}"));
        };
        self.label(&yes);
        let first = usual(self);
        finish(self, &yes_end);
        self.label(&no);
        let second = rare(self);
        finish(self, &no_end);
        self.label(&merge);
        let phi = |(a, b): (Operand, Operand)| {
            self.inst(a.ty, format_args!("phi {} [{}, {yes_end}], [{}, {no_end}]", a.ty, a.name, b.name))
        };
        first.into_iter().zip(second).map(phi).collect()
    }

    fn stays_in_range(&mut self, wrap: Option<Wrap>) -> Option<Operand> {
        let Wrap { index, signed, rising, limit } = wrap?;
        let first = self.scalar(index);
        let test = format!("icmp {}{}", if signed { 's' } else { 'u' }, if rising { "le" } else { "ge" });
        Some(self.binary_with(&test, &first, limit.into()))
    }

    /// A test of all that could keep a dense pattern from being so, if anything could.
    fn turns_out_dense(&mut self, address: Address, pattern: AccessPattern) -> Option<Operand> {
        let question = (address.index.map(|index| index.value), pattern);
        let test = self.density_tests.get(&question).cloned().unwrap_or_else(|| self.test_density(address, pattern));
        self.density_tests.entry(question).or_insert(test).clone()
    }

    fn test_density(&mut self, address: Address, pattern: AccessPattern) -> Option<Operand> {
        let (wrap, stride) = match pattern {
            AccessPattern::LikelyDense(wrap, stride) => (wrap, stride),
            AccessPattern::Dense(wrap) => return self.stays_in_range(wrap),
            _ => return None,
        };
        let index = address.index?.value;
        let (actual, first) = (self.vector(index), self.scalar(index));
        let (first, steps) = (self.splat(&first), (0..self.width.into()).map(|lane: i64| lane * stride));
        let expected = self.binary("add", &first, &LlvmType::scalar(Type::I32).list(steps));
        let equal = self.binary("icmp eq", &actual, &expected);
        let is_strided = self.intrinsic(LlvmType::scalar(Type::Bool), "vector.reduce.and", equal);
        Some(
            self.stays_in_range(wrap).map_or(is_strided.clone(), |in_range| self.binary("and", &is_strided, &in_range)),
        )
    }

    fn has_all_lanes(&mut self, mask: Option<Value>) -> Option<Operand> {
        let (bits, all) = (self.bits(Some(mask?)), self.bits(None));
        Some(self.binary("icmp eq", &bits, &all))
    }

    /// A mask with a lane for each element.
    fn element_mask(&mut self, mask: Value, count: u32) -> Operand {
        let lanes = self.predicate(mask);
        self.shuffle(&lanes, &lanes, (0..self.width * count).map(|element| element / count))
    }

    pub fn load(
        &mut self,
        address: Address,
        element: Type,
        count: u32,
        access: Access,
        mask: Option<Value>,
    ) -> Vec<Operand> {
        let transfer = Transfer { address, element, count, access, mask };
        match AccessPattern::of(self.function, self.shapes, address, transfer.size(), access.space, self.width) {
            AccessPattern::Uniform => {
                let start = self.address(address, Self::scalar);
                let read = |index: u32| {
                    let at = self.offset_by(&start, (index * element.bytes()).into());
                    self.read(LlvmType::scalar(element), &at, transfer)
                };
                (0..count).map(read).collect()
            }
            pattern @ (AccessPattern::Dense(_) | AccessPattern::LikelyDense(..)) => {
                let test = self.turns_out_dense(address, pattern);
                self.either(test, |w| w.load_dense(transfer), |w| w.gather(transfer))
            }
            AccessPattern::Scattered => self.gather(transfer),
        }
    }

    /// Each lane's address in a dense access, where AVX2 does best to move the lanes one by one.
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

    fn has_masked_moves(&self, element: Type) -> bool {
        self.target.has_masked_moves_of(element.bytes())
    }

    fn load_dense(&mut self, transfer: Transfer) -> Vec<Operand> {
        let ty = LlvmType::scalar(transfer.element).times(self.width * transfer.count);
        let start = self.address(transfer.address, Self::scalar);
        let plain = |w: &mut Self| match w.dense_rows(&start, transfer) {
            Some(rows) => w.read_rows(&rows, transfer),
            None => {
                let whole = w.read(ty, &start, transfer);
                w.separate(&whole, transfer.count)
            }
        };
        let Some(mask) = transfer.mask.filter(|_| !is_padded(transfer.access.space)) else { return plain(self) };
        let masked = |w: &mut Self| {
            if !w.has_masked_moves(transfer.element) {
                return w.gather(transfer);
            }
            let active = w.element_mask(mask, transfer.count);
            let whole = w.intrinsic(ty, "masked.load", format_args!("{start}, {active}, {ty} zeroinitializer"));
            w.separate(&whole, transfer.count)
        };
        if self.target.has_mask_registers {
            return masked(self);
        }
        let test = self.has_all_lanes(Some(mask));
        self.either(test, plain, masked)
    }

    fn gather(&mut self, transfer: Transfer) -> Vec<Operand> {
        let Transfer { address, element, count, mask, .. } = transfer;
        if count == 1 && element.bytes() >= 4 && (mask.is_some() || self.target.has_fast_gather) {
            let (ty, addresses) = (LlvmType::scalar(element).times(self.width), self.all_addresses(address));
            let active = mask.map_or(ty.of(Type::Bool).constant(true), |mask| self.predicate(mask));
            let arguments = format_args!("{addresses}, {active}, {ty} zeroinitializer");
            return vec![self.intrinsic(ty, "masked.gather", arguments)];
        }
        let addresses = self.safe_addresses(transfer);
        self.read_rows(&addresses, transfer)
    }

    pub fn store(&mut self, address: Address, values: &[Value], access: Access, mask: Option<Value>) {
        let (element, count, width) = (self.function.ty(values[0]), values.len() as u32, self.width);
        let transfer = Transfer { address, element, count, access, mask };
        let pattern = AccessPattern::of(self.function, self.shapes, address, transfer.size(), access.space, width);
        if let AccessPattern::Uniform = pattern {
            return self.store_last_lane(transfer, values);
        }
        let parts: Vec<_> = values.iter().map(|&value| self.vector(value)).collect();
        if let AccessPattern::Scattered = pattern {
            return drop(self.scatter(transfer, &parts));
        }
        let test = self.turns_out_dense(address, pattern);
        self.either(test, |w| w.store_dense(transfer, &parts), |w| w.scatter(transfer, &parts));
    }

    fn store_last_lane(&mut self, transfer: Transfer, values: &[Value]) {
        let start = self.address(transfer.address, Self::scalar);
        for (index, &value) in (0..).zip(values) {
            let scalar = if self.shapes.is_uniform(value) {
                self.scalar(value)
            } else {
                let (lanes, bits) = (self.vector(value), self.bits(transfer.mask));
                let above = self.intrinsic(bits.ty, "ctlz", format_args!("{bits}, i1 true"));
                let last = self.binary_with("xor", &above, 63);
                let last = self.cast("trunc", &last, LlvmType::scalar(Type::I32));
                self.extract(&lanes, &last.name)
            };
            let at = self.offset_by(&start, index * i64::from(transfer.element.bytes()));
            self.write(&scalar, &at, transfer);
        }
    }

    /// A test for whole cache lines, if a dense store is to pass the caches by. Part of a line would cost far more.
    fn can_stream(&mut self, start: &Operand, transfer: Transfer) -> Option<Operand> {
        let fills_lines = (self.width * transfer.size()).is_multiple_of(CACHE_LINE);
        (self.non_temporal && transfer.access.space == Space::Global && !transfer.access.volatile && fills_lines).then(
            || {
                let number = self.cast("ptrtoint", start, LlvmType::scalar(Type::I64));
                let excess = self.binary_with("and", &number, (CACHE_LINE - 1).into());
                self.binary_with("icmp eq", &excess, 0)
            },
        )
    }

    fn store_dense(&mut self, transfer: Transfer, parts: &[Operand]) -> Vec<Operand> {
        let start = self.address(transfer.address, Self::scalar);
        let cached = |w: &mut Self| {
            match w.dense_rows(&start, transfer) {
                Some(rows) => w.write_rows(&rows, parts, transfer),
                None => {
                    let whole = w.interleave(parts);
                    w.write(&whole, &start, transfer);
                }
            }
            Vec::new()
        };
        let streamed = |w: &mut Self| {
            let whole = w.interleave(parts);
            w.statement(format_args!("store {whole}, {start}, align {CACHE_LINE}, !nontemporal !{{i32 1}}"));
            Vec::new()
        };
        let plain = |w: &mut Self| match w.can_stream(&start, transfer) {
            Some(test) => w.either(Some(test), streamed, cached),
            None => cached(w),
        };
        let Some(mask) = transfer.mask else { return plain(self) };
        let masked = |w: &mut Self| {
            if !w.has_masked_moves(transfer.element) {
                return w.scatter(transfer, parts);
            }
            let (whole, active) = (w.interleave(parts), w.element_mask(mask, transfer.count));
            w.statement(format_args!("call void @llvm.masked.store({whole}, {start}, {active})"));
            Vec::new()
        };
        if self.target.has_mask_registers {
            return masked(self);
        }
        // AVX2's masked store takes tens of cycles on some CPUs.
        if is_padded(transfer.access.space) {
            let (whole, active) = (self.interleave(parts), self.element_mask(mask, transfer.count));
            let old = self.read(whole.ty, &start, transfer);
            let blended = self.select(&active, &whole, &old);
            self.write(&blended, &start, transfer);
            return Vec::new();
        }
        let test = self.has_all_lanes(Some(mask));
        self.either(test, plain, masked)
    }

    fn scatter(&mut self, transfer: Transfer, parts: &[Operand]) -> Vec<Operand> {
        let addresses = self.safe_addresses(transfer);
        self.write_rows(&addresses, parts, transfer);
        Vec::new()
    }
}
