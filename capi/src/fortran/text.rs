//! Fortran's strings, which are padded with blanks and have no terminator.

use super::sentinel::is_null_argv;
use crate::abi;
use crate::pointer::{Address, Ptr};

/// What an output holds until the function sets it. It is not valid UTF-8.
const UNSET: &[u8] = b"\xff\xfe\0";

/// A C string in place of a Fortran argument.
pub struct Text(Vec<u8>);

impl Text {
    /// A copy of an input without its trailing blanks, and without leading ones if `trims_start`.
    pub fn read(argument: Address, length: usize, trims_start: bool) -> Text {
        let text = argument.cast::<u8>().read_all(length).unwrap_or_default();
        let end = text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1);
        let start = text[..end].iter().take_while(|&&byte| trims_start && byte == b' ').count();
        Text([&text[start..end], &[0]].concat())
    }

    /// Room for the longest output of any function.
    pub fn allocate() -> Text {
        let mut text = UNSET.to_vec();
        text.resize(abi::MAX_LIBRARY_VERSION_STRING as usize, 0);
        Text(text)
    }

    pub fn get_pointer(&mut self) -> Ptr<u8> {
        Ptr::to(self.0.as_mut_ptr())
    }

    /// Copies an output to its argument, unless the function has not set it.
    pub fn store(&self, argument: Address, length: usize) {
        if !self.0.starts_with(UNSET) {
            let text = self.0.iter().copied().take_while(|&byte| byte != 0);
            for (index, byte) in text.chain(std::iter::repeat(b' ')).take(length).enumerate() {
                super::write(argument.shifted(index as isize), byte);
            }
        }
    }
}

/// A C array of strings, or of such arrays, in place of a Fortran array. It ends with a null.
#[derive(Default)]
pub struct TextList {
    pointers: Vec<Address>,
    /// What `pointers` point to.
    _texts: Vec<Text>,
    _rows: Vec<TextList>,
}

impl TextList {
    fn new(mut texts: Vec<Text>, mut rows: Vec<TextList>) -> TextList {
        let pointers = texts.iter_mut().map(|text| text.get_pointer().cast());
        let pointers = pointers.chain(rows.iter_mut().map(TextList::get_pointer));
        TextList { pointers: pointers.chain([Ptr::mark(0)]).collect(), _texts: texts, _rows: rows }
    }

    /// The strings of `length` bytes at `first` and every `step` strings after it.
    fn iter_texts(first: Address, length: usize, step: usize) -> impl Iterator<Item = Text> {
        (0..).map(move |index| {
            Text::read(first.shifted((index * step * length) as isize), length, true)
        })
    }

    /// The arguments up to a blank one.
    fn read_row(first: Address, length: usize, step: usize) -> TextList {
        let texts = TextList::iter_texts(first, length, step).take_while(|text| text.0 != [0]);
        TextList::new(texts.collect(), Vec::new())
    }

    pub fn read_commands(commands: Address, length: usize, count: Address) -> TextList {
        let count = super::read::<i32>(count).max(0) as usize;
        TextList::new(TextList::iter_texts(commands, length, 1).take(count).collect(), Vec::new())
    }

    pub fn read_arguments(argv: Address, length: usize) -> TextList {
        if is_null_argv(argv) { TextList::default() } else { TextList::read_row(argv, length, 1) }
    }

    /// The arguments of `count` commands, whose index is the array's first.
    pub fn read_argument_table(argv: Address, length: usize, count: Address) -> TextList {
        if is_null_argv(argv) {
            return TextList::default();
        }
        let count = super::read::<i32>(count).max(0) as usize;
        let read_row =
            |index| TextList::read_row(argv.shifted((index * length) as isize), length, count);
        TextList::new(Vec::new(), (0..count).map(read_row).collect())
    }

    /// Null for `MPI_ARGV_NULL` and `MPI_ARGVS_NULL`.
    pub fn get_pointer(&mut self) -> Address {
        if self.pointers.is_empty() {
            Ptr::mark(0)
        } else {
            Ptr::to(self.pointers.as_mut_ptr()).cast()
        }
    }
}

#[test]
fn blanks_are_trimmed_from_inputs_and_added_to_outputs() {
    let mut argument = *b"  a b  ";
    let address = Ptr::to(argument.as_mut_ptr()).cast();
    assert_eq!(Text::read(address, 7, false).0, b"  a b\0");
    assert_eq!(Text::read(address, 2, true).0, b"\0");
    Text::allocate().store(address, 7);
    Text::read(address, 7, true).store(address, 7);
    assert_eq!(&argument, b"a b    ");
}
