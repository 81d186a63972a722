//! Tells each process that runs tests, such as a worker of pytest-xdist, which reports fall to its current test.
//!
//! Such a process connects to a socket of its own kind. From then on its reports, and those of its descendants, wait until
//! it claims them. A claim and its answer are a line of JSON each.

use std::io::{self, BufRead, BufReader, Write};
use std::sync::Arc;
use std::{mem, thread};

use clift_report::suppression::Rule;
use clift_report::{Style, SuppressedBy};
use clift_system::listener;
use clift_system::socket::Stream;
use serde::{Deserialize, Serialize};

use super::connection::PAUSE;
use super::server::{Server, ServerState};

/// The names of two abstract sockets.
#[derive(Serialize)]
pub struct Sockets {
    /// The test runner gives one of its threads this name, so that its descendants find the run.
    for_drivers: String,
    for_runners: String,
}

#[derive(Deserialize)]
struct Claim {
    /// Absent for what happened between tests.
    test: Option<String>,
    /// What the test's markers expect or allow, each as `KIND[:KERNEL]`.
    allowed: Vec<String>,
}

#[derive(Default, Serialize)]
struct Answer {
    /// The text of each report that fails the test.
    failures: Vec<String>,
    /// Those of `allowed` that matched a report.
    matched: Vec<String>,
    /// Why some of `allowed` cannot be understood.
    mistakes: Vec<String>,
}

pub fn listen(server: &Server) -> io::Result<Sockets> {
    let sockets = Sockets { for_drivers: server.name().into(), for_runners: format!("{}:runners", server.name()) };
    let listener = listener::listen_in_abstract(&sockets.for_runners)?;
    let state = server.state().clone();
    thread::Builder::new().name("runners".into()).spawn(move || {
        for stream in listener.incoming() {
            let Ok(stream) = stream.inspect_err(|_| thread::sleep(PAUSE)) else { continue };
            let Some(peer) = listener::peer(&stream).filter(|peer| peer.is_trusted) else { continue };
            let state = state.clone();
            // After any error the stream is closed, which fails the runner's test.
            let _ = thread::Builder::new().name("runner".into()).spawn(move || serve(&state, &stream, peer.process));
        }
    })?;
    Ok(sockets)
}

fn serve(state: &Arc<ServerState>, mut stream: &Stream, runner: u32) -> io::Result<()> {
    for line in BufReader::new(stream).lines() {
        let answer = answer(state, runner, serde_json::from_str(&line?)?);
        stream.write_all((serde_json::to_string(&answer)? + "\n").as_bytes())?;
    }
    Ok(())
}

/// A process's first claim makes it a runner.
fn answer(state: &ServerState, runner: u32, claim: Claim) -> Answer {
    let mut answer = Answer::default();
    let mut rules = Vec::new();
    for text in &claim.allowed {
        match text.parse::<Rule>() {
            Ok(rule) => rules.push((text, rule)),
            Err(cause) => answer.mistakes.push(cause),
        }
    }
    state.catch_up();
    let mut tally = state.tally.lock();
    for mut report in mem::take(tally.unclaimed.entry(runner).or_default()).into_reports() {
        for (text, rule) in &rules {
            if rule.covers(&report) {
                answer.matched.push((*text).clone());
                report.suppressed = Some(SuppressedBy::Marker);
            }
        }
        if report.suppressed.is_none() {
            answer.failures.push(format!("{}\n  count: {}", report.text(Style::Carets), report.count));
        }
        report.tests.extend(claim.test.clone());
        tally.file(report);
    }
    answer
}
