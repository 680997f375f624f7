//! A view of some of a team's ranks, numbered from 0.

/// The ranks that run one algorithm together. This rank is one of them.
pub(crate) struct Group {
    /// This rank's number among the members.
    pub me: usize,
    pub size: usize,
    /// The peer of each member; `None` where members are numbered as the team is.
    peers: Option<Vec<usize>>,
}

impl Group {
    /// Peers `0..size`.
    pub fn first(size: usize, me: usize) -> Group {
        Group { me, size, peers: None }
    }

    /// The given peers, if `rank` is among them.
    pub fn of(peers: impl IntoIterator<Item = usize>, rank: usize) -> Option<Group> {
        let peers: Vec<usize> = peers.into_iter().collect();
        let me = peers.iter().position(|&peer| peer == rank)?;
        Some(Group { me, size: peers.len(), peers: Some(peers) })
    }

    pub fn peer(&self, member: usize) -> usize {
        self.peers.as_ref().map_or(member, |peers| peers[member])
    }

    /// Every member's peer, in order.
    pub fn peers(&self) -> impl Iterator<Item = usize> {
        (0..self.size).map(|member| self.peer(member))
    }

    /// The member `distance` places above this one, around the ring.
    pub fn above(&self, distance: usize) -> usize {
        (self.me + distance) % self.size
    }

    /// The member `distance` places below this one, for a distance up to the size.
    pub fn below(&self, distance: usize) -> usize {
        self.above(self.size - distance)
    }

    /// The other members, starting above this one so that not all ranks begin with the same.
    pub fn others(&self) -> impl Iterator<Item = usize> {
        (self.me + 1..self.size).chain(0..self.me)
    }
}
