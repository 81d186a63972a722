//! Places in a program's source, as the compiler knows them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The line itself. It is empty if the program came from a binary that was built without checks.
    pub text: String,
}
