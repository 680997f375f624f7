//! Reads and writes, in all their forms.

use rankwise::datatype::BufferMut;
use rankwise::{Error, block_on};
use rankwise_io::raw::Coordination::{Collective, Independent};
use rankwise_io::raw::Direction::{Read, Write};
use rankwise_io::raw::{Coordination, Direction, Position, RawFile, Transfer};

use super::OpenFile;
use super::representation::Representation;
use crate::abi;
use crate::buffer::Data;
use crate::errors::{Failure, Outcome, fail};
use crate::handle::{Handle, Held};
use crate::pointer::{Address, Ptr};
use crate::request::{self, Running};
use crate::status::Reports;

/// How the program learns the result, with the argument that only that form has.
#[derive(Clone, Copy)]
pub enum Completion {
    Blocking(Ptr<abi::Status>),
    Started(Ptr<abi::Request>),
    /// From the matching `_end` call.
    Split(),
}

/// A collective between its `_begin` and its `_end`.
pub struct SplitCollective {
    name: &'static str,
    running: Running,
}

/// Where a transfer starts.
#[derive(Clone, Copy)]
enum Start {
    /// After so many etypes.
    Offset(i64),
    IndividualPointer,
    SharedPointer,
}

/// A buffer as a representation other than the native one stores it.
struct Conversion {
    representation: Representation,
    data: Data,
    /// The program may free it while a nonblocking read runs.
    datatype: Held<abi::Datatype>,
    bytes: Vec<u8>,
}

impl Conversion {
    fn new(
        representation: Representation,
        data: Data,
        direction: Direction,
    ) -> Outcome<Conversion> {
        let len = representation.get_size(data.datatype)?.saturating_mul(data.count as usize);
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(len)
            .map_err(|_| fail!(ERR_NO_MEM, "cannot allocate {len} bytes to convert"))?;
        bytes.resize(len, 0);
        if direction == Write {
            representation.encode(data, &mut bytes)?;
        }
        Ok(Conversion { representation, data, datatype: data.datatype.hold()?, bytes })
    }

    /// Ends a transfer of `len` bytes of the file, and returns how many bytes of memory that is.
    fn finish(mut self, direction: Direction, len: usize) -> Outcome<usize> {
        let item_len = (self.bytes.len() / self.data.count as usize).max(1);
        let (whole_count, partial_len) = (len / item_len, len % item_len);
        if direction == Read && len > 0 {
            let read = &mut self.bytes[..len.next_multiple_of(item_len)];
            if partial_len > 0 {
                // The file ends inside an item, whose other elements keep their values.
                let address =
                    self.data.address.shifted(whole_count as isize * self.datatype.extent());
                let mut item = vec![0; item_len];
                self.representation.encode(Data::new(address, 1, self.data.datatype), &mut item)?;
                read[len..].copy_from_slice(&item[partial_len..]);
            }
            self.representation
                .decode(read, Data { count: len.div_ceil(item_len) as i64, ..self.data })?;
        }
        Ok((len as u128 * self.datatype.size as u128 / item_len as u128) as usize)
    }
}

/// A transfer whose arguments have been checked.
struct Prepared {
    transfer: Transfer,
    conversion: Option<Conversion>,
}

impl Prepared {
    /// Advances the individual pointer, if that is where it starts.
    fn new(
        file: &OpenFile,
        direction: Direction,
        coordination: Coordination,
        start: Start,
        data: Data,
    ) -> Outcome<Prepared> {
        file.check_direction(direction)?;
        if !matches!(start, Start::SharedPointer) {
            file.check_random_access()?;
        }
        let (mut memory, representation) = (data.buffer()?, file.view.lock().representation);
        let mut conversion = None;
        if !representation.is_native() && !memory.is_empty() {
            // A conversion uses the address itself, and may do so after the call has returned.
            if crate::fortran::Section::from_buffer(data.address).is_some() {
                return Err(fail!(
                    ERR_BUFFER,
                    "an array section with gaps needs the native datarep"
                ));
            }
            memory = conversion
                .insert(Conversion::new(representation, data, direction)?)
                .bytes
                .raw_mut();
        }
        let (mut view, len) = (file.view.lock(), memory.len() as u64);
        if !len.is_multiple_of(view.unit) {
            return Err(fail!(
                ERR_IO,
                "{len} bytes are not a whole number of etypes of {} bytes",
                view.unit
            ));
        }
        let position = match start {
            Start::Offset(offset) => Position::At(view.convert_offset(offset)?),
            Start::SharedPointer => Position::Shared,
            Start::IndividualPointer => {
                let end = view.position.saturating_add(len);
                Position::At(std::mem::replace(&mut view.position, end))
            }
        };
        let transfer = Transfer {
            direction,
            coordination,
            position,
            view: view.selected.clone(),
            memory,
            is_stable: true,
        };
        Ok(Prepared { transfer, conversion })
    }

