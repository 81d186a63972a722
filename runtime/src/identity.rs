//! The name by which the host knows an object, and the callbacks that tell it of the object's end.

use std::sync::OnceLock;

use clift_system::sync::Lock;

/// The name by which the host knows an object. It is given on first need, and retired when the object dies.
#[derive(Default)]
pub struct Identity(OnceLock<Name>);

struct Name {
    token: usize,
    retire: fn(usize),
}

impl Identity {
    pub fn token(&self, assign: impl FnOnce() -> usize, retire: fn(usize)) -> usize {
        self.0.get_or_init(|| Name { token: assign(), retire }).token
    }
}

impl Drop for Name {
    fn drop(&mut self) {
        (self.retire)(self.token);
    }
}

/// Callbacks that run when this is dropped, the newest first.
#[derive(Default)]
pub struct Destructors(Lock<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(callback));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let callbacks = std::mem::take(&mut *self.0.lock());
        callbacks.into_iter().rev().for_each(|callback| callback());
    }
}
