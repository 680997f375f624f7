//! Gives every rank of a collective call the same outcome.

use std::fmt::Debug;
use std::hash::{BuildHasher, Hash};

use rankwise::op::Max;
use rankwise::{Comm, Error, Result};
use rustc_hash::FxBuildHasher;

use crate::storage::Subject;

/// Numbers of which an agreement finds the largest among the ranks, at no extra cost.
pub type Maxima = [u64; 4];

/// One collective call on a file.
#[derive(Clone, Copy)]
pub struct Agreement<'a> {
    pub comm: &'a Comm,
    pub subject: &'a Subject,
    pub name: &'static str,
}

impl Agreement<'_> {
    /// Fails on every rank with the error of the lowest rank whose `local` result is one.
    pub async fn share_result<T>(self, local: Result<T>) -> Result<T> {
        self.find_maxima(&(), local.as_ref().map(|_| Maxima::default()).map_err(Error::clone))
            .await?;
        local
    }

    /// Fails on every rank unless all pass equal `arguments`.
    pub async fn compare(self, arguments: &(impl Hash + Debug + Sync)) -> Result<()> {
        self.find_maxima(arguments, Ok(Maxima::default())).await.map(drop)
    }

    /// [`share_result`](Self::share_result) and [`compare`](Self::compare) in one allreduce.
    pub async fn find_maxima(
        self,
        arguments: &(impl Hash + Debug + Sync),
        local: Result<Maxima>,
    ) -> Result<Maxima> {
        let (rank, size) = (self.comm.rank(), self.comm.size());
        let failure_key = if local.is_err() { (size - rank) as u64 } else { 0 };
        let digest = FxBuildHasher.hash_one((self.name, arguments));
        let [a, b, c, d] = *local.as_ref().unwrap_or(&Maxima::default());
        let mut words = [failure_key, digest, !digest, a, b, c, d];
        self.comm.allreduce_in_place(&mut words, Max).await?;
        let [failure_key, max_digest, inverted_min_digest, maxima @ ..] = words;
        if failure_key > 0 {
            return Err(
                Box::pin(self.broadcast_error(local.err(), size - failure_key as usize)).await?
            );
        }
        if max_digest != !inverted_min_digest {
            return Err(Box::pin(self.describe_mismatch(digest, format!("{arguments:?}"))).await?);
        }
        Ok(maxima)
    }

    async fn broadcast_error(self, mut error: Option<Error>, root: usize) -> Result<Error> {
        self.comm.bcast_value(&mut error, root).await?;
        Ok(error.expect("the root has failed"))
    }

    async fn describe_mismatch(self, digest: u64, arguments: String) -> Result<Error> {
        let call = match &*arguments {
            "()" => self.name.into(),
            _ => format!("{} with {arguments}", self.name),
        };
        let calls: Vec<(u64, String)> = self.comm.allgather_value(&(digest, call.clone())).await?;
        let peer =
            calls.iter().position(|(other, _)| *other != digest).expect("two digests differ");
        Ok(Error::CollectiveMismatch {
            rank: self.comm.rank(),
            peer,
            call: format!("a call on {}", self.subject.path.display()),
            here: call,
            there: calls[peer].1.clone(),
        })
    }
}
