//! The counts themselves. In these kernels each line starts with a comment that holds the count that it must get.

use std::process::Command;

use clift_conformance::artifact;

use super::Project;
use crate::command::outcome;

/// It is launched with 1000 work-items in groups of 40, which fill no batch evenly.
const MIXED: &str = "\
/* 2000 */ __attribute__((noinline)) int twice(int x) {
/* 2000 */     return 2 * x;
/* 2000 */ }
/* 1000 */ kernel void k(global int *p) {
/* 1000 */     local int shared[40];
/* 1000 */     int i = get_global_id(0), l = get_local_id(0), sum = twice(p[2000]);
/* 5000 */     for (int j = 0; j < 4; j++)
/* 4000 */         sum += j;

/* 2250 */     for (int j = 0; j < i % 4; j++) {
/* 1500 */         if (j == 2)
/*  250 */             break;
/* 1250 */         sum += i % 2 ? 3 : 5;
/* 1250 */     }
/* 1000 */     shared[l] = sum;
/* 1000 */     barrier(CLK_LOCAL_MEM_FENCE);
/* 1000 */     switch (l % 5) {
/*  200 */     case 0:
/*  200 */         sum = shared[39 - l];
/*  400 */     case 1:
/*  400 */         break;
/*  600 */     default:
/*  600 */         sum++;
/* 1000 */     }
/* 1000 */     p[i] = twice(sum);
/* 1000 */     if (i >= 10 && l != 0)
/*  966 */         return;
/*   34 */     atomic_inc(p + 3000);
/*   34 */ }
";

#[test]
fn counts_are_exact_with_any_lanes_and_in_both_back_ends() {
    let project = Project::with(&[("k.cl", MIXED)]);
    let steps = "build k.cl groups 40 launch k 1000";
    let usual = project.cover(steps);
    usual.assert_counts_as_marked("k.cl", MIXED);
    assert_eq!(usual.files["k.cl"].branches[&13], [750, 500]);
    assert_eq!(usual.files["k.cl"].branches[&26], [990, 10, 966, 24]);
    assert_eq!(usual.outcome.stdout, project.run_plainly(steps));

    let lanes = ["1", "4", "64", "own"].map(|lanes| ("CLIFT_LANES", lanes));
    let others = [("CLIFT_CPU_LEVEL", "1"), ("CLIFT_PROFILE", "gpu"), ("CLIFT_CHECK", "1")];
    for (name, value) in lanes.into_iter().chain(others) {
        for tier in ["cranelift", "wide"] {
            let mut command = project.clift(&format!("run --coverage out.info -- HOST {steps}"));
            let run = project.run(command.env(name, value).env("CLIFT_TIER", tier));
            assert_eq!(run.files, usual.files, "{name}={value} on {tier}: {:?}", run.outcome);
        }
    }
    assert_eq!(project.cover(&format!("-cl-opt-disable {steps}")).files, usual.files);
}

#[test]
fn random_kernels_get_the_counts_of_llvm_cov() {
    let compared = outcome(Command::new(artifact("conformance")).args(["random", "--coverage", "0..16"]));
    assert!(compared.status.success() && compared.stdout.contains("16 kernels, 48 runs, 0 failures"), "{compared:?}");
}

#[test]
fn checks_report_through_macros_while_lines_are_counted() {
    let text = "\
#define PUT(at) \\
/* 8 */     if ((at) % 2) \\
/* 8 */         p[(at) * 10000] = 1
/* 8 */ kernel void k(global int *p) {
/* 8 */     int i = get_global_id(0);
/* 8 */     PUT(i);
/* 8 */ }
";
    let project = Project::with(&[("k.cl", text)]);
    let checked = project.try_cover("--check --as gpu --fail-under 100", "build k.cl launch k 8");
    checked.assert_says(3, "k.cl:3:");
    assert_eq!(checked.files["k.cl"].branches[&6], [4, 4]);
    checked.assert_counts_as_marked("k.cl", text);
}

#[test]
fn builds_with_different_macros_are_merged() {
    let text = "\
/* 15 */ static int helper(int x) {
         // One build has no use for this function.
/* 15 */     return x;
/* 15 */ }
/* 25 */ kernel void k(global int *p) {
/* 10 */ #if MODE == 1
/* 10 */     p[get_global_id(0)] = 1;
#elif MODE == 2
/* 15 */     p[get_global_id(0)] = helper(2);
#elif MODE == 3
/*  0 */     p[get_global_id(0)] = 3;
#else
             This is in no build.
#endif
/* 25 */     if (MODE == 1)
/* 10 */         p[get_global_id(0)]++;
/* 25 */ }
";
    let project = Project::with(&[("k.cl", text)]);
    let run = project.cover("-DMODE=1 build k.cl launch k 10 -DMODE=2 build k.cl launch k 15 -DMODE=3 build k.cl");
    run.assert_counts_as_marked("k.cl", text);
    assert_eq!(run.files["k.cl"].branches[&15], [10, 15]);
    // A constant condition has one outcome, which leaves nothing untested.
    assert_eq!(project.cover("-DMODE=1 build k.cl launch k 10").files["k.cl"].branches[&15], [10]);
}

