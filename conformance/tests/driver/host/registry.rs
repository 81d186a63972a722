//! Holds `docs/registry.md` to what the driver does.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::ptr::null;

use clift_conformance::{info_text, platform};

use super::*;

const PAGE: &str = include_str!("../../../../docs/registry.md");
const DISPATCH: &str = include_str!("../../../../icd/src/dispatch/table.rs");

/// The cells of each row of the table under a heading.
fn rows(heading: &str) -> Vec<Vec<&'static str>> {
    let section = PAGE.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let rows = section.lines().filter_map(|line| line.strip_prefix('|')).skip(2);
    rows.map(|row| row.split('|').map(str::trim).collect()).collect()
}

fn names(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

fn is_found(command: &str) -> bool {
    let name = CString::new(command).unwrap();
    !call!(clGetExtensionFunctionAddressForPlatform(platform(), name.as_ptr())).is_null()
}

fn table() -> &'static cl_icd::cl_icd_dispatch {
    // SAFETY: a platform begins with a pointer to the table.
    unsafe { *platform().cast() }
}

/// Asks the driver itself, since the loader answers for some extensions.
fn driver_has(command: &str) -> bool {
    let look_up = table().clGetExtensionFunctionAddress.unwrap();
    let name = CString::new(command).unwrap();
    !call!(look_up(name.as_ptr())).is_null()
}

#[test]
fn the_supported_extensions_are_the_devices_and_have_their_commands() {
    let advertised = info_text!(clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS));
    let rows = rows("Supported extensions");
    let listed: BTreeSet<_> = rows.iter().flat_map(|row| names(row[0])).collect();
    assert_eq!(listed, advertised.split_whitespace().collect());
    for command in rows.iter().flat_map(|row| names(row[1])) {
        assert!(is_found(command) && driver_has(command), "{command}");
    }
}

#[test]
fn the_other_extensions_have_a_reason_and_no_commands() {
    let advertised = info_text!(clGetDeviceInfo(device(), CL_DEVICE_EXTENSIONS));
    let mut present = Vec::new();
    for row in rows("Extensions that are not supported") {
        assert!(!advertised.split_whitespace().any(|name| names(row[0]).eq([name])), "{row:?}");
        assert!(!row[2].is_empty(), "{row:?}");
        present.extend(names(row[1]).filter(|command| driver_has(command)));
    }
    assert_eq!(present, ["clGetSemaphoreHandleForTypeKHR"]);
}

#[test]
fn the_core_commands_are_those_that_the_dispatch_table_serves() {
    let table = DISPATCH.split_once("\ntable! {\n").unwrap().1.split_once("\n}").unwrap().0;
    let slots = table.lines().filter_map(|line| line.trim().split_once(": "));
    let served =
        slots.filter(|(_, function)| !["direct3d::", "gl::", "acquire::"].iter().any(|it| function.starts_with(it)));
    let served = served.filter_map(|(slot, _)| slot.split(' ').next());
    let core: BTreeSet<_> = served.filter(|name| !name.ends_with("KHR") && !name.ends_with("EXT")).collect();
    assert_eq!(core, rows("Core commands").iter().flat_map(|row| names(row[1])).collect());
}

#[test]
fn a_context_that_is_not_from_opengl_shares_nothing() {
    unsafe extern "C" {
        fn clCreateFromGLBuffer(context: Raw, flags: u64, buffer: u32, status: *mut cl_int) -> Raw;
        fn clGetGLObjectInfo(memory: Raw, kind: *mut u32, name: *mut u32) -> cl_int;
        fn clEnqueueAcquireGLObjects(queue: Raw, _: u32, objects: Waits, _: u32, waits: Waits, event: Done) -> cl_int;
    }
    let cl = Cl::new();
    let buffer = cl.zeroed::<u8>(1);
    assert_eq!(make!(clCreateFromGLBuffer(cl.context(), CL_MEM_READ_WRITE, 1)), Err(CL_INVALID_CONTEXT));
    assert_eq!(call!(clGetGLObjectInfo(buffer.raw(), &mut 0, &mut 0)), CL_INVALID_GL_OBJECT);
    let acquired = call!(clEnqueueAcquireGLObjects(cl.queue(), 1, &buffer.raw(), 0, null(), null_mut()));
    assert_eq!(acquired, CL_INVALID_CONTEXT);
}

/// The loader may not export these, and their status comes after three and four other arguments.
#[test]
fn sharing_with_direct3d_gets_its_error_in_the_last_argument() {
    let cl = Cl::new();
    let from_buffer = table().clCreateFromD3D11BufferKHR.unwrap();
    assert_eq!(make!(from_buffer(cl.context(), 0, null_mut())), Err(CL_INVALID_OPERATION));
    let from_texture = table().clCreateFromD3D11Texture2DKHR.unwrap();
    assert_eq!(make!(from_texture(cl.context(), 0, null_mut(), 0)), Err(CL_INVALID_OPERATION));
}
