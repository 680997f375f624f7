//! The collective part of making a communicator: every rank shows a card to all.
//!
//! All ranks judge the same cards, so all reach the same verdict. A rank whose own arguments are
//! wrong takes part too, so no rank blocks on it forever. Only a failure costs a second round,
//! in which the ranks tell their arguments in words.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rankwise_datatype::{Primitive, RawBuffer};

use super::Comm;
use crate::engine::ContextId;
use crate::error::{Error, Result};
use crate::raw::{Collective, Counts, Kind, SequenceNumbers, Site};

/// The most collectives in a meeting. All take as many sequence numbers, so that ranks which meet for
/// different calls stay in step.
const MAX_COLLECTIVES: u32 = 4;

/// A hash that is the same on every rank.
pub(super) fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// Untyped bytes would match any call of the program's, so records travel as 32-bit words.
pub(super) fn words<T: Pod>(records: &mut [T]) -> RawBuffer {
    RawBuffer::dense(records.as_mut_ptr().cast(), size_of_val(records), Primitive::U32)
}

/// What a rank asks for: to join those of a colour, at the position of a key.
pub(super) type Wish = Option<(u64, u64)>;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Card {
    call: u32,
    role: u32,
    /// An id that this rank has made up.
    pub context: ContextId,
    pub color: u64,
    pub key: u64,
}

const MEMBER: u32 = 0;
const OUTSIDER: u32 = 1;
const MISTAKEN: u32 = 2;

impl Card {
    pub fn color(&self) -> Option<u64> {
        (self.role == MEMBER).then_some(self.color)
    }
}

/// The context of the communicator that these ranks make.
pub(super) fn context_of<'a>(cards: impl IntoIterator<Item = &'a Card>) -> ContextId {
    cards.into_iter().map(|card| card.context).min().expect("a communicator has a rank")
}

/// What a rank has to say about a failure.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Statement {
    /// The rank in the job that it disagrees with, itself if its own arguments are wrong, or
    /// `NOBODY`.
    accused: u32,
    len: u32,
    text: [u8; 256],
}

const NOBODY: u32 = u32::MAX;

/// One call that makes a communicator. Ranks are indexed as the team counts them: this group,
/// and then the other.
pub(super) struct Meeting<'a> {
    comm: &'a Comm,
    name: &'static str,
    site: Site,
    /// Dropping them, with the call, fails the communicator.
    sequences: Option<SequenceNumbers>,
}

impl<'a> Meeting<'a> {
    pub fn open(comm: &'a Comm, name: &'static str, site: Site) -> Self {
        Meeting { comm, name, site, sequences: Some(comm.reserve(name, MAX_COLLECTIVES)) }
    }

    /// Ends the meeting, as all ranks do at this point.
    pub fn close(&mut self) {
        if let Some(sequences) = self.sequences.take() {
            sequences.skip_rest();
        }
    }

    /// Runs the next collective, which reads `input` and fills `output`.
    pub async fn run<T: Pod + Send>(
        &mut self,
        collective: Collective,
        input: &mut [T],
        output: &mut [T],
    ) -> Result<()> {
        let sequence = self.sequences.as_mut().expect("the meeting is open").take();
        let collective = collective.input(words(input)).output(words(output)).at(sequence);
        // SAFETY: this future borrows both buffers, in which any bytes are valid.
        unsafe { self.comm.perform_at(collective, self.site) }.await.map(drop)
    }

    /// Every rank's record.
    async fn gather<T: Pod + Send>(&mut self, own: T) -> Result<Vec<T>> {
        let (size, remote, bytes) = (self.comm.size(), self.comm.remote_size(), size_of::<T>());
        let mut all = vec![T::zeroed(); size + remote];
        let allgather = Collective::new(Kind::Allgather, bytes);
        if remote == 0 {
            self.run(allgather, &mut [own], &mut all).await?;
            return Ok(all);
        }
        // A group hears only from the other one, whose first rank then tells what it heard.
        let (ours, theirs) = all.split_at_mut(size);
        let mut counts = Counts { send: Vec::new(), recv: vec![bytes; remote] };
        self.run(allgather.counts(counts.clone()), &mut [own], theirs).await?;
        counts.recv.fill(0);
        counts.recv[0] = size_of_val(ours);
        let echo = if self.comm.rank() == 0 { theirs } else { &mut [] };
        let allgatherv = Collective::new(Kind::Allgatherv, size_of_val(echo)).counts(counts);
        self.run(allgatherv, echo, ours).await?;
        Ok(all)
    }

