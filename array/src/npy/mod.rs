//! Saves and loads a global array as one file in NumPy's `.npy` format.

mod element;
mod header;

use std::ops::DerefMut;
use std::path::Path;

use ndarray::{ArrayRef, Dimension};
use rankwise::{Buffer, Call, Comm, Error, Layout, Result};
use rankwise_io::{File, FileView};

pub use self::element::NpyElement;
use self::header::{Header, MAX_HEADER_LEN};
use crate::distribution::Share;
use crate::{Distributed, Distribution};

fn describe_element<T: NpyElement>() -> String {
    format!("{}{}", T::KIND, T::PACKED)
}

/// The view of `rank`'s own elements, in a file whose data starts at `data_offset`.
fn create_view<T: NpyElement>(
    distribution: &Distribution,
    rank: usize,
    header: &Header,
    data_offset: usize,
) -> Result<FileView> {
    let Some(parts) = distribution.find_parts(rank) else { return Ok(FileView::default()) };
    let mut fastest_first: Vec<_> = distribution.splits().iter().zip(parts).collect();
    if !header.is_fortran_order {
        fastest_first.reverse();
    }
    let mut row = Layout::of::<T>();
    for (split, part) in fastest_first {
        let (count, extent) = (split.owned(part), row.extent());
        let scale = |index: usize| index as isize * extent;
        let fields = match split.share(part) {
            Share::Range(range) => vec![(count, scale(range.start), row)],
            Share::Blocks { first, block, cycle } => {
                let whole_blocks = Layout::hvector(count / block, block, scale(cycle), &row)?;
                let last_start = (first + count / block * cycle).min(split.len);
                vec![(1, scale(first), whole_blocks), (count % block, scale(last_start), row)]
            }
        };
        row = Layout::structure(&fields)?.resized(0, scale(split.len))?;
    }
    FileView::new(data_offset as u64, &row)
}

fn create_load_error(comm: &Comm, file: &File, cause: String) -> Error {
    let path = file.path().display().to_string();
    Error::File { rank: comm.rank(), operation: "load".into(), path, cause, os_error: None }
}

/// Also returns the offset of the data. An error in the header is known only to this rank.
async fn read_header(comm: &Comm, file: &mut File) -> Result<Result<(Header, usize)>> {
    let mut bytes = vec![0u8; MAX_HEADER_LEN];
    let len = file.read_at_all(0, &mut bytes).await?;
    Ok(Header::parse(&bytes[..len]).map_err(|cause| create_load_error(comm, file, cause)))
}

/// The shape of the array in a `.npy` file, from which to make a [`Distribution`] for it.
/// It is collective, and fails on all ranks or on none.
///
/// # Cancel safety
/// Dropping it half-way fails the call on the other ranks, and may fail the communicator.
#[track_caller]
pub fn read_npy_shape(
    comm: &Comm,
    path: impl AsRef<Path>,
) -> Call<impl Future<Output = Result<Vec<usize>>> + Send> {
    let path = path.as_ref().to_owned();
    Call::collective(comm, "read_npy_shape", async move {
        let mut file = File::open(comm, path).await?;
        let shape = read_header(comm, &mut file).await?.map(|(header, _)| header.shape);
        file.agree("read_npy_shape", shape).await
    })
}

