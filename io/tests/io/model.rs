//! Random views, compared byte by byte with a serial model.

use std::fs;

use fastrand::Rng;
use rankwise::datatype::Order;
use rankwise::{Comm, Layout, Result, View, ViewMut};
use rankwise_io::{File, FileView, Hints};

use crate::Directory;

const UNTOUCHED: u8 = 0xee;

fn create_layout(random: &mut Rng, depth: usize) -> Layout {
    if depth == 0 {
        return [Layout::of::<u8>(), Layout::of::<u16>(), Layout::of::<f64>()][random.usize(..3)]
            .clone();
    }
    let (element, count, block) =
        (create_layout(random, depth - 1), random.usize(1..6), random.usize(1..4));
    let layout = match random.usize(..12) {
        0..3 => Layout::vector(count, block, (block + random.usize(..4)) as isize, &element),
        3..6 => {
            let mut end = 0;
            let mut create_block = |_| {
                let (start, len) = (end + random.isize(0..3), random.usize(1..4));
                end = start + len as isize;
                (len, start)
            };
            Layout::indexed(&(0..count).map(&mut create_block).collect::<Vec<_>>(), &element)
        }
        6 | 7 => Layout::subarray(
            &[count + 1, block + 2],
            &[count, block],
            &[1, random.usize(..3)],
            Order::C,
            &element,
        ),
        8 | 9 => element.resized(element.lb(), element.extent() + random.isize(0..40)),
        // Blocks that go backwards, and blocks that overlap.
        10 => Layout::hvector(2, 1, -element.extent(), &element)
            .and_then(|reversed| Layout::hindexed(&[(1, element.extent())], &reversed)),
        _ => Layout::hvector(2, 1, random.isize(0..3), &element),
    };
    layout.unwrap()
}

/// One rank's part of a call.
struct Part {
    view: FileView,
    position: u64,
    /// The file offset of each byte, from `position` on.
    offsets: Vec<usize>,
}

impl Part {
    fn create(random: &mut Rng) -> Part {
        let (depth, displacement) = (random.usize(..3), random.usize(..300));
        let layout = create_layout(random, depth);
        let (position, len) = (random.usize(..50), random.usize(..600).saturating_sub(60));
        let tile: Vec<_> =
            layout.blocks().flat_map(|(start, len)| start..start + len as isize).collect();
        let find_offset = |position: usize| {
            let origin = displacement + position / tile.len() * layout.extent() as usize;
            origin.strict_add_signed(tile[position % tile.len()])
        };
        let view = FileView::new(displacement as u64, &layout).unwrap();
        Part {
            view,
            position: position as u64,
            offsets: (position..position + len).map(find_offset).collect(),
        }
    }
}

/// What is written at `offset`. It is the same on all ranks, so views may overlap.
fn get_value(offset: usize, seed: u64) -> u8 {
    ((offset as u64 * 7 + seed) % 199 + 1) as u8
}

#[test]
fn positions_and_offsets_convert_as_in_the_model() {
    for seed in 0..2000 {
        let Part { view, position, offsets } = Part::create(&mut Rng::with_seed(seed));
        let all: Vec<u64> = (0..position + offsets.len() as u64)
            .map(|position| view.find_offset(position).unwrap())
            .collect();
        assert!(
            all[position as usize..].iter().map(|&offset| offset as usize).eq(offsets),
            "seed {seed}"
        );
        let Some(&last) = all.last() else { continue };
        for offset in (0..last).step_by(last as usize / 20 + 1) {
            let expected = all.iter().position(|&other| other >= offset).unwrap();
            assert_eq!(view.find_position(offset), expected as u64, "seed {seed}, offset {offset}");
        }
    }
}

