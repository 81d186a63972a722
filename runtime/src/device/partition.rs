//! Sub-devices. Each has its own threads, confined to its own CPUs.

use std::collections::BTreeMap;
use std::sync::Arc;

use clift_device::CoreFeature;
use clift_system::cpu;
use opencl_sys::*;

use super::{Device, Origin};
use crate::{Result, ensure, error};

#[derive(Clone, Debug)]
pub enum Partition {
    /// As many sub-devices of this size as fit.
    Equally(usize),
    Counts(Vec<usize>),
    /// One sub-device of the compute units with these indices.
    Names(Vec<usize>),
    /// One sub-device for each instance of a domain. With none named, the widest that divides the device.
    Affinity(Option<Domain>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Numa,
    Cache(u64),
}

impl Device {
    /// The domains that divide this device, widest first.
    pub fn affinity_domains(&self) -> Vec<Domain> {
        let all = [Domain::Numa, Domain::Cache(4), Domain::Cache(3), Domain::Cache(2), Domain::Cache(1)];
        all.into_iter().filter(|&domain| self.max_sub_devices() > 0 && self.cpus_by_domain(domain).len() > 1).collect()
    }

    pub fn max_sub_devices(&self) -> usize {
        let is_divisible = self.compute_units() > 1 && self.description.features.has(CoreFeature::SubDevices);
        if is_divisible { self.compute_units() } else { 0 }
    }

    pub fn split(self: &Arc<Self>, mut partition: Partition) -> Result<Vec<Arc<Device>>> {
        let units = self.compute_units();
        let cpus = &self.cpus()[..units];
        ensure!(units > 1, CL_INVALID_VALUE, "a device of one compute unit cannot be partitioned");
        ensure!(self.max_sub_devices() > 0, CL_INVALID_VALUE, "the device cannot be partitioned");
        let check_counts = |counts: &[usize]| {
            let total = counts.iter().fold(0usize, |total, &count| total.saturating_add(count));
            let fit = (1..=units).contains(&total) && !counts.contains(&0);
            ensure!(fit, CL_INVALID_DEVICE_PARTITION_COUNT, "properties must ask for 1 to {units} compute units");
            Ok(())
        };
        let parts: Vec<Vec<usize>> = match &mut partition {
            &mut Partition::Equally(size) => {
                ensure!(size > 0, CL_INVALID_VALUE, "properties ask for sub-devices of no compute units");
                check_counts(&[size])?;
                ensure!(
                    size < units,
                    CL_DEVICE_PARTITION_FAILED,
                    "parts of {size} compute units leave the device whole"
                );
                cpus.chunks_exact(size).map(Vec::from).collect()
            }
            Partition::Counts(counts) => {
                check_counts(counts)?;
                let mut rest = cpus.iter().copied();
                counts.iter().map(|&count| rest.by_ref().take(count).collect()).collect()
            }
            Partition::Names(names) => {
                let sound = |(index, name): (usize, &usize)| *name < units && !names[..index].contains(name);
                let all_sound = !names.is_empty() && names.iter().enumerate().all(sound);
                ensure!(all_sound, CL_INVALID_PARTITION_NAME_EXT, "properties must name distinct units below {units}");
                vec![names.iter().map(|&name| cpus[name]).collect()]
            }
            Partition::Affinity(wanted) => {
                let domain = self.affinity_domains().into_iter().find(|&found| wanted.is_none_or(|it| it == found));
                let domain =
                    domain.ok_or_else(|| error!(CL_INVALID_VALUE, "that domain does not divide the device"))?;
                *wanted = Some(domain);
                self.cpus_by_domain(domain)
            }
        };
        let sub_device = |cpus| {
            Device::new(
                self.description.clone(),
                Some(Origin { parent: self.clone(), partition: partition.clone(), cpus }),
            )
        };
        Ok(parts.into_iter().map(sub_device).collect())
    }

    fn cpus_by_domain(&self, domain: Domain) -> Vec<Vec<usize>> {
        let mut instances = BTreeMap::<_, Vec<_>>::new();
        for &cpu in &self.cpus()[..self.compute_units()] {
            let instance = match domain {
                Domain::Numa => cpu::numa_node(cpu),
                Domain::Cache(level) => cpu::cache_sharers(cpu, level),
            };
            instances.entry(instance).or_default().push(cpu);
        }
        instances.into_values().collect()
    }
}
