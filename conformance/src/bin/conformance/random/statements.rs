//! Random statements that end, have no race, and reach each barrier with the whole group.

use super::scope::{COUNTERS, Generator, Jump, Kind, Level, Variable};
use super::tree::{Node, expression, statement};
use super::types::Type;

pub const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";
const MAX_DEPTH: usize = 5;
const MAX_REPEATS: usize = 100;

impl Generator {
    pub fn block(&mut self, most: usize) -> Node {
        let mut nodes = Vec::new();
        for _ in 0..self.rng.within(most.div_ceil(3)..=most) {
            nodes.push(self.statement());
            if self.budget == 0 {
                break;
            }
        }
        Node::Block(nodes)
    }

    fn statement(&mut self) -> Node {
        self.budget = self.budget.saturating_sub(1);
        let may_nest = self.budget > 0 && self.scope.depth < MAX_DEPTH;
        let may_loop = may_nest && self.scope.repeats * 5 <= MAX_REPEATS;
        let chosen = match self.rng.below(if self.likes_patterns { 100 } else { 50 }) {
            0..=5 if may_nest => Some(self.branch()),
            6..=9 if may_loop => Some(self.repetition()),
            10 if may_nest => Some(self.switch()),
            11 if may_nest => Some(self.forward_goto()),
            12 if may_loop && self.rng.percent(50) => Some(self.loop_with_two_entries()),
            13..=17 => self.jump(),
            18..=20 => self.call(),
            21..=26 if self.scope.together && self.scope.shared_is_stable => Some(self.exchange()),
            27 => self.unusual_store(),
            28..=30 => Some(statement(format!("sum = sum * 31 + {};", self.rng.below(1000)), [])),
            31 if may_loop => Some(self.state_machine()),
            32 if may_loop && self.rng.percent(50) => Some(self.switch_into_loops()),
            33..=35 if self.has_large_terms => Some(self.look_up()),
            33..=39 => self.wait(),
            40..=43 if may_loop => Some(self.idiom()),
            44 | 45 if may_loop => Some(self.leader_loop()),
            46.. if self.scope.repeats * 5 <= MAX_REPEATS => Some(self.pattern()),
            _ => None,
        };
        chosen.unwrap_or_else(|| self.assignment(|generator, ty, level| generator.value(ty, level, 2)))
    }

    /// Picks how a construct's conditions may vary, and notes whether the group stays together in it.
    pub fn control(&mut self) -> Level {
        self.scope.together &= self.rng.percent(55);
        if self.scope.together { Level::Uniform } else { self.any_level() }
    }

    fn assignment(&mut self, value: impl FnOnce(&mut Self, Type, Level) -> Node) -> Node {
        let together = self.scope.together;
        let target = self
            .variable(|target| target.kind != Kind::ReadOnly && (together || target.level != Level::Uniform))
            .expect("every function has `sum`");
        let (mut place, index) = self.place(&target, target.level);
        let mut ty = target.ty;
        if ty.is_vector() && self.rng.percent(25) {
            place = format!("{place}.s{:x}", self.rng.below(ty.width));
            ty = ty.element();
        }
        let value = value(self, ty, target.level);
        let text = match (ty.is_float(), target.kind) {
            (true, Kind::Global) => format!("{{ {ty} x = $1; {place} = x == x ? x : {}; }}", ty.constant("7")),
            (true, _) if self.rng.percent(40) => format!("{place} += $1;"),
            (false, _) if target.place == "sum" || self.rng.percent(30) => format!("{place} ^= $1;"),
            _ => format!("{place} = $1;"),
        };
        statement(text, [index, value])
    }

    /// Reads an array at a varying index, and keeps the value in `sum`, where a wrong address is sure to show.
    fn look_up(&mut self) -> Node {
        let array = self.variable(|array| array.length > 1).expect("every function has `array`");
        let (ty, place) = match self.scope.shared_is_stable && self.rng.percent(50) {
            true => (self.shared_type, format!("shared[{}]", self.disguise("($0 + (uint)me) % group"))),
            false => {
                (array.ty, array.place.replace('#', &self.disguise(&format!("($0 + (uint)me) % {}", array.length))))
            }
        };
        let element = expression(ty, place, [self.value(Type::UINT, Level::Varying, 0)]);
        statement("sum = sum * 31 + $0;", [self.cast(element, ty, Type::ULONG)])
    }

