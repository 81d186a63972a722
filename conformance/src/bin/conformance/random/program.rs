//! A whole random program, and the range to run it on.

use clift_conformance::Rng;
use serde::{Deserialize, Serialize};

use super::scope::*;
use super::statements::BARRIER;
use super::tree::{Node, declaration, essential, expression, statement};
use super::types::{Class, Type};
use super::waits::{self, COUNTERS_LENGTH, Waiter};
use super::{NOISE, idioms};

/// One launch of the kernel `k`, whose parameters are `PARAMETERS` and then the outputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub seed: u64,
    pub source: String,
    pub options: String,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Vec<usize>,
    /// The size that the kernel requires, if it uses sub-groups.
    pub sub_group_size: Option<usize>,
    /// The name, element size and length of each buffer that the kernel writes. They start as zeros.
    pub outputs: Vec<(String, usize, usize)>,
}

impl Case {
    pub fn items(&self) -> usize {
        self.global.iter().product()
    }

    pub fn output_size(&self) -> usize {
        self.outputs.iter().map(|(_, size, length)| size * length).sum()
    }
}

pub const INPUT_FILES: [&str; 3] = ["input0", "input1", "input2"];

/// The contents of `bytes`, `floats` and `doubles`.
pub fn inputs() -> [Vec<u8>; 3] {
    let mut rng = Rng::new(0);
    let elements = INPUT_LENGTH * 16;
    // Runs of small numbers make equal values and small indexes likely.
    let words: Vec<_> = (0..elements).map(|_| if rng.percent(30) { rng.bits() % 9 } else { rng.bits() }).collect();
    let doubles: Vec<_> = (0..elements).map(|_| rng.unit() * 200.0 - 100.0).collect();
    let floats: Vec<_> = doubles.iter().rev().map(|&number| number as f32).collect();
    [bytemuck::cast_slice(&words), bytemuck::cast_slice(&floats), bytemuck::cast_slice(&doubles)].map(<[u8]>::to_vec)
}

fn range(rng: &mut Rng, partial_groups: bool, is_regular: bool) -> (Vec<usize>, Vec<usize>) {
    loop {
        let dimensions = rng.pick(&[1, 1, 1, 2, 2, 3]);
        let mut local = vec![if is_regular || rng.percent(40) { 1 << rng.within(2..=7) } else { rng.within(1..=70) }];
        local.extend((1..dimensions).map(|_| if is_regular { 1 << rng.below(4) } else { rng.within(1..=4) }));
        let mut size = |local: &usize| local * rng.within(1..=3) + if partial_groups { rng.below(*local) } else { 0 };
        let global: Vec<_> = local.iter().map(&mut size).collect();
        if local.iter().product::<usize>() <= SHARED_LENGTH && global.iter().product::<usize>() <= MAX_ITEMS {
            return (global, local);
        }
    }
}

