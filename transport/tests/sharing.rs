//! Which ranks write each cache line of a large host's shared memory.
//!
//! It is a program of its own, so that the process maps the memory of one job only.

#![cfg(not(loom))]

#[allow(dead_code)]
#[path = "mesh/job.rs"]
mod job;

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use rankwise_transport::{Mesh, Payload, Peer, Transport};

const RANK_COUNT: usize = 64;
/// Two lines, which processors fetch together.
const LINE_PAIR: usize = 128;
const PAGE: usize = 4096;

fn read_shared_memory(into: &mut Vec<u8>) {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps.lines().find(|line| line.contains("memfd:rankwise")).unwrap();
    let mut bounds = line.split([' ', '-']).map(|text| u64::from_str_radix(text, 16).unwrap());
    let (start, end) = (bounds.next().unwrap(), bounds.next().unwrap());
    into.resize((end - start) as usize, 0);
    File::open("/proc/self/mem").unwrap().read_exact_at(into, start).unwrap();
}

/// Sends to every rank, singly and in a multicast, takes what has come, and sleeps for a moment.
fn exchange_with_all(me: Peer, mesh: &mut Mesh, round: u8) {
    let others: Vec<_> = (0..RANK_COUNT as Peer).filter(|&peer| peer != me).collect();
    let mut ready = Vec::new();
    mesh.scan(false, &mut ready);
    ready.into_iter().for_each(|peer| while job::take(mesh, peer).is_some() {});
    for &peer in &others {
        assert_eq!(mesh.send(peer, &[1; 5], Payload::Bytes(&[round; 8])), Some(8));
    }
    assert!(mesh.multicast(&others, &[2; 5], Payload::Bytes(&[round; 1024])).is_some());
    mesh.signal();
    mesh.arm();
    mesh.disarm();
}

#[test]
fn no_line_is_written_by_more_than_two_ranks_after_first_contact() {
    let mut meshes = job::connect(RANK_COUNT, &job::tiny_shm());
    (0..).zip(&mut meshes).for_each(|(rank, mesh)| exchange_with_all(rank, mesh, 1));
    let (mut before, mut after) = (Vec::new(), Vec::new());
    let mut writer_counts = HashMap::<usize, usize>::new();
    read_shared_memory(&mut before);
    for (rank, mesh) in (0..).zip(&mut meshes) {
        exchange_with_all(rank, mesh, 2);
        read_shared_memory(&mut after);
        let differs = |start: usize, length| before[start..][..length] != after[start..][..length];
        let pages = (0..after.len()).step_by(PAGE).filter(|&page| differs(page, PAGE));
        let lines = pages.flat_map(|page| (page..page + PAGE).step_by(LINE_PAIR));
        for line in lines.filter(|&line| differs(line, LINE_PAIR)) {
            *writer_counts.entry(line).or_default() += 1;
        }
        std::mem::swap(&mut before, &mut after);
    }
    assert!(writer_counts.len() >= RANK_COUNT * (RANK_COUNT - 1));
    assert!(writer_counts.values().all(|&count| count <= 2));
}
