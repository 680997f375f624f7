//! Payloads in which a lost, repeated, shifted or foreign piece shows.

/// The element at `index` of the payload named `key`.
#[inline]
pub fn element(key: u64, index: usize) -> u32 {
    let start = key.wrapping_add(1).wrapping_mul(0xd1b5_4a32_d192_ed03);
    (start.wrapping_add((index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)) >> 32) as u32
}

/// The first `len` elements of the payload named `key`.
pub fn pattern(key: u64, len: usize) -> Vec<u32> {
    (0..len).map(|index| element(key, index)).collect()
}

/// Like `assert_eq!`, but prints only the first difference.
#[track_caller]
pub fn assert_same(got: &[u32], expected: &[u32]) {
    assert_eq!(got.len(), expected.len(), "the lengths differ");
    if got != expected {
        let at = got.iter().zip(expected).position(|(a, b)| a != b).unwrap();
        panic!("element {at} of {} is {:#x}, not {:#x}", got.len(), got[at], expected[at]);
    }
}
