//! Tests of the driver through the ICD loader. They share one program, since linking is slow: add a module per topic.

mod bench;
mod builtins;
mod check;
mod command;
mod cts_runner;
mod explain;
#[macro_use]
mod host;
mod il;
mod images;
mod lanes;
mod launch;
mod math;
mod opencv;
mod random;
mod source;
mod traps;
