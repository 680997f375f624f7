//! Two-phase I/O: a collective read or write whose small blocks are merged into large accesses.
//!
//! The range of the file that the call touches is divided into one *domain* for each aggregator.
//! In each round an aggregator stages one buffer of its domain, and exchanges the blocks in it with
//! the ranks that they belong to. Blocks are described as strips, so a regular view costs the same
//! whatever their number. Rounds in which no rank has a block are skipped.

use std::ptr;

use rankwise::datatype::{Primitive, RawBuffer};
use rankwise::raw::{Collective, Counts, Kind};
use rankwise::{Comm, Result};

use crate::independent::Access;
use crate::options::Hints;
use crate::raw::Direction;
use crate::staging::{Scratch, Staging, reserve_bytes};
use crate::view::{Selection, Strip, find_span};

/// Domains start on pages, so that two aggregators never write the same one.
const PAGE_SIZE: u64 = 4 << 10;
/// A smaller domain saves less than its messages and system calls cost.
const MIN_DOMAIN_LEN: u64 = 64 << 10;
/// The next round of a rank that has no block left.
const NO_ROUND: u64 = u64::MAX;

pub struct Domains {
    start: u64,
    domain_len: u64,
    buffer_size: u64,
    count: usize,
}

impl Domains {
    /// Divides the offsets `start..end`, which are not empty.
    pub fn new(start: u64, end: u64, hints: Hints, rank_count: usize) -> Domains {
        let buffer_size = hints.buffer_size as u64;
        let count = (end - start).div_ceil(MIN_DOMAIN_LEN.min(buffer_size));
        let count = count.min(hints.aggregator_count.min(rank_count) as u64);
        // A parallel file system locks whole stripes, of which a buffer should be a multiple.
        let is_large = (end - start) / count >= buffer_size;
        let alignment = if is_large { buffer_size } else { PAGE_SIZE.min(buffer_size) };
        let start = start - start % alignment;
        let domain_len = (end - start).div_ceil(count).next_multiple_of(alignment);
        Domains {
            start,
            domain_len,
            buffer_size,
            count: (end - start).div_ceil(domain_len) as usize,
        }
    }

    fn get_start(&self, domain: usize) -> u64 {
        self.start + domain as u64 * self.domain_len
    }

    /// Neighbouring ranks usually share a host, so aggregators are spread evenly.
    fn get_aggregator(&self, domain: usize, rank_count: usize) -> usize {
        domain * rank_count / self.count
    }
}

/// What one rank has to know in a round.
struct Round<'a> {
    /// This rank's blocks in each domain's buffer.
    parts: Vec<Selection<'a>>,
    /// All ranks' blocks in this rank's buffer, in rank order.
    strips: Vec<Strip>,
    /// How many of `strips` each rank has.
    strip_counts: Vec<usize>,
    next_index: u64,
    has_any_failed: bool,
}

pub struct TwoPhase<'a> {
    pub comm: &'a Comm,
    pub domains: Domains,
    /// Its selection is sorted, and for a read inside the file.
    pub access: Access<'a>,
    /// Whether an aggregator locks each range that it accesses.
    pub needs_locks: bool,
}

impl<'a> TwoPhase<'a> {
    /// The outer error is the communicator's. The inner one is this rank's own, and unknown to the
    /// others, which have stopped early.
    pub async fn run(&self, scratch: &mut Scratch) -> Result<Result<()>> {
        let mut rest = self.access.selection;
        let take_domain = |domain| rest.take_before(self.domains.get_start(domain + 1));
        let mut remaining: Vec<_> = (0..self.domains.count).map(take_domain).collect();
        let (mut round_index, mut local) = (0, Ok(()));
        while round_index != NO_ROUND {
            let round = self.plan_round(round_index, &mut remaining, local.is_err()).await?;
            if round.has_any_failed {
                break;
            }
            local = self.run_round(&round, scratch).await?;
            round_index = round.next_index;
        }
        Ok(local)
    }

