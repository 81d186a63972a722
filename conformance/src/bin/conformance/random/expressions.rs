//! Random expressions whose value both C and OpenCL C define, but for the bits of a NaN.

use super::scope::{Generator, INPUT_LENGTH, Level, Variable};
use super::tree::{Node, expression};
use super::types::{Class, Type};

impl Generator {
    /// An expression of exactly this type that varies no more than `level`.
    pub fn value(&mut self, ty: Type, level: Level, depth: usize) -> Node {
        if depth == 0 || self.rng.percent(15) {
            return self.leaf(ty, level);
        }
        let depth = depth - 1;
        match self.rng.below(20) {
            0 | 1 => self.converted(ty, level, depth),
            2 => {
                let parts = [self.condition(level, depth), self.value(ty, level, depth), self.value(ty, level, depth)];
                expression(ty, format!("({ty})($0 ? $1 : $2)"), parts)
            }
            3 | 4 => self.load(ty, level),
            5..=9 if ty.is_vector() => self.vector(ty, level, depth),
            5 if !ty.is_float() => expression(ty, ty.convert("$0"), [self.condition(level, depth)]),
            _ if ty.is_float() => self.float(ty, level, depth),
            _ => self.integer(ty, level, depth),
        }
    }

    fn operands(&mut self, template: String, ty: Type, level: Level, depth: usize) -> Node {
        let count = (0..3).filter(|index| template.contains(&format!("${index}"))).count();
        // An operand that the template repeats stays small.
        let depth_of = |index| if template.matches(&format!("${index}")).count() > 1 { 0 } else { depth };
        let operands: Vec<_> = (0..count).map(|index| self.value(ty, level, depth_of(index))).collect();
        expression(ty, format!("({ty})({template})"), operands)
    }

    fn integer(&mut self, ty: Type, level: Level, depth: usize) -> Node {
        let promoted = !ty.is_vector() && ty.bits < 32;
        let wrapping = if promoted { Type::UINT } else { ty.with(Class::Unsigned) };
        let wrap = |operator: &str, right: &str| match wrapping == ty {
            true => format!("$0 {operator} {right}"),
            false => ty.convert(&format!("{} {operator} {}", wrapping.convert("$0"), wrapping.convert(right))),
        };
        let divide = self.rng.pick(&["/", "%"]);
        let mask = wrapping.bits - 1;
        let count = match self.rng.percent(60) {
            true => ty.constant(&self.rng.below(ty.bits).to_string()),
            false => format!("COUNT($1, {})", ty.constant(&mask.to_string())),
        };
        let template = match self.rng.below(20) {
            0..=2 if promoted => format!("$0 {} $1", self.rng.pick(&["+", "-"])),
            0..=6 => wrap(self.rng.pick(&["+", "+", "-", "*"]), "$1"),
            7..=9 => format!("$0 {} $1", self.rng.pick(&["&", "|", "^", "^"])),
            10 => wrap("<<", &count),
            11 | 12 => format!("$0 >> {count}"),
            13 => {
                let divisors = ["2", "3", "7", "10", "16", "100", "127", "-2", "-5", "-128"];
                format!("$0 {divide} {}", ty.constant(self.rng.pick(&divisors)))
            }
            14 if ty.is_vector() => format!("$0 {divide} (($1 & {}) | {})", ty.constant("126"), ty.constant("1")),
            14 => format!("$1 != 0 && $1 != ({ty})-1 ? $0 {divide} $1 : 5"),
            15 => "~$0".to_owned(),
            16 => format!("{}($0, $1)", self.rng.pick(&["min", "max"])),
            17 => "popcount($0)".to_owned(),
            // Signed arithmetic that cannot overflow, which the optimizer is told.
            18 if !ty.is_vector() => "($0 & 1023) * 37 - ($1 & 255)".to_owned(),
            _ => format!("$0 & {}", ty.constant(self.rng.pick(&["1", "3", "15"]))),
        };
        self.operands(template, ty, level, depth)
    }

    fn float(&mut self, ty: Type, level: Level, depth: usize) -> Node {
        let template = match self.rng.below(12) {
            0..=7 => format!("$0 {} $1", self.rng.pick(&["+", "+", "-", "-", "*", "*", "/"])),
            _ => self
                .rng
                .pick(&["-$0", "fabs($0)", "sqrt(fabs($0))", "floor($0)", "fma($0, $1, $2)", "$0 < $1 ? $0 : $1"])
                .to_owned(),
        };
        self.operands(template, ty, level, depth)
    }

