//! What all OpenCL objects have in common.

use std::any::Any;

use super::Context;
use crate::{Device, Identity};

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

impl Object for Context {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn owner(&self) -> Option<&Context> {
        Some(self)
    }
}

impl Object for Device {
    fn identity(&self) -> &Identity {
        Device::identity(self)
    }

    fn owner(&self) -> Option<&Context> {
        None
    }
}
