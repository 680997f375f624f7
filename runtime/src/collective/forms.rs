//! The forms of a collective, each derived from the function that describes the operation.
//!
//! A description is `fn(&Comm, Buffers<T>, arguments..) -> Fallible<Collective>`. It may narrow
//! the buffers that it is given, but uses no other memory: the SAFETY reasons here rely on that.
//! In the macros, `I` is the type of the first buffer.
//!
//! A plain call holds only addresses, but its type borrows the buffers:
//!
//! ```compile_fail,E0505
//! # async fn f(comm: rankwise::Comm) {
//! let mut output = vec![0; 4];
//! let call = comm.allgather_into(&1, &mut output);
//! drop(output);
//! # }
//! ```

use std::panic::Location;

use rankwise_datatype::{Buffer, BufferMut, Datatype, OwnedBuffer, RawBuffer, zeroed_vec};

use super::buffers::{Buffers, elements};
use crate::comm::{Ordered, Shape};
use crate::error::Fallible;
use crate::raw::{Collective, Done};
use crate::{Call, Comm, Failed, Request, Result};

/// The buffer of a call's result, where this rank needs one, and how it becomes the result.
pub(super) struct Fresh<O, F> {
    pub buffer: Option<O>,
    pub finish: F,
}

/// A result that every rank gets.
#[inline]
pub(super) fn everywhere<O>(buffer: O) -> Fresh<O, impl FnOnce(Option<O>) -> O> {
    Fresh { buffer: Some(buffer), finish: |buffer: Option<O>| buffer.expect("it was put there") }
}

/// A result that only some ranks get.
#[inline]
pub(super) fn only_if<O>(
    here: bool,
    make: impl FnOnce() -> O,
) -> Fresh<O, impl FnOnce(Option<O>) -> Option<O> + 'static>
where
    O: 'static,
{
    Fresh { buffer: here.then(make), finish: std::convert::identity }
}

/// Room for `times / parts` as many elements as `data` has.
#[inline]
pub(super) fn scaled<B: Buffer + ?Sized>(data: &B, times: usize, parts: usize) -> Vec<B::Element> {
    zeroed_vec(elements::<B::Element>(&data.raw()).checked_div(parts).unwrap_or(0) * times)
}

impl<O: BufferMut, F> Fresh<O, F> {
    #[inline]
    fn output(&mut self) -> RawBuffer {
        self.buffer.as_mut().map_or(RawBuffer::empty(), O::raw_mut)
    }

    #[inline]
    pub fn with_input<T: Datatype>(
        &mut self,
        input: &(impl Buffer<Element = T> + ?Sized),
    ) -> Buffers<T> {
        Buffers::new(input.raw(), self.output())
    }
}

#[inline]
pub(super) fn hand_back<B>(buffers: B, done: Result<Done>) -> Result<B, Failed<B>> {
    match done {
        Ok(_) => Ok(buffers),
        Err(error) => Err(Failed { error, buffers }),
    }
}

impl Comm {
    /// # Safety
    /// As for [`perform`](Self::perform).
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn fill(
        &self,
        shape: Shape,
        collective: Fallible<Collective>,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        // SAFETY: by this function's contract.
        let call = unsafe { self.perform_then(collective, Location::caller(), drop) };
        Call(Ordered::new(self, shape, call))
    }

    /// # Safety
    /// As for [`perform`](Self::perform), for the input. The output is all of `fresh`.
    #[inline]
    #[track_caller]
    pub(super) unsafe fn produce<O: BufferMut + Send, R>(
        &self,
        shape: Shape,
        collective: Fallible<Collective>,
        mut fresh: Fresh<O, impl FnOnce(Option<O>) -> R + Send>,
    ) -> Call<impl Future<Output = Result<R>> + Send> {
        let site = Location::caller();
        Call(Ordered::new(self, shape, async move {
            // A scalar result has moved with this future, and stays put from here on.
            let collective = collective?.output(fresh.output());
            // SAFETY: by this function's contract, and `fresh` outlives the operation.
            unsafe { self.perform_at(collective, site) }.await?;
            Ok((fresh.finish)(fresh.buffer))
        }))
    }

