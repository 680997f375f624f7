//! The communicator of a group.

use std::fmt;
use std::panic::Location;

use bytemuck::{Pod, Zeroable};

use super::Comm;
use super::meeting::{Card, Meeting, digest};
use super::split::of_color;
use crate::engine::{ContextId, derive_context};
use crate::raw::Site;
use crate::{Call, Error, Group, MAX_TAG, Result};

/// What a member of `create_from_group` has learnt so far.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Rumour {
    /// The least that any member has made up.
    context: ContextId,
    /// Digests of the sender's members, sorted and as given.
    members: u64,
    order: u64,
    /// Two ranks of the job that gave different orders, or one rank twice.
    at_odds: [u32; 2],
    /// The sender's group.
    sketch: Sketch,
}

/// As much of a group as an error shows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sketch {
    size: u32,
    first: [u32; 23],
}

impl Sketch {
    fn of(group: &Group) -> Sketch {
        let first = std::array::from_fn(|at| group.peers().get(at).copied().unwrap_or_default());
        Sketch { size: group.size() as u32, first }
    }
}

impl fmt::Display for Sketch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.first.get(..self.size as usize) {
            Some(all) => write!(f, "the group {all:?}"),
            None => write!(f, "the group {:?} and more, {} in all", self.first, self.size),
        }
    }
}

