//! What decides how long things take: a seed, or a model of a machine.

use std::time::Duration;

use fastrand::Rng;
use rankwise_transport::{GRAIN, Route, WHOLE};

use super::{Time, nanoseconds};

/// What one frame costs on one kind of route.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hop {
    /// From the end of sending to the frame's arrival.
    pub latency: Duration,
    /// Of the sender's time for each receiver, and as much of each receiver's.
    pub per_frame: Duration,
    /// Bytes a second at which a core copies payload into the transport, or out of it.
    pub copying: f64,
    /// The most payload in a frame, at least 512 bytes.
    pub frame_bytes: usize,
    /// What may be under way from one rank to another.
    pub window_bytes: usize,
}

/// A machine on which only moving frames takes time. Work on a rank's own buffers takes none.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Model {
    /// Between ranks of one host.
    pub memory: Hop,
    /// Between hosts.
    pub network: Hop,
    /// Bytes a second of a host's link in each direction, which its ranks share.
    pub link: f64,
}

/// Round figures for servers on 25 Gb/s Ethernet. They are assumptions, not measurements.
impl Default for Model {
    fn default() -> Model {
        Model {
            memory: Hop {
                latency: Duration::from_nanos(150),
                per_frame: Duration::from_nanos(50),
                copying: 10e9,
                frame_bytes: 32 << 10,
                window_bytes: 1 << 20,
            },
            network: Hop {
                latency: Duration::from_micros(10),
                per_frame: Duration::from_micros(2),
                copying: 5e9,
                frame_bytes: 64 << 10,
                window_bytes: 4 << 20,
            },
            link: 25e9 / 8.0,
        }
    }
}

/// Bytes that a frame takes up beside its payload.
pub(super) const FRAME_OVERHEAD: usize = 64;

/// One run's kind of bad luck. Seeds differ in kind, so that rare orders become common in some.
pub(super) struct Mischief {
    window: usize,
    grains: usize,
    delay: Time,
    /// Of 256 chances, how many are taken.
    odds: u8,
    /// For each rank, the longest delay of its program and of its background thread.
    sloth: Vec<[Time; 2]>,
}

enum Law {
    Seeded(Mischief),
    /// With the times until which each host's link is busy, outwards and inwards.
    Modelled(Model, Vec<[Time; 2]>),
}

pub(super) struct Timing {
    pub rng: Rng,
    law: Law,
}

impl Model {
    fn hop(&self, route: Route) -> &Hop {
        match route {
            Route::Memory => &self.memory,
            Route::Network => &self.network,
        }
    }
}

fn at_rate(bytes: usize, rate: f64) -> Time {
    (bytes as f64 * 1e9 / rate).round() as Time
}

impl Timing {
    pub fn new(mut rng: Rng, ranks: usize, model: Option<Model>) -> Timing {
        let mut one_of = |choices: &[usize]| choices[rng.usize(..choices.len())];
        let law = match model {
            Some(model) => Law::Modelled(model, vec![[0; 2]; ranks]),
            None => Law::Seeded(Mischief {
                window: one_of(&[1, 600, 4 << 10, 64 << 10, 1 << 20]),
                grains: one_of(&[4, 16, 64, 1024]),
                delay: one_of(&[0, 100, 1000, 10_000]) as Time,
                odds: one_of(&[0, 8, 32, 96]) as u8,
                sloth: (0..ranks)
                    .map(|_| [(); 2].map(|()| one_of(&[10, 100, 1000, 5000]) as Time))
                    .collect(),
            }),
        };
        Timing { rng, law }
    }

    /// Whether to do one of the awkward things that are allowed.
    pub fn mischief(&mut self) -> bool {
        matches!(&self.law, Law::Seeded(mischief) if self.rng.u8(..) < mischief.odds)
    }

    /// How long a rank's program, or its background thread, takes to get its turn.
    pub fn reaction(&mut self, rank: usize, background: bool) -> Time {
        match &self.law {
            Law::Seeded(mischief) => self.rng.u64(1..=mischief.sloth[rank][background as usize]),
            Law::Modelled(..) => 0,
        }
    }

    pub fn window(&self, route: Route) -> usize {
        match &self.law {
            Law::Seeded(mischief) => mischief.window,
            Law::Modelled(model, _) => model.hop(route).window_bytes.max(1),
        }
    }

    /// How much of the bytes on offer a frame takes.
    pub fn cut(&mut self, route: Route, offer: usize) -> usize {
        offer.min(match &self.law {
            _ if offer <= WHOLE => offer,
            Law::Seeded(mischief) => self.rng.usize(1..=mischief.grains) * GRAIN,
            Law::Modelled(model, _) => model.hop(route).frame_bytes.max(WHOLE) / GRAIN * GRAIN,
        })
    }

    /// A rank's time for handling `frames` and copying `bytes`.
    pub fn work(&self, route: Route, frames: usize, bytes: usize) -> Time {
        let Law::Modelled(model, _) = &self.law else { return 0 };
        let hop = model.hop(route);
        frames as Time * nanoseconds(hop.per_frame) + at_rate(bytes, hop.copying)
    }

    /// When the first and the last byte of a frame arrive that leaves one host `now` for another.
    pub fn flight(&mut self, now: Time, [from, to]: [usize; 2], len: usize) -> [Time; 2] {
        match &mut self.law {
            Law::Seeded(mischief) => {
                let first = now + self.rng.u64(..=mischief.delay);
                let trickles = from != to && len > WHOLE;
                [first, first + if trickles { self.rng.u64(..=4 * mischief.delay) } else { 0 }]
            }
            Law::Modelled(model, _) if from == to => [now + nanoseconds(model.memory.latency); 2],
            Law::Modelled(model, busy) => {
                let wire = at_rate(len + FRAME_OVERHEAD, model.link);
                busy[from][0] = busy[from][0].max(now) + wire;
                busy[to][1] = busy[to][1].max(now) + wire;
                [busy[from][0].max(busy[to][1]) + nanoseconds(model.network.latency); 2]
            }
        }
    }
}
