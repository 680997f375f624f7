//! The arguments of a collective, and whether they fit each other and its communicator, on this rank alone.

use rankwise_collectives::{Call, Kind, Root, Team};
use rankwise_datatype::{RawBuffer, Reducer};

use crate::engine::TypeCheck;
use crate::error::{Error, Fallible};

/// A collective to start.
#[derive(Clone)]
pub(crate) struct Arguments {
    pub call: Call,
    pub input: RawBuffer,
    pub output: RawBuffer,
    pub reducer: Option<Reducer>,
    /// A sequence number that was reserved, or else the next.
    pub sequence: Option<u32>,
}

impl Arguments {
    /// What all ranks of the call must agree on.
    #[inline(always)]
    pub(in crate::engine) fn compute_check(&self, team: &Team, types: TypeCheck) -> super::Check {
        let typed = if self.input.is_empty() { &self.output } else { &self.input };
        super::Check::new((&self.call, team), self.reducer.as_ref(), typed, types)
    }

    /// A call with no buffers yet.
    #[inline(always)]
    pub fn new(kind: Kind, bytes: usize) -> Arguments {
        let (root, counts, in_place, sparse) = (Root::None, None, false, false);
        let call = Call { kind, root, bytes, counts, element: 1, exact: false, in_place, sparse };
        let (input, output) = (RawBuffer::empty(), RawBuffer::empty());
        Arguments { call, input, output, reducer: None, sequence: None }
    }
}

#[cold]
fn create_error(call: &Call, problem: std::fmt::Arguments<'_>) -> Box<Error> {
    Box::new(Error::InvalidArgument(format!("{}: {problem}", call.kind.name())))
}

/// Fails unless there is a plan for the arguments that stays inside their buffers.
#[inline(always)]
pub(in crate::engine) fn check_arguments(
    arguments: &Arguments,
    team: &Team,
    types: TypeCheck,
) -> Fallible {
    let Arguments { call, input, output, reducer, .. } = arguments;
    let (reads, writes) = get_buffer_sizes(call, team)?;
    if input.len() != reads || output.len() != writes {
        return Err(create_length_error(arguments, reads, writes));
    }
    use Kind::*;
    let reduces = matches!(
        call.kind,
        Reduce | Allreduce | ReduceScatterBlock | ReduceScatter | Scan | Exscan
    );
    if reduces != reducer.is_some() {
        return Err(create_error(
            call,
            format_args!("reductions, and only they, take an operator"),
        ));
    }
    if reduces && call.element > 1 && !has_whole_elements(call) {
        return Err(create_error(
            call,
            format_args!("a block does not hold whole elements of the operator's type"),
        ));
    }
    if matches!(call.kind, Gather | Scatter | Allgather | Alltoall)
        && reads > 0
        && writes > 0
        && team.remote == 0
    {
        let (sent, received) = (input.signature(0, call.bytes), output.signature(0, call.bytes));
        if !types.agree(received, sent) {
            let (sent, received) = (sent.describe(call.bytes), received.describe(call.bytes));
            return Err(create_error(
                call,
                format_args!("blocks of {sent} are received as {received}"),
            ));
        }
    }
    Ok(())
}

#[cold]
fn create_length_error(
    Arguments { call, input, output, .. }: &Arguments,
    reads: usize,
    writes: usize,
) -> Box<Error> {
    let (name, buffer, needed) =
        if input.len() != reads { ("input", input, reads) } else { ("output", output, writes) };
    let typed = [buffer, input].into_iter().find(|it| !it.is_empty()).unwrap_or(output);
    let signature = typed.signature(0, typed.len());
    let (has, needs) = (signature.describe(buffer.len()), signature.describe(needed));
    create_error(call, format_args!("the {name} has {has}, but must have {needs}"))
}

#[inline]
fn has_whole_elements(call: &Call) -> bool {
    let whole = |&bytes: &usize| match call.element.is_power_of_two() {
        true => bytes & (call.element - 1) == 0,
        false => bytes.is_multiple_of(call.element),
    };
    whole(&call.bytes) && call.counts.as_ref().is_none_or(|counts| counts.recv.iter().all(whole))
}

/// The sum of the blocks of one side of a ragged call, which must number `expected`. If this
/// rank's block goes to itself, `own` is its index and its size on the other side.
fn sum_counts(
    call: &Call,
    sending: bool,
    expected: usize,
    own: Option<(usize, usize)>,
) -> Fallible<usize> {
    let counts = call.counts.as_ref().map_or(&[][..], |c| if sending { &c.send } else { &c.recv });
    let side = if sending { "send" } else { "receive" };
    if counts.len() != expected {
        let given = counts.len();
        return Err(create_error(
            call,
            format_args!("{given} {side} counts were given for {expected} ranks"),
        ));
    }
    if let Some((rank, bytes)) = own.filter(|&(rank, bytes)| counts[rank] != bytes) {
        let count = counts[rank];
        let problem = format_args!(
            "rank {rank}'s own block has {bytes} bytes, but its {side} count is {count} bytes"
        );
        return Err(create_error(call, problem));
    }
    Ok(counts.iter().fold(0, |sum: usize, &count| sum.saturating_add(count)))
}

