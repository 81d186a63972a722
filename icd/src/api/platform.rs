//! The one platform.

use clift_system::clock;

use crate::dispatch::{TABLE, Table};
use crate::prelude::*;

pub const NAME: &str = "Clift";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.1 Clift ", env!("CARGO_PKG_VERSION"));

/// To the loader, a platform is the address of a pointer to the dispatch table.
static PLATFORM: &Table = &TABLE;

pub fn handle() -> usize {
    &raw const PLATFORM as usize
}

pub fn check(platform: usize) -> Result<()> {
    ensure!(platform == handle(), CL_INVALID_PLATFORM, "{platform:#x} is not Clift's platform");
    Ok(())
}

/// For the calls that leave the choice to us if the platform is null.
pub fn check_or_default(platform: usize) -> Result<()> {
    if platform == 0 { Ok(()) } else { check(platform) }
}

/// Answers a call that lists platforms or devices, of which there is one.
pub fn list_one<T>(item: T, room: cl_uint, items: Out<T>, count: Out<cl_uint>) -> Result<()> {
    ensure!(items.is_null() || room > 0, CL_INVALID_VALUE, "num_entries is zero, but a list is given");
    ensure!(!items.is_null() || !count.is_null(), CL_INVALID_VALUE, "both the list and its count are null");
    items.set(item);
    count.set(1);
    Ok(())
}

pub extern "C" fn ids(room: cl_uint, platforms: Out<usize>, count: Out<cl_uint>) -> cl_int {
    clift_runtime::initialize();
    boundary::call("clGetPlatformIDs", Handle::NONE, || list_one(handle(), room, platforms, count))
}

pub extern "C" fn info(
    platform: usize,
    name: cl_platform_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetPlatformInfo", Handle::NONE, || {
        check_or_default(platform)?;
        let reply = Reply::new(room, value, size);
        // The platform lists what all of its devices have.
        let description = || Device::root().description();
        let extensions = || description().features.extensions.iter().map(|it| (it.name(), it.version()));
        match name {
            CL_PLATFORM_PROFILE => reply.text(PROFILE),
            CL_PLATFORM_VERSION => reply.text(VERSION),
            CL_PLATFORM_NUMERIC_VERSION => reply.version(description().version),
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => reply.text(NAME),
            CL_PLATFORM_EXTENSIONS => reply.joined(extensions().map(|(name, _)| name), " "),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => reply.versioned(extensions()),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => reply.value::<cl_ulong>(clock::resolution()),
            CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR => reply.value(crate::command_buffer::PLATFORM_CAPABILITIES),
            CL_PLATFORM_SEMAPHORE_TYPES_KHR => reply.value(crate::semaphore::BINARY),
            CL_PLATFORM_ICD_SUFFIX_KHR => reply.text("CLIFT"),
            _ => reply.unknown(name),
        }
    })
}

pub extern "C" fn unload_compiler() -> cl_int {
    unload_platform_compiler(handle())
}

pub extern "C" fn unload_platform_compiler(platform: usize) -> cl_int {
    boundary::call("clUnloadPlatformCompiler", Handle::NONE, || {
        check(platform).map(|()| clift_runtime::compiler::unload())
    })
}
