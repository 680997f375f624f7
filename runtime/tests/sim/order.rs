//! Promise 3: the engine against a model of MPI's matching.

use std::collections::VecDeque;

use rankwise::sim::Control;
use rankwise::{Comm, Origin, Request, Status};

use crate::harness::*;

const SENDERS: usize = 3;
const MESSAGES: usize = 12;
const TAGS: usize = 3;

#[derive(Debug, Clone, Copy)]
struct Pattern(Option<usize>, Option<u32>);

impl Pattern {
    fn random(control: &Control) -> Pattern {
        let pick = |count| Some(control.random(count + 1)).filter(|&picked| picked < count);
        Pattern(pick(SENDERS), pick(TAGS).map(|tag| tag as u32))
    }

    fn origin(self) -> Origin {
        self.0.map_or(Origin::Any, Origin::Rank)
    }

    fn matches(self, sent: Sent) -> bool {
        self.0.is_none_or(|from| from == sent.from) && self.1.is_none_or(|tag| tag == sent.tag)
    }
}

/// A message, which its first element names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Sent {
    from: usize,
    number: usize,
    tag: u32,
    len: usize,
}

impl Sent {
    fn new(seed: u64, from: usize, number: usize) -> Sent {
        let mut rng = fastrand::Rng::with_seed(seed << 16 | (from * MESSAGES + number) as u64);
        Sent { from, number, tag: rng.u32(..TAGS as u32), len: 1 + LENGTHS[rng.usize(..6)] }
    }

    fn data(self) -> Vec<u64> {
        message(self.from * MESSAGES + self.number, self.len)
    }

    fn named_by(seed: u64, (data, status): (Vec<u64>, Status)) -> Sent {
        let sent = Sent::new(seed, status.source, ((data[0] >> 32) as usize - 1) % MESSAGES);
        assert!(data == sent.data() && status.tag == sent.tag);
        sent
    }

    fn start(self, comm: &Comm, control: &Control) {
        match control.random(3) {
            0 => drop(comm.issend(self.data(), 0, self.tag)),
            _ => drop(comm.isend(self.data(), 0, self.tag)),
        }
    }
}

type Receive = Request<(Vec<u64>, Status)>;

/// A message with its number of arrival.
type Arrived = (usize, Sent);

/// MPI's two queues. A receive stays in its own with the message that it has met.
#[derive(Default)]
struct Queues {
    unexpected: Vec<Arrived>,
    receives: Vec<(Pattern, Option<Arrived>, Receive)>,
}

impl Queues {
    fn arrive(&mut self, message: Arrived) {
        match self.receives.iter_mut().find(|r| r.1.is_none() && r.0.matches(message.1)) {
            Some(receive) => receive.1 = Some(message),
            None => self.unexpected.push(message),
        }
        self.unexpected.sort_by_key(|message| message.0);
    }

    fn find(&self, pattern: Pattern) -> Option<usize> {
        self.unexpected.iter().position(|message| pattern.matches(message.1))
    }

    fn post(&mut self, comm: &Comm, pattern: Pattern) {
        let message = self.find(pattern).map(|at| self.unexpected.remove(at));
        self.receives.push((pattern, message, comm.irecv(pattern.origin(), pattern.1)));
    }

    /// Makes one random call on both the engine and the model.
    async fn exercise(&mut self, seed: u64, comm: &Comm, control: &Control) {
        let pattern = Pattern::random(control);
        let first = self.find(pattern).map(|at| self.unexpected[at].1);
        let expected = first.map(|sent| (sent.from, sent.tag, sent.len));
        let brief = |status: Status| (status.source, status.tag, status.count::<u64>());
        match control.random(6) {
            0 => assert_eq!(comm.iprobe(pattern.origin(), pattern.1).unwrap().map(brief), expected),
            1 => {
                let claimed = comm.improbe(pattern.origin(), pattern.1).unwrap();
                assert_eq!(claimed.map(|message| brief(message.status())), expected);
            }
            call @ 2..=4 if !self.receives.is_empty() => {
                let at = control.random(self.receives.len() - 1);
                match self.receives.remove(at) {
                    (_, None, receive) => assert!(receive.cancel().is_none()),
                    (_, Some(message), receive) if call < 4 => {
                        drop(receive);
                        self.arrive(message);
                    }
                    (_, Some((_, sent)), receive) => {
                        assert_eq!(Sent::named_by(seed, receive.await.unwrap()), sent);
                    }
                }
            }
            _ => self.post(comm, pattern),
        }
    }
}

