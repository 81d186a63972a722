//! Tests of the driver through the ICD loader. They share one program, since linking is slow: add a module per topic.

mod alignment;
mod back_ends;
mod bench;
mod builtins;
mod check;
mod clients;
mod command;
mod coverage;
mod debugger;
mod explain;
mod runner;
mod tailoring;
#[macro_use]
mod host;

mod gpu;
mod host_check;
mod hot;
mod idioms;
mod il;
mod images;
mod lanes;
mod large_terms;
mod launch;
mod layers;
mod math;
mod opencl3;
mod random;
mod replay;
mod reports;
mod sharing;
mod source;
mod sources;
mod traps;
mod unrolling;
mod waiting;
