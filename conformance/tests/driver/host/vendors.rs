//! The small extensions of vendors.

use std::ptr::null;

use super::*;

#[test]
fn arms_callback_gets_what_kernels_print() {
    extern "C" fn print(text: *const u8, length: usize, is_complete: usize, mailbox: *mut c_void) {
        // SAFETY: the driver passes this many characters.
        post(mailbox, (unsafe { std::slice::from_raw_parts(text, length) }.to_vec(), is_complete != 0));
    }
    let (data, printed) = mailbox::<(Vec<u8>, bool)>();
    let properties =
        [CL_PRINTF_CALLBACK_ARM as isize, print as *const () as isize, CL_PRINTF_BUFFERSIZE_ARM as isize, 4096, 0];
    let context = make!(clCreateContext(properties.as_ptr(), 1, &device(), None, data)).unwrap();
    let cl = Cl::in_context(Owned::new(Object::Context, context), 0);

    cl.kernel(r#"kernel void k(int n) { printf("%d items\n", n); }"#).run(2, &[&2]);
    cl.finish();
    assert_eq!(Vec::from_iter(printed.try_iter()), [(b"2 items\n2 items\n".to_vec(), true)]);

    // More than the buffer holds comes in parts, of which only the last is complete.
    cl.kernel(r#"kernel void k() { printf("%4000d", 1); }"#).run(5000, &[]);
    cl.finish();
    let (parts, ends): (Vec<_>, Vec<_>) = printed.try_iter().unzip();
    assert_eq!((parts.concat().len(), ends), (4000 * 5000, vec![false, true]));
}

#[test]
fn apples_destructor_is_called_when_the_object_ends() {
    type Destructor = extern "C" fn(Raw, Raw);
    extern "C" fn note(memory: Raw, mailbox: Raw) {
        post(mailbox, memory as usize);
    }
    let set = extension!(clSetMemObjectDestructorAPPLE(Raw, Destructor, Raw) -> cl_int);
    let (buffer, (data, ended)) = (Cl::new().zeroed::<u8>(1), mailbox::<usize>());
    let raw = buffer.raw();
    check(call!(set(raw, note, data)));
    assert!(ended.try_recv().is_err());
    drop(buffer);
    assert_eq!(ended.recv_timeout(PATIENCE), Ok(raw as usize));
}

#[test]
fn intels_call_makes_a_buffer_and_has_its_own_error_for_properties() {
    let create = extension!(clCreateBufferWithPropertiesINTEL(Raw, *const u64, u64, usize, Raw, *mut cl_int) -> Raw);
    let (cl, mut numbers) = (Cl::new(), [1, 2]);
    let raw = make!(create(cl.context(), null(), CL_MEM_COPY_HOST_PTR, 8, numbers.as_mut_ptr().cast())).unwrap();
    assert_eq!(cl.adopt::<i32>(raw, 2).read(), numbers);
    assert_eq!(make!(create(cl.context(), [1, 1, 0].as_ptr(), 0, 8, null_mut())), Err(CL_INVALID_VALUE));
}
