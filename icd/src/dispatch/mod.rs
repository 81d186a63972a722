//! Which entry point serves each call: the library's exports, the loader's table, and the functions found by name.

mod by_name;
mod exports;
mod queries;
mod table;
mod test_runner;
#[cfg(test)]
mod tests;
