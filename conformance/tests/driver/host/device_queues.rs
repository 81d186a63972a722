//! Blocks, on-device queues and their events.

use clift_conformance::{Child, Range};

use super::*;

const PRELUDE: &str = "#define QUEUE get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL\n#define ONE ndrange_1D(1)\n";
const ON_DEVICE: u64 = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

fn default_queue(cl: &Cl) -> Cl {
    cl.with_queue(ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)
}

/// Runs the one kernel of a source, with a default queue, on a buffer of zeros.
fn try_run(source: &str, options: &str, items: usize, count: usize) -> Result<Vec<i32>, cl_int> {
    let cl = Cl::new();
    let (_queue, numbers) = (default_queue(&cl), cl.zeroed::<i32>(count));
    let program = cl.build([PRELUDE, source].concat(), &format!("-cl-std=CL3.0 {options}"));
    program.only_kernel().try_run(items, &[&numbers]).map(|()| numbers.read())
}

fn run(source: &str, items: usize, count: usize) -> Vec<i32> {
    try_run(source, "", items, count).unwrap()
}

#[test]
fn a_block_is_called_with_what_it_captured() {
    let source = "int (^const twice)(int) = ^(int x) { return 2 * x; };
        kernel void k(global int *p) {
            int id = get_global_id(0);
            int (^add)(int) = ^(int x) { return x + id; };
            id = 100;
            p[get_global_id(0)] = add(twice(5));
        }";
    assert_eq!(run(source, 3, 3), [10, 11, 12]);
}

#[test]
fn children_get_their_captures_ranges_and_local_memory() {
    let source = "kernel void k(global int *p) {
        size_t id = get_global_id(0);
        int4 scale = (int4)(0, 0, 0, id + 1);
        size_t offset[2] = {0, 3}, global_size[2] = {4, 1}, local_size[2] = {2, 1};
        enqueue_kernel(QUEUE, ndrange_2D(offset, global_size, local_size), ^(local void *memory) {
            local int *shared = memory;
            shared[get_local_id(0)] = get_global_id(0) + get_global_id(1);
            barrier(CLK_LOCAL_MEM_FENCE);
            p[4 * id + get_global_id(0)] = scale.w * shared[1 - get_local_id(0)];
        }, 8u);
    }";
    assert_eq!(run(source, 2, 8), [4, 3, 6, 5, 8, 6, 12, 10]);
}

#[test]
fn blocks_and_pipes_draw_no_report_in_checking_mode() {
    let outcome = Child::new().env("CLIFT_CHECK", "1").run(|| {
        children_get_their_captures_ranges_and_local_memory();
        events_order_commands_and_cover_their_children();
        super::pipes::move_reservations();
    });
    outcome.assert_success();
    assert!(outcome.stderr.contains("its program enqueues blocks"), "{}", outcome.stderr);
    assert!(outcome.stderr.lines().all(|line| line.contains("was not fully checked")), "{}", outcome.stderr);
}

#[test]
fn a_launch_ends_after_its_last_descendant() {
    let source = "void spread(global int *p, int depth) {
            atomic_inc(p);
            if (depth > 0) enqueue_kernel(QUEUE, ndrange_1D(2), ^{ spread(p, depth - 1); });
        }
        kernel void k(global int *p) { spread(p, 12); }";
    assert_eq!(run(source, 1, 1), [(1 << 13) - 1]);
}

#[test]
fn events_order_commands_and_cover_their_children() {
    let source = "#define APPEND(digit) *p = *p * 10 + digit
        kernel void k(global int *p) {
            clk_event_t gate = create_user_event(), second, marker = CLK_NULL_EVENT;
            p[1] = is_valid_event(gate) + 2 * is_valid_event(marker) + 4 * (marker == CLK_NULL_EVENT);
            enqueue_kernel(QUEUE, ONE, 1, &gate, &second, ^{
                APPEND(2);
                enqueue_kernel(QUEUE, ONE, ^{ enqueue_kernel(QUEUE, ONE, ^{ APPEND(3); }); });
            });
            capture_event_profiling_info(second, CLK_PROFILING_COMMAND_EXEC_TIME, p + 2);
            enqueue_marker(get_default_queue(), 1, &second, &marker);
            enqueue_kernel(QUEUE, ONE, 1, &marker, NULL, ^{
                APPEND(4);
                global ulong *times = (global ulong *)(p + 2);
                p[6] = 0 < times[0] && times[0] < times[1];
            });
            enqueue_kernel(QUEUE, ONE, ^{ APPEND(1); set_user_event_status(gate, CL_COMPLETE); release_event(gate); });
            release_event(second);
            release_event(marker);
        }";
    let seen = run(source, 1, 7);
    assert_eq!([seen[0], seen[1], seen[6]], [1234, 5, 1]);
}

