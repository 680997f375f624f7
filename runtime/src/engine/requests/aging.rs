//! Finding the requests that have stalled, without visiting those that are known to have.

use super::{Request, RequestId, Requests};
use crate::engine::constants::RETAINED_ENTRIES;

#[derive(Default)]
pub(super) struct Ages {
    /// The requests beyond the table's first page that have not stalled, and some that are gone.
    /// The first page is small enough to be scanned.
    young: Vec<RequestId>,
    stalled_count: usize,
}

impl Ages {
    #[inline(always)]
    pub fn add_young(&mut self, id: RequestId) {
        if id.0 as usize >= RETAINED_ENTRIES {
            self.young.push(id);
        }
    }

    /// Stops counting `request` as stalled.
    #[inline]
    pub fn remove(&mut self, request: &mut Request) {
        self.stalled_count -= usize::from(request.is_stalled());
        request.age = 0;
    }
}

impl Requests {
    /// Notes that an unfinished request has made progress.
    #[inline]
    pub(in crate::engine) fn reset_age(&mut self, id: RequestId) {
        let request = &mut self.table[id.0];
        if request.is_stalled() {
            self.ages.add_young(id);
        }
        self.ages.remove(request);
    }

    /// Whether another round of inquiry could have anything to do.
    pub fn has_young(&self) -> bool {
        self.unfinished_count > self.ages.stalled_count || !self.ages.young.is_empty()
    }

    /// Ages the requests by one round, and returns those that have stalled with it.
    pub(in crate::engine) fn advance_ages(&mut self) -> Vec<RequestId> {
        if !self.has_young() {
            return Vec::new();
        }
        let mut overflow = std::mem::take(&mut self.ages.young);
        overflow.sort_unstable_by_key(|id| id.0);
        overflow.dedup();
        let mut stalled = Vec::new();
        for id in self.table.first_page_ids().map(RequestId).chain(overflow) {
            let request = self.table.get_mut(id.0).filter(|it| !it.is_done && !it.is_stalled());
            let Some(request) = request else { continue };
            request.age += 1;
            if request.is_stalled() { stalled.push(id) } else { self.ages.add_young(id) }
        }
        self.ages.stalled_count += stalled.len();
        self.waiters.shrink_to(RETAINED_ENTRIES.max(2 * self.waiters.len()));
        stalled
    }
}