/// Messages arrive one by one in a known order, so the model says exactly what each call gets.
#[test]
fn receives_probes_and_cancels_match_as_mpis_two_queues_do() {
    for seed in seeds(80) {
        run_clean(&job(SENDERS, seed), async |comm, control| {
            let (mut turns, mut counts) = (fastrand::Rng::with_seed(seed), [0; SENDERS]);
            let mut model = Queues::default();
            for arrival in 0..2 * MESSAGES {
                let first = turns.usize(..SENDERS);
                let mut senders = (first..).map(|from| from % SENDERS);
                let from = senders.find(|&from| counts[from] < MESSAGES).unwrap();
                let sent = Sent::new(seed, from, counts[from]);
                counts[from] += 1;
                if comm.rank() == from {
                    sent.start(comm, control);
                }
                control.settle().await;
                if comm.rank() == 0 {
                    model.arrive((arrival, sent));
                    for _ in 0..control.random(3) {
                        model.exercise(seed, comm, control).await;
                    }
                }
                control.settle().await;
            }
            while !model.unexpected.is_empty() {
                model.post(comm, Pattern(None, None));
            }
            for (_, message, receive) in model.receives {
                match message {
                    Some((_, sent)) => {
                        assert_eq!(Sent::named_by(seed, receive.await.unwrap()), sent)
                    }
                    None => assert!(receive.cancel().is_none()),
                }
            }
        });
    }
}

/// Whatever the timing, each receive gets its sender's oldest match that no earlier receive got.
#[test]
fn under_racing_traffic_no_message_or_receive_is_overtaken() {
    for seed in seeds(150) {
        run_clean(&job(SENDERS, seed), async |comm, control| {
            let mut receives = VecDeque::new();
            for number in 0..MESSAGES {
                Sent::new(seed, comm.rank(), number).start(comm, control);
                control.pause().await;
                for _ in 0..if comm.rank() == 0 { control.random(3) } else { 0 } {
                    let pattern = Pattern::random(control);
                    let receive: Receive = comm.irecv(pattern.origin(), pattern.1);
                    control.pause().await;
                    let kept =
                        if control.random(3) == 0 { receive.cancel() } else { Some(receive) };
                    receives.extend(kept.map(|receive| (pattern, receive)));
                }
            }
            control.settle().await;
            let all = |from| (0..MESSAGES).map(move |number| Sent::new(seed, from, number));
            let mut left: Vec<_> =
                (0..SENDERS).flat_map(all).filter(|_| comm.rank() == 0).collect();
            while !left.is_empty() {
                let any = || (Pattern(None, None), comm.irecv(Origin::Any, None));
                let (pattern, receive) = receives.pop_front().unwrap_or_else(any);
                let Some(receive) = receive.cancel() else {
                    assert!(!left.iter().any(|&sent| pattern.matches(sent)), "{pattern:?} waits");
                    continue;
                };
                let got = Sent::named_by(seed, receive.await.unwrap());
                let oldest = left.iter().position(|&s| s.from == got.from && pattern.matches(s));
                assert_eq!(left.remove(oldest.unwrap()), got, "{pattern:?}");
            }
        });
    }
}

#[test]
fn an_i_call_takes_its_place_at_the_call_and_a_plain_one_at_its_first_poll() {
    for seed in seeds(40) {
        run_clean(&job(2, seed), async |comm, control| {
            if comm.rank() == 0 {
                let (last, first) = (message(1, any_length(control)), message(0, 1500));
                let (last, first) = (comm.send(&last, 1, 0), comm.isend(first, 1, 0));
                last.await.and(first.await).unwrap();
            } else {
                let (last, first) = (comm.recv::<u64>(0, 0), comm.irecv::<u64>(0, 0));
                last.await.unwrap();
                assert!(first.await.unwrap().0 == message(0, 1500));
            }
        });
    }
}
