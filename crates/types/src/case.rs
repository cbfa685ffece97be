//! The other case of a character, from tables that are filled a page at a time.

use std::sync::OnceLock;

/// Small letters or capitals.
#[derive(Debug, Clone, Copy)]
pub enum Case {
    /// Small letters.
    Lower,
    /// Capitals.
    Upper,
}

const PAGE: usize = 256;
/// No character past these pages has a case.
const PAGES: usize = 0x2_0000 / PAGE;

impl Case {
    /// A character in this case. As on Windows, it changes only into a single other one, so `ß` stays.
    #[inline]
    pub fn of(self, c: char) -> char {
        static TABLES: [[OnceLock<Box<[char; PAGE]>>; PAGES]; 2] = [const { [const { OnceLock::new() }; PAGES] }; 2];
        let (page, at) = (c as usize / PAGE, c as usize % PAGE);
        TABLES[self as usize].get(page).map_or(c, |table| table.get_or_init(|| self.page(page))[at])
    }

    #[cold]
    fn page(self, page: usize) -> Box<[char; PAGE]> {
        fn single(mut cased: impl ExactSizeIterator<Item = char>) -> Option<char> {
            if cased.len() == 1 { cased.next() } else { None }
        }
        Box::new(std::array::from_fn(|at| {
            let c = char::from_u32((page * PAGE + at) as u32).unwrap_or_default();
            match self {
                Self::Lower => single(c.to_lowercase()).unwrap_or(c),
                Self::Upper => single(c.to_uppercase()).unwrap_or(c),
            }
        }))
    }

    /// Changes the ASCII letters among some bytes.
    pub fn change_ascii(self, bytes: &mut [u8]) {
        match self {
            Self::Lower => bytes.make_ascii_lowercase(),
            Self::Upper => bytes.make_ascii_uppercase(),
        }
    }
}
