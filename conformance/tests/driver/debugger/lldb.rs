//! Sessions of real lldb.

use super::gdb::HOSTS_OWN_INTERFACE;
use super::{Example, Step, TOTAL_ENERGY, Transcript};
use crate::command::outcome;

/// lldb's server sometimes dies as a process of several threads exits, and lldb then gives the status -1.
const EXITED: &str = "exited with status";

impl Example {
    /// Runs a kernel under `clift debug`, gives lldb the steps' commands, and checks what they print.
    #[track_caller]
    fn lldb(&self, options: &[&str], kernel: &str, steps: &[Step]) -> Transcript {
        let mut command = self.clift();
        command.args(["debug", "--batch", "--debugger", "lldb-22", "--debugger-arg=--no-lldbinit"]).args(options);
        // A container may forbid turning off the randomization of addresses, and lldb would then not start the program.
        command.args(["--debugger-arg=-O", "--debugger-arg=settings set target.disable-aslr false"]);
        command.args(steps.iter().flat_map(|(step, _)| ["-x", step]));
        let outcome = outcome(command.args(["--", "./host", kernel]));
        // lldb prints each command after its prompt.
        let from_start = outcome.stdout.split_once("(lldb) run").unwrap_or_default().1;
        let transcript = Transcript { parts: from_start.split("(lldb) ").map(str::to_owned).collect(), outcome };
        transcript.assert_follows(steps);
        transcript
    }
}

#[test]
fn it_steps_over_a_barrier_and_shows_variables_although_the_host_has_a_jit_interface() {
    let example = Example::with_host_sources(&[HOSTS_OWN_INTERFACE]);
    let after_barrier = example.place("physics.cl", "for (uint stride");
    let call = example.place("kernels.cl", "group_sum(");
    let steps: &[Step] = &[
        ("next", &[]),
        ("next", &[&after_barrier]),
        ("frame variable id sums[15] work_item.global_id[0]", &["id = 3", "sums[15] = 30912", "[0] = 19"]),
        ("bt", &["group_sum(", "total_energy(", "world=(scale = 2, count = 64)", &call]),
        ("up", &[]),
        ("frame variable particles[19]", &["velocity = (1, 2, 19, 0)", "mass = 20"]),
        ("continue", &[EXITED]),
    ];
    let line = example.place("physics.cl", "sums[id] = own");
    let transcript = example.lldb(&["--item", "19", "--break", &line], "total_energy", steps);
    assert!(transcript.outcome.stdout.contains(TOTAL_ENERGY.trim_end()), "{}", transcript.outcome.stdout);
}

#[test]
fn it_stops_at_a_report() {
    let example = Example::new();
    let steps: &[Step] = &[("frame variable index", &["index = 64"]), ("continue", &[EXITED])];
    let transcript = example.lldb(&["--check"], "mass_gap", steps);
    transcript.assert_has(0, &["mass_at(", &example.place("physics.cl", "particles[index].mass")]);
}
