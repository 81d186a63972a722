//! Reports lead to the files that a user wrote, through calls and macros.

mod finding;
mod names;
mod roots;
mod stacks;

use std::path::PathBuf;
use std::{env, fs};

use clift_conformance::{Child, Cl, Outcome, Program};
use serde_json::Value;

/// Runs `body` with checks. Its working folder is an empty project, which is also the source root.
fn in_project(body: impl FnOnce()) {
    run_in_project(Child::new(), body).assert_success();
}

fn run_in_project(child: Child, body: impl FnOnce()) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let outside = folder.path().canonicalize().unwrap();
    fs::create_dir(outside.join("my project")).unwrap();
    let child = child.env("CLIFT_CHECK", "bounds").env("CLIFT_CHECK_LOG", outside.join("log"));
    let child = child.env("CLIFT_SOURCE_ROOT", outside.join("my project"));
    child.env("CLIFT_SAVED_SOURCES", outside.join("saved")).run(|| {
        env::set_current_dir(project()).unwrap();
        body();
    })
}

fn project() -> PathBuf {
    env::var_os("CLIFT_SOURCE_ROOT").unwrap().into()
}

fn write(name: impl Into<PathBuf>, text: impl AsRef<[u8]>) {
    let path = name.into();
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
}

/// Runs the kernel `k` on a buffer of four numbers, and takes its reports in the order of their offsets.
fn reports_of(cl: &Cl, program: &Program) -> Vec<Value> {
    let _ = program.kernel("k").try_run(1, &[&cl.zeroed::<i32>(4)]);
    let log = env::var_os("CLIFT_CHECK_LOG").unwrap();
    let lines = fs::read_to_string(&log).unwrap();
    fs::write(log, "").unwrap();
    let mut reports: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    reports.sort_by_key(|report| report["offset"].as_i64());
    reports
}

/// A site's `FILE:LINE:COLUMN`, with a short name for the file. The file must have the quoted text at that line.
#[track_caller]
fn place(site: &Value) -> String {
    let path = PathBuf::from(site["file"].as_str().unwrap());
    let text = fs::read(&path).unwrap_or_else(|error| panic!("{error}: {site:#}"));
    let text = String::from_utf8_lossy(&text).replace('\u{feff}', "").replace("\r\n", "\n").replace('\r', "\n");
    let line = text.lines().nth(site["line"].as_u64().unwrap() as usize - 1);
    assert_eq!(line.map(str::trim), site["source"].as_str(), "{site:#}");
    let name = path.strip_prefix(project()).map(PathBuf::from).unwrap_or_else(|_| {
        assert!(path.starts_with(env::var_os("CLIFT_SAVED_SOURCES").unwrap()), "{site:#}");
        PathBuf::from("saved").join(path.file_name().unwrap())
    });
    format!("{}:{}:{}", name.display(), site["line"], site["column"])
}

/// The place of each report, and after it the calls and macros that led there.
#[track_caller]
fn places_of(cl: &Cl, program: &Program) -> Vec<String> {
    let frame = |frame: &Value| {
        let brackets = if frame["is_macro"] == true { "" } else { "()" };
        format!(" in {}{brackets} at {}", frame["name"].as_str().unwrap(), place(frame))
    };
    let trail =
        |report: &Value| place(report) + &report["stack"].as_array().unwrap().iter().map(frame).collect::<String>();
    reports_of(cl, program).iter().map(trail).collect()
}

#[track_caller]
fn places(source: impl AsRef<[u8]>) -> Vec<String> {
    let cl = Cl::new();
    places_of(&cl, &cl.build(source, ""))
}
