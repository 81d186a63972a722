//! Code whose form follows from a launch's sizes, or from the low bits of ids, among code that only nearly does.

use super::scope::{COUNTERS, Generator, Level};
use super::statements::BARRIER;
use super::tree::{Node, expression, statement};
use super::types::Type;

/// Ways to make an index of an id `#`. Each gives at most four times the id, plus 64.
const LANE_PATTERNS: [&str; 14] = [
    "# ^ 1",
    "# ^ 5",
    "# ^ 16",
    "# / 2",
    "# / 16 * 3",
    "# % 8",
    "# * 2",
    "# * 3 + 1",
    "(# + 3) & ~3",
    "(# + 5) % 16 + # / 16 * 16",
    "2 * # - (# & 3)",
    "(# & 3) * 4 + (# >> 2 & 3) + (# & ~15)",
    "(# | 6) - (# < 5)",
    "# + 63 - (# & 31) * 2",
];

impl Generator {
    /// One that suits this place.
    pub fn pattern(&mut self) -> Node {
        let shares_memory = self.scope.together && self.scope.shared_is_stable;
        match self.rng.below(10) {
            0..=3 if shares_memory => self.cooperation(),
            4 if shares_memory => self.carried_over_barriers(),
            0 | 5 if self.rng.percent(40) => self.own_stretch(),
            0 | 5 => self.grid_stride_loop(),
            1 | 6 => self.row_product(),
            2 | 7 => self.test_of_ids(),
            8 if self.scope.in_kernel => self.count(),
            _ => self.patterned_read(),
        }
    }

    fn lane_pattern(&mut self, id: &str) -> String {
        format!("({})", self.rng.pick(&LANE_PATTERNS).replace('#', id))
    }

    /// A number that is `size`, or just misses it.
    fn nearly(&mut self, size: &str) -> String {
        format!("({size}{})", self.rng.pick(&["", "", "", " - 1", " + 1", " - 16", " / 2"]))
    }

    /// Reads an input at indices that lie close together, in all work-items or in some.
    fn patterned_read(&mut self) -> Node {
        let mut ids = vec!["me", "(int)me", "(uint)me", "get_global_id(0)", "(int)get_global_id(0)"];
        ids.extend(["lid", "get_local_id(0)"].into_iter().filter(|_| self.sees_groups));
        let id = self.rng.pick(&ids);
        let index = self.lane_pattern(id);
        let read = self.rng.pick(&[
            "sum = sum * 31 + ((global const uint *)bytes)[#];",
            "sum = sum * 31 + ((global const uint *)bytes)[4000 - #];",
            "sum = sum * 31 + ((global const ulong *)bytes)[#];",
            "{ uint2 pair = ((global const uint2 *)bytes)[#]; sum = (sum * 31 + pair.x) * 33 + pair.y; }",
            "sum = sum * 31 + #;",
        ]);
        let guard = self.rng.pick(&["", "", "if ($0) ", "if (me % 4 != 1) ", "if (me > 5) "]);
        statement(format!("{guard}{}", read.replace('#', &index)), [self.condition(Level::Varying, 1)])
    }

    /// A tree, a scan or a shuffle in local memory.
    fn cooperation(&mut self) -> Node {
        let ty = self.shared_type;
        let combine = if ty.is_float() { "+=" } else { "^=" };
        let other = self.lane_pattern("lid");
        let bit = self.rng.pick(&[1, 2, 4, 8, 16, 32]);
        let work = match self.rng.below(5) {
            0 => format!(
                "for (int step = group / 2; step > 0; step /= 2) {{\n\
                 if (lid < step) shared[lid] {combine} shared[lid + step];\n{BARRIER}\n}}"
            ),
            1 => format!(
                "for (int step = 1; step < group; step *= {}) {{\n{ty} before = shared[lid];\n\
                 if (lid >= step) before = shared[lid - step];\n{BARRIER}\nshared[lid] {combine} before;\n{BARRIER}\n}}",
                self.rng.pick(&[2, 4, 7])
            ),
            2 => format!(
                "int low = 2 * lid - (lid & ({bit} - 1));\nif (low + {bit} < group) {{\n{ty} kept = shared[low];\n\
                 shared[low] = shared[low + {bit}];\nif ($0) shared[low + {bit}] {combine} kept;\n}}\n{BARRIER}"
            ),
            3 => format!(
                "{ty} moved = shared[lid];\n{BARRIER}\nif ((lid ^ {bit}) < group) shared[lid ^ {bit}] = moved;\n{BARRIER}"
            ),
            _ => format!(
                "{ty} moved = shared[{other} < group ? {other} : lid];\n{BARRIER}\n\
                 if (lid % 3 != 1) shared[lid] = moved;\n{BARRIER}"
            ),
        };
        let index = self.rng.pick(&["lid", "0", "group - 1 - lid", "lid / 2"]);
        let element = expression(ty, format!("shared[{index}]"), []);
        let condition = self.nested(|this| {
            this.scope.shared_is_stable = false;
            this.condition(Level::Varying, 1)
        });
        let parts = [condition, self.cast(element, ty, Type::ULONG)];
        statement(format!("{{\n{BARRIER}\n{work}\nsum = sum * 31 + $1;\n}}"), parts)
    }

