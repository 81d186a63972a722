//! Each kernel's needs against a profile's limits, for `clift build --as`.

use clift_device::Limits;

use crate::opencl::KernelNeeds;

/// Prints a line for each kernel, and says whether all of them can be launched.
pub fn report(kernels: &[KernelNeeds], limits: &Limits) -> bool {
    let mut all_fit = true;
    for kernel in kernels {
        let mut uses = vec![
            ("bytes of local memory", kernel.local_bytes, limits.local_memory),
            ("bytes of private memory", kernel.private_bytes, limits.private_memory),
            ("constant arguments", kernel.constant_arguments, limits.constant_arguments.into()),
        ];
        if kernel.required_group_size != [0; 3] {
            let items = kernel.required_group_size.into_iter().fold(1, u64::saturating_mul);
            uses.push(("work-items in a group", items, limits.groups.max_size));
            let sides = ["work-items along x", "work-items along y", "work-items along z"];
            let sides =
                (0..3).map(|axis| (sides[axis], kernel.required_group_size[axis], limits.work_item_sizes[axis]));
            uses.extend(sides.filter(|&(_, needed, most)| needed > most));
        }
        let parts: Vec<_> = uses.iter().map(|(what, needed, most)| format!("{needed} of {most} {what}")).collect();
        println!("{}: {}", kernel.name, parts.join(", "));
        for (what, needed, most) in uses.into_iter().filter(|&(_, needed, most)| needed > most) {
            eprintln!("error: `{}` needs {needed} {what}, and the profile allows {most}", kernel.name);
            all_fit = false;
        }
    }
    all_fit
}
