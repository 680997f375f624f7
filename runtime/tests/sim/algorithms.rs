//! Every algorithm, on the real executor, gives the serial result.

use rankwise::raw::Kind::{self, *};
use rankwise_collectives::Algorithm;

use crate::harness::{job, run_clean, seeds};
use crate::reference::{Style, case, forcible, perform};
use crate::schedules::case::{Case, IN_PLACE, global_kinds, is_rooted, reduces};

/// Makes a call for each of `counts`, with roots and the other choices taking turns.
fn verify(kind: Kind, (algorithm, forced): (&Algorithm, String), size: usize, counts: &[usize]) {
    for round in seeds(1) {
        let seed = (round * 64 + size as u64) * 1009 + forced.bytes().map(u64::from).sum::<u64>();
        run_clean(&job(size, seed).algorithm(&forced), async |comm, control| {
            let mut alike = fastrand::Rng::with_seed(seed);
            for (turn, &count) in counts.iter().enumerate() {
                let (closure, in_place) = (alike.bool(), IN_PLACE[(turn + turn / 3 + size) % 3]);
                let exact = !closure || algorithm.needs.exact || alike.u8(..4) == 0;
                let case = Case { root: turn % size, exact, in_place, ..case(kind, size, count) };
                let coin = || control.random(2) == 0;
                let style = Style { strided: [coin(), coin()], closure, owned: coin() };
                let right = perform(comm, &case, style).await;
                assert_eq!(right, Ok(true), "{forced}: {style:?} {case:?}");
                assert_eq!(comm.last_algorithm(), Some(algorithm.name));
            }
        });
    }
}

fn sweep(kinds: impl Iterator<Item = Kind>) {
    for (kind, size) in kinds.flat_map(|kind| (1..=33).map(move |size| (kind, size))) {
        // A vector must also be long enough for every rank to get a slice.
        let long = if matches!(kind, Bcast | Reduce | Allreduce) { 2 * size + 1 } else { 1 };
        let turns = if is_rooted(kind) { size.max(3) } else { 3 };
        for (index, algorithm) in forcible(kind, size).enumerate() {
            let count = |turn: usize| match (turn + index) % 3 {
                0 if turn < 3 => 0,
                1 => long,
                _ => 3,
            };
            verify(kind, algorithm, size, &(0..turns).map(count).collect::<Vec<_>>());
        }
    }
}

#[test]
fn rooted_collectives_are_right_at_every_size_up_to_33_and_every_root() {
    sweep(global_kinds().filter(|&kind| is_rooted(kind)));
}

#[test]
fn rootless_reductions_are_right_at_every_size_up_to_33() {
    sweep(global_kinds().filter(|&kind| !is_rooted(kind) && reduces(kind)));
}

#[test]
fn the_other_collectives_are_right_at_every_size_up_to_33() {
    sweep(global_kinds().filter(|&kind| !is_rooted(kind) && !reduces(kind)));
}

#[test]
fn blocks_of_many_frames_are_right() {
    for (kind, size) in global_kinds().flat_map(|kind| [3, 4, 6].map(|size| (kind, size))) {
        let long = if matches!(kind, Bcast | Reduce | Allreduce) { 1100 } else { 150 };
        forcible(kind, size).for_each(|algorithm| verify(kind, algorithm, size, &[long, 90]));
    }
}

#[test]
fn vectors_of_several_segments_are_right() {
    for kind in [Bcast, Reduce, Allreduce] {
        let segmented =
            forcible(kind, 3).filter(|it| matches!(it.0.name, "pipeline" | "segmented"));
        segmented.for_each(|algorithm| verify(kind, algorithm, 3, &[70_001]));
    }
}
