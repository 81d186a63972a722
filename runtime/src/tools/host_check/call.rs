//! Where the host made a call. It is noted as addresses, and becomes a file and a line only for a report.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clift_report::{Frame, Site};
use clift_system::fork::PerProcess;
use clift_system::python::{self, PythonFrame};
use clift_system::sync::Lock;
use clift_system::{call_stack, library};

/// An estimate of the driver's own frames in an unoptimized build, and a dozen of the host's.
const NATIVE_DEPTH: usize = 40;
const PYTHON_DEPTH: usize = 12;
/// The callers that a report shows.
const SHOWN_CALLERS: usize = 3;
const MOST_CACHED_SITES: usize = 1024;

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Call {
    return_addresses: Vec<usize>,
    python: Vec<PythonFrame>,
}

/// A function of the host, and where it had got to.
struct HostFrame {
    name: String,
    source: Option<(PathBuf, u32)>,
}

impl Call {
    /// The call that this thread is serving.
    pub fn current() -> Arc<Self> {
        let return_addresses = call_stack::return_addresses(NATIVE_DEPTH);
        Arc::new(Self { return_addresses, python: python::frames(PYTHON_DEPTH) })
    }

    /// No call, but the instruction that ends at this address.
    pub fn of_instruction(address: usize) -> Arc<Self> {
        Arc::new(Self { return_addresses: vec![address], python: Vec::new() })
    }

    pub fn site(self: &Arc<Self>) -> Site {
        static SITES: PerProcess<Lock<HashMap<Arc<Call>, Site>>> = PerProcess::new();
        let mut sites = SITES.get(Lock::default).lock();
        if sites.len() > MOST_CACHED_SITES {
            sites.clear();
        }
        sites.entry(self.clone()).or_insert_with(|| site_of(&self.frames())).clone()
    }

    /// The frames that tell a user the most, the innermost first.
    fn frames(&self) -> Vec<HostFrame> {
        let python = self.python.iter().map(|frame| HostFrame {
            name: frame.function.clone(),
            source: Some((frame.file.clone().into(), frame.line)),
        });
        let mut frames: Vec<_> = python.collect();
        let native = self.native_frames();
        if frames.is_empty() || native.first().is_some_and(HostFrame::is_in_users_file) {
            frames = native;
        }
        // The user can do little with a line of the C++ bindings or of an installed package.
        let in_libraries =
            frames.iter().take_while(|frame| frame.source.is_some() && !frame.is_in_users_file()).count();
        if frames.get(in_libraries).is_some_and(HostFrame::is_in_users_file) {
            frames.drain(..in_libraries);
        }
        frames
    }

    /// The frames between the loader's and any of the driver's further out, as there are in a callback.
    fn native_frames(&self) -> Vec<HostFrame> {
        let driver = library::own_path();
        let is_ours = |module: &PathBuf| Some(module) == driver.as_ref() || file_name(module).starts_with("libOpenCL");
        let located = self.return_addresses.iter().filter_map(|&address| Some((address, library::locate(address)?)));
        let of_host = located.skip_while(|(_, (module, _))| is_ours(module));
        let mut frames = Vec::new();
        for (address, (module, offset)) in of_host.take_while(|(_, (module, _))| !is_ours(module)) {
            for activation in call_stack::activations_before(address) {
                let is_outermost = activation.function.as_deref() == Some("main");
                let place = format!("{}+{offset:#x}", file_name(&module));
                let name = match (activation.function, &activation.source) {
                    (Some(function), Some(_)) => function,
                    (Some(function), None) => format!("{function} ({place})"),
                    (None, _) => place,
                };
                frames.push(HostFrame { name, source: activation.source });
                if is_outermost {
                    return frames;
                }
            }
            // To read a module's debug information takes long, so only those are read that may be shown.
            if frames.iter().filter(|frame| frame.source.is_none() || frame.is_in_users_file()).count() > SHOWN_CALLERS
            {
                break;
            }
        }
        frames
    }
}

impl HostFrame {
    fn is_in_users_file(&self) -> bool {
        const OF_LIBRARIES: [&str; 6] =
            ["/site-packages/", "/dist-packages/", "/include/CL/", "/include/c++/", "/rustc/", "/.cargo/"];
        self.source.as_ref().is_some_and(|(file, _)| {
            // Python names generated code in angle brackets.
            let file = file.to_string_lossy();
            !file.starts_with('<') && !OF_LIBRARIES.iter().any(|folder| file.contains(folder))
        })
    }

    /// The file, the line and its text.
    fn line(&self) -> (Option<String>, Option<u32>, String) {
        let Some((file, line)) = &self.source else { return Default::default() };
        let bytes = if file.is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
        let text = String::from_utf8_lossy(&bytes);
        let quoted = text.trim_start_matches('\u{feff}').lines().nth((*line as usize).wrapping_sub(1));
        (Some(file.to_string_lossy().into_owned()), Some(*line), quoted.unwrap_or_default().trim().to_owned())
    }
}

fn file_name(module: &Path) -> String {
    module.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn site_of(frames: &[HostFrame]) -> Site {
    let Some(innermost) = frames.first() else { return Site::default() };
    let mut stack = Vec::new();
    for (index, frame) in frames.iter().enumerate().take(SHOWN_CALLERS) {
        // Where the user's own lines end, the frames of an interpreter or a test runner would only be noise.
        let caller = frames.get(index + 1).filter(|caller| !frame.is_in_users_file() || caller.is_in_users_file());
        if caller.is_none() && frame.source.is_some() {
            break;
        }
        let (file, line, source) = caller.map(HostFrame::line).unwrap_or_default();
        stack.push(Frame { name: frame.name.clone(), file, line, source, ..Frame::default() });
    }
    let (file, line, source) = innermost.line();
    Site { file, line, source, stack, ..Site::default() }
}
