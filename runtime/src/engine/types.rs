//! How strictly the types of the two sides of a message are compared.

use rankwise_datatype::{RawBuffer, Signature};

use super::Envelope;

/// Which differences between the type sent and the type received are errors.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypeCheck {
    /// Any.
    Exact,
    /// Any but an integer's sign, as C programs expect. Reductions compare signs too.
    ByWidth,
    /// None, for sloppy programs. Lengths are still checked.
    Off,
}

impl TypeCheck {
    #[inline(always)]
    pub(crate) fn agree(self, here: Signature, there: Signature) -> bool {
        here == there || self.tolerates(here, there)
    }

    /// The form of `signature` that a message carries.
    #[inline(always)]
    pub(crate) fn prepare_signature(self, signature: Signature) -> Signature {
        if self == TypeCheck::ByWidth { signature.erase_signs() } else { signature }
    }

    fn tolerates(self, here: Signature, there: Signature) -> bool {
        match self {
            TypeCheck::Exact => here.accepts(there),
            TypeCheck::ByWidth => here.accepts(there) || here.signless().accepts(there.signless()),
            TypeCheck::Off => true,
        }
    }

    /// Whether a message may be received at the front of `buffer`.
    #[inline(always)]
    pub(super) fn fits(self, buffer: &RawBuffer, message: &Envelope) -> bool {
        message.len <= buffer.len()
            && self.agree(buffer.signature(0, message.len), message.signature)
    }

    /// Whether a message fills a buffer that was allocated for it, and has `signature` if that is given.
    pub(super) fn fits_allocated(
        self,
        (buffer, signature): (&RawBuffer, Option<Signature>),
        message: &Envelope,
    ) -> bool {
        buffer.len() == message.len
            && signature.map_or_else(|| self.fits(buffer, message), |it| it == message.signature)
    }
}
