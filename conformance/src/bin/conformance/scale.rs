//! Times a piece of work and ten times as much, to find costs that grow faster than the work.

use std::time::Instant;

use clift_conformance::sys::clUnloadPlatformCompiler;
use clift_conformance::{Cl, Range, check, platform};

/// Each kind of program, with what it repeats before its kernel and in it. `#` counts the repeats.
const SOURCES: [(&str, &str, &str); 15] = [
    ("arithmetic", "", "x = x * y + #.5f; y = y * #.25f - x;"),
    ("memory accesses", "", "p[i + 64 * #] = x; x = p[i + n * #] * #.5f + y;"),
    ("branches", "", "if (x > #.5f) { p[i + 64 * #] = y; x *= y; } else y += x;"),
    ("loops", "", "for (int t = 0; t < n; t++) x = x * y + #.5f; y += x;"),
    ("barriers", "", "p[i] = x; barrier(CLK_GLOBAL_MEM_FENCE); x = p[i ^ 1] * #.5f + y;"),
    ("early returns", "", "if (x == -#.5f) return; x = x * y + #.5f; p[i] = x;"),
    ("uniform bounds", "", "if (x > (n * # + 3) / 7) p[i + 64] = x; x += y;"),
    ("divergent loops", "", "for (int t = 0; t < (i & 3); t++) x = x * y + #.5f;"),
    (
        "loops with barriers",
        "",
        "for (int t = 0; t < n; t++) { p[i] = x; barrier(CLK_GLOBAL_MEM_FENCE); x += p[i ^ #]; }",
    ),
    ("uniform exits", "", "if (n == -#) return; x = x * y + #.5f; p[i] = x;"),
    ("barriers with branches", "", "if (i < 32) p[i] = x; barrier(CLK_GLOBAL_MEM_FENCE); x += p[i ^ #];"),
    ("private arrays", "", "own[(i + #) & 15] = x; x += own[(n + #) & 15];"),
    ("printf calls", "", r#"if (x == -#.5f) printf("%f %d", x, #);"#),
    ("functions", "float f#(float x, float y) { return sin(x) * #.5f + y; }", "x = f#(x, y);"),
    ("kernels", "kernel void k#(global float *p) { p[get_global_id(0)] *= #.5f; }", ""),
];
const GROUP: usize = 64;
const ITEMS: usize = 1 << 18;

#[derive(clap::Args)]
pub struct Options {
    /// The lines of the smaller programs
    #[arg(long, default_value_t = 100)]
    lines: usize,
    /// Run everything this many times, in turn, and keep the best times
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
}

fn source(before: &str, inside: &str, lines: usize) -> String {
    let [before, inside]: [String; 2] =
        [before, inside].map(|line| (0..lines).map(|number| line.replace('#', &number.to_string()) + "\n").collect());
    format!(
        "{before} kernel void k(global float *p, int n) {{
            int i = get_global_id(0);
            float x = p[i], y = i, own[16] = {{0}};
            {inside} p[i] = x + y;
        }}"
    )
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

pub fn run(options: &Options) {
    let report = |name: &str, time: &dyn Fn(usize, u32) -> f64| {
        let times = (0..options.rounds).map(|round| [time(1, round), time(10, round)]);
        let [one, ten] = times.fold([f64::INFINITY; 2], |best, new| [best[0].min(new[0]), best[1].min(new[1])]);
        println!("| {name} | {:.0} | {:.0} | {:.1} |", one * 1e3, ten * 1e3, ten / one);
    };
    println!("| Work | Once, ms | Ten times, ms | Ratio |\n|---|---|---|---|");
    let cl = Cl::new();
    let data = cl.zeroed::<f32>(10 * ITEMS.max(GROUP * options.lines));
    let kernel = cl.kernel(source("", "for (int t = 0; t < n; t++) x = sin(x) + 1;", 1));
    report("work-items", &|factor, _| seconds(|| kernel.run(factor * ITEMS, &[&data, &200])));
    for (name, before, inside) in SOURCES {
        report(name, &|factor, round| {
            // As at a program's start, neither the cache nor a running compiler process helps.
            let source = source(before, inside, factor * options.lines) + &format!("// {round}");
            // SAFETY: the platform is valid.
            check(unsafe { clUnloadPlatformCompiler(platform()) });
            seconds(|| cl.build(source, "").kernel("k").run(Range::groups(GROUP, GROUP), &[&data, &1]))
        });
    }
}
