//! The engine's transport, with no virtual call on the hot paths of the real one.

use std::ops::{Deref, DerefMut};

use rankwise_transport::{Frame, Header, Mesh, Payload, Peer, RingInflow, Transport};

#[expect(clippy::large_enum_variant, reason = "there is one, nearly always the large one")]
pub(crate) enum AnyTransport {
    Mesh(Mesh),
    /// A simulator's, or one that shuffles timing.
    Other(Box<dyn Transport>),
}

macro_rules! dispatch {
    ($transport:ident.$method:ident($($argument:expr),*)) => {
        match $transport {
            AnyTransport::Mesh(mesh) => mesh.$method($($argument),*),
            AnyTransport::Other(other) => other.$method($($argument),*),
        }
    };
}

/// These shadow the methods of [`Transport`] with the same names.
impl AnyTransport {
    #[inline(always)]
    pub fn send(&mut self, peer: Peer, header: &Header, payload: Payload<'_>) -> Option<usize> {
        dispatch!(self.send(peer, header, payload))
    }

    #[inline(always)]
    pub fn peek(&mut self, peer: Peer) -> Option<Frame<'_>> {
        dispatch!(self.peek(peer))
    }

    #[inline(always)]
    pub fn held(&self, peer: Peer) -> Option<Frame<'_>> {
        dispatch!(self.held(peer))
    }

    #[inline(always)]
    pub fn consume(&mut self, peer: Peer, bytes: usize) {
        dispatch!(self.consume(peer, bytes));
    }

    #[inline(always)]
    pub fn spin(&mut self, peers: &[Peer], poll_count: u32) {
        dispatch!(self.spin(peers, poll_count));
    }

    /// Whether `peer` has a frame. It may read a socket.
    #[inline(always)]
    pub fn has_frame(&mut self, peer: Peer) -> bool {
        self.get_input(peer).poll()
    }

    #[inline(always)]
    pub(super) fn get_input(&mut self, peer: Peer) -> Input<'_> {
        match self {
            AnyTransport::Mesh(mesh) => match mesh.slot(peer) {
                Some(slot) => Input::Ring(mesh.inflow(slot)),
                None => Input::Other(mesh, peer),
            },
            AnyTransport::Other(other) => Input::Other(&mut **other, peer),
        }
    }
}

/// The input from one peer, looked up once for several accesses.
pub(super) enum Input<'a> {
    Ring(RingInflow<'a>),
    Other(&'a mut dyn Transport, Peer),
}

impl Input<'_> {
    /// Whether there is a frame. It may read a socket.
    #[inline(always)]
    pub fn poll(&mut self) -> bool {
        match self {
            Input::Ring(ring) => !ring.is_silent(),
            Input::Other(other, peer) => other.peek(*peer).is_some(),
        }
    }

    #[inline(always)]
    pub fn held(&self) -> Option<Frame<'_>> {
        match self {
            Input::Ring(ring) => ring.held(),
            Input::Other(other, peer) => other.held(*peer),
        }
    }

    #[inline(always)]
    pub fn consume(&mut self, bytes: usize) {
        match self {
            Input::Ring(ring) => ring.consume(bytes),
            Input::Other(other, peer) => other.consume(*peer, bytes),
        }
    }
}

impl Deref for AnyTransport {
    type Target = dyn Transport;

    #[inline]
    fn deref(&self) -> &Self::Target {
        match self {
            AnyTransport::Mesh(mesh) => mesh,
            AnyTransport::Other(other) => &**other,
        }
    }
}

impl DerefMut for AnyTransport {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            AnyTransport::Mesh(mesh) => mesh,
            AnyTransport::Other(other) => &mut **other,
        }
    }
}
