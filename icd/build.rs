fn main() {
    // Our threads and signal handler outlive any `dlclose`, so the code must too.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
}
