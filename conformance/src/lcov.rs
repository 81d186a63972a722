//! Reads LCOV's tracefiles, as Clift and `llvm-cov` write them.

use std::collections::BTreeMap;

/// The coverage of one file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lcov {
    pub lines: BTreeMap<u32, u64>,
    /// The counts of each line's branches, in the order of the tracefile. One that was never reached has zero.
    pub branches: BTreeMap<u32, Vec<u64>>,
    /// Each function's line and calls.
    pub functions: BTreeMap<String, (u32, u64)>,
}

impl Lcov {
    /// Gives each file's coverage by its path.
    pub fn parse(tracefile: &str) -> BTreeMap<String, Self> {
        let mut files = BTreeMap::<String, Self>::new();
        for record in tracefile.split_terminator("end_of_record\n") {
            let mut file = Self::default();
            let mut path = "";
            for (key, value) in record.lines().map(|line| line.split_once(':').expect("a key and a value")) {
                let fields: Vec<_> = value.split(',').collect();
                let line = || fields[0].parse::<u32>().expect("a line's number");
                let count = |field: &str| if field == "-" { 0 } else { field.parse::<u64>().expect("a count") };
                match key {
                    "SF" => path = value,
                    "DA" => assert!(file.lines.insert(line(), count(fields[1])).is_none(), "{value} is repeated"),
                    "BRDA" => file.branches.entry(line()).or_default().push(count(fields[3])),
                    "FN" => file.functions.entry(fields[1].into()).or_default().0 = line(),
                    "FNDA" => file.functions.entry(fields[1].into()).or_default().1 = count(fields[0]),
                    _ => {}
                }
            }
            assert!(files.insert(path.into(), file).is_none(), "{path} has two records");
        }
        files
    }
}