#[test]
fn a_refused_enqueue_says_why_only_with_the_debug_option() {
    let source = "kernel void k(global int *p) {
        void (^block)(void) = ^{ p[6] = 1; };
        clk_event_t gone = create_user_event();
        release_event(gone);
        p[0] = enqueue_kernel(CLK_NULL_QUEUE, 0, ONE, block);
        p[1] = enqueue_kernel(QUEUE, ndrange_1D(1 << 20, get_kernel_work_group_size(block) + 1), block);
        p[2] = enqueue_kernel(QUEUE, ndrange_1D(5, 2), block);
        p[3] = enqueue_kernel(QUEUE, ONE, 1, &gone, NULL, block);
        p[4] = enqueue_kernel(QUEUE, ONE, ^(local void *memory) { p[6] = 1; }, 0u);
        p[5] = enqueue_kernel(QUEUE, ONE, ^(local void *memory) { p[6] = 1; }, 1u << 30);
    }";
    let codes = |options| try_run(source, &format!("-cl-uniform-work-group-size {options}"), 1, 7).unwrap();
    assert_eq!(codes(""), [-101, -101, -101, -101, -101, -101, 0]);
    assert_eq!(codes("-g"), [-102, -160, -160, -57, -51, -5, 0]);
}

#[test]
fn a_fault_a_failed_event_or_an_unset_one_fails_the_hosts_command() {
    let waiting = "clk_event_t gate = create_user_event(); enqueue_kernel(QUEUE, ONE, 1, &gate, NULL, ^{ *p = 1; });";
    for (body, code) in [
        ("enqueue_kernel(QUEUE, ONE, ^{ *(volatile global int *)(ulong)*p = 1; });".into(), CL_OUT_OF_RESOURCES),
        (format!("{waiting} set_user_event_status(gate, -3);"), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        (waiting.to_owned(), CL_OUT_OF_RESOURCES),
    ] {
        assert_eq!(try_run(&format!("kernel void k(global int *p) {{ {body} }}"), "", 1, 1), Err(code), "{body}");
    }
}

#[test]
fn events_and_the_queue_run_out_at_their_limits() {
    let source = "typedef struct { char bytes[60000]; } Large;
        kernel void k(global int *p) {
            while (is_valid_event(create_user_event())) p[0]++;
            Large large = {{1}};
            void (^block)(void) = ^{ atomic_add(p + 2, large.bytes[0]); };
            while (enqueue_kernel(QUEUE, ONE, block) == CLK_SUCCESS) p[1]++;
        }";
    let [events, bytes] = [CL_DEVICE_MAX_ON_DEVICE_EVENTS, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE]
        .map(|name| info!(cl_int, clGetDeviceInfo(device(), name)));
    let seen = run(source, 1, 3);
    assert_eq!((seen[0], seen[2]), (events, seen[1]));
    assert!((bytes / 61000..=bytes / 60000).contains(&seen[1]), "{seen:?}");
}

#[test]
fn the_default_queue_is_shared_replaceable_and_closed_to_the_host() {
    let cl = Cl::new();
    let source = "kernel void k(global int *p, queue_t q) {
        p[0] = get_default_queue() == CLK_NULL_QUEUE ? -1 : get_default_queue() == q;
        enqueue_kernel(q, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ p[1]++; });
    }";
    let (kernel, seen) = (cl.build(source, "-cl-std=CL2.0").only_kernel(), cl.zeroed::<i32>(2));
    let most = info!(cl_uint, clGetDeviceInfo(device(), CL_DEVICE_MAX_ON_DEVICE_QUEUES));
    let queues: Vec<_> = (1..most).map(|_| cl.with_queue(ON_DEVICE)).collect();
    let run = || {
        kernel.run(1, &[&seen, &(queues[0].queue() as usize)]);
        seen.read()
    };
    assert_eq!(run(), [-1, 1]);
    let first = default_queue(&cl);
    assert_eq!(default_queue(&cl).queue(), first.queue());
    assert_eq!(run(), [0, 2]);
    check(call!(clSetDefaultDeviceCommandQueue(cl.context(), device(), queues[0].queue())));
    assert_eq!(run(), [1, 3]);
    assert_eq!(info!(usize, clGetCommandQueueInfo(cl.queue(), CL_QUEUE_DEVICE_DEFAULT)), queues[0].queue() as usize);

    assert_eq!(call!(clSetDefaultDeviceCommandQueue(cl.context(), device(), cl.queue())), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(kernel.try_set_arg(1, &(cl.queue() as usize)), Err(CL_INVALID_DEVICE_QUEUE));
    assert_eq!(first.kernel(COUNT_UP).try_enqueue(&Range::from(1)).unwrap_err(), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(call!(clFinish(first.queue())), CL_INVALID_COMMAND_QUEUE);
}
