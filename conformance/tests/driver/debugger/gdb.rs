//! Sessions of real gdb.

use super::{Example, Step, TOTAL_ENERGY, Transcript};
use crate::command::outcome;

const SEPARATOR: &str = "<next command>";

fn transcript(command: &mut std::process::Command) -> Transcript {
    let outcome = outcome(command);
    Transcript { parts: outcome.stdout.split(SEPARATOR).map(str::to_owned).collect(), outcome }
}

impl Example {
    /// Runs a kernel under `clift debug`, gives gdb the steps' commands, and checks what they print.
    #[track_caller]
    fn gdb(&self, options: &[&str], kernel: &str, steps: &[Step]) -> Transcript {
        let mut command = self.clift();
        command.args(["debug", "--batch", "--debugger-arg=-nx"]).args(options);
        for (step, _) in steps {
            command.args(["-x", &format!("echo {SEPARATOR}\\n"), "-x", step]);
        }
        let transcript = transcript(command.args(["--", "./host", kernel]));
        transcript.assert_follows(steps);
        transcript
    }

    /// Runs the host under a plain gdb until it stops, and prints a backtrace and the variables.
    fn plain_gdb(&self, breakpoint: &str, host_arguments: &[&str]) -> Transcript {
        let script = ["set breakpoint pending on", breakpoint, "run", "backtrace", "info locals"];
        let mut command = self.clift();
        command.args(["run", "--", "gdb", "-nx", "--batch"]).args(script.into_iter().flat_map(|line| ["-ex", line]));
        transcript(command.args(["--args", "./host"]).args(host_arguments))
    }
}

#[test]
fn it_breaks_on_a_kernel_and_steps_through_helpers_in_other_files() {
    let example = Example::new();
    let in_helper = example.place("physics.cl", "return HALF");
    let call = example.place("kernels.cl", "energy_of(");
    let steps: &[Step] = &[
        ("print world", &["{scale = 2, count = 64}"]),
        ("print particles[5]", &["{velocity = {1, 2, 5, 0}, mass = 6, cell = 1}"]),
        ("next", &["float energy = world.scale"]),
        ("step", &["energy_of (", "physics.cl:", "float4 v = particle.velocity;"]),
        ("next", &["float speed_squared"]),
        ("next", &["return HALF"]),
        ("info locals", &["v = {1, 2, 0, 0}", "speed_squared = 5"]),
        ("print v.yx", &["{2, 1}"]),
        ("print HALF * particle.mass", &["0.5"]),
        ("backtrace", &["#0  energy_of", &in_helper, "in total_energy (", &call, "#2  ", "start_work_item"]),
        ("finish", &["in total_energy ("]),
        ("next", &["float total = group_sum"]),
        ("print energy", &["= 5"]),
        ("delete", &[]),
        ("continue", &[TOTAL_ENERGY]),
    ];
    let transcript = example.gdb(&["--break", "total_energy"], "total_energy", steps);
    transcript.assert_has(0, &["total_energy (particles=0x", &example.place("kernels.cl", "uint i =")]);
    assert!(!transcript.outcome.stdout.contains("#3 "), "{}", transcript.outcome.stdout);
}

#[test]
fn a_step_over_a_barrier_stays_in_its_work_item() {
    let example = Example::new();
    let condition = format!("tbreak {} if work_item.global_id[0] == 19", example.place("physics.cl", "sums[id] = own"));
    let steps: &[Step] = &[
        ("delete", &[]),
        (&condition, &[]),
        ("continue", &["sums[id] = own;"]),
        ("next", &["barrier("]),
        ("next", &["for (uint stride"]),
        ("print work_item", &["{global_id = {19, 0, 0}, local_id = {3, 0, 0}, group_id = {1, 0, 0}}"]),
        ("print sums[15]", &["= 30912"]),
        ("next", &["if (id < stride)"]),
        ("next", &["sums[id] +="]),
        ("next", &["barrier("]),
        ("next", &["26\t    }"]),
        ("info locals", &["stride = 8", "id = 3"]),
        ("finish", &["in total_energy ("]),
        ("next", &["out[i] = total;"]),
        ("info locals", &["i = 19", "energy = 7320", "total = 114288", "sums = {114288, "]),
    ];
    example.gdb(&["--break", "total_energy"], "total_energy", steps);
}

