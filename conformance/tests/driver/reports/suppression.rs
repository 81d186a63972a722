//! Files of suppressions, comments and baselines.

use super::{KERNELS, Project, assert_ends};

const ALL: &str = "./host kernels.cl nested overrun racy";
const FAIL: (&str, &str) = ("CLIFT_CHECK_FAIL", "exit");

#[test]
fn a_rule_covers_reports_by_kind_kernel_file_and_line() {
    let project = Project::new();
    for (rule, left) in [
        ("kind = 'out-of-bounds'\nreason = 'it is padded'", &["racy"][..]),
        ("kernel = 'over*'", &["nested", "racy"]),
        ("kernel = 'over'", &["nested", "overrun", "racy"]),
        ("kind = 'race'\nkernel = 'overrun'", &["nested", "overrun", "racy"]),
        ("file = '*.cl'", &[]),
        ("file = 'nels.cl'", &["nested", "overrun", "racy"]),
        ("file = 'kernels.cl'\nline = 10", &["nested", "racy"]),
        // A line of the stack, and each side of the race.
        ("file = 'kernels.cl'\nline = 14", &["overrun", "racy"]),
        ("file = 'kernels.cl'\nline = 18", &["nested", "overrun"]),
        ("file = 'kernels.cl'\nline = 19", &["nested", "overrun"]),
    ] {
        project.write("rules.toml", format!("[[suppress]]\n{rule}\n"));
        let ended = project.check(&["--suppressions", "rules.toml"], ALL);
        assert_eq!(project.guilty_kernels(), left, "{rule}: {ended:?}");
    }
}

#[test]
fn the_projects_file_is_found_from_a_subfolder_however_it_was_saved() {
    let project = Project::new();
    project.write("clift-suppressions.toml", b"\xef\xbb\xbf# caf\xe9\r\n[[suppress]]\r\nkind = \"race\"\r\n");
    project.write("build/empty", "");
    let script = "../host ../kernels.cl racy racy";
    let ended = super::outcome(project.command(&[], script).current_dir(project.path("build")));
    assert_ends(&ended, 0, &["clift: 1 report was suppressed: 1 by the file of suppressions\n"]);
    let bare = project.bare(&[FAIL], &format!("cd build; {script}"));
    assert_eq!((bare.status.code(), &*bare.stderr), (Some(0), "clift: 1 report was suppressed\n"));

    // Another project, inside this one, has suppressions of its own.
    project.write("build/.git", "");
    assert_ends(&project.bare(&[FAIL], &format!("cd build; {script}")), 3, &["data race"]);
}

#[test]
fn a_rule_that_is_not_understood_is_an_error() {
    let project = Project::new();
    for (text, cause) in [
        ("[[suppress]]\nkind = 'race'\nkernal = 'k'", "line 3: `kernal` is no key"),
        ("[[suppress]]\nkind = 'races'", "line 2: `races` is no kind of report"),
        ("[[suppress]]\nreason = 'all'", "line 1: a rule needs"),
        ("[[suppress]]\nline = 3", "needs a `file`"),
        ("[[suppress]]\nfile = 'k.cl'\nline = '3'", "line 3: `line` takes a number"),
        ("[suppress]\nkind = 'race'", "line 1: each rule starts with"),
        ("[[suppress]]\nkind = race", "line 2: "),
        ("[\0[\0", "UTF-16"),
    ] {
        project.write("clift-suppressions.toml", text);
        assert_ends(&project.check(&[], "touch ran"), 1, &["clift-suppressions.toml: ", cause]);
    }
    assert!(!project.path("ran").exists());
    assert_ends(&project.bare(&[FAIL], "./host kernels.cl clean"), 3, &["UTF-16"]);
}

#[test]
fn a_comment_covers_its_kinds_on_any_line_of_a_report() {
    let project = Project::new();
    let run = |comments: &[(&str, &str)]| {
        let comment = |text: String, (code, comment): &(&str, &str)| text.replace(code, &format!("{code} {comment}"));
        project.write("kernels.cl", comments.iter().fold(KERNELS.into(), comment));
        project.check(&[], ALL)
    };
    let ended = run(&[
        ("put(p, 8);", "// clift-ignore: out-of-bounds because, race or not, it is padded"),
        ("+= 3;", "/* clift-ignore: race, out-of-bounds */"),
        ("p[0] = 4;", "// clift-ignore: race"),
    ]);
    assert_ends(&ended, 0, &["clift: 3 reports were suppressed: 3 by comments\nclift: 0 reports in 3 launches"]);
    assert_eq!(project.bare(&[("CLIFT_CHECK", "1")], ALL).stderr, "clift: 3 reports were suppressed\n");

    let ended = run(&[
        ("p[at] = 1;", "// clift-ignore: race for now, out-of-bounds is a real bug"),
        ("+= 3;", "// clift-ignore"),
        ("p[1] = p[0];", "// clift-ignore: race"),
    ]);
    assert_ends(&ended, 3, &["the comment on line 10 names no kind of report; write `clift-ignore: out-of-bounds`"]);
    assert_eq!(project.guilty_kernels(), ["nested", "overrun"]);
}

