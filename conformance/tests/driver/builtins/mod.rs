//! The builtin library, apart from math and images.

mod atomics;
mod collectives;
mod conversions;
mod floating;
mod integer;
mod memory;
mod overloads;
mod printf;
mod scalars;
