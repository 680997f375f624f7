//! Creating and freeing windows.

use std::panic::Location;

use parking_lot::Mutex;
use rankwise::block_on;
use rankwise::raw::{Exposure, RawWindow};

use super::{HINTS, Window, update_hints};
use crate::abi;
use crate::attribute::Attributes;
use crate::buffer::Data;
use crate::errors::{Outcome, fail};
use crate::group::rank_from;
use crate::handle::Handle;
use crate::memory::Allocation;
use crate::pointer::{Address, Numbers, Ptr};

fn check_size(size: i64) -> Outcome<usize> {
    size.try_into().map_err(|_| fail!(ERR_SIZE, "the size is negative: {size}"))
}

/// Creates a window whose memory `expose` gives, once the arguments are checked. Returns its base.
fn create(
    (flavor, size, unit): (i32, i64, i64),
    (given_hints, comm): (abi::Info, abi::Comm),
    win: Ptr<abi::Win>,
    expose: impl FnOnce(usize) -> Outcome<Exposure>,
) -> Outcome<Address> {
    let (on, win) = (comm.on()?, win.checked()?);
    if on.comm.is_inter() {
        return Err(fail!(ERR_COMM, "a window cannot lie on an intercommunicator"));
    }
    let unit = i32::try_from(unit)
        .ok()
        .filter(|&it| it > 0)
        .ok_or_else(|| fail!(ERR_DISP, "the displacement unit is {unit}"))?;
    let hints = Mutex::new(HINTS.map(|(key, value)| (key.into(), value.into())).into());
    update_hints(&hints, given_hints)?;
    let exposure = expose(check_size(size)?)?;
    let raw = on.waiting(|| {
        // SAFETY: MPI has the program keep a window's memory until it frees the window.
        Ok(unsafe { RawWindow::create(on.comm, exposure, unit as usize, 0) }.wait()?)
    })?;
    let base = Ptr::to(raw.query(raw.comm().rank())?.2.unwrap_or_default().cast());
    let (attributes, (handler, name)) = (Attributes::new(), Default::default());
    Handle::create(
        Window { raw, base, size, unit, flavor, attributes, handler, name, hints },
        win,
    )?;
    Ok(base)
}

/// Like [`create`], for a window whose base the program gets in `base`.
fn allocate(
    shape: (i32, i64, i64),
    arguments: (abi::Info, abi::Comm),
    (base, win): (Address, Ptr<abi::Win>),
    expose: impl FnOnce(usize) -> Outcome<Exposure>,
) -> Outcome {
    base.cast::<Address>().checked()?.write(create(shape, arguments, win, expose)?)
}

/// The addresses of `size` bytes of the program's, which other ranks are to access.
fn get_addresses(base: Address, size: i64) -> Outcome<std::ops::Range<usize>> {
    let (start, len) = (base.raw().expose_provenance(), check_size(size)?);
    if (Data { address: base, count: size, datatype: abi::BYTE }).buffer()?.is_on_device() {
        return Err(fail!(ERR_BASE, "a window cannot lie in a device's memory"));
    }
    Ok(start..start.saturating_add(len))
}

pub fn win_create(
    base: Address,
    size: i64,
    unit: i64,
    hints: abi::Info,
    comm: abi::Comm,
    win: Ptr<abi::Win>,
) -> Outcome {
    let expose = |len| {
        Ok(Exposure::Memory { address: get_addresses(base, size)?.start, len, owner: Box::new(()) })
    };
    create((abi::WIN_FLAVOR_CREATE, size, unit), (hints, comm), win, expose).map(drop)
}

pub fn win_allocate(
    size: i64,
    unit: i64,
    hints: abi::Info,
    comm: abi::Comm,
    base: Address,
    win: Ptr<abi::Win>,
) -> Outcome {
    let expose = |len| {
        let to_exposure = |it: Allocation| Exposure::Memory {
            address: it.address.raw().expose_provenance(),
            len,
            owner: Box::new(it),
        };
        Ok(Allocation::new(len, hints)?.map_or(Exposure::Unallocated(len), to_exposure))
    };
    allocate((abi::WIN_FLAVOR_ALLOCATE, size, unit), (hints, comm), (base, win), expose)
}

pub fn win_allocate_shared(
    size: i64,
    unit: i64,
    hints: abi::Info,
    comm: abi::Comm,
    base: Address,
    win: Ptr<abi::Win>,
) -> Outcome {
    let expose = |len| Ok(Exposure::Contiguous(len));
    allocate((abi::WIN_FLAVOR_SHARED, size, unit), (hints, comm), (base, win), expose)
}

pub fn win_create_dynamic(hints: abi::Info, comm: abi::Comm, win: Ptr<abi::Win>) -> Outcome {
    create((abi::WIN_FLAVOR_DYNAMIC, 0, 1), (hints, comm), win, |_| Ok(Exposure::Dynamic)).map(drop)
}

pub fn win_shared_query(
    win: abi::Win,
    rank: i32,
    size: Ptr<i64>,
    unit: Numbers,
    base: Address,
) -> Outcome {
    let window = win.get()?;
    if window.flavor == abi::WIN_FLAVOR_DYNAMIC {
        return Err(fail!(ERR_RMA_FLAVOR, "a dynamic window has no memory to query"));
    }
    let has_memory = |&rank: &usize| window.raw.query(rank).is_ok_and(|(len, ..)| len > 0);
    let rank = match rank {
        abi::PROC_NULL => (0..window.raw.comm().size()).find(has_memory).unwrap_or(0),
        rank => rank_from(rank)?,
    };
    let (len, unit_len, address) = window.raw.query(rank)?;
    // MPICH gives a null address for an empty part, and programs test for that.
    let address = address.filter(|_| len > 0);
    size.write(address.map_or(0, |_| len as i64))?;
    unit.write(unit_len as i64)?;
    base.cast::<Address>().write(Ptr::to(address.unwrap_or_default().cast()))
}

pub fn win_attach(win: abi::Win, base: Address, size: i64) -> Outcome {
    // SAFETY: MPI has the program keep the memory until it detaches it.
    Ok(unsafe { win.raw()?.attach(get_addresses(base, size)?) }?)
}

pub fn win_detach(win: abi::Win, base: Address) -> Outcome {
    Ok(win.raw()?.detach(base.raw().addr())?)
}

pub fn win_free(win: Ptr<abi::Win>) -> Outcome {
    let handle = win.read()?;
    let window = handle.get()?;
    let free = || {
        window.attributes.clear(handle.into())?;
        Ok(block_on(window.raw.free(Location::caller()))?)
    };
    let freed: Outcome<_> = free();
    freed.map_err(|failure| failure.on(handle))?;
    Handle::free(win)
}
