//! MPI's arithmetic of sizes, bounds and extents, with every overflow caught.

use super::LayoutError;

/// A lower and an upper bound whose difference fits an `isize`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub low: isize,
    pub high: isize,
}

impl Span {
    fn new(low: i128, high: i128) -> Result<Span, LayoutError> {
        fit(high - low)?;
        Ok(Span { low: fit(low)?, high: fit(high)? })
    }

    /// With `down` added to its lower bound and `up` to its upper.
    fn moved(self, down: isize, up: isize) -> Result<Span, LayoutError> {
        Span::new(self.low as i128 + down as i128, self.high as i128 + up as i128)
    }

    fn union(a: Option<Span>, b: Option<Span>) -> Result<Option<Span>, LayoutError> {
        let (Some(a), Some(b)) = (a, b) else { return Ok(a.or(b)) };
        Span::new(a.low.min(b.low) as i128, a.high.max(b.high) as i128).map(Some)
    }
}

fn fit(value: i128) -> Result<isize, LayoutError> {
    value.try_into().map_err(|_| LayoutError::Overflow)
}

/// `count * stride`, if it fits.
pub(crate) fn scale(count: impl TryInto<isize>, stride: isize) -> Result<isize, LayoutError> {
    count.try_into().ok().and_then(|count| count.checked_mul(stride)).ok_or(LayoutError::Overflow)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    /// Packed bytes, at most `isize::MAX`.
    pub size: usize,
    /// The bytes that hold data; `None` if there are none.
    pub data: Option<Span>,
    /// The bounds by which copies are placed; `None` if there is no data and they were never set.
    pub outer: Option<Span>,
    /// Whether `outer` was set by resizing, and so overrides that of parts that were not.
    sticky: bool,
    alignment: usize,
}

impl Bounds {
    pub const EMPTY: Bounds =
        Bounds { size: 0, data: None, outer: None, sticky: false, alignment: 1 };

    pub fn primitive(size: usize) -> Bounds {
        let span = Some(Span { low: 0, high: size as isize });
        Bounds { size, data: span, outer: span, sticky: false, alignment: size }
    }

    pub fn extent(&self) -> isize {
        self.outer.map_or(0, |span| span.high - span.low)
    }

    /// Whether it is plain to see that `count` copies, an extent apart, fit.
    #[inline]
    pub fn surely_holds(&self, count: usize) -> bool {
        const MODEST: usize = 1 << (usize::BITS / 2 - 2);
        let reach = |span: Option<Span>| {
            span.map_or(0, |it| it.low.unsigned_abs() | it.high.unsigned_abs())
        };
        count | self.size | reach(self.data) | reach(self.outer) < MODEST
    }

    /// Of `count` copies, `stride` bytes apart.
    pub fn repeat(self, count: usize, stride: isize) -> Result<Bounds, LayoutError> {
        if count == 0 || self.outer.is_none() {
            return Ok(Bounds::EMPTY);
        }
        let last = scale(count - 1, stride)?;
        let size = scale(count, self.size as isize)? as usize;
        Bounds { size, ..self }.moved(last.min(0), last.max(0))
    }

    pub fn shifted(self, by: isize) -> Result<Bounds, LayoutError> {
        self.moved(by, by)
    }

    fn moved(self, down: isize, up: isize) -> Result<Bounds, LayoutError> {
        let moved = |span: Option<Span>| span.map(|span| span.moved(down, up)).transpose();
        Ok(Bounds { data: moved(self.data)?, outer: moved(self.outer)?, ..self })
    }

    pub fn join(self, other: Bounds) -> Result<Bounds, LayoutError> {
        Ok(Bounds {
            size: fit(self.size as i128 + other.size as i128)? as usize,
            data: Span::union(self.data, other.data)?,
            outer: match (self.sticky, other.sticky) {
                (true, false) => self.outer,
                (false, true) => other.outer,
                _ => Span::union(self.outer, other.outer)?,
            },
            sticky: self.sticky || other.sticky,
            alignment: self.alignment.max(other.alignment),
        })
    }

    /// With the extent rounded up as a C compiler rounds a struct's size.
    pub fn padded(mut self) -> Result<Bounds, LayoutError> {
        if let (Some(outer), false) = (self.outer, self.sticky) {
            let padding = (-self.extent()).rem_euclid(self.alignment as isize);
            self.outer = Some(outer.moved(0, padding)?);
        }
        Ok(self)
    }

    pub fn resized(self, lb: isize, extent: isize) -> Result<Bounds, LayoutError> {
        let outer = Span::new(lb as i128, lb as i128 + extent as i128)?;
        Ok(Bounds { outer: Some(outer), sticky: true, ..self })
    }
}
