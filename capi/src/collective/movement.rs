//! The collectives that only move data.

use rankwise::datatype::RawBuffer;
use rankwise::raw::{Collective, Counts, Kind};

use super::{Role, buffer_if, check_distinct, run};
use crate::abi;
use crate::buffer::{Blocks, Data, Divided};
use crate::errors::Outcome;
use crate::form::{Form, On};

pub fn barrier(comm: abi::Comm, form: Form) -> Outcome {
    run(comm.on()?, Collective::barrier(), form)
}

pub fn bcast(data: Data, root: i32, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    let role = Role::new(on, root, data)?;
    let buffer = buffer_if(role.is_root || role.has_block, data)?;
    run(on, Collective::new(Kind::Bcast, buffer.len()).root(role.root).output(buffer), form)
}

/// A gather or a scatter: the root has a buffer of `all` blocks, and each rank has its `own`.
struct Star {
    role: Role,
    bytes: usize,
    own: RawBuffer,
    all: RawBuffer,
}

impl Star {
    #[inline(always)]
    fn uniform(on: On<'_>, own: Data, all: Data, root: i32) -> Outcome<Star> {
        let role = Role::new(on, root, own)?;
        let own = buffer_if(role.has_block, own)?;
        Ok(match role.is_root {
            true => Star { role, bytes: all.bytes()?, own, all: all.times(on.peers())? },
            false => Star { role, bytes: own.len(), own, all: RawBuffer::empty() },
        })
    }

    /// Also gives the bytes of each of the root's blocks.
    #[inline(always)]
    fn ragged(on: On<'_>, own: Data, all: Blocks, root: i32) -> Outcome<(Star, Vec<usize>)> {
        let role = Role::new(on, root, own)?;
        let own = buffer_if(role.has_block, own)?;
        let (all, counts) = all.divide(if role.is_root { on.peers() } else { 0 })?;
        let bytes = if role.in_place { counts[on.comm.rank()] } else { own.len() };
        Ok((Star { role, bytes, own, all }, counts))
    }

    #[inline(always)]
    fn checked(self) -> Outcome<Star> {
        check_distinct(&self.own, &self.all).map(|()| self)
    }

    #[inline(always)]
    fn call(self, kind: Kind) -> Collective {
        let Star { role, bytes, own, all } = self;
        let gathers = matches!(kind, Kind::Gather | Kind::Gatherv);
        let (input, output) = if gathers { (own, all) } else { (all, own) };
        Collective::new(kind, bytes)
            .root(role.root)
            .in_place(role.in_place)
            .input(input)
            .output(output)
    }
}

pub fn gather(send: Data, receive: Data, root: i32, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    run(on, Star::uniform(on, send, receive, root)?.checked()?.call(Kind::Gather), form)
}

pub fn scatter(send: Data, receive: Data, root: i32, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    run(on, Star::uniform(on, receive, send, root)?.checked()?.call(Kind::Scatter), form)
}

/// Adds the counts, unless this rank has none.
#[inline(always)]
fn with_counts(call: Collective, send: Vec<usize>, recv: Vec<usize>) -> Collective {
    if send.is_empty() && recv.is_empty() { call } else { call.counts(Counts { send, recv }) }
}

pub fn gatherv(send: Data, receive: Blocks, root: i32, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    let (star, counts) = Star::ragged(on, send, receive, root)?;
    run(on, with_counts(star.checked()?.call(Kind::Gatherv), Vec::new(), counts), form)
}

pub fn scatterv(send: Blocks, receive: Data, root: i32, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    let (star, counts) = Star::ragged(on, receive, send, root)?;
    run(on, with_counts(star.checked()?.call(Kind::Scatterv), counts, Vec::new()), form)
}

/// An allgather or an alltoall, which sends `blocks` blocks.
#[inline]
fn uniform(
    on: On<'_>,
    kind: Kind,
    send: Data,
    blocks: usize,
    receive: Data,
    form: Form,
) -> Outcome {
    let (received, output) = (receive.bytes()?, receive.times(on.peers())?);
    let in_place = send.in_place();
    let input = if in_place { RawBuffer::empty() } else { send.times(blocks)? };
    check_distinct(&input, &output)?;
    // Two groups may send blocks of different sizes.
    let (bytes, recv) = match on.comm.is_inter() && !in_place {
        true => (send.bytes()?, vec![received; on.peers()]),
        false => (received, Vec::new()),
    };
    let call = Collective::new(kind, bytes).in_place(in_place).input(input).output(output);
    run(on, with_counts(call, Vec::new(), recv), form)
}

pub fn allgather(send: Data, receive: Data, comm: abi::Comm, form: Form) -> Outcome {
    uniform(comm.on()?, Kind::Allgather, send, 1, receive, form)
}

pub fn alltoall(send: Data, receive: Data, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    uniform(on, Kind::Alltoall, send, on.peers(), receive, form)
}

pub fn allgatherv(send: Data, receive: Blocks, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    let in_place = send.in_place() && !on.comm.is_inter();
    let (input, (output, counts)) = (buffer_if(!in_place, send)?, receive.divide(on.peers())?);
    check_distinct(&input, &output)?;
    let bytes = if in_place { counts[on.comm.rank()] } else { input.len() };
    let call = Collective::new(Kind::Allgatherv, bytes).in_place(in_place);
    run(on, with_counts(call.input(input).output(output), Vec::new(), counts), form)
}

pub fn alltoallv(send: Blocks, receive: Blocks, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    let (output, received) = receive.divide(on.peers())?;
    let (input, sent) = match send.in_place() {
        true => (RawBuffer::empty(), received.clone()),
        false => send.divide(on.peers())?,
    };
    check_distinct(&input, &output)?;
    let call = Collective::new(Kind::Alltoallv, 0).in_place(send.in_place());
    run(on, with_counts(call.input(input).output(output), sent, received), form)
}
