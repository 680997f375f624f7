//! Both halves of the handshake, against a stranger who sends any bytes.

#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use rankwise_transport::Secret;
use rankwise_transport::auth::{Credentials, answer, introduce};
use tokio::io::{join, sink};
use tokio::runtime::{Builder, Runtime};

/// A greeting and a key share.
const HANDSHAKE: usize = 20 + 48;

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let me = Credentials { secret: Secret([7; 32]), purpose: "fuzz", identity: 1 };
    let limit = Duration::from_secs(3600);
    let (mut dialler, mut listener) = (bytes, bytes);
    RUNTIME.block_on(async {
        assert!(answer(&mut join(&mut dialler, sink()), &me, limit).await.is_err());
        assert!(introduce(&mut join(&mut listener, sink()), &me, 0, limit).await.is_err());
    });
    assert!(bytes.len() - dialler.len().min(listener.len()) <= HANDSHAKE);
});
