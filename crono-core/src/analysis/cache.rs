//! Results that are kept from one analysis of a pipeline to the next.

use std::any::Any;
use std::collections::HashMap;
use std::{fmt, mem};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A hash of all on which a result depends, apart from the project.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(u128);

impl Key {
    /// Names that differ only in letter case are equal, but give other SQL. So this hashes the JSON of its arguments.
    pub fn of(parts: &impl Serialize) -> Self {
        let hash = Sha256::digest(serde_json::to_vec(parts).unwrap_or_default());
        Self(hash.first_chunk().map_or(0, |bytes| u128::from_be_bytes(*bytes)))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

/// A cache serves one project, so it must be emptied when the settings or the snapshot change.
pub trait Cache {
    fn get<T: Clone + DeserializeOwned + 'static>(&mut self, key: Key) -> Option<T>;

    fn put<T: Clone + Serialize + 'static>(&mut self, key: Key, value: &T);

    fn get_or_make<T: Clone + Serialize + DeserializeOwned + 'static>(
        &mut self,
        key: Key,
        make: impl FnOnce() -> T,
    ) -> T {
        self.get(key).unwrap_or_else(|| {
            let value = make();
            self.put(key, &value);
            value
        })
    }
}

#[derive(Default)]
pub struct MemoryCache {
    used: HashMap<Key, Box<dyn Any>>,
    idle: HashMap<Key, Box<dyn Any>>,
}

impl MemoryCache {
    /// Drops what has not been used since the last sweep.
    pub fn sweep(&mut self) {
        self.idle = mem::take(&mut self.used);
    }
}

impl Cache for MemoryCache {
    fn get<T: Clone + 'static>(&mut self, key: Key) -> Option<T> {
        self.used.extend(self.idle.remove_entry(&key));
        self.used.get(&key)?.downcast_ref().cloned()
    }

    fn put<T: Clone + 'static>(&mut self, key: Key, value: &T) {
        self.idle.remove(&key);
        self.used.insert(key, Box::new(value.clone()));
    }
}
