//! Pipes.

use std::ptr::null;

use clift_conformance::{Arg, Range};

use super::*;

const STANDARD: &str = "-cl-std=CL3.0";

fn try_pipe(cl: &Cl, flags: cl_mem_flags, size: u32, capacity: u32) -> Result<Owned, cl_int> {
    make!(clCreatePipe(cl.context(), flags, size, capacity, null())).map(|raw| Owned::new(Object::Memory, raw))
}

fn pipe(cl: &Cl, size: u32, capacity: u32) -> Owned {
    try_pipe(cl, 0, size, capacity).unwrap()
}

#[test]
fn packets_leave_in_order_and_a_full_or_empty_pipe_refuses() {
    let cl = Cl::new();
    let program = cl.build(
        "kernel void put(write_only pipe int p, int first, global int *seen) {
            for (int i = 0; i < 4; i++) { int value = first + i; seen[i] = write_pipe(p, &value); }
            seen[4] = get_pipe_num_packets(p) * 10 + get_pipe_max_packets(p);
        }
        kernel void take(read_only pipe int p, int count, global int *seen) {
            for (int i = 0; i < count; i++) if (read_pipe(p, seen + i) != 0) seen[i] = -7;
            seen[4] = get_pipe_num_packets(p) * 10 + get_pipe_max_packets(p);
        }",
        STANDARD,
    );
    let pipe = pipe(&cl, 4, 3);
    let run = |name, number: i32| {
        let seen = cl.zeroed::<i32>(5);
        program.kernel(name).run(1, &[&pipe, &number, &seen]);
        seen.read()
    };
    assert_eq!(run("put", 10), [0, 0, 0, -1, 33]);
    assert_eq!(run("take", 2), [10, 11, 0, 0, 13]);
    assert_eq!(run("put", 20), [0, 0, -1, -1, 33]);
    assert_eq!(run("take", 4), [12, 20, 21, -7, 3]);
}

#[test]
fn reservations_of_items_sub_groups_and_groups_stay_together() {
    move_reservations();
}

pub fn move_reservations() {
    const SOURCE: &str = "
        #define JOIN(a, b) a##b
        #define OF(scope, name) JOIN(scope, name)
        kernel void put(write_only pipe int p) {
            reserve_id_t id = OF(SCOPE, reserve_write_pipe)(p, COUNT);
            int value = get_global_id(0);
            if (is_valid_reserve_id(id)) { write_pipe(p, id, PLACE, &value); OF(SCOPE, commit_write_pipe)(p, id); }
        }
        kernel void take(read_only pipe int p, global int *seen) {
            reserve_id_t id = CLK_NULL_RESERVE_ID;
            if (!is_valid_reserve_id(id)) id = OF(SCOPE, reserve_read_pipe)(p, COUNT);
            if (is_valid_reserve_id(id)) {
                read_pipe(p, id, PLACE, seen + get_global_id(0));
                OF(SCOPE, commit_read_pipe)(p, id);
            }
        }";
    const ITEMS: usize = 1 << 14;
    let cl = Cl::new();
    for (options, run) in [
        ("-DSCOPE= -DCOUNT=1 -DPLACE=0", 1),
        ("-DSCOPE=sub_group_ -DCOUNT=get_sub_group_size() -DPLACE=get_sub_group_local_id()", 4),
        ("-DSCOPE=work_group_ -DCOUNT=get_local_size(0) -DPLACE=get_local_id(0)", 64),
    ] {
        let (program, pipe) = (cl.build(SOURCE, &format!("{STANDARD} {options}")), pipe(&cl, 4, ITEMS as u32 + 5));
        // The second round wraps around the ring.
        for _ in 0..2 {
            let seen = cl.zeroed::<i32>(ITEMS);
            program.kernel("put").run(Range::groups(ITEMS, 64), &[&pipe]);
            program.kernel("take").run(Range::groups(ITEMS, 64), &[&pipe, &seen]);
            let mut seen = seen.read();
            assert!(seen.chunks(run).all(|run| run.windows(2).all(|pair| pair[0] + 1 == pair[1])), "{options}");
            seen.sort_unstable();
            assert!(seen.into_iter().eq(0..ITEMS as i32), "{options}");
        }
    }
}

