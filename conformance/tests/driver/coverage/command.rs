//! What the command writes, prints and decides, and how it gathers processes.

use std::fs;
use std::process::Command;

use super::{EXAMPLE_STEPS, Project, host};
use crate::command::outcome;

#[test]
fn lcov_and_the_table_have_every_kernel_and_helper_that_was_built() {
    let project = Project::example();
    let run = project.cover(EXAMPLE_STEPS);
    let records = [
        "TN: SF:brighten.cl FN:3,brighten FNDA:200,brighten FNF:1 FNH:1 \
         BRDA:6,0,0,16 BRDA:6,0,1,184 BRDA:8,0,0,0 BRDA:8,0,1,184 BRF:4 BRH:3 \
         DA:3,200 DA:4,200 DA:6,200 DA:7,16 DA:8,184 DA:9,0 DA:10,184 DA:11,184 DA:12,184 DA:13,200 LF:10 LH:9",
        "TN: SF:edges.cl FN:1,distance_of FN:5,edges FNDA:0,distance_of FNDA:0,edges FNF:2 FNH:0 \
         BRDA:2,0,0,- BRDA:2,0,1,- BRF:2 BRH:0 DA:1,0 DA:2,0 DA:3,0 DA:5,0 DA:6,0 DA:7,0 DA:8,0 LF:7 LH:0",
        "TN: SF:pixel.h FN:3,clamp_to_byte FN:9,invert FNDA:184,clamp_to_byte FNDA:0,invert FNF:2 FNH:1 \
         BRDA:4,0,0,72 BRDA:4,0,1,112 BRF:2 BRH:2 \
         DA:1,200 DA:3,184 DA:4,184 DA:5,72 DA:6,112 DA:7,184 DA:9,0 DA:10,0 DA:11,0 LF:9 LH:6",
    ];
    assert_eq!(project.read("out.info"), records.map(|it| format!("{it} end_of_record ")).concat().replace(' ', "\n"));
    let table = [
        "       lines    branches   functions  file",
        " 9/10  90.0%  3/4  75.0%  1/1 100.0%  brighten.cl",
        "  0/7   0.0%  0/2   0.0%  0/2   0.0%  edges.cl",
        "  6/9  66.6%  2/2 100.0%  1/2  50.0%  pixel.h",
        "15/26  57.6%  5/8  62.5%  2/5  40.0%  total",
    ];
    assert_eq!(run.outcome.stderr.lines().collect::<Vec<_>>(), table);
    assert_eq!(run.outcome.stdout, project.run_plainly(EXAMPLE_STEPS));
}

#[test]
fn genhtml_makes_a_page_for_each_file() {
    let project = Project::example();
    project.write("overloads.cl", "#define OWN __attribute__((overloadable))\nOWN int f(int a) { return a; }\nOWN int f(int a, int b) { return b; }\n");
    project.cover(&format!("{EXAMPLE_STEPS} build overloads.cl"));
    let made =
        outcome(Command::new("genhtml").args(["--branch-coverage", "-o", "html", "out.info"]).current_dir(&project.0));
    made.assert_success();
    assert!(
        ["(15 of 28 lines)", "(2 of 7 functions)", "(5 of 8 branches)"].iter().all(|it| made.stdout.contains(it)),
        "{made:?}"
    );
    assert_eq!(made.stderr, "");

    let pages = outcome(Command::new("find").args(["html", "-name", "*.gcov.html"]).current_dir(&project.0)).stdout;
    assert_eq!(pages.lines().count(), 4);
    let page = project.read(pages.lines().find(|page| page.contains("brighten")).unwrap());
    let line_with = |code| page.lines().find(|line| line.contains(code)).unwrap();
    assert!(line_with("pixels[i] = 0;").contains(" 16 :") && line_with("pixels[i] = -1;").contains(" 0 :"), "{page}");
}

