//! Files that many ranks read and write together: MPI-IO.
//!
//! The ranks of a communicator open a [`File`] together. Each may select its own bytes of it with
//! a [`FileView`], and collective calls merge those into large, contiguous accesses.
//!
//! ```
//! use rankwise::{Comm, Layout, Result};
//! use rankwise_io::{File, FileView};
//!
//! #[rankwise::main]
//! async fn main(comm: Comm) -> Result<()> {
//!     // Rank r writes elements r, r + size, r + 2 size, ...
//!     let tile = Layout::of::<f64>().resized(0, 8 * comm.size() as isize)?;
//! #   let directory = tempfile::tempdir().unwrap();
//! #   std::env::set_current_dir(&directory).unwrap();
//!     let mut file = File::create(&comm, "interleaved.bin").await?;
//!     file.set_view(FileView::new(8 * comm.rank() as u64, &tile)?);
//!     file.write_at_all(0, &[comm.rank() as f64; 1000]).await?;
//!     file.close().await
//! }
//! ```

mod agreement;
mod blocking;
mod file;
mod independent;
mod options;
pub mod raw;
mod replacement;
mod shared_pointer;
mod staging;
mod storage;
mod two_phase;
mod view;

pub use file::File;
pub use options::{Hints, OpenOptions};
pub use view::FileView;

const _: () = assert!(size_of::<usize>() == 8, "file offsets are converted to usize");
