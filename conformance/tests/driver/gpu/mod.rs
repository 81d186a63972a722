//! The device under a profile, standing in for a GPU.

use clift_conformance::{Cl, in_child};

fn on_gpu(test: impl FnOnce(Cl)) {
    in_child(&[("CLIFT_PROFILE", "gpu")], || test(Cl::new()));
}

mod arithmetic;
mod denormals;
mod junk;
mod memory;
mod order;
mod profiles;
mod svm;
mod work_items;