    /// The future must run to its end.
    async fn run(self, raw: &RawFile) -> rankwise::Result<rankwise::Status> {
        let mut status = rankwise::Status::EMPTY;
        // SAFETY: the memory is the conversion's, or the program's, which MPI has it leave alone
        // until the call or the request completes.
        status.bytes = unsafe { raw.transfer(&self.transfer) }.await?;
        if let Some(conversion) = self.conversion {
            let converted = conversion.finish(self.transfer.direction, status.bytes);
            status.bytes =
                converted.map_err(|failure| Error::Value(failure.get_message().into()))?;
        }
        Ok(status)
    }

    fn start(self, file: &OpenFile) -> Running {
        let raw = file.raw.clone();
        file.raw.comm().start_task(async move { self.run(&raw).await })
    }
}

fn report(
    file: abi::File,
    result: rankwise::Result<rankwise::Status>,
    status: Ptr<abi::Status>,
) -> Outcome {
    status.report(0, Reports::File(file.into()).translate(result.map_err(Failure::from)?))
}

fn run_transfer(
    name: &'static str,
    handle: abi::File,
    (direction, coordination, start): (Direction, Coordination, Start),
    data: Data,
    completion: Completion,
) -> Outcome {
    let file = handle.get()?;
    let prepare = || {
        let prepared = Prepared::new(file, direction, coordination, start, data);
        if coordination == Collective { file.share_check(prepared) } else { prepared }
    };
    match completion {
        Completion::Blocking(status) => report(handle, block_on(prepare()?.run(&file.raw)), status),
        Completion::Started(request) => {
            request.write(abi::REQUEST_NULL)?;
            request::create_for_file(handle, prepare()?.start(file), request)
        }
        Completion::Split() => match &mut *file.split_collective.lock() {
            Some(active) => Err(fail!(ERR_IO, "MPI_File_{}_begin has not been ended", active.name)),
            vacant => prepare().map(|prepared| {
                *vacant = Some(SplitCollective { name, running: prepared.start(file) })
            }),
        },
    }
}

fn end_split(name: &str, file: abi::File, status: Ptr<abi::Status>) -> Outcome {
    let active = file.get()?.split_collective.lock().take_if(|active| active.name == name);
    let active =
        active.ok_or_else(|| fail!(ERR_IO, "MPI_File_{name}_begin has not been called"))?;
    report(file, active.running.wait(), status)
}

/// Defines each transfer, and the end of its split form if it has one.
macro_rules! transfers {
    ($($name:ident($($offset:ident)?) $(/ $end:ident)?: $kind:expr;)*) => {$(
        pub fn $name(file: abi::File, $($offset: i64,)? data: Data, completion: Completion) -> Outcome {
            run_transfer(stringify!($name), file, $kind, data, completion)
        }

        $(pub fn $end(file: abi::File, _buffer: Address, status: Ptr<abi::Status>) -> Outcome {
            end_split(stringify!($name), file, status)
        })?
    )*};
}

transfers! {
    read(): (Read, Independent, Start::IndividualPointer);
    write(): (Write, Independent, Start::IndividualPointer);
    read_all() / read_all_end: (Read, Collective, Start::IndividualPointer);
    write_all() / write_all_end: (Write, Collective, Start::IndividualPointer);
    read_at(offset): (Read, Independent, Start::Offset(offset));
    write_at(offset): (Write, Independent, Start::Offset(offset));
    read_at_all(offset) / read_at_all_end: (Read, Collective, Start::Offset(offset));
    write_at_all(offset) / write_at_all_end: (Write, Collective, Start::Offset(offset));
    read_shared(): (Read, Independent, Start::SharedPointer);
    write_shared(): (Write, Independent, Start::SharedPointer);
    read_ordered() / read_ordered_end: (Read, Collective, Start::SharedPointer);
    write_ordered() / write_ordered_end: (Write, Collective, Start::SharedPointer);
}
