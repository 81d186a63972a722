//! The format of a profile's file, as `clift profile` reads and prints it.

use clift_conformance::Outcome;

use super::{SHIPPED, folder_with};
use crate::command::{clift, outcome};

/// Prints the first of these files.
pub fn print(files: &[(&str, &[u8])]) -> Outcome {
    outcome(clift().args(["profile", files[0].0]).current_dir(folder_with(files).path()))
}

pub fn printed(name: &str) -> String {
    let outcome = outcome(clift().args(["profile", name]));
    outcome.assert_success();
    outcome.stdout
}

pub fn keys(profile: &str) -> Vec<&str> {
    profile.lines().filter(|line| !line.starts_with('#')).collect()
}

#[test]
fn a_printed_profile_reads_back_as_itself_and_lacks_nothing() {
    let list = outcome(clift().arg("profile")).stdout;
    for name in SHIPPED.into_iter().chain(["cpu"]) {
        assert!(list.lines().any(|line| line.starts_with(name)), "{list}");
        let text = printed(name);
        assert!(!text.contains(" needs "), "{text}");
        assert_eq!(Vec::from_iter(print(&[("copy.toml", text.as_bytes())]).stdout.lines()), keys(&text));
    }
}

#[test]
fn a_file_changes_its_base_and_hears_what_was_left_out() {
    let mine =
        b"\xef\xbb\xbf# caf\xe9\r\nbase = \"team.toml\"\r\nremove = [\"images\"]\r\n[liberties]\r\njunk = false\r\n";
    let team = b"add = ['cl_khr_fp16', 'cl_acme_warp']\nlimits.local_memory = 0x4000\nlimits.work_group_size = 9000";
    let text = print(&[("my folder/mine.toml", mine), ("my folder/team.toml", team)]).stdout;
    for wanted in [
        "\njunk = false\nlate_commands = true\n",
        "\nlocal_memory = 16384\n",
        "\nconstant_buffer = 65536\n",
        "\n    \"cl_khr_fp16\",\n",
        "Clift lacks these extensions: cl_acme_warp ",
        "cl_khr_3d_image_writes needs images",
        "work_group_size is 4096, the most that Clift has on this machine, not 9000",
    ] {
        assert!(text.contains(wanted), "{wanted:?} in {text}");
    }
    assert!(!text.contains("\"images\"") && !text.contains("\"cl_khr_3d_image_writes\""), "{text}");
}

#[test]
fn a_bad_file_gets_its_line_its_key_and_the_cause() {
    for (text, wanted) in [
        (
            "\n[limits]\nlocal_memory = '48K'",
            "p.toml:3: `limits.local_memory`: expected a whole number from 1, not '48K'",
        ),
        ("[limits]\r\nwork_group_size = -1", "p.toml:2: `limits.work_group_size`: expected a whole number from 1"),
        ("[limits]\nlocal = 1", "p.toml:2: `limits.local`: no such key; the keys here are work_group_size, "),
        ("local_memory = 1", "p.toml:1: `local_memory`: this key belongs under [limits]"),
        ("[limits]\nbase_alignment = 300", "expected a power of two from 128 to 4096, not 300"),
        ("[limits]\nwork_item_sizes = [1, 2]", "expected three numbers"),
        ("[limits]\nsub_group_sizes = []", "expected at least one size"),
        ("version = 3.0", "p.toml:1: `version`: expected one of \"1.2\", "),
        ("features = [\n'images',\n'pips',\n]", "p.toml:3: `features`: expected one of "),
        ("remove = ['cl_khr_fp46']", "neither Clift nor the base has an extension `cl_khr_fp46`"),
        ("[liberties]\njunk = 'no'", "p.toml:2: `liberties.junk`: expected true or false"),
        ("[image_formats]\nRGBA = ['FLOT']", "p.toml:2: `image_formats.RGBA`: expected one of "),
        ("# one\ntype = gpu", "p.toml:2: `type = gpu`: "),
        ("type = 'gpu'\ntype = 'cpu'", "p.toml:2: `type = 'cpu'`: duplicate key"),
        ("base = 'missing'", "p.toml:1: `base`: `missing` is no profile's name"),
        ("base = 'p.toml'", "p.toml:1: `base`: the profiles are each other's bases"),
        ("b\0a\0s\0e\0", "save it as UTF-8"),
    ] {
        let outcome = print(&[("p.toml", text.as_bytes())]);
        assert!(outcome.status.code() == Some(1) && outcome.stderr.contains(wanted), "{text}: {outcome:?}");
    }
}
