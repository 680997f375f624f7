//! Every form of every typed collective, against results that each rank works out alone.

use std::fmt::Debug;

use rankwise::Datatype;

/// Checks `op` and `iop`.
macro_rules! returns {
    ($comm:ident.[$plain:ident, $started:ident]($data:expr $(, $arg:expr)*) == $expected:expr) => {{
        let (data, expected) = ($data, $expected);
        let result = super::sendable($comm.$plain(&data $(, $arg)*)).await?;
        assert_eq!(result, expected, stringify!($plain));
        assert_eq!($comm.$started(data $(, $arg)*).await?, expected, stringify!($started));
    }};
}

/// Checks `op_into`, `iop_into` and `op_init`, on an output that starts as [`blank`].
macro_rules! fills {
    ($comm:ident.[$plain:ident, $started:ident, $init:ident]($input:expr $(, $arg:expr)*) == $expected:expr) => {{
        let (input, expected): (Vec<_>, Vec<_>) = ($input, $expected);
        let blank = super::blank(expected.len());
        let mut output = blank.clone();
        super::sendable($comm.$plain(&input, &mut output $(, $arg)*)).await?;
        assert_eq!(output, expected, stringify!($plain));
        let both = $comm.$started(input.clone(), blank.clone() $(, $arg)*).await?;
        assert_eq!(both, (input.clone(), expected.clone()), stringify!($started));
        let mut persistent = $comm.$init(super::blank(input.len()), output $(, $arg)*);
        for _ in 0..2 {
            persistent.input_mut()?.copy_from_slice(&input);
            persistent.output_mut()?.copy_from_slice(&blank);
            persistent.start()?;
            super::sendable(persistent.finish()).await?;
            assert_eq!(persistent.output()?, expected, stringify!($init));
        }
    }};
}

/// Checks `op_in_place`, `iop_in_place` and `op_in_place_init`, as far as `$expected` reaches.
macro_rules! overwrites {
    ($comm:ident.[$plain:ident, $started:ident, $init:ident]($data:expr $(, $arg:expr)*) == $expected:expr) => {{
        let (data, expected): (Vec<_>, Vec<_>) = ($data, $expected);
        let (mut buffer, front) = (data.clone(), ..expected.len());
        super::sendable($comm.$plain(&mut buffer $(, $arg)*)).await?;
        assert_eq!(buffer[front], expected, stringify!($plain));
        let handed_back = $comm.$started(data.clone() $(, $arg)*).await?;
        assert_eq!(handed_back[front], expected, stringify!($started));
        let mut persistent = $comm.$init(buffer $(, $arg)*);
        for _ in 0..2 {
            persistent.data_mut()?.copy_from_slice(&data);
            persistent.start()?;
            persistent.finish().await?;
            assert_eq!(persistent.data()?[front], expected, stringify!($init));
        }
    }};
}

mod between_groups;
mod conduct;
mod layouts;
mod moving;
mod neighbors;
mod reducing;
mod values;

/// Elements in a block: none, a few, and more than travel eagerly.
const LENGTHS: [usize; 3] = [0, 3, 9_000];

trait Element: Datatype + PartialEq + Debug + From<u32> {}

impl<T: Datatype + PartialEq + Debug + From<u32>> Element for T {}

fn sendable<F: Future + Send>(future: F) -> F {
    future
}

/// Elements that no call produces.
fn blank<T: Element>(len: usize) -> Vec<T> {
    vec![T::from(u32::MAX); len]
}

/// The block that one rank has for another, unlike any other pair's.
fn block<T: Element>(from: usize, to: usize, len: usize) -> Vec<T> {
    (0..len).map(|at| T::from((1 + from + 16 * to + 256 * at) as u32)).collect()
}

/// One block for each of `ranks`, side by side.
fn joined<T>(ranks: usize, block_of: impl FnMut(usize) -> Vec<T>) -> Vec<T> {
    (0..ranks).flat_map(block_of).collect()
}
