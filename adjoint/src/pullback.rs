//! The derivative of one call, at the point where it was made.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use rankwise::datatype::Collect;
use rankwise::op::Number;
use rankwise::{Call, Comm, Error, Request, Result};

use crate::Adjoint;
use crate::linear::Linear;

/// The derivative of one call: [`pull`](Self::pull) is reverse mode, and [`push`](Self::push)
/// forward mode. It borrows nothing, and can be used any number of times.
///
/// Every rank that took part in the call uses its pullback, with zeros if its objective does not
/// depend on the result. All pull collectives in one order, as two ranks do their messages of one
/// tag; the same goes for pushing.
#[derive(Clone, Debug)]
pub struct Pullback<T> {
    pub(crate) adjoint: Adjoint,
    pub(crate) map: Linear,
    /// Elements of the call's input and of its result on this rank.
    pub(crate) lens: (usize, usize),
    /// For a minimum or maximum, the elements that this rank won; the map sums only those.
    pub(crate) won: Option<Arc<[bool]>>,
    pub(crate) element: PhantomData<T>,
}

impl<T: Number> Pullback<T> {
    /// From the gradient with respect to this rank's result, that with respect to its input.
    ///
    /// # Cancel safety
    /// That of the call it belongs to.
    #[track_caller]
    pub fn pull(&self, gradient: &[T]) -> Call<impl Future<Output = Result<Vec<T>>>> {
        self.make_call(self.backward(), "pull", async move {
            self.check(gradient, "gradient", "result", self.lens.1)?;
            let mut pulled =
                self.map.transposed().apply(self.backward(), gradient, self.lens.0).await?;
            self.zero_losers(&mut pulled);
            Ok(pulled)
        })
    }

    /// From a change in this rank's input, the change in its result.
    ///
    /// # Cancel safety
    /// That of the call it belongs to.
    #[track_caller]
    pub fn push(&self, tangent: &[T]) -> Call<impl Future<Output = Result<Vec<T>>>> {
        self.make_call(&self.adjoint.tangents, "push", async move {
            self.check(tangent, "tangent", "input", self.lens.0)?;
            let mut tangent = Cow::Borrowed(tangent);
            if self.won.is_some() {
                self.zero_losers(tangent.to_mut());
            }
            self.map.apply(&self.adjoint.tangents, &tangent, self.lens.1).await
        })
    }

    /// Starts a [`pull`](Self::pull), which advances while the backward pass goes on.
    ///
    /// # Cancel safety
    /// It runs to its end even if the request is dropped.
    #[track_caller]
    pub fn ipull(&self, gradient: Vec<T>) -> Request<Vec<T>> {
        let this = self.clone();
        self.start_call(self.backward(), "pull", async move { this.pull(&gradient).await })
    }

    /// Starts a [`push`](Self::push), which advances while the program computes.
    ///
    /// # Cancel safety
    /// It runs to its end even if the request is dropped.
    #[track_caller]
    pub fn ipush(&self, tangent: Vec<T>) -> Request<Vec<T>> {
        let this = self.clone();
        self.start_call(&self.adjoint.tangents, "push", async move { this.push(&tangent).await })
    }

    /// Makes `future` a collective on `comm`, unless the map is an exchange of messages.
    #[track_caller]
    fn make_call<F: Future>(
        &self,
        comm: &Comm,
        name: &'static str,
        future: F,
    ) -> Call<impl Future<Output = F::Output>> {
        let call = match self.map {
            Linear::Exchange { .. } => Err(future),
            _ => Ok(Call::collective(comm, name, future)),
        };
        Call::named(name, async move {
            match call {
                Ok(collective) => collective.await,
                Err(exchange) => exchange.await,
            }
        })
    }

    /// The `i` form of [`make_call`](Self::make_call).
    #[track_caller]
    fn start_call(
        &self,
        comm: &Comm,
        name: &'static str,
        work: impl Future<Output = Result<Vec<T>>> + Send + 'static,
    ) -> Request<Vec<T>> {
        match self.map {
            Linear::Exchange { .. } => comm.start_task(Call::named(name, work)),
            _ => comm.start_collective_task(name, work),
        }
    }

    fn backward(&self) -> &Comm {
        match self.map {
            Linear::Scan => &self.adjoint.reversed,
            _ => &self.adjoint.gradients,
        }
    }

    fn zero_losers(&self, values: &mut [T]) {
        let Some(won) = &self.won else { return };
        for (value, _) in values.iter_mut().zip(won.iter()).filter(|(_, won)| !**won) {
            *value = value.zeroed_like();
        }
    }

    fn check(&self, given: &[T], name: &str, of: &str, len: usize) -> Result<()> {
        let (rank, has) = (self.adjoint.comm().rank(), given.len());
        if has == len {
            return Ok(());
        }
        let problem = format!("the {name} has {has} elements, but the call's {of} had {len}");
        Err(Error::InvalidArgument(format!("rank {rank}: {problem}")))
    }
}
