//! Puts, gets and accumulates.

use std::panic::Location;
use std::ptr::null_mut;

use rankwise::datatype::{BufferMut, ElementKind, Primitive, RawBuffer, Reducer};
use rankwise::raw::{self, Access, Action, Update};

use crate::abi;
use crate::buffer::Data;
use crate::errors::{Outcome, fail};
use crate::group::rank_from;
use crate::handle::Handle;
use crate::operator::Operator;
use crate::pointer::{Address, Ptr, counted};
use crate::request;
use crate::status::Reports;

/// The four arguments that name a target's elements, none of them checked yet.
#[derive(Clone, Copy)]
pub struct Target {
    rank: i32,
    displacement: i64,
    count: i64,
    datatype: abi::Datatype,
}

impl Target {
    #[inline(always)]
    pub fn new(rank: i32, displacement: i64, count: i64, datatype: abi::Datatype) -> Target {
        Target { rank, displacement, count, datatype }
    }

    #[inline(always)]
    fn get_shape(self) -> Outcome<RawBuffer> {
        let count @ 1.. = counted(self.count)? else { return Ok(RawBuffer::empty()) };
        let of = self.datatype.get()?;
        Ok(match of.dense {
            Some(primitive) => RawBuffer::dense(null_mut(), of.bytes(count)?, primitive),
            None => RawBuffer::new(null_mut(), count, &of.layout)?,
        })
    }

    #[inline(always)]
    fn create_update(self, operator: raw::Operator) -> Outcome<Update> {
        let of = self.datatype.get()?;
        // An access with no elements updates nothing, whatever its type and operator are.
        let (operator, element) = match of.size == 0 || self.count == 0 {
            true => (raw::Operator::Replace, Some(ElementKind::Plain(Primitive::Byte))),
            false => (operator, of.operand.or_else(|| of.layout.uniform().map(ElementKind::Plain))),
        };
        let element = element
            .ok_or_else(|| fail!(ERR_TYPE, "{} is not made of one predefined type", of.label()))?;
        Update::new(operator, element).ok_or_else(|| {
            let code =
                if let raw::Operator::Builtin(builtin) = operator { builtin as u8 } else { 0 };
            fail!(
                ERR_OP,
                "the operator {} is not defined for {}",
                Reducer::name_of(code),
                of.label()
            )
        })
    }
}

#[inline(always)]
fn get_operator(op: abi::Op) -> Outcome<raw::Operator> {
    match op.get()? {
        &Operator::Builtin(builtin) => Ok(raw::Operator::Builtin(builtin)),
        Operator::OneSided if op == abi::REPLACE => Ok(raw::Operator::Replace),
        Operator::OneSided => Ok(raw::Operator::Keep),
        Operator::Custom { .. } => {
            Err(fail!(ERR_OP, "a one-sided call takes only a predefined operator"))
        }
    }
}

/// Makes an access, and gives the program a `request` for it if it asks for one.
#[inline(always)]
fn run_access(
    (action, operands, result): (Action, &RawBuffer, &RawBuffer),
    target: Target,
    win: abi::Win,
    request: Option<Ptr<abi::Request>>,
) -> Outcome {
    let (window, shape) = (win.raw()?, &target.get_shape()?);
    request.map(Ptr::checked).transpose()?;
    if target.rank != abi::PROC_NULL {
        let (rank, displacement) = (rank_from(target.rank)?, target.displacement as isize);
        let access = || Access {
            action,
            operands,
            result,
            rank,
            displacement,
            shape,
            site: Location::caller(),
        };
        // SAFETY: MPI has the program leave its buffers alone until the access is complete.
        if !unsafe { window.try_access(access) }? {
            // SAFETY: likewise.
            let posted = unsafe { window.post_access(&access()) }?;
            match request {
                Some(request) => {
                    return request::started(
                        abi::COMM_SELF,
                        Reports::Nothing,
                        posted.into_request(),
                        request,
                    );
                }
                None => posted.detach(),
            }
        }
    }
    request.map_or(Ok(()), |request| request.write(abi::REQUEST_DONE))
}

/// Defines a call and its form with a request, from a body that has `$request`.
macro_rules! both_forms {
    ($plain:ident, $started:ident ($($parameter:ident: $type:ty),*) |$request:ident| $body:expr) => {
        #[inline(always)]
        pub fn $plain($($parameter: $type),*) -> Outcome {
            let $request = None;
            $body
        }

        pub fn $started($($parameter: $type,)* request: Ptr<abi::Request>) -> Outcome {
            let $request = Some(request);
            $body
        }
    };
}

both_forms!(put, rput (origin: Data, target: Target, win: abi::Win) |request| {
    run_access((Action::Put, &origin.buffer()?, &RawBuffer::empty()), target, win, request)
});

both_forms!(get, rget (origin: Data, target: Target, win: abi::Win) |request| {
    run_access((Action::Get, &RawBuffer::empty(), &origin.buffer()?), target, win, request)
});

both_forms!(accumulate, raccumulate (origin: Data, target: Target, op: abi::Op, win: abi::Win) |request| {
    let operands = match get_operator(op)? {
        raw::Operator::Keep => RawBuffer::empty(),
        _ => origin.buffer()?,
    };
    let action = Action::Accumulate(target.create_update(get_operator(op)?)?);
    run_access((action, &operands, &RawBuffer::empty()), target, win, request)
});

both_forms!(get_accumulate, rget_accumulate (origin: Data, result: Data, target: Target, op: abi::Op, win: abi::Win) |request| {
    let operator = get_operator(op)?;
    let operands = if operator == raw::Operator::Keep { RawBuffer::empty() } else { origin.buffer()? };
    run_access((Action::Fetch(target.create_update(operator)?), &operands, &result.buffer()?), target, win, request)
});

pub fn fetch_and_op(
    origin: Address,
    result: Address,
    datatype: abi::Datatype,
    rank: i32,
    displacement: i64,
    op: abi::Op,
    win: abi::Win,
) -> Outcome {
    let [origin, result] = [origin, result].map(|address| Data::new(address, 1, datatype));
    get_accumulate(origin, result, Target::new(rank, displacement, 1, datatype), op, win)
}

pub fn compare_and_swap(
    origin: Address,
    compare: Address,
    result: Address,
    datatype: abi::Datatype,
    rank: i32,
    displacement: i64,
    win: abi::Win,
) -> Outcome {
    let target = Target::new(rank, displacement, 1, datatype);
    let update = target.create_update(raw::Operator::CompareAndSwap)?;
    let (mut values, len) = ([0u8; 64], update.element_len());
    let operands = values[..2 * len].raw_mut();
    for (index, address) in [compare, origin].into_iter().enumerate() {
        let value = Data::new(address, 1, datatype).buffer()?;
        if value.len() != len {
            return Err(fail!(
                ERR_TYPE,
                "{} is not one predefined element",
                datatype.get()?.label()
            ));
        }
        // SAFETY: the program has lent the value to this call, and there is room for two.
        unsafe { RawBuffer::copy(&value, 0, &operands, index * len, len) }?;
    }
    let operands = RawBuffer::dense(operands.base(), 2 * len, rankwise::datatype::Primitive::Byte);
    run_access(
        (Action::Fetch(update), &operands, &Data::new(result, 1, datatype).buffer()?),
        target,
        win,
        None,
    )
}
