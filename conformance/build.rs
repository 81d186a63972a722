//! Lets a cross build find the target's ICD loader and MPFR. A cross compiler does not read `LIBRARY_PATH`.

fn main() {
    const VARIABLE: &str = "CLIFT_TARGET_LIBRARIES";
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    if let Ok(folder) = std::env::var(VARIABLE) {
        println!("cargo::rustc-link-search=native={folder}");
        // What those libraries need in turn is there only when the tests run.
        println!("cargo::rustc-link-arg=-Wl,--allow-shlib-undefined");
    }
}