    /// # Safety
    /// The collective's memory is that of `input` and `fresh`.
    #[inline]
    #[track_caller]
    pub(super) unsafe fn start_producing<O: OwnedBuffer, R>(
        &self,
        shape: Shape,
        collective: Fallible<Collective>,
        input: impl OwnedBuffer,
        Fresh { buffer, finish }: Fresh<O, impl FnOnce(Option<O>) -> R + Send + 'static>,
    ) -> Request<R> {
        let finish = |held: (_, _), done: Result<Done>| done.map(|_| finish(held.1));
        // SAFETY: the request owns both buffers.
        unsafe { self.launch_ordered(shape, collective, (input, buffer), finish) }
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn launch_ordered<H: Send + 'static, T, E>(
        &self,
        shape: Shape,
        collective: Fallible<Collective>,
        held: H,
        finish: impl FnOnce(H, Result<Done>) -> Result<T, E> + Send + 'static,
    ) -> Request<T, E> {
        let site = Location::caller();
        self.start_ordered(
            shape,
            #[inline(always)]
            // SAFETY: by this function's contract.
            || unsafe { self.launch_at(collective, site, held, finish) },
        )
    }
}

/// The shape of the call that MPI names `name`, whose first buffer is `data`.
#[inline(always)]
pub(super) fn get_shape(name: &'static str, data: &(impl Buffer + ?Sized)) -> Shape {
    Shape::new(name, data.raw().len())
}

/// Documents one form of a call: its MPI name and its cancel safety.
macro_rules! note {
    (plain $mpi:literal) => {
        concat!(
            "\nMPI's name is `",
            $mpi,
            "`.\n\n# Cancel safety\n",
            "Dropping it half-way fails the communicator on every rank."
        )
    };
    (started $plain:ident $mpi:literal $result:literal) => {
        concat!(
            "Starts [`",
            stringify!($plain),
            "`](Self::",
            stringify!($plain),
            ")",
            $result,
            ". In MPI it is the nonblocking form of `",
            $mpi,
            "`.\n\n# Cancel safety\n",
            "It runs to its end even if the request is dropped."
        )
    };
    (persistent $plain:ident $mpi:literal) => {
        concat!(
            "Sets up [`",
            stringify!($plain),
            "`](Self::",
            stringify!($plain),
            ") to be started ",
            "many times. MPI's name is `",
            $mpi,
            "_init`.\n\n# Cancel safety\n",
            "Once started, it runs to its end even if it is dropped."
        )
    };
}