/// The case of a seed, and the tree of its source.
pub fn generate(seed: u64) -> (Case, Node) {
    let mut rng = Rng::new(seed);
    let waiter = match rng.below(10) {
        0 => Some(Waiter::WorkItem),
        1 => Some(Waiter::SubGroup { size: rng.pick(&[4, 8, 8, 16, 32]) }),
        _ => None,
    };
    let sub_group_size = if let Some(Waiter::SubGroup { size }) = waiter { Some(size) } else { None };
    let likes_patterns = waiter.is_none() && rng.percent(35);
    let has_barriers = rng.percent(if waiter.is_some() || likes_patterns { 70 } else { 40 });
    let sees_groups = has_barriers || waiter.is_some() || rng.percent(60);
    let is_modern = sub_group_size.is_some() || rng.percent(35);
    // How a partial group falls into sub-groups is the driver's choice.
    let partial_groups = is_modern && sub_group_size.is_none() && !likes_patterns && rng.percent(50);
    let (global, local) = range(&mut rng, partial_groups, likes_patterns);
    let has_offset = rng.percent(35);
    let offset = global.iter().map(|_| if has_offset { rng.below(40) } else { 0 }).collect();

    let mut palette = vec![rng.pick(&[Type::INT, Type::UINT])];
    palette.extend((0..rng.within(1..=3)).map(|_| Type::random_scalar(&mut rng)));
    if rng.percent(45) {
        palette.push(Type::random_vector(&mut rng));
    }
    let mut generator = Generator {
        shared_type: if rng.percent(30) { Type::UINT } else { rng.pick(&palette) },
        pointee: rng.pick(&palette),
        has_large_terms: rng.percent(30),
        rng,
        scope: Scope::default(),
        helpers: Vec::new(),
        palette,
        sees_groups,
        is_modern,
        likes_patterns,
        waiter,
        pollers: Vec::new(),
        budget: 0,
        most_repeats: 1,
        names: 0,
    };

    let (mut nodes, constants) = generator.program_scope();
    for index in 0..generator.rng.pick(if likes_patterns { &[0, 0, 0, 0, 1] } else { &[0, 0, 1, 2, 3] }) {
        let together = has_barriers && generator.rng.percent(50);
        nodes.push(generator.helper(format!("helper{index}"), &constants, together));
    }
    let items = global.iter().product();
    let mut outputs = vec![("sums".to_owned(), 8, items), ("counters".to_owned(), 4, COUNTERS_LENGTH)];
    let (kernel, arrays) = generator.kernel(&constants, has_barriers);
    nodes.append(&mut generator.pollers);
    if let Some(size) = sub_group_size {
        nodes.push(essential(format!("SUB_GROUP_SIZE({size})"), []));
    }
    outputs.extend((0..).zip(arrays).map(|(index, ty)| (format!("out{index}"), ty.size(), items * OWNED)));

    let tree = Node::Block([nodes, vec![kernel]].concat());
    let options = if is_modern { "-w -cl-std=CL3.0" } else { "-w" }.to_owned();
    let local = sees_groups.then_some(local);
    (Case { seed, source: tree.source(), options, global, local, offset, sub_group_size, outputs }, tree)
}

impl Generator {
    /// The type `Record`, a constant table, and the macro `HIDE`, which gives a value that the optimizer cannot see.
    /// The variables are those that every function has.
    fn program_scope(&mut self) -> (Vec<Node>, Vec<Variable>) {
        let [head, middle, tail] = [(); 3].map(|()| self.any_type());
        let element = self.any_type().element();
        let entries: Vec<_> = (0..7).map(|_| element.literal(&mut self.rng)).collect();
        let nodes = vec![
            declaration(
                "HIDE",
                format!("#define HIDE(type, value) ((type)(value) ^ (type)(noise - {NOISE:#x}ul))"),
                [],
            ),
            declaration(
                "Record",
                format!("typedef struct {{ {head} head; {middle} middle[3]; {tail} tail; }} Record;"),
                [],
            ),
            declaration("table", format!("constant {element} table[] = {{{}}};", entries.join(", ")), []),
        ];
        let mut variables = vec![
            Variable::new("table[#]", element, Level::Uniform, Kind::ReadOnly).array(7),
            Variable::new("items", Type::INT, Level::Uniform, Kind::ReadOnly),
            Variable::new("noise", Type::ULONG, Level::Uniform, Kind::ReadOnly),
            Variable::new("(int)me", Type::INT, Level::Varying, Kind::ReadOnly),
            Variable::new("sum", Type::ULONG, Level::Varying, Kind::Private),
        ];
        if self.rng.percent(25) {
            let field = |place: &str, ty| Variable::new(place, ty, Level::Varying, Kind::Private);
            variables.extend([field("first.head", head), field("second.tail", tail), field("second.head", head)]);
            variables.push(field("first.middle[#]", middle).array(3));
        }
        (nodes, variables)
    }

    fn enter_function(&mut self, variables: &[Variable], together: bool, budget: usize) {
        self.scope = Scope { variables: variables.to_vec(), together, repeats: 1, ..Scope::default() };
        self.budget = budget;
        self.most_repeats = 1;
    }

