//! Hostfiles, `--host` lists and Slurm's variables, and the placement of ranks on what they name.

#![no_main]

#[allow(dead_code)]
#[path = "../../mpirun-rs/src/hosts/mod.rs"]
mod hosts;

use hosts::placement::{Order, place};
use hosts::{Host, MAX_RANKS, hostfile, slurm};

fn check(hosts: &[Host]) {
    assert!(!hosts.is_empty());
    for Host { name, slots, max_slots, .. } in hosts {
        // The name becomes an argument of ssh.
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-._:%@".contains(c);
        assert!(
            !name.is_empty() && !name.starts_with('-') && name.chars().all(allowed),
            "{name:?}"
        );
        assert!(*slots > 0 && max_slots.is_none_or(|most| most >= *slots));
    }
    for by in [Order::Slot, Order::Node, Order::Cyclic] {
        let Ok(places) = place(hosts, 20, by) else { continue };
        assert_eq!(places.len(), 20);
        for run in places.chunk_by(usize::eq) {
            assert!(hosts[run[0]].max_slots.is_none_or(|most| run.len() <= most));
        }
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    hostfile::parse(text).iter().for_each(|hosts| check(hosts));
    hostfile::list(text).iter().for_each(|hosts| check(hosts));
    let (nodes, tasks) = text.split_once(' ').unwrap_or((text, "1"));
    if let Some(hosts) = slurm::hosts(nodes, tasks) {
        assert!(hosts.len() <= MAX_RANKS);
        check(&hosts);
    }
});
