//! SARIF, JUnit XML, GitHub's annotations and the terminal.

use std::process::Command;

use clift_conformance::artifact;
use serde_json::{Value, json};

use super::{Project, assert_ends, outcome};

const FILES: [&str; 4] = ["--sarif", "out.sarif", "--junit", "out.xml"];
pub const GAP: &str = "{\"Gap\": {\"kernel\": \"huge\", \"reason\": \"it is too large\"}}\n";
pub const GAP_SENTENCE: &str = "kernel `huge` was not fully checked: it is too large";

/// The file and line of a SARIF location.
pub fn place(location: &Value) -> String {
    let physical = &location["physicalLocation"];
    format!("{}:{}", physical["artifactLocation"]["uri"].as_str().unwrap(), physical["region"]["startLine"])
}

fn outcomes(cases: &Value) -> Vec<&str> {
    cases.as_array().unwrap().iter().map(|case| case["outcome"].as_str().unwrap()).collect()
}

#[test]
fn each_format_has_the_reports_at_their_lines_and_the_gaps() {
    let project = Project::new();
    project.write("gap", GAP);
    let script = "mkdir 'a, b'; mv kernels.cl 'a, b'; ./host a*/kernels.cl clean nested racy overrun; ./send gap";
    let options = [&FILES[..], &["--ignore", "out-of-bounds:over"]].concat();
    let ended = outcome(project.command(&options, script).env("GITHUB_ACTIONS", "true"));
    let annotation = "\n::error file=a%2C b/kernels.cl,line=2,col=11,title=out-of-bounds write in kernel `nested`::";
    let warning = format!("\n::warning title=Clift::{GAP_SENTENCE}\n");
    assert_ends(&ended, 3, &[annotation, &warning, &format!("\nclift: {GAP_SENTENCE}\n")]);

    let run = &project.read_back("out.sarif")["runs"][0];
    let [nested, race] = &run["results"].as_array().unwrap()[..] else { panic!("{run:#}") };
    assert_eq!([&nested["ruleId"], &race["ruleId"]], ["out-of-bounds", "race"]);
    assert_eq!(place(&nested["locations"][0]), "a%2C%20b/kernels.cl:2");
    assert_eq!(place(&nested["stacks"][0]["frames"][1]["location"]), "a%2C%20b/kernels.cl:14");
    let mut sides = [place(&race["locations"][0]), place(&race["relatedLocations"][0])];
    sides.sort();
    assert_eq!(sides, ["a%2C%20b/kernels.cl:18", "a%2C%20b/kernels.cl:19"]);
    assert_eq!(run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"], GAP_SENTENCE);
    assert_eq!(run["properties"]["suppressed"], 1);

    let cases = project.read_back("out.xml");
    assert_eq!(outcomes(&cases), ["failure", "failure", "skipped", "passed", "passed"]);
    assert!(cases[0]["text"].as_str().unwrap().contains("p[at] = 1;") && cases[2]["text"] == GAP_SENTENCE, "{cases:#}");
}

#[test]
fn no_format_is_green_if_nothing_was_checked_or_the_program_failed() {
    let project = Project::new();
    for (script, status, wanted) in
        [("true", 4, &["error"][..]), ("./host kernels.cl clean; exit 9", 9, &["error", "passed"])]
    {
        assert_ends(&project.check(&FILES, script), status, &[]);
        assert_eq!(project.read_back("out.sarif")["runs"][0]["invocations"][0]["executionSuccessful"], false);
        assert_eq!(outcomes(&project.read_back("out.xml")), wanted);
    }
}

#[test]
fn users_text_stays_text() {
    const HOSTILE: &str = "\x1b[2J\u{9b}\x01\r\n::error::x ##[error] %0A ]]> <a b=\"&\"> {0} [a](1) \u{202e}\u{ffff}";
    const SHOWN: &str =
        r#"\u{1b}[2J\u{9b}\u{1}\r\n::error::x ##\[error] %0A ]]> <a b="&"> {0} [a](1) \u{202e}\u{ffff}"#;
    let project = Project::new();
    // A real launch has the text in its file's name, its line and its command line.
    let comment = HOSTILE.replace("\r\n", "");
    project.write(&format!("{HOSTILE}.cl"), format!("kernel void k(global int *p) {{ p[8] = 1; }} // {comment}"));
    project.write("gap", format!("{}\n", json!({"Gap": {"kernel": HOSTILE, "reason": HOSTILE}})));
    let mut command = project.command(&FILES, r#"./host "$NAME.cl" k; ./send gap"#);
    let ended = outcome(command.env("NAME", HOSTILE).env("GITHUB_ACTIONS", "true"));
    assert_ends(&ended, 3, &[&format!("{SHOWN}.cl:1:"), &SHOWN.replace('%', "%25")]);
    let commands = ended.stderr.lines().filter(|line| line.trim_start().starts_with("::"));
    assert_eq!(commands.map(|line| &line[..9]).collect::<Vec<_>>(), ["::error t", "::warning"]);
    let acts = |it: char| it.is_control() && it != '\n' || it == '\u{202e}';
    assert!(!ended.stderr.contains(acts) && !ended.stderr.contains("##["), "{ended:?}");

    let report = &project.json("out.json")[0];
    assert_eq!(report["process"]["command"][1], format!("{HOSTILE}.cl"));
    assert!(report["source"].as_str().unwrap().ends_with(&comment));
    let cases = project.read_back("out.xml");
    assert!([0, 1].iter().all(|&case| cases[case]["text"].as_str().unwrap().contains(SHOWN)), "{cases:#}");
    let result = &project.read_back("out.sarif")["runs"][0]["results"][0];
    assert!(place(&result["locations"][0]).starts_with("%1B%5B2J%C2%9B%01%0D%0A%3A%3Aerror"), "{result:#}");
    assert!(result["message"]["text"].as_str().unwrap().contains(r"{{0}} \[a\](1)"), "{result:#}");
}

#[test]
fn a_terminal_gets_colour_and_carets() {
    let project = Project::new();
    let on_a_terminal = |line: &str| {
        let mut command = project.enter(Command::new("script"));
        command
            .args(["--quiet", "--return", "--command", line, "/dev/null"])
            .env("TERM", "xterm")
            .env("SHELL", "/bin/sh");
        outcome(command.env("CLIFT", artifact("clift"))).stdout.replace('\r', "")
    };
    let plain = on_a_terminal(r#"NO_COLOR=1 "$CLIFT" run --check ./host kernels.cl nested"#);
    assert!(plain.contains("      2 | p[at] = 1;\n        |       ^\n") && !plain.contains('\x1b'), "{plain}");
    for line in [r#""$CLIFT" run --check ./host kernels.cl nested"#, "CLIFT_CHECK=1 ./host kernels.cl nested"] {
        let coloured = on_a_terminal(line);
        assert!(
            coloured.contains("\x1b[31mout-of-bounds write\x1b[0m") && coloured.contains("\x1b[32m^"),
            "{coloured}"
        );
    }
    let piped = project.check(&[], "./host kernels.cl nested").stderr;
    assert!(!piped.contains(['\x1b', '^']), "{piped}");
}
