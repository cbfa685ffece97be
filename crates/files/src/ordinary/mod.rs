//! Files as people save them: what the readers of flat files, workbooks and JSON share in the text format.

mod layout;
mod names;
mod spelling;

pub use layout::{
    MAX_TITLE_ROWS, filled, find_header, is_totals, is_totals_label, pass_title, rival_header, two_headers,
};
pub use names::{Binding, Expected, Listed, is_same_words, list, tolerate};
pub use spelling::{NULL_MARKERS, Spelling};