    /// Every rank's card. It fails on all ranks if any has an error for a wish, or is in
    /// another call.
    pub async fn cards(&mut self, wish: Result<Wish>) -> Result<Vec<Card>> {
        let (role, (color, key)) = match wish {
            Ok(Some(wish)) => (MEMBER, wish),
            Ok(None) => (OUTSIDER, (0, 0)),
            Err(_) => (MISTAKEN, (0, 0)),
        };
        let (call, context) = (digest(self.name) as u32, self.comm.allocate_context());
        let cards = self.gather(Card { call, role, context, color, key }).await?;
        if let Some(other) = cards.iter().position(|card| card.call != call) {
            return Err(self.dispute(&format!("called {}", self.name), Some(other)).await);
        }
        if cards.iter().any(|card| card.role == MISTAKEN) {
            return Err(self.blame(wish.err()).await);
        }
        Ok(cards)
    }

    /// The two groups' ranges of cards. The second is empty unless it is an intercommunicator.
    pub fn sides(&self) -> [Range<usize>; 2] {
        [0..self.comm.size(), self.comm.size()..self.comm.0.peers.len()]
    }

    /// Fails on all ranks unless each group has one colour. `argument` says what it stands for.
    pub async fn unanimous(
        &mut self,
        cards: &[Card],
        argument: impl FnOnce() -> String,
    ) -> Result<()> {
        let dissenter = |side: Range<usize>, from: usize| {
            side.into_iter().find(|&rank| cards[rank].color != cards[from].color)
        };
        let [ours, theirs] = self.sides();
        let other = dissenter(ours, self.comm.rank());
        if other.is_none() && dissenter(theirs.clone(), theirs.start).is_none() {
            return Ok(());
        }
        Err(self.dispute(&format!("gave {}", argument()), other).await)
    }

    /// Ends a meeting at which all know that some rank has an error. That rank keeps its own.
    pub async fn blame(&mut self, own: Option<Error>) -> Error {
        let text = own.as_ref().map(Error::to_string).unwrap_or_default();
        let common = self.dispute(&text, own.as_ref().map(|_| self.comm.rank())).await;
        own.unwrap_or(common)
    }

    /// Ends a meeting at which all know that some ranks disagree. `deed` is what this rank did,
    /// and `other` one that it disagrees with.
    pub async fn dispute(&mut self, deed: &str, other: Option<usize>) -> Error {
        let peers = &self.comm.0.peers;
        let mut own = Statement::zeroed();
        let len = deed.floor_char_boundary(own.text.len());
        own.text[..len].copy_from_slice(&deed.as_bytes()[..len]);
        (own.len, own.accused) = (len as u32, other.map_or(NOBODY, |other| peers[other]));
        let statements = match self.gather(own).await {
            Ok(statements) => statements,
            Err(error) => return error,
        };
        self.close();

        let said = || peers.iter().copied().zip(&statements);
        let text = |of: u32| {
            let text = said().find(|&(peer, _)| peer == of).map(|(_, s)| &s.text[..s.len as usize]);
            String::from_utf8_lossy(text.unwrap_or_default())
        };
        let accusations = said().map(|(peer, statement)| (peer, statement.accused));
        let problem = match accusations.filter(|&(_, accused)| accused != NOBODY).min() {
            Some((a, b)) if a == b => format!("on rank {a}, {}", text(a)),
            Some((a, b)) => format!("rank {a} {}, but rank {b} {}", text(a), text(b)),
            None => "the ranks disagree".into(),
        };
        Error::InvalidArgument(format!("{} on {}: {problem}", self.name, self.comm.name()))
    }
}

impl Comm {
    /// Fails if `call` was made on an intercommunicator, which every rank can see for itself.
    pub(crate) fn one_group(&self, call: &str) -> Result<()> {
        match self.is_inter() {
            true => Err(Error::InvalidArgument(format!(
                "{call} needs a communicator of one group, and {} is an intercommunicator",
                self.name()
            ))),
            false => Ok(()),
        }
    }
}
