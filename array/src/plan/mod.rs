//! Plans: for each peer, the layouts of what this rank sends to it and receives from it.

mod agree;
mod assign;
mod halo;
mod pieces;
mod run;
mod steps;

use std::marker::PhantomData;
use std::sync::Arc;

use rankwise::raw::Counts;
use rankwise::{Buffer, BufferMut, Call, Comm, Datatype, Error, Layout, Result};

pub(crate) use agree::{Agreement, agree};
pub(crate) use assign::{Share, divide_section};
pub(crate) use run::Memory;

use crate::{Distribution, Section, require};

/// What a plan is for. Every rank must ask for the same.
#[derive(PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant, reason = "a cached move would allocate to look for its plan")]
pub(crate) enum Task {
    Assign(Assignment),
    Halo(Distribution),
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Assignment {
    pub target: Distribution,
    pub into: Section,
    pub source: Distribution,
    pub from: Section,
}

/// Who plans, and for which elements.
struct Planner {
    rank: usize,
    size: usize,
    element: Layout,
}

impl Task {
    pub fn name(&self) -> &'static str {
        match self {
            Task::Assign(_) => "gmove",
            Task::Halo(_) => "exchange_halo",
        }
    }

    /// This rank's part, for which it needs no other rank.
    pub fn plan<T: Datatype>(&self, comm: &Comm) -> Result<Transfer> {
        let planner = Planner { rank: comm.rank(), size: comm.size(), element: T::layout() };
        let planned = match self {
            Task::Assign(assignment) => [&assignment.source, &assignment.target]
                .into_iter()
                .try_for_each(|array| array.check_fits(comm, size_of::<T>()))
                .and_then(|()| planner.assign(assignment)),
            Task::Halo(array) => planner.halo(array),
        };
        let planned = planned.inspect(|transfer| transfer.assert_inside(size_of::<T>()));
        planned.map_err(|error| Error::InvalidArgument(format!("{}: {error}", self.name())))
    }
}

/// One side of an alltoallw, whose peers are set in rank order.
struct Blocks {
    bytes: Vec<usize>,
    layouts: Vec<(isize, Layout)>,
}

impl Blocks {
    fn new(size: usize) -> Blocks {
        Blocks { bytes: vec![0; size], layouts: Vec::new() }
    }

    fn set(&mut self, peer: usize, layout: Layout) {
        self.bytes[peer] = layout.size();
        self.layouts.push((0, layout));
    }
}

/// One rank's part in an alltoallw.
#[derive(Clone, Debug)]
pub(crate) struct Transfer {
    /// The blocks for all peers in the source, and those from all peers in the target.
    reads: Layout,
    writes: Layout,
    counts: Arc<Counts>,
    /// The elements of the source and of the target, which no layout reaches beyond.
    lens: [usize; 2],
    /// Where the one element that arrives is copied to; `writes` is then not in the target.
    spread: Option<Layout>,
    /// Whether a cell might be both read and written, if the source is also the target.
    may_overlap: bool,
}

impl Transfer {
    fn new(reads: Blocks, writes: Blocks, lens: [usize; 2]) -> Result<Transfer> {
        Ok(Transfer {
            reads: pieces::sequence(reads.layouts)?,
            writes: pieces::sequence(writes.layouts)?,
            counts: Arc::new(Counts { send: reads.bytes, recv: writes.bytes }),
            lens,
            spread: None,
            may_overlap: false,
        })
    }

    /// Memory safety rests on this rather than on the index arithmetic.
    fn assert_inside(&self, element: usize) {
        let layouts = [&self.reads, self.spread.as_ref().unwrap_or(&self.writes)];
        for (layout, len) in layouts.into_iter().zip(self.lens) {
            let (low, high) = (layout.true_lb(), layout.true_lb() + layout.true_extent());
            assert!(low >= 0 && high as usize <= len * element, "a plan leaves its array");
        }
    }
}

/// A [`gmove`](crate::gmove) worked out ahead, which runs on any buffers that hold local parts.
#[derive(Clone, Debug)]
pub struct Plan<T> {
    comm: Comm,
    transfer: Transfer,
    element: PhantomData<T>,
}

impl<T: Datatype> Plan<T> {
    /// Plans to assign section `from` of a `source` array to section `into` of a `target` array.
    /// It is collective, and its errors are those of [`gmove`](crate::gmove).
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the communicator.
    #[track_caller]
    pub fn new(
        comm: &Comm,
        target: &Distribution,
        into: impl Into<Section>,
        source: &Distribution,
        from: impl Into<Section>,
    ) -> Call<impl Future<Output = Result<Plan<T>>>> {
        Call::collective(comm, "Plan::new", async move {
            require!(!comm.is_inter(), "gmove: an array cannot lie on an intercommunicator");
            let (target, source) = (target.clone(), source.clone());
            let task =
                Task::Assign(Assignment { target, into: into.into(), source, from: from.into() });
            let (agreement, planned) = (Agreement::begin(comm, &task), task.plan::<T>(comm));
            agree(comm, agreement, planned.as_ref().err()).await?.skip_rest();
            Ok(Plan { comm: comm.clone(), transfer: planned?, element: PhantomData })
        })
    }

    /// Carries the assignment out. It is collective. Each buffer holds what this rank
    /// [stores](Distribution::stored_len) of its array; any other length fails the communicator.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the communicator.
    #[track_caller]
    pub fn run(
        &self,
        target: &mut (impl BufferMut<Element = T> + ?Sized),
        source: &(impl Buffer<Element = T> + ?Sized),
    ) -> Call<impl Future<Output = Result<()>>> {
        Call::collective(&self.comm, "gmove", async move {
            self.transfer.run(&self.comm, None, Memory::between(target, source)).await
        })
    }
}
