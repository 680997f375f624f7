//! The Noise handshake `NNpsk0`, with the job's secret as its pre-shared key.
//!
//! Both ends greet at once, and the greetings are the handshake's prologue. The dialler proves
//! itself first, so a stranger who connects learns nothing to test guesses of the secret against.
//! The keys come from an ephemeral exchange, so the secret does not decrypt a recording.

use std::{io, time::Duration};

use bytemuck::Zeroable;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use tokio::io::{AsyncRead, AsyncWrite};

use super::greeting::{Greeting, KeyShare, receive, send};
use super::{Session, cipher};
use crate::Secret;

const PROTOCOL: &str = "Noise_NNpsk0_25519_AESGCM_SHA256";
const WRONG_SECRET: &str = "the other end does not have this job's secret";

/// What one end of a connection claims, and proves it with.
#[derive(Debug, Clone)]
pub struct Credentials {
    /// The job's secret.
    pub secret: Secret,
    /// What the connection is for. A proof made for one purpose is worthless for another.
    pub purpose: &'static str,
    /// Who this end is, such as a rank.
    pub identity: u64,
}

impl Credentials {
    /// A keyed hash of the purpose and `parts`, in which no two lists of parts look alike.
    fn mac(&self, parts: &[&[u8]]) -> Hmac<Sha256> {
        let mut mac = Hmac::new_from_slice(&self.secret.0).expect("HMAC takes any key");
        for part in [self.purpose.as_bytes()].iter().chain(parts) {
            Mac::update(&mut mac, &(part.len() as u64).to_be_bytes());
            Mac::update(&mut mac, part);
        }
        mac
    }

    pub(crate) fn sign(&self, parts: &[&[u8]]) -> [u8; 32] {
        self.mac(parts).finalize().into_bytes().into()
    }

    /// Compares in constant time.
    pub(crate) fn verify(&self, parts: &[&[u8]], proof: &[u8]) -> io::Result<()> {
        let refusal = |_| denied(WRONG_SECRET.into());
        self.mac(parts).verify_slice(proof).map_err(refusal)
    }

    /// Starts a handshake that covers `greetings`, of which the dialler's is first.
    fn start_handshake(&self, greetings: [Greeting; 2], is_dialler: bool) -> snow::HandshakeState {
        let key = self.sign(&[b"pre-shared key"]);
        let start = || {
            let builder =
                snow::Builder::with_resolver(PROTOCOL.parse()?, cipher::create_resolver());
            let builder = builder.psk(0, &key)?.prologue(bytemuck::cast_slice(&greetings))?;
            if is_dialler { builder.build_initiator() } else { builder.build_responder() }
        };
        start().expect("the resolver has the protocol's primitives")
    }
}

/// The dialler's half of the handshake: succeeds if the other end proves to be `expected`.
///
/// Reads nothing beyond the handshake. A cancelled handshake leaves the stream useless.
pub async fn introduce(
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    me: &Credentials,
    expected: u64,
    limit: Duration,
) -> io::Result<Session> {
    within(limit, async {
        let (ours, theirs) = greet(stream, me).await?;
        if theirs.identity() != expected {
            return Err(denied(format!("reached {} instead of {expected}", theirs.identity())));
        }
        let mut handshake = me.start_handshake([ours, theirs], true);
        send(&mut *stream, write_key_share(&mut handshake)?).await?;
        read_key_share(&mut handshake, &receive(stream).await?)?;
        Ok(Session::new(handshake))
    })
    .await
}

/// The listener's half of the handshake: returns the identity that the other end claims. That is
/// proved by the first record that decrypts, since a dialler's handshake can be replayed.
///
/// Reads nothing beyond the handshake. A cancelled handshake leaves the stream useless.
pub async fn answer(
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    me: &Credentials,
    limit: Duration,
) -> io::Result<(u64, Session)> {
    within(limit, async {
        let (ours, theirs) = greet(stream, me).await?;
        let mut handshake = me.start_handshake([theirs, ours], false);
        if let Err(error) = read_key_share(&mut handshake, &receive(&mut *stream).await?) {
            // A blank reply tells a dialler with another secret why it is refused.
            let _ = send(stream, KeyShare::zeroed()).await;
            return Err(error);
        }
        send(stream, write_key_share(&mut handshake)?).await?;
        Ok((theirs.identity(), Session::new(handshake)))
    })
    .await
}

async fn greet(
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    me: &Credentials,
) -> io::Result<(Greeting, Greeting)> {
    let ours = Greeting::new(me.identity);
    send(&mut *stream, ours).await?;
    Ok((ours, receive(stream).await?))
}

fn write_key_share(handshake: &mut snow::HandshakeState) -> io::Result<KeyShare> {
    let mut share = KeyShare::zeroed();
    let failure = |error| io::Error::other(format!("cannot make a key: {error}"));
    handshake.write_message(&[], &mut share).map_err(failure)?;
    Ok(share)
}

fn read_key_share(handshake: &mut snow::HandshakeState, share: &KeyShare) -> io::Result<()> {
    let refusal =
        |_| denied(format!("{WRONG_SECRET}, or the handshake was altered on the network"));
    handshake.read_message(share, &mut []).map(drop).map_err(refusal)
}

fn denied(why: String) -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, why)
}

pub(super) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        let limit = humantime::format_duration(limit);
        Err(io::Error::new(io::ErrorKind::TimedOut, format!("no answer within {limit}")))
    })
}
