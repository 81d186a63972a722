//! Tests of the driver through the ICD loader. They share one program, since linking is slow: add a module per topic.

mod builtins;
mod bench;
mod command;
mod launch;
mod random;
mod traps;
