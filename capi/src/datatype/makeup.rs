//! A datatype's sequence of MPI's basic types.
//!
//! A layout's primitives are not enough to count elements or to write external32: a complex number
//! is one element, and `long` has 4 bytes there while `long long` has 8.

use std::sync::Arc;

use rankwise::datatype::Primitive;

/// One period of the sequence, which a datatype repeats to fill its size.
pub struct Makeup {
    bytes: usize,
    elements: usize,
    /// Its bytes in external32.
    external: usize,
    contents: Contents,
}

enum Contents {
    Basic(Number),
    /// So many packed bytes of each, none empty.
    Parts(Vec<(usize, Arc<Makeup>)>),
}

/// A basic type, or half of a complex one.
#[derive(Clone, Copy)]
pub struct Number {
    pub primitive: Primitive,
    /// Its bytes in external32.
    pub external: usize,
}

impl Makeup {
    /// One element that consists of `numbers` numbers.
    pub fn basic(number: Number, numbers: usize) -> Arc<Makeup> {
        let (bytes, external) = (numbers * number.primitive.size(), numbers * number.external);
        Arc::new(Makeup { bytes, elements: 1, external, contents: Contents::Basic(number) })
    }

    /// So many packed bytes of each of `parts` in turn.
    pub fn join(parts: impl IntoIterator<Item = (usize, Arc<Makeup>)>) -> Arc<Makeup> {
        let parts: Vec<_> = parts.into_iter().filter(|(bytes, _)| *bytes > 0).collect();
        if let Some((_, first)) = parts.first()
            && parts.iter().all(|(_, part)| Arc::ptr_eq(part, first))
        {
            return first.clone();
        }
        let total = |measure: fn(&Makeup) -> usize| {
            parts.iter().map(|(bytes, part)| bytes / part.bytes * measure(part)).sum()
        };
        let (bytes, elements) = (total(|part| part.bytes), total(|part| part.elements));
        let external = total(|part| part.external);
        Arc::new(Makeup { bytes, elements, external, contents: Contents::Parts(parts) })
    }

    /// Converts a prefix of the sequence from one measure to another, unless it cuts an element.
    fn convert(
        &self,
        amount: usize,
        from: fn(&Makeup) -> usize,
        to: fn(&Makeup) -> usize,
    ) -> Option<usize> {
        let (mut makeup, mut left, mut converted) = (self, amount, 0_usize);
        while left > 0 {
            let periods = left.checked_div(from(makeup))?;
            converted = converted.checked_add(periods.checked_mul(to(makeup))?)?;
            left %= from(makeup);
            let Contents::Parts(parts) = &makeup.contents else { break };
            // Whole parts are added, and the next turn converts the one that the prefix ends in.
            for (bytes, part) in parts {
                let count = bytes / part.bytes;
                if left < count * from(part) {
                    makeup = part;
                    break;
                }
                converted = converted.checked_add(count * to(part))?;
                left -= count * from(part);
            }
        }
        (left == 0).then_some(converted)
    }

    pub fn elements_in(&self, bytes: usize) -> Option<usize> {
        self.convert(bytes, |makeup| makeup.bytes, |makeup| makeup.elements)
    }

    pub fn bytes_of(&self, elements: usize) -> Option<usize> {
        self.convert(elements, |makeup| makeup.elements, |makeup| makeup.bytes)
    }

    /// The external32 bytes of so many packed bytes of whole periods.
    pub fn external(&self, bytes: usize) -> usize {
        bytes.checked_div(self.bytes).unwrap_or(0) * self.external
    }

    /// Visits each number in so many packed bytes of whole periods.
    pub fn each_number(&self, bytes: usize, visit: &mut impl FnMut(Number)) {
        // So many bytes of each sequence are still to be visited, the next one last.
        let mut pending = vec![(bytes, self)];
        while let Some((bytes, makeup)) = pending.pop() {
            match &makeup.contents {
                Contents::Basic(number) => {
                    (0..bytes / number.primitive.size()).for_each(|_| visit(*number));
                }
                Contents::Parts(parts) if bytes > 0 => {
                    pending.push((bytes - makeup.bytes, makeup));
                    pending.extend(parts.iter().rev().map(|(bytes, part)| (*bytes, &**part)));
                }
                Contents::Parts(_) => {}
            }
        }
    }
}

impl Drop for Makeup {
    /// Moves nested sequences' parts to a work list, so that dropping does not recurse.
    fn drop(&mut self) {
        let Contents::Parts(pending) = &mut self.contents else { return };
        while let Some((_, part)) = pending.pop() {
            if let Some(Makeup { contents: Contents::Parts(parts), .. }) =
                &mut Arc::into_inner(part)
            {
                pending.append(parts);
            }
        }
    }
}
