//! Packing, as the engine does it and as external32.

use rankwise::datatype::{Primitive, RawBuffer};

use super::makeup::Number;
use crate::abi;
use crate::buffer::{Data, lend, packed};
use crate::errors::{Outcome, fail};
use crate::handle::Handle;
use crate::pointer::{Address, Numbers, Ptr, natural};

/// The next `bytes` of the program's packed buffer, past which `position` then moves.
fn advance(address: Address, size: i64, position: Numbers, bytes: usize) -> Outcome<RawBuffer> {
    let (at, size) = (natural("the position", position.read_at(0)?)?, natural("the size", size)?);
    if at + bytes > size {
        return Err(fail!(ERR_TRUNCATE, "{bytes} bytes at position {at} do not fit in {size}"));
    }
    let window = lend(address, at as isize, bytes, abi::PACKED.get()?)?;
    position.write((at + bytes) as i64).map(|()| window)
}

fn copy(from: &RawBuffer, into: &RawBuffer) -> Outcome {
    // SAFETY: the program has lent both to this call, and they are equally long.
    Ok(unsafe { RawBuffer::copy(from, 0, into, 0, from.len()) }?)
}

pub fn pack(data: Data, into: Address, size: i64, position: Numbers, _: abi::Comm) -> Outcome {
    let buffer = data.buffer()?;
    advance(into, size, position, buffer.len()).and_then(|window| copy(&buffer, &window))
}

pub fn unpack(from: Address, size: i64, position: Numbers, data: Data, _: abi::Comm) -> Outcome {
    let buffer = data.buffer()?;
    advance(from, size, position, buffer.len()).and_then(|window| copy(&window, &buffer))
}

pub fn pack_size(count: i64, datatype: abi::Datatype, _: abi::Comm, size: Numbers) -> Outcome {
    size.write(Data::new(Ptr::mark(0), count, datatype).bytes()? as i64)
}

/// The external32 bytes of `data`, if that is the representation `name`d.
fn external_bytes(name: Ptr<u8>, data: Data) -> Outcome<usize> {
    match &name.text()?[..] {
        b"external32" => Ok(data.datatype.get()?.makeup.external(data.bytes()?)),
        other => {
            Err(fail!(ERR_UNSUPPORTED_DATAREP, "\"{}\" is not external32", other.escape_ascii()))
        }
    }
}

/// The bits of x87's fraction, below its explicit integer bit; and how far binary128 has them up.
const FRACTION: u128 = (1 << 63) - 1;
const FRACTION_SHIFT: u32 = 112 - 63;

impl Number {
    fn is_x87(self) -> bool {
        cfg!(target_arch = "x86_64") && self.primitive == Primitive::LongDouble
    }

    /// Appends the big-endian form of `native`. A narrowed integer keeps its low bytes.
    fn export(self, native: &[u8], into: &mut Vec<u8>) {
        let mut bits = native.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        if self.is_x87() {
            bits = (bits >> 64) << 112 | (bits & FRACTION) << FRACTION_SHIFT;
        }
        into.extend(&bits.to_be_bytes()[16 - self.external..]);
    }

    /// The inverse of [`export`](Self::export).
    fn import(self, external: &[u8], into: &mut Vec<u8>) {
        let negative = self.primitive.signless() != self.primitive && external[0] >= 0x80;
        let fill = if negative { u128::MAX } else { 0 };
        let mut bits = external.iter().fold(fill, |bits, &byte| bits << 8 | u128::from(byte));
        if self.is_x87() {
            let normal = u128::from(bits >> 112 & 0x7fff != 0);
            bits = (bits >> 112) << 64 | normal << 63 | bits >> FRACTION_SHIFT & FRACTION;
        }
        into.extend(&bits.to_le_bytes()[..self.primitive.size()]);
    }
}

/// Converts each number of `data`'s sequence, reading `width` bytes of `from` for it.
fn recode(
    data: Data,
    from: &RawBuffer,
    into: &RawBuffer,
    width: fn(Number) -> usize,
    convert: fn(Number, &[u8], &mut Vec<u8>),
) -> Outcome {
    let (from, mut at, mut converted) = (packed(from)?, 0, Vec::with_capacity(into.len()));
    data.datatype.get()?.makeup.each_number(data.bytes()?, &mut |number| {
        convert(number, &from[at..][..width(number)], &mut converted);
        at += width(number);
    });
    crate::buffer::unpack(&converted, into)
}

pub fn pack_external(
    name: Ptr<u8>,
    data: Data,
    into: Address,
    size: i64,
    position: Numbers,
) -> Outcome {
    let (buffer, window) =
        (data.buffer()?, advance(into, size, position, external_bytes(name, data)?)?);
    recode(data, &buffer, &window, |number| number.primitive.size(), Number::export)
}

pub fn unpack_external(
    name: Ptr<u8>,
    from: Address,
    size: i64,
    position: Numbers,
    data: Data,
) -> Outcome {
    let (buffer, window) =
        (data.buffer()?, advance(from, size, position, external_bytes(name, data)?)?);
    recode(data, &window, &buffer, |number| number.external, Number::import)
}

pub fn pack_external_size(
    name: Ptr<u8>,
    count: i64,
    datatype: abi::Datatype,
    size: Numbers,
) -> Outcome {
    size.write(external_bytes(name, Data::new(Ptr::mark(0), count, datatype))? as i64)
}