    fn unusual_store(&mut self) -> Option<Node> {
        let value = self.value(Type::UINT, Level::Varying, 1);
        match self.rng.below(4) {
            0 if self.scope.in_kernel => {
                let level = self.any_level();
                let index = self.value(Type::UINT, level, 1);
                Some(statement(format!("atomic_add(&counters[$0 % {}], $1);", COUNTERS / 2), [index, value]))
            }
            // A store to a uniform address, by its one owner.
            1 if self.scope.in_kernel => {
                let slot = self.rng.within(COUNTERS / 2..=COUNTERS - 1);
                Some(statement(format!("if (me == {}) counters[{slot}] = $0;", slot * 7 % 23), [value]))
            }
            2 => Some(statement(self.rng.pick(&["first = second;", "second = first;"]), [])),
            _ => {
                let addressable =
                    |it: &Variable| it.kind == Kind::Private && it.level == Level::Varying && it.length == 1;
                let one = self.variable(addressable)?;
                let other = self.variable(|other| addressable(other) && other.ty == one.ty)?;
                let parts = [self.condition(Level::Varying, 1), self.value(one.ty, Level::Varying, 1)];
                Some(statement(format!("*($0 ? &{} : &{}) = $1;", one.place, other.place), parts))
            }
        }
    }

    fn branch(&mut self) -> Node {
        self.nested(|this| {
            let level = this.control();
            let mut parts = vec![this.condition(level, 1), this.block(3)];
            let mut text = "if ($0) {\n$1}".to_owned();
            if this.rng.percent(50) {
                parts.push(this.block(3));
                text += " else {\n$2}";
            }
            Node::Branch(text, parts)
        })
    }

    pub fn allow_jump(&mut self, text: &str) {
        self.scope.jumps.retain(|jump| jump.text != text);
        self.scope.jumps.push(Jump { text: text.to_owned(), together: self.scope.together });
    }

    fn jump(&mut self) -> Option<Node> {
        let together = self.scope.together;
        let allowed: Vec<_> = self.scope.jumps.iter().filter(|jump| together || !jump.together).cloned().collect();
        if allowed.is_empty() || (self.scope.depth == 0 && self.rng.percent(60)) {
            return None;
        }
        let jump = self.rng.pick(&allowed);
        let level = if jump.together { Level::Uniform } else { self.any_level() };
        let parts = [self.condition(level, 1), self.condition(level, 0)];
        // A frequent return would leave most of the function untested.
        let condition = if jump.text.contains("return") { "$0 && $1" } else { "$0" };
        Some(statement(format!("if ({condition}) {}", jump.text), parts))
    }

    pub fn enter_loop(&mut self, counter: &str, ty: Type) {
        let level = if self.scope.together { Level::Uniform } else { Level::Doubtful };
        // Twice, since a loop's counter is what most of its values depend on.
        self.scope.variables.extend(vec![Variable::new(counter, ty, level, Kind::ReadOnly); 2]);
        self.scope.repeats *= 5;
        self.most_repeats = self.most_repeats.max(self.scope.repeats);
    }

    pub fn repetition(&mut self) -> Node {
        self.nested(|this| {
            let level = this.control();
            let (i, ty) = (this.name("i"), this.rng.pick(&[Type::INT, Type::INT, Type::UINT, Type::ULONG]));
            let bound = match this.rng.percent(30) {
                true => expression(Type::UINT, format!("{}u", this.rng.within(1..=5)), []),
                false => this.value(Type::UINT, level, 1),
            };
            this.enter_loop(&i, ty);
            this.allow_jump("break;");
            this.allow_jump("continue;");
            let text = match this.rng.below(7) {
                0 => format!("for ({ty} {i} = $0 % 6; {i} > 0; {i}--) {{\n$1}}"),
                1 => format!("{{\n{ty} {i} = 0;\nwhile ({i}++ < 5 && $2) {{\n$1}}\nsum += {i};\n}}"),
                2 => format!("{{\n{ty} {i} = 0;\ndo {{\n$1}} while (++{i} < 5 && $2);\nsum += {i};\n}}"),
                3 => format!("for ({ty} {i} = $0 % 4; {i} < 9; {i} += 2) {{\n$1}}"),
                4 => format!("for ({ty} {i} = 0;; {i}++) {{\nif ({i} >= $0 % 6) break;\n$1}}"),
                _ => format!("for ({ty} {i} = 0, end = $0 % 6; {i} < end; {i}++) {{\n$1}}"),
            };
            statement(text, [bound, this.block(4), this.condition(level, 1)])
        })
    }

