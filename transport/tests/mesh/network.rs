//! What only TCP does: connecting on first use, cutting a stream into frames, and closing.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rankwise_transport::{
    auth::{Connection, Session, dial},
    *,
};

use crate::handshake::{TIMEOUTS, rank};
use crate::job::*;

/// Two ranks, and the address at which rank 0 listens.
fn ranks_with_address(config: MeshConfig) -> ([Mesh; 2], SocketAddr) {
    // Below the ports that the kernel hands out, so that no other test takes it meanwhile.
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let port = wait_until(|| {
        let port = 10_000 + (std::process::id() % 1000) as u16 * 16 + NEXT.fetch_add(1, Relaxed);
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok().map(|_| port)
    });
    let configs = [MeshConfig { ports: Some(port..=port), ..config.clone() }, config];
    let mut meshes = try_connect(&configs, &|_, _| ()).into_iter().map(|it| it.unwrap().0);
    ([(); 2].map(|()| meshes.next().unwrap()), (Ipv4Addr::LOCALHOST, port).into())
}

/// A bare socket that has proved to be `identity`, rank 0's verdict on it, and its session.
fn bare_socket(address: SocketAddr, identity: u64) -> (TcpStream, u8, Session) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let connection = runtime.block_on(dial(&[address], &rank(identity), 0, TIMEOUTS));
    let Connection { mut stream, mut session, .. } = connection.unwrap();
    let receive = async { tokio::time::timeout(LIMIT, session.receive_byte(&mut stream)).await };
    let verdict = runtime.block_on(receive).unwrap().unwrap();
    let stream = stream.into_std().unwrap();
    stream.set_nonblocking(false).unwrap();
    (stream, verdict, session)
}

fn prefix(len: u64, tag: u64) -> Vec<u8> {
    bytemuck::bytes_of(&[len, tag, tag, tag, tag, tag]).to_vec()
}

fn closure(mesh: &mut Mesh) -> Closed {
    wait_until(|| {
        let mut ready = Vec::new();
        mesh.scan(true, &mut ready);
        assert!(ready.into_iter().all(|peer| mesh.peek(peer).is_none()));
        mesh.closed()
    })
}

#[test]
fn ranks_that_dial_each_other_at_once_keep_their_order() {
    for _ in 0..20 {
        let meshes = in_parallel(connect(4, &tcp()), |me, mut mesh| {
            let others = || (0..4).filter(|&peer| peer != me);
            for (tag, peer) in (0..10).flat_map(|tag| others().map(move |peer| (tag, peer))) {
                assert_eq!(mesh.send(peer, &[tag; 5], Payload::Bytes(&[me as u8])), Some(1));
            }
            wait_until(|| (!mesh.flush() && mesh.is_flushed()).then_some(()));
            for (tag, peer) in (0..10).flat_map(|tag| others().map(move |peer| (tag, peer))) {
                assert_eq!(wait_until(|| take(&mut mesh, peer)), (tag, vec![peer as u8]));
            }
            mesh
        });
        assert!(meshes.into_iter().all(|mut mesh| mesh.closed().is_none()));
    }
}

#[test]
fn the_first_frame_of_a_burst_goes_at_once_and_the_rest_at_the_flush() {
    let [mut a, mut b] = ranks(&tcp());
    post(&mut a, 1, 0, &[]);
    // A busy machine makes pauses, and each starts another burst.
    let is_held = |&tag: &u64| {
        a.send(1, &[tag; 5], Payload::Bytes(&[])).unwrap();
        !a.is_flushed()
    };
    let held = (1..1000).find(is_held).expect("a frame is held");
    assert!(held > 1);
    (0..held).for_each(|tag| assert_eq!(wait_until(|| take(&mut b, 0)).0, tag));
    assert!(b.peek(0).is_none() && a.flush() && !a.flush());
    assert_eq!(wait_until(|| take(&mut b, 0)).0, held);
}

#[test]
fn a_socket_that_was_read_in_a_loop_is_still_scanned_and_wakes_the_sleeper() {
    let [mut a, mut b] = ranks(&tcp());
    post(&mut a, 1, 0, &[]);
    wait_until(|| take(&mut b, 0));
    for (tag, idle_scans) in [(1, 0), (2, 100)] {
        assert!((0..1000).all(|_| b.peek(0).is_none()));
        let mut ready = Vec::new();
        (0..idle_scans).for_each(|_| b.scan(true, &mut ready));
        post(&mut a, 1, tag, &[]);
        ready.clear();
        wait_until(|| (b.scan(true, &mut ready), ready.pop()).1);
        assert_eq!(wait_until(|| take(&mut b, 0)).0, tag);
    }
    assert!((0..1000).all(|_| b.peek(0).is_none()));
    b.arm();
    post(&mut a, 1, 3, &[]);
    assert!(is_woken(&b, LIMIT));
}

