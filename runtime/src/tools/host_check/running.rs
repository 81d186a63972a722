//! The commands that are running, so that no check blames a change on the wrong party.

use std::ops::Range;

use super::clock::Serial;
use super::touch::{Storage, Touch};
use crate::storage::overlap;

#[derive(Default)]
pub struct Running(Vec<Claim>);

/// What one command may do while it runs.
pub struct Claim {
    pub serial: Serial,
    written: Vec<Range<usize>>,
    /// The bytes that are compared before and after it.
    pub compared: Vec<Range<usize>>,
    /// It is the host's code, or a kernel that has a pointer to the host's memory.
    writes_anywhere: bool,
    /// A kernel can follow a pointer into any SVM allocation.
    is_kernel: bool,
    /// It has run beside a command that clashes with it, so its comparisons mean nothing.
    is_spoiled: bool,
}

impl Claim {
    pub fn new(serial: Serial, touches: &[Touch], is_kernel: bool, is_hosts_code: bool) -> Self {
        let mut written = Vec::new();
        for touch in touches {
            if touch.may_write {
                written.push(touch.region.span());
            }
            // A map fills the host's side. After a write, that side may hold new bytes which the device now has too.
            if touch.map_flags().is_some() || touch.may_write && !touch.is_bound() {
                written.push(touch.host_region.span());
            }
        }
        let has_host_pointer = touches.iter().any(|touch| touch.storage == Storage::Host && touch.is_bound());
        let writes_anywhere = is_hosts_code || has_host_pointer;
        Self { serial, written, compared: Vec::new(), writes_anywhere, is_kernel, is_spoiled: false }
    }

    fn writes_any_of(&self, addresses: &Range<usize>) -> bool {
        self.written.iter().any(|written| overlap(written, addresses))
    }

    fn clashes_with(&self, other: &Claim) -> bool {
        let disturbs = |one: &Claim, other: &Claim| other.compared.iter().any(|compared| one.writes_any_of(compared));
        disturbs(self, other) || disturbs(other, self)
    }
}

impl Running {
    /// Whether a command had better wait for one that is running.
    pub fn should_delay(&self, claim: &Claim) -> bool {
        self.0.iter().any(|other| !other.is_spoiled && other.clashes_with(claim))
    }

    pub fn add(&mut self, mut claim: Claim) {
        for other in &mut self.0 {
            if other.clashes_with(&claim) {
                other.is_spoiled = true;
                claim.is_spoiled = true;
            }
        }
        self.0.push(claim);
    }

    /// Says whether the command's comparisons show its own changes alone.
    pub fn remove(&mut self, serial: Serial) -> bool {
        self.0.extract_if(.., |claim| claim.serial == serial).all(|claim| !claim.is_spoiled)
    }

    pub fn may_write(&self, addresses: &Range<usize>) -> bool {
        self.0.iter().any(|claim| claim.writes_anywhere || claim.writes_any_of(addresses))
    }

    pub fn has_kernel(&self) -> bool {
        self.0.iter().any(|claim| claim.is_kernel)
    }
}