#[test]
fn only_the_chosen_work_item_stops_and_its_variables_can_be_changed() {
    let example = Example::new();
    let steps: &[Step] = &[
        ("print i", &["= 32"]),
        ("set var total = 42", &[]),
        ("continue", &["total_energy: 7152 114288 42 1.38533e+06"]),
    ];
    let line = example.place("kernels.cl", "out[i] = total");
    example.gdb(&["--item", "32", "--break", &line], "total_energy", steps);
}

#[test]
fn a_sub_group_shows_the_chosen_lane_or_an_active_one() {
    let example = Example::new();
    let steps: &[Step] = &[
        ("info locals", &["i = 21", "mass = 22", "shown_lane = 5"]),
        ("next", &["mass *= world.scale;"]),
        ("print i", &["= 19"]),
        ("next", &["sub_group_reduce_max"]),
        ("print i", &["= 21"]),
        ("set var shown_lane = 7", &[]),
        ("info locals", &["i = 23", "mass = 48", "global_id = {23, 0, 0}"]),
        ("continue", &["heaviest: "]),
    ];
    let line = example.place("kernels.cl", "if (i % 4 == 3)");
    example.gdb(&["--item", "21", "--break", &line], "heaviest", steps);
}

#[test]
fn it_stops_at_a_fault_and_the_host_then_gets_its_error() {
    let example = Example::new();
    let steps: &[Step] =
        &[("info locals", &["mass = 38, cell = 67108864", "global_id = {37, 0, 0}"]), ("continue", &[])];
    let transcript = example.gdb(&[], "deposit", steps);
    transcript.assert_has(0, &["SIGSEGV", "in deposit (", &example.place("kernels.cl", "out[place]")]);
    assert!(transcript.outcome.stderr.contains("kernel `deposit` was stopped"), "{}", transcript.outcome.stderr);
}

#[test]
fn it_stops_at_a_report_in_the_guilty_work_item() {
    let example = Example::new();
    let guilty = example.place("physics.cl", "particles[index].mass");
    let call = example.place("kernels.cl", "i + 1");
    let steps: &[Step] = &[
        ("backtrace", &["mass_at (", "index=64", "mass_gap (", &call]),
        ("up", &[]),
        ("info locals", &["i = 63", "own = 64", "global_id = {63, 0, 0}"]),
        ("print world.count", &["= 64"]),
        ("print particles[i].mass", &["= 64"]),
        ("continue", &["mass_gap: 1 1 1 1"]),
    ];
    let transcript = example.gdb(&["--check"], "mass_gap", steps);
    transcript.assert_has(0, &["SIGTRAP", "mass_at (", &guilty]);
    assert!(transcript.outcome.stderr.contains("out-of-bounds read"), "{}", transcript.outcome.stderr);
}

#[test]
fn a_report_in_a_sub_group_shows_the_guilty_lane() {
    let example = Example::new();
    let source = "kernel void k(global const Particle *particles, global float *out, World world) {
        uint i = get_global_id(0);
        float most = sub_group_reduce_max(particles[i].mass);
        out[i % 16 == 11 ? i + 64 : i] = most;
    }";
    example.write("kernels.cl", source);
    // The bug stops the kernel once, although four work-items have it.
    example.gdb(&["--check"], "k", &[("print i", &["= 11"]), ("continue", &["k: "])]);
    example.gdb(&["--check", "--item", "43"], "k", &[("print i", &["= 43"]), ("continue", &["k: "])]);
}

#[test]
fn it_stops_at_a_race_and_an_undefined_value_but_not_at_a_suppressed_report() {
    let example = Example::new();
    let source = "kernel void k(global const Particle *particles, global float *out, World world) {
        uint i = get_global_id(0), unset;
        out[i + 64] = 1; // clift-ignore: out-of-bounds
        out[i / 2] = i;
        if (i == 5 && unset)
            out[63] = 2;
    }";
    example.write("kernels.cl", source);
    let steps: &[Step] = &[
        ("print i", &["= 1\n"]),
        ("continue", &["SIGTRAP", &example.place("kernels.cl", "&& unset")]),
        ("print i", &["= 5\n"]),
    ];
    example.gdb(&["--check"], "k", steps).assert_has(0, &["SIGTRAP", &example.place("kernels.cl", "out[i / 2]")]);
}

