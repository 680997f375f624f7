//! Neighbourhood collectives: one round, with one message along each edge.
//!
//! Several edges between two ranks pair up in the order of their lists, except on a grid, where
//! what goes down a dimension arrives from above. An edge to this rank is a copy, and the block
//! of a missing neighbour stays as it is.

use crate::build::*;
use crate::{Kind, Neighbours};

pub const DIRECT: Algorithm = Algorithm::new("direct", cost!(|p, n| 1, p * n), plan);

fn plan(b: &mut Builder) {
    let Some(Neighbours { sources, destinations, cartesian }) = b.team.neighbours.as_deref() else {
        return;
    };
    let rank = b.team.rank;
    let gathers = matches!(b.call.kind, Kind::NeighborAllgather | Kind::NeighborAllgatherv);
    let (sent, received) = (b.sent(destinations.len()), b.received(sources.len()));
    let (input, output) = (Span::input(sent.total()), Span::output(received.total()));
    let common = Span::input(Size::BYTES);
    let block = |edge| if gathers { common } else { sent.block(input, edge) };

    let outward = destinations.iter().enumerate().filter_map(|(edge, to)| Some((edge, (*to)?)));
    let away = outward.clone().filter(|&(_, to)| to != rank);
    if gathers {
        multicast_with_repeats(b, common, away.map(|(_, to)| to).collect());
    } else {
        away.for_each(|(edge, to)| b.send(block(edge), to));
    }

    let mut loops = outward.filter(|&(_, to)| to == rank).map(|(edge, _)| block(edge));
    for edge in (0..sources.len()).map(|edge| edge ^ usize::from(*cartesian)) {
        let into = received.block(output, edge);
        match sources[edge] {
            Some(from) if from != rank => b.recv(from, into),
            Some(_) => loops.next().into_iter().for_each(|from| b.copy(from, into)),
            None => {}
        }
    }
}

/// The peers of a multicast are distinct, so a repeated one gets further messages of its own.
fn multicast_with_repeats(b: &mut Builder, from: Span, mut peers: Vec<usize>) {
    peers.sort_unstable();
    let repeats = peers.chunk_by(usize::eq);
    b.multicast(from, repeats.clone().map(|same| same[0]));
    repeats.flat_map(|same| &same[1..]).for_each(|&peer| b.send(from, peer));
}
