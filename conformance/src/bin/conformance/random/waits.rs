//! Work-items, sub-groups and work-groups that wait for one another, with a result that no schedule changes.
//!
//! They rely only on the progress that Clift gives: within a group anything may wait for anything else, except for lanes
//! of one sub-group in a kernel that uses sub-groups; and a group may wait for a lock or for an earlier group.

use super::scope::{COUNTERS, Generator, Level, SHARED_LENGTH};
use super::statements::BARRIER;
use super::tree::{Node, declaration, statement};
use super::types::Type;

/// The elements of `counters` that follow the plain counters: a lock, the total that it guards, one that stays zero,
/// and a mailbox for each group. A mailbox is a flag and a value.
const LOCK: usize = COUNTERS;
const TOTAL: usize = LOCK + 1;
const ZERO: usize = TOTAL + 1;
const MAILBOXES: usize = ZERO + 1;
const MAX_GROUPS: usize = 64;
pub const COUNTERS_LENGTH: usize = MAILBOXES + 2 * MAX_GROUPS;
/// The names of the functions that poll. Each wait has one at most.
pub const POLLERS: [&str; 4] = ["poll0", "poll1", "poll2", "poll3"];
const FENCE: &str = "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";

/// What waits within a group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waiter {
    WorkItem,
    SubGroup { size: usize },
}

/// Work-items that wait together, so that their first can poll for them all.
struct Team {
    /// A work-item's place in the team.
    rank: &'static str,
    barrier: &'static str,
}

const GROUP: Team = Team { rank: "lid", barrier: BARRIER };
const SUB_GROUP: Team = Team { rank: "get_sub_group_local_id()", barrier: "sub_group_barrier(CLK_LOCAL_MEM_FENCE);" };

/// The kernel's local arrays for waiting: a mailbox for each waiter, and each work-item's copy of what it polled.
pub fn local_arrays() -> [Node; 2] {
    [
        declaration("mailboxes", format!("LOCAL_VARIABLE uint mailboxes[{}];", 2 * SHARED_LENGTH), []),
        declaration("copies", format!("LOCAL_VARIABLE uint copies[{SHARED_LENGTH}];"), []),
    ]
}

impl Generator {
    /// A wait that suits this place, if there is one.
    pub fn wait(&mut self) -> Option<Node> {
        let waiter = self.waiter.filter(|_| self.scope.in_kernel && self.scope.repeats <= 5)?;
        Some(if self.scope.together && self.rng.percent(75) { self.relay(waiter) } else { self.locked_sum(waiter) })
    }

    /// Each waiter of the group passes a value to others, once it has got one itself.
    fn relay(&mut self, waiter: Waiter) -> Node {
        let (own, count, team) = match waiter {
            Waiter::WorkItem => ("lid", "group", None),
            Waiter::SubGroup { .. } => ("get_sub_group_id()", "get_num_sub_groups()", Some(&SUB_GROUP)),
        };
        let sources = ["own * 2 + 1", "own < count - 1 ? count - 1 : -1", "own | (own + 1)", "(own + 1) / 2 - 1"];
        let source = self.rng.pick(&sources);
        let is_sender = team.map_or("1".to_owned(), |team| format!("{} == 0", team.rank));
        let exchange = self.receive_and_send("local", "mailboxes", team, &is_sender);
        let text = format!(
            "{{\nuint sent = $0;\nint own = {own}, count = {count}, source = {source};\n\
             {BARRIER}\nmailboxes[2 * lid] = 0;\n{BARRIER}\n{exchange}\n}}"
        );
        statement(text, [self.value(Type::UINT, Level::Varying, 1)])
    }

    /// Each group waits for an earlier one, as in a scan that looks back. Every work-item must get here, and only once.
    pub fn look_back(&mut self) -> Node {
        let source = self.rng.pick(&["own - 1", "own - 1", "own - 2", "(own + 1) / 2 - 1"]);
        let is_sender = self.rng.pick(&["lid == 0", "lid == group - 1"]);
        let team = self.scope.together.then_some(&GROUP);
        let exchange = self.receive_and_send("global", &format!("counters + {MAILBOXES}"), team, is_sender);
        let text = format!("{{\nuint sent = $0;\nint own = GROUP_ID, count = own, source = {source};\n{exchange}\n}}");
        statement(text, [self.value(Type::UINT, Level::Varying, 1)])
    }

