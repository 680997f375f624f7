//! Which algorithm runs, by the table and by force.

use std::io::{Read, pipe};
use std::sync::Mutex;

use rankwise_collectives::{Kind, Selector, Table, Topology, algorithms};

use crate::case::{Case, IN_PLACE, PLACEMENTS, global_kinds};

pub fn chosen(selector: &Selector, case: &Case) -> &'static str {
    selector.plan(&case.team(0), &case.call(0)).algorithm
}

#[test]
fn all_ranks_choose_alike_whatever_their_counts_and_places() {
    let selector = Selector::default();
    for kind in global_kinds() {
        let groups = [[2, 0], [8, 0], [19, 0], [70, 0], [3, 7], [12, 2]];
        for groups in groups.into_iter().filter(|groups| groups[1] == 0 || kind.between_groups()) {
            for (turn, count) in (0..24).map(|power| (power, 1 << power)) {
                let case = Case::new(kind, groups, count, PLACEMENTS[turn % 3]);
                let (crowded, in_place) = (turn % 2 == 0, IN_PLACE[2]);
                let case = Case { root: 1, crowded, one_machine: crowded, in_place, ..case };
                let name = |id| selector.choose(&case.team(id), &case.call(id)).name;
                assert!((1..groups[0] + groups[1]).all(|id| name(id) == name(0)), "{case:?}");
            }
        }
    }
}

#[test]
fn names_are_unique_and_the_first_algorithm_needs_nothing() {
    for kind in Kind::ALL {
        let (all, case) = (algorithms(kind), Case::new(kind, [1001, 0], 1, PLACEMENTS[4]));
        assert!(all[0].applies(&case.team(0), &case.call(0)), "{kind:?}");
        assert!(all.iter().all(|a| all.iter().filter(|b| a.name == b.name).count() == 1));
    }
}

#[test]
fn the_built_in_table_survives_being_written_and_read() {
    // Reading also checks that each rule names an algorithm and can match.
    assert_eq!(Table::parse(&Table::built_in().to_string()), Ok(Table::built_in()));
}

#[test]
fn topology_follows_the_sharing_of_memory() {
    let of = |groups, at: usize| {
        Topology::of(&Case::new(Kind::Bcast, groups, 1, PLACEMENTS[at]).team(0))
    };
    assert_eq!(of([6, 0], 0), Topology::OneHost);
    assert_eq!(of([6, 0], 1), Topology::NoSharing);
    assert_eq!([of([6, 0], 2), of([6, 0], 4)], [Topology::ManyHosts; 2]);
    assert_eq!(of([3, 3], 0), Topology::TwoGroups);
}

#[test]
fn a_forced_algorithm_that_cannot_apply_is_logged_once_and_the_general_one_runs() {
    let selector = Selector::new(" Allreduce = RING , bcast=pipeline,", None).unwrap();
    let case = Case::new(Kind::Allreduce, [5, 0], 4, PLACEMENTS[0]);
    let (mut reader, writer) = pipe().unwrap();
    let subscriber = tracing_subscriber::fmt().with_writer(Mutex::new(writer)).finish();
    tracing::subscriber::with_default(subscriber, || {
        assert_eq!(chosen(&selector, &Case { exact: true, ..case.clone() }), "ring");
        assert_eq!(chosen(&selector, &case), "recursive_doubling");
        assert_eq!(chosen(&selector.clone(), &case), "recursive_doubling");
    });
    let mut log = String::new();
    reader.read_to_string(&mut log).unwrap();
    assert_eq!(log.lines().count(), 1, "{log}");
    assert!(log.contains("allreduce=ring needs an exact operator"), "{log}");
}

#[test]
fn unknown_names_list_the_known_ones() {
    let error = |forced| Selector::new(forced, None).unwrap_err().to_string();
    assert_eq!(
        error("scan=fast"),
        "scan has no algorithm \"fast\"; the known ones are recursive_doubling, direct, chain"
    );
    assert!(
        error("sum=ring").starts_with("\"sum\" is not a collective; the known ones are barrier,")
    );
    assert!(error("ring").contains("COLLECTIVE=ALGORITHM"));
}

#[test]
fn an_alltoallv_skips_empty_blocks_only_when_it_says_that_it_may() {
    let case = Case::new(Kind::Alltoallv, [8, 0], 1, PLACEMENTS[0]);
    let mut call = case.call(0);
    assert_eq!(Selector::default().choose(&case.team(0), &call).name, "direct");
    call.sparse = true;
    assert_eq!(Selector::default().choose(&case.team(0), &call).name, "sparse");
}
