//! Lets a cross build find the target's ICD loader. A cross compiler does not read `LIBRARY_PATH`.

fn main() {
    const VARIABLE: &str = "CLIFT_TARGET_LOADER";
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    if let Ok(folder) = std::env::var(VARIABLE) {
        println!("cargo::rustc-link-search=native={folder}");
    }
}
