//! Copies of a communicator.

use std::hash::BuildHasher;
use std::panic::Location;

use rankwise_collectives::{Selector, Table};
use rustc_hash::FxBuildHasher;

use super::Comm;
use super::meeting::{Meeting, context_of, words};
use crate::op::BitAnd;
use crate::raw::{Collective, Kind, Root, Site};
use crate::{Call, Error, Request, Result};

impl Comm {
    /// A communicator with the same ranks and topology, whose messages never mix with this
    /// one's. MPI's name is `MPI_Comm_dup`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn dup(&self) -> Call<impl Future<Output = Result<Comm>> + Send> {
        Call::collective(self, "dup", self.dup_at(Location::caller()))
    }

    /// Starts a [`dup`](Self::dup). MPI's name is `MPI_Comm_idup`.
    ///
    /// # Cancel safety
    /// It runs to its end even if the request is dropped.
    #[track_caller]
    pub fn idup(&self) -> Request<Comm> {
        let (comm, site) = (self.share(), Location::caller());
        self.start_collective_task("dup", async move { comm.dup_at(site).await })
    }

    /// A [`dup`](Self::dup) whose collectives follow `table` and then the built-in rules, whatever
    /// `--algorithm` and `--tuning` say. Communicators made from it follow the job's settings.
    ///
    /// It fails on every rank if their tables differ, and on an intercommunicator.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn dup_tuned(&self, table: &Table) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let text = table.to_string();
        Call::named("dup_tuned", async move {
            self.one_group("dup_tuned")?;
            let refuse = |cause: &str| Error::InvalidArgument(format!("dup_tuned: {cause}"));
            // A bit in which any two digests differ is lost from both words, which all ranks see.
            let digest = FxBuildHasher.hash_one(&text);
            let common = self.allreduce(&[digest, !digest], BitAnd).await?;
            if common != [digest, !digest] {
                return Err(refuse("the ranks gave different tables"));
            }
            let selector = Selector::new("", Some(&text)).map_err(|it| refuse(&it.to_string()))?;
            let tuned = self.dup().await?;
            self.core().lock().comms()[tuned.slot()].set_selector(selector);
            Ok(tuned)
        })
    }

    async fn dup_at(&self, site: Site) -> Result<Comm> {
        if self.is_inter() {
            let mut meeting = Meeting::open(self, "dup", site);
            let cards = meeting.cards(Ok(None)).await?;
            meeting.close();
            return Ok(self.twin(context_of(&cards)));
        }
        let mut context = [if self.rank() == 0 { self.allocate_context() } else { 0 }];
        let bcast = Collective::new(Kind::Bcast, size_of_val(&context)).root(Root::Rank(0));
        // SAFETY: this future holds the buffer.
        unsafe { self.perform_at(bcast.output(words(&mut context)), site) }.await?;
        Ok(self.twin(context[0]))
    }
}
