//! SSIS data types, columns, and the kernels that parse, print, cast, compare and hash them.
//!
//! Every kernel works on a whole [`Column`]. One that can fail a row returns [`Computed`]: the values, and a sparse
//! list of the failed rows, so that a clean column pays nothing. A scalar is a column of one row.

mod blob;
pub mod calendar;
mod case;
mod cast;
mod char_map;
mod code_page;
mod collate;
mod column;
mod conventions;
mod data_type;
pub mod date_pattern;
pub mod decimal;
mod digits;
mod disposition;
mod escapes;
mod failure;
mod gather;
mod key_index;
mod lanes;
mod locale;
mod parse;
mod print;
mod rows;
mod schema;
mod sort_key;
mod texts;
pub mod units;
mod utf16;
pub mod vectors;

pub use arrow_buffer::{BooleanBuffer, NullBuffer};
pub use blob::{Blob, BlobFile, Blobs, LOAD_LIMIT, with_loaded};
pub use case::Case;
pub use cast::{Blank, Cast};
pub use char_map::{CharMap, CharMapping};
pub use code_page::CodePage;
pub use collate::{Collator, ComparisonFlags};
pub use column::{Column, Native, Values};
pub use conventions::{Conventions, Notation, Rounding, TextOrder};
pub use data_type::{DataType, Layout, Sizes};
pub use disposition::{Disposition, Dispositions, ErrorField};
pub use escapes::unescape_units;
pub use failure::{Computed, Cure, Failure, Fault, FileFault, Miss};
pub use fearless_simd as simd;
pub use key_index::{KeyIndex, NO_ROW, prefetch};
pub use lanes::{Lanes, Suffix};
pub use locale::{Locale, Spelling};
pub use parse::ValueFormat;
pub use parse::pattern::DateReader;
pub use print::Printer;
pub use print::pattern::DateWriter;
pub use rows::RowCodec;
pub use schema::{ColumnId, Field, Schema};
pub use sort_key::{KeyEncoder, SortKey, from_ordered_bits, ordered_bits};
pub use texts::{Span, Texts, TextsBuilder};
