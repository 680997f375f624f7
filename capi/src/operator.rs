//! Reduction operators.

use std::sync::Arc;

use rankwise::datatype::{Builtin, RawBuffer, Reducer};

use crate::abi::callback::{User_function, User_function_c};
use crate::abi::{self, *};
use crate::buffer::unpack;
use crate::datatype::Datatype;
use crate::errors::{Outcome, fail};
use crate::handle::{Handle, Held, table_of};
use crate::pointer::{Address, Ptr};
use crate::standard::callback::lend_handle;

pub enum Operator {
    Builtin(Builtin),
    /// `MPI_REPLACE` and `MPI_NO_OP`.
    OneSided,
    Custom {
        function: Function,
        commutes: bool,
    },
}

#[derive(Clone, Copy)]
pub enum Function {
    Int(User_function),
    Large(User_function_c),
}

impl Handle for Op {
    table_of!(Operator);

    #[inline]
    fn predefined(self) -> Option<&'static Operator> {
        Some(match self {
            SUM => &Operator::Builtin(Builtin::Sum),
            PROD => &Operator::Builtin(Builtin::Product),
            MIN => &Operator::Builtin(Builtin::Min),
            MAX => &Operator::Builtin(Builtin::Max),
            LAND => &Operator::Builtin(Builtin::And),
            LOR => &Operator::Builtin(Builtin::Or),
            LXOR => &Operator::Builtin(Builtin::Xor),
            BAND => &Operator::Builtin(Builtin::BitAnd),
            BOR => &Operator::Builtin(Builtin::BitOr),
            BXOR => &Operator::Builtin(Builtin::BitXor),
            MINLOC => &Operator::Builtin(Builtin::MinLoc),
            MAXLOC => &Operator::Builtin(Builtin::MaxLoc),
            REPLACE | NO_OP => &Operator::OneSided,
            _ => return None,
        })
    }
}

/// The engine's form of `op` on elements of `datatype`.
#[inline(always)]
pub fn reducer(op: Op, datatype: abi::Datatype) -> Outcome<Reducer> {
    let (of, operator) = (datatype.get()?, op.get()?);
    if let (Operator::Builtin(builtin), Some(kind)) = (operator, of.operand)
        && let Some(reducer) = Reducer::builtin(*builtin, kind)
    {
        return Ok(reducer);
    }
    uncommon_reducer(operator, datatype.hold()?)
}

#[inline(never)]
fn uncommon_reducer(operator: &Operator, datatype: Held<abi::Datatype>) -> Outcome<Reducer> {
    match *operator {
        Operator::Builtin(builtin) => {
            let name = Reducer::name_of(builtin as u8);
            Err(fail!(ERR_OP, "the operator {name} is not defined for {}", datatype.label()))
        }
        Operator::OneSided => Err(fail!(ERR_OP, "the operator is for one-sided calls only")),
        Operator::Custom { function, .. } => {
            let (size, custom) = (datatype.size, Custom { function, datatype });
            Ok(Reducer::custom(size, Arc::new(move |left, right| custom.apply(left, right))))
        }
    }
}

/// The program's function, on the engine's packed elements.
struct Custom {
    function: Function,
    datatype: Held<abi::Datatype>,
}

impl Custom {
    fn call(&self, left: *const u8, right: *mut u8, count: usize) {
        let (left, right): (Address, Address) = (Ptr::to(left).cast(), Ptr::to(right).cast());
        // The engine reduces in blocks far smaller than an `int` can count.
        lend_handle(self.datatype.handle, |datatype| match self.function {
            Function::Int(function) => function(left, right, &mut (count as i32), datatype),
            Function::Large(function) => function(left, right, &mut (count as i64), datatype),
        })
    }

    fn apply(&self, left: &[u8], right: &mut [u8]) {
        let of = &*self.datatype;
        let Some(count) = right.len().checked_div(of.size).filter(|&count| count > 0) else {
            return;
        };
        let addresses = left.as_ptr().addr() | right.as_ptr().addr();
        if of.dense.is_some_and(|primitive| addresses.is_multiple_of(primitive.size())) {
            return self.call(left.as_ptr(), right.as_mut_ptr(), count);
        }
        let (left, result) = (Spread::of(left, count, of), Spread::of(right, count, of));
        self.call(left.base, result.base, count);
        // SAFETY: the buffer lies in memory that `result` owns, and was filled from these bytes.
        unsafe { result.buffer.pack(0, right) };
    }
}

/// Elements laid out as their datatype says, which is how the program's function expects them.
struct Spread {
    _memory: Vec<u128>,
    base: *mut u8,
    buffer: RawBuffer,
}

impl Spread {
    fn of(packed: &[u8], count: usize, of: &Datatype) -> Spread {
        const UNIT: isize = size_of::<u128>() as isize;
        // The bounds are covered too, since a function may copy a struct with its padding.
        let (lb, data, last) = (of.layout.lb(), of.layout.true_lb(), count as isize - 1);
        let ends = [lb, lb + of.extent(), data, data + of.layout.true_extent()];
        let ends = ends.into_iter().flat_map(|end| [end, end + last * of.extent()]);
        let (low, high) = ends.fold((isize::MAX, isize::MIN), |(a, b), x| (a.min(x), b.max(x)));
        let low = low - low.rem_euclid(UNIT);
        let mut memory = vec![0; ((high - low) / UNIT + 1) as usize];
        let base = memory.as_mut_ptr().cast::<u8>().wrapping_offset(-low);
        let buffer = RawBuffer::new(base, count, &of.layout).expect("the call had this many");
        unpack(packed, &buffer).expect("only a device fails");
        Spread { _memory: memory, base, buffer }
    }
}

fn create(function: Option<Function>, commutes: i32, op: Ptr<Op>) -> Outcome {
    let function = function.ok_or_else(|| fail!(ERR_ARG, "the function is null"))?;
    Handle::create(Operator::Custom { function, commutes: commutes != 0 }, op)
}

pub fn op_create(function: Option<User_function>, commutes: i32, op: Ptr<Op>) -> Outcome {
    create(function.map(Function::Int), commutes, op)
}

pub fn op_create_c(function: Option<User_function_c>, commutes: i32, op: Ptr<Op>) -> Outcome {
    create(function.map(Function::Large), commutes, op)
}

pub fn op_commutative(op: Op, flag: Ptr<i32>) -> Outcome {
    flag.write(matches!(op.get()?, Operator::Builtin(_) | Operator::Custom { commutes: true, .. }))
}

pub fn op_free(op: Ptr<Op>) -> Outcome {
    op.read()?.freeable()?;
    Handle::free(op)
}
