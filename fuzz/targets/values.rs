//! The decoder of serde values, on a real encoding of which some bytes are replaced or cut off.

#![no_main]

#[allow(dead_code)]
#[path = "../../runtime/src/p2p/encoding/mod.rs"]
mod encoding;

use std::collections::BTreeMap;

use arbitrary::Arbitrary;
use rankwise::{Error, Result};
use serde::{Deserialize, Serialize};

#[global_allocator]
static HEAP: rankwise_fuzz::Capped = rankwise_fuzz::Capped;

#[derive(Arbitrary, Debug, PartialEq, Serialize, Deserialize)]
enum Value {
    Unit,
    Numbers(u8, i32, u128, char),
    Optional(Option<Option<bool>>),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
    Record { name: String, counts: Vec<u64> },
}

libfuzzer_sys::fuzz_target!(|input: (Vec<(u16, u8)>, u8, Value)| {
    let (replacements, cut_len, value) = input;
    let mut bytes = encoding::encode(&value, Vec::new()).unwrap();
    assert_eq!(encoding::decode::<Value>(&bytes).unwrap(), value);
    let len = bytes.len();
    for (index, byte) in replacements {
        bytes[usize::from(index) % len] = byte;
    }
    bytes.truncate(len.saturating_sub(cut_len.into()));
    _ = encoding::decode::<Value>(&bytes);
});