/// `op` and `iop`, which return their result. `$fresh` gives the [`Fresh`] for it.
macro_rules! returning {
    (
        $(#[$doc:meta])*
        $plain:ident, $started:ident = $describe:ident($($arg:ident: $type:ty),*) as $mpi:literal
            -> $result:ty = |$comm:pat_param, $data:ident| $fresh:expr
    ) => {
        $(#[$doc])*
        #[doc = $crate::collective::forms::note!(plain $mpi)]
        #[inline(always)]
        #[track_caller]
        pub fn $plain<I: $crate::datatype::Collect + ?Sized>(
            &self,
            $data: &I,
            $($arg: $type),*
        ) -> $crate::Call<impl Future<Output = $crate::Result<$result>> + Send> {
            let $comm = self;
            let shape = $crate::collective::forms::get_shape($mpi, $data);
            let mut fresh = $fresh;
            let collective = $describe(self, fresh.with_input($data), $($arg),*);
            // SAFETY: the call borrows the input.
            unsafe { self.produce(shape, collective, fresh) }
        }

        #[doc = $crate::collective::forms::note!(started $plain $mpi "")]
        #[inline(always)]
        #[track_caller]
        pub fn $started<I>(&self, data: I, $($arg: $type),*) -> $crate::Request<$result>
        where
            I: $crate::OwnedBuffer + $crate::datatype::Collect<Owned: $crate::OwnedBuffer>,
        {
            let ($comm, $data) = (self, &data);
            let shape = $crate::collective::forms::get_shape($mpi, $data);
            let mut fresh = $fresh;
            let collective = $describe(self, fresh.with_input($data), $($arg),*);
            // SAFETY: it was described on these buffers.
            unsafe { self.start_producing(shape, collective, data, fresh) }
        }
    };
}

/// `op_into`, `iop_into` and `op_init`, which have an input and an output.
macro_rules! filling {
    (
        $(#[$doc:meta])*
        $plain:ident, $started:ident, $init:ident
            = $describe:ident($($arg:ident: $type:ty),*) as $mpi:literal
    ) => {
        $(#[$doc])*
        #[doc = $crate::collective::forms::note!(plain $mpi)]
        #[inline(always)]
        #[track_caller]
        pub fn $plain<I, O>(
            &self,
            input: &I,
            output: &mut O,
            $($arg: $type),*
        ) -> $crate::Call<impl Future<Output = $crate::Result<()>> + Send>
        where
            I: $crate::Buffer + ?Sized,
            O: $crate::BufferMut<Element = I::Element> + ?Sized,
        {
            let shape = $crate::collective::forms::get_shape($mpi, input);
            let collective = $describe(self, Buffers::pair(input, output), $($arg),*);
            // SAFETY: the call borrows both buffers.
            unsafe { self.fill(shape, collective) }
        }

        #[doc = $crate::collective::forms::note!(started $plain $mpi ", and hands both buffers back")]
        #[inline(always)]
        #[track_caller]
        pub fn $started<I, O>(
            &self,
            input: I,
            mut output: O,
            $($arg: $type),*
        ) -> $crate::Request<(I, O), $crate::Failed<(I, O)>>
        where
            I: $crate::OwnedBuffer,
            O: $crate::OwnedBuffer + $crate::BufferMut<Element = I::Element>,
        {
            let shape = $crate::collective::forms::get_shape($mpi, &input);
            let collective = $describe(self, Buffers::pair(&input, &mut output), $($arg),*);
            // SAFETY: the request owns both buffers.
            unsafe { self.launch_ordered(shape, collective, (input, output), $crate::collective::forms::hand_back) }
        }

        #[doc = $crate::collective::forms::note!(persistent $plain $mpi)]
        pub fn $init<I, O>(&self, input: I, mut output: O, $($arg: $type),*) -> $crate::Persistent<(I, O)>
        where
            I: $crate::OwnedBuffer,
            O: $crate::OwnedBuffer + $crate::BufferMut<Element = I::Element>,
        {
            let shape = $crate::collective::forms::get_shape($mpi, &input);
            let collective = $describe(self, Buffers::pair(&input, &mut output), $($arg),*);
            // SAFETY: it was described on these buffers.
            unsafe { $crate::Persistent::new(self, shape, collective, (input, output)) }
        }
    };
}

/// `op_in_place`, `iop_in_place` and `op_in_place_init`, which have one buffer.
macro_rules! overwriting {
    (
        $(#[$doc:meta])*
        $plain:ident, $started:ident, $init:ident
            = $describe:ident($($arg:ident: $type:ty),*) as $mpi:literal
    ) => {
        $(#[$doc])*
        #[doc = $crate::collective::forms::note!(plain $mpi)]
        #[inline(always)]
        #[track_caller]
        pub fn $plain<I: $crate::BufferMut + ?Sized>(
            &self,
            data: &mut I,
            $($arg: $type),*
        ) -> $crate::Call<impl Future<Output = $crate::Result<()>> + Send> {
            let shape = $crate::collective::forms::get_shape($mpi, data);
            let collective = $describe(self, Buffers::overwritten(data), $($arg),*);
            // SAFETY: the call borrows `data`.
            unsafe { self.fill(shape, collective) }
        }

        #[doc = $crate::collective::forms::note!(started $plain $mpi ", and hands the buffer back")]
        #[inline(always)]
        #[track_caller]
        pub fn $started<I: $crate::OwnedBuffer + $crate::BufferMut>(
            &self,
            mut data: I,
            $($arg: $type),*
        ) -> $crate::Request<I, $crate::Failed<I>> {
            let shape = $crate::collective::forms::get_shape($mpi, &data);
            let collective = $describe(self, Buffers::overwritten(&mut data), $($arg),*);
            // SAFETY: the request owns `data`.
            unsafe { self.launch_ordered(shape, collective, data, $crate::collective::forms::hand_back) }
        }

        #[doc = $crate::collective::forms::note!(persistent $plain $mpi)]
        pub fn $init<I: $crate::OwnedBuffer + $crate::BufferMut>(
            &self,
            mut data: I,
            $($arg: $type),*
        ) -> $crate::Persistent<I> {
            let shape = $crate::collective::forms::get_shape($mpi, &data);
            let collective = $describe(self, Buffers::overwritten(&mut data), $($arg),*);
            // SAFETY: it was described on this buffer.
            unsafe { $crate::Persistent::new(self, shape, collective, data) }
        }
    };
}

pub(super) use {filling, note, overwriting, returning};
