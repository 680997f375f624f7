//! Sets of ranks, written briefly.

/// The most ranges that are written out.
const MOST: usize = 12;

/// Names ascending ranks, as in `rank 3` or `ranks 0-2,5`.
pub fn ranks(ranks: &[u32]) -> String {
    let runs: Vec<_> = ranks.chunk_by(|&low, &high| low + 1 == high).collect();
    let write = |run: &&[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let list = runs.iter().take(MOST).map(write).collect::<Vec<_>>().join(",");
    match runs.iter().skip(MOST).map(|run| run.len()).sum::<usize>() {
        0 if ranks.len() == 1 => format!("rank {list}"),
        0 => format!("ranks {list}"),
        more => format!("ranks {list} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::ranks;

    #[test]
    fn neighbours_fold_and_a_long_list_is_cut() {
        assert_eq!(ranks(&[3]), "rank 3");
        assert_eq!(ranks(&[0, 1, 2, 5, 7, 8]), "ranks 0-2,5,7-8");
        let even: Vec<_> = (0..100).step_by(2).collect();
        assert_eq!(ranks(&even), "ranks 0,2,4,6,8,10,12,14,16,18,20,22 and 38 more");
    }
}
