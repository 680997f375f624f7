//! The smallest ELF64 shared library: a soname, one dependency, and no code or symbols.
//!
//! It is generated here because cargo builds one library for each package, and a library has one
//! soname.

use libc::{PF_R, PF_W, PT_DYNAMIC, PT_GNU_STACK, PT_LOAD};

/// The bytes of an ELF64 file header.
pub const HEADER_SIZE: usize = 64;
const SEGMENT_SIZE: usize = 56;
const SEGMENT_COUNT: usize = 3;
const ENTRY_SIZE: usize = 16;
const ENTRY_COUNT: usize = 8;
const SYMBOL_SIZE: usize = 24;
/// A multiple of every supported page size.
const SEGMENT_ALIGNMENT: usize = 64 << 10;
/// One bucket and one chain, for the null symbol; both are empty.
const HASH_TABLE: [u32; 4] = [1, 1, 0, 0];

// Each part's offset in the file, which is also its address.
const DYNAMIC: usize = HEADER_SIZE + SEGMENT_COUNT * SEGMENT_SIZE;
const SYMBOLS: usize = DYNAMIC + ENTRY_COUNT * ENTRY_SIZE;
const HASH: usize = SYMBOLS + SYMBOL_SIZE;
const STRINGS: usize = HASH + size_of_val(&HASH_TABLE);

const DT_NULL: usize = 0;
const DT_NEEDED: usize = 1;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_STRSZ: usize = 10;
const DT_SYMENT: usize = 11;
const DT_SONAME: usize = 14;

fn encode_words<const N: usize>(words: [usize; N]) -> impl Iterator<Item = u8> {
    words.into_iter().flat_map(|word| (word as u64).to_ne_bytes())
}

/// The file of a library named `soname`, through which `dlsym` finds the symbols of `dependency`.
/// It is for the same machine and ABI as the library that begins with `model`.
pub fn build_library(model: &[u8; HEADER_SIZE], soname: &str, dependency: &str) -> Vec<u8> {
    let strings = format!("\0{soname}\0{dependency}\0");

    let mut file = model[..24].to_vec(); // e_ident, e_type, e_machine, e_version
    file.extend(encode_words([0, HEADER_SIZE, 0])); // e_entry, e_phoff, e_shoff
    file.extend(&model[48..52]); // e_flags
    for size in [HEADER_SIZE, SEGMENT_SIZE, SEGMENT_COUNT, 0, 0, 0] {
        file.extend((size as u16).to_ne_bytes());
    }

    let segments: [_; SEGMENT_COUNT] = [
        (PT_LOAD, 0, STRINGS + strings.len(), SEGMENT_ALIGNMENT),
        (PT_DYNAMIC, DYNAMIC, ENTRY_COUNT * ENTRY_SIZE, 8),
        // Without this, the loader makes the program's stack executable.
        (PT_GNU_STACK, 0, 0, 0),
    ];
    for (kind, offset, size, alignment) in segments {
        file.extend([kind, PF_R | PF_W].map(u32::to_ne_bytes).as_flattened());
        file.extend(encode_words([offset, offset, offset, size, size, alignment]));
    }

    let entries: [_; ENTRY_COUNT] = [
        [DT_SONAME, 1],
        [DT_NEEDED, soname.len() + 2],
        [DT_SYMTAB, SYMBOLS],
        [DT_SYMENT, SYMBOL_SIZE],
        [DT_HASH, HASH],
        [DT_STRTAB, STRINGS],
        [DT_STRSZ, strings.len()],
        [DT_NULL, 0],
    ];
    file.extend(entries.into_iter().flat_map(encode_words));
    file.extend([0; SYMBOL_SIZE]);
    file.extend(HASH_TABLE.map(u32::to_ne_bytes).as_flattened());
    file.extend(strings.bytes());
    file
}
