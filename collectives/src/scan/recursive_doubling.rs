//! Recursive-doubling scan: ceil(log2 p) rounds, n bytes in each.
//!
//! Partners swap the totals of their subtrees, where a higher rank has a use for them. A rank
//! keeps each total that comes from its left, and joins those at the end.

use crate::build::*;

pub const RECURSIVE_DOUBLING: Algorithm =
    Algorithm::new("recursive_doubling", cost!(|p, n| log(2, p), log(2, p) * n), plan);

fn plan(b: &mut Builder) {
    let ((input, output), rank, size) = (b.vectors(), b.team.rank, b.team.size);
    let mut parts = Vec::from_iter(super::inclusive(b).then_some(input));
    let (mut total, mut spare) = (input, [None; 2]);
    for level in 0..log(2, size) {
        let (bit, partner) = (1 << level, rank ^ (1 << level));
        if partner >= size {
            continue;
        }
        let wanted = (rank | (2 * bit - 1)) + 1 < size;
        b.wait();
        if rank < partner || wanted {
            b.send(total, partner);
        }
        let mut operands = [Operand::Local(total), Operand::Peer(partner)];
        if partner < rank {
            let left = b.scratch(input.len);
            b.recv(partner, left);
            b.wait();
            parts.push(left);
            operands = [Operand::Local(left), Operand::Local(total)];
        }
        if wanted {
            total = *spare[level % 2].get_or_insert_with(|| b.scratch(input.len));
            b.reduce(operands, total);
        }
    }
    super::fold(b, parts, output);
}