#[test]
fn fail_under_judges_the_share_of_lines() {
    let project = Project::example();
    let status = |options| project.try_cover(options, EXAMPLE_STEPS).outcome.status.code().unwrap();
    let options = ["", "--fail-under 57.6", "--fail-under 90% --coverage-include brighten.cl", "--fail-under 101"];
    assert_eq!(options.map(status), [0, 0, 0, 2]);
    project
        .try_cover("--fail-under 57.7", EXAMPLE_STEPS)
        .assert_says(5, "57.6% of the lines ran, which is under 57.7%");
    project.try_cover("--fail-under 100", &format!("{EXAMPLE_STEPS} no-such-step")).assert_says(24, "under 100%");
    assert_eq!(outcome(&mut project.clift("run --fail-under 50 -- true")).status.code(), Some(2));
}

#[test]
fn a_run_without_kernels_does_not_pass_a_threshold() {
    let project = Project::example();
    project.try_cover("", "").assert_says(0, "no kernel was built");
    project.try_cover("--fail-under 0", "").assert_says(4, "no kernel was built");
    project
        .try_cover("--fail-under 0 --coverage-include edges.cl", "build brighten.cl")
        .assert_says(4, "paths to include");
}

#[test]
fn one_kernel_is_covered_without_a_host() {
    let project = Project::example();
    let run =
        project.run(&mut project.clift("launch --check --coverage out.info brighten.cl --global 200 pixels=ramp:200"));
    run.outcome.assert_success();
    assert_eq!(run.calls("pixel.h", "clamp_to_byte"), 184);
}

#[test]
fn a_bad_path_is_refused_before_the_program_runs() {
    let project = Project::with(&[]);
    let refused = outcome(&mut project.clift("run --coverage no/such/folder -- touch ran"));
    assert!(refused.stderr.contains("cannot write no/such/folder") && !project.0.path().join("ran").exists());
}

#[test]
fn processes_add_up_however_they_end_and_whatever_they_inherit() {
    let project = Project::example();
    let script = format!(
        "$0 {EXAMPLE_STEPS} die & $0 {EXAMPLE_STEPS} _exit & $0 {EXAMPLE_STEPS} fork launch brighten 10; wait; \
         env -u CLIFT_COVERAGE_DIR $0 build brighten.cl launch brighten 1"
    );
    let run = project.run(project.clift("run --coverage out.info -- sh -c").arg(script).arg(host()));
    run.outcome.assert_success();
    assert_eq!(run.calls("brighten.cl", "brighten"), 3 * 200 + 2 * 10 + 1);
    assert_eq!(run.files["brighten.cl"].lines[&7], 3 * 16 + 2 * 10 + 1);
}

#[test]
fn a_stopped_launch_is_named_and_marks_no_line_as_run() {
    let text = "kernel void k(global int *p) {\n  *(global int *)(0x10000ul + p[0]) = 1;\n  p[1] = 2;\n}\n";
    let run = Project::with(&[("k.cl", text)]).try_cover("", "build k.cl launch k 1");
    run.assert_says(0, "leaves out 1 launch that was stopped, of kernel `k`");
    assert_eq!(run.files["k.cl"].lines.values().collect::<Vec<_>>(), [&0; 4]);
}

#[test]
fn a_process_that_cannot_write_its_counts_survives_and_fails_a_threshold() {
    let run = Project::example().try_cover("--fail-under 0", "build brighten.cl limit-files launch brighten 8");
    run.assert_says(4, "some coverage was lost");
}

#[test]
fn the_setting_gathers_data_that_the_command_merges_later() {
    let project = Project::example();
    for folder in ["one", "one", "two"] {
        let ended = outcome(project.clift(&format!("run -- HOST {EXAMPLE_STEPS}")).env("CLIFT_COVERAGE_DIR", folder));
        assert!(ended.status.success() && ended.stderr.is_empty(), "{ended:?}");
    }
    let run = project.run(&mut project.clift("coverage -o out.info --fail-under 60 one two"));
    run.assert_says(5, "15/26");
    assert_eq!(run.calls("brighten.cl", "brighten"), 600);

    project.run(&mut project.clift("coverage three")).assert_says(1, "cannot read the coverage in three");
    let paths = fs::read_dir(project.0.path().join("two")).unwrap().map(|entry| entry.unwrap().path());
    paths.for_each(|path| fs::write(path, "{").unwrap());
    project.run(&mut project.clift("coverage two")).assert_says(1, ".map is damaged");
}
