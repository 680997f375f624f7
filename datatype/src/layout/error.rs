//! Why a layout or a view of one is refused.

use crate::Primitive;

/// Why a [`Layout`](crate::Layout), or a buffer seen through one, cannot be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum LayoutError {
    #[error("the layout's size or bounds do not fit in an isize")]
    Overflow,
    /// Never returned: layouts nest to any depth. It remains for programs that match on it.
    #[doc(hidden)]
    #[error("indexed and struct layouts nest more than {limit} deep")]
    TooDeep { limit: usize },
    #[error(
        "a subarray needs one size, subsize and start for each of one or more dimensions, not {sizes}, {subsizes} and {starts}"
    )]
    Dimensions { sizes: usize, subsizes: usize, starts: usize },
    #[error(
        "dimension {dimension} has {size} elements, too few for a subarray of {subsize} from {start}"
    )]
    OutsideArray { dimension: usize, size: usize, subsize: usize, start: usize },
    #[error("the layout reaches bytes {low}..{high} of a buffer of {len} bytes")]
    OutsideBuffer { low: isize, high: isize, len: usize },
    #[error("the layout puts a {primitive} at byte {offset}, where a slice of {element} has none")]
    Misplaced { primitive: Primitive, offset: usize, element: &'static str },
    #[error(
        "the layout selects {selected}, not whole elements of {element}; `parts_of` views a slice as another type"
    )]
    NotElements { selected: String, element: &'static str },
    #[error(
        "displacements and layouts need a buffer whose elements lie side by side, as a slice's do"
    )]
    NotASlice,
}