async fn check_random_call(comm: &Comm, file: &mut File, seed: u64) -> Result<()> {
    let mut random = Rng::with_seed(seed);
    let parts: Vec<_> = (0..comm.size()).map(|_| Part::create(&mut random)).collect();
    let (form, mut model) = (random.usize(..5), vec![UNTOUCHED; random.usize(..2000)]);
    let buffer_size = [random.usize(64..500), 512, 1 << 20][random.usize(..3)];
    file.set_hints(Hints { buffer_size, aggregator_count: random.usize(1..6) });
    let Part { view, position, offsets } = &parts[comm.rank()];
    file.set_view(view.clone());
    if comm.rank() == 0 {
        fs::write(file.path(), &model).unwrap();
    }
    comm.barrier().await?;

    let data: Vec<u8> = offsets.iter().map(|&offset| get_value(offset, seed)).collect();
    let every_second = Layout::vector(data.len(), 1, 2, &Layout::of::<u8>())?;
    let scattered: Vec<u8> = data.iter().flat_map(|&byte| [byte, 0]).collect();
    match form {
        0 => file.write_at(*position, &View::new(&scattered, 1, &every_second)?).await?,
        1 => drop(file.iwrite_at(*position, data).await?),
        2 => file.write_at_all(*position, &data).await?,
        3 => file.write_at_all(*position, &View::new(&scattered, 1, &every_second)?).await?,
        _ => drop(file.iwrite_at_all(*position, data).await?),
    }
    comm.barrier().await?;
    for &offset in parts.iter().flat_map(|part| &part.offsets) {
        model.resize(model.len().max(offset + 1), 0);
        model[offset] = get_value(offset, seed);
    }
    assert!(fs::read(file.path()).unwrap() == model, "seed {seed}: the file differs");

    // Half of the reads meet the end of the file.
    model.truncate(random.usize(..=2 * model.len()));
    file.set_size(model.len() as u64).await?;
    let mut expected: Vec<u8> =
        offsets.iter().map_while(|&offset| model.get(offset).copied()).collect();
    let expected_len = expected.len();
    expected.resize(offsets.len(), UNTOUCHED);
    let (mut dense, mut scattered) =
        (vec![UNTOUCHED; offsets.len()], vec![UNTOUCHED; 2 * offsets.len()]);
    let (form, len) = (random.usize(..6), &mut 0);
    match form {
        0 => {
            *len = file
                .read_at(*position, &mut ViewMut::new(&mut scattered, 1, &every_second)?)
                .await?
        }
        1 => {
            *len = file
                .read_at_all(*position, &mut ViewMut::new(&mut scattered, 1, &every_second)?)
                .await?
        }
        2 => *len = file.read_at(*position, &mut dense).await?,
        3 => *len = file.read_at_all(*position, &mut dense).await?,
        4 => (dense, *len) = file.iread_at(*position, dense).await?,
        _ => (dense, *len) = file.iread_at_all(*position, dense).await?,
    }
    let actual = if form < 2 { scattered.into_iter().step_by(2).collect() } else { dense };
    assert_eq!((*len, actual), (expected_len, expected), "seed {seed}");
    comm.barrier().await
}

/// Under a multi-thread runtime the test's own thread makes the system calls, and otherwise a pool.
#[rankwise::test(ranks = [1, 4], flavors = [current_thread, multi_thread], timeout = "180s")]
async fn random_views_match_the_model(comm: Comm) -> Result<()> {
    let directory = Directory::create(&comm).await?;
    let mut file = File::create(&comm, directory.path.join("data")).await?;
    for seed in 0..150 {
        check_random_call(&comm, &mut file, seed).await?;
    }
    file.close().await?;
    directory.finish(&["data"]).await
}

#[rankwise::test(ranks = 3, transports = [shm, tcp], flavor = multi_thread)]
async fn large_interleaved_blocks_are_merged(comm: Comm) -> Result<()> {
    const COUNT: usize = 400_001;
    let (directory, rank) = (Directory::create(&comm).await?, comm.rank());
    let mut file = File::create(&comm, directory.path.join("data")).await?;
    file.set_view(FileView::new(5 + 8 * rank as u64, &Layout::of::<u64>().resized(0, 24)?)?);
    let data: Vec<u64> = (rank as u64..).step_by(3).take(COUNT).collect();
    let write_count = count_write_calls();
    file.write_at_all(0, &data).await?;
    assert!(count_write_calls() - write_count < COUNT as u64 / 100);

    let bytes = fs::read(file.path()).unwrap();
    assert!(
        bytes[5..]
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_ne_bytes(word))
            .eq(0..3 * COUNT as u64)
    );
    let mut buffer = vec![0u64; COUNT];
    assert_eq!(file.read_at_all(0, &mut buffer).await?, 8 * COUNT);
    assert!(buffer == data);
    file.close().await?;
    directory.finish(&["data"]).await
}

fn count_write_calls() -> u64 {
    let counters = fs::read_to_string("/proc/self/io").unwrap();
    counters.lines().find_map(|line| line.strip_prefix("syscw: ")).unwrap().parse().unwrap()
}

#[rankwise::test(ranks = 2)]
async fn empty_rounds_of_a_sparse_view_are_skipped(comm: Comm) -> Result<()> {
    let directory = Directory::create(&comm).await?;
    let mut file = File::create(&comm, directory.path.join("data")).await?;
    // Without skipping, this would take 2^32 rounds.
    file.set_hints(Hints { buffer_size: 16, ..file.hints() });
    file.set_view(FileView::new(comm.rank() as u64, &Layout::of::<u8>().resized(0, 1 << 35)?)?);
    let (data, mut buffer) = ([comm.rank() as u8 + 1; 5], [0u8; 5]);
    file.write_at_all(0, &data).await?;
    assert_eq!((file.read_at_all(0, &mut buffer).await?, buffer), (5, data));
    file.close().await?;
    directory.finish(&["data"]).await
}