/// The packed bytes of the input and of the output on this rank.
#[inline(always)]
fn get_buffer_sizes(call: &Call, team: &Team) -> Fallible<(usize, usize)> {
    use Kind::*;
    let inter = team.remote > 0;
    let peers = if inter { team.remote } else { team.size };
    if inter && (call.in_place || !call.kind.between_groups()) {
        let what = if call.in_place { "a call in place" } else { "this operation" };
        return Err(create_error(call, format_args!("an intercommunicator does not allow {what}")));
    }
    let rooted = matches!(call.kind, Bcast | Gather | Gatherv | Scatter | Scatterv | Reduce);
    let root = match call.root {
        Root::None if !rooted => false,
        Root::None if inter => return Ok((0, 0)),
        Root::Here if inter && rooted => true,
        Root::Rank(rank) if rooted && rank < peers => !inter && rank == team.rank,
        Root::Rank(rank) if rooted => return Err(Error::InvalidRank { rank, size: peers }.into()),
        _ => return Err(create_error(call, format_args!("this root makes no sense here"))),
    };
    if call.in_place && rooted && !root {
        return Err(create_error(call, format_args!("only the root can make the call in place")));
    }
    let block = call.bytes;
    let unless_in_place = |bytes| if call.in_place { 0 } else { bytes };
    let roots_own = if inter { 0 } else { unless_in_place(block) };
    let own = (!inter).then_some((team.rank, block));
    let all = peers.saturating_mul(block);
    Ok(match call.kind {
        Barrier => (0, 0),
        Bcast => (0, block),
        Gather | Gatherv | Reduce if !root => (block, 0),
        Scatter | Scatterv if !root => (0, block),
        Gather => (roots_own, all),
        Gatherv => (roots_own, sum_counts(call, false, peers, own)?),
        Scatter => (all, roots_own),
        Scatterv => (sum_counts(call, true, peers, own)?, roots_own),
        Reduce => (roots_own, block),
        Allreduce | Scan | Exscan => (unless_in_place(block), block),
        Allgather if !inter => (unless_in_place(block), all),
        Allgather | Allgatherv => (unless_in_place(block), sum_counts(call, false, peers, own)?),
        Alltoall if !inter => (unless_in_place(all), all),
        Alltoall => (all, sum_counts(call, false, peers, None)?),
        Alltoallv if call.in_place => (0, sum_counts(call, false, peers, None)?),
        Alltoallv => {
            let sent = sum_counts(call, true, peers, None)?;
            let own =
                call.counts.as_ref().filter(|_| !inter).map(|c| (team.rank, c.send[team.rank]));
            (sent, sum_counts(call, false, peers, own)?)
        }
        ReduceScatterBlock | ReduceScatter => {
            let (whole, share) = match &call.counts {
                _ if call.kind == ReduceScatterBlock => (team.size.saturating_mul(block), block),
                counts => (
                    sum_counts(call, false, team.size, None)?,
                    counts.as_ref().map_or(0, |c| c.recv[team.rank]),
                ),
            };
            if call.in_place { (0, whole) } else { (whole, share) }
        }
        NeighborAllgather | NeighborAllgatherv | NeighborAlltoall | NeighborAlltoallv => {
            get_neighbour_sizes(call, team)?
        }
    })
}

fn get_neighbour_sizes(call: &Call, team: &Team) -> Fallible<(usize, usize)> {
    let Some(neighbours) = team.neighbours.as_ref().filter(|_| !call.in_place) else {
        return Err(create_error(
            call,
            format_args!("it needs a communicator with a topology, and two buffers"),
        ));
    };
    let (sources, destinations) = (neighbours.sources.len(), neighbours.destinations.len());
    let blocks = |count: usize| count.saturating_mul(call.bytes);
    Ok(match call.kind {
        Kind::NeighborAllgather => (call.bytes, blocks(sources)),
        Kind::NeighborAllgatherv => (call.bytes, sum_counts(call, false, sources, None)?),
        Kind::NeighborAlltoall => (blocks(destinations), blocks(sources)),
        _ => (sum_counts(call, true, destinations, None)?, sum_counts(call, false, sources, None)?),
    })
}
