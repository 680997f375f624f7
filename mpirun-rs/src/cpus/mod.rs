//! A host's processors, and which of them each rank may use.

pub mod binding;
pub mod topology;