    /// Usually nothing. Otherwise an attribute that over-aligns an array, and perhaps a statement that tests its address.
    fn over_alignment(&mut self, array: &str) -> (String, String) {
        if !self.rng.percent(6) {
            return Default::default();
        }
        let bytes = self.rng.pick(&[128, 256, 1024, 4096, 8192, 16384]);
        // With a constant divisor, the optimizer would trust the attribute and never look at the address.
        let test = format!("sum += MISALIGNMENT((ulong){array}, HIDE(ulong, {bytes}));");
        (format!(" ALIGNED({bytes})"), if self.rng.percent(75) { test } else { String::new() })
    }

    fn declare_array(&mut self, name: &str, ty: Type, length: usize, level: Level) -> Node {
        let start = self.nested(|this| {
            this.scope.variables.push(Variable::new("j", Type::INT, Level::Uniform, Kind::ReadOnly));
            this.value(ty, level, 1)
        });
        self.scope.variables.push(Variable::new(format!("{name}[#]"), ty, level, Kind::Private).array(length));
        let (attribute, test) = self.over_alignment(name);
        declaration(
            name,
            format!("{ty} {name}[{length}]{attribute};\n{test}\nfor (int j = 0; j < {length}; j++) {name}[j] = $0;"),
            [start],
        )
    }

    fn declarations(&mut self, count: usize) -> Vec<Node> {
        let id_type = self.rng.pick(&["int", "int", "uint", "size_t", "long"]);
        let mut nodes = vec![
            declaration(
                "me",
                format!("{id_type} me = {};", self.rng.pick(&["LINEAR_ID", "LINEAR_ID", "NARROW_ID"])),
                [],
            ),
            declaration("lid", "int lid = LOCAL_ID;", []),
            declaration("group", "int group = GROUP_SIZE;", []),
            declaration("sum", "ulong sum = 0;", []),
            declaration("first", "Record first = {0};", []),
            declaration("second", "Record second = {0};", []),
        ];
        let length = self.rng.pick(&[6, 6, 8, 13, 40]);
        nodes.push(self.declare_array("array", self.pointee, length, Level::Varying));
        for _ in 0..count {
            let (name, ty) = (self.name("v"), self.any_type());
            let level = if self.scope.together { self.any_level() } else { self.any_level().max(Level::Doubtful) };
            if self.rng.percent(12) {
                let length = self.rng.within(2..=9);
                nodes.push(self.declare_array(&name, ty, length, level));
            } else {
                nodes.push(declaration(&name, format!("{ty} {name} = $0;"), [self.value(ty, level, 2)]));
                self.scope.variables.push(Variable::new(name, ty, level, Kind::Private));
            }
        }
        nodes
    }

    /// Statements that mix most private variables into `sum`.
    fn checksum(&mut self) -> Vec<Node> {
        let mut nodes = Vec::new();
        for variable in self.scope.variables.clone() {
            if variable.kind != Kind::Private || variable.place == "sum" || self.rng.percent(15) {
                continue;
            }
            let (ty, mut place) = (variable.ty, variable.place.replace('#', "j"));
            let mut loops = String::new();
            if variable.length > 1 {
                loops += &format!("for (int j = 0; j < {}; j++) ", variable.length);
            }
            let components: Vec<_> = (0..ty.width).filter(|_| ty.width <= 4 || self.rng.percent(40)).collect();
            for component in components {
                if ty.is_vector() {
                    place = format!("{}.s{component:x}", variable.place.replace('#', "j"));
                }
                let bits = match ty.class {
                    Class::Float => {
                        format!("({place} == {place} ? as_{}({place}) : 1)", ty.element().with(Class::Unsigned))
                    }
                    _ => place.clone(),
                };
                nodes.push(statement(format!("{loops}sum = sum * 33 + {bits};"), []));
            }
        }
        nodes
    }

