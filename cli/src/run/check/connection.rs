//! Reads the records of one process.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::thread;
use std::time::Duration;

use clift_report::{Record, Report};
use clift_system::listener;
use clift_system::socket::Stream;
use clift_system::sync::Lock;

use super::tally::Tally;

/// A reader that has caught up pauses for this long. Otherwise each launch would pay for waking it. A socket holds about
/// 270 short records, which take a process longer than this to make.
pub const PAUSE: Duration = Duration::from_micros(500);
/// More bytes than a socket holds. A process that never stops sending must not keep its reader from the tally.
const MOST_AT_ONCE: u64 = 16 << 20;

pub struct Connection {
    /// It does not block once the process has been greeted.
    stream: Stream,
    /// The process that runs tests which this one belongs to.
    runner: Option<u32>,
    input: Lock<Input>,
}

#[derive(Default)]
struct Input {
    /// The start of a line whose end has not come.
    bytes: Vec<u8>,
    /// What has failed so far in launches that have not ended.
    early_reports: Vec<Report>,
    /// True from the greeting to the end of the stream.
    is_open: bool,
}

impl Connection {
    pub fn new(stream: Stream, runner: Option<u32>) -> Self {
        Self { stream, runner, input: Lock::default() }
    }

    pub fn greet(&self, greeting: &str) -> io::Result<()> {
        let mut input = self.input.lock();
        (&self.stream).write_all(greeting.as_bytes())?;
        self.stream.set_nonblocking(true)?;
        input.is_open = true;
        Ok(())
    }

    pub fn read_to_end(&self, tally: &Lock<Tally>) {
        while self.catch_up(tally) {
            thread::sleep(PAUSE);
            listener::wait_for_input(&self.stream);
        }
    }

    /// What has been sent can still be read.
    pub fn refuse_more(&self) {
        // It fails only if the other end has gone, which ends the input too.
        let _ = self.stream.shutdown(Shutdown::Read);
    }

    /// Adds all that has been sent so far to the tally, and says whether more can come. Any thread may call it.
    pub fn catch_up(&self, tally: &Lock<Tally>) -> bool {
        let mut input = self.input.lock();
        if !input.is_open {
            return false;
        }
        let mut bytes = std::mem::take(&mut input.bytes);
        // What was read before an error is kept.
        input.is_open = match (&self.stream).take(MOST_AT_ONCE).read_to_end(&mut bytes) {
            Ok(length) => length as u64 == MOST_AT_ONCE,
            Err(error) => error.kind() == ErrorKind::WouldBlock,
        };
        let mut tally = tally.lock();
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            if line.ends_with(b"\n") || !input.is_open {
                self.take_line(line, &mut input.early_reports, &mut tally);
            } else {
                input.bytes = line.to_owned();
            }
        }
        if !input.is_open {
            input.early_reports.drain(..).for_each(|report| tally.add(Record::Report(report), self.runner));
        }
        input.is_open
    }

    fn take_line(&self, line: &[u8], early_reports: &mut Vec<Report>, tally: &mut Tally) {
        match serde_json::from_slice(line) {
            Ok(Record::EarlyReport(report)) => early_reports.push(report),
            Ok(record) => {
                if let Record::Launches(ended) = &record {
                    early_reports.retain(|report| report.kernel != ended.kernel);
                }
                tally.add(record, self.runner);
            }
            Err(error) => {
                tally.note_loss(&format!("a process died as it sent one, or has another release of Clift ({error})"));
            }
        }
    }
}