    /// Takes this round's parts from `remaining`, and describes them to their aggregators.
    async fn plan_round(
        &self,
        round_index: u64,
        remaining: &mut [Selection<'a>],
        has_failed: bool,
    ) -> Result<Round<'a>> {
        let (domains, rank_count) = (&self.domains, self.comm.size());
        let (mut parts, mut next_index) = (Vec::with_capacity(remaining.len()), NO_ROUND);
        for (domain, rest) in remaining.iter_mut().enumerate() {
            let start = domains.get_start(domain);
            parts.push(
                rest.take_before(start.saturating_add((round_index + 1) * domains.buffer_size)),
            );
            if !rest.is_empty() {
                next_index = next_index.min((rest.get_start() - start) / domains.buffer_size);
            }
        }

        // Each rank gets a header, and an aggregator also the strips.
        let (mut words, mut counts) = (Vec::new(), Vec::with_capacity(rank_count));
        let mut unsent = parts.iter().enumerate().peekable();
        for rank in 0..rank_count {
            let start = words.len();
            words.extend([next_index, has_failed.into()]);
            let part =
                unsent.next_if(|(domain, _)| domains.get_aggregator(*domain, rank_count) == rank);
            for strip in part.into_iter().flat_map(|(_, part)| part.iter_strips()) {
                words.extend([strip.offset, strip.len, strip.stride, strip.count]);
            }
            counts.push(words.len() - start);
        }
        let received = self.comm.alltoallv(&words, &counts).await?;

        let (strips, strip_counts) = (Vec::new(), Vec::with_capacity(rank_count));
        let mut round = Round { parts, strips, strip_counts, next_index, has_any_failed: false };
        for words in received.iter() {
            round.next_index = round.next_index.min(words[0]);
            round.has_any_failed |= words[1] != 0;
            let encoded = words[2..].as_chunks().0;
            round.strip_counts.push(encoded.len());
            let decode =
                |&[offset, len, stride, count]: &[u64; 4]| Strip { offset, len, stride, count };
            round.strips.extend(encoded.iter().map(decode));
        }
        Ok(round)
    }

    async fn run_round(&self, round: &Round<'a>, scratch: &mut Scratch) -> Result<Result<()>> {
        let (Scratch { staging, packed }, access) = (scratch, &self.access);
        let is_write = access.direction == Direction::Write;
        let packed = access.find_address().ok_or(packed);
        let (own, parts) = self.select_own_memory(round, packed);
        let copy_parts = || {
            // SAFETY: each buffer is a range of `packed`, and this future is being polled.
            parts.iter().try_for_each(|(index, buffer)| unsafe { access.copy(*index, buffer) })
        };

        staging.cover(&round.strips);
        let local =
            if is_write { copy_parts() } else { self.access_file(staging, &round.strips).await };
        let (mut strips, mut buffers) = (&round.strips[..], Vec::with_capacity(self.comm.size()));
        for &count in &round.strip_counts {
            buffers.push(staging.select(strips.split_off(..count).expect("the counts add up"))?);
        }
        let staged = (RawBuffer::concat(&buffers), buffers.iter().map(RawBuffer::len).collect());

        let ((input, send), (output, recv)) = if is_write { (own, staged) } else { (staged, own) };
        let exchange = Collective::new(Kind::Alltoallv, 0).sparse().counts(Counts { send, recv });
        // SAFETY: this future borrows the scratch memory, and the rest follows the access's rule.
        unsafe { self.comm.perform(exchange.input(input).output(output)) }.await?;

        Ok(match is_write {
            true => self.access_file(staging, &round.strips).await.and(local),
            false => local.and_then(|()| copy_parts()),
        })
    }

    async fn access_file(&self, staging: &mut Staging, strips: &[Strip]) -> Result<()> {
        let Access { storage, direction, .. } = self.access;
        let _lock = match self.needs_locks && !strips.is_empty() {
            true => Some(storage.lock(direction, find_span(strips.iter().copied())).await?),
            false => None,
        };
        match direction {
            Direction::Read => staging.read(storage, strips).await,
            Direction::Write => staging.write(storage, strips).await,
        }
    }

    /// This rank's side of an exchange, with the bytes for each rank. That is the program's memory
    /// at an address, or else a packed buffer, whose parts are listed with their indexes.
    #[expect(clippy::type_complexity, reason = "the caller takes it apart at once")]
    fn select_own_memory(
        &self,
        round: &Round<'a>,
        memory: Result<usize, &mut Vec<u8>>,
    ) -> ((RawBuffer, Vec<usize>), Vec<(usize, RawBuffer)>) {
        let total = round.parts.iter().map(|part| part.len()).sum();
        let is_packed = memory.is_err();
        let address = memory.unwrap_or_else(|packed| reserve_bytes(packed, total).base().addr());
        let (mut counts, mut packed_len) = (vec![0; self.comm.size()], 0);
        let (mut buffers, mut packed_parts) = (Vec::new(), Vec::new());
        for (domain, &part) in round.parts.iter().enumerate() {
            let index = self.access.get_index(part);
            let start = address + if is_packed { packed_len } else { index };
            let buffer = RawBuffer::dense(
                ptr::with_exposed_provenance_mut(start),
                part.len(),
                Primitive::Byte,
            );
            counts[self.domains.get_aggregator(domain, self.comm.size())] = part.len();
            packed_len += part.len();
            packed_parts.extend(is_packed.then(|| (index, buffer.clone())));
            buffers.push(buffer);
        }
        ((RawBuffer::concat(&buffers), counts), packed_parts)
    }
}
