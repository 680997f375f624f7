//! Layouts, buffers and operators, each against a naive model.

mod buffers;
mod derive;
mod layouts;
mod model;
mod nesting;
mod operators;
mod signatures;

use rankwise_datatype::{Buffer, BufferMut};

fn packed(buffer: &(impl Buffer + ?Sized)) -> Vec<u8> {
    let raw = buffer.raw();
    let mut bytes = vec![0; raw.len()];
    // SAFETY: the whole of a borrowed buffer.
    unsafe { raw.pack(0, &mut bytes) };
    bytes
}

fn unpack(buffer: &mut (impl BufferMut + ?Sized), bytes: &[u8]) {
    let raw = buffer.raw_mut();
    assert_eq!(raw.len(), bytes.len());
    // SAFETY: the whole of an exclusively borrowed buffer.
    unsafe { raw.unpack(0, bytes) };
}
