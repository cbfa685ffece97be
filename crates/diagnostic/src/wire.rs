//! A problem as one process tells it to another. It has the number of a package's line, and none of its text.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Diagnostic, Place, Severity};

/// The code of a problem. Under this name serde does not try to borrow it from its input.
pub type Code = &'static str;

/// Reads a code. Codes are few, so each is kept for good.
pub fn code<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Code, D::Error> {
    static KNOWN: Mutex<BTreeSet<Code>> = Mutex::new(BTreeSet::new());
    let (code, mut known) = (String::deserialize(deserializer)?, KNOWN.lock().unwrap_or_else(PoisonError::into_inner));
    let kept = known.get(&*code).copied().unwrap_or_else(|| code.leak());
    known.insert(kept);
    Ok(kept)
}

#[derive(Serialize, Deserialize)]
struct Told {
    is_error: bool,
    #[serde(deserialize_with = "code")]
    code: Code,
    message: String,
    place: Option<Spot>,
    within: Vec<String>,
    package: Option<String>,
    help: Option<String>,
}

/// A file, a line, a row and a column.
type Spot = (String, Option<u64>, Option<u64>, Option<String>);

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let own = self.0.clone();
        let place = own.place.map(|place| match place {
            Place::Data { file, line, row, column } => (file, line, row, column),
            Place::Source { source, range } => (source.name.clone(), Some(source.line_at(range.start)), None, None),
        });
        let (message, within, package, help) = (own.message, own.within, own.package, own.help);
        Told { is_error: self.is_error(), code: self.code, message, place, within, package, help }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Diagnostic {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let told = Told::deserialize(deserializer)?;
        let place = told.place.map(|(file, line, row, column)| Place::Data { file, line, row, column });
        let mut problem = Self::error(told.code, told.message).at(place);
        problem.severity = if told.is_error { Severity::Error } else { Severity::Warning };
        (problem.within, problem.package, problem.help) = (told.within, told.package, told.help);
        Ok(problem)
    }
}