impl<T: NpyElement, D: Dimension, B> Distributed<B>
where
    B: Buffer<Element = T> + DerefMut<Target = ArrayRef<T, D>> + Send + Sync,
{
    /// Writes the whole array, without ghost cells, to one `.npy` file. It is collective, and fails
    /// on all ranks or on none.
    ///
    /// The file is written as `PATH.partial`, synced and renamed, so after an error or a crash at
    /// any moment `path` has the old array or the new one.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the call on the other ranks, and may fail the communicator.
    #[track_caller]
    pub fn save_npy(
        &self,
        path: impl AsRef<Path>,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        let (path, comm, distribution) = (path.as_ref().to_owned(), &self.comm, &self.distribution);
        Call::collective(comm.clone(), "save_npy", async move {
            let mut file = File::replace(comm, path).await?;
            let header = Header {
                element: describe_element::<T>(),
                is_big_endian: cfg!(target_endian = "big"),
                is_fortran_order: false,
                shape: distribution.shape(),
            };
            let header_bytes = header.encode();
            let local = self.check_buffer().map(|()| (&header.element, distribution));
            file.agree("save_npy", local).await?;
            let is_first = comm.rank() == 0;
            file.write_at_all(0, if is_first { &header_bytes[..] } else { &[] }).await?;

            file.set_view(create_view::<T>(
                distribution,
                comm.rank(),
                &header,
                header_bytes.len(),
            )?);
            match distribution.is_replicated() && !is_first {
                true => file.write_at_all(0, &[0u8; 0]).await?,
                false => file.write_at_all(0, &self.local()).await?,
            }
            file.close().await
        })
    }

    /// Fills this rank's own elements from a `.npy` file of the same shape and element type,
    /// whatever wrote it. Ghost cells keep their values. It is collective, and fails on all ranks
    /// or on none. If the file is short or does not match, the array is unchanged.
    ///
    /// It reads versions 1 to 3 of the format, in C or Fortran order and in either byte order.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails the call on the other ranks, and may fail the communicator.
    #[track_caller]
    pub fn load_npy(
        &mut self,
        path: impl AsRef<Path>,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        let path = path.as_ref().to_owned();
        Call::collective(self.comm.clone(), "load_npy", async move {
            let mut file = File::open(&self.comm, path).await?;
            let (parsed, size) = (read_header(&self.comm, &mut file).await?, file.get_size().await);
            let checked = parsed.and_then(|(header, data_offset)| {
                self.check_buffer()?;
                let mismatch =
                    self.find_mismatch(&header, size?.saturating_sub(data_offset as u64));
                mismatch
                    .map_or(Ok(()), |cause| Err(create_load_error(&self.comm, &file, cause)))?;
                Ok((
                    create_view::<T>(&self.distribution, self.comm.rank(), &header, data_offset)?,
                    header,
                ))
            });
            file.agree("load_npy", checked.as_ref().map(drop).map_err(Error::clone)).await?;
            let (view, header) = checked?;

            file.set_view(view);
            let mut elements = self.local_mut();
            if header.is_fortran_order {
                elements = elements.reversed_axes();
            }
            let is_complete =
                file.read_at_all(0, &mut elements).await? == elements.len() * T::PACKED;
            if header.is_big_endian != cfg!(target_endian = "big") {
                elements.mapv_inplace(T::reverse_bytes);
            }
            let truncated =
                || create_load_error(&self.comm, &file, "it was truncated during the call".into());
            let local = if is_complete { Ok(()) } else { Err(truncated()) };
            file.agree("load_npy", local).await
        })
    }

    /// The program can replace the buffer by one of another shape.
    fn check_buffer(&self) -> Result<()> {
        let (rank, shape) = (self.comm.rank(), self.buffer.shape());
        let expected = self.distribution.stored_shape(rank);
        crate::require!(
            shape == expected,
            "rank {rank} stores {expected:?} elements of the array, but its buffer has {shape:?}"
        );
        Ok(())
    }

    fn find_mismatch(&self, header: &Header, data_len: u64) -> Option<String> {
        let (element, shape) = (describe_element::<T>(), self.distribution.shape());
        let expected_len = shape.iter().product::<usize>() * T::PACKED;
        if header.element != element {
            Some(format!(
                "its elements are {}, but the array's are {element}",
                header.element.escape_debug()
            ))
        } else if header.shape != shape {
            Some(format!("its shape is {:?}, but the array's is {shape:?}", header.shape))
        } else {
            (data_len < expected_len as u64).then(|| {
                format!("it has {data_len} bytes of data, but its shape needs {expected_len}")
            })
        }
    }
}
