//! Saving and loading, between real processes. `.ci/files` checks the format against NumPy.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use rankwise::{Comm, Result};
use rankwise_array::ndarray::{ArrayD, Ix1, Ix2};
use rankwise_array::{Distribution, GlobalArray, Split, read_npy_shape};
use tempfile::TempDir;

use crate::model::{Array, Spread, counting};

async fn create_shared_path(comm: &Comm) -> Result<(TempDir, PathBuf)> {
    let directory = tempfile::tempdir().unwrap();
    let mut path = directory.path().join("array.npy");
    comm.bcast_value(&mut path, 0).await?;
    Ok((directory, path))
}

/// A version 2 file in Fortran order and big-endian.
fn encode_foreign(serial: &ArrayD<u32>) -> Vec<u8> {
    let shape: String = serial.shape().iter().map(|len| format!("{len},")).collect();
    let text = format!("{{'descr': '>u4', 'fortran_order': True, 'shape': ({shape})}}\n");
    let mut bytes =
        [b"\x93NUMPY\x02\x00", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat();
    bytes.extend(serial.t().iter().flat_map(|value| value.to_be_bytes()));
    bytes
}

#[rankwise::test(ranks = 4, timeout = "180s")]
async fn any_distribution_loads_what_any_other_saved(comm: Comm) -> Result<()> {
    let (_directory, path) = create_shared_path(&comm).await?;
    for seed in 0..40 {
        let mut random = Rng::with_seed(seed);
        let shape: Vec<_> = (0..random.usize(1..4)).map(|_| random.usize(1..12)).collect();
        let serial = counting(&shape, 1);
        let [source, target] = [(); 2].map(|()| Spread::random(&mut random, &shape, comm.size()));
        source.array(&comm, &serial).save_npy(&path).await?;
        let data: Vec<u8> = serial.iter().flat_map(|value| value.to_ne_bytes()).collect();
        assert_eq!(fs::read(&path).unwrap()[128..], data, "{source:?}");
        assert_eq!(read_npy_shape(&comm, &path).await?, shape);
        if seed % 2 == 1 && comm.rank() == 0 {
            fs::write(&path, encode_foreign(&serial)).unwrap();
        }
        let mut loaded = Array::zeros(&comm, &target.distribution())?;
        loaded.load_npy(&path).await?;
        target.check(&loaded, &serial);
    }
    Ok(())
}

#[rankwise::test(ranks = 3)]
async fn replicated_and_empty_arrays_are_saved_and_loaded(comm: Comm) -> Result<()> {
    let (_directory, path) = create_shared_path(&comm).await?;
    for distribution in [
        Distribution::replicated(&[3, 5])?,
        Distribution::new([Split::block(4, 3), Split::whole(0)])?,
    ] {
        let saved = GlobalArray::<bool, Ix2>::from_fn(&comm, &distribution, |(i, j)| i < j)?;
        saved.save_npy(&path).await?;
        let mut loaded = GlobalArray::<bool, Ix2>::zeros(&comm, &distribution)?;
        loaded.load_npy(&path).await?;
        assert_eq!(loaded.local(), saved.local());
    }
    Ok(())
}

#[rankwise::test(ranks = 3)]
async fn a_file_that_does_not_match_fails_every_rank_and_changes_nothing(comm: Comm) -> Result<()> {
    let (_directory, path) = create_shared_path(&comm).await?;
    let create = |len| {
        GlobalArray::<f64, Ix1>::from_fn(&comm, &Distribution::new([Split::block(len, 3)])?, |_| {
            7.0
        })
    };
    let assert_fails = |result: Result<()>, cause: &str| {
        let message = result.unwrap_err().to_string();
        assert!(message.contains("array.npy") && message.contains(cause), "{message}");
    };
    let mut array = create(9)?;
    assert_fails(array.load_npy(&path).await, "No such file");
    GlobalArray::<f64, Ix1>::zeros(&comm, array.distribution())?.save_npy(&path).await?;
    let len_on_this_rank = 9 + comm.rank() / 2;
    assert_fails(create(len_on_this_rank)?.save_npy(&path).await, "does not match");
    assert_fails(
        create(len_on_this_rank)?.load_npy(&path).await,
        "its shape is [9], but the array's is [10]",
    );
    let mut integers = GlobalArray::<i64, Ix1>::zeros(&comm, array.distribution())?;
    assert_fails(integers.load_npy(&path).await, "are f8, but the array's are i8");
    for (len, cause) in
        [(199, "71 bytes of data"), (100, "inside its header"), (0, "not a .npy file")]
    {
        if comm.rank() == 0 {
            fs::File::options().write(true).open(&path).unwrap().set_len(len).unwrap();
        }
        assert_fails(array.load_npy(&path).await, cause);
        assert!(array.local().iter().all(|&value| value == 7.0));
    }
    Ok(())
}