    fn switch(&mut self) -> Node {
        self.nested(|this| {
            let level = this.control();
            this.allow_jump("break;");
            let mut parts = vec![this.value(Type::UINT, level, 1)];
            let mut text = "switch ($0 % 6) {\n".to_owned();
            for label in ["case 0:", "case 1: case 4:", "default:", "case 2:", "case 5:"] {
                if this.rng.percent(65) {
                    let end = if this.rng.percent(70) { "break;\n" } else { "" };
                    text += &format!("{label};\n${}{end}", parts.len());
                    parts.push(this.block(2));
                }
            }
            statement(text + "}", parts)
        })
    }

    fn forward_goto(&mut self) -> Node {
        self.nested(|this| {
            this.control();
            let label = this.name("skip");
            this.allow_jump(&format!("goto {label};"));
            statement(format!("$0{label}:;"), [this.block(4)])
        })
    }

    fn call(&mut self) -> Option<Node> {
        let scope = &self.scope;
        let callable: Vec<_> = (self.helpers.iter())
            .filter(|helper| !helper.together || (scope.together && scope.shared_is_stable))
            .filter(|helper| helper.repeats * scope.repeats <= 2 * MAX_REPEATS)
            .collect();
        let helper = (!callable.is_empty()).then(|| self.rng.pick(&callable).clone())?;
        self.most_repeats = self.most_repeats.max(helper.repeats * self.scope.repeats);
        let mut parts = vec![self.value(Type::UINT, Level::Varying, 0)];
        let mut arguments = format!("INPUTS, {}", self.rng.pick(&["array", "array + 2", "array + $0 % 3"]));
        if helper.together {
            arguments += ", shared";
        }
        for &(ty, level) in &helper.parameters {
            arguments += &format!(", ${}", parts.len());
            let level = level.min(self.any_level());
            parts.push(self.value(ty, level, 1));
        }
        let result = expression(helper.result, "result", []);
        let store = self.nested(|this| {
            this.scope.variables.retain(|variable| variable.level == Level::Varying);
            this.assignment(|this, ty, _| this.cast(result, helper.result, ty))
        });
        let text = format!("{{\n{} result = {}({arguments});\n${}\n}}", helper.result, helper.name, parts.len());
        parts.push(store);
        Some(statement(text, parts))
    }

    /// Changes the local array between two barriers. Anywhere else, any of it may be read.
    fn exchange(&mut self) -> Node {
        let ty = self.shared_type;
        let write = match self.rng.below(7) {
            0 => return statement(BARRIER, []),
            1 => {
                let combine = if ty.is_float() { "+=" } else { "^=" };
                return statement(
                    format!(
                        "{BARRIER}\nfor (int step = 4; step > 0; step /= 2) {{\n\
                         if (lid < step && lid + step < group) shared[lid] {combine} shared[lid + step];\n{BARRIER}\n}}"
                    ),
                    [],
                );
            }
            2 => format!("shared[{}] = sent;", self.disguise("group - 1 - lid")),
            3 => format!("if ($2) shared[{}] = sent;", self.disguise("lid")),
            4 if ty == Type::UINT => format!("atomic_add(&shared[{}], sent);", self.disguise("lid / 4")),
            4 => format!("if (lid == group / 2) shared[{}] = sent;", self.disguise("0")),
            _ => format!("shared[{}] = sent;", self.disguise("lid")),
        };
        let sent = self.value(ty, Level::Varying, 2);
        let (between, condition) = self.nested(|this| {
            this.scope.shared_is_stable = false;
            this.scope.jumps.clear();
            (
                if this.rng.percent(40) { this.block(2) } else { Node::Block(Vec::new()) },
                this.condition(Level::Varying, 1),
            )
        });
        let neighbour = expression(ty, "shared[(lid + 1) % group]", []);
        let receive = self.nested(|this| {
            this.scope.variables.retain(|variable| variable.level == Level::Varying);
            this.assignment(|this, target, _| this.cast(neighbour, ty, target))
        });
        let text = format!("{{\n{ty} sent = $0;\n{BARRIER}\n{write}\n$1{BARRIER}\n$3}}");
        statement(text, [sent, between, condition, Node::Block(vec![receive])])
    }
}