    /// Waits for the mailbox `source` if that is one of the first `count`, and then fills the mailbox `own`.
    fn receive_and_send(&mut self, space: &str, mailboxes: &str, team: Option<&Team>, is_sender: &str) -> String {
        let mut polls = vec!["atomic_add(flag, 0)", "atomic_or(flag, 0)", "atomic_cmpxchg(flag, 0, 0)", "*flag"];
        let mut posts = vec!["atomic_xchg(flag, sent);", "atomic_add(flag, sent);"];
        let load = format!("atomic_load((volatile {space} atomic_uint *)flag)");
        let store = format!("atomic_store((volatile {space} atomic_uint *)flag, sent);");
        if self.is_modern {
            polls.extend([load.as_str(); 3]);
            posts.extend([store.as_str(); 2]);
        }
        let (poll, post) = (self.rng.pick(&polls), self.rng.pick(&posts));
        let wait = self.wait_for(poll, space, team);
        // The flag may be the whole message, or announce a value that plain accesses pass.
        let (read, write) = match self.rng.percent(50) {
            true => {
                (format!("{FENCE}\nseen += boxes[2 * source + 1];"), format!("boxes[2 * own + 1] = ~sent;\n{FENCE}"))
            }
            false => Default::default(),
        };
        format!(
            "{space} uint *boxes = {mailboxes};\n\
             if (source >= 0 && source < count) {{\nvolatile {space} uint *flag = boxes + 2 * source;\n\
             {wait}\n{read}\nsum = sum * 31 + seen;\nsent += seen * 3;\n}}\n\
             if ({is_sender}) {{\nvolatile {space} uint *flag = boxes + 2 * own;\nsent |= 1;\n{write}\n{post}\n}}"
        )
    }

    /// Adds to a total under a lock that all groups share.
    fn locked_sum(&mut self, waiter: Waiter) -> Node {
        // The last two look like updates that are retried, which wait for nobody.
        let attempt = self.rng.pick(&[
            "!atomic_xchg(flag, 1)",
            "!atomic_or(flag, 1)",
            "!atomic_cmpxchg(flag, 0, 1)",
            "!atomic_cmpxchg(flag, atomic_or(flag + ZERO_FROM_LOCK, 0), 1)",
            "(atomic_xchg(flag + ZERO_FROM_LOCK, 0), !atomic_xchg(flag, 1))",
        ]);
        let attempt = &attempt.replace("ZERO_FROM_LOCK", &(ZERO - LOCK).to_string());
        let wait = self.wait_for(attempt, "global", None);
        let takes_part = match waiter {
            Waiter::WorkItem => "lid % 3 != 1".to_owned(),
            Waiter::SubGroup { .. } => format!("{} == 0", SUB_GROUP.rank),
        };
        let text = format!(
            "if ({takes_part}) {{\nuint sent = $0;\nvolatile global uint *flag = counters + {LOCK};\n{wait}\n\
             {FENCE}\ncounters[{TOTAL}] += sent + seen;\n{FENCE}\natomic_xchg(flag, 0);\n}}"
        );
        statement(text, [self.value(Type::UINT, Level::Varying, 1)])
    }

    /// Declares `seen`, and repeats a poll of `flag` until that is not zero. The value takes one of many ways to the test.
    fn wait_for(&mut self, poll: &str, space: &str, team: Option<&Team>) -> String {
        let poll = format!("POLL({poll})");
        if let Some(Team { rank, barrier }) = team.filter(|_| self.rng.percent(30)) {
            return format!(
                "uint seen;\ndo {{\nif ({rank} == 0) copies[lid] = {poll};\n{barrier}\n\
                 seen = copies[lid - {rank}];\n{barrier}\n}} while (!seen);"
            );
        }
        let flag = format!("volatile {space} uint *flag");
        let may_call = self.pollers.len() < POLLERS.len();
        let text = match self.rng.below(if may_call { 13 } else { 8 }) {
            0 => format!("while (!(seen = {poll}));"),
            1 => format!("for (int done = 0; !done;) if ((seen = {poll})) done = HIDE(int, 1);"),
            2 => {
                let again = self.name("again");
                format!("{again}: seen = {poll};\nif (!seen) goto {again};")
            }
            3 => format!("volatile uint copy;\ndo copy = {poll}; while (!copy);\nseen = copy;"),
            4 => format!("uint copy[4] = {{0}};\ndo copy[HIDE(int, 2)] = {poll}; while (!copy[2]);\nseen = copy[2];"),
            5 => format!("do copies[lid] = {poll}; while (!copies[HIDE(int, lid)]);\nseen = copies[lid];"),
            6 => format!("for (ulong n = 0, end = 1; n < end; n++) end += !(seen = {poll});"),
            7 => format!("for (ulong n = 0; n < HIDE(ulong, 1);) n += !!(seen = {poll});"),
            8 => format!("do seen = {}(flag); while (!seen);", self.poller("uint", &flag, &format!("return {poll};"))),
            9 => {
                let body = format!("uint seen;\nwhile (!(seen = {poll}));\nreturn seen;");
                format!("seen = {}(flag);", self.poller("uint", &flag, &body))
            }
            10 => {
                let poller = self.poller("void", &format!("{flag}, local uint *seen"), &format!("*seen = {poll};"));
                format!("do {poller}(flag, copies + lid); while (!copies[lid]);\nseen = copies[lid];")
            }
            _ => {
                let poller = self.poller("void", &format!("{flag}, uint *seen"), &format!("*seen = {poll};"));
                format!("do {poller}(flag, &seen); while (!seen);")
            }
        };
        format!("uint seen;\n{text}")
    }

    /// Defines a function, and gives its name.
    fn poller(&mut self, result: &str, parameters: &str, body: &str) -> &'static str {
        let name = POLLERS[self.pollers.len()];
        let attribute = if self.rng.percent(70) { "__attribute__((noinline)) " } else { "" };
        self.pollers.push(declaration(name, format!("{attribute}{result} {name}({parameters}) {{\n{body}\n}}"), []));
        name
    }
}
