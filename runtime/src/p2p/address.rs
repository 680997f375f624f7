//! What can stand for a peer or a tag.

/// The largest tag.
pub const MAX_TAG: u32 = i32::MAX as u32;

/// In a receive or a probe: any source, or any tag. MPI's names are `MPI_ANY_SOURCE` and
/// `MPI_ANY_TAG`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Any;

/// Where a send goes: a rank, or an `Option` whose `None` does nothing, like `MPI_PROC_NULL`.
pub trait Destination: Copy + Send + 'static {
    /// The rank, if any.
    fn destination(self) -> Option<usize>;
}

impl Destination for usize {
    #[inline]
    fn destination(self) -> Option<usize> {
        Some(self)
    }
}

impl Destination for Option<usize> {
    #[inline]
    fn destination(self) -> Option<usize> {
        self
    }
}

/// A source chosen at run time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// This rank.
    Rank(usize),
    /// Whichever rank's message comes first.
    Any,
    /// No rank: the receive does nothing.
    Nobody,
}

/// Where a receive comes from: a rank, [`Any`], an `Option` whose `None` does nothing, or an
/// [`Origin`].
pub trait Source: Copy + Send + 'static {
    /// The same, as an enum.
    fn origin(self) -> Origin;
}

impl<D: Destination> Source for D {
    #[inline]
    fn origin(self) -> Origin {
        self.destination().map_or(Origin::Nobody, Origin::Rank)
    }
}

impl Source for Any {
    #[inline]
    fn origin(self) -> Origin {
        Origin::Any
    }
}

impl Source for Origin {
    #[inline]
    fn origin(self) -> Origin {
        self
    }
}

/// Which tags a receive takes: one, [`Any`], or an `Option` whose `None` takes any.
pub trait TagFilter: Copy + Send + 'static {
    /// The one tag, or `None` for any.
    fn tag(self) -> Option<u32>;
}

impl TagFilter for u32 {
    #[inline]
    fn tag(self) -> Option<u32> {
        Some(self)
    }
}

impl TagFilter for Any {
    #[inline]
    fn tag(self) -> Option<u32> {
        None
    }
}

impl TagFilter for Option<u32> {
    #[inline]
    fn tag(self) -> Option<u32> {
        self
    }
}
