//! Only holders of the secret get a connection, and strangers cost them nothing.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use rankwise_transport::{Secret, auth::*};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};
use tokio::net::{TcpListener, TcpStream};
use tokio::{join, sync::mpsc, time::timeout};

use crate::job::{LIMIT, SECRET};

const GREETING: usize = 20;
const KEY_SHARE: usize = 48;
pub const TIMEOUTS: Timeouts = Timeouts { host: LIMIT, handshake: LIMIT };

pub fn rank(identity: u64) -> Credentials {
    Credentials { secret: SECRET, purpose: "ranks", identity }
}

/// What listener 1 makes of a client that sends `bytes` and then nothing.
async fn answer_to(bytes: &[u8], limit: Duration) -> std::io::Error {
    let (mut client, mut server) = duplex(4096);
    client.write_all(bytes).await.unwrap();
    answer(&mut server, &rank(1), limit).await.unwrap_err()
}

/// All that dialler 0 sends in a successful handshake with listener 1.
async fn recording() -> Vec<u8> {
    async fn pass(from: &mut DuplexStream, to: &mut DuplexStream, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        from.read_exact(&mut bytes).await.unwrap();
        to.write_all(&bytes).await.unwrap();
        bytes
    }
    let ((mut dialler, mut near), (mut far, mut listener)) = (duplex(4096), duplex(4096));
    let tap = async {
        let mut said = Vec::new();
        for len in [GREETING, KEY_SHARE] {
            said.extend(pass(&mut near, &mut far, len).await);
            pass(&mut far, &mut near, len).await;
        }
        said
    };
    let (zero, one) = (rank(0), rank(1));
    let (introduced, answered, said) =
        join!(introduce(&mut dialler, &zero, 1, LIMIT), answer(&mut listener, &one, LIMIT), tap);
    let (mut said, (identity, _)) = (said, answered.unwrap());
    assert_eq!(identity, 0);
    introduced.unwrap().encrypt_all(b"+", &mut said);
    said
}

#[tokio::test]
async fn another_secret_or_purpose_is_refused_by_both_ends() {
    let others = [
        Credentials { secret: Secret([8; 32]), ..rank(0) },
        Credentials { purpose: "agents", ..rank(0) },
    ];
    for other in others {
        let ((mut near, mut far), one) = (duplex(4096), rank(1));
        let (dialler, listener) =
            join!(introduce(&mut near, &other, 1, LIMIT), answer(&mut far, &one, LIMIT));
        assert!(dialler.unwrap_err().to_string().contains("secret"));
        assert!(listener.unwrap_err().to_string().contains("secret"));
    }
}

#[tokio::test]
async fn a_replayed_handshake_is_refused() {
    let said = recording().await;
    assert!(!said.windows(32).any(|window| window == SECRET.0));
    let (address, mut arrivals) = serve(any_port(), 1);
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(&said).await.unwrap();
    let reply_bytes = timeout(LIMIT, stream.read_to_end(&mut Vec::new())).await.unwrap().unwrap();
    assert!(reply_bytes == GREETING + KEY_SHARE && arrivals.try_recv().is_err());
}

#[tokio::test]
async fn an_altered_identity_is_refused() {
    let mut said = recording().await;
    said[GREETING - 1] ^= 1;
    assert_eq!(answer_to(&said, LIMIT).await.kind(), ErrorKind::PermissionDenied);
}

#[tokio::test]
async fn an_echo_does_not_pass_for_a_listener() {
    let (mut near, far) = duplex(4096);
    let (mut input, mut output) = tokio::io::split(far);
    tokio::spawn(async move { tokio::io::copy(&mut input, &mut output).await });
    let error = introduce(&mut near, &rank(0), 0, LIMIT).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::PermissionDenied);
}

#[tokio::test]
async fn garbage_and_other_dialects_are_refused_at_once_and_half_a_greeting_in_time() {
    assert!(answer_to(b"GET", LIMIT).await.to_string().contains("not rankwise"));
    let mut said = recording().await;
    let late = answer_to(&said[..GREETING / 2], Duration::from_millis(20)).await;
    assert_eq!(late.kind(), ErrorKind::TimedOut);
    said.swap(10, 11);
    assert!(answer_to(&said[..12], LIMIT).await.to_string().contains("byte order"));
    said[9] = 99;
    assert!(answer_to(&said[..12], LIMIT).await.to_string().contains("wire version 99"));
}

fn serve(port: Port, identity: u64) -> (SocketAddr, mpsc::UnboundedReceiver<Connection>) {
    let address = (Ipv4Addr::LOCALHOST, port.number()).into();
    let mut acceptor = Acceptor::new(port.listen(false).unwrap(), rank(identity), LIMIT).unwrap();
    let (verified, arrivals) = mpsc::unbounded_channel();
    tokio::spawn(async move { while verified.send(acceptor.accept().await).is_ok() {} });
    (address, arrivals)
}

fn any_port() -> Port {
    Port::reserve(&[], None).unwrap()
}

#[tokio::test]
async fn the_candidate_that_verifies_is_kept_and_accepted_once() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (wrong, _wrong_arrivals) = serve(any_port(), 2);
    let (right, mut arrivals) = serve(any_port(), 1);
    let candidates = [silent.local_addr().unwrap(), wrong, right, right];
    let mut stream = dial(&candidates, &rank(0), 1, TIMEOUTS).await.unwrap().stream;
    stream.write_u8(42).await.unwrap();
    let Connection { stream: mut accepted, identity, .. } =
        timeout(LIMIT, arrivals.recv()).await.unwrap().unwrap();
    assert_eq!((identity, accepted.read_u8().await.unwrap()), (0, 42));
    assert!(timeout(Duration::from_millis(50), arrivals.recv()).await.is_err());
    let error = dial(&[wrong], &rank(0), 1, TIMEOUTS).await.unwrap_err().to_string();
    assert_eq!(error, format!("{wrong}: reached 2 instead of 1"));
}

#[tokio::test]
async fn silent_clients_are_shed_and_delay_nobody() {
    let (address, mut arrivals) = serve(any_port(), 1);
    let mut strays = Vec::new();
    for _ in 0..Acceptor::MOST_HANDSHAKES + 8 {
        let mut stray = TcpStream::connect(address).await.unwrap();
        stray.read_exact(&mut [0; GREETING]).await.unwrap();
        strays.push(stray);
    }
    timeout(LIMIT / 2, async {
        dial(&[address], &rank(0), 1, TIMEOUTS).await.unwrap();
        assert_eq!(arrivals.recv().await.unwrap().identity, 0);
        for stray in &mut strays[..8] {
            assert_eq!(stray.read(&mut [0; 1]).await.unwrap(), 0);
        }
    })
    .await
    .unwrap();
}

#[tokio::test]
async fn other_addresses_listen_only_when_asked() {
    let port = Port::reserve(&[Ipv4Addr::new(127, 0, 0, 2).into()], None).unwrap();
    let (outward, zero) = ([(port.addresses()[0], port.number()).into()], rank(0));
    let early = dial(&outward, &zero, 1, TIMEOUTS).await.unwrap_err();
    assert_eq!(early.kind(), ErrorKind::ConnectionRefused);
    let mut acceptor = Acceptor::new(port.listen(true).unwrap(), rank(1), LIMIT).unwrap();
    let meeting = async { join!(dial(&outward, &zero, 1, TIMEOUTS), acceptor.accept()) };
    let (dialled, accepted) = timeout(LIMIT, meeting).await.unwrap();
    assert_eq!(dialled.unwrap().stream.local_addr().unwrap(), accepted.stream.peer_addr().unwrap());
}
