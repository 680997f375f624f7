//! Tuning tables, as people save them and as they get them wrong.

use rankwise_collectives::{Kind, Rule, SelectError, Selector, Table};

use crate::case::{Case, PLACEMENTS};
use crate::selection::chosen;

const TABLE: &str = r#"version = 1

[[rules.allreduce]]
algorithm = "ring"

[[rules.allreduce]]
algorithm = "star"
min_bytes = 64
max_bytes = 128
topology = "one_host"
"#;

#[test]
fn tuned_rules_come_after_force_and_before_the_built_in_ones() {
    let tuned = Selector::new("", Some(TABLE)).unwrap();
    let case = |count| Case::new(Kind::Allreduce, [4, 0], count, PLACEMENTS[0]);
    let names = [7, 8, 16, 17].map(|count| chosen(&tuned, &case(count)));
    assert_eq!(names, ["direct", "star", "star", "direct"]);
    assert_eq!(chosen(&tuned, &Case { exact: true, ..case(8) }), "ring");
    let forced = Selector::new("allreduce=knomial", Some(TABLE)).unwrap();
    assert_eq!(chosen(&forced, &case(8)), "knomial");
}

#[test]
fn each_condition_of_a_rule_can_exclude_a_call() {
    let case = Case::new(Kind::Bcast, [6, 0], 10, PLACEMENTS[4]);
    for (key, matching, other) in [
        ("min_ranks", "6", "7"),
        ("max_ranks", "6", "5"),
        ("max_hosts", "3", "2"),
        ("topology", "'many_hosts'", "'no_sharing'"),
        ("crowded", "false", "true"),
        ("one_machine", "false", "true"),
    ] {
        let matches = [matching, other].map(|value| {
            let text =
                format!("version = 1\n[[rules.bcast]]\nalgorithm = 'pipeline'\n{key} = {value}");
            chosen(&Selector::new("", Some(&text)).unwrap(), &case) == "pipeline"
        });
        assert_eq!(matches, [true, false], "{key}");
    }
}

#[test]
fn a_table_reads_the_same_with_a_bom_crlf_tabs_and_capitals() {
    let saved = format!("\u{feff}{}", TABLE.to_uppercase().replace('\n', " \r\n\t"));
    assert_eq!(Table::parse(&saved).unwrap(), Table::parse(TABLE).unwrap());
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (from, to, line, cause) in [
        ("version = 1", "\nversion = 2\nnovelty = 3", 2, "version 2 is not known"),
        ("version = 1", "", 1, "missing field `version`"),
        ("\"star\"", "\"stars\"", 6, "the known ones are recursive_doubling"),
        ("rules.allreduce", "rules.sum", 3, "\"sum\" is not a collective"),
        ("min_bytes", "min_size", 8, "unknown field `min_size`"),
        ("64", "-1", 8, "-1"),
        ("64", "640", 6, "min_bytes = 640 is above max_bytes = 128"),
        ("\"one_host\"", "\"mesh\"", 10, "many_hosts"),
        ("\"one_host\"", "\"two_groups\"", 6, "star serves one group only"),
        (
            "allreduce]]\nalgorithm = \"star",
            "gatherv]]\nalgorithm = \"direct",
            6,
            "no size in common",
        ),
        ("= 128", "128", 9, "`=`"),
    ] {
        let error = Table::parse(&TABLE.replace(from, to)).unwrap_err().to_string();
        assert!(error.starts_with(&format!("tuning table line {line}: ")), "{error}");
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_table_over_the_limit_is_refused() {
    let full = TABLE.to_owned() + &"#".repeat(Table::MAX_BYTES - TABLE.len());
    assert_eq!(Table::parse(&full), Table::parse(TABLE));
    assert_eq!(Table::parse(&(full + "#")), Err(SelectError::TooLarge(Table::MAX_BYTES + 1)));
}

#[test]
fn a_bound_too_large_for_toml_is_written_as_the_largest_that_fits() {
    let mut table = Table::default();
    table.push(Kind::Scan, Rule { max_bytes: Some(usize::MAX), ..Rule::new("chain") }).unwrap();
    assert!(table.to_string().contains(&format!("max_bytes = {}", isize::MAX)));
}
