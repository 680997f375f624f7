//! Creating and freeing a window.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use rankwise_memory::Region;
use rankwise_transport::Route;

use super::{RawWindow, Target};
use crate::engine::observe::is_recording;
use crate::engine::rma::{Address, ControlBlock, Exposed, Goal, WindowMemory};
use crate::error::{Error, Result, WindowFault};
use crate::op::{BitAnd, Max};
use crate::raw::Site;
use crate::{Call, Comm, Shared};

/// What a rank puts into a window.
pub enum Exposure {
    /// `len` bytes at `address`, which `owner` keeps alive if the program does not.
    Memory {
        /// An exposed address.
        address: usize,
        /// Its bytes.
        len: usize,
        /// What [`RawWindow::free`] gives back.
        owner: Box<dyn Any + Send>,
    },
    /// Nothing, because an allocation of so many bytes has failed. All ranks get that error.
    Unallocated(usize),
    /// So many new bytes, which all members map, directly after those of the rank before. MPI's
    /// name is `MPI_Win_allocate_shared`.
    Contiguous(usize),
    /// What is [attached](RawWindow::attach) later. Displacements are addresses.
    Dynamic,
}

impl Exposure {
    /// The elements of a vector, which the window owns from now on.
    pub fn from_vec<T: Send + 'static, A: std::alloc::Allocator + Send + 'static>(
        mut elements: Vec<T, A>,
    ) -> Exposure {
        let (address, len) =
            (elements.as_mut_ptr().expose_provenance(), size_of_val(&elements[..]));
        Exposure::Memory { address, len, owner: Box::new(elements) }
    }
}

/// What each member tells the others.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Card {
    serial: usize,
    len: usize,
    unit: usize,
    /// In the member's region, or [`PRIVATE`].
    memory_offset: usize,
    control_offset: usize,
    /// What all members must agree on.
    digest: u64,
    /// Whether `len` bytes could not be allocated.
    has_failed: usize,
}

const PRIVATE: usize = usize::MAX;

