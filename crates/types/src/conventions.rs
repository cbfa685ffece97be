//! The settings in which a .dtsx and the text format have different defaults.

use crate::{DataType, Locale};

/// How values are written as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// As SSIS prints: `.25`, floats of 17 digits, `True`, DT_DATE as the locale's short date.
    Ssis,
    /// As most programs print: `0.25`, the shortest float, `true`, ISO 8601.
    Conventional,
    /// For messages and `rowmill eval`: conventional numbers, `True`, a space before the time, GUIDs in braces.
    Display,
}

/// What happens to the digits that a smaller decimal scale has no room for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    /// They are dropped.
    Cut,
    /// To the nearest value, halves away from zero.
    HalfAway,
    /// To the nearest value, halves to the even neighbour.
    HalfEven,
}

impl Rounding {
    /// The rule for a number on its way into this type. An integer is rounded even where decimals are cut.
    pub fn into_type(self, to: DataType) -> Self {
        if to.is_integer() && self == Self::Cut { Self::HalfEven } else { self }
    }
}

/// The order of text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextOrder {
    /// The locale's order on Windows, in which hyphens and apostrophes only break ties.
    WordSort,
    /// The order of Unicode code points.
    CodePoint,
}

/// Everything besides its input that decides a kernel's result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Conventions {
    /// How numbers and dates are spelled.
    pub locale: Locale,
    /// How values print.
    pub notation: Notation,
    /// How a decimal loses scale.
    pub rounding: Rounding,
    /// How text is ordered.
    pub text_order: TextOrder,
}

impl Conventions {
    /// What SSIS does, in en-US.
    pub const SSIS: Self = Self {
        locale: Locale::EN_US,
        notation: Notation::Ssis,
        rounding: Rounding::Cut,
        text_order: TextOrder::WordSort,
    };

    /// The defaults of the text format.
    pub const CONVENTIONAL: Self = Self {
        locale: Locale::NEUTRAL,
        notation: Notation::Conventional,
        rounding: Rounding::HalfAway,
        text_order: TextOrder::CodePoint,
    };

    /// The same in another locale, if one is given.
    #[must_use]
    pub fn in_locale(self, locale: Option<Locale>) -> Self {
        Self { locale: locale.unwrap_or(self.locale), ..self }
    }
}