#[test]
fn a_baseline_survives_moved_lines_and_accepts_nothing_new() {
    let project = Project::new();
    let update = ["--baseline", "base.json", "--update-baseline"];
    assert_ends(&project.check(&update, ALL), 0, &["has 3 reports: 3 added, 0 removed\n"]);
    let baseline = project.read("base.json");

    // It also holds in another checkout.
    let project = Project::new();
    project.write("base.json", format!("\u{feff}{}", baseline.replace('\n', "\r\n")));
    let with_a_twin =
        "kernel void twin(global int *p) {\n    p[get_global_id(0) + 1] += 3;\n}\n\n".to_owned() + KERNELS;
    project.write(
        "kernels.cl",
        with_a_twin.replace("    ", "\t").replace("+= 3;", "+=3; // Three.").replace('\n', "\r\n"),
    );
    assert_ends(&project.check(&update[..2], ALL), 0, &["3 reports were suppressed: 3 by the baseline"]);
    assert_ends(&project.bare(&[FAIL, ("CLIFT_CHECK_BASELINE", "base.json")], ALL), 0, &["3 reports were suppressed"]);
    assert_ends(&project.check(&update[..2], "./host kernels.cl twin"), 3, &["in kernel `twin`"]);

    let line = "    p[get_global_id(0) + 1] += 3;\n";
    let twice = format!("{line}    barrier(CLK_GLOBAL_MEM_FENCE);\n{line}");
    project.write("kernels.cl", KERNELS.replace(line, &twice).replace("put(p, 8)", "put(p, 9)"));
    assert_ends(&project.check(&update[..2], ALL), 3, &["2 reports were suppressed", "kernels.cl:12:"]);
    assert_eq!(project.guilty_kernels(), ["nested", "overrun"]);
}

#[test]
fn a_baseline_loses_reports_only_in_a_complete_run() {
    let project = Project::new();
    let update = |script| project.check(&["--baseline", "base.json", "--update-baseline"], script);
    assert_ends(&update("./host kernels.cl racy overrun"), 0, &["2 added"]);
    assert_ends(&update("./host kernels.cl nested; exit 7"), 7, &["has 3 reports: 1 added, 0 removed, since"]);
    assert_ends(&update("true"), 4, &["has 3 reports: 0 added, 0 removed, since"]);
    assert_ends(&update("./host kernels.cl racy"), 0, &["has 1 report: 0 added, 2 removed\n"]);
}

#[test]
fn a_missing_or_damaged_baseline_fails_the_run_and_is_left_alone() {
    let project = Project::new();
    let clean = "./host kernels.cl clean";
    assert_ends(&project.check(&["--baseline", "base.json"], clean), 1, &["make it with --update-baseline"]);
    for (text, cause) in [
        ("", "damaged"),
        ("[]", "damaged"),
        (r#"{"clift_baseline": 1, "reports": [{"kernel": "k"#, "damaged"),
        (r#"{"clift_baseline": 2}"#, "it has version 2"),
    ] {
        project.write("base.json", text);
        assert_ends(&project.check(&["--baseline", "base.json", "--update-baseline"], clean), 1, &[cause]);
        assert_eq!(project.read("base.json"), text);
    }
    assert_ends(&project.bare(&[FAIL, ("CLIFT_CHECK_BASELINE", "base.json")], clean), 3, &["it has version 2"]);
    assert_ends(&project.check(&[], &format!("CLIFT_CHECK_BASELINE=base.json {clean}")), 4, &["it has version 2"]);

    let empty = r#"{"clift_baseline": 1, "reports": []}"#;
    project.write("base.json", empty);
    assert_ends(
        &project.check(&["--baseline", "base.json", "--sarif", "./base.json"], clean),
        1,
        &["two options name"],
    );
    assert_eq!(project.read("base.json"), empty);
}

#[test]
fn settings_suppress_as_the_options_do() {
    let project = Project::new();
    project.write("rules.toml", "[[suppress]]\nkernel = 'nested'");
    let settings =
        [FAIL, ("CLIFT_CHECK_IGNORE", "race, out-of-bounds:over"), ("CLIFT_CHECK_SUPPRESSIONS", "rules.toml")];
    assert_ends(&project.bare(&settings, ALL), 0, &["3 reports were suppressed"]);
    let ended = super::outcome(project.command(&[], ALL).envs(settings));
    assert_ends(&ended, 0, &["3 reports were suppressed: 1 by the file of suppressions, 2 by --ignore"]);
    assert_ends(&project.bare(&[FAIL, ("CLIFT_CHECK_IGNORE", "all")], ALL), 3, &["`all` is no kind of report"]);
}
