//! A place in a memory object or an allocation for what a tool keeps of it, such as checking mode's shadow.

use std::any::Any;
use std::sync::OnceLock;

#[derive(Default)]
pub struct ToolState(OnceLock<Box<dyn Any + Send + Sync>>);

impl ToolState {
    pub fn get<T: Any + Default + Send + Sync>(&self) -> &T {
        let state = self.0.get_or_init(|| Box::new(T::default()));
        state.downcast_ref().expect("only one tool keeps state in memory")
    }
}
