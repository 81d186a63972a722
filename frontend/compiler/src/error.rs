//! Why a job failed.

use clift_frontend::place::given_name;

use crate::llvm::Value;

/// The text that the build log will have.
#[derive(Debug)]
pub struct CompileError(String);

pub type Result<T> = std::result::Result<T, CompileError>;

impl CompileError {
    pub fn new(reason: impl std::fmt::Display) -> Self {
        Self(format!("error: {reason}\n"))
    }

    /// For a failure whose reasons clang has put in the log already.
    pub fn already_logged() -> Self {
        Self(String::new())
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Blames the source line of an instruction. One that the compiler made may have none, and then takes that of the
    /// next in its function.
    pub fn at(self, instruction: Value) -> Self {
        let function = instruction.block().function();
        let mut following = function.instructions().skip_while(|&other| other != instruction);
        match following.find(|other| other.line() != 0) {
            Some(located) => self.at_line_of(located),
            None => self.in_function(function),
        }
    }

    /// Blames the first line of a function that has code, if the program has lines.
    pub fn in_function(self, function: Value) -> Self {
        match function.instructions().find(|instruction| instruction.line() != 0) {
            Some(located) => self.at_line_of(located),
            None => self,
        }
    }

    fn at_line_of(self, instruction: Value) -> Self {
        let file = String::from_utf8_lossy(instruction.file());
        let file = given_name(&file);
        Self(format!("{file}:{}:{}: {}", instruction.line(), instruction.column(), self.0))
    }
}