    /// A loop with barriers, whose variables take each other's values and are read before and after they change.
    fn carried_over_barriers(&mut self) -> Node {
        let steps = [
            BARRIER,
            BARRIER,
            "total = total * 3 + n;",
            "total += bytes[me + n];",
            "last = total;",
            "sum = sum * 31 + last;",
            "sum += total;",
            "{ uint kept = last; last = total; total = kept; }",
            "for (uint m = 0; m < n; m++) total ^= total >> 3;",
            "for (uint m = 0; m < n % 3; m++) { total += last; barrier(CLK_LOCAL_MEM_FENCE); }",
            "if (n == 2) continue;",
            "if (n == 3) break;",
        ];
        let body: Vec<_> = (0..self.rng.within(3..=6)).map(|_| self.rng.pick(&steps)).collect();
        // A count that is read from memory is not trusted to be the same for the whole group.
        let end = self.rng.pick(&["bytes[3] % 6", "bytes[11] % 6", "20", "items % 5"]);
        let text = format!(
            "{{\nuint total = sum, last = bytes[me];\nfor (uint n = 0, end = {end}; n < end; n++) {{\n{}\n}}\n\
             sum = (sum * 31 + total) * 33 + last;\n}}",
            body.join("\n")
        );
        statement(text, [])
    }

    fn grid_stride_loop(&mut self) -> Node {
        let ty = self.rng.pick(&["int", "uint", "size_t"]);
        let limit = format!("{} * (int)get_global_size(0)", self.rng.pick(&[1, 2, 3, 20]));
        let limit = self.nearly(&limit);
        let text = format!(
            "for ({ty} i = get_global_id(0), end = {limit} < 0 ? 0 : {limit}; i < end; i += get_global_size(0))\n\
             sum = sum * 31 + ((global const uint *)bytes)[i];"
        );
        statement(text, [])
    }

    /// A loop over a stretch of memory for each work-item, all of one length or not.
    fn own_stretch(&mut self) -> Node {
        let ty = self.rng.pick(&["int", "uint", "size_t"]);
        let end = self.rng.pick(&[
            "(id + 1) * size",
            "id * size + size + 2",
            "id * size",
            "id * (size + 1) + 1",
            "id * size + id % 3",
        ]);
        let text = format!(
            "{{\n{ty} id = get_global_id(0), size = HIDE(int, {});\nfor ({ty} i = id * size; i < {end}; i += {})\n\
             sum = sum * 31 + bytes[i];\n}}",
            self.rng.pick(&[1, 3, 20]),
            self.rng.pick(&[1, 1, 2, 7])
        );
        statement(text, [])
    }

    /// A matrix product's loop, whose rows share one operand, behind a bounds check that some rows may fail.
    fn row_product(&mut self) -> Node {
        let rows = self.nearly("(int)get_global_size(1)");
        let columns = self.nearly("(int)get_global_size(0)");
        let end = self.rng.pick(&["3", "20", "bytes[7] % 5", "row % 3", "$0 % 4"]);
        let total = if self.scope.in_kernel && self.rng.percent(50) { "sums[me]" } else { "sum" };
        let text = format!(
            "{{\nint column = ID(0), row = ID(1);\nglobal const uint *words = (global const uint *)bytes;\n\
             {total} = sum;\nif (row < {rows} && column < {columns})\n\
             for (int n = 0, end = {end}; n < end; n++) {total} += words[row * 20 + n] * words[n * 100 + column];\n\
             sum = {total};\n}}"
        );
        let level = self.any_level();
        statement(text, [self.value(Type::UINT, level, 1)])
    }

    /// Compares and clamps that a launch's sizes decide, or only just fail to.
    fn test_of_ids(&mut self) -> Node {
        let dimension = self.rng.pick(&[0, 0, 1, 2]);
        let kind = if self.sees_groups && self.rng.percent(50) { "local" } else { "global" };
        let ty = self.rng.pick(&["int", "uint", "long", "char"]);
        let id =
            format!("({ty})(get_{kind}_id({dimension}){})", self.rng.pick(&["", "", " - 1", " + 1", " * 0x2000000"]));
        let size = format!("({ty}){}", self.nearly(&format!("get_{kind}_size({dimension})")));
        let forms = [
            "@ < #",
            "@ <= #",
            "@ == #",
            "@ < # ? @ : #",
            "@ > # ? @ : #",
            "(uint)@ % ((uint)# | 1)",
            "@ / 4",
            "@ & 31",
        ];
        let test = self.rng.pick(&forms).replace('@', &id).replace('#', &size);
        statement(format!("sum = sum * 31 + ({test});"), [])
    }

    /// Atomic updates by one amount, of counters that several work-items share.
    fn count(&mut self) -> Node {
        let level = self.any_level();
        let parts = [self.value(Type::UINT, level, 1), self.value(Type::UINT, Level::Uniform, 1)];
        statement(format!("atomic_add(&counters[$0 % {}], $1);", COUNTERS / 2), parts)
    }
}
