//! What `Mesh::connect` finds out, and what it refuses.

use std::net::TcpListener;

use rankwise_transport::*;

use crate::job::*;

fn errors(configs: &[MeshConfig], tamper: &(dyn Fn(usize, &mut Vec<u8>) + Sync)) -> Vec<String> {
    let outcomes = try_connect(configs, tamper);
    outcomes.into_iter().map(|outcome| outcome.err().unwrap().to_string()).collect()
}

#[test]
fn the_census_tells_hosts_and_notes_from_small_cards() {
    for (config, hosts) in [(shm(), [0, 0, 0]), (tcp(), [0, 1, 2])] {
        let outcomes = try_connect(&vec![config; 3], &|_, card| assert!(card.len() < 300));
        for (me, (mesh, census)) in outcomes.into_iter().map(Result::unwrap).enumerate() {
            assert_eq!(census.hosts, hosts);
            assert_eq!(census.notes, [[0], [1], [2]]);
            assert_eq!(census.names, vec![machine::host_name(); 3]);
            assert_eq!(census.crowded_here, machine::usable_cores().unwrap() < 3);
            for peer in 0..3 {
                assert_eq!(mesh.route(peer as Peer) == Route::Memory, hosts[peer] == hosts[me]);
            }
        }
    }
}

#[test]
fn a_job_of_one_reaches_itself_through_memory() {
    let [mut alone] = ranks(&tcp());
    post(&mut alone, 0, 1, b"me");
    assert_eq!((alone.route(0), take(&mut alone, 0)), (Route::Memory, Some((1, b"me".to_vec()))));
}

#[test]
fn another_wire_version_or_byte_order_is_named() {
    let with = |change: fn(&mut Vec<u8>)| {
        errors(&[shm(), shm()], &|rank, card| [|_: &mut _| (), change][rank](card)).remove(0)
    };
    assert!(with(|card| card[1] = 99).contains("rank 1 speaks wire version 99"));
    assert!(with(|card| card.swap(2, 3)).contains("rank 1 has another byte order"));
    assert!(with(|card| card.truncate(9)).contains("rank 1 did not introduce itself"));
}

/// Makes each rank seem to run under a kernel of its own: the boot id follows the dialect.
fn scatter(rank: usize, card: &mut Vec<u8>) {
    *card = [&card[..4], &[card[4] ^ (rank as u8 + 1)], &card[5..]].concat();
}

#[test]
fn hosts_that_cannot_reach_each_other_are_named() {
    let only = MeshConfig { shm_only: true, ..shm() };
    assert!(errors(&[only.clone(), only], &scatter)[0].contains("shared memory alone cannot"));
    assert!(errors(&[shm(), shm()], &scatter)[0].contains("no address that other hosts can reach"));
    assert!(errors(&[shm(), tcp()], &|_, _| ())[0].contains("different transports"));
}

#[test]
fn one_rank_cannot_turn_encryption_off() {
    let unencrypted = MeshConfig { encryption: settings::Encryption::Off, ..tcp() };
    for error in errors(&[tcp(), unencrypted], &|_, _| ()) {
        assert!(error.contains("different values of RANKWISE_ENCRYPTION"), "{error}");
    }
}

#[test]
fn a_port_range_matters_only_to_a_job_that_needs_tcp() {
    let occupant = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = occupant.local_addr().unwrap().port();
    let cramped = |config| MeshConfig { ports: Some(taken..=taken), ..config };
    assert_eq!(connect(2, &cramped(shm())).len(), 2);
    let error = errors(&[cramped(tcp()), cramped(tcp())], &|_, _| ()).remove(0);
    assert!(error.contains(&format!("no TCP port is free in {taken}-{taken}")), "{error}");
}
