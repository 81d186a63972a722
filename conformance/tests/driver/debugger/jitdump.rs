//! The file from which `perf` learns of kernels. `perf` itself is not run, since containers often forbid its system call.

use std::fs;

use super::Example;
use crate::back_ends::has_llvm_or_skip;
use crate::command::outcome;

const CODE: usize = 0;
const LINES: usize = 2;
const UNWINDING: usize = 4;

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count).expect("the file is long enough")
    }

    fn number(&mut self, size: usize) -> usize {
        self.bytes(size).iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
    }

    fn text(&mut self) -> String {
        let length = self.0.iter().position(|&byte| byte == 0).expect("a string ends");
        String::from_utf8_lossy(&self.bytes(length + 1)[..length]).into()
    }

    /// The body of the next record, which must be of this kind.
    fn record(&mut self, kind: usize) -> Self {
        assert_eq!(self.number(4), kind);
        let size = self.number(4);
        let _time = self.number(8);
        Self(self.bytes(size - 16))
    }
}

/// Checks the records of one piece of code, and gives its name and the places of its lines.
fn read_code(file: &mut Reader) -> (String, Vec<String>) {
    let [mut lines, mut unwinding, mut code] = [LINES, UNWINDING, CODE].map(|kind| file.record(kind));
    let [_process, _, address, size, _] = [(); 5].map(|()| code.number(8));
    let name = code.text();
    assert_eq!(code.0.len(), size);

    // perf puts the tables right after the code, so from there the index's first row must lead to the code's start.
    let [tables_size, index_size, _] = [(); 3].map(|()| unwinding.number(8));
    let _tables = unwinding.bytes(tables_size - index_size);
    let [_encodings, _tables_start, functions, first_function] = [(); 4].map(|()| unwinding.number(4) as i32);
    assert!(functions >= 1 && size % 8 == 0);
    assert_eq!(-first_function as usize, size + tables_size - index_size);

    assert_eq!(lines.number(8), address);
    let count = lines.number(8);
    let place = |_| {
        let [start, line, _] = [8, 4, 4].map(|size| lines.number(size));
        assert!((address..=address + size).contains(&start));
        format!("{}:{line}", lines.text())
    };
    (name, (0..count).map(place).collect())
}

#[test]
fn both_tiers_have_lines_in_real_files_and_unwind_tables() {
    if !has_llvm_or_skip() {
        return;
    }
    let example = Example::new();
    let mut command = example.clift();
    command.args(["run", "./host", "total_energy"]).env("CLIFT_JITDUMP_DIR", "jit").env("CLIFT_TIER", "wide");
    outcome(&mut command).assert_success();
    let dump = fs::read_dir(example.folder().join("jit")).unwrap().next().unwrap().unwrap();
    let bytes = fs::read(dump.path()).unwrap();
    let mut file = Reader(&bytes);
    let mut header = Reader(file.bytes(40));
    assert_eq!(header.bytes(4), b"DTiJ");
    let [_version, _size, _machine, _, process] = [(); 5].map(|()| header.number(4));
    assert_eq!(dump.file_name(), *format!("jit-{process}.dump"));

    for wanted in ["total_energy", "total_energy.wide"] {
        let (name, places) = read_code(&mut file);
        assert_eq!(name, wanted);
        for place in [example.place("physics.cl", "sums[id] +="), example.place("kernels.cl", "out[i] = total")] {
            let place = example.folder().canonicalize().unwrap().join(place);
            assert!(places.iter().any(|found| place == **found), "{place:?} is not in {places:?}");
        }
    }
    assert!(file.0.is_empty());
}
