//! Which host each rank runs on.

use std::{collections::HashMap, fmt::Write};

use super::Host;

/// The order in which ranks are dealt to hosts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Fill a host's slots, then the next host's, so neighbouring ranks share memory. Ranks beyond
    /// the slots are spread evenly, and each host's ranks stay consecutive.
    Slot,
    /// One rank to each host in turn, leaving out full hosts if all ranks have a slot.
    Node,
    /// Fill each entry of the list in turn, and then start again at the first, as Hydra does.
    Cyclic,
}

/// The hosts of the ranks that have been placed so far.
#[derive(Default)]
pub struct Placement {
    /// Every host that was offered.
    pub names: Vec<String>,
    /// For each rank, its index in `names`.
    pub host_indices: Vec<usize>,
}

impl Placement {
    /// Places `size` ranks on `hosts` that are distinct whatever their names.
    pub fn on_distinct_hosts(
        hosts: &[Host],
        size: usize,
        order: Order,
    ) -> Result<Placement, String> {
        let names = hosts.iter().map(|host| host.name.clone()).collect();
        Ok(Placement { names, host_indices: place(hosts, size, order)? })
    }

    /// Places the next `count` ranks on `hosts`, of whose slots earlier ranks may have taken some.
    pub fn add_ranks(&mut self, hosts: &[Host], count: usize, order: Order) -> Result<(), String> {
        let keys = self.names.iter().map(|name| name.to_ascii_lowercase());
        let mut known: HashMap<_, _> = keys.zip(0..).collect();
        let mut find_index = |host: &Host| {
            *known.entry(host.get_key()).or_insert_with(|| {
                self.names.push(host.name.clone());
                self.names.len() - 1
            })
        };
        let indices: Vec<_> = hosts.iter().map(&mut find_index).collect();
        let used_counts = self.count_ranks();
        let mut hosts = hosts.to_vec();
        for (host, &index) in hosts.iter_mut().zip(&indices).filter(|_| order != Order::Cyclic) {
            host.slots = host.slots.saturating_sub(used_counts[index]);
            host.max_slots = host.max_slots.map(|most| most.saturating_sub(used_counts[index]));
        }
        self.host_indices.extend(place(&hosts, count, order)?.into_iter().map(|at| indices[at]));
        Ok(())
    }

    /// Numbers the ranks anew in `order`, leaving each host as many as it has.
    pub fn renumber(&mut self, order: Order) {
        let hosts: Vec<_> =
            self.count_ranks().into_iter().map(|count| Host::new("", count)).collect();
        self.host_indices =
            place(&hosts, self.host_indices.len(), order).expect("every rank has a slot");
    }

    fn count_ranks(&self) -> Vec<usize> {
        let mut counts = vec![0; self.names.len()];
        self.host_indices.iter().for_each(|&index| counts[index] += 1);
        counts
    }
}

/// For each of `size` ranks, its index in `hosts`.
pub fn place(hosts: &[Host], size: usize, order: Order) -> Result<Vec<usize>, String> {
    let (mut places, mut counts) = (Vec::with_capacity(size), vec![0; hosts.len()]);
    let get_maximum = |host: &Host| host.max_slots.unwrap_or(usize::MAX);
    let get_slots = |host: &Host| host.slots.min(get_maximum(host));
    // Goes round the hosts, giving each `get_step` more ranks until it has `get_limit`.
    let mut deal = |get_step: &dyn Fn(&Host) -> usize, get_limit: &dyn Fn(&Host) -> usize| {
        let mut open: Vec<_> = (0..hosts.len()).collect();
        while !open.is_empty() {
            open.retain(|&index| {
                let room = get_limit(&hosts[index]) - counts[index];
                let taken = room.min(get_step(&hosts[index])).min(size - places.len());
                places.extend(std::iter::repeat_n(index, taken));
                counts[index] += taken;
                taken > 0
            });
        }
    };
    match order {
        Order::Slot => deal(&get_slots, &get_slots),
        Order::Node if size <= hosts.iter().map(get_slots).sum() => deal(&|_| 1, &get_slots),
        Order::Node => {}
        Order::Cyclic => deal(&get_slots, &get_maximum),
    }
    deal(&|_| 1, &get_maximum);
    if places.len() < size {
        let count = places.len();
        return Err(format!("{size} ranks do not fit: max_slots or the mapping allows {count}"));
    }
    if order == Order::Slot {
        places.sort_unstable();
    }
    Ok(places)
}

/// `PMI_process_mapping` for `places`: blocks of (first host, hosts, ranks on each).
pub fn pmi_mapping(places: &[usize]) -> String {
    let mut blocks: Vec<(usize, usize, usize)> = Vec::new();
    for run in places.chunk_by(|a, b| a == b) {
        match blocks.last_mut() {
            Some((first, hosts, each)) if *first + *hosts == run[0] && *each == run.len() => {
                *hosts += 1
            }
            _ => blocks.push((run[0], 1, run.len())),
        }
    }
    let mut mapping = String::from("(vector");
    for (first, hosts, each) in blocks {
        let _ = write!(mapping, ",({first},{hosts},{each})");
    }
    mapping + ")"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(slots: &[usize], size: usize, by: Order) -> Vec<usize> {
        let hosts: Vec<_> = slots.iter().map(|&slots| Host::new("h", slots)).collect();
        place(&hosts, size, by).unwrap()
    }

    #[test]
    fn slots_fill_in_order_and_extra_ranks_spread() {
        assert_eq!(placed(&[3, 3], 4, Order::Slot), [0, 0, 0, 1]);
        assert_eq!(placed(&[2, 2], 6, Order::Slot), [0, 0, 0, 1, 1, 1]);
        assert_eq!(placed(&[1, 3], 5, Order::Node), [0, 1, 0, 1, 0]);
        assert_eq!(placed(&[1, 3], 4, Order::Node), [0, 1, 1, 1]);
        assert_eq!(placed(&[2, 1], 7, Order::Cyclic), [0, 0, 1, 0, 0, 1, 0]);
    }

    #[test]
    fn max_slots_is_never_passed() {
        let capped = Host { max_slots: Some(1), ..Host::new("a", 1) };
        assert_eq!(
            place(&[capped.clone(), Host::new("b", 1)], 4, Order::Slot).unwrap(),
            [0, 1, 1, 1]
        );
        assert!(place(&[capped], 2, Order::Node).unwrap_err().contains("max_slots"));
    }

    #[test]
    fn the_mapping_is_that_of_the_specification() {
        assert_eq!(
            pmi_mapping(&placed(&[2, 2, 4, 4], 12, Order::Slot)),
            "(vector,(0,2,2),(2,2,4))"
        );
        assert_eq!(pmi_mapping(&placed(&[2, 2], 4, Order::Node)), "(vector,(0,2,1),(0,2,1))");
    }
}
