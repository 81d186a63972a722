//! A capture is stored data: old ones replay, and damaged ones get a sentence.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{Folder, expect};

/// This release wrote the capture in `version-1`. It must never be made anew.
fn version_1() -> Folder {
    let folder = Folder::new();
    let original = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver/replay/version-1");
    super::outcome(Command::new("cp").args(["-r", original]).arg(folder.path.join("capture"))).assert_success();
    folder
}

#[test]
fn a_capture_of_version_1_replays() {
    assert_eq!(version_1().replay("--print out"), "out = 12.5 15.0 17.5 20.0\n");
}

#[test]
fn differences_are_measured() {
    let folder = version_1();
    folder.edit("capture/program/included/base.h", "10.0f", "10.000001f");
    let texts = [
        "out: 2 of 4 elements of type float differ, by at most 9.54e-7 and 1 ULP",
        "out[0]: captured 12.5, replayed 12.500001",
    ];
    expect(&folder.clift("replay capture"), 5, &texts);
    expect(
        &folder.clift("replay capture --type out=uint2"),
        5,
        &["1 of 2 elements of type uint2 differ, by at most 1\n"],
    );
}

#[test]
fn a_manifest_that_is_wrong_is_refused() {
    let folder = version_1();
    folder.write("outside", [0; 16]);
    std::os::unix::fs::symlink(&folder.path, folder.path.join("capture/link")).unwrap();
    super::outcome(Command::new("mkfifo").arg(folder.path.join("capture/fifo"))).assert_success();
    let original = folder.json("capture/capture.json");
    let input = "/memory/0/contents/input/path";
    let cases: [(&str, Value, &str); 17] = [
        ("/clift_capture", json!(2), "has version 2, and this release of Clift reads version 1"),
        ("/clift_capture", json!(null), "has no version"),
        (input, json!("../outside"), "\"../outside\" leaves the folder"),
        (input, json!(folder.path.join("outside")), "leaves the folder"),
        (input, json!("link/outside"), "through a symbolic link"),
        (input, json!("fifo"), "is not a plain file"),
        (input, json!("gone"), "cannot find \"gone\""),
        ("/program/include_folders/0", json!(".."), "leaves the folder"),
        ("/program/options/0", json!("-I/"), "belongs in `include_folders`"),
        ("/memory/0/size", json!(u64::MAX), "has 16 bytes, and should have 18446744073709551615"),
        ("/memory/1/size", json!([5, 1, 1]), "has 16 bytes, and should have 20"),
        ("/memory/1/parent", json!(1), "the parent does not come earlier"),
        ("/memory/1/channel_type", json!("TEXT"), "is no image format"),
        ("/arguments/0/memory", json!(9), "refers to memory that the capture does not have"),
        ("/arguments/3/hex", json!("00"), "arg_size is 1"),
        ("/global_offset", json!([]), "different numbers of dimensions"),
        ("/device/profile", json!("../outside"), "which this release of Clift does not have"),
    ];
    for (place, value, sentence) in cases {
        let mut changed = original.clone();
        *changed.pointer_mut(place).expect(place) = value;
        folder.write("capture/capture.json", changed.to_string());
        expect(&folder.clift("replay capture"), 1, &[sentence]);
    }
}

#[test]
fn files_that_are_damaged_are_named() {
    let folder = version_1();
    let manifest = fs::read_to_string(folder.path.join("capture/capture.json")).unwrap();
    folder.write("capture/capture.json", &manifest[..manifest.len() / 2]);
    expect(&folder.clift("replay capture"), 1, &["is damaged: capture.json is invalid"]);
    folder.write("capture/capture.json", format!("\u{feff}{}", manifest.replace('\n', "\r\n")));
    folder.replay("");

    folder.write("capture/memory/0.output", [0; 16]);
    expect(&folder.clift("replay capture"), 1, &["\"memory/0.output\" does not have the hash"]);
    expect(&folder.clift("replay ."), 1, &["holds no capture"]);
    expect(&folder.clift("replay nothing"), 1, &["cannot open nothing"]);
}
