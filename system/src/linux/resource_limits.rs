//! The limits of this process, as `ulimit` sets them.

/// Sets the soft limit to what `choose` makes of the present limits.
fn set(resource: libc::__rlimit_resource_t, choose: impl FnOnce(libc::rlimit) -> u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: these calls only write and read `limit`.
    unsafe {
        if libc::getrlimit(resource, &mut limit) == 0 {
            limit.rlim_cur = choose(limit);
            libc::setrlimit(resource, &limit);
        }
    }
}

/// Lets this process open as many files as its hard limit allows.
pub fn allow_many_descriptors() {
    set(libc::RLIMIT_NOFILE, |limit| limit.rlim_max);
}

/// Raises or lowers the main thread's stack to this size, if the hard limit allows it.
pub(super) fn set_stack(bytes: u64) {
    set(libc::RLIMIT_STACK, |limit| limit.rlim_max.min(bytes));
}

/// Limits the heap to this size, unless its limit is lower already.
pub(super) fn lower_data(bytes: u64) {
    set(libc::RLIMIT_DATA, |limit| limit.rlim_cur.min(bytes));
}
