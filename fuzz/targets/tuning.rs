//! Tuning tables and lists of forced algorithms. A table that is read is written and read alike.

#![no_main]

use rankwise::collectives::{SelectError, Selector, Table};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Table::parse(text) {
        Ok(table) => {
            let written = table.to_string();
            assert_eq!(Table::parse(&written).map(|again| again.to_string()), Ok(written));
        }
        Err(SelectError::Table { line, .. }) => assert!(line <= text.split('\n').count()),
        Err(error) => assert!(text.len() > Table::MAX_BYTES, "{error} names no line"),
    }
    let _ = Selector::new(text, None);
});
