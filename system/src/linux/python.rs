//! The Python code that a thread is running, in a host that has CPython 3.10 or later in it.
//!
//! That needs the interpreter's lock. A thread that has released it may hold another lock which a second thread waits for,
//! so it takes the interpreter's lock again only if it is the interpreter's only thread.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;
use std::{mem, ptr, slice};

/// One running call of a Python function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PythonFrame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

type Object = *mut c_void;

/// The functions of the interpreter's C API that are needed here.
struct Interpreter {
    state_with_lock: unsafe extern "C" fn() -> Object,
    state_of_this_thread: unsafe extern "C" fn() -> Object,
    newest_interpreter: unsafe extern "C" fn() -> Object,
    main_interpreter: unsafe extern "C" fn() -> Object,
    newest_state: unsafe extern "C" fn(Object) -> Object,
    next_state: unsafe extern "C" fn(Object) -> Object,
    take_lock: unsafe extern "C" fn(Object),
    release_lock: unsafe extern "C" fn() -> Object,
    disable_collector: unsafe extern "C" fn() -> c_int,
    enable_collector: unsafe extern "C" fn() -> c_int,
    pending_exception: unsafe extern "C" fn() -> Object,
    clear_exception: unsafe extern "C" fn(),
    innermost_frame: unsafe extern "C" fn(Object) -> Object,
    caller: unsafe extern "C" fn(Object) -> Object,
    code: unsafe extern "C" fn(Object) -> Object,
    line: unsafe extern "C" fn(Object) -> c_int,
    attribute: unsafe extern "C" fn(Object, *const c_char) -> Object,
    as_utf8: unsafe extern "C" fn(Object, *mut isize) -> *const u8,
    release: unsafe extern "C" fn(Object),
}

/// # Safety
/// `F` is the type of a pointer to the function that has this name.
unsafe fn function<F>(name: &CStr) -> Option<F> {
    // SAFETY: the name is a C string, and the caller vouches for the type.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        (!address.is_null()).then(|| mem::transmute_copy(&address))
    }
}

impl Interpreter {
    fn find() -> Option<Self> {
        // SAFETY: each field has the type that CPython documents for its function.
        unsafe {
            Some(Self {
                // Version 3.13 renamed this one.
                state_with_lock: function(c"PyThreadState_GetUnchecked")
                    .or_else(|| function(c"_PyThreadState_UncheckedGet"))?,
                state_of_this_thread: function(c"PyGILState_GetThisThreadState")?,
                newest_interpreter: function(c"PyInterpreterState_Head")?,
                main_interpreter: function(c"PyInterpreterState_Main")?,
                newest_state: function(c"PyInterpreterState_ThreadHead")?,
                next_state: function(c"PyThreadState_Next")?,
                take_lock: function(c"PyEval_RestoreThread")?,
                release_lock: function(c"PyEval_SaveThread")?,
                disable_collector: function(c"PyGC_Disable")?,
                enable_collector: function(c"PyGC_Enable")?,
                pending_exception: function(c"PyErr_Occurred")?,
                clear_exception: function(c"PyErr_Clear")?,
                innermost_frame: function(c"PyThreadState_GetFrame")?,
                caller: function(c"PyFrame_GetBack")?,
                code: function(c"PyFrame_GetCode")?,
                line: function(c"PyFrame_GetLineNumber")?,
                attribute: function(c"PyObject_GetAttrString")?,
                as_utf8: function(c"PyUnicode_AsUTF8AndSize")?,
                release: function(c"Py_DecRef")?,
            })
        }
    }

    /// # Safety
    /// This thread holds the interpreter's lock, and `object` is alive.
    unsafe fn text_attribute(&self, object: Object, name: &CStr) -> Option<String> {
        // SAFETY: the caller holds the lock, and the text lives for as long as `value`.
        unsafe {
            let value = (self.attribute)(object, name.as_ptr());
            let mut length = 0;
            let start = if value.is_null() { ptr::null() } else { (self.as_utf8)(value, &mut length) };
            let bytes = (!start.is_null()).then(|| slice::from_raw_parts(start, length as usize));
            let text = bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned());
            (self.release)(value);
            (self.clear_exception)();
            text
        }
    }

    /// # Safety
    /// This thread holds the interpreter's lock, and `frame` is alive.
    unsafe fn describe(&self, frame: Object) -> Option<PythonFrame> {
        // SAFETY: the caller holds the lock, and every frame has code.
        unsafe {
            let code = (self.code)(frame);
            let names = self.text_attribute(code, c"co_name").zip(self.text_attribute(code, c"co_filename"));
            (self.release)(code);
            names.map(|(function, file)| PythonFrame { function, file, line: (self.line)(frame).max(0) as u32 })
        }
    }

    /// # Safety
    /// `state` is this thread's.
    unsafe fn is_only_thread(&self, state: Object) -> bool {
        // SAFETY: these only read a pointer each, of the main interpreter or of this thread's state, which are alive.
        unsafe {
            let main = (self.main_interpreter)();
            (self.newest_interpreter)() == main
                && (self.newest_state)(main) == state
                && (self.next_state)(state).is_null()
        }
    }

    /// # Safety
    /// This thread holds the interpreter's lock, and `state` is its own.
    unsafe fn frames(&self, state: Object, most: usize) -> Vec<PythonFrame> {
        let mut frames = Vec::new();
        // SAFETY: the caller holds the lock. Each reference that a call gives is released once.
        unsafe {
            if !(self.pending_exception)().is_null() {
                return frames;
            }
            // Frame objects are made on demand, and a collection would run the host's destructors inside its call to us.
            let was_collecting = (self.disable_collector)() != 0;
            let mut frame = (self.innermost_frame)(state);
            for _ in 0..most {
                if frame.is_null() {
                    break;
                }
                frames.extend(self.describe(frame));
                let caller = (self.caller)(frame);
                (self.release)(mem::replace(&mut frame, caller));
            }
            (self.release)(frame);
            (self.clear_exception)();
            if was_collecting {
                (self.enable_collector)();
            }
        }
        frames
    }
}

/// Up to `most` of this thread's Python calls, the innermost first. There are none if it is not safe to ask.
pub fn frames(most: usize) -> Vec<PythonFrame> {
    static INTERPRETER: LazyLock<Option<Interpreter>> = LazyLock::new(Interpreter::find);
    let Some(python) = &*INTERPRETER else { return Vec::new() };
    // SAFETY: the first two calls need no lock, and their answers agree only if this thread holds it.
    unsafe {
        let (state, holder) = ((python.state_of_this_thread)(), (python.state_with_lock)());
        if state.is_null() {
            Vec::new()
        } else if holder == state {
            python.frames(state, most)
        } else if holder.is_null() && python.is_only_thread(state) {
            (python.take_lock)(state);
            let frames = python.frames(state, most);
            (python.release_lock)();
            frames
        } else {
            Vec::new()
        }
    }
}
