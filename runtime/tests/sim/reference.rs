//! Making a [`Case`]'s call on the real executor, and comparing the result with the serial one.

use rankwise::datatype::RawBuffer;
use rankwise::op::{Op, Sum, exact};
use rankwise::raw::{Collective, Kind};
use rankwise::{Comm, Layout, Result};
use rankwise_collectives::{Algorithm, algorithms};

use crate::harness::tangle;
use crate::schedules::case::{Case, PLACEMENTS, reduces};
use crate::values::{Operator, product};

const GAP: u64 = 0xdead_beef;

/// How a rank makes its call.
#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    /// Whether the input, and the output, has a gap after each element.
    pub strided: [bool; 2],
    /// Whether the operator is a closure. If the case is not exact, it shows any change of order.
    pub closure: bool,
    /// Whether it is an `i` call.
    pub owned: bool,
}

/// A call on `size` ranks with blocks of up to `count` elements of type `u64`.
pub fn case(kind: Kind, size: usize, count: usize) -> Case {
    Case { element: 8, exact: true, ..Case::new(kind, [size, 0], count, PLACEMENTS[0]) }
}

/// The algorithms of `kind` that serve `size` ranks of one group, each with the setting to force it.
pub fn forcible(kind: Kind, size: usize) -> impl Iterator<Item = (&'static Algorithm, String)> {
    let probe = case(kind, size, 1);
    let (team, call) = (probe.team(0), probe.call(0));
    let usable = algorithms(kind).iter().filter(move |it| it.applies(&team, &call));
    usable.map(move |algorithm| (algorithm, format!("{}={}", kind.name(), algorithm.name)))
}

fn lay_out(elements: Vec<u64>, strided: bool) -> (Vec<u64>, RawBuffer) {
    let count = elements.len();
    let (mut memory, layout) = match strided {
        true => {
            let spread = elements.into_iter().flat_map(|element| [element, GAP]).collect();
            (spread, Layout::of::<u64>().resized(0, 16).unwrap())
        }
        false => (elements, Layout::of::<u64>()),
    };
    let buffer = RawBuffer::new(memory.as_mut_ptr().cast(), count, &layout).unwrap();
    (memory, buffer)
}

/// Makes this rank's call. If that returns `Ok`, says whether the result is the serial one.
pub async fn perform(comm: &Comm, case: &Case, style: Style) -> Result<bool> {
    let (rank, call) = (comm.rank(), case.call(comm.rank()));
    let (function, reducer): (fn(u64, u64) -> u64, _) = match (style.closure, case.exact) {
        (false, _) => (u64::wrapping_add, Op::<u64>::reducer(Sum)),
        (true, true) => (product, Op::<u64>::reducer(exact(product))),
        (true, false) => (tangle, Op::<u64>::reducer(tangle)),
    };
    let expected = case.expected(rank, &mut Operator::Function(function));
    // The first rank of an exclusive scan has an output too, which it leaves alone.
    let results = if case.kind == Kind::Exscan { case.count } else { expected.len() };
    let [input, output, _] = case.memory(rank, results, 0).buffers;
    let (input, output) = (lay_out(input, style.strided[0]), lay_out(output, style.strided[1]));
    let mut collective = Collective::new(call.kind, call.bytes).root(call.root);
    collective = collective.in_place(call.in_place).input(input.1).output(output.1);
    if let Some(counts) = call.counts {
        collective = collective.counts(counts);
    }
    if reduces(case.kind) {
        collective = collective.reducer(reducer);
    }
    let (untouched, mut memory) = (input.0.clone(), (input.0, output.0));
    if style.owned {
        // SAFETY: the request owns both buffers.
        memory =
            unsafe { comm.launch(collective, memory, |held, done| done.map(|_| held)) }.await?;
    } else {
        // SAFETY: this future owns both buffers.
        unsafe { comm.perform(collective) }.await?;
    }
    let (input, output) = memory;
    let step = 1 + usize::from(style.strided[1]);
    let gaps_are_kept = step == 1 || output.iter().skip(1).step_by(2).all(|&gap| gap == GAP);
    let result = output.iter().step_by(step).take(expected.len());
    Ok(input == untouched && gaps_are_kept && result.eq(&expected))
}