/// The engine's part of [`RawWindow::free`]'s result: the program's memory, and the control block.
type Owned = (Box<dyn Any + Send>, Shared<ControlLine>);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct ControlLine(#[expect(dead_code, reason = "it is accessed as atomics")] [u8; 64]);

fn create_error(comm: &Comm, fault: WindowFault, problem: String) -> Error {
    let (rank, call) = (comm.session().job.rank as usize, "creating a window".into());
    Error::Window { rank, call, window: comm.name(), fault, problem }
}

fn map_region(comm: &Comm, rank: usize) -> Option<Region> {
    comm.core().lock().peers().map_region(comm.group().peers()[rank])
}

/// Allocates the parts of all ranks on rank 0. Returns each one's address here, and the owner.
async fn allocate_contiguous(
    parent: &Comm,
    comm: &Comm,
    len: usize,
) -> Result<(Vec<usize>, Box<dyn Any + Send>)> {
    let lens = comm.allgather(&len).await?;
    let total = lens.iter().fold(0, |sum: usize, &len| sum.saturating_add(len));
    let mut memory = comm.alloc_shared::<u8>(if comm.rank() == 0 { total.max(1) } else { 0 }).ok();
    let (own_address, region) =
        (memory.as_mut().map(|it| it.as_mut_ptr().expose_provenance()), map_region(comm, 0));
    let mut offset = own_address.and_then(|it| region?.get_offset(it, total)).unwrap_or(PRIVATE);
    comm.bcast(&mut offset, 0).await?;
    let first = match comm.rank() {
        0 => own_address,
        _ => region.and_then(|it| it.get_address(offset, total)).map(|it| it.expose_provenance()),
    };
    let failed = comm
        .allreduce(
            &[memory.is_none(), first.is_none()].map(|it| usize::from(it) * (comm.rank() + 1)),
            Max,
        )
        .await?;
    match (failed, first) {
        ([0, 0], Some(first)) => {
            let addresses =
                lens.iter().scan(first, |next, len| Some(std::mem::replace(next, *next + len)));
            Ok((addresses.collect(), Box::new(memory)))
        }
        ([(1..), _], _) => {
            Err(Error::AllocationFailed { rank: comm.group().peers()[0] as usize, bytes: total })
        }
        ([_, rank], _) => {
            let problem = format!(
                "rank {} cannot map {total} bytes of rank 0's memory; a shared window needs one host",
                rank - 1
            );
            Err(create_error(parent, WindowFault::Sharing, problem))
        }
    }
}

impl RawWindow {
    /// Creates a window on all ranks of `comm`. A displacement at this rank counts `unit` bytes.
    /// The ranks must give the same `digest` of their element type.
    ///
    /// # Safety
    /// Other ranks may read and write the memory of `exposure` until [`free`](Self::free) returns
    /// it. If that never happens, they may do so for as long as its owner lives.
    #[track_caller]
    pub unsafe fn create(
        comm: &Comm,
        exposure: Exposure,
        unit: usize,
        digest: u64,
    ) -> Call<impl Future<Output = Result<RawWindow>> + Send> {
        Call::collective(comm, "window creation", async move {
            comm.one_group("a window")?;
            let own = comm.dup().await?;
            own.assume_ordered();
            own.set_name(&own.name().replace("communicator", "window"));
            RawWindow::assemble(comm, own, exposure, (unit, digest)).await
        })
    }

    async fn assemble(
        parent: &Comm,
        comm: Comm,
        exposure: Exposure,
        (unit, digest): (usize, u64),
    ) -> Result<RawWindow> {
        let (is_dynamic, has_failed) =
            (matches!(exposure, Exposure::Dynamic), matches!(exposure, Exposure::Unallocated(_)));
        let mut contiguous = None;
        let (base, len, owner): (_, _, Box<dyn Any + Send>) = match exposure {
            Exposure::Memory { address, len, owner } => (address, len, owner),
            Exposure::Unallocated(len) => (0, len, Box::new(())),
            Exposure::Dynamic => (0, 0, Box::new(())),
            Exposure::Contiguous(len) => {
                let (addresses, owner) = allocate_contiguous(parent, &comm, len).await?;
                (contiguous.insert(addresses)[comm.rank()], len, owner)
            }
        };
        let control_len = ControlBlock::get_len(comm.size());
        let mut lines = Vec::new_in(comm.shared_allocator());
        lines.resize(control_len.div_ceil(size_of::<ControlLine>()), ControlLine([0; _]));
        let control_address = lines.as_mut_ptr().cast::<u8>();
        // SAFETY: the block is zeros, and the engine keeps it from here on.
        let control = unsafe { ControlBlock::new(control_address, comm.size()) };
        let own_memory = WindowMemory { base, control };
        let exposed = Exposed::new(
            own_memory,
            if has_failed { 0 } else { len },
            comm.group().peers().clone(),
            Box::<Owned>::new((owner, lines)),
        );
        let serial = comm.core().lock().one_sided().expose(exposed);

        let own_region = comm.core().lock().peers().get_own_region();
        let locate =
            |address, len| own_region.and_then(|it| it.get_offset(address, len)).unwrap_or(PRIVATE);
        let card = Card {
            serial: serial as usize,
            len,
            unit,
            memory_offset: if len == 0 { 0 } else { locate(base, len) },
            control_offset: locate(control_address.addr(), control_len),
            digest: digest ^ u64::from(is_dynamic),
            has_failed: has_failed.into(),
        };
        let cards: Vec<u8> = comm.allgather(bytemuck::bytes_of(&card)).await?;
        let cards: Vec<Card> =
            cards.chunks(size_of::<Card>()).map(bytemuck::pod_read_unaligned).collect();
        if let Err(error) = check_cards(parent, &cards) {
            let memory = comm.core().lock().one_sided().withdraw(serial);
            drop(memory);
            return Err(error);
        }

        let create_target = |(rank, card): (usize, &Card)| {
            let peer = comm.group().peers()[rank];
            let is_near =
                contiguous.is_some() || comm.core().lock().peers().get_route(peer) == Route::Memory;
            let region = is_near.then(|| map_region(&comm, rank)).flatten();
            let map = |offset, len| region?.get_address(offset, len);
            // SAFETY: its rank keeps the block until all members have freed or dropped the window.
            let to_control = |address| unsafe { ControlBlock::new(address, comm.size()) };
            let (base, control) = match &contiguous {
                _ if rank == comm.rank() => (Some(base), Some(own_memory.control)),
                Some(addresses) => {
                    (Some(addresses[rank]), map(card.control_offset, control_len).map(to_control))
                }
                None => (
                    map(card.memory_offset, card.len).map(|it| it.expose_provenance()),
                    map(card.control_offset, control_len).map(to_control),
                ),
            };
            Target {
                address: Address { context: comm.context(), peer, serial: card.serial as u32 },
                len: if is_dynamic { usize::MAX } else { card.len },
                unit: card.unit,
                memory: base
                    .zip(control)
                    .filter(|_| !is_dynamic)
                    .map(|(base, control)| WindowMemory { base, control }),
                control,
                state: Default::default(),
                sent_count: 0.into(),
                flushed_count: 0.into(),
            }
        };
        let targets: Box<[_]> = cards.iter().enumerate().map(create_target).collect();
        let (types, is_recorded) = {
            let mut engine = comm.core().lock();
            (engine.get_type_check(), is_recording(&mut engine))
        };
        let is_mapped = targets.iter().all(|target| target.memory.is_some());
        let (mode, exposure, poll_count, is_freed) = Default::default();
        Ok(RawWindow {
            comm,
            targets,
            is_mapped,
            is_dynamic,
            is_recorded,
            types,
            mode,
            exposure,
            poll_count,
            is_freed,
        })
    }

    /// Ends the window on all ranks, and returns the owner of this rank's memory. Nothing else may
    /// be called afterwards. MPI's name is `MPI_Win_free`.
    pub async fn free(&self, site: Site) -> Result<Box<dyn Any + Send>> {
        self.check_no_epoch("free")?;
        self.check_not_exposed("free")?;
        self.wait_for_all_targets(Goal::Executed, site).await?;
        // Not a barrier, which another rank's fence would match.
        self.comm.allreduce(&0u8, BitAnd).await?;
        self.is_freed.store(true, Relaxed);
        let memory = self.comm.core().lock().one_sided().withdraw(self.get_own_serial());
        let owned = memory.and_then(|it| it.downcast::<Owned>().ok());
        Ok(owned
            .ok_or_else(|| {
                self.create_error("free", WindowFault::Epoch, "the window is freed already")
            })?
            .0)
    }
}

/// Gives the same answer on all ranks.
fn check_cards(parent: &Comm, cards: &[Card]) -> Result<()> {
    if let Some(rank) = cards.iter().position(|card| card.has_failed != 0) {
        return Err(Error::AllocationFailed {
            rank: parent.group().peers()[rank] as usize,
            bytes: cards[rank].len,
        });
    }
    match cards.iter().position(|card| card.digest != cards[0].digest) {
        Some(rank) => Err(create_error(
            parent,
            WindowFault::Type,
            format!("ranks 0 and {rank} give different element types or kinds of window"),
        )),
        None => Ok(()),
    }
}
