fn main() {
    // Our threads and signal handler outlive any `dlclose`, so the code must too.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // A host that brings a JIT compiler defines the symbols of the debuggers' interface too, and ours must stay ours.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
    clift_toolchain::link_for_packages();
}