#[test]
fn jumps_and_macros_from_options_upset_no_count() {
    let text = "\
/* 8 */ kernel void k(global int *p) {
/* 8 */     int i = get_global_id(0);
/* 8 */     {
/* 8 */         if (IS_CHOSEN) {
/* 3 */             if (i == 1) return;
/* 3 */         }
/* 7 */         if (i == 5) {
/* 1 */             p[i]++;
/* 1 */         }
/* 7 */     }
/* 7 */     p[i] = 0;
/* 7 */ }
";
    let run = Project::with(&[("k.cl", text)]).cover("-DIS_CHOSEN=i<4&&i build k.cl launch k 8");
    run.assert_counts_as_marked("k.cl", text);
}

#[test]
fn a_header_that_is_included_twice_shows_the_lines_of_both_copies() {
    let header = "int NAME(int x) {\n#ifdef UP\n    x++;\n#else\n    x--;\n#endif\n    return x;\n}\n";
    let kernel = "#define NAME down\n#include \"step.h\"\n#undef NAME\n#define NAME up\n#define UP\n#include \"step.h\"\n\
                  kernel void k(global int *p) { p[get_global_id(0)] = up(1); }\n";
    let run = Project::with(&[("step.h", header), ("k.cl", kernel)]).cover("build k.cl launch k 6");
    assert_eq!([3, 5, 7].map(|line| run.files["step.h"].lines[&line]), [6, 0, 6]);
    assert_eq!(["up", "down"].map(|name| run.calls("step.h", name)), [6, 0]);
}

#[test]
fn conditions_on_vectors_are_no_branches() {
    let text = "\
/* 8 */ kernel void k(global int4 *p) {
/* 8 */     int i = get_global_id(0);
/* 8 */     int4 both = p[i] > 3 &&
/* 8 */                 p[i] < 9;
/* 8 */     p[i] = both || p[i] == 20
/* 8 */         ? p[i] * 2
/* 8 */         : p[i] + (i < 3 ? p[100].x : p[101].x);
/* 8 */ }
";
    let project = Project::with(&[("k.cl", text)]);
    let run = project.cover("build k.cl launch k 8");
    run.assert_counts_as_marked("k.cl", text);
    assert_eq!(run.files["k.cl"].branches, [(7, vec![3, 5])].into());
    assert_eq!(run.outcome.stdout, project.run_plainly("build k.cl launch k 8"));
}

#[test]
fn blocks_enqueued_kernels_and_sub_groups_are_counted() {
    let text = "\
/*  5 */ kernel void inner(global int *p) {
/*  5 */     if (sub_group_reduce_add(1) == 5 && get_sub_group_local_id() < 2)
/*  2 */         p[get_global_id(0)] = 7;
/*  5 */ }
/*  5 */ kernel void outer(global int *p) {
/*  5 */     inner(p);
/*  5 */     if (get_global_id(0) == 0)
/* 12 */         enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(12), ^{
/* 12 */             p[100 + get_global_id(0)] = 1;
/* 12 */         });
/*  5 */ }
";
    let run = Project::with(&[("k.cl", text)]).cover("-cl-std=CL2.0 build k.cl groups 5 launch outer 5");
    run.assert_counts_as_marked("k.cl", text);
}

#[test]
fn lines_lead_to_files_as_people_save_and_join_them() {
    let text = "\u{feff}/* 4 */ kernel void k(global int *p) {\r\n// caf\u{e9}\r\n\r\n/* 4 */ if (get_global_id(0) == 1)\r\n/* 1 */ p[0] = f();\r\n/* 4 */ }\r\n";
    let generated = "#line 2 \"my template.in\"\nint f(void) {\n    return 1;\n}\n";
    let project = Project::with(&[("k.cl", text), ("my template.in", "\nint f(void) {\n    return $VALUE;\n}\n")]);
    project.write("main.cl", format!("{generated}#include \"./k.cl\"\n"));
    let run = project.cover("build main.cl launch k 4");
    run.assert_counts_as_marked("k.cl", text);
    assert_eq!(run.files["my template.in"].lines, [(2, 1), (3, 1), (4, 1)].into());
}

/// The compiler sees a program's own overloads by watching tokens, which clang's coverage does too.
#[test]
fn a_program_may_overload_a_builtin() {
    let text = "typedef struct { int x; } S;\n__attribute__((overloadable)) int abs(S s) { return abs(s.x); }\n\
                kernel void k(global int *p) { p[0] = abs((S){-3}); }\n";
    let run = Project::with(&[("k.cl", text)]).cover("build k.cl launch k 1");
    assert_eq!((run.calls("k.cl", "abs"), &*run.outcome.stdout), (1, "k: 3\n"));
}

#[test]
fn counting_takes_no_kernel_out_of_its_lanes() {
    let retry = "kernel void retry(global int *p) {\n  int seen;\n  do seen = p[0];\n\
                 while (atomic_cmpxchg(p, seen, seen + get_global_id(0)) != seen);\n}\n";
    let project = Project::with(&[("k.cl", &[MIXED, retry].concat())]);
    let lanes_with = |options| {
        let mut command = project.clift(&format!("run {options} -- HOST build k.cl"));
        let log = outcome(command.env("CLIFT_EXPLAIN", "1").env("CLIFT_LANES", "16")).stdout;
        log.lines().filter(|line| line.starts_with("kernel ")).map(str::to_owned).collect::<Vec<_>>()
    };
    let counting = lanes_with("--coverage out.info");
    assert!(counting.len() == 2 && counting.iter().all(|line| line.contains("16 lanes")), "{counting:?}");
    assert_eq!(counting, lanes_with(""));
}
