use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Result;

/// Handles that are costly to make and that only one thread may use at a time.
pub(super) struct Pool<T>(Mutex<Vec<T>>);

impl<T> Pool<T> {
    pub fn new(first: Option<T>) -> Self {
        Self(Mutex::new(first.into_iter().collect()))
    }

    /// Lends an idle handle to `work`, or one from `make` if all are busy.
    pub fn with<R>(
        &self,
        make: impl FnOnce() -> Result<T>,
        work: impl FnOnce(&T) -> R,
    ) -> Result<R> {
        let idle = lock(&self.0).pop();
        let handle = idle.map_or_else(make, Ok)?;
        let result = work(&handle);
        lock(&self.0).push(handle);
        Ok(result)
    }
}

impl<T> std::fmt::Debug for Pool<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Pool")
    }
}

/// Locks a value that a panic elsewhere cannot leave half changed.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
