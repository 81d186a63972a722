//! Rust as a host, through the `opencl3` crate, which opens the loader for itself.

use std::hint::black_box;
use std::ptr::null_mut;
use std::thread;

use clift_conformance::sys::{CL_INVALID_VALUE, CL_OUT_OF_RESOURCES};
use clift_conformance::{Child, platform};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_CPU, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::Buffer;
use opencl3::program::Program;

fn device() -> Device {
    // This chooses the driver.
    platform();
    Device::new(get_all_devices(CL_DEVICE_TYPE_CPU).unwrap()[0])
}

#[test]
fn every_property_that_it_knows_is_given_or_refused() {
    let device = device();
    macro_rules! refusals {
        ($($getter:ident)*) => { [$((stringify!($getter), device.$getter().err().map(|error| error.0))),*] };
    }
    let given = refusals! {
        dev_type vendor_id max_compute_units max_work_item_dimensions max_work_group_size max_work_item_sizes
        max_preferred_vector_width_char max_preferred_vector_width_short max_preferred_vector_width_int
        max_preferred_vector_width_long max_preferred_vector_width_float max_preferred_vector_width_double
        max_clock_frequency address_bits max_read_image_args max_write_image_args max_mem_alloc_size image2d_max_width
        image2d_max_height image3d_max_width image3d_max_height image3d_max_depth image_support max_parameter_size
        max_device_samples mem_base_addr_align min_data_type_align_size single_fp_config global_mem_cache_type
        global_mem_cacheline_size global_mem_cache_size global_mem_size max_constant_buffer_size max_constant_args
        local_mem_type local_mem_size error_correction_support profiling_timer_resolution endian_little available
        compiler_available execution_capabilities queue_on_host_properties name vendor driver_version profile version
        extensions platform double_fp_config half_fp_config preferred_vector_width_half host_unified_memory
        native_vector_width_char native_vector_width_short native_vector_width_int native_vector_width_long
        native_vector_width_float native_vector_width_double native_vector_width_half opencl_c_version linker_available
        built_in_kernels image_max_buffer_size image_max_array_size parent_device partition_max_sub_devices
        partition_properties partition_affinity_domain partition_type reference_count preferred_interop_user_sync
        printf_buffer_size image_pitch_alignment image_base_address_alignment max_read_write_image_args
        max_global_variable_size queue_on_device_properties queue_on_device_preferred_size queue_on_device_max_size
        max_on_device_queues max_on_device_events svm_capabilities global_variable_preferred_total_size max_pipe_args
        pipe_max_active_reservations pipe_max_packet_size preferred_platform_atomic_alignment
        preferred_global_atomic_alignment preferred_local_atomic_alignment il_version max_num_sub_groups
        sub_group_independent_forward_progress numeric_version extensions_with_version ils_with_version
        built_in_kernels_with_version atomic_memory_capabilities atomic_fence_capabilities
        non_uniform_work_group_support opencl_c_all_versions preferred_work_group_size_multiple
        work_group_collective_functions_support generic_address_space_support uuid_khr driver_uuid_khr luid_valid_khr
        luid_khr node_mask_khr opencl_c_features device_enqueue_capabilities pipe_support
        latest_conformance_version_passed integer_dot_product_capabilities_khr device_semaphore_types_khr
        device_command_buffer_capabilities_khr device_command_buffer_required_queue_properties_khr
        device_external_memory_import_handle_types_khr
    };
    given.iter().for_each(|(name, error)| assert_eq!(*error, None, "{name}"));
    let of_other_extensions = refusals! {
        device_semaphore_import_handle_types_khr
        device_semaphore_export_handle_types_khr compute_capability_major_nv compute_capability_minor_nv
        registers_per_block_nv wrap_size_nv gpu_overlap_nv compute_kernel_exec_timeout_nv integrated_memory_nv
        pci_bus_id_nv pci_slot_id_nv profiling_timer_offset_amd topology_amd pci_bus_id_amd pcibusinfokhr_intel
        pci_bus_id_intel board_name_amd global_free_memory_amd simd_per_compute_unit_amd simd_width_amd
        simd_instruction_width_amd wavefront_width_amd global_mem_channels_amd global_mem_channel_banks_amd
        global_mem_channel_bank_width_amd local_mem_size_per_compute_unit_amd local_mem_banks_amd
        thread_trace_supported_amd gfxip_major_amd gfxip_minor_amd available_async_queues_amd
        preferred_work_group_size_amd max_work_group_size_amd preferred_constant_buffer_size_amd pcie_id_amd
        device_ip_version_intel device_id_intel device_num_slices_intel device_num_sub_slices_per_slice_intel
        device_num_eus_per_sub_slice_intel device_num_threads_per_eu_intel
    };
    of_other_extensions.iter().for_each(|(name, error)| assert_eq!(*error, Some(CL_INVALID_VALUE), "{name}"));
}

/// The numbers that a kernel writes from this index on, or the status if it fails.
fn put(at: i64) -> Result<Vec<i32>, i32> {
    let source = "kernel void put(global int *p, long at) { p[at + get_global_id(0)] = get_global_id(0); }";
    let context = Context::from_device(&device()).unwrap();
    let queue = CommandQueue::create_default_with_properties(&context, 0, 0).unwrap();
    let kernel = Kernel::create(&Program::create_and_build_from_source(&context, source, "").unwrap(), "put").unwrap();
    let mut numbers = vec![0; 10_000];
    // SAFETY: the arguments have the kernel's types, and the read is over when it returns.
    unsafe {
        let buffer = Buffer::<i32>::create(&context, 0, numbers.len(), null_mut()).unwrap();
        let mut launch = ExecuteKernel::new(&kernel);
        let event = launch.set_arg(&buffer).set_arg(&at).set_global_work_size(numbers.len()).enqueue_nd_range(&queue);
        let event = event.unwrap();
        event.wait().map_err(|_| event.command_execution_status().unwrap().0)?;
        queue.enqueue_read_buffer(&buffer, 1, 0, &mut numbers, &[]).unwrap();
    }
    Ok(numbers)
}

fn descend(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(descend(depth + 1)) }
}

#[test]
fn threads_run_kernels_and_rust_still_reports_its_own_stack_overflow() {
    let outcome = Child::new().run(|| {
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| assert_eq!(put(0), Ok((0..10_000).collect())))));
        assert_eq!(put(1 << 50), Err(CL_OUT_OF_RESOURCES));
        descend(0);
    });
    assert!(outcome.stderr.contains("has overflowed its stack"), "{outcome:?}");
}
