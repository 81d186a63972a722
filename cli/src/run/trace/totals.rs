//! The table of the time that each kernel took.

use std::collections::BTreeMap;

use serde_json::Value;

/// The launches of one kernel, or the commands of one kind. Times are in microseconds.
#[derive(Default)]
struct Total {
    count: u64,
    time: f64,
    longest: f64,
}

#[derive(Default)]
pub struct Totals(BTreeMap<String, Total>);

impl Totals {
    pub fn add(&mut self, event: &Value) {
        let [category, name] = ["cat", "name"].map(|key| event[key].as_str().unwrap_or_default());
        let row = if category == "kernel" { name.into() } else { format!("({category})") };
        let total = self.0.entry(row).or_default();
        let time = event["dur"].as_f64().unwrap_or_default();
        total.count += 1;
        total.time += time;
        total.longest = total.longest.max(time);
    }

    pub fn print(self) {
        let mut rows = Vec::from_iter(self.0);
        rows.sort_by(|a, b| b.1.time.total_cmp(&a.1.time));
        eprintln!("{:>11} {:>9} {:>11} {:>11}  kernel", "total ms", "count", "mean ms", "longest ms");
        for (name, Total { count, time, longest }) in rows {
            let [time, mean, longest] = [time, time / count as f64, longest].map(|microseconds| microseconds / 1e3);
            eprintln!("{time:11.3} {count:9} {mean:11.3} {longest:11.3}  {name}");
        }
    }
}
