//! Stands for a store that cannot be used, so that only the commands which need it fail.

use std::time::Duration;

use super::notifier::Notifier;
use super::{Access, Lock, Store, StoreError, Work};

#[derive(Debug)]
pub struct UnusableStore {
    pub location: String,
    pub error: StoreError,
}

impl Store for UnusableStore {
    fn transact(&self, _: Access, _: Work<'_>) -> Result<(), StoreError> {
        Err(self.error.clone())
    }

    fn lock(&self, _: &str) -> Result<Option<Box<dyn Lock>>, StoreError> {
        Err(self.error.clone())
    }

    fn is_locked(&self, _: &str) -> Result<bool, StoreError> {
        Err(self.error.clone())
    }

    fn notify(&self) {}

    fn wait_for_notification(&self, _: u64, most: Duration) -> u64 {
        Notifier::default().wait(0, most)
    }

    fn compact(&self) -> Result<(), StoreError> {
        Err(self.error.clone())
    }

    fn location(&self) -> String {
        self.location.clone()
    }
}
