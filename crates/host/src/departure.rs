//! The named cases in which Rowmill does otherwise than SSIS, because SSIS would lose or garble data and succeed.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::Name;
use serde::{Deserialize, Serialize};

/// One such case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Departure {
    /// A date that fits only with day and month swapped was a row error.
    AmbiguousDate,
    /// A number with a misplaced separator was a row error.
    AmbiguousNumber,
    /// A file whose lines end otherwise than declared was read by its own line ends.
    LineEnds,
    /// A file was read in the encoding that its byte-order mark declares.
    ByteOrderMark,
    /// Empty lines at the end of a file were not read as rows.
    TrailingEmptyLines,
    /// A header with the declared names in another order was bound by name.
    HeaderOrder,
    /// A file that stops in the middle of its last row gave a row error.
    TruncatedFile,
    /// A line end was added before appending to a file that lacked its last one.
    UnfinishedLine,
    /// A cell of another type than its Excel column was converted, where the driver gives NULL.
    MixedCellConverted,
    /// Such a cell could not be converted, and is NULL as the driver has it.
    MixedCellNull,
    /// A script gave a DT_STR column a character that its code page lacks, which failed the flow.
    UnmappableText,
}

impl Departure {
    /// Those that `like_ssis` can switch off.
    const SWITCHABLE: [Self; 4] = [Self::HeaderOrder, Self::TruncatedFile, Self::UnfinishedLine, Self::UnmappableText];

    /// The departure that `like_ssis` names.
    pub fn switchable(name: &Name) -> Result<Self> {
        Self::SWITCHABLE.into_iter().find(|departure| departure.name() == name.text).ok_or_else(|| {
            Diagnostic::error("bad-value", format!("`{}` is not a departure that can be switched off", name.text))
                .at(name.place.clone())
                .help(format!("these can: {}", Self::SWITCHABLE.map(Self::name).join(", ")))
        })
    }

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::AmbiguousDate => "ambiguous-date",
            Self::AmbiguousNumber => "ambiguous-number",
            Self::LineEnds => "line-ends",
            Self::ByteOrderMark => "byte-order-mark",
            Self::TrailingEmptyLines => "trailing-empty-lines",
            Self::HeaderOrder => "header-order",
            Self::TruncatedFile => "truncated-file",
            Self::UnfinishedLine => "unfinished-line",
            Self::MixedCellConverted => "mixed-cell-converted",
            Self::MixedCellNull => "mixed-cell-null",
            Self::UnmappableText => "unmappable-text",
        }
    }
}
