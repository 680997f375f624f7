//! What only shared memory does: cells, multicast, and many ranks on one host.

use rankwise_transport::*;

use crate::job::*;

#[test]
fn multicast_packs_once_for_all_readers() {
    for len in [0, 100, 5000] {
        let mut meshes = connect(4, &shm());
        let (bytes, mut fills) = (pattern(1, len), 0);
        let fill = &mut |into: &mut [u8]| {
            fills += 1;
            into.copy_from_slice(&bytes);
        };
        let taken = meshes[0].multicast(&[0, 1, 3], &[5; 5], Payload::Packed { len, fill });
        assert_eq!((taken, fills), (Some(len), 1));
        for (rank, mesh) in meshes.iter_mut().enumerate() {
            assert_eq!(take(mesh, 0), (rank != 2).then(|| (5, bytes.clone())));
        }
    }
}

#[test]
fn multicast_reaches_all_or_none() {
    let [mut a, mut free, _full] = ranks(&tiny_shm());
    stuff(&mut a, 2, 8);
    assert_eq!(a.multicast(&[1, 2], &[1; 5], Payload::Bytes(b"both")), None);
    assert!(free.peek(0).is_none());
    a.abandon(2);
    assert_eq!(a.multicast(&[1, 2], &[1; 5], Payload::Bytes(b"both")), Some(4));
    assert_eq!(take(&mut free, 0), Some((1, b"both".to_vec())));
}

#[test]
fn a_cell_stays_until_its_last_reader_has_passed_it() {
    let [mut a, mut quick, mut slow] = ranks(&tiny_shm());
    let shared = pattern(0, 2000);
    assert_eq!(a.multicast(&[1, 2], &[0; 5], Payload::Bytes(&shared)), Some(2000));
    for seed in 1..50 {
        assert_eq!(take(&mut quick, 0), Some((seed - 1, pattern(seed - 1, 2000))));
        post(&mut a, 1, seed, &pattern(seed, 2000));
    }
    assert_eq!(take(&mut slow, 0), Some((0, shared)));
}

#[test]
fn a_peer_holds_its_reply_cells_and_half_the_pool_at_most_and_gives_the_half_back_when_abandoned() {
    let [mut a, b, _c, _d] = ranks(&MeshConfig { pool_bytes: Some(1 << 20), ..shm() });
    assert_eq!([1, 2].map(|peer| stuff(&mut a, peer, 1 << 20)), [3 << 18, 1 << 18]);
    let offer = vec![0; 1 << 20];
    let inline = a.send(3, &[0; 5], Payload::Bytes(&offer)).unwrap();
    drop(b);
    a.abandon(1);
    assert!(a.send(3, &[0; 5], Payload::Bytes(&offer)).unwrap() > inline);
}

#[test]
fn an_abandoned_peer_keeps_its_cells_for_as_long_as_it_lives() {
    let [mut a, mut b, mut c, _d] = ranks(&MeshConfig { pool_bytes: Some(1 << 20), ..shm() });
    let (sent, offer) = (pattern(1, 5000), vec![0; 1 << 20]);
    post(&mut a, 1, 1, &sent);
    stuff(&mut a, 1, 1 << 20);
    stuff(&mut a, 3, 1 << 20);
    let mut frame = |a: &mut Mesh| {
        a.send(2, &[0; 5], Payload::Bytes(&offer)).unwrap();
        a.signal();
        take(&mut c, 0).unwrap().1.len()
    };
    let inline = frame(&mut a);
    a.abandon(1);
    assert_eq!(frame(&mut a), inline);
    assert!(b.peek(0).unwrap().bytes == sent);
    drop(b);
    wait_until(|| (frame(&mut a) > inline).then_some(()));
}

#[test]
fn old_payload_is_never_taken_for_a_frame() {
    let [mut alone] = ranks(&tiny_shm());
    let mut random = fastrand::Rng::with_seed(1);
    for tag in 0..20_000 {
        // Every word of the payload begins with one of the stamps.
        let bytes = vec![random.u8(1..=2); random.usize(..=WHOLE)];
        post(&mut alone, 0, tag, &bytes);
        assert_eq!(take(&mut alone, 0), Some((tag, bytes)));
        assert!(alone.peek(0).is_none());
    }
}

#[test]
fn scan_finds_exactly_the_senders_among_many_ranks() {
    let mut meshes = connect(130, &MeshConfig { shm_only: true, ..shm() });
    let senders = [0, 63, 64, 129];
    for sender in senders {
        post(&mut meshes[sender as usize], 70, 0, &[]);
    }
    let mut ready = Vec::new();
    meshes[70].scan(false, &mut ready);
    assert_eq!(ready, senders);
}

#[test]
fn a_reply_travels_in_the_cell_that_was_read_and_spoils_no_unread_one() {
    let [mut a, mut b] = ranks(&shm());
    post(&mut a, 1, 1, &pattern(1, 5000));
    post(&mut a, 1, 2, &pattern(2, 5000));
    let there = b.peek(0).unwrap().bytes.as_ptr();
    assert_eq!(take(&mut b, 0), Some((1, pattern(1, 5000))));
    for seed in 3..6 {
        post(&mut b, 0, seed, &pattern(seed, 5000));
    }
    assert_eq!(take(&mut b, 0), Some((2, pattern(2, 5000))));
    for seed in (4..6).rev() {
        post(&mut a, 1, seed, &pattern(seed, 5000));
    }
    assert_eq!(take(&mut a, 1), Some((3, pattern(3, 5000))));
    post(&mut a, 1, 3, &pattern(3, 5000));
    for seed in [5, 4] {
        assert_eq!(take(&mut b, 0), Some((seed, pattern(seed, 5000))));
    }
    assert_eq!(b.peek(0).unwrap().bytes.as_ptr(), there);
}
