//! Operators with their types erased, so that algorithms compile once.

mod builtin;
#[cfg(target_arch = "x86_64")]
mod halves;
mod kernel;
mod number;
mod operators;
mod tree;
#[cfg(target_arch = "x86_64")]
mod x87;

use std::fmt;
use std::sync::Arc;

pub use builtin::{Builtin, ElementKind};
pub(crate) use number::Ranked;

use crate::light::{Light, Owner};
use crate::{Datatype, Primitive};
use kernel::{FAN_IN, Kernel};

/// A user's operator on packed elements: it replaces its second argument by `first op second`.
pub type CustomFn = dyn Fn(&[u8], &mut [u8]) + Send + Sync;

/// The code that users' operators share: whether two functions are equal cannot be decided.
const CUSTOM: u8 = Builtin::MaxLoc as u8 + 1;
/// A user's operator that is declared exact, and so may run other algorithms.
const EXACT_CUSTOM: u8 = CUSTOM + 1;
/// The product of complex numbers, which have the signature of their parts.
const COMPLEX_PRODUCT: u8 = CUSTOM + 2;

/// An operator on packed elements of one type, at any alignment.
#[derive(Clone)]
pub struct Reducer {
    function: Light<Function>,
    element: usize,
    code: u8,
    exact: bool,
}

#[derive(Clone)]
enum Function {
    Builtin(Kernel),
    Custom(Arc<CustomFn>),
}

impl Owner for Function {
    #[inline(always)]
    fn owns(&self) -> bool {
        matches!(self, Function::Custom(_))
    }
}

impl Reducer {
    /// A built-in operator, or `None` if it makes no sense for that kind of element.
    #[inline(always)]
    pub fn builtin(operator: Builtin, kind: ElementKind) -> Option<Reducer> {
        let rounds = matches!(operator, Builtin::Sum | Builtin::Product)
            && !matches!(kind, ElementKind::Plain(primitive) if primitive.is_integer());
        let function = Light::new(Function::Builtin(builtin::kernel(operator, kind)?));
        let code = match (operator, kind) {
            (Builtin::Product, ElementKind::Complex(_)) => COMPLEX_PRODUCT,
            _ => operator as u8,
        };
        Some(Reducer { function, element: kind.size(), code, exact: !rounds })
    }

    /// Min-loc, or max-loc if `MAX`, for any pair of Rust types.
    pub(crate) fn locate<T: Ranked, I: Ranked, const MAX: bool>() -> Reducer {
        let function = Light::new(Function::Builtin(builtin::locate::<T, I, MAX>()));
        let operator = if MAX { Builtin::MaxLoc } else { Builtin::MinLoc };
        Reducer {
            function,
            element: size_of::<T>() + size_of::<I>(),
            code: operator as u8,
            exact: true,
        }
    }

    /// The bitwise or of bytes.
    pub fn bit_or_bytes() -> Reducer {
        Reducer::builtin(Builtin::BitOr, ElementKind::Plain(Primitive::Byte))
            .expect("bytes have bits")
    }

    /// A user's operator on elements of `element` packed bytes. It gets whole elements, as many in
    /// both arguments, and need not commute.
    pub fn custom(element: usize, function: Arc<CustomFn>) -> Reducer {
        Reducer {
            function: Light::new(Function::Custom(function)),
            element: element.max(1),
            code: CUSTOM,
            exact: false,
        }
    }

    pub(crate) fn closure<T: Datatype>(
        function: impl Fn(T, T) -> T + Send + Sync + 'static,
    ) -> Reducer {
        let packed = move |left: &[u8], right: &mut [u8]| {
            let size = T::PACKED.max(1);
            for (left, right) in left.chunks_exact(size).zip(right.chunks_exact_mut(size)) {
                // SAFETY: each chunk is one packed `T`.
                unsafe {
                    let result =
                        function(T::read_packed(left.as_ptr()), T::read_packed(right.as_ptr()));
                    result.write_packed(right.as_mut_ptr());
                }
            }
        };
        Reducer::custom(T::PACKED, Arc::new(packed))
    }

    /// Declares that the operator gives the same bits in any order and grouping.
    pub fn assume_exact(self) -> Reducer {
        let code = if self.code == CUSTOM { EXACT_CUSTOM } else { self.code };
        Reducer { exact: true, code, ..self }
    }

    /// The packed bytes of one element, never zero. Work may be split at multiples of it.
    #[inline]
    pub fn element(&self) -> usize {
        self.element
    }

    /// Whether any order and grouping of the operands gives the same bits.
    #[inline]
    pub fn exact(&self) -> bool {
        self.exact
    }

    /// Which operator it is, from 1 to 31. Users' operators differ only in being exact or not.
    #[inline]
    pub fn code(&self) -> u8 {
        self.code
    }

    /// The name of the operator with that [`code`](Reducer::code). Code 0 stands for none.
    pub fn name_of(code: u8) -> &'static str {
        const NAMES: [&str; COMPLEX_PRODUCT as usize + 1] = [
            "no operator",
            "Sum",
            "Product",
            "Min",
            "Max",
            "And",
            "Or",
            "Xor",
            "BitAnd",
            "BitOr",
            "BitXor",
            "MinLoc",
            "MaxLoc",
            "a user's operator",
            "a user's operator",
            "Product",
        ];
        NAMES.get(usize::from(code)).unwrap_or(&"an unknown operator")
    }

    /// [`name_of`](Reducer::name_of), with what distinguishes operators of the same name.
    pub fn describe_code(code: u8) -> &'static str {
        match code {
            EXACT_CUSTOM => "a user's operator declared exact",
            COMPLEX_PRODUCT => "Product of complex numbers",
            _ => Reducer::name_of(code),
        }
    }

    /// False if reducing runs a user's code, which may block or panic.
    #[inline]
    pub fn is_builtin(&self) -> bool {
        matches!(*self.function, Function::Builtin(_))
    }

    /// Combines the operands element by element as the binomial tree over their positions,
    /// `((a b)(c d))((e f) g)`. One operand is copied.
    ///
    /// # Safety
    /// There is at least one operand, and each has `bytes` initialised bytes, a multiple of
    /// [`element`](Reducer::element). `into` has as many writable bytes, and is exactly one of the
    /// operands or overlaps none.
    #[inline]
    pub unsafe fn reduce(&self, operands: &[*const u8], into: *mut u8, bytes: usize) {
        debug_assert!(!operands.is_empty() && bytes.is_multiple_of(self.element));
        // SAFETY: the caller's, and each callee gets a number of operands that it takes.
        unsafe {
            match (&*self.function, operands.len()) {
                (Function::Builtin(kernel), 2..=FAN_IN) => kernel(operands, into, bytes),
                (_, ..2) => rankwise_memory::copy(operands[0], into, bytes),
                (Function::Builtin(kernel), _) => {
                    tree::wide(*kernel, self.element, operands, into, bytes)
                }
                (Function::Custom(function), _) => {
                    tree::custom(&**function, self.element, operands, into, bytes)
                }
            }
        }
    }
}

impl fmt::Debug for Reducer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reducer({} on {} bytes)", Reducer::name_of(self.code), self.element)
    }
}