#[test]
fn a_closure_wakes_the_sleeper_and_follows_the_last_frame() {
    let [mut a, mut b] = ranks(&tcp());
    post(&mut a, 1, 1, b"bye");
    drop(a);
    wait_until(|| b.peek(0).map(drop));
    for _ in 0..5 {
        post(&mut b, 0, 0, b"into the void");
    }
    assert!(b.closed().is_none());
    assert_eq!(take(&mut b, 0), Some((1, b"bye".to_vec())));
    b.arm();
    assert!(is_woken(&b, LIMIT));
    assert_eq!(closure(&mut b).peer, 0);
    assert!(b.peek(0).is_none() && b.closed().is_none());
}

#[test]
fn a_rank_that_left_before_first_use_is_reported() {
    let [mut a, b] = ranks(&tcp());
    drop(b);
    post(&mut a, 1, 0, b"hello");
    let Closed { peer, reason, silent } = closure(&mut a);
    assert!(!silent);
    assert!(peer == 1 && reason.starts_with("cannot connect: 127.0.0.1:"), "{reason}");
}

#[test]
fn a_full_window_outlasts_the_peer_timeout() {
    let [mut a, mut b] = ranks(&MeshConfig { peer_timeout: Duration::from_secs(1), ..tcp() });
    post(&mut a, 1, 0, &[]);
    wait_until(|| take(&mut b, 0));
    let (total, start) = (stuff(&mut a, 1, 1 << 20), Instant::now());
    while start.elapsed() < Duration::from_secs(5) {
        std::thread::sleep(Duration::from_millis(100));
        a.scan(true, &mut Vec::new());
        assert!(a.peek(1).is_none() && a.closed().is_none());
    }
    drain(&mut b, 0, &mut a, total);
}

#[test]
fn strangers_at_the_port_do_not_disturb_the_job() {
    let ([mut a, mut b], address) = ranks_with_address(tcp());
    let strays = [&b""[..], b"rankw", &[0xff; 500]].map(|bytes| {
        let mut stray = TcpStream::connect(address).unwrap();
        stray.write_all(bytes).unwrap();
        stray
    });
    assert_eq!([0, 2, u64::MAX].map(|no_peer| bare_socket(address, no_peer).1), [b'n'; 3]);
    post(&mut b, 0, 1, b"real");
    assert_eq!(wait_until(|| take(&mut a, 1)), (1, b"real".to_vec()));
    assert_eq!((bare_socket(address, 1).1, a.closed()), (b'n', None));
    drop(strays);
}

#[test]
fn an_oversized_frame_closes_the_link_after_the_frames_before_it() {
    let ([mut a, _b], address) = ranks_with_address(tcp());
    let (mut socket, ..) = bare_socket(address, 1);
    socket.write_all(&[prefix(0, 1), prefix(u64::MAX, 2)].concat()).unwrap();
    assert_eq!(wait_until(|| take(&mut a, 1)), (1, Vec::new()));
    let reason = closure(&mut a).reason;
    assert_eq!(reason, format!("it sent a frame of {} bytes; the limit is 1048576", u64::MAX));
}

#[test]
fn a_trickle_is_shown_whole_or_in_grains_and_may_break_off() {
    let ([mut a, _b], address) = ranks_with_address(tcp());
    let (mut socket, ..) = bare_socket(address, 1);
    let short = pattern(1, WHOLE);
    for byte in [prefix(WHOLE as u64, 1), short.clone()].concat() {
        assert!(a.peek(1).is_none());
        socket.write_all(&[byte]).unwrap();
    }
    assert_eq!(wait_until(|| take(&mut a, 1)), (1, short));
    socket.write_all(&[prefix(1000, 2), vec![9; GRAIN + 10]].concat()).unwrap();
    drop(socket);
    assert_eq!(wait_until(|| take(&mut a, 1)), (2, vec![9; GRAIN]));
    assert_eq!(closure(&mut a).reason, "it closed the connection");
    assert!(a.held(1).is_none());
}

#[test]
fn an_altered_replayed_or_unencrypted_record_closes_the_link_and_is_not_delivered() {
    let frame = |tag| [prefix(2, tag), b"hi".to_vec()].concat();
    for fault in ["altered payload", "altered length", "replayed", "unencrypted"] {
        let ([mut a, _b], address) = ranks_with_address(encrypted_tcp());
        let (mut socket, _, mut session) = bare_socket(address, 1);
        let (mut first, mut second) = (Vec::new(), Vec::new());
        session.encrypt_all(&frame(1), &mut first);
        session.encrypt_all(&frame(2), &mut second);
        match fault {
            "altered payload" => second[52] ^= 1,
            "altered length" => second[1] ^= 1,
            "replayed" => second = first.clone(),
            _ => second = frame(2),
        }
        socket.write_all(&first).unwrap();
        assert_eq!(wait_until(|| take(&mut a, 1)), (1, b"hi".to_vec()));
        socket.write_all(&second).unwrap();
        let Closed { reason, silent, .. } = closure(&mut a);
        assert!(silent && reason.contains("altered or replayed"), "{fault}: {reason}");
    }
}
