//! How long payload may stay in the transport, where it waits for its buffer to save a copy.

use super::constants::DEFERRAL_EPOCHS;

/// A coarse clock that the progress layer advances.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Deferral {
    epoch: u32,
    is_forbidden: bool,
}

impl Deferral {
    /// Whether a read may still be deferred. `since` is the epoch of its first deferral.
    #[inline]
    pub(super) fn try_defer(self, since: &mut Option<u32>) -> bool {
        let since = *since.get_or_insert(self.epoch);
        !self.is_forbidden && self.epoch.wrapping_sub(since) < DEFERRAL_EPOCHS
    }

    /// Forbids or allows all deferrals, and returns the previous setting.
    pub(super) fn set_forbidden(&mut self, is_forbidden: bool) -> bool {
        std::mem::replace(&mut self.is_forbidden, is_forbidden)
    }

    pub fn tick(&mut self) {
        self.epoch = self.epoch.wrapping_add(1);
    }

    /// Ends the deferrals that have begun.
    pub fn expire(&mut self) {
        self.epoch = self.epoch.wrapping_add(DEFERRAL_EPOCHS);
    }
}
