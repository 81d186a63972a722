//! Loops of the kinds that the compiler treats specially, among others that only look like them.

use super::scope::{COUNTERS, Generator, Level, SHARED_LENGTH};
use super::tree::{Node, declaration, statement};
use super::types::Type;

/// A local array in which each work-item owns one element.
pub fn local_cells() -> Node {
    declaration("cells", format!("LOCAL_VARIABLE ulong cells[{SHARED_LENGTH}];"), [])
}

impl Generator {
    /// One that suits this place.
    pub fn idiom(&mut self) -> Node {
        match self.rng.below(7) {
            0 | 1 if self.scope.in_kernel && self.sees_groups => self.sum_in_memory(),
            2 | 3 if self.scope.in_kernel => self.retried_update(),
            4 => self.team_walk(),
            _ => self.pointer_walk(),
        }
    }

    /// A loop that few work-items enter, by a test of their ids.
    pub fn leader_loop(&mut self) -> Node {
        self.nested(|this| {
            this.scope.together = false;
            if this.rng.percent(70) {
                this.scope.jumps.clear();
            }
            let id = if this.sees_groups { this.rng.pick(&["me", "lid"]) } else { "me" };
            let test = this.rng.pick(&["% 16 == 0", "% 16 == 0", "% 32 == 5", "% 16 != 3", "== 0", "== HIDE(int, 3)"]);
            let text = format!("if ((uint){id} {test}) {{\nsum += bytes[(uint)me * 3];\n$0\n$1}}");
            let repeated = if this.rng.percent(30) { this.idiom() } else { this.repetition() };
            statement(text, [repeated, this.block(2)])
        })
    }

    /// Keeps sums in global and local memory, which a pointer of doubtful origin may also reach.
    fn sum_in_memory(&mut self) -> Node {
        let mut pointers = vec![
            "global const ulong *other = (global const ulong *)bytes + me",
            "global ulong *other = sums + HIDE(long, me)",
            "global ulong *other = (global ulong *)HIDE(ulong, (ulong)(sums + me))",
            "global const ulong *other = $2 ? sums + me : (global const ulong *)bytes",
            "local ulong *other = cells + HIDE(int, lid)",
        ];
        if self.is_modern {
            pointers.extend([
                "ulong *other = $2 ? (ulong *)(sums + me) : (ulong *)(cells + lid)",
                "ulong *other = (ulong *)HIDE(ulong, (ulong)(ulong *)(cells + lid))",
                "ulong *other = sums + HIDE(long, me)",
            ]);
        }
        let pointer = self.rng.pick(&pointers);
        let mut updates = vec!["sums[me] += cells[lid] + n;", "sums[me] ^= *other >> 1;", "cells[lid] += *other * 3;"];
        if !pointer.contains("const") {
            updates.push("*other += n + 1;");
        }
        let body: Vec<_> = (0..self.rng.within(1..=4)).map(|_| self.rng.pick(&updates)).collect();
        let text = format!(
            "{{\ncells[lid] = $0;\nsums[me] = sum;\n{pointer};\n\
             for (uint n = 0, end = $1 % 7; n < end; n++) {{\n{}\n}}\nsum = sums[me] * 31 + cells[lid];\n}}",
            body.join("\n")
        );
        let level = self.any_level();
        let [start, count] = [Level::Varying, level].map(|level| self.value(Type::UINT, level, 1));
        statement(text, [start, count, self.condition(level, 1)])
    }

    /// Adds to a counter in a loop that repeats if another work-item gets in between.
    fn retried_update(&mut self) -> Node {
        let read = self.rng.pick(&["*to", "atomic_add(to, 0)", "atomic_or(to, 0)", "atomic_cmpxchg(to, 0, 0)"]);
        let update = match self.rng.below(4) {
            0 => format!("do {{\nold = {read};\ntries++;\n}} while (atomic_cmpxchg(to, old, old + added) != old);"),
            1 => format!(
                "for (old = {read}; tries++, (seen = atomic_cmpxchg(to, old, old + added)) != old;) old = seen;"
            ),
            2 => "do old = atomic_xchg(to, 0), tries++; while ((added = atomic_xchg(to, old + added)));".to_owned(),
            _ => format!(
                "do {{\nold = {read};\nkept = sum * 5, tries++;\n}} while (atomic_cmpxchg(to, old, old + added) != old);"
            ),
        };
        // How many tries it takes depends on the schedule, but that there was one does not. The loop lies between
        // the same two lines as a wait, by which the comparison of coverage knows it.
        let text = format!(
            "{{\nvolatile global uint *to = counters + $0 % {};\nuint added = $1, old, tries = 0;\n\
             ulong kept = sum;\nuint seen;\n{update}\nseen = tries != 0;\nsum = kept + seen;\n}}",
            COUNTERS / 2
        );
        let level = self.any_level();
        statement(text, [level, Level::Varying].map(|level| self.value(Type::UINT, level, 1)))
    }

    /// Reads an input through a pointer that a loop moves several times in a round, alike in all work-items or not.
    fn pointer_walk(&mut self) -> Node {
        let moves = [
            "at += step;",
            "at += step;",
            "at += 5;",
            "at += n;",
            "at--;",
            "if ($3) at += 2;",
            "if (n == step) at += 7; else at += step, sum += *at;",
            "for (uint m = 0; m < step; m++) sum += *at, at += 3;",
            "if (n > step && $3) break;",
            "if (n == step) continue;",
            "if (n == step) at = start;",
            "behind = at;",
            "if (n == 2) at = behind;",
        ];
        let body: Vec<_> =
            (0..self.rng.within(1..=4)).map(|_| format!("{}\nsum = sum * 31 + *at;", self.rng.pick(&moves))).collect();
        let start = self.rng.pick(&["me", "(int)me", "$0 % 600", "(int)me / 8 * 8 + bytes[(int)me / 64] % 8"]);
        let text = format!(
            "{{\nglobal const uint *start = (global const uint *)bytes + 32 + {start}, *at = start, *behind = start;\n\
             uint step = $1 % 4;\nfor (uint n = 0, end = $2 % 6; n < end; n++) {{\n{}\n}}\n\
             sum += *at + *behind + (at - start);\n}}",
            body.join("\n")
        );
        let [step, count, choice] = [(); 3].map(|()| self.any_level()).map(|level| level.min(self.any_level()));
        let [start, step, count] = [Level::Varying, step, count].map(|level| self.value(Type::UINT, level, 1));
        statement(text, [start, step, count, self.condition(choice, 1)])
    }

    /// Reads an input along a row whose start is loaded, as teams of a width that the compiler does not know do.
    fn team_walk(&mut self) -> Node {
        let team = self.rng.pick(&[1, 2, 8, 16, 32, 64]);
        let text = format!(
            "{{\nint team = HIDE(int, {team}), row = (int)me / team;\n\
             for (int at = bytes[row] + ((int)me & (team - 1)), end = at + $0 % 5 * team; at < end; at += team)\n\
             sum = sum * 31 + ((global const uint *)bytes)[at];\n}}"
        );
        let level = self.any_level();
        statement(text, [self.value(Type::UINT, level, 1)])
    }
}
