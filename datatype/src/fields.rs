//! The layouts of structs, built from their fields once for each type.

use std::any::TypeId;
use std::sync::OnceLock;

use crate::{Datatype, Layout, LayoutError, Primitive};

/// One field of a struct, as `#[derive(Datatype)]` describes it.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    offset: usize,
    packed: usize,
    primitive: Option<Primitive>,
    layout: fn() -> Layout,
}

impl Field {
    /// A `T` at `offset`.
    pub const fn of<T: Datatype>(offset: usize) -> Field {
        Field { offset, packed: T::PACKED, primitive: T::PRIMITIVE, layout: T::layout }
    }

    /// [`Datatype::PRIMITIVE`] for a struct `S` of these fields.
    pub const fn primitive<S>(mut fields: &[Field]) -> Option<Primitive> {
        let [Field { primitive: Some(first), .. }, ..] = *fields else { return None };
        let mut end = 0;
        while let [field, rest @ ..] = fields {
            if field.offset != end
                || !matches!(field.primitive, Some(own) if own as u8 == first as u8)
            {
                return None;
            }
            (end, fields) = (end + field.packed, rest);
        }
        if end == size_of::<S>() { Some(first) } else { None }
    }

    /// [`Datatype::layout`] for a struct `S` of these fields, which are packed in the order given.
    ///
    /// # Safety
    /// They are all the fields of `S`. The first call for a type fixes its layout for everyone, so
    /// safe code must not make it:
    ///
    /// ```compile_fail,E0133
    /// # use rankwise_datatype::{Complex, Field};
    /// Field::layout::<Complex<f32>>(&[Field::of::<u64>(4096)]);
    /// ```
    pub unsafe fn layout<S: 'static>(fields: &[Field]) -> Layout {
        cached::<S>(|| {
            let place = |field: &Field| (1, field.offset as isize, (field.layout)());
            let fields: Vec<_> = fields.iter().map(place).collect();
            Layout::structure(&fields)?.resized(0, size_of::<S>() as isize)
        })
    }
}

/// An entry of a list that only grows, so that reading it takes no lock.
struct Entry {
    id: TypeId,
    layout: Layout,
    next: OnceLock<Box<Entry>>,
}

/// The layout of `T`, built on first use. A `static` in a generic function is shared by all its
/// instances, hence a table.
pub(crate) fn cached<T: 'static>(build: impl Fn() -> Result<Layout, LayoutError>) -> Layout {
    const BUCKETS: usize = 251;
    static TABLE: [OnceLock<Box<Entry>>; BUCKETS] = [const { OnceLock::new() }; BUCKETS];
    let id = TypeId::of::<T>();
    let mut slot = &TABLE[(size_of::<T>() ^ std::any::type_name::<T>().len()) % BUCKETS];
    loop {
        let Some(entry) = slot.get() else {
            // Building looks up the fields' layouts, perhaps in this slot, so it happens outside it.
            let layout = build().expect("a Rust type fits in memory");
            slot.get_or_init(|| Box::new(Entry { id, layout, next: OnceLock::new() }));
            continue;
        };
        if entry.id == id {
            return entry.layout.clone();
        }
        slot = &entry.next;
    }
}
