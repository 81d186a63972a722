//! Says where a replay's outputs differ from the captured ones.

use clift_capture::{Contents, Launch, Scalar, ValueType};

use crate::hostless::array::Array;
use crate::hostless::host::Unwritten;
use crate::hostless::view::View;

/// The differing elements that are listed for each argument.
const MOST_LISTED: usize = 8;

/// Gives no text if nothing differs. `replayed` has the bytes of each of the launch's objects.
pub fn differences(launch: &Launch, views: &[View], replayed: Vec<Vec<u8>>, unwritten: Unwritten) -> String {
    let mut text = String::new();
    for (owner, (memory, mut replayed)) in launch.memory.iter().zip(replayed).enumerate() {
        let Some(contents) = &memory.contents else { continue };
        let captured = &contents.output.as_ref().unwrap_or(&contents.input).bytes;
        if unwritten == Unwritten::Leave {
            excuse_unwritten(contents, captured, &mut replayed);
        }
        if replayed == *captured {
            continue;
        }
        // The last view has what no argument covers, such as the rest of a sub-buffer's parent.
        let (bytes, element) = (0..captured.len(), ValueType::BYTE);
        let rest = View { name: format!("memory {owner}"), owner, bytes, element, shape: Vec::new() };
        for view in views.iter().filter(|view| view.owner == owner).chain([&rest]) {
            text += &describe(&view.name, &view.array(captured), &view.array(&replayed));
            // Two arguments may share bytes, and each difference is told once.
            replayed[view.bytes.clone()].copy_from_slice(&captured[view.bytes.clone()]);
        }
    }
    text
}

/// A byte that had no value before the captured launch, and that the launch did not change, may hold anything.
fn excuse_unwritten(contents: &Contents, captured: &[u8], replayed: &mut [u8]) {
    let marks = contents.written.iter().flat_map(|file| &file.bytes);
    for (((&mark, before), after), replayed) in marks.zip(&contents.input.bytes).zip(captured).zip(replayed) {
        if mark == 0 && before == after {
            *replayed = *after;
        }
    }
}

fn describe(name: &str, captured: &Array, replayed: &Array) -> String {
    let element = captured.element;
    let mut count = 0;
    let mut listed = String::new();
    let mut distance = Distance::default();
    for (index, (old, new)) in captured.elements().zip(replayed.elements()).enumerate() {
        // This leaves out the fourth lane of a vector of three, which has no meaning.
        let lanes = || element.lanes_of(old).zip(element.lanes_of(new)).filter(|(old, new)| old != new);
        if lanes().next().is_none() {
            continue;
        }
        lanes().for_each(|(old, new)| distance.include(element.scalar, old, new));
        count += 1;
        if count <= MOST_LISTED {
            let (old, new) = (element.show(old), element.show(new));
            let new = if old == new { new + " with other bits" } else { new };
            listed += &format!("    {name}{}: captured {old}, replayed {new}\n", captured.subscripts(index));
        }
    }
    if count == 0 {
        return String::new();
    }
    let (total, by) = (captured.elements().len(), distance.describe(element.scalar));
    format!("  {name}: {count} of {total} elements of type {element} differ{by}\n{listed}")
}

/// The largest difference between two numbers so far. A NaN is at no distance from anything.
#[derive(Default)]
struct Distance {
    absolute: f64,
    /// How many steps from one number of the type to the next it takes.
    steps: u128,
}

/// A number's position among all of its type, counted from zero.
fn rank(scalar: Scalar, bytes: &[u8]) -> i128 {
    let (bits, sign) = (scalar.integer(bytes), 1 << (8 * scalar.size() - 1));
    if matches!(scalar, Scalar::Float(_)) && bits >= sign { sign - bits } else { bits }
}

impl Distance {
    fn include(&mut self, scalar: Scalar, old: &[u8], new: &[u8]) {
        let difference = (scalar.real(old) - scalar.real(new)).abs();
        if !difference.is_nan() {
            self.absolute = self.absolute.max(difference);
            self.steps = self.steps.max(rank(scalar, old).abs_diff(rank(scalar, new)));
        }
    }

    fn describe(&self, scalar: Scalar) -> String {
        match (scalar, self.steps) {
            (_, 0) => String::new(),
            (Scalar::Float(_), steps) => format!(", by at most {:.2e} and {steps} ULP", self.absolute),
            (_, steps) => format!(", by at most {steps}"),
        }
    }
}
