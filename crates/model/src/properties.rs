//! The one way to change a setting: by its SSIS property name. Loaders, property expressions and overrides all use it.

use std::ops::Range;

use rowmill_diagnostic::{Diagnostic, Place, SourceText};
use rowmill_types::{CodePage, Locale};

/// Settings that can be changed by name.
pub trait Properties {
    /// Sets the property with this SSIS name, in any case.
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError>;
}

/// Why a property was not set.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PropertyError {
    /// There is no such property, or Rowmill cannot change it.
    Unknown,
    /// The value does not suit it, for this reason.
    Invalid(String),
}

impl PropertyError {
    /// The problem with the property called `name`.
    pub fn diagnostic(self, name: &str) -> Diagnostic {
        match self {
            Self::Unknown => {
                Diagnostic::error("unsupported", format!("setting the property `{name}` is not supported"))
            }
            Self::Invalid(reason) => Diagnostic::error("bad-property", format!("cannot set {name}: {reason}")),
        }
    }
}

/// A property's new value, as text.
#[derive(Debug, Clone, Copy)]
pub struct PropertyValue<'a>(pub &'a str);

impl PropertyValue<'_> {
    /// The text.
    pub fn text(self) -> String {
        self.0.to_owned()
    }

    /// The text, unless it is empty.
    pub fn optional(self) -> Option<String> {
        (!self.0.is_empty()).then(|| self.text())
    }

    /// `True` or `False` in any case, or a number that is true unless it is zero.
    pub fn boolean(self) -> Result<bool, PropertyError> {
        let word = self.0.trim().to_ascii_lowercase().parse().ok();
        word.or(self.number::<i64>().ok().map(|number| number != 0)).ok_or_else(|| self.invalid("true or false"))
    }

    /// A whole number in the range of `T`.
    pub fn number<T: std::str::FromStr>(self) -> Result<T, PropertyError> {
        self.0.trim().parse().map_err(|_| self.invalid("a whole number in its range"))
    }

    /// One of the options of an enumeration, by its position or its name.
    pub fn choice<T: Copy>(self, options: &[(&str, T)]) -> Result<T, PropertyError> {
        self.choice_from(0, options)
    }

    /// The same, where the options are numbered from `first`.
    pub fn choice_from<T: Copy>(self, first: usize, options: &[(&str, T)]) -> Result<T, PropertyError> {
        let named = options.iter().find(|(name, _)| name.eq_ignore_ascii_case(self.0.trim()));
        let names = || options.iter().map(|option| option.0).collect::<Vec<_>>().join(", ");
        let chosen = named.or_else(|| options.get(self.number::<usize>().ok()?.checked_sub(first)?));
        chosen.map(|option| option.1).ok_or_else(|| self.invalid(&format!("one of {}", names())))
    }

    /// A locale by its Windows id or its name, or `None` for the ids that mean "inherit".
    pub fn locale(self) -> Result<Option<Locale>, PropertyError> {
        match self.0.trim() {
            "" | "0" | "-1" => Ok(None),
            name => Locale::from_name(name).map(Some).map_err(PropertyError::Invalid),
        }
    }

    /// A code page by its number or its name.
    pub fn code_page(self) -> Result<CodePage, PropertyError> {
        CodePage::from_name(self.0.trim()).map_err(PropertyError::Invalid)
    }

    fn invalid(self, expected: &str) -> PropertyError {
        PropertyError::Invalid(format!("{:?} is not {expected}", self.0))
    }
}

/// A property whose value is computed when its owner is validated and when it runs.
#[derive(Debug, Clone)]
pub struct PropertyExpression {
    /// The SSIS property name. A data flow names those of its components as `[Component].[Property]`.
    pub property: String,
    /// What gives the value.
    pub formula: Formula,
}

/// The source of an expression.
#[derive(Debug, Clone)]
pub struct Formula {
    /// The text to compile. A column is a name, or `#` and its lineage id.
    pub text: String,
    /// The same with names for lineage ids, to show in messages, if that differs.
    pub friendly: Option<String>,
    /// Where it is written.
    pub place: Option<Place>,
}

impl Formula {
    /// An expression written at `place`.
    pub fn new(text: impl Into<String>, place: Option<Place>) -> Self {
        Self { text: text.into(), friendly: None, place }
    }

    /// Gives a problem with `part` of the text the most exact place that there is.
    pub fn locate(&self, mut problem: Diagnostic, part: Range<usize>) -> Diagnostic {
        match (&self.friendly, &self.place) {
            (None, None) => problem.at(SourceText::written("expression", &self.text).place(part)),
            (friendly, place) => match place.as_ref().and_then(|place| place.narrow(&self.text, part)) {
                Some(exact) => problem.at(exact),
                None => {
                    problem.message = format!("{}, in `{}`", problem.message, friendly.as_ref().unwrap_or(&self.text));
                    problem.at(place.clone())
                }
            },
        }
    }
}
