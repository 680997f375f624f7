//! What all cards together say about the job.

use std::collections::BTreeMap;

use super::card::Card;

/// Where the ranks of a job are. Only the fields named `_here` differ from rank to rank.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Census {
    /// By rank: equal for ranks that share memory, counted from 0 in order of first appearance.
    pub hosts: Vec<u32>,
    /// The lowest rank on this rank's host, whatever the transport.
    pub first_here: usize,
    /// By rank: the host's name.
    pub names: Vec<String>,
    /// Whether the ranks under this rank's kernel outnumber the cores that they may use.
    pub crowded_here: bool,
    /// By rank: whether it may run on a core that this rank may run on.
    pub shares_cpu: Vec<bool>,
    /// Whether the ranks under any kernel outnumber their cores.
    pub crowded_anywhere: bool,
    /// Whether all ranks run under one kernel, in containers or not.
    pub one_machine: bool,
    /// By rank: the note given to [`Mesh::connect`](crate::Mesh::connect).
    pub notes: Vec<Vec<u8>>,
}

impl Census {
    pub(super) fn take(cards: &[Card], me: usize) -> Census {
        let mut labels = BTreeMap::new();
        let mut kernels = BTreeMap::<_, Vec<_>>::new();
        let mut hosts = Vec::new();
        for (rank, card) in cards.iter().enumerate() {
            let next = labels.len() as u32;
            hosts.push(*labels.entry((card.host(), card.tcp_only.then_some(rank))).or_insert(next));
            kernels.entry(card.kernel).or_default().push(card);
        }
        let overlaps = |card: &Card| {
            card.kernel == cards[me].kernel
                && card.cpus.iter().zip(&cards[me].cpus).any(|(a, b)| a & b != 0)
        };
        Census {
            shares_cpu: cards.iter().map(overlaps).collect(),
            hosts,
            first_here: cards.iter().take_while(|card| card.host() != cards[me].host()).count(),
            names: cards.iter().map(|card| card.host_name.clone()).collect(),
            crowded_here: is_crowded(&kernels[&cards[me].kernel]),
            crowded_anywhere: kernels.values().any(|ranks| is_crowded(ranks)),
            one_machine: kernels.len() == 1,
            notes: cards.iter().map(|card| card.note.clone()).collect(),
        }
    }
}

/// Whether `ranks` outnumber the union of their masks, or some of them the quota they share.
fn is_crowded(ranks: &[&Card]) -> bool {
    let mut union = Vec::<u8>::new();
    let mut sharing = BTreeMap::<_, usize>::new();
    for card in ranks {
        union.resize(union.len().max(card.cpus.len()), 0);
        union.iter_mut().zip(&card.cpus).for_each(|(all, own)| *all |= own);
        if let Some(quota) = card.quota {
            *sharing.entry((quota.group, quota.cores)).or_default() += 1;
        }
    }
    ranks.len() > union.iter().map(|bits| bits.count_ones() as usize).sum()
        || sharing.iter().any(|(&(_, cores), &ranks)| ranks > cores)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{MeshConfig, machine::Quota, shm::Doorbell};

    fn card(kernel: u128, network_namespace: u64, mask: u8, quota: Option<(u64, usize)>) -> Card {
        let name = Doorbell::new().unwrap().name();
        let real = Card::new(&MeshConfig::default(), name, None, &[]).unwrap();
        let quota = quota.map(|(group, cores)| Quota { group, cores });
        Card { kernel, network_namespace, cpus: vec![mask], quota, ..real }
    }

    #[test]
    fn bound_ranks_are_crowded_only_if_they_share_cores() {
        assert!(!Census::take(&[card(1, 1, 0b01, None), card(1, 1, 0b10, None)], 0).crowded_here);
        assert!(Census::take(&[card(1, 1, 0b01, None), card(1, 1, 0b01, None)], 0).crowded_here);
    }

    #[test]
    fn containers_are_hosts_of_their_own_but_crowd_one_machine() {
        let census = Census::take(&[1, 2, 1].map(|namespace| card(1, namespace, 0b11, None)), 1);
        assert_eq!((&census.hosts[..], census.first_here), (&[0, 1, 0][..], 1));
        assert!(census.crowded_here && census.one_machine);
    }

    #[test]
    fn virtual_machines_from_one_snapshot_are_separate_machines() {
        let mut cards =
            [5, 6, 5].map(|address_digest| Card { address_digest, ..card(1, 1, 3, None) });
        Card::separate_clones(&mut cards);
        let census = Census::take(&cards, 0);
        assert_eq!((census.hosts, census.shares_cpu), (vec![0, 1, 0], vec![true, false, true]));
        assert!(!census.crowded_anywhere && !census.one_machine);
    }

    #[test]
    fn a_quota_crowds_only_the_kernel_whose_ranks_share_it() {
        let cards = [(1, 5), (1, 6), (2, 5), (2, 5)];
        let cards = cards.map(|(kernel, group)| card(kernel, 1, 0xff, Some((group, 1))));
        let census = Census::take(&cards, 0);
        assert!(!census.crowded_here && census.crowded_anywhere && !census.one_machine);
        assert!(Census::take(&cards, 2).crowded_here);
    }
}
