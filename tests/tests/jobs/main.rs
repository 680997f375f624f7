//! Tests of whole jobs. Each rank is this executable, running one test again.

mod bad_input;
mod blame;
mod cancellation;
mod chaos;
mod collective_order;
mod collectives;
mod communicators;
mod devices;
mod disagreements;
mod exit_handlers;
mod harness;
mod launching;
mod leaving;
mod lost_ranks;
mod memory;
mod observe;
mod order;
mod point_to_point;
mod same_bits;
mod sample;
mod secrecy;
mod shared_buffers;
mod threads;
mod waiting;
mod windows;
