//! Which entry point serves each call: the library's exports, the loader's table, and the functions found by name.

mod by_name;
mod exports;
mod queries;
mod table;
#[cfg(test)]
mod tests;