    fn comparison(&mut self) -> &'static str {
        self.rng.pick(&["<", "<", ">", ">", "<=", ">=", "==", "!="])
    }

    fn vector(&mut self, ty: Type, level: Level, depth: usize) -> Node {
        match self.rng.below(5) {
            0 if ty.width <= 4 => {
                let parts: Vec<_> = (0..ty.width).map(|_| self.value(ty.element(), level, depth.min(1))).collect();
                let holes: Vec<_> = (0..ty.width).map(|index| format!("${index}")).collect();
                expression(ty, format!("(({ty}){{{}}})", holes.join(", ")), parts)
            }
            1 => {
                let template = format!("$0 {} $1 ? $2 : $0", self.comparison());
                self.operands(template, ty, level, depth)
            }
            2 => {
                let parts = [self.value(ty, level, depth), self.value(ty, level, depth)];
                expression(ty, ty.convert(&format!("$0 {} $1", self.comparison())), parts)
            }
            3 => expression(ty, format!("(({ty})($0))"), [self.value(ty.element(), level, depth)]),
            _ => {
                let source = if self.rng.percent(70) { ty } else { ty.wide(self.rng.pick(&[2, 3, 4, 8])) };
                let components: String = (0..ty.width).map(|_| format!("{:x}", self.rng.below(source.width))).collect();
                expression(ty, format!("($0).s{components}"), [self.value(source, level, depth)])
            }
        }
    }

    fn converted(&mut self, ty: Type, level: Level, depth: usize) -> Node {
        let source = self.any_type();
        let source = if ty.is_vector() { source.wide(ty.width) } else { source };
        let repeated = source.is_float() && !ty.is_float();
        let value = self.value(source, level, if repeated { depth.min(1) } else { depth });
        self.cast(value, source, ty)
    }

    /// Converts between any two types, by way of one component if their widths differ.
    pub fn cast(&mut self, value: Node, from: Type, to: Type) -> Node {
        if from == to {
            value
        } else if from.width != to.width && from.is_vector() {
            let component = expression(from.element(), format!("($0).s{:x}", self.rng.below(from.width)), [value]);
            self.cast(component, from.element(), to)
        } else if from.width != to.width {
            expression(to, format!("(({to})($0))"), [self.cast(value, from, to.element())])
        } else if from.is_float() && !to.is_float() {
            let limit = 0.99 * 2f64.powi((to.bits - usize::from(to.class == Class::Signed)) as i32);
            let source = if to.class == Class::Signed { "$0" } else { "fabs($0)" };
            let (limit, zero) = (from.constant(&format!("{limit:e}")), from.constant("0"));
            expression(to, to.convert(&format!("fabs($0) < {limit} ? {source} : {zero}")), [value])
        } else {
            expression(to, to.convert("$0"), [value])
        }
    }

    /// An `int` that is zero for some work-items or iterations and not for others, as often as not.
    pub fn condition(&mut self, level: Level, depth: usize) -> Node {
        let (template, parts) = match self.rng.below(10) {
            0 | 1 if depth > 0 => {
                let template = self.rng.pick(&["($0 && $1)", "($0 || $1)", "(!$0 && $1)", "(!$0 != !$1)"]);
                (template.to_owned(), vec![self.condition(level, depth - 1), self.condition(level, depth - 1)])
            }
            // These split a batch once, or not at all.
            2 | 3 if level == Level::Varying => {
                let template = format!("(me {} {})", self.comparison(), self.rng.below(80));
                (template, Vec::new())
            }
            4..=6 => {
                let test = self.rng.pick(&["($0 % 3 == 0)", "(($0 & 1) != 0)", "(($0 & 12) != 0)", "($0 % 7 < 4)"]);
                (test.to_owned(), vec![self.value(Type::UINT, level, depth)])
            }
            _ => {
                let ty = self.any_type().element();
                (
                    format!("($0 {} $1)", self.comparison()),
                    vec![self.value(ty, level, depth), self.value(ty, level, depth)],
                )
            }
        };
        expression(Type::INT, template, parts)
    }

    /// The text of a variable or of one of its elements, in which `$0` is the node.
    pub fn place(&mut self, variable: &Variable, level: Level) -> (String, Node) {
        let level = level.min(self.any_level());
        let index = match self.variable(|index| index.length == 1 && !index.ty.is_float() && index.level <= level) {
            Some(index) if self.rng.percent(75) => {
                self.cast(expression(index.ty, index.place, []), index.ty, Type::UINT)
            }
            _ => expression(Type::UINT, format!("{}u", self.rng.below(variable.length)), []),
        };
        (variable.place.replace('#', &self.disguise(&format!("$0 % {}", variable.length))), index)
    }

    fn leaf(&mut self, ty: Type, level: Level) -> Node {
        let exact = self.rng.percent(70);
        let choice = self.rng.below(10);
        let variable = self
            .variable(|variable| variable.level <= level && (!exact || variable.ty == ty))
            .or_else(|| self.variable(|variable| variable.level <= level));
        match variable {
            Some(variable) if choice < 7 => {
                let (place, index) = self.place(&variable, level);
                self.cast(expression(variable.ty, place, [index]), variable.ty, ty)
            }
            _ if choice == 7 => {
                let query = expression(Type::ULONG, self.work_item_query(level), []);
                self.cast(query, Type::ULONG, ty)
            }
            _ => expression(ty, ty.literal(&mut self.rng), []),
        }
    }

    fn work_item_query(&mut self, level: Level) -> String {
        let names: &[_] = match (level, self.sees_groups) {
            (Level::Uniform, true) => {
                &["group_id", "group_id", "local_size", "num_groups", "global_size", "global_offset"]
            }
            (Level::Uniform, false) => &["global_size", "global_offset"],
            (_, true) => &["global_id", "local_id"],
            (_, false) => &["global_id"],
        };
        let dimension = if level == Level::Doubtful { self.rng.within(1..=2) } else { self.rng.pick(&[0, 0, 0, 1, 2]) };
        format!("(ulong)get_{}({dimension})", self.rng.pick(names))
    }

    fn load(&mut self, ty: Type, level: Level) -> Node {
        if self.scope.shared_is_stable && level == Level::Varying && self.rng.percent(50) {
            let index = self.rng.pick(&["lid", "(lid + 1) % group", "group - 1 - lid", "$0 % group", "0", "lid / 2"]);
            let index = self.disguise(index);
            let load = expression(self.shared_type, format!("shared[{index}]"), [self.value(Type::UINT, level, 1)]);
            return self.cast(load, self.shared_type, ty);
        }
        let source = if ty.is_float() { format!("{}s", ty.element()) } else { "bytes".to_owned() };
        let array = format!("((global const {ty} *){source})");
        let small = self.rng.below(9);
        let uniform_level = level.min(Level::Doubtful);
        let template = match if level == Level::Varying { self.rng.below(13) } else { 0 } {
            0 => format!("{array}[{}]", self.disguise(&format!("$0 % {INPUT_LENGTH}"))),
            1 => format!("{array}[{}]", self.disguise(&format!("$1 % {INPUT_LENGTH}"))),
            2 => format!("{array}[{}]", self.disguise(&format!("me + {small}"))),
            3 => format!("{array}[me + (int)($0 & 255)]"),
            4 => format!("{array}[me * {} + {small}]", self.rng.within(2..=5)),
            5 => format!("{array}[items - 1 - me]"),
            6 => format!("{array}[get_global_id({})]", self.rng.pick(&[0, 0, 1])),
            7 => format!("{array}[(uchar)(me + {})]", 245 + small),
            8 => format!("{array}[me / {}]", small + 1),
            // The next three have wild addresses in the lanes that are off.
            9 => format!("({ty})(me > {small} ? {array}[me - {}] : $2)", small + 1),
            10 => format!("({ty})($1 < {INPUT_LENGTH} ? {array}[$1] : $2)"),
            11 => format!("({ty})(me % 4 == 1 ? {array}[(me % 4 - 1) * 0x10000000L + me] : $2)"),
            _ if ty.is_vector() => {
                format!("vload{}(me, (global const {} *){source} + {small})", ty.width, ty.element())
            }
            _ => format!("{array}[me]"),
        };
        let parts = [self.value(Type::UINT, uniform_level, 1), self.value(Type::UINT, level, 1), self.leaf(ty, level)];
        expression(ty, template, parts)
    }
}
