//! The order of text.

/// Which differences between texts do not count.
pub struct ComparisonFlags;
/// Orders text.
pub struct Collator;
