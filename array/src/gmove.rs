//! Assignment between sections of arrays.

use rankwise::{BufferMut, Call, Request, Result};

use crate::operand::Home;
use crate::plan::{Assignment, Memory, Task};
use crate::{Distributed, Operand, OperandMut, Section, require};

/// The communicator and the cache that a move between two arrays uses.
fn choose_home<'a, A: Operand + ?Sized, S: Operand + ?Sized>(
    target: &'a A,
    source: &'a S,
) -> Home<'a> {
    const { assert!(!(A::LOCAL && S::LOCAL), "one array of a gmove must be distributed") };
    target.get_home().or(source.get_home()).expect("a distributed array has a home")
}

/// Assigns section `from` of `source` to section `into` of `target`. All ranks of the arrays'
/// communicator call it, with the same sections.
///
/// The sections have equal shapes, or `from` is one element, which fills `into`. A local target
/// gets the whole section on every rank; from a local source each rank copies what it owns. Two
/// local arrays do not compile.
///
/// # Errors
/// Unequal shapes, a section outside its array, and ranks that disagree are the same
/// [`InvalidArgument`](rankwise::Error::InvalidArgument) on every rank. Nothing has moved then.
///
/// # Cancel safety
/// Dropping it half-way fails the communicator.
#[track_caller]
pub fn gmove<A: OperandMut + ?Sized>(
    target: &mut A,
    into: impl Into<Section>,
    source: &(impl Operand<Element = A::Element> + ?Sized),
    from: impl Into<Section>,
) -> Call<impl Future<Output = Result<()>>> {
    let comm = choose_home(target, source).0.clone();
    Call::collective(comm, "gmove", async move {
        target.renew_comm();
        if let (Some((a, _)), Some((b, _))) = (target.get_home(), source.get_home()) {
            require!(
                a.group() == b.group(),
                "gmove: the target is on {} and the source on {}, whose ranks differ",
                a.name(),
                b.name()
            );
        }
        let (comm, cache) = choose_home(target, source);
        let (comm, cache, into, from) = (comm.clone(), cache.clone(), into.into(), from.into());
        let task = Task::Assign(Assignment {
            target: target.spread()?,
            into,
            source: source.spread()?,
            from,
        });
        let memory = Memory::between(target.cells_mut(), source.cells());
        cache.run(&comm, task, memory).await
    })
}

/// [`gmove`] between two sections of one array. If they overlap, all of `from` is read before any
/// of `into` is written.
///
/// # Cancel safety
/// Dropping it half-way fails the communicator.
#[track_caller]
pub fn gmove_within<B: BufferMut>(
    array: &mut Distributed<B>,
    into: impl Into<Section>,
    from: impl Into<Section>,
) -> Call<impl Future<Output = Result<()>>> {
    Call::collective(array.comm().clone(), "gmove_within", async move {
        let (target, source) = (array.distribution.clone(), array.distribution.clone());
        let assignment = Assignment { target, into: into.into(), source, from: from.into() };
        array.run_within(Task::Assign(assignment)).await
    })
}

/// Starts a [`gmove`], which advances while the program computes, and hands back the target and
/// the source when done.
///
/// # Cancel safety
/// The move runs to its end even if the request is dropped.
#[track_caller]
pub fn igmove<A, S>(
    mut target: A,
    into: impl Into<Section>,
    source: S,
    from: impl Into<Section>,
) -> Request<(A, S)>
where
    A: OperandMut + Send + 'static,
    S: Operand<Element = A::Element> + Send + Sync + 'static,
{
    let (into, from) = (into.into(), from.into());
    choose_home(&target, &source).0.clone().start_collective_task("gmove", async move {
        gmove(&mut target, into, &source, from).await?;
        Ok((target, source))
    })
}

/// Starts a [`gmove_within`], and hands back the array when done.
///
/// # Cancel safety
/// The move runs to its end even if the request is dropped.
#[track_caller]
pub fn igmove_within<B: BufferMut + Send + 'static>(
    mut array: Distributed<B>,
    into: impl Into<Section>,
    from: impl Into<Section>,
) -> Request<Distributed<B>> {
    let (into, from) = (into.into(), from.into());
    array.comm().clone().start_collective_task("gmove_within", async move {
        gmove_within(&mut array, into, from).await?;
        Ok(array)
    })
}
