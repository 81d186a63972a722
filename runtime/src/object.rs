//! What all OpenCL objects have in common.

use std::any::Any;
use std::sync::OnceLock;

use clift_system::sync::Lock;

use crate::Context;

pub trait Object: Any + Send + Sync {
    fn identity(&self) -> &Identity;

    /// The context that hears of errors in calls on this object.
    fn owner(&self) -> Option<&Context>;
}

/// Implements [`Object`] for a type with `identity` and `context` fields.
#[macro_export]
macro_rules! object_in_context {
    ($type:ty) => {
        impl $crate::Object for $type {
            fn identity(&self) -> &$crate::Identity {
                &self.identity
            }

            fn owner(&self) -> Option<&$crate::Context> {
                Some(&self.context)
            }
        }

        impl $type {
            pub fn context(&self) -> &std::sync::Arc<$crate::Context> {
                &self.context
            }
        }
    };
}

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

/// The host's destructor callbacks, which run when this is dropped, the newest first.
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
