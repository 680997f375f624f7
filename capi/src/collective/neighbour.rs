//! Neighbourhood collectives. All are ragged to the engine, since MPI lets a rank send blocks of
//! one size and receive blocks of another.

use rankwise::raw::{Collective, Counts, Kind};

use super::{buffer_if, check_distinct, run};
use crate::abi;
use crate::buffer::{Data, Divided};
use crate::errors::Outcome;
use crate::form::Form;

pub fn allgather(send: Data, receive: impl Divided, comm: abi::Comm, form: Form) -> Outcome {
    let (sources, destinations) = comm.degrees()?;
    let (input, (output, recv)) = (buffer_if(destinations > 0, send)?, receive.divide(sources)?);
    check_distinct(&input, &output)?;
    let call = Collective::new(Kind::NeighborAllgatherv, input.len());
    let counts = Counts { send: Vec::new(), recv };
    run(comm.on()?, call.input(input).output(output).counts(counts), form)
}

pub fn alltoall<D: Divided>(send: D, receive: D, comm: abi::Comm, form: Form) -> Outcome {
    let (sources, destinations) = comm.degrees()?;
    let ((input, send), (output, recv)) = (send.divide(destinations)?, receive.divide(sources)?);
    check_distinct(&input, &output)?;
    let call = Collective::new(Kind::NeighborAlltoallv, 0).counts(Counts { send, recv });
    run(comm.on()?, call.input(input).output(output), form)
}
