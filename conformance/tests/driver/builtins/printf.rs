//! What kernels print.

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, info};

use super::scalars::ENABLE_HALF;

/// The lines that a kernel with this body prints, which start with `>` to stand out from the test harness's.
fn printed(items: usize, body: &str) -> Vec<String> {
    let outcome = Child::new().run(|| {
        let cl = Cl::new();
        cl.kernel(format!("{ENABLE_HALF} kernel void k() {{ int i = get_global_id(0); {body} }}")).run(items, &[]);
        cl.finish();
    });
    outcome.assert_success();
    outcome.stdout.lines().filter_map(|line| Some(line.split_once('>')?.1.to_owned())).collect()
}

#[test]
fn scalars_and_vectors_follow_their_formats() {
    let cases = [
        (r#""%d %+i %5u|%-5x|%#o %c %%", -1, 2, 3u, 255, 8, 'z'"#, "-1 +2     3|ff   |010 z %"),
        (r#""%hhd %hu %ld %lx", 200, -1, LONG_MIN, ULONG_MAX"#, "-56 65535 -9223372036854775808 ffffffffffffffff"),
        (r#""%.2f %e %g %a %F", 1.5f, 100.0, 1e-5, 1.0f, INFINITY"#, "1.50 1.000000e+02 1e-05 0x1p+0 INF"),
        (r#""%s|%6.2s|%*d", "text", "text", 3, 7"#, "text|    te|  7"),
        (r#""%#v4hhx %v3hld", (uchar4)(250, 251, 252, 253), (int3)(-1, 0, 1)"#, "0xfa,0xfb,0xfc,0xfd -1,0,1"),
        (r#""%.1v2hf %4.1v2hlf %v2lg", (half2)(1, 2), (float2)(3, 4), (double2)(5, 6)"#, "1.0,2.0  3.0, 4.0 5,6"),
    ];
    let body = cases.map(|(arguments, _)| format!(r#"printf(">"); printf({arguments}); printf("\n");"#)).concat();
    assert_eq!(printed(1, &body), cases.map(|(_, line)| line));
}

#[test]
fn lines_of_parallel_work_items_stay_whole() {
    let mut lines = printed(3000, r#"if (i % 3 == 0) printf(">%04d and %d\n", i, 2 * i);"#);
    lines.sort();
    assert_eq!(lines, Vec::from_iter((0..3000).step_by(3).map(|i| format!("{i:04} and {}", 2 * i))));
}

#[test]
fn a_bad_format_prints_nothing_and_fails() {
    let body = r#"printf(">%d %d %d %d\n", printf(">%d"), printf(">%v5hld", 1), printf(">%n", &i), printf(""));"#;
    assert_eq!(printed(1, body), ["-1 -1 -1 0"]);
}

#[test]
fn a_launch_that_prints_more_than_the_buffer_holds_loses_nothing() {
    let size = info!(usize, clGetDeviceInfo(Cl::new().device(), CL_DEVICE_PRINTF_BUFFER_SIZE));
    let lines = printed(size / 4096 + 10, r#"printf(">%4094d\n", i);"#);
    let mut numbers: Vec<usize> = lines.iter().map(|line| line.trim().parse().unwrap()).collect();
    numbers.sort();
    assert_eq!(numbers, Vec::from_iter(0..size / 4096 + 10));
}
