//! Reductions.

use rankwise::datatype::{RawBuffer, Reducer};
use rankwise::raw::{Collective, Counts, Kind};

use super::{Role, buffer_if, check_distinct, run};
use crate::abi;
use crate::buffer::{Data, packed, unpack};
use crate::errors::Outcome;
use crate::form::{Form, On};
use crate::operator::reducer;
use crate::pointer::{Address, Numbers};

/// A reduction's arguments, none of them checked yet.
#[derive(Clone, Copy)]
pub struct Operands {
    send: Data,
    receive: Data,
    op: abi::Op,
}

impl Operands {
    #[inline]
    pub fn new(
        send: Address,
        receive: Address,
        count: i64,
        of: abi::Datatype,
        op: abi::Op,
    ) -> Self {
        Operands { send: Data::new(send, count, of), receive: Data::new(receive, count, of), op }
    }

    #[inline(always)]
    fn reducer(self) -> Outcome<Reducer> {
        reducer(self.op, self.send.datatype)
    }

    /// Runs a call in which every rank gives and gets as many elements.
    #[inline(always)]
    fn everywhere(self, on: On<'_>, kind: Kind, form: Form) -> Outcome {
        let (in_place, output) = (self.send.in_place(), self.receive.buffer()?);
        let (reducer, input) = (self.reducer()?, buffer_if(!in_place, self.send)?);
        // The first rank's exclusive scan has its input for an output.
        if kind != Kind::Exscan || on.comm.rank() > 0 {
            check_distinct(&input, &output)?;
        }
        let call = Collective::new(kind, output.len()).reducer(reducer).in_place(in_place);
        run(on, call.input(input).output(output), form)
    }

    /// Runs a call in which every rank gives `total` elements, and gets its own count of them.
    #[inline(always)]
    fn scattered(
        self,
        on: On<'_>,
        call: impl FnOnce() -> Collective,
        total: i64,
        form: Form,
    ) -> Outcome {
        let (in_place, whole) = (self.send.in_place(), |data| Data { count: total, ..data });
        let input = buffer_if(!in_place, whole(self.send))?;
        let output = if in_place { whole(self.receive) } else { self.receive }.buffer()?;
        check_distinct(&input, &output)?;
        let reducer = self.reducer()?;
        run(on, call().in_place(in_place).input(input).output(output).reducer(reducer), form)
    }
}

pub fn reduce(operands: Operands, root: i32, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    let role = Role::new(on, root, operands.send)?;
    let input = buffer_if(role.has_block, operands.send)?;
    let output = buffer_if(role.is_root, operands.receive)?;
    check_distinct(&input, &output)?;
    let idle = !role.is_root && !role.has_block;
    let reducer = if idle { Reducer::bit_or_bytes() } else { operands.reducer()? };
    let call = Collective::new(Kind::Reduce, input.len().max(output.len())).reducer(reducer);
    run(on, call.root(role.root).in_place(role.in_place).input(input).output(output), form)
}

pub fn allreduce(operands: Operands, comm: abi::Comm, form: Form) -> Outcome {
    operands.everywhere(comm.on()?, Kind::Allreduce, form)
}

pub fn scan(operands: Operands, comm: abi::Comm, form: Form) -> Outcome {
    operands.everywhere(comm.on()?, Kind::Scan, form)
}

pub fn exscan(mut operands: Operands, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    if on.comm.rank() == 0 && !operands.send.in_place() {
        // The first rank's output may be anything, and the engine wants one but never writes it.
        operands.receive = operands.send;
    }
    operands.everywhere(on, Kind::Exscan, form)
}

pub fn reduce_scatter_block(operands: Operands, comm: abi::Comm, form: Form) -> Outcome {
    let on = comm.on()?;
    let bytes = operands.receive.bytes()?;
    let call = || Collective::new(Kind::ReduceScatterBlock, bytes);
    operands.scattered(on, call, operands.receive.count.saturating_mul(on.comm.size() as i64), form)
}

pub fn reduce_scatter(
    send: Address,
    receive: Address,
    counts: Numbers,
    datatype: abi::Datatype,
    op: abi::Op,
    comm: abi::Comm,
    form: Form,
) -> Outcome {
    let on = comm.on()?;
    let (mut recv, mut total) = (Vec::with_capacity(on.comm.size()), 0_i64);
    for rank in 0..on.comm.size() {
        let count = counts.read_at(rank)?;
        recv.push(Data::new(receive, count, datatype).bytes()?);
        total = total.saturating_add(count);
    }
    let call = || Collective::new(Kind::ReduceScatter, 0).counts(Counts { send: Vec::new(), recv });
    let operands = Operands::new(send, receive, counts.read_at(on.comm.rank())?, datatype, op);
    operands.scattered(on, call, total, form)
}

pub fn reduce_local(operands: Operands) -> Outcome {
    let (left, right) = (operands.send.buffer()?, operands.receive.buffer()?);
    check_distinct(&left, &right)?;
    let (reducer, bytes) = (operands.reducer()?, right.len());
    // SAFETY: both operands have that many bytes of whole elements, and the result replaces one.
    let reduce = |left, right: *mut u8| unsafe { reducer.reduce(&[left, right], right, bytes) };
    let run_of = |buffer: &RawBuffer| buffer.contiguous_mut(0, bytes);
    match (run_of(&left), run_of(&right)) {
        _ if bytes == 0 => {}
        (Some(left), Some(right)) => reduce(left, right),
        _ => {
            let mut result = packed(&right)?;
            reduce(packed(&left)?.as_ptr(), result.as_mut_ptr());
            unpack(&result, &right)?;
        }
    }
    Ok(())
}
