//! The buffers of `mpi_f08`, which are gfortran's array descriptors.
//!
//! MPI treats an array section as if its elements were adjacent. One that is not contiguous is
//! passed to the C function as its descriptor's address with the top bit set. Where that address
//! becomes a buffer, [`Section::lend`] maps the datatype onto the elements, so nothing is copied.

use rankwise::Layout;
use rankwise::datatype::{Primitive, RawBuffer};

use super::import_buffer;
use crate::datatype::Datatype;
use crate::errors::{Outcome, fail};
use crate::pointer::{Address, Ptr};

const SECTION_BIT: usize = 1 << 63;

/// The descriptor of gfortran 8 and later. A [`Dimension`] for each rank follows it.
#[repr(C)]
pub struct Descriptor {
    base: Address,
    offset: isize,
    pub element_size: usize,
    version: i32,
    rank: u8,
    type_and_attribute: [u8; 3],
    /// The bytes that a stride of 1 stands for.
    span: isize,
}

#[repr(C)]
struct Dimension {
    stride: isize,
    lower_bound: isize,
    upper_bound: isize,
}

/// An array that the program has passed to the current call.
pub struct Section(Ptr<Descriptor>);

impl Section {
    pub fn new(descriptor: Address) -> Section {
        Section(descriptor.cast())
    }

    /// The inverse of [`get_buffer`](Self::get_buffer), for a section that is not contiguous.
    pub fn from_buffer(buffer: Address) -> Option<Section> {
        let is_section = buffer.raw().addr() >> 62 == SECTION_BIT >> 62;
        is_section.then(|| Section(Ptr::to(buffer.raw().map_addr(|it| it ^ SECTION_BIT)).cast()))
    }

    fn get_descriptor(&self) -> &Descriptor {
        // SAFETY: the program passed a descriptor.
        unsafe { &*self.0.raw() }
    }

    /// The extent and the stride in bytes of each dimension, the fastest first.
    fn list_dimensions(&self) -> impl Iterator<Item = (usize, isize)> {
        let Descriptor { rank, span, .. } = self.get_descriptor();
        // SAFETY: the dimensions follow the descriptor.
        let dimensions: &[Dimension] =
            unsafe { std::slice::from_raw_parts(self.0.raw().add(1).cast(), usize::from(*rank)) };
        dimensions.iter().map(move |it| {
            (usize::try_from(it.upper_bound - it.lower_bound + 1).unwrap_or(0), it.stride * span)
        })
    }

    /// An assumed-size array has a last extent of 0 here, and is contiguous as an empty one is.
    fn is_contiguous(&self) -> bool {
        let mut size = self.get_descriptor().element_size;
        let mut has_gap = false;
        for (extent, stride) in self.list_dimensions() {
            has_gap |= extent > 1 && stride != size as isize;
            size *= extent;
        }
        !has_gap || size == 0
    }

    /// The address of its first element, or the sentinel that it is.
    pub fn get_address(&self) -> Address {
        import_buffer(self.get_descriptor().base)
    }

    /// What stands for it in a call that has a datatype.
    pub fn get_buffer(&self) -> Address {
        match self.is_contiguous() {
            true => self.get_address(),
            false => Ptr::to(self.0.raw().map_addr(|it| it | SECTION_BIT)).cast(),
        }
    }

    /// The displacement of the byte at `offset` among the elements.
    fn locate(&self, offset: usize) -> isize {
        let element_size = self.get_descriptor().element_size;
        let (mut index, mut displacement) =
            (offset / element_size, (offset % element_size) as isize);
        for (extent, stride) in self.list_dimensions() {
            displacement += (index % extent) as isize * stride;
            index /= extent;
        }
        displacement
    }

    /// The buffer of `count` copies of `datatype`, from `shift` bytes into the elements.
    pub fn lend(&self, shift: isize, count: usize, datatype: &Datatype) -> Outcome<RawBuffer> {
        let Descriptor { base, element_size, .. } = *self.get_descriptor();
        let size = self.list_dimensions().fold(element_size, |size, (extent, _)| size * extent);
        let primitive =
            datatype.layout.uniform().filter(|it| element_size.is_multiple_of(it.size()));
        let primitive = primitive.unwrap_or(Primitive::Byte);
        let (unit, unit_size) = (Layout::primitive(primitive), primitive.size());
        if shift == 0 && datatype.dense.is_some() && datatype.bytes(count)? == size {
            let element = Layout::contiguous(element_size / unit_size, &unit)?;
            let add_dimension =
                |inner, (extent, stride)| Layout::hvector(extent, 1, stride, &inner);
            let layout = self.list_dimensions().try_fold(element, add_dimension)?;
            return Ok(RawBuffer::new(base.raw().cast(), 1, &layout)?);
        }
        let mut blocks = Vec::new();
        for (displacement, length) in Layout::contiguous(count, &datatype.layout)?.blocks() {
            let start = usize::try_from(displacement + shift).ok();
            let start =
                start.filter(|start| start + length <= size && start.is_multiple_of(unit_size));
            let mut offset = start.ok_or_else(|| {
                let label = datatype.label();
                fail!(ERR_BUFFER, "{count} x {label} do not fit an array section of {size} bytes")
            })?;
            let end = offset + length;
            while offset < end {
                let next = end.min((offset + 1).next_multiple_of(element_size));
                blocks.push(((next - offset) / unit_size, self.locate(offset)));
                offset = next;
            }
        }
        Ok(RawBuffer::new(base.raw().cast(), 1, &Layout::hindexed(&blocks, &unit)?)?)
    }
}
