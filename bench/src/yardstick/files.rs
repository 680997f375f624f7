//! Collective reads and writes of one file, through the page cache. Plain system calls fill the
//! file and check it, so a layout that is wrong both ways fails.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use rankwise::{Comm, Layout, Result};
use rankwise_io::{File, FileView};

use super::{Memory, Storage};
use crate::timing::{Timed, time};

/// In the `columns` cases the ranks take turns, with this many elements each.
const COLUMN_WIDTH: usize = 8;

struct FileBench<'a> {
    comm: &'a Comm,
    file: File,
    /// The same file, opened by this rank alone.
    plain: fs::File,
    is_write: bool,
    count: usize,
    /// Elements of one rank that lie side by side.
    run_len: usize,
    input: Storage,
    output: Storage,
}

impl Timed for FileBench<'_> {
    async fn run(&mut self) -> Result<()> {
        match self.is_write {
            true => self.file.write_at_all(0, &self.input.elements()[..self.count]).await,
            false => {
                self.file.read_at_all(0, &mut self.output.elements()[..self.count]).await.map(drop)
            }
        }
    }
}

impl FileBench<'_> {
    /// The file offset of each of this rank's runs.
    fn iter_offsets(&self) -> impl Iterator<Item = u64> + use<> {
        let run_bytes = self.run_len * size_of::<f64>();
        ((self.comm.rank() * run_bytes) as u64..).step_by(self.comm.size() * run_bytes)
    }

    async fn sync_all_ranks(&mut self) -> Result<()> {
        self.file.sync().await?;
        self.comm.barrier().await?;
        self.file.sync().await
    }

    async fn refill(&mut self, salt: usize) -> Result<()> {
        let (first_value, offsets) = (self.comm.rank() + 1 + salt, self.iter_offsets());
        let input = &mut self.input.elements()[..self.count];
        input
            .iter_mut()
            .enumerate()
            .for_each(|(index, value)| *value = (first_value + index % 251) as f64);
        self.output.elements().fill(-1.0);
        if self.is_write {
            return Ok(());
        }
        self.comm.barrier().await?;
        for (run, offset) in input.chunks(self.run_len).zip(offsets) {
            self.plain
                .write_all_at(bytemuck::cast_slice(run), offset)
                .expect("cannot fill the file");
        }
        self.sync_all_ranks().await
    }

    /// Ends the job with status 3 unless the file, or what was read from it, equals the input.
    async fn check(&mut self) -> Result<()> {
        if self.is_write {
            self.sync_all_ranks().await?;
            let offsets = self.iter_offsets();
            for (run, offset) in
                self.output.elements()[..self.count].chunks_mut(self.run_len).zip(offsets)
            {
                self.plain
                    .read_exact_at(bytemuck::cast_slice_mut(run), offset)
                    .expect("cannot read the file");
            }
            self.comm.barrier().await?;
        }
        let (expected, actual) = (self.input.elements(), self.output.elements());
        if let Some(index) = (0..self.count).find(|&index| actual[index] != expected[index]) {
            eprintln!(
                "rank {}: element {index} is {}, not {}",
                self.comm.rank(),
                actual[index],
                expected[index]
            );
            self.comm.abort(3);
        }
        Ok(())
    }
}

/// Nanoseconds for one call, or `None` if `name` is not a file case.
pub async fn measure(comm: &Comm, name: &str, size: usize) -> Result<Option<f64>> {
    let count = size / size_of::<f64>();
    let (is_write, run_len) = match name {
        "write_blocks" => (true, count.max(1)),
        "read_blocks" => (false, count.max(1)),
        "write_columns" => (true, COLUMN_WIDTH),
        "read_columns" => (false, COLUMN_WIDTH),
        _ => return Ok(None),
    };
    let mut path: PathBuf =
        std::env::temp_dir().join(format!("rankwise-bench-{:016x}", fastrand::u64(..)));
    comm.bcast_value(&mut path, 0).await?;
    let options = File::options().read(true).write(true).create_new(true).delete_on_close(true);
    let mut file = options.open(comm, &path).await?;
    let plain =
        fs::File::options().read(true).write(true).open(&path).expect("cannot open the file");
    let stride = (run_len * comm.size()) as isize;
    let layout = Layout::vector(count.div_ceil(run_len), run_len, stride, &Layout::of::<f64>())?;
    file.set_view(FileView::new((comm.rank() * run_len * size_of::<f64>()) as u64, &layout)?);

    let [input, output] = [(); 2].map(|()| Storage::new(&Memory::default(), count, false));
    let mut bench = FileBench { comm, file, plain, is_write, count, run_len, input, output };
    bench.refill(0).await?;
    let nanoseconds = time(comm, &mut bench).await?;
    for salt in 1..=comm.size() {
        bench.refill(salt).await?;
        bench.run().await?;
        bench.check().await?;
    }
    bench.file.close().await?;
    Ok(Some(nanoseconds))
}