    fn helper(&mut self, name: String, variables: &[Variable], together: bool) -> Node {
        self.enter_function(variables, together, 7);
        let mut signature = format!("PARAMETERS, {} *pointer", self.pointee);
        self.scope.variables.push(Variable::new("pointer[#]", self.pointee, Level::Varying, Kind::Private).array(4));
        if together {
            signature += &format!(", local {} *shared", self.shared_type);
            self.scope.shared_is_stable = true;
        }
        let parameters: Vec<_> = (0..self.rng.below(4)).map(|_| (self.any_type(), self.any_level())).collect();
        for &(ty, level) in &parameters {
            let parameter = self.name("p");
            signature += &format!(", {ty} {parameter}");
            self.scope.variables.push(Variable::new(parameter, ty, level, Kind::Private));
        }
        let result = self.any_type();
        let mut body = self.declarations(2);
        let from_sum = if result.is_float() { "sum % 1000" } else { "sum" };
        let from_sum = result.constant(&format!("({from_sum})"));
        self.scope.jumps.push(Jump { text: format!("return {from_sum};"), together });
        body.push(self.block(5));
        let combine = if result.is_float() { "+" } else { "^" };
        let last = [self.value(result, Level::Varying, 2), expression(result, from_sum, [])];
        body.push(essential(format!("return $0 {combine} $1;"), last));

        let attribute = if self.rng.percent(45) { "__attribute__((noinline)) " } else { "" };
        let text = format!("{attribute}{result} {name}({signature}) {{\n$0}}");
        self.helpers.push(Helper { name: name.clone(), parameters, result, together, repeats: self.most_repeats });
        declaration(&name, text, [Node::Block(body)])
    }

    /// The kernel, and the element types of its two global arrays.
    fn kernel(&mut self, variables: &[Variable], has_barriers: bool) -> (Node, [Type; 2]) {
        let budget = self.rng.pick(if self.likes_patterns { &[3, 4, 5, 6, 8] } else { &[4, 8, 14, 20, 30] });
        self.enter_function(variables, has_barriers, budget);
        self.scope.in_kernel = true;
        let count = if self.likes_patterns { 1 } else { self.rng.within(2..=7) };
        let mut body = self.declarations(count);

        // The padding of a three-component vector is undefined, so none is compared.
        let arrays = [(); 2].map(|()| self.any_type()).map(|ty| ty.wide(ty.width.next_power_of_two()));
        for (index, ty) in arrays.into_iter().enumerate() {
            let layouts = [
                "# * items + me",
                "# * items + me",
                "me * 4 + #",
                "# / 2 * 2 * items + me * 2 + # % 2",
                "# * items + (items - 1 - me)",
                "me * 601 % items * 4 + #",
            ];
            let place = format!("out{index}[{}]", self.rng.pick(&layouts));
            self.scope.variables.push(Variable::new(place, ty, Level::Varying, Kind::Global).array(OWNED));
        }

        let leave = "{ sums[me] = sum + 1; return; }".to_owned();
        body.extend(waits::local_arrays());
        body.push(idioms::local_cells());
        if self.waiter.is_some() && self.rng.percent(40) {
            body.push(self.look_back());
        }
        if has_barriers {
            let ty = self.shared_type;
            let (attribute, test) = self.over_alignment("storage");
            let text = format!(
                "LOCAL_VARIABLE {ty} storage[{SHARED_LENGTH}]{attribute};\n{test}\n\
                 local {ty} *shared = storage;\nshared[lid] = $0;\n{BARRIER}"
            );
            body.push(declaration("shared", text, [self.value(ty, Level::Varying, 1)]));
            self.scope.shared_is_stable = true;
            self.scope.jumps = vec![Jump { text: leave.clone(), together: true }];
            body.extend(self.wait().filter(|_| self.rng.percent(60)));
            body.push(self.block(budget / 2 + 1));
            self.scope.together = false;
        }
        self.scope.jumps = vec![Jump { text: leave, together: false }];
        body.push(self.block(if has_barriers { 2 } else { budget / 2 + 1 }));
        body.extend(self.checksum());
        body.push(statement("sums[me] = sum;", []));

        let [first, second] = arrays;
        let [a, b, c] = [(); 3].map(|()| self.rng.pick(&["", "", "restrict "]));
        let outputs =
            format!("global ulong *{a}sums, global uint *counters, global {first} *{b}out0, global {second} *{c}out1");
        (essential(format!("kernel void k(PARAMETERS, {outputs}) {{\n$0}}"), [Node::Block(body)]), arrays)
    }
}
