//! The one platform.

use clift_device::Description;
use clift_system::clock;

use crate::prelude::*;

pub const NAME: &str = "Clift";
pub const PROFILE: &str = "FULL_PROFILE";

/// The platform offers what all of its devices have. This reads the settings, so the loader's first calls avoid it.
pub fn description() -> &'static Description {
    clift_runtime::device::description()
}

/// The version in the form that the platform and the device report.
pub fn version_text(description: &Description) -> String {
    let version = description.version;
    format!("OpenCL {}.{} {NAME} {}", version.major, version.minor, env!("CARGO_PKG_VERSION"))
}

pub fn is_ours(platform: Handle<Platform>) -> bool {
    platform.address() == Handle::platform().address()
}

pub fn check(platform: Handle<Platform>) -> Result<()> {
    ensure!(is_ours(platform), CL_INVALID_PLATFORM, "{:#x} is not Clift's platform", platform.address());
    Ok(())
}

/// For the calls that leave the choice to us if the platform is null.
pub fn check_or_default(platform: Handle<Platform>) -> Result<()> {
    if platform.is_null() { Ok(()) } else { check(platform) }
}

/// Answers a call that lists platforms or devices, of which there is one.
pub fn list_one<T>(item: T, items: OutArray<T>, count: Out<cl_uint>) -> Result<()> {
    ensure!(items.is_null() || items.room() > 0, CL_INVALID_VALUE, "num_entries is zero, but a list is given");
    ensure!(!items.is_null() || !count.is_null(), CL_INVALID_VALUE, "both the list and its count are null");
    items.set_each([item]);
    count.set(1);
    Ok(())
}

pub fn ids(platforms: OutArray<Handle<Platform>>, count: Out<cl_uint>) -> cl_int {
    clift_runtime::initialize();
    boundary::call("clGetPlatformIDs", Handle::NONE, || list_one(Handle::platform(), platforms, count))
}

/// Answers the core specification's queries of `clGetPlatformInfo`, and no others.
pub fn info(name: cl_platform_info, reply: Reply) -> Option<Result<()>> {
    let extensions = || description().features.named_extensions();
    Some(match name {
        CL_PLATFORM_PROFILE => reply.text(PROFILE),
        CL_PLATFORM_VERSION => reply.text(version_text(description())),
        CL_PLATFORM_NUMERIC_VERSION => reply.version(description().version),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => reply.text(NAME),
        CL_PLATFORM_EXTENSIONS => reply.joined(extensions().map(|(name, _)| name), " "),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => reply.versioned(extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => reply.value::<cl_ulong>(clock::resolution()),
        _ => return None,
    })
}

pub fn unload_compiler() -> cl_int {
    unload_platform_compiler(Handle::platform())
}

pub fn unload_platform_compiler(platform: Handle<Platform>) -> cl_int {
    boundary::call("clUnloadPlatformCompiler", Handle::NONE, || {
        check(platform).map(|()| clift_runtime::compiler::unload())
    })
}
