//! The client of Clift's compiler process.
