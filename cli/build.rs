fn main() {
    clift_toolchain::link_for_packages();
}
