//! Collectives that are set up once and started many times.

use std::fmt;
use std::future::poll_fn;
use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::task::{Poll, ready};

use super::forms::hand_back;
use crate::comm::Shape;
use crate::error::Fallible;
use crate::raw::Collective;
use crate::{Call, Comm, Error, Failed, Request, Result};

/// A collective that owns its buffers and can be started again and again, with no allocation.
/// The `_init` calls make it; `B` is `(input, output)`, or the one buffer of a call in place.
///
/// Each start takes its own place in the communicator's order, and reports any bad argument.
/// The buffers can be reached only while it is not running.
///
/// ```
/// # #[rankwise::main] async fn main(comm: rankwise::Comm) -> rankwise::Result<()> {
/// let mut sum = comm.allreduce_init(vec![0; 4], vec![0; 4], rankwise::op::Sum);
/// for step in 0..3 {
///     sum.input_mut()?.fill(step);
///     sum.start()?;
///     sum.finish().await?;
///     assert_eq!(sum.output()?, [step * comm.size(); 4]);
/// }
/// # Ok(()) }
/// ```
///
/// # Cancel safety
/// If it is dropped while it runs, the operation runs to its end.
#[must_use = "a persistent collective does nothing until it is started"]
pub struct Persistent<B> {
    comm: Comm,
    shape: Shape,
    collective: Fallible<Collective>,
    /// Exactly one of these two has the buffers. The box keeps a request small enough not to
    /// allocate.
    idle: Option<Box<B>>,
    running: Option<Request<Box<B>, Failed<Box<B>>>>,
}

#[cold]
fn still_running() -> Error {
    Error::InvalidArgument("the persistent collective is running: await its `finish` first".into())
}

impl<B: Send + 'static> Persistent<B> {
    /// # Safety
    /// The collective's memory is that of the owned buffers in `buffers`.
    pub(super) unsafe fn new(
        comm: &Comm,
        shape: Shape,
        collective: Fallible<Collective>,
        buffers: B,
    ) -> Self {
        let collective = collective.and_then(|it| it.check(comm).map(|()| it));
        Persistent {
            comm: comm.clone(),
            shape,
            collective,
            idle: Some(Box::new(buffers)),
            running: None,
        }
    }

    /// Starts it, as an `i` call does. MPI's name is `MPI_Start`.
    #[inline]
    #[track_caller]
    pub fn start(&mut self) -> Result<()> {
        let collective = self.collective.clone()?;
        let buffers = self.idle.take().ok_or_else(still_running)?;
        // SAFETY: the request owns the buffers, of which only the elements have been lent out.
        let request =
            unsafe { self.comm.launch_ordered(self.shape, Ok(collective), buffers, hand_back) };
        self.running = Some(request);
        Ok(())
    }

    /// Waits until it is not running. MPI's name is `MPI_Wait`.
    ///
    /// # Cancel safety
    /// If the call is dropped the operation goes on, and can be waited for again.
    #[inline]
    pub fn finish(&mut self) -> Call<impl Future<Output = Result<()>> + Send> {
        Call(poll_fn(|cx| {
            let Some(request) = &mut self.running else { return Poll::Ready(Ok(())) };
            let (buffers, result) = match ready!(Pin::new(request).poll(cx)) {
                Ok(buffers) => (buffers, Ok(())),
                Err(Failed { error, buffers }) => (buffers, Err(error)),
            };
            (self.idle, self.running) = (Some(buffers), None);
            Poll::Ready(result)
        }))
    }

    /// Makes a little progress, and says whether [`finish`](Self::finish) would end at once.
    /// MPI's name is `MPI_Test`.
    pub fn test(&mut self) -> bool {
        self.running.as_mut().is_none_or(Request::test)
    }

    /// Gives the buffers back. MPI's name is `MPI_Request_free`.
    pub fn into_buffers(self) -> Result<B> {
        self.idle.map(|buffers| *buffers).ok_or_else(still_running)
    }
}

impl<B> Persistent<B> {
    fn buffers(&self) -> Result<&B> {
        self.idle.as_deref().ok_or_else(still_running)
    }

    fn buffers_mut(&mut self) -> Result<&mut B> {
        self.idle.as_deref_mut().ok_or_else(still_running)
    }
}

// These lend the elements and never their owner, which could be moved or resized.
impl<B: DerefMut> Persistent<B> {
    /// The elements of a call in place.
    pub fn data(&self) -> Result<&B::Target> {
        Ok(&**self.buffers()?)
    }

    /// The elements of a call in place, for writing.
    pub fn data_mut(&mut self) -> Result<&mut B::Target> {
        Ok(&mut **self.buffers_mut()?)
    }
}

impl<I: Deref, O: DerefMut> Persistent<(I, O)> {
    /// The input's elements.
    pub fn input(&self) -> Result<&I::Target> {
        Ok(&*self.buffers()?.0)
    }

    /// The input's elements, for writing.
    pub fn input_mut(&mut self) -> Result<&mut I::Target>
    where
        I: DerefMut,
    {
        Ok(self.both_mut()?.0)
    }

    /// The output's elements.
    pub fn output(&self) -> Result<&O::Target> {
        Ok(&*self.buffers()?.1)
    }

    /// The output's elements, for writing.
    pub fn output_mut(&mut self) -> Result<&mut O::Target> {
        Ok(&mut *self.buffers_mut()?.1)
    }

    /// The input's and the output's elements, for computing one from the other.
    pub fn both_mut(&mut self) -> Result<(&mut I::Target, &mut O::Target)>
    where
        I: DerefMut,
    {
        let (input, output) = self.buffers_mut()?;
        Ok((&mut **input, &mut **output))
    }
}

impl<B> fmt::Debug for Persistent<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Persistent").field("running", &self.running.is_some()).finish()
    }
}
