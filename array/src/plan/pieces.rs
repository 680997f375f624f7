//! Sets of steps along one dimension, and the layouts that they make.

use std::ops::Range;

use rankwise::{Layout, Result};

/// Steps along one dimension.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    /// Consecutive steps, evenly spaced in memory.
    Run(Range<usize>),
    /// `count` copies of a body that is not empty, `period` steps apart and evenly spaced in memory.
    Repeat { body: Vec<Piece>, count: usize, period: usize },
}

impl Piece {
    fn first(&self) -> usize {
        match self {
            Piece::Run(run) => run.start,
            Piece::Repeat { body, .. } => body[0].first(),
        }
    }
}

/// A copy of `inner` at `offset(step)` for each step, where a run's steps are `stride` bytes apart.
pub(super) fn along(
    pieces: &[Piece],
    stride: isize,
    offset: &impl Fn(usize) -> isize,
    inner: &Layout,
) -> Result<Layout> {
    let spaced = inner.resized(0, stride)?;
    let field = |piece: &Piece| match piece {
        Piece::Run(run) => Ok((run.len(), offset(run.start), spaced.clone())),
        Piece::Repeat { body, count, period } => {
            let apart = offset(piece.first() + period) - offset(piece.first());
            Ok((1, 0, Layout::strided([(*count, apart)], &along(body, stride, offset, inner)?)?))
        }
    };
    Ok(Layout::structure(&pieces.iter().map(field).collect::<Result<Vec<_>>>()?)?)
}

/// The layouts one after another, each with its displacement from a common base.
pub(super) fn sequence(layouts: impl IntoIterator<Item = (isize, Layout)>) -> Result<Layout> {
    let fields: Vec<_> = layouts.into_iter().map(|(at, layout)| (1, at, layout)).collect();
    Ok(Layout::structure(&fields)?)
}
