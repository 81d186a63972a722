//! Moves whole batches between memory, where a lane's elements lie together, and registers, where an element's lanes
//! do.

use clift_ir::Type;
use cranelift_codegen::ir::types::{I8X16, I16X8, I32, I32X4, I64, I64X2};
use cranelift_codegen::ir::{self as clif, InstBuilder};

use super::lanes::Lane;
use super::memory::LaneAddresses;
use super::values::{Registers, Translator, UNALIGNED, scalar_type, vector_type};

/// Cuts a lane's elements into the pieces that move together, as their first element and their count.
fn pieces(element: Type, count: u32) -> impl Iterator<Item = (u32, u32)> {
    let most = vector_type(element).lane_count();
    let length = move |first: u32| (first < count).then(|| (first, most.min(1 << (count - first).ilog2())));
    std::iter::successors(length(0), move |(first, taken)| length(first + taken))
}

impl Translator<'_> {
    /// Gives the registers of each element. Narrow elements come one at a time.
    pub fn load_dense(&mut self, (base, offset): (clif::Value, i32), element: Type, count: u32) -> Vec<Registers> {
        if count > 1 {
            return self.gather(LaneAddresses::side_by_side((base, offset), element.bytes() * count), element, count);
        }
        let register = |e: &mut Self, index: i32| match element {
            Type::I16 => e.b.ins().uload16x4(UNALIGNED, base, offset + 8 * index),
            Type::I8 => {
                let word = e.b.ins().load(I32, UNALIGNED, base, offset + 4 * index);
                let bytes = e.b.ins().scalar_to_vector(I32X4, word);
                let bytes = e.bitcast(I8X16, bytes);
                let shorts = e.b.ins().uwiden_low(bytes);
                e.b.ins().uwiden_low(shorts)
            }
            _ => e.b.ins().load(vector_type(element), UNALIGNED, base, offset + 16 * index),
        };
        vec![(0..self.register_count(element) as i32).map(|index| register(self, index)).collect()]
    }

    pub fn store_dense(&mut self, (base, offset): (clif::Value, i32), element: Type, parts: &[Registers]) {
        let [registers] = parts else {
            return self.scatter(
                LaneAddresses::side_by_side((base, offset), element.bytes() * parts.len() as u32),
                element,
                parts,
            );
        };
        let mut packed = registers.clone();
        if element.bytes() < 4 {
            packed =
                packed.into_iter().map(|lanes| self.fill_upper_bits(lanes, element, element == Type::I16)).collect();
            packed = self.saturate_to_half(&packed);
        }
        if element == Type::I8 {
            debug_assert_eq!(self.type_of(packed[0]), I16X8);
            packed = packed.chunks(2).map(|pair| self.b.ins().unarrow(pair[0], pair[pair.len() - 1])).collect();
        }
        if let size @ (4 | 8) = element.bytes() * self.width {
            let words = self.bitcast(if size == 4 { I32X4 } else { I64X2 }, packed[0]);
            packed[0] = self.b.ins().extractlane(words, 0);
        }
        self.store_registers(&packed, UNALIGNED, base, offset);
    }

    pub fn gather(&mut self, places: LaneAddresses, element: Type, count: u32) -> Vec<Registers> {
        let ty = vector_type(element);
        let each = vector_type(element).lane_count();
        let mut parts = vec![Registers::new(); count as usize];
        for first_lane in (0..self.width).step_by(each as usize) {
            let addresses: Vec<_> =
                (0..each).map(|lane| self.lane_address(places, Lane::At(first_lane + lane))).collect();
            for (first, taken) in pieces(element, count) {
                let load = |e: &mut Self, ty, lane: u32| {
                    let (base, offset) = addresses[lane as usize];
                    e.b.ins().load(ty, UNALIGNED, base, offset + (first * element.bytes()) as i32)
                };
                let columns = if taken == 1 {
                    vec![self.assemble_register(element, |e, lane| load(e, scalar_type(element), lane))]
                } else if taken == each {
                    let rows: Vec<_> = (0..each).map(|lane| load(self, ty, lane)).collect();
                    self.transpose(&rows, ty)
                } else {
                    let [low, high] =
                        [0, 2].map(|pair| self.assemble_register(Type::I64, |e, lane| load(e, I64, pair + lane)));
                    [[0, 2, 4, 6], [1, 3, 5, 7]].map(|words| self.shuffle(low, high, words, ty)).to_vec()
                };
                parts[first as usize..].iter_mut().zip(columns).for_each(|(part, column)| part.push(column));
            }
        }
        parts
    }

    /// Lanes store in ascending order.
    pub fn scatter(&mut self, places: LaneAddresses, element: Type, parts: &[Registers]) {
        let ty = vector_type(element);
        let each = vector_type(element).lane_count();
        for register in 0..self.register_count(element) {
            let mut rows = Vec::new();
            for (first, taken) in pieces(element, parts.len() as u32) {
                let columns: Vec<_> =
                    parts[first as usize..][..taken as usize].iter().map(|part| part[register]).collect();
                let of_lanes = if taken == 1 {
                    (0..each).map(|lane| self.extract(element, &columns, lane)).collect()
                } else if taken == each {
                    self.transpose(&columns, ty)
                } else {
                    let pairs =
                        [[0, 4, 1, 5], [2, 6, 3, 7]].map(|words| self.shuffle(columns[0], columns[1], words, I64X2));
                    (0..each).map(|lane| self.extract(Type::I64, &pairs, lane)).collect()
                };
                rows.push(((first * element.bytes()) as i32, of_lanes));
            }
            for lane in 0..each {
                let (base, offset) = self.lane_address(places, Lane::At(register as u32 * each + lane));
                for (within, of_lanes) in &rows {
                    self.b.ins().store(UNALIGNED, of_lanes[lane as usize], base, offset + within);
                }
            }
        }
    }

    /// Two registers of two lanes, or four of four.
    fn transpose(&mut self, rows: &[clif::Value], ty: clif::Type) -> Vec<clif::Value> {
        const HALVES: [[u8; 4]; 2] = [[0, 1, 4, 5], [2, 3, 6, 7]];
        let pairs = match *rows {
            [a, b, c, d] => [[0, 4, 1, 5], [2, 6, 3, 7]]
                .map(|words| (self.shuffle(a, b, words, ty), self.shuffle(c, d, words, ty)))
                .to_vec(),
            _ => vec![(rows[0], rows[1])],
        };
        pairs.into_iter().flat_map(|(a, b)| HALVES.map(|words| self.shuffle(a, b, words, ty))).collect()
    }
}
