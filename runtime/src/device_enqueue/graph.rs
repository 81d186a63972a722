//! The commands and events under one launch from the host. A command is complete once it has run and its children are complete.

use std::collections::HashMap;

use clift_device::Limits;
use clift_system::clock;
use opencl_sys::{CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, cl_int};

/// What a kernel has for an event. It is never zero, and never used again.
pub type Id = u64;

/// What a waiting command counts for against the queue's size, besides its block. It is an estimate of the
/// driver's own record of the command.
const COMMAND_BYTES: usize = 256;

pub enum Refusal {
    WaitList,
    QueueFull,
    NoEvent,
}

pub struct Graph<T> {
    nodes: HashMap<Id, GraphNode>,
    /// The work of the commands that have not been taken, and what it counts for.
    waiting: HashMap<Id, (Option<T>, usize)>,
    ready: Vec<Id>,
    last: Id,
    bytes: usize,
    /// Nodes that kernels hold references to.
    events: u32,
    pending: usize,
    status: cl_int,
    most_bytes: usize,
    most_events: u32,
}

#[derive(Default)]
struct GraphNode {
    is_user: bool,
    references: u64,
    /// Events in the wait list that have not ended.
    blockers: usize,
    /// Children that are not complete, and one for the node itself. It has ended at zero.
    open: usize,
    status: cl_int,
    parent: Option<Id>,
    followers: Vec<Id>,
    began: u64,
    /// The time from `began` to the end of the command's own work.
    own_duration: u64,
    /// The time from `began` to the command's completion.
    total_duration: u64,
    /// Where kernels want the two durations.
    captures: Vec<u64>,
}

impl<T> Graph<T> {
    pub fn new(limits: &Limits) -> Self {
        Self {
            nodes: HashMap::new(),
            waiting: HashMap::new(),
            ready: Vec::new(),
            last: 0,
            bytes: 0,
            events: 0,
            pending: 0,
            status: CL_COMPLETE,
            most_bytes: limits.device_queue_bytes as usize,
            most_events: limits.device_events,
        }
    }

    /// The commands that are not complete.
    pub fn pending(&self) -> usize {
        self.pending
    }

    /// Negative if a command has failed.
    pub fn status(&self) -> cl_int {
        self.status
    }

    /// A node that a kernel may name.
    fn event(&mut self, id: Id) -> Option<&mut GraphNode> {
        self.nodes.get_mut(&id).filter(|node| node.references > 0)
    }

    fn insert(&mut self, node: GraphNode) -> Result<Id, Refusal> {
        if node.references > 0 {
            self.events = Some(self.events + 1).filter(|&count| count <= self.most_events).ok_or(Refusal::NoEvent)?;
        }
        self.last += 1;
        self.nodes.insert(self.last, GraphNode { open: 1, ..node });
        Ok(self.last)
    }

    /// Adds a command whose block has `size` bytes. Without work, it is a marker.
    pub fn add(
        &mut self,
        parent: Option<Id>,
        work: Option<T>,
        size: usize,
        waits: &[Id],
        wants_event: bool,
    ) -> Result<Id, Refusal> {
        if waits.iter().any(|&earlier| self.event(earlier).is_none()) {
            return Err(Refusal::WaitList);
        }
        let size = size + COMMAND_BYTES;
        if self.bytes + size > self.most_bytes {
            return Err(Refusal::QueueFull);
        }
        let id =
            self.insert(GraphNode { references: wants_event.into(), blockers: 1, parent, ..GraphNode::default() })?;
        self.waiting.insert(id, (work, size));
        self.bytes += size;
        self.pending += 1;
        if let Some(parent) = parent {
            self.node(parent).open += 1;
        }
        let mut status = CL_COMPLETE;
        for &earlier in waits {
            let earlier = self.node(earlier);
            if earlier.open == 0 {
                status = status.min(earlier.status);
            } else {
                earlier.followers.push(id);
                self.node(id).blockers += 1;
            }
        }
        self.unblock(id, status);
        Ok(id)
    }

    /// A node stays for as long as it has not ended or is referred to.
    fn node(&mut self, id: Id) -> &mut GraphNode {
        self.nodes.entry(id).or_default()
    }

    fn unblock(&mut self, id: Id, status: cl_int) {
        let node = self.node(id);
        if status < 0 {
            node.status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        }
        node.blockers -= 1;
        if node.blockers == 0 {
            self.ready.push(id);
        }
    }

    /// The commands to run now, each to be followed by `finish`. One whose wait list has failed loses its work.
    pub fn take_ready(&mut self) -> Vec<(Id, Option<T>)> {
        let ready = std::mem::take(&mut self.ready);
        let take = |id| {
            let (work, size) = self.waiting.remove(&id)?;
            self.bytes -= size;
            Some((id, work.filter(|_| self.node(id).status == CL_COMPLETE)))
        };
        ready.into_iter().filter_map(take).collect()
    }

    /// Notes the end of a command's own work.
    pub fn finish(&mut self, id: Id, began: u64) {
        let node = self.node(id);
        node.began = began;
        node.own_duration = clock::now() - began;
        let mut next = Some((id, CL_COMPLETE));
        while let Some((id, status)) = next {
            let node = self.node(id);
            node.status = node.status.min(status);
            node.open -= 1;
            if node.open > 0 {
                return;
            }
            node.total_duration = clock::now() - node.began;
            let parent = node.parent;
            let status = node.status;
            self.pending -= 1;
            self.status = self.status.min(status);
            self.announce_end(id);
            next = parent.map(|parent| (parent, status));
        }
    }

    fn announce_end(&mut self, id: Id) {
        let node = self.node(id);
        node.write_captures();
        let followers = std::mem::take(&mut node.followers);
        let status = node.status;
        if node.references == 0 {
            self.nodes.remove(&id);
        }
        followers.into_iter().for_each(|follower| self.unblock(follower, status));
    }

    pub fn new_user_event(&mut self) -> Option<Id> {
        self.insert(GraphNode { is_user: true, references: 1, ..GraphNode::default() }).ok()
    }

    pub fn set_user_status(&mut self, id: Id, status: cl_int) {
        if let Some(node) = self.event(id).filter(|node| node.is_user && node.open > 0 && status <= CL_COMPLETE) {
            node.open = 0;
            node.status = status;
            self.announce_end(id);
        }
    }

    /// Adds to an event's references, and says whether it was valid.
    pub fn count(&mut self, id: Id, change: i64) -> bool {
        let Some(node) = self.event(id) else { return false };
        node.references = node.references.saturating_add_signed(change);
        if node.references == 0 {
            if node.open == 0 || node.is_user {
                self.nodes.remove(&id);
            }
            self.events -= 1;
        }
        true
    }

    /// # Safety
    /// Two words at `address` may be written for as long as the graph lives.
    pub unsafe fn capture(&mut self, id: Id, address: u64) {
        if let Some(node) = self.event(id) {
            node.captures.push(address);
            if node.open == 0 {
                node.write_captures();
            }
        }
    }
}

impl GraphNode {
    fn write_captures(&mut self) {
        for address in self.captures.drain(..) {
            // SAFETY: the caller of `capture` vouched for the address.
            unsafe { (address as *mut [u64; 2]).write_unaligned([self.own_duration, self.total_duration]) };
        }
    }
}
