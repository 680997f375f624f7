//! The launcher as a user runs it, with shell commands and small PMI speakers as ranks.

mod bootstrap;
mod command_line;
mod cpus;
mod failures;
mod foreign_flags;
mod harness;
mod hosts;
mod library;
mod limits;
mod pmi;
mod rendezvous;
mod ssh;
mod streams;
mod topology;