impl Comm {
    /// The communicator of `group` for its members, and none for other ranks. All ranks call it.
    /// They may give different groups, if each group is given by all its members. MPI's name is
    /// `MPI_Comm_create`.
    ///
    /// On an intercommunicator, each side gives one group of its own ranks.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn create(&self, group: &Group) -> Call<impl Future<Output = Result<Option<Comm>>> + Send> {
        let site = Location::caller();
        Call::collective(self, "create", async move {
            let (color, rank) = (digest(group.peers()), self.rank_in(group));
            let ranks = self.ranks_of(group);
            let wish = match (&ranks, rank) {
                (Err(error), _) => Err(error.clone()),
                (_, Some(rank)) => Ok(Some((color, rank as u64))),
                // Between groups, those who stay out must name the same group too.
                (_, None) => Ok(self.is_inter().then_some((color, u64::MAX))),
            };
            let mut meeting = Meeting::open(self, "create", site);
            let cards = meeting.cards(wish).await?;
            let (ours, mut theirs) = (ranks?, Vec::new());
            if self.is_inter() {
                meeting.unanimous(&cards, || Sketch::of(group).to_string()).await?;
                let [_, side] = meeting.sides();
                theirs = of_color(&cards, side.clone(), cards[side.start].color);
                theirs.retain(|&rank| cards[rank].key != u64::MAX);
            } else if !self.groups_are_whole(&cards) {
                let other = ours.iter().copied().find(|&rank| cards[rank].color() != Some(color));
                let deed = format!("gave {}", Sketch::of(group));
                return Err(meeting.dispute(&deed, other).await);
            }
            meeting.close();
            Ok(rank.and_then(|_| self.of_ranks(&cards, [ours, theirs], None)))
        })
    }

    /// Like [`create`](Self::create), but only the members of `group` take part, and any other
    /// rank gets `None` at once. Calls that run at the same time need different tags, which never
    /// meet those of messages. MPI's name is `MPI_Comm_create_group`.
    ///
    /// If two ranks meet that gave different members, this communicator fails on every rank.
    ///
    /// # Cancel safety
    /// If it is dropped half-way, the other members wait until this rank finalizes.
    #[track_caller]
    pub fn create_from_group(
        &self,
        group: &Group,
        tag: u32,
    ) -> Call<impl Future<Output = Result<Option<Comm>>> + Send> {
        let site = Location::caller();
        Call(async move {
            self.one_group("create_from_group")?;
            if tag > MAX_TAG {
                return Err(Error::InvalidTag(tag));
            }
            let mut members = self.ranks_of(group)?;
            members.sort_unstable();
            let Ok(own) = members.binary_search(&self.rank()) else { return Ok(None) };
            members.rotate_left(own);
            let context = self.spread(group, &members, tag, site).await?;
            Ok(Some(self.offspring(context, (group.clone(), None), None)))
        })
    }

    /// Like [`create_from_group`](Self::create_from_group), for any ranks of the job, whether or
    /// not they are in this communicator. Calls that run at the same time need different names.
    /// MPI's name is `MPI_Comm_create_from_group`.
    ///
    /// # Cancel safety
    /// If it is dropped half-way, the other members wait until this rank finalizes.
    #[track_caller]
    pub fn create_from_any_group(
        &self,
        group: &Group,
        name: &[u8],
    ) -> Call<impl Future<Output = Result<Option<Comm>>> + Send> {
        let site = Location::caller();
        Call(async move {
            let mut members = group.peers().to_vec();
            members.sort_unstable();
            let Ok(own) = members.binary_search(&self.session().job.rank) else { return Ok(None) };
            let context = derive_context(digest((name, &members)));
            let ring: Vec<_> = (own..members.len()).chain(0..own).collect();
            let scaffold = self.offspring(context, (Group::of(members.into()), None), None);
            scaffold.set_name(&String::from_utf8_lossy(name));
            let context = scaffold.spread(group, &ring, 0, site).await?;
            Ok(Some(self.offspring(context, (group.clone(), None), None)))
        })
    }

    /// Settles a context by dissemination round `ring`, which starts at this rank. The ring is
    /// sorted, so that members who disagree on their order still meet, and all hear of it.
    async fn spread(&self, group: &Group, ring: &[usize], tag: u32, site: Site) -> Result<u64> {
        let job_rank = |rank: usize| self.0.peers[rank];
        let me = job_rank(ring[0]);
        let sketch = Sketch::of(group);
        let purpose = format!("create_from_group of {sketch}, which all its members must give");
        let mistake = |what| {
            let name = self.name();
            Error::InvalidArgument(format!("create_from_group on {name} with tag {tag}: {what}"))
        };
        let mut known = Rumour {
            context: self.allocate_context(),
            members: ring.iter().map(digest).fold(0, u64::wrapping_add),
            order: digest(group.peers()),
            at_odds: [me; 2],
            sketch,
        };
        for step in (0..).map(|round| 1 << round).take_while(|&step| step < ring.len()) {
            let (to, from, mut heard) = (ring[step], ring[ring.len() - step], [known]);
            self.swap((&mut [known], to), (&mut heard, from), tag, (&purpose, site)).await?;
            let ([heard], pair) = (heard, [job_rank(from), me]);
            if heard.members != known.members {
                // The two groups' members wait for each other in ways that no rank can foresee.
                let (other, its) = (pair[0], heard.sketch);
                let error =
                    mistake(format!("rank {me} gave {sketch}, but rank {other} gave {its}"));
                self.core().lock().revoke(self.context(), error.clone().into());
                return Err(error);
            }
            known.context = known.context.min(heard.context);
            if heard.order != known.order {
                known.at_odds = pair;
            } else if heard.at_odds[0] != heard.at_odds[1] {
                known.at_odds = heard.at_odds;
            }
        }
        match known.at_odds {
            [a, b] if a == b => Ok(known.context),
            [a, b] => Err(mistake(format!(
                "ranks {a} and {b} gave the members in different orders; rank {me} gave {sketch}"
            ))),
        }
    }

    /// The ranks here of a group's members.
    fn ranks_of(&self, group: &Group) -> Result<Vec<usize>> {
        let stranger = |peer| {
            let name = self.name();
            Error::InvalidArgument(format!("the group has rank {peer}, which is not in {name}'s"))
        };
        let rank = |&peer| self.group().rank_of_peer(peer).ok_or_else(|| stranger(peer));
        group.peers().iter().map(rank).collect()
    }

    /// Whether the ranks of each colour are the group that it is the digest of.
    fn groups_are_whole(&self, cards: &[Card]) -> bool {
        let seats = cards.iter().zip(self.0.peers.iter());
        let mut seats: Vec<_> =
            seats.filter_map(|(card, &peer)| Some((card.color()?, card.key, peer))).collect();
        seats.sort_unstable();
        seats.chunk_by(|a, b| a.0 == b.0).all(|group| {
            group[0].0 == digest(group.iter().map(|&(_, _, peer)| peer).collect::<Vec<_>>())
        })
    }
}
