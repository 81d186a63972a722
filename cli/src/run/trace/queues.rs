//! Draws a track for each command queue, with an arrow to each command from the call that enqueued it and from each event
//! in its wait list.
//!
//! The driver's log names a command by its queue's address and its position there. Addresses are used again, so a name
//! means the command that last got it. Times are in microseconds.

use std::collections::HashMap;
use std::io;

use serde_json::{Value, json};

/// A track poses as a thread. No real thread has a number this large.
const FIRST_TRACK: u64 = 1 << 30;
/// The queue of user events.
const NO_QUEUE: u64 = 0;
/// The length of the slice of a command that takes no time. An arrow needs a slice to end in.
const MOMENT: f64 = 0.01;

type Draw<'a> = dyn FnMut(&Value) -> io::Result<()> + 'a;

/// A moment on a thread or a track.
#[derive(Clone, Copy)]
struct Point {
    process: u64,
    thread: u64,
    time: f64,
}

struct Queue {
    name: String,
    /// Commands that run at the same time cannot share a track. Each has its number, and the end of its last slice.
    tracks: Vec<(u64, f64)>,
}

struct Command {
    /// An index into the queues.
    queue: usize,
    enqueued: Point,
    /// Indices of earlier commands.
    wait_list: Vec<usize>,
    /// The API call that enqueued it.
    function: Option<String>,
    /// The kernel, or the kind of copy.
    name: Option<String>,
    /// The details of its run, as the text of a JSON object, which takes far less memory than the object.
    details: Option<String>,
    /// Its start and length, once it has run or ended.
    slice: Option<(f64, f64)>,
    status: Option<i64>,
}

#[derive(Default)]
pub struct Queues {
    queues: Vec<Queue>,
    commands: Vec<Command>,
    /// The index of the queue at each address of each process.
    queue_at: HashMap<[u64; 2], usize>,
    /// The index of the command for each process, queue and position.
    named: HashMap<[u64; 3], usize>,
    /// The commands that each thread has enqueued in a call that has not returned.
    in_call: HashMap<[u64; 2], Vec<usize>>,
    /// How many queues each process has used.
    counts: HashMap<u64, u64>,
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

impl Queues {
    /// Takes the log's events in their order.
    pub fn note(&mut self, event: &Value) {
        let [time, length] = ["ts", "dur"].map(|key| event[key].as_f64().unwrap_or_default());
        let at = Point { process: number(&event["pid"]), thread: number(&event["tid"]), time };
        let (category, name, details) = (event["cat"].as_str(), event["name"].as_str(), &event["args"]);
        match (category, self.find(at.process, &details["command"])) {
            (Some("enqueue"), _) => self.add(at, details),
            (Some("api"), _) => {
                // A callback's calls lie within the call that enqueued, and must not take its commands.
                let waiting = self.in_call.entry([at.process, at.thread]).or_default();
                while let Some(index) = waiting.pop_if(|index| self.commands[*index].enqueued.time >= time) {
                    self.commands[index].function = name.map(str::to_owned);
                }
            }
            (Some("end"), Some(index)) => {
                self.commands[index].status = details["status"].as_i64();
                self.commands[index].slice.get_or_insert((time, MOMENT));
            }
            (_, Some(index)) => {
                let command = &mut self.commands[index];
                command.name = name.filter(|_| category != Some("other")).map(str::to_owned);
                command.details = Some(details.to_string());
                command.slice = Some((time, length.max(MOMENT)));
            }
            (_, None) => {}
        }
    }

    fn find(&self, process: u64, name: &Value) -> Option<usize> {
        self.named.get(&[process, name[0].as_u64()?, name[1].as_u64()?]).copied()
    }

    fn add(&mut self, at: Point, details: &Value) {
        let [address, position] = [0, 1].map(|index| number(&details["command"][index]));
        let queue = match self.queue_at.get(&[at.process, address]) {
            Some(&known) if position != 1 => known,
            _ => self.add_queue(at.process, address, details["in_order"] == true),
        };
        let wait_list = details["wait_list"].as_array().into_iter().flatten();
        let wait_list = wait_list.filter_map(|name| self.find(at.process, name)).collect();
        let index = self.commands.len();
        self.named.insert([at.process, address, position], index);
        self.in_call.entry([at.process, at.thread]).or_default().push(index);
        let (function, name, details) = (None, None, None);
        self.commands.push(Command {
            queue,
            enqueued: at,
            wait_list,
            function,
            name,
            details,
            slice: None,
            status: None,
        });
    }

    fn add_queue(&mut self, process: u64, address: u64, is_in_order: bool) -> usize {
        let name = if address == NO_QUEUE {
            "user events".into()
        } else {
            let count = self.counts.entry(process).or_default();
            *count += 1;
            format!("queue {count}{}", if is_in_order { "" } else { " (out of order)" })
        };
        self.queue_at.insert([process, address], self.queues.len());
        self.queues.push(Queue { name, tracks: Vec::new() });
        self.queues.len() - 1
    }

    pub fn draw(mut self, draw: &mut Draw) -> io::Result<()> {
        let middles = self.draw_slices(draw)?;
        let mut arrows = 0;
        for (command, &to) in self.commands.iter().zip(&middles) {
            // A command that never ended is drawn where it was enqueued, which may be before what it waits for.
            let waits = command.wait_list.iter().map(|&earlier| ("wait", middles[earlier]));
            for (name, from) in waits.chain([("enqueue", command.enqueued)]).filter(|(_, from)| from.time <= to.time) {
                arrows += 1;
                for (phase, Point { process, thread, time }) in [("s", from), ("f", to)] {
                    draw(&json!({
                        "ph": phase, "bp": "e", "cat": name, "name": name, "id": arrows,
                        "pid": process, "tid": thread, "ts": time,
                    }))?;
                }
            }
        }
        Ok(())
    }

    /// Gives the middle of each command's slice.
    fn draw_slices(&mut self, draw: &mut Draw) -> io::Result<Vec<Point>> {
        let slice_of = |command: &Command| command.slice.unwrap_or((command.enqueued.time, MOMENT));
        let mut by_start: Vec<_> = self.commands.iter().enumerate().collect();
        by_start.sort_by(|a, b| slice_of(a.1).0.total_cmp(&slice_of(b.1).0));
        let mut middles: Vec<_> = self.commands.iter().map(|command| command.enqueued).collect();
        let mut next_track = FIRST_TRACK;
        for (index, command) in by_start {
            let (process, (start, length)) = (command.enqueued.process, slice_of(command));
            let Queue { name, tracks } = &mut self.queues[command.queue];
            let free = tracks.iter().position(|&(_, end)| end <= start).unwrap_or(tracks.len());
            if free == tracks.len() {
                let details = json!({ "name": name });
                draw(&json!({ "ph": "M", "name": "thread_name", "pid": process, "tid": next_track, "args": details }))?;
                tracks.push((next_track, start));
                next_track += 1;
            }
            tracks[free].1 = start + length;
            middles[index] = Point { process, thread: tracks[free].0, time: start + length / 2.0 };

            let mut details: Value = serde_json::from_str(command.details.as_deref().unwrap_or("{}"))?;
            details["call"] = command.function.as_deref().into();
            details["status"] = command.status.map_or("never ended".into(), Value::from);
            let name = command.name.as_deref().or(command.function.as_deref()).unwrap_or("command");
            draw(&json!({
                "ph": "X", "cat": "queue", "name": name, "args": details,
                "pid": process, "tid": tracks[free].0, "ts": start, "dur": length,
            }))?;
        }
        Ok(middles)
    }
}
