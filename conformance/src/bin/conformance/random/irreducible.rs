//! Loops that can be entered at several places.
//!
//! A construct has one counter of steps, which every backward edge raises and tests, so any tangle of jumps ends.

use super::scope::{Generator, Level};
use super::tree::{Node, essential, expression, statement};
use super::types::Type;

/// The `case` labels that a switch may spread over its loops.
const CASES: usize = 6;

impl Generator {
    pub fn loop_with_two_entries(&mut self) -> Node {
        self.nested(|this| {
            let level = this.control();
            let (i, top, middle) = (this.name("i"), this.name("top"), this.name("middle"));
            this.enter_loop(&i, Type::INT);
            let text = format!(
                "{{\nint {i} = 0;\nif ($0) goto {middle};\n{top}:;\n$1{middle}:;\n$2if (++{i} < 4 && $3) goto {top};\n}}"
            );
            statement(text, [this.condition(level, 1), this.block(2), this.block(2), this.condition(level, 1)])
        })
    }

    /// States that jump to one another at random, and that are entered at three or more places.
    pub fn state_machine(&mut self) -> Node {
        self.nested(|this| {
            let level = this.control();
            let (steps, end) = (this.name("steps"), this.name("end"));
            let states: Vec<_> = (0..this.rng.within(3..=6)).map(|_| this.name("state")).collect();
            let mut lines = vec![essential(format!("int {steps} = 0;"), [])];
            let first_entry = this.rng.below(states.len());
            let entries = this.rng.within(3..=states.len());
            for state in states.iter().cycle().skip(first_entry + 1).take(entries - 1) {
                lines.push(statement(format!("if ($0) goto {state};"), [this.fork(level)]));
            }
            lines.push(statement(format!("goto {};", states[first_entry]), []));

            this.enter_loop(&steps, Type::INT);
            let step = format!("if (++{steps} > {}) goto {end};", this.rng.within(4..=9));
            let from_within = format!("{{ {step} goto {}; }}", this.rng.pick(&states));
            this.allow_jump(&from_within);
            for state in &states {
                lines.extend([essential(format!("{state}:;"), []), this.trace_of_passing(), essential(&step, [])]);
                for _ in 0..this.rng.pick(&[0, 1, 1, 1, 2]) {
                    lines.push(statement(format!("if ($0) goto {};", this.rng.pick(&states)), [this.fork(level)]));
                }
                if this.rng.percent(85) {
                    lines.push(statement(format!("goto {};", this.rng.pick(&states)), []));
                }
            }
            statement(format!("{{\n$0{end}:;\n}}"), [Node::Block(lines)])
        })
    }

    /// A switch whose labels lie inside loops, as in Duff's device and in coroutines made of macros.
    pub fn switch_into_loops(&mut self) -> Node {
        self.nested(|this| {
            let level = this.control();
            let selector = this.value(Type::UINT, level, 1);
            let steps = this.name("steps");
            this.enter_loop(&steps, Type::INT);
            let mut labels = (0..CASES).map(|case| format!("case {case}:;"));
            let outermost = this.labelled_loop(&steps, level, &mut labels, 2);
            let text = format!("{{\nint {steps} = 0;\nswitch ($0 % {}) {{\ndefault:;\n$1\n}}\n}}", CASES + 1);
            statement(text, [selector, outermost])
        })
    }

    fn labelled_loop(
        &mut self,
        steps: &str,
        level: Level,
        labels: &mut dyn Iterator<Item = String>,
        depth: usize,
    ) -> Node {
        self.allow_jump("break;");
        self.allow_jump("continue;");
        let mut body = vec![self.trace_of_passing()];
        for _ in 0..2 {
            if depth > 0 && self.rng.percent(45) {
                body.push(self.labelled_loop(steps, level, labels, depth - 1));
            } else if let Some(label) = labels.next() {
                body.extend([statement(label, []), self.trace_of_passing()]);
            }
        }
        let text = match self.rng.below(3) {
            0 => format!("while (++{steps} < 9 && $0) {{\n$1}}"),
            1 => format!("do {{\n$1}} while (++{steps} < 9 && $0);"),
            _ => format!("for (; {steps} < 9 && $0; {steps}++) {{\n$1}}"),
        };
        statement(text, [self.fork(level), Node::Block(body)])
    }

    /// A condition that no optimizer can decide. Where it may vary, it also changes with each step.
    fn fork(&mut self, level: Level) -> Node {
        if level != Level::Varying || self.rng.percent(30) {
            return self.condition(level, 0);
        }
        expression(Type::INT, format!("(int)((sum + me) * noise >> {} & 1)", self.rng.within(20..=60)), [])
    }

    /// Statements after which `sum` shows that they ran, and in which order.
    fn trace_of_passing(&mut self) -> Node {
        let mut nodes =
            vec![statement(format!("sum = sum * {} + {};", self.rng.pick(&[3, 5, 7]), self.rng.below(1000)), [])];
        if self.budget > 0 && self.rng.percent(30) {
            nodes.push(self.block(1));
        }
        Node::Block(nodes)
    }
}
