//! The header of a `.npy` file.

#![no_main]

#[path = "../../array/src/npy/header.rs"]
mod header;

use header::{Header, MAX_HEADER_LEN};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok((header, data_offset)) = Header::parse(bytes) else { return };
    assert!(data_offset <= bytes.len().min(MAX_HEADER_LEN));
    // Only such element types are ever written.
    if header.element.chars().all(|it| it.is_ascii_alphanumeric()) {
        let encoded = header.encode();
        assert_eq!(Header::parse(&encoded), Ok((header, encoded.len())));
    }
});
