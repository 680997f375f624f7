//! The engine in the simulator, with a peer that mixes any frames into its real ones.
//!
//! Whatever that peer sends, no rank panics or outgrows its budget, and all end once it is gone.

#![no_main]

use std::time::Duration;

use arbitrary::Arbitrary;
use rankwise::op::Sum;
use rankwise::sim::{Control, Sim};
use rankwise::{Any, Comm};

#[global_allocator]
static HEAP: rankwise_fuzz::Capped = rankwise_fuzz::Capped;

const RANKS: usize = 3;
const FORGER: usize = 1;
const BUDGET: usize = RANKS * (16 << 10);
/// The kind of frame that carries one-sided commands, and the bytes of one.
const ONE_SIDED: u64 = 24;
const COMMAND_LEN: u64 = 24;
const LENGTHS: [usize; 8] = [0, 8, 64, 128, 520, 1024, 2048, 8192];

/// A field of a header: mostly a value that real frames have.
#[derive(Arbitrary, Debug, Clone, Copy)]
enum Word {
    Small(u8),
    Length(u8),
    Any(u64),
}

impl Word {
    fn get(self) -> u64 {
        match self {
            Word::Small(number) => (number % 4).into(),
            Word::Length(index) => length(index) as u64,
            Word::Any(number) => number,
        }
    }
}

fn length(index: u8) -> usize {
    LENGTHS[usize::from(index) % LENGTHS.len()]
}

#[derive(Arbitrary, Debug)]
struct Forged {
    kind: u8,
    /// Context, length, check, tag, signature, id and tokens.
    fields: [Word; 7],
    carried: Word,
    payload: Vec<u8>,
}

/// A one-sided command, which travels in the header of its frame.
#[derive(Arbitrary, Debug)]
struct Command {
    /// The verb, the operator and the element type.
    codes: [u8; 4],
    /// The window, offset and length.
    fields: [Word; 3],
    payload: Vec<u8>,
}

/// All ranks go through the same steps. None is waited for until the forger is gone.
#[derive(Arbitrary, Debug)]
enum Step {
    Forge(Forged),
    Command(Command),
    /// By rank 0, from the forger's part of the window.
    Get {
        length: u8,
    },
    /// From the forger to rank 0, or back.
    Send {
        back: bool,
        sync: bool,
        length: u8,
        tag: bool,
    },
    Receive {
        back: bool,
        length: Option<u8>,
        tag: bool,
    },
    ReceiveAny,
    Allreduce {
        by_forger: bool,
        length: u8,
    },
    Bcast {
        by_forger: bool,
        length: u8,
    },
    Agree,
    DropOldest,
    Settle,
}

fn forge(control: &Control, Forged { kind, fields, carried, payload }: &Forged) {
    let [context, len, check, tag, signature, id, tokens] = fields.map(Word::get);
    let (len_and_tokens, tag_and_id) =
        (len & ((1 << 48) - 1) | tokens << 48, tag & 0xffff_ffff | id << 32);
    let kind_and_signature = u64::from(kind % 27) | signature << 8;
    let mut payload = payload.clone();
    payload.resize(carried.get() as usize % 10_000, 0);
    control.forge(0, [context, len_and_tokens, check, tag_and_id, kind_and_signature], &payload);
}

fn forge_command(control: &Control, Command { codes, fields, payload }: &Command) {
    let [window, offset, len] = fields.map(Word::get);
    let first_word = u64::from(u32::from_le_bytes(*codes)) | window << 32;
    control.forge(0, [first_word, COMMAND_LEN, offset, len, ONE_SIDED], payload);
}

type Pending<'a> = std::pin::Pin<Box<dyn Future<Output = ()> + 'a>>;

fn pending<'a>(request: impl Future + 'a) -> Pending<'a> {
    Box::pin(async { drop(request.await) })
}

async fn program(comm: Comm, control: Control, steps: &[Step]) {
    let mut window = comm.create_window(vec![0u64; 1024]).await.unwrap();
    let epoch = window.lock_all().await.unwrap();
    control.settle().await;
    let (rank, mut requests) = (comm.rank(), Vec::new());
    let ends = |back| if back { (0, FORGER) } else { (FORGER, 0) };
    let data = |index| vec![1u64; length(index) / 8];
    for step in steps {
        requests.push(match *step {
            Step::Send { back, sync, length, tag } if rank == ends(back).0 => match sync {
                true => pending(comm.issend(data(length), ends(back).1, tag.into())),
                false => pending(comm.isend(data(length), ends(back).1, tag.into())),
            },
            Step::Receive { back, length, tag } if rank == ends(back).1 => match length {
                Some(length) => {
                    pending(comm.irecv_into(data(length), ends(back).0, u32::from(tag)))
                }
                None => pending(comm.irecv::<u64>(ends(back).0, u32::from(tag))),
            },
            Step::Get { length } if rank == 0 => {
                let (epoch, mut buffer) = (&epoch, data(length));
                let mut get = pending(async move { epoch.get(&mut buffer, FORGER, 0).await });
                tokio::select! { biased; () = &mut get => continue, () = async {} => get }
            }
            Step::Agree => pending(comm.start_agreement(0, &rankwise::Group::empty())),
            Step::ReceiveAny if rank == 0 => pending(comm.irecv::<u8>(Any, Any)),
            Step::Allreduce { by_forger, length } if by_forger || rank != FORGER => {
                pending(comm.iallreduce(data(length), Sum))
            }
            Step::Bcast { by_forger, length } if by_forger || rank != FORGER => {
                pending(comm.ibcast(data(length), 0))
            }
            _ => {
                match step {
                    Step::Forge(frame) if rank == FORGER => forge(&control, frame),
                    Step::Command(command) if rank == FORGER => forge_command(&control, command),
                    Step::DropOldest if !requests.is_empty() => drop(requests.remove(0)),
                    Step::Settle => control.settle().await,
                    _ => {}
                }
                continue;
            }
        });
    }
    control.settle().await;
    // Offers are staged too, but only for a call that has a buffer of their size.
    assert!(control.holdings().staged_bytes <= BUDGET + steps.len() * 4 * length(7));
    if rank == FORGER {
        control.kill(FORGER, Duration::ZERO);
    }
    control.settle().await;
    // A forged frame can fail a communicator on rank 0 alone, so only its end frees rank 2.
    for mut request in requests {
        tokio::select! { biased; () = &mut request => {}, () = async {} => {} }
    }
    drop(epoch);
    drop(window);
    if rank == 0 {
        control.kill(2, Duration::ZERO);
        let _ = comm.finalize().await;
    }
}

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<Step>)| {
    let (seed, steps) = input;
    let sim = Sim::new(RANKS).seed(seed.into()).budget(BUDGET).eager_limit(1024);
    sim.run(async |comm, control| program(comm, control, &steps).await).unwrap();
});
