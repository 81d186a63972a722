//! Converts between rows, which hold one lane's elements as they lie in memory, and a vector for each element.
//!
//! Shuffles are cheap only within the 128-bit slots of a register. So where rows are whole slots, loads and stores put
//! them in place, and each slot is transposed apart. LLVM finds much longer code for the same permutation.

use super::writer::{LlvmType, LlvmWriter, Operand};
use crate::analysis::access::Transfer;

const SLOT_BYTES: u32 = 16;

pub fn has_whole_slots(transfer: Transfer) -> bool {
    transfer.element.bytes() >= 4 && transfer.size().is_multiple_of(SLOT_BYTES)
}

impl LlvmWriter<'_> {
    /// Joins vectors of one type, end to end.
    pub fn concatenate(&mut self, mut pieces: Vec<Operand>) -> Operand {
        while pieces.len() > 1 {
            let join =
                |pair: &[Operand]| self.shuffle(&pair[0], &pair[pair.len() - 1], 0..2 * pair[0].ty.lanes.unwrap_or(1));
            pieces = pieces.chunks(2).map(join).collect();
        }
        pieces.remove(0)
    }

    /// From all rows in one vector.
    pub fn separate(&mut self, whole: &Operand, count: u32) -> Vec<Operand> {
        let width = self.width;
        (0..count).map(|index| self.shuffle(whole, whole, (0..width).map(|lane| lane * count + index))).collect()
    }

    /// Gives all rows in one vector.
    pub fn interleave(&mut self, parts: &[Operand]) -> Operand {
        let width = self.width;
        let count = parts.len() as u32;
        let by_element = self.concatenate(parts.to_vec());
        self.shuffle(&by_element, &by_element, (0..width * count).map(|at| at % count * width + at / count))
    }

    /// For as many vectors as a slot has elements.
    fn transpose_slots(&mut self, mut vectors: Vec<Operand>) -> Vec<Operand> {
        let side = vectors.len() as u32;
        let width = self.width;
        for _ in 0..side.ilog2() {
            let (firsts, seconds) = vectors.split_at(vectors.len() / 2);
            let zip = |(number, half): (usize, u32)| {
                let source = |at: u32| at % 2 * width + at / side * side + half * side / 2 + at % side / 2;
                self.shuffle(&firsts[number], &seconds[number], (0..width).map(source))
            };
            vectors = (0..firsts.len()).flat_map(|number| [(number, 0), (number, 1)]).map(zip).collect();
        }
        vectors
    }

    /// From an address for each lane.
    pub fn read_rows(&mut self, addresses: &[Operand], transfer: Transfer) -> Vec<Operand> {
        let ty = LlvmType::scalar(transfer.element);
        if transfer.count == 1 {
            return vec![self.assemble(ty, |w, lane| w.read(ty, &addresses[lane], transfer))];
        }
        if !has_whole_slots(transfer) {
            let rows = addresses.iter().map(|at| self.read(ty.times(transfer.count), at, transfer)).collect();
            let whole = self.concatenate(rows);
            return self.separate(&whole, transfer.count);
        }
        let side = SLOT_BYTES / transfer.element.bytes();
        let mut parts = Vec::new();
        for offset in (0..transfer.size()).step_by(SLOT_BYTES as usize) {
            let vector = |first: usize| {
                let slot = |row| {
                    let at = self.offset_by(row, offset.into());
                    self.read(ty.times(side), &at, transfer)
                };
                let slots = addresses[first..].iter().step_by(side as usize).map(slot).collect();
                self.concatenate(slots)
            };
            let vectors = (0..side as usize).map(vector).collect();
            parts.extend(self.transpose_slots(vectors));
        }
        parts
    }

    /// Lanes store in ascending order.
    pub fn write_rows(&mut self, addresses: &[Operand], parts: &[Operand], transfer: Transfer) {
        if !has_whole_slots(transfer) {
            let whole = self.interleave(parts);
            let count = transfer.count;
            for (lane, at) in (0..).zip(addresses) {
                let elements = lane * count..(lane + 1) * count;
                let row = if count == 1 { self.extract(&whole, lane) } else { self.shuffle(&whole, &whole, elements) };
                self.write(&row, at, transfer);
            }
            return;
        }
        let side = SLOT_BYTES / transfer.element.bytes();
        let squares: Vec<_> = parts.chunks(side as usize).map(|parts| self.transpose_slots(parts.to_vec())).collect();
        for (lane, row) in (0..).zip(addresses) {
            for (number, square) in (0..).zip(&squares) {
                let vector = &square[(lane % side) as usize];
                let first = lane / side * side;
                let slot = self.shuffle(vector, vector, first..first + side);
                let at = self.offset_by(row, number * i64::from(SLOT_BYTES));
                self.write(&slot, &at, transfer);
            }
        }
    }
}
