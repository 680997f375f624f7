//! Reductions whose result is as long as their input: reduce, allreduce and the scans.

use rankwise_datatype::Datatype;

use super::Root;
use super::buffers::Buffers;
use super::forms::{Fresh, everywhere, filling, only_if, overwriting, returning};
use crate::Comm;
use crate::error::Fallible;
use crate::op::Op;
use crate::raw::{Collective, Kind};

#[inline(always)]
fn reduce<T: Datatype>(
    comm: &Comm,
    buffers: Buffers<T>,
    op: impl Op<T>,
    root: impl Into<Root>,
) -> Fallible<Collective> {
    let role = comm.role(root);
    let buffers = buffers.towards_root(role);
    let bytes = if role.follows { buffers.source().len() } else { buffers.output.len() };
    Ok(buffers.call(Kind::Reduce, bytes).reducer(op.reducer()).root(role.root))
}

#[inline(always)]
fn rootless<T: Datatype>(kind: Kind, buffers: Buffers<T>, op: impl Op<T>) -> Fallible<Collective> {
    let bytes = buffers.source().len();
    Ok(buffers.call(kind, bytes).reducer(op.reducer()))
}

#[inline(always)]
fn allreduce<T: Datatype>(_: &Comm, buffers: Buffers<T>, op: impl Op<T>) -> Fallible<Collective> {
    rootless(Kind::Allreduce, buffers, op)
}

#[inline(always)]
fn scan<T: Datatype>(_: &Comm, buffers: Buffers<T>, op: impl Op<T>) -> Fallible<Collective> {
    rootless(Kind::Scan, buffers, op)
}

#[inline(always)]
fn exscan<T: Datatype>(_: &Comm, buffers: Buffers<T>, op: impl Op<T>) -> Fallible<Collective> {
    rootless(Kind::Exscan, buffers, op)
}

impl Comm {
    returning! {
        /// Combines all ranks' `data`, element by element. Only the root gets `Some`.
        reduce, ireduce = reduce(op: impl Op<I::Element>, root: impl Into<Root> + Copy) as "MPI_Reduce"
            -> Option<I::Owned> = |comm, data| only_if(comm.role(root).leads, || data.zeroed_like())
    }

    filling! {
        /// Like [`reduce`](Self::reduce), into the root's `output`. Other ranks' is ignored.
        reduce_into, ireduce_into, reduce_init
            = reduce(op: impl Op<I::Element>, root: impl Into<Root>) as "MPI_Reduce"
    }

    overwriting! {
        /// Like [`reduce`](Self::reduce), replacing the root's `data`. Other ranks' is only read.
        reduce_in_place, ireduce_in_place, reduce_in_place_init
            = reduce(op: impl Op<I::Element>, root: impl Into<Root>) as "MPI_Reduce"
    }

    returning! {
        /// Combines all ranks' `data`, element by element, and gives every rank the same bits.
        allreduce, iallreduce = allreduce(op: impl Op<I::Element>) as "MPI_Allreduce"
            -> I::Owned = |_, data| everywhere(data.zeroed_like())
    }

    filling! {
        /// Like [`allreduce`](Self::allreduce), into `output`.
        allreduce_into, iallreduce_into, allreduce_init
            = allreduce(op: impl Op<I::Element>) as "MPI_Allreduce"
    }

    overwriting! {
        /// Like [`allreduce`](Self::allreduce), replacing `data`.
        allreduce_in_place, iallreduce_in_place, allreduce_in_place_init
            = allreduce(op: impl Op<I::Element>) as "MPI_Allreduce"
    }

    returning! {
        /// Combines the `data` of this rank and all lower ones, element by element.
        scan, iscan = scan(op: impl Op<I::Element>) as "MPI_Scan"
            -> I::Owned = |_, data| everywhere(data.zeroed_like())
    }

    filling! {
        /// Like [`scan`](Self::scan), into `output`.
        scan_into, iscan_into, scan_init = scan(op: impl Op<I::Element>) as "MPI_Scan"
    }

    overwriting! {
        /// Like [`scan`](Self::scan), replacing `data`.
        scan_in_place, iscan_in_place, scan_in_place_init
            = scan(op: impl Op<I::Element>) as "MPI_Scan"
    }

    returning! {
        /// Combines the `data` of all lower ranks, element by element. Rank 0 gets `None`.
        exscan, iexscan = exscan(op: impl Op<I::Element>) as "MPI_Exscan"
            -> Option<I::Owned> = |comm, data| {
                let has_lower = comm.rank() > 0;
                let finish = move |sum: Option<I::Owned>| sum.filter(|_| has_lower);
                Fresh { buffer: Some(data.zeroed_like()), finish }
            }
    }

    filling! {
        /// Like [`exscan`](Self::exscan), into `output`, which stays as it is on rank 0.
        exscan_into, iexscan_into, exscan_init = exscan(op: impl Op<I::Element>) as "MPI_Exscan"
    }

    overwriting! {
        /// Like [`exscan`](Self::exscan), replacing `data`, except on rank 0.
        exscan_in_place, iexscan_in_place, exscan_in_place_init
            = exscan(op: impl Op<I::Element>) as "MPI_Exscan"
    }
}
