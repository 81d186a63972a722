//! Tests through the ICD loader, and benchmarks.
