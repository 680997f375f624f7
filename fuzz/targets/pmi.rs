//! PMI-1 lines: as requests to the launcher's server, and as replies to a rank's client.

#![no_main]
#![allow(dead_code)]

#[path = "../../transport/src/bootstrap/kvs.rs"]
mod kvs;
#[path = "../../mpirun-rs/src/agent/pmi.rs"]
mod server;

use std::io::Write;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::rc::Rc;

use protocol::{Plan, Step};
use rankwise_transport::Secret;
use rankwise_transport::bootstrap::pmi;

/// Stands in for the client's neighbour. The replies do not depend on the requests.
mod control {
    pub fn send_all(_: &std::os::unix::net::UnixStream, _: &[u8]) -> std::io::Result<()> {
        Ok(())
    }
}

/// Stands in for as much of the launcher as the server refers to.
mod protocol {
    pub type Entries = Vec<(String, String)>;

    pub struct Plan {
        pub name: String,
        pub secret: rankwise_transport::Secret,
        pub size: u32,
        pub first_rank: u32,
        pub slot_count: usize,
        pub mapping: String,
    }

    #[derive(Debug, PartialEq)]
    pub enum Step {
        Init { listens: bool },
        Barrier(Entries),
        Finalize,
        Abort { status: i32, message: String },
    }
}

/// What the server answers and does, if `bytes` come `piece` at a time.
fn serve(bytes: &[u8], piece: usize) -> (String, Vec<Step>) {
    let plan = Plan {
        name: "job".into(),
        secret: Secret([0; 32]),
        size: 2,
        first_rank: 0,
        slot_count: 2,
        mapping: "m".into(),
    };
    let mut server = server::Server::new(Rc::new(server::Space::new(&plan)), 0);
    let (mut received, mut replies, mut steps) = (Vec::new(), String::new(), Vec::new());
    for piece in bytes.chunks(piece) {
        received.extend(piece);
        steps.extend(server.answer(&mut received, &mut replies));
        if matches!(steps.last(), Some(Step::Abort { .. })) {
            break;
        }
    }
    (replies, steps)
}

fn ask(replies: &[u8]) -> std::io::Result<()> {
    let (mut launcher, rank) = UnixStream::pair().unwrap();
    launcher.write_all(replies).unwrap();
    launcher.shutdown(Shutdown::Write).unwrap();
    let (mut kvs, _) = kvs::Kvs::open(rank, false)?;
    kvs.publish(Some(("card", &[1; 20])))?;
    let strings = kvs.fetch(&["a".into(), "b".into()])?;
    assert!(strings.len() == 2 && strings.concat().len() <= replies.len() / 2);
    kvs.finalize()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = serve(bytes, usize::MAX);
    assert_eq!(whole, serve(bytes, 7));
    // A reply has at most one value, of up to 1,024 bytes.
    assert!(whole.0.lines().all(|reply| reply.starts_with("cmd=") && reply.len() < 1100));
    let _ = ask(bytes);
});
