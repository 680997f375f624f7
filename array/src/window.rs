//! One-sided access to any section of a global array: XcalableMP's `gmove in` and `gmove out`.

use ndarray::{Array, ArrayRef, ArrayView, ArrayViewMut, Dimension};
use rankwise::op::WindowOp;
use rankwise::{Call, Comm, Datatype, Epoch, LocalPart, Result, View, ViewMut, Window};

use crate::array::own;
use crate::plan::{Share, divide_section};
use crate::{Distributed, Distribution, GlobalArray, Section, SharedArray};

/// A [`GlobalArray`] that any rank can read and update with no call by the owners.
#[derive(Debug)]
pub struct ArrayWindow<T, D> {
    window: Window<T>,
    comm: Comm,
    distribution: Distribution,
    /// Of what this rank stores.
    stored_shape: D,
}

impl<T: Datatype, D: Dimension> GlobalArray<T, D> {
    /// Makes the array a window, until [`ArrayWindow::free`]. It is collective, and copies nothing.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the communicator.
    #[track_caller]
    pub fn into_window(self) -> Call<impl Future<Output = Result<ArrayWindow<T, D>>>> {
        let Distributed { comm, distribution, buffer, .. } = self;
        Call::collective(comm.clone(), "into_window", async move {
            let stored_shape = buffer.raw_dim();
            let window = comm.create_window(buffer.into_vec()).await?;
            Ok(ArrayWindow { window, comm, distribution, stored_shape })
        })
    }
}

impl<T: Datatype, D: Dimension> ArrayWindow<T, D> {
    /// Its shape, and where its elements lie.
    pub fn distribution(&self) -> &Distribution {
        &self.distribution
    }

    /// Opens an epoch at all ranks, as [`Window::lock_all`] does.
    pub async fn lock_all(&mut self) -> Result<ArrayEpoch<'_, T>> {
        let ArrayWindow { window, comm, distribution, .. } = self;
        Ok(ArrayEpoch { epoch: window.lock_all().await?, comm, distribution })
    }

    /// Opens an epoch that all ranks open and close together, as [`Window::fence`] does.
    pub async fn fence(&mut self) -> Result<ArrayEpoch<'_, T>> {
        let ArrayWindow { window, comm, distribution, .. } = self;
        Ok(ArrayEpoch { epoch: window.fence().await?, comm, distribution })
    }

    /// This rank's elements, under its exclusive lock.
    pub async fn lock_local(&mut self) -> Result<LocalArray<'_, T, D>> {
        let ArrayWindow { window, distribution, stored_shape, .. } = self;
        Ok(LocalArray { elements: window.lock_local().await?, distribution, stored_shape })
    }

    /// Ends the window on all ranks, and gives the array back.
    pub async fn free(self) -> Result<GlobalArray<T, D>> {
        let buffer = SharedArray::from_shape_vec(self.stored_shape, self.window.free().await?)?;
        Distributed::from_buffer(&self.comm, &self.distribution, buffer)
    }
}

/// This rank's part of an [`ArrayWindow`]. Dropping it releases the lock.
#[derive(Debug)]
pub struct LocalArray<'a, T, D> {
    elements: LocalPart<'a, T>,
    distribution: &'a Distribution,
    stored_shape: &'a D,
}

impl<T, D: Dimension> LocalArray<'_, T, D> {
    /// The elements that this rank owns.
    pub fn view(&self) -> ArrayView<'_, T, D> {
        let mut view = ArrayView::from_shape(self.stored_shape.clone(), &self.elements)
            .expect("it has this shape");
        view.slice_each_axis_inplace(|axis| own(self.distribution, axis));
        view
    }

    /// The elements that this rank owns.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T, D> {
        let mut view = ArrayViewMut::from_shape(self.stored_shape.clone(), &mut self.elements)
            .expect("it has this shape");
        view.slice_each_axis_inplace(|axis| own(self.distribution, axis));
        view
    }
}

/// The right to access an [`ArrayWindow`], with the rules of an [`Epoch`]. Each call takes a local
/// array with the shape of its section. Ghost cells are neither read nor written.
#[derive(Debug)]
#[must_use = "dropping it closes the epoch"]
pub struct ArrayEpoch<'a, T> {
    epoch: Epoch<'a, T>,
    comm: &'a Comm,
    distribution: &'a Distribution,
}

impl<T: Datatype> ArrayEpoch<'_, T> {
    fn divide(&self, section: Section, shape: &[usize]) -> Result<Vec<Share>> {
        divide_section((self.distribution, self.comm.size()), &section, (shape, &T::layout()))
    }

    /// Reads a section into `target`.
    pub async fn get<E: Dimension>(
        &self,
        target: &mut ArrayRef<T, E>,
        from: impl Into<Section>,
    ) -> Result<()> {
        let mut shares = self.divide(from.into(), target.shape())?;
        shares.retain(|share| !self.distribution.is_replicated() || share.rank == self.comm.rank());
        let mut copy = (!target.is_standard_layout()).then(|| {
            Array::from_shape_vec(target.raw_dim(), rankwise::datatype::zeroed_vec(target.len()))
                .expect("the shape has that many")
        });
        let elements = copy.as_deref_mut().unwrap_or(target);
        // The shares are disjoint, but each borrows the whole array, so they are read in turn.
        for Share { rank, local, remote } in &shares {
            self.epoch.get(&mut ViewMut::within(elements, 0, local)?, *rank, (0, remote)).await?;
        }
        copy.inspect(|copy| target.assign(copy));
        Ok(())
    }

    /// Writes `source` to a section.
    pub async fn put<E: Dimension>(
        &self,
        source: &ArrayRef<T, E>,
        into: impl Into<Section>,
    ) -> Result<()> {
        let (shares, source) =
            (self.divide(into.into(), source.shape())?, &source.as_standard_layout());
        for Share { rank, local, remote } in &shares {
            self.epoch.put(&View::within(source, 0, local)?, *rank, (0, remote)).await?;
        }
        Ok(())
    }

    /// Combines `source` into a section. Each element changes atomically.
    pub async fn accumulate<E: Dimension>(
        &self,
        source: &ArrayRef<T, E>,
        op: impl WindowOp<T> + Copy,
        into: impl Into<Section>,
    ) -> Result<()> {
        let (shares, source) =
            (self.divide(into.into(), source.shape())?, &source.as_standard_layout());
        for Share { rank, local, remote } in &shares {
            self.epoch.accumulate(&View::within(source, 0, local)?, op, *rank, (0, remote)).await?;
        }
        Ok(())
    }

    /// Waits until this rank's puts and accumulates have taken effect. The epoch must be a lock's.
    pub async fn flush(&self) -> Result<()> {
        self.epoch.flush_all().await
    }

    /// Ends the epoch, and waits until its accesses have taken effect.
    pub async fn close(self) -> Result<()> {
        self.epoch.close().await
    }
}
