//! The plans that an array has used lately.
//!
//! A new plan costs a collective, so all ranks must miss together. They do, because moves are
//! collective and the cache changes alike on every rank at the moment that a move takes its place.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use rankwise::{Comm, Datatype, Result};

use crate::plan::{Agreement, Memory, Task, Transfer, agree};

/// Enough for the moves of a solver's step, and few enough to search in turn.
const CAPACITY: usize = 16;

type Entry = Arc<(Task, Result<Transfer>)>;

/// An array's plans, with the latest first.
#[derive(Default)]
pub struct Cache {
    entries: Mutex<VecDeque<Entry>>,
}

impl Cache {
    /// The entry for a task, and the agreement that it needs if it is new.
    fn find<T: Datatype>(&self, comm: &Comm, task: Task) -> (Entry, Option<Agreement>) {
        let mut entries = self.entries.lock();
        let found = entries.iter().position(|entry| entry.0 == task);
        let (entry, agreement) = match found.and_then(|index| entries.remove(index)) {
            Some(entry) => (entry, None),
            None => {
                let (agreement, planned) = (Agreement::begin(comm, &task), task.plan::<T>(comm));
                (Arc::new((task, planned)), Some(agreement))
            }
        };
        entries.truncate(CAPACITY - 1);
        entries.push_front(entry.clone());
        (entry, agreement)
    }

    /// Carries a task out, and plans it first unless it has been lately.
    pub(crate) async fn run<T: Datatype>(
        &self,
        comm: &Comm,
        task: Task,
        memory: Memory<'_, T>,
    ) -> Result<()> {
        let (entry, agreement) = self.find::<T>(comm, task);
        let mut places = None;
        if let Some(agreement) = agreement {
            let agreed = agree(comm, agreement, entry.1.as_ref().err()).await;
            let forget = |_: &_| self.entries.lock().retain(|other| !Arc::ptr_eq(other, &entry));
            places = Some(agreed.inspect_err(forget)?);
        }
        entry.1.as_ref().map_err(Clone::clone)?.run(comm, places, memory).await
    }
}
