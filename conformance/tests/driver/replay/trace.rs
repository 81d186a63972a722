//! The timeline has API calls, queues, arguments and arrows.

use std::ptr::{null, null_mut};
use std::{env, thread};

use clift_conformance::sys::*;
use clift_conformance::{Cl, Local, check, create};
use serde_json::{Value, json};

use super::{Folder, SHARED_FOLDER};

/// A marker waits for a user event, and a kernel in another queue waits for the marker.
fn host() {
    let cl = Cl::new();
    let other = cl.with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let (kernel, out) =
        (cl.kernel("kernel void k(global int *out, float2 v, local int *t) { *out = 1; }"), cl.zeroed::<i32>(2));
    kernel.set_args(&[&out, &[0.5f32, -2.0], &Local(64)]);
    assert_eq!(kernel.try_set_arg(7, &0), Err(CL_INVALID_ARG_INDEX));
    let mut marker = null_mut();
    // SAFETY: each wait list has one event, and the range one dimension.
    unsafe {
        let user = create(|status| clCreateUserEvent(cl.context(), status));
        check(clEnqueueMarkerWithWaitList(cl.queue(), 1, &user, &mut marker));
        check(clEnqueueNDRangeKernel(other.queue(), kernel.raw(), 1, null(), &1, null(), 1, &marker, null_mut()));
        check(clSetUserEventStatus(user, CL_COMPLETE));
    }
    other.finish();
    assert_eq!(out.read(), [1, 0]);
}

#[test]
fn calls_queues_arguments_and_dependencies_are_drawn() {
    if env::var_os(SHARED_FOLDER).is_some() {
        return host();
    }
    let folder = Folder::new();
    let mut command = super::clift();
    command.args(["run", "--trace", "trace.json"]).arg(env::current_exe().unwrap());
    command.args([thread::current().name().unwrap(), "--exact"]).env(SHARED_FOLDER, &folder.path);
    super::outcome(command.current_dir(&folder.path)).assert_success();
    let trace = folder.json("trace.json");
    let events = trace["traceEvents"].as_array().unwrap();
    let with = |key: &'static str, value: &'static str| events.iter().filter(move |event| event[key] == value);

    let failed = with("name", "clSetKernelArg").next_back().unwrap();
    assert_eq!(failed["args"]["status"], CL_INVALID_ARG_INDEX);
    assert!(failed["args"]["error"].as_str().unwrap().contains("arg_index is 7"));

    let arguments = &with("cat", "kernel").next().unwrap()["args"]["arguments"];
    assert_eq!([&arguments["v"], &arguments["t"]], [&json!("(0.5, -2.0)"), &json!("64 bytes of local memory")]);
    assert!(arguments["out"].as_str().unwrap().starts_with("buffer of 8 bytes at 0x"));

    // Each end of an arrow must lie in a slice, which is named here with its track.
    let slice_at = |end: &Value| {
        let time = |event: &Value, key: &str| event[key].as_f64().unwrap();
        let holds = |slice: &&Value| (0.0..=time(slice, "dur")).contains(&(time(end, "ts") - time(slice, "ts")));
        let slice = with("ph", "X").filter(|slice| slice["tid"] == end["tid"]).find(holds).expect("a slice");
        let track = with("ph", "M").find(|track| track["tid"] == end["tid"]);
        format!(
            "{}: {}",
            track.map_or("host", |it| it["args"]["name"].as_str().unwrap()),
            slice["name"].as_str().unwrap()
        )
    };
    let arrows = with("ph", "s").map(|start| {
        format!("{} -> {}", slice_at(start), slice_at(with("ph", "f").find(|end| end["id"] == start["id"]).unwrap()))
    });
    let wanted = [
        "host: clCreateUserEvent -> user events: clCreateUserEvent",
        "user events: clCreateUserEvent -> queue 1: clEnqueueMarkerWithWaitList",
        "host: clEnqueueMarkerWithWaitList -> queue 1: clEnqueueMarkerWithWaitList",
        "queue 1: clEnqueueMarkerWithWaitList -> queue 2 (out of order): k",
        "host: clEnqueueNDRangeKernel -> queue 2 (out of order): k",
        "host: clEnqueueReadBuffer -> queue 1: read",
    ];
    assert_eq!(Vec::from_iter(arrows), wanted);
}
