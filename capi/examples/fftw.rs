//! A distributed Fourier transform by FFTW, on a communicator that Rust has split off.
//!
//! ```text
//! mpirun-rs -n 4 target/release/examples/fftw /path/to/libfftw3_mpi.so
//! ```
//!
//! The library must have been built for MPICH. It is loaded at run time only so that the example
//! builds without it: a program would declare its functions in a `#[link]` block.

use std::error::Error;
use std::f64::consts::TAU;
use std::ffi::{c_int, c_uint, c_void};

use libloading::Library;
use mpi::CommHandle;
use rankwise::{Comm, op::Sum};

type Complex = [f64; 2];
type GetLocalSize = unsafe extern "C" fn(isize, isize, c_int, &mut isize, &mut isize) -> isize;
type CreatePlan = unsafe extern "C" fn(
    isize,
    isize,
    *mut Complex,
    *mut Complex,
    c_int,
    c_int,
    c_uint,
) -> *mut c_void;
type UsePlan = unsafe extern "C" fn(*mut c_void);

const SIDE: isize = 32;
const FREQUENCY: isize = 5;
const FFTW_FORWARD: c_int = -1;
const FFTW_ESTIMATE: c_uint = 64;

/// Transforms a plane wave on `comm`, and gives this rank's rows of the spectrum and the first's index.
fn transform_wave(fftw: &Library, comm: &Comm) -> Result<(isize, Vec<Complex>), Box<dyn Error>> {
    let handle = CommHandle::new(comm)?;
    let (mut row_count, mut first_row) = (0, 0);
    // SAFETY: the types are those of fftw3-mpi.h, and the array is as long as FFTW asks.
    unsafe {
        let get_local_size = fftw.get::<GetLocalSize>("fftw_mpi_local_size_2d")?;
        let length = get_local_size(SIDE, SIDE, handle.as_raw(), &mut row_count, &mut first_row);
        let get_value = |index: isize| {
            let phase = TAU * (FREQUENCY * (first_row + index / SIDE)) as f64 / SIDE as f64;
            [phase.cos(), phase.sin()]
        };
        let mut values: Vec<Complex> = (0..length).map(get_value).collect();
        let (array, create_plan) =
            (values.as_mut_ptr(), fftw.get::<CreatePlan>("fftw_mpi_plan_dft_2d")?);
        let plan =
            create_plan(SIDE, SIDE, array, array, handle.as_raw(), FFTW_FORWARD, FFTW_ESTIMATE);
        fftw.get::<UsePlan>("fftw_execute")?(plan);
        fftw.get::<UsePlan>("fftw_destroy_plan")?(plan);
        values.truncate((row_count * SIDE) as usize);
        Ok((first_row, values))
    }
}

async fn run() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: fftw PATH_OF_LIBFFTW3_MPI")?;
    let world = mpi::init().await?;
    // SAFETY: FFTW has no constructors, and `fftw_mpi_init` has this type.
    let fftw = unsafe { Library::new(path) }?;
    // SAFETY: as above.
    unsafe { fftw.get::<unsafe extern "C" fn()>("fftw_mpi_init")?() };

    let half = world.split(Some(world.rank() % 2), 0).await?.ok_or("every rank has a colour")?;
    let (first_row, spectrum) = transform_wave(&fftw, &half)?;

    // All the power is at one frequency, so the mean row is that.
    let mut sums = [0.0; 2];
    for (index, [real, imaginary]) in (first_row * SIDE..).zip(spectrum) {
        let power = real * real + imaginary * imaginary;
        sums = [sums[0] + power * (index / SIDE) as f64, sums[1] + power];
    }
    // A handle that C has made or been given converts back.
    let half = mpi::import_comm(CommHandle::new(&half)?.as_raw())?;
    half.allreduce_in_place(&mut sums, Sum).await?;
    if half.rank() == 0 {
        println!("{} ranks found the frequency {:.3}", half.size(), sums[0] / sums[1]);
    }
    Ok(mpi::finalize()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    rankwise::block_on(run())
}