#[test]
fn every_kind_of_variable_is_shown_with_and_without_checks() {
    let example = Example::new();
    let source = "
        enum Colour { RED, GREEN = 5 };
        struct Node { struct Node *next; union { uint bits; float real; }; short pair[2][2]; };
        global int launches = 7;
        kernel void k(global const Particle *particles, global float *out, World world) {
            local int3 tile[2];
            static constant char name[] = \"tile\";
            enum Colour colour = GREEN;
            bool is_first = get_global_id(0) == 0;
            double3 triple = (double3)(1.5, 2, 3);
            long8 wide = -1;
            struct Node node = {0, {0x3f800000}, {{1, 2}, {3, 4}}};
            node.next = &node;
            global float *cursor = out + 1;
            if (is_first) {
                tile[1] = (int3)(4, 5, name[world.count % 4] + launches);
                *cursor = 9;
            }
            for (int i = 0; i < 3; i++) {
                int colour = 10 * i;
                out[get_global_id(0)] += colour;
            }
        }";
    example.write("kernels.cl", source);
    let line = example.place("kernels.cl", "+= colour");
    let steps: &[Step] = &[
        ("continue", &["+= colour"]),
        ("info locals", &["colour = 10", "i = 1", "colour = GREEN", "is_first = true", "triple = {1.5, 2, 3}"]),
        ("print wide.s7", &["= -1"]),
        ("print *node.next", &["real = 1}", "pair = {{1, 2}, {3, 4}}"]),
        ("print tile[1]", &["{4, 5, 123}"]),
        ("print name", &["\"tile\""]),
        ("print launches", &["= 7"]),
        ("print *cursor", &["= 9"]),
    ];
    example.gdb(&["--break", &line], "k", steps);
    example.gdb(&["--check=bounds", "--break", &line], "k", steps);
}

#[test]
fn under_a_profile_work_items_take_their_shuffled_turns() {
    let example = Example::new();
    let source = "kernel void k(global const Particle *particles, global int *out, World world) {
        if (atomic_inc(out + 1) == 0) printf(\"first: %d\\n\", (int)get_global_id(0));
    }";
    example.write("kernels.cl", source);
    let normal = outcome(example.clift().args(["run", "--as", "gpu", "./host", "k"]).env("CLIFT_THREADS", "1")).stdout;
    let first = normal.lines().find_map(|line| line.strip_prefix("first: ")).unwrap();
    assert_ne!(first, "0");
    example.gdb(&["--as", "gpu", "--break", "k"], "k", &[("print work_item.global_id[0]", &[&format!("= {first}\n")])]);
}

#[test]
fn a_plain_gdb_debugs_what_was_built_with_g_and_has_lines_for_the_rest() {
    let example = Example::new();
    let with_g = example.plain_gdb("break mass_at", &["mass_gap", "-g"]);
    with_g.assert_has(0, &["#0  mass_at (", "index=0", "in mass_gap (", "work_item = "]);

    let without = example.plain_gdb("echo", &["deposit"]);
    without.assert_has(0, &["SIGSEGV", "deposit () at ", &example.place("kernels.cl", "out[place]"), "No locals."]);
    assert!(!without.outcome.stdout.contains("?? ()"), "{}", without.outcome.stdout);
}

/// What a host with a JIT compiler of its own has. At its end it says whether its list was left alone.
pub const HOSTS_OWN_INTERFACE: &str = "
    #include <stdio.h>
    struct { unsigned version, action; void *relevant, *first; } __jit_debug_descriptor = {1};
    __attribute__((noinline)) void __jit_debug_register_code(void) { __asm__ volatile(\"\"); }
    __attribute__((destructor)) static void check(void) { if (!__jit_debug_descriptor.first) puts(\"the list is empty\"); }";

#[test]
fn a_host_may_define_the_jit_interface_itself() {
    let example = Example::with_host_sources(&[HOSTS_OWN_INTERFACE]);
    let steps: &[Step] = &[("print index", &["= 2"]), ("delete", &[]), ("continue", &["the list is empty"])];
    example.gdb(&["--item", "2", "--break", "mass_at"], "mass_gap", steps);
}
