//! Messages between ranks that make a communicator outside any collective.

use bytemuck::Pod;

use super::Comm;
use super::meeting::words;
use crate::Result;
use crate::engine::Space;
use crate::raw::{Batch, Incoming, Outgoing, Site};

impl Comm {
    /// Sends to one rank and receives from another, out of sight of the program's receives. A
    /// stall report gives `purpose` as the reason for the wait.
    pub(super) async fn swap<T: Pod + Send>(
        &self,
        (sent, to): (&mut [T], usize),
        (received, from): (&mut [T], usize),
        tag: u32,
        (purpose, site): (&str, Site),
    ) -> Result<()> {
        self.core().lock_for_poll().comms()[self.slot()].set_purpose(tag, Some(purpose));
        let mut batch = Batch::new(self);
        // SAFETY: this future borrows both buffers, and polls the batch at once.
        unsafe {
            batch.add(
                &mut Incoming::new(words(received), from, tag).in_space(Space::Internal),
                site,
            );
            batch.add(&mut Outgoing::new(words(sent), to, tag).in_space(Space::Internal), site);
        }
        let result = batch.finish([], drop).await;
        self.core().lock_for_poll().comms()[self.slot()].set_purpose(tag, None);
        result
    }
}