#[test]
fn a_writer_and_a_reader_run_at_once_through_a_small_pipe() {
    let cl = Cl::new();
    let source = "
        kernel void put(write_only pipe int p) { for (int i = 0; i < 200; i++) while (write_pipe(p, &i) != 0); }
        kernel void take(read_only pipe int p, global int *seen) {
            for (int i = 0; i < 200; i++) while (read_pipe(p, seen + i) != 0);
        }";
    let (put, take) =
        (cl.with_queue(0).build(source, STANDARD).kernel("put"), cl.build(source, STANDARD).kernel("take"));
    let (pipe, seen) = (pipe(&cl, 4, 30), cl.zeroed::<i32>(200));
    put.set_args(&[&pipe]);
    let writing = put.try_enqueue(&Range::from(1)).unwrap();
    take.run(1, &[&pipe, &seen]);
    assert_eq!((outcome(&writing), seen.read()), (CL_COMPLETE, Vec::from_iter(0..200)));
}

#[test]
fn many_pipes_of_the_largest_packets_have_many_reservations_at_once() {
    let cl = Cl::new();
    // The limit on arguments has a test of its own, and only memory limits reservations.
    let size = info!(cl_uint, clGetDeviceInfo(device(), CL_DEVICE_PIPE_MAX_PACKET_SIZE));
    let arguments = 40;
    let reservations = 100;
    let each = |text: &str| (0..arguments).map(|index| text.replace('#', &index.to_string())).collect::<String>();
    let source = format!(
        "typedef struct {{ uchar bytes[{size}]; }} Packet;
        void put_all(write_only pipe Packet p, global Packet *from) {{
            reserve_id_t ids[{reservations}];
            for (int i = 0; i < {reservations}; i++) ids[i] = reserve_write_pipe(p, 1);
            for (int i = {reservations} - 1; i >= 0; i--) {{ write_pipe(p, ids[i], 0, from + i); commit_write_pipe(p, ids[i]); }}
        }}
        kernel void put(global Packet *from {}) {{ {} }}
        kernel void take(global Packet *to, read_only pipe Packet p) {{ while (read_pipe(p, to) == 0) to++; }}",
        each(", write_only pipe Packet p#"),
        each("put_all(p#, from);"),
    );
    let program = cl.build(source, STANDARD);
    let bytes: Vec<_> = (0..size * reservations).map(|index| (index % 251) as u8).collect();
    let (from, to) = (cl.buffer(&bytes), cl.zeroed::<u8>(bytes.len()));
    let pipes: Vec<_> = (0..arguments).map(|_| pipe(&cl, size, reservations)).collect();
    program
        .kernel("put")
        .run(1, &Vec::from_iter([&from as &dyn Arg].into_iter().chain(pipes.iter().map(|it| it as _))));
    program.kernel("take").run(1, &[&to, pipes.last().unwrap()]);
    assert!(to.read() == bytes);
    assert_eq!(try_pipe(&cl, 0, size + 1, 1).unwrap_err(), CL_INVALID_PIPE_SIZE);
}

#[test]
fn misuse_of_a_pipe_is_refused() {
    let cl = Cl::new();
    assert_eq!(try_pipe(&cl, 0, 0, 1).unwrap_err(), CL_INVALID_PIPE_SIZE);
    assert_eq!(try_pipe(&cl, 0, 4, 0).unwrap_err(), CL_INVALID_PIPE_SIZE);
    assert_eq!(try_pipe(&cl, CL_MEM_READ_ONLY, 4, 1).unwrap_err(), CL_INVALID_VALUE);
    let source = "kernel void k(write_only pipe int ints, write_only pipe long longs, global int *seen) {
        int small = 1; long large = 2;
        seen[0] = write_pipe(longs, &large);
        seen[1] = is_valid_reserve_id(reserve_write_pipe(ints, 3));
        seen[2] = write_pipe(ints, CLK_NULL_RESERVE_ID, 0, &small);
        seen[3] = write_pipe(ints, reserve_write_pipe(ints, 2), 2, &small);
    }";
    let (kernel, pipe, seen) = (cl.build(source, STANDARD).only_kernel(), pipe(&cl, 4, 2), cl.zeroed::<i32>(4));
    assert_eq!(kernel.try_set_arg(0, &seen), Err(CL_INVALID_MEM_OBJECT));
    assert_eq!(kernel.try_set_arg(2, &pipe), Err(CL_INVALID_MEM_OBJECT));
    kernel.run(1, &[&pipe, &pipe, &seen]);
    assert_eq!(seen.read(), [-1, 0, -1, -1]);
}
