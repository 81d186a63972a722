//! What `clift debug` makes of its arguments.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::Example;
use crate::command::{clift, outcome};

#[test]
fn a_script_runs_under_its_interpreter() {
    let example = Example::new();
    example.write("start", "#!/usr/bin/env sh\nexec ./host \"$1\"\n");
    fs::set_permissions(example.folder().join("start"), fs::Permissions::from_mode(0o755)).unwrap();
    let options = ["debug", "--batch", "--item", "9", "--break", "mass_at", "--", "./start", "mass_gap"];
    let printed = outcome(example.clift().args(options)).stdout;
    assert!(printed.contains("mass_at (") && printed.contains("index=9"), "{printed}");
}

#[test]
fn bad_arguments_are_named() {
    let cases: [(&[&str], &str); 6] = [
        (&["no-such-program"], "cannot run no-such-program: there is no such program"),
        (&["--item", "1,2,3,4", "true"], "one to three numbers"),
        (&["--debugger", "strace", "true"], "`strace` is neither a gdb nor an lldb"),
        (&["--debugger", "no-such-gdb", "true"], "cannot run the debugger no-such-gdb"),
        (&["--seed", "1", "true"], "--seed needs a profile"),
        (&["--as", "no-such-profile", "true"], "cannot use the profile"),
    ];
    for (arguments, reason) in cases {
        let outcome = outcome(clift().arg("debug").args(arguments));
        assert!(!outcome.status.success() && outcome.stderr.contains(reason), "{arguments:?}: {outcome:?}");
    }
}
