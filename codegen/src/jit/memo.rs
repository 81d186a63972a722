//! A table of results that are each made once.

use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLock};

use clift_system::sync::Lock;
use rustc_hash::FxHashMap;

use crate::error::Error;

/// Looking a result up never waits for another to be made.
pub struct Memo<K, V> {
    made: RwLock<FxHashMap<K, Arc<V>>>,
    making: Lock<()>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { made: RwLock::default(), making: Lock::default() }
    }
}

impl<K: Clone + Eq + Hash, V> Memo<K, V> {
    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.made.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    pub fn get_or_make(&self, key: &K, make: impl FnOnce() -> Result<V, Error>) -> Result<Arc<V>, Error> {
        if let Some(value) = self.get(key) {
            return Ok(value);
        }
        let _turn = self.making.lock();
        let value = self.get(key).map_or_else(|| make().map(Arc::new), Ok)?;
        self.made.write().unwrap_or_else(PoisonError::into_inner).insert(key.clone(), Arc::clone(&value));
        Ok(value)
    }
}
