//! A frame on a socket: its payload's length, its header, its payload. No padding.

use crate::Header;

/// The longest payload of a frame. A longer one closes the link.
pub const LONGEST_PAYLOAD: usize = 1 << 20;

/// What comes before the payload, in the job's byte order.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Prefix {
    pub len: u64,
    pub header: Header,
}

pub const PREFIX: usize = size_of::<Prefix>();
