//! Reads the text of a column by its format, its locale and its markers for NULL.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::components::FileRules;
use rowmill_types::{BooleanBuffer, Cast, Column, Computed, Cure, DataType, Fault, Locale, NullBuffer, ValueFormat};

/// What people write for a missing value, in lower case. These only ever lead to a remedy or a proposal.
pub const NULL_MARKERS: [&str; 11] = ["null", "(null)", "n/a", "na", "#n/a", "nan", "none", "nil", "-", "--", "\\n"];

/// How a file spells the values of one column. The default adds nothing to a cast.
#[derive(Debug, Clone, Default)]
pub struct Spelling {
    format: Option<ValueFormat>,
    locale: Option<Locale>,
    nulls: Vec<String>,
    /// Whether messages may name the keys of the text format.
    has_keys: bool,
}

impl Spelling {
    /// That of every column without rules of its own. `locale` is the step's.
    pub fn usual(rules: &FileRules, locale: Locale) -> Self {
        let locale = (locale == Locale::NEUTRAL).then_some(Locale::UNSTATED);
        Self { format: None, locale, nulls: rules.nulls.clone(), has_keys: true }
    }

    /// That of a listed column.
    pub fn of(rules: &FileRules, column: &str, to: DataType, locale: Locale) -> Result<Self> {
        let usual = Self::usual(rules, locale);
        let Some(own) = rules.of(column) else { return Ok(usual) };
        let format = own.format.as_ref().map(|pattern| ValueFormat::new(pattern, to, own.locale.unwrap_or(locale)));
        Ok(Self {
            format: format.transpose().map_err(|reason| Diagnostic::error("bad-value", reason))?,
            locale: own.locale.or(usual.locale),
            nulls: own.nulls.clone().unwrap_or(usual.nulls),
            ..usual
        })
    }

    /// The same where a point is known to mark decimals, unless the column says otherwise.
    pub fn with_stated_point(self) -> Self {
        Self { locale: self.locale.map(|own| if own == Locale::NEUTRAL { Locale::NEUTRAL } else { own }), ..self }
    }

    /// The same without a format or a locale, for values that the file itself knows to be numbers.
    pub fn plain(&self) -> Self {
        Self { format: None, locale: Some(Locale::NEUTRAL), ..self.clone() }
    }

    /// The same for a component of a .dtsx.
    pub fn without_keys(self) -> Self {
        Self { has_keys: false, ..self }
    }

    pub fn has_format(&self) -> bool {
        self.format.is_some()
    }

    pub fn nulls(&self) -> &[String] {
        &self.nulls
    }

    pub fn is_null(&self, text: &[u8]) -> bool {
        let text = text.trim_ascii();
        self.nulls.iter().any(|marker| marker.as_bytes() == text)
    }

    /// Converts a text column.
    pub fn read(&self, mut column: Column, cast: &Cast) -> Computed {
        if let Some(texts) = column.texts().filter(|_| !self.nulls.is_empty()) {
            let valid = NullBuffer::new(BooleanBuffer::collect_bool(texts.len(), |row| !self.is_null(texts.get(row))));
            let nulls = NullBuffer::union(column.nulls(), Some(&valid).filter(|valid| valid.null_count() > 0));
            column = column.with_nulls(nulls);
        }
        let cast = Cast { conventions: cast.conventions.in_locale(self.locale), ..*cast };
        let mut computed = match &self.format {
            Some(format) => format.read(&column, &cast),
            None => cast.apply(&column),
        };
        let Some(texts) = column.texts().filter(|_| self.has_keys) else { return computed };
        let takes_format = cast.to.is_number() || cast.to.is_temporal() || cast.to == DataType::Bool;
        for failure in &mut computed.failures {
            let text = texts.get(failure.row as usize).trim_ascii();
            if cast.to.is_text() || failure.fault.is_truncation() {
                continue;
            } else if NULL_MARKERS.iter().any(|marker| marker.as_bytes().eq_ignore_ascii_case(text)) {
                failure.fault = Fault::Unread(cast.to, Cure::Nulls);
                if self.format.is_some() {
                    failure.value = column.quote(failure.row as usize).into();
                }
            } else if takes_format && self.format.is_none() && matches!(failure.fault, Fault::Invalid(_)) {
                failure.fault = Fault::Unread(cast.to, Cure::Format);
            }
        }
        computed
    }
}
