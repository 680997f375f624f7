//! What the ranks of a collective must agree on, packed into every one of its envelopes.

use std::hash::BuildHasher;

use rankwise_collectives::{Call, Kind, Root, Team};
use rankwise_datatype::{RawBuffer, Reducer, Signature};
use rustc_hash::FxBuildHasher;

use crate::engine::TypeCheck;
use crate::engine::header::Header;

/// The fields of the word, as (shift, bits). The kind is stored plus one, so no word is 0.
const KIND: (u32, u32) = (0, 5);
const OPERATOR: (u32, u32) = (5, 5);
const ROOT: (u32, u32) = (10, 20);
const SIZE: (u32, u32) = (30, 34);
/// A hash of a ragged call's counts, in place of its root and size.
const COUNTS: (u32, u32) = (10, 54);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Check {
    pub word: u64,
    /// The type of a block. Where blocks differ, each message carries its own instead.
    pub signature: Signature,
}

/// Whether all ranks know the size of every block, and all blocks are alike.
#[inline]
pub(super) fn is_uniform(call: &Call, team: &Team) -> bool {
    use Kind::*;
    match call.kind {
        Barrier | Bcast | Gather | Scatter | Reduce | Allreduce | Scan | Exscan => true,
        Allgather | Alltoall | ReduceScatterBlock => team.remote == 0,
        _ => false,
    }
}

impl Check {
    pub const NONE: Check = Check { word: 0, signature: Signature::ANY };

    #[inline(always)]
    pub(super) fn new(
        (call, team): (&Call, &Team),
        reducer: Option<&Reducer>,
        typed: &RawBuffer,
        types: TypeCheck,
    ) -> Check {
        let root = match call.root {
            Root::None => 0,
            Root::Rank(root) => root,
            Root::Here => team.rank,
        };
        let put = |(shift, bits): (u32, u32), value: u64| (value & ((1 << bits) - 1)) << shift;
        let root = put(ROOT, root as u64);
        let (arguments, typed_bytes) = match (&call.counts, call.kind) {
            _ if is_uniform(call, team) => (root | put(SIZE, call.bytes as u64), call.bytes),
            (Some(counts), Kind::Allgatherv) if team.remote == 0 => {
                (put(COUNTS, FxBuildHasher.hash_one(&counts.recv)), 0)
            }
            (Some(counts), Kind::ReduceScatter) if team.remote == 0 => {
                (put(COUNTS, FxBuildHasher.hash_one(&counts.recv)), call.element)
            }
            _ => (root, if reducer.is_some() { call.element } else { 0 }),
        };
        let word = put(KIND, call.kind as u64 + 1)
            | put(OPERATOR, reducer.map_or(0, Reducer::code).into())
            | arguments;
        let signature = typed.signature(0, typed_bytes.min(typed.len()));
        let signature =
            if reducer.is_some() { signature } else { types.prepare_signature(signature) };
        Check { word, signature }
    }

    #[inline]
    pub(in crate::engine) fn of(header: &Header) -> Check {
        Check { word: header.check, signature: header.signature() }
    }

    #[inline]
    pub(super) fn agrees(self, other: Check, types: TypeCheck) -> bool {
        self.word == other.word && self.has_type_of(other, types)
    }

    /// Whether the signatures match. A reduction interprets the values on every rank, so there
    /// they must be equal, in C too.
    #[inline]
    pub(super) fn has_type_of(self, other: Check, types: TypeCheck) -> bool {
        self.signature == other.signature
            || (!self.reduces() || types == TypeCheck::Off)
                && types.agree(self.signature, other.signature)
    }

    fn get(self, (shift, bits): (u32, u32)) -> u64 {
        self.word >> shift & ((1 << bits) - 1)
    }

    /// Whether the call has an operator.
    #[inline]
    pub(in crate::engine) fn reduces(self) -> bool {
        self.get(OPERATOR) != 0
    }

    fn kind(self) -> Option<Kind> {
        Kind::ALL.get((self.get(KIND) as usize).wrapping_sub(1)).copied()
    }

    pub(in crate::engine) fn name(self) -> &'static str {
        self.kind().map_or("collective", Kind::name)
    }

    /// Names the call, as in `allreduce #17 on world`.
    pub(in crate::engine) fn describe_call(self, sequence: u32, communicator: &str) -> String {
        format!("{} #{sequence} on {communicator}", self.name())
    }

    /// The first thing in which two calls differ, if it can be told from them: ours, then theirs.
    pub(super) fn find_difference(self, other: Check) -> Option<(String, String)> {
        let both = |show: &dyn Fn(Check) -> String| Some((show(self), show(other)));
        let differs = |field| self.get(field) != other.get(field);
        let ragged = matches!(self.kind(), Some(Kind::Allgatherv | Kind::ReduceScatter));
        if differs(KIND) {
            both(&|check| check.name().into())
        } else if !ragged && differs(ROOT) {
            both(&|check| format!("root {}", check.get(ROOT)))
        } else if differs(OPERATOR) {
            both(&|check| format!("operator {}", Reducer::describe_code(check.get(OPERATOR) as u8)))
        } else if !ragged && (differs(SIZE) || self.get(SIZE) > 0 && self != other) {
            both(&|check| check.signature.describe(check.get(SIZE) as usize))
        } else {
            None
        }
    }
}
