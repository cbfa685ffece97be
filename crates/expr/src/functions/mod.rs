//! The table of functions. A new one is an entry here, and a function that checks its arguments and gives a kernel.

mod date;
mod date_pattern;
mod hash;
mod math;
mod regex;
mod search;
mod slice;
mod text;

use std::ops::Range;

use rowmill_types::Case;
pub use text::concatenate;

use rowmill_diagnostic::words::plural;

use crate::call::Bind;
use crate::program::Source;
use crate::{Mistake, operators};
use date::Part;

pub struct Function {
    pub name: &'static str,
    /// What each argument is. One in brackets may be left out, and `…` stands for any number more.
    parameters: &'static [&'static str],
    pub bind: Bind,
}

const fn entry(name: &'static str, parameters: &'static [&'static str], bind: Bind) -> Function {
    Function { name, parameters, bind }
}

const MORE: &str = "…";

const FUNCTIONS: &[Function] = &[
    entry("ABS", &["number"], math::abs),
    entry("CEILING", &["number"], math::ceiling),
    entry("CODEPOINT", &["text"], text::code_point),
    entry("DATEADD", &["part", "count", "date"], date::add),
    entry("DATEDIFF", &["part", "start", "end"], date::difference),
    entry("DATEPART", &["part", "date"], date::named_part),
    entry("DAY", &["date"], |call| date::fixed_part(call, Part::Day)),
    entry("EXP", &["number"], |call| math::real(call, |value| Ok(value.exp()))),
    entry("FINDSTRING", &["text", "search", "occurrence"], search::find),
    entry("FLOOR", &["number"], math::floor),
    entry("GETDATE", &[], |call| date::now(call, Source::LocalTime)),
    entry("GETUTCDATE", &[], |call| date::now(call, Source::UtcTime)),
    entry("HEX", &["integer"], text::hex),
    entry("ISNULL", &["value"], operators::is_null),
    entry("LEFT", &["text", "count"], slice::left),
    entry("LEN", &["text"], text::len),
    entry("LN", &["number"], |call| math::logarithm(call, f64::ln)),
    entry("LOG", &["number"], |call| math::logarithm(call, f64::log10)),
    entry("LOWER", &["text"], |call| text::recase(call, Case::Lower)),
    entry("LTRIM", &["text"], slice::trim::<true, false>),
    entry("MONTH", &["date"], |call| date::fixed_part(call, Part::Month)),
    entry("POWER", &["number", "power"], math::power),
    entry("REPLACE", &["text", "search", "replacement"], search::replace),
    entry("REPLACENULL", &["value", "replacement"], operators::replace_null),
    entry("REPLICATE", &["text", "count"], text::replicate),
    entry("REVERSE", &["text"], text::reverse),
    entry("RIGHT", &["text", "count"], slice::right),
    entry("ROUND", &["number", "places"], math::round),
    entry("RTRIM", &["text"], slice::trim::<false, true>),
    entry("SIGN", &["number"], math::sign),
    entry("SQRT", &["number"], math::square_root),
    entry("SQUARE", &["number"], |call| math::real(call, |value| Ok(value * value))),
    entry("SUBSTRING", &["text", "start", "count"], slice::substring),
    entry("TOKEN", &["text", "delimiters", "occurrence"], search::token),
    entry("TOKENCOUNT", &["text", "delimiters"], search::token_count),
    entry("TRIM", &["text"], slice::trim::<true, true>),
    entry("UPPER", &["text"], |call| text::recase(call, Case::Upper)),
    entry("YEAR", &["date"], |call| date::fixed_part(call, Part::Year)),
    // SSIS lacks these. A name is a function only before `(`, so none hides a column.
    entry("COALESCE", &["value", "value", MORE], operators::coalesce),
    entry("FORMATDATE", &["date", "pattern"], date_pattern::format),
    entry("LPAD", &["text", "length", "[fill]"], text::pad::<true>),
    entry("MD5", &["value", MORE], hash::hash::<md5::Md5>),
    entry("NULLIF", &["value", "marker"], operators::null_if),
    entry("PARSEDATE", &["text", "pattern"], date_pattern::parse),
    entry("REGEXEXTRACT", &["text", "pattern", "[group]"], regex::extract),
    entry("REGEXMATCH", &["text", "pattern"], regex::is_match),
    entry("REGEXREPLACE", &["text", "pattern", "replacement"], regex::replace),
    entry("RPAD", &["text", "length", "[fill]"], text::pad::<false>),
    entry("SHA1", &["value", MORE], hash::hash::<sha1::Sha1>),
    entry("SHA256", &["value", MORE], hash::hash::<sha2::Sha256>),
    entry("SPLITPART", &["text", "separator", "number"], search::split_part),
];

/// The function with this name, in any case.
pub fn named(name: &str, part: &Range<usize>) -> Result<&'static Function, Mistake> {
    FUNCTIONS.iter().find(|function| function.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        Mistake::new("unknown-function", format!("there is no function `{name}`"), part)
            .suggest(name, FUNCTIONS.iter().map(|function| function.name))
    })
}

impl Function {
    pub fn check_count(&self, given: usize, part: &Range<usize>) -> Result<(), Mistake> {
        let (name, parameters) = (self.name, self.parameters);
        let least = parameters.iter().filter(|&&parameter| parameter != MORE && !parameter.starts_with('[')).count();
        let most = if parameters.contains(&MORE) { usize::MAX } else { parameters.len() };
        let wanted = match most {
            _ if (least..=most).contains(&given) => return Ok(()),
            usize::MAX => format!("{least} or more"),
            _ if least < most => format!("{least} or {most}"),
            _ => least.to_string(),
        };
        let message = format!("{name} takes {wanted} argument{}, not {given}", plural(most as u64));
        Err(Mistake::new("argument-count", message, part).help(format!("write {name}({})", self.parameters.join(", "))))
    }
}
