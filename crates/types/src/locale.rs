//! How each locale spells numbers and dates. Nothing depends on the locale of the machine.

use std::collections::BTreeMap;
use std::fmt;

use parking_lot::Mutex;
use pure_rust_locales::locale_match;

/// The order of a date written in numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DateOrder {
    MonthDayYear,
    DayMonthYear,
    YearMonthDay,
}

#[derive(Debug, Clone)]
pub(crate) struct Spelling {
    name: &'static str,
    id: u32,
    pub point: u8,
    /// What separates thousands. A space stands for every kind of space.
    pub group: Option<char>,
    pub currency: &'static str,
    pub order: DateOrder,
    pub date_separator: u8,
    /// Whether a short date has leading zeros.
    pub padded: bool,
    pub twelve_hours: bool,
    pub months: &'static [&'static str],
}

const NEUTRAL: Spelling = Spelling {
    name: "neutral",
    id: 127,
    point: b'.',
    group: None,
    currency: "",
    order: DateOrder::YearMonthDay,
    date_separator: b'-',
    padded: true,
    twelve_hours: false,
    months: &[],
};

const EN_US: Spelling = Spelling {
    name: "en-US",
    id: 1033,
    group: Some(','),
    currency: "$",
    order: DateOrder::MonthDayYear,
    date_separator: b'/',
    padded: false,
    twelve_hours: true,
    ..NEUTRAL
};

/// A language and region.
#[derive(Clone, Copy)]
pub struct Locale(pub(crate) &'static Spelling);

impl Locale {
    /// Reads only what means the same everywhere: a point for decimals, no grouping, and dates that start with the
    /// year or name the month.
    pub const NEUTRAL: Self = Self(&NEUTRAL);
    /// English in the United States.
    pub const EN_US: Self = Self(&EN_US);

    /// The locale with this Windows id, such as 1031.
    pub fn from_id(id: u32) -> Result<Self, String> {
        // The bits above the language pick a sort order.
        match id & 0xffff {
            // Windows's invariant locale is American. The others stand for the machine's own, which no file records.
            1033 | 127 | 0x400 | 0x800 | 0xc00 | 0x1000 | 0x2000 => Ok(Self::EN_US),
            language => <&lcid::LanguageId>::try_from(language)
                .ok()
                .and_then(Self::load)
                .ok_or_else(|| format!("the locale id {id} is not known")),
        }
    }

    /// The locale with this name, such as `de-DE`, or with this Windows id.
    pub fn from_name(name: &str) -> Result<Self, String> {
        let (language, region) = name.split_once(['-', '_']).unwrap_or((name, ""));
        let tag = format!("{}-{}", language.to_lowercase(), region.to_uppercase());
        match (name, name.parse()) {
            ("neutral", _) => Ok(Self::NEUTRAL),
            (_, Ok(id)) => Self::from_id(id),
            _ if tag == EN_US.name => Ok(Self::EN_US),
            _ => <&lcid::LanguageId>::try_from(name)
                .or_else(|_| <&lcid::LanguageId>::try_from(tag.as_str()))
                .ok()
                .and_then(Self::load)
                .ok_or_else(|| format!("the locale `{name}` is not known; write a language and a region, as in de-DE")),
        }
    }

    fn load(language: &'static lcid::LanguageId) -> Option<Self> {
        static LOADED: Mutex<BTreeMap<&str, &Spelling>> = Mutex::new(BTreeMap::new());
        let spelling = spelling(language)?;
        Some(Self(LOADED.lock().entry(language.name).or_insert_with(|| Box::leak(Box::new(spelling)))))
    }

    /// Its name, such as `de-DE`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Its Windows id.
    pub fn id(self) -> u32 {
        self.0.id
    }

    pub(crate) fn date_rule(self) -> String {
        match self.0.order {
            _ if self == Self::NEUTRAL => "unless a locale says whether the day or the month is first".into(),
            DateOrder::MonthDayYear => format!("in the locale {self}, where the month is first"),
            DateOrder::DayMonthYear => format!("in the locale {self}, where the day is first"),
            DateOrder::YearMonthDay => format!("in the locale {self}, where the year is first"),
        }
    }

    pub(crate) fn number_rule(self) -> String {
        match self.0.group {
            None => "unless a locale says which marks are for decimals and for thousands".into(),
            Some(group) => {
                format!("in the locale {self}, where {:?} marks decimals and {group:?} thousands", self.0.point as char)
            }
        }
    }
}

/// Takes a Windows locale's spelling from the GNU C library's data.
fn spelling(language: &'static lcid::LanguageId) -> Option<Spelling> {
    let tag = language.name.split('_').next()?;
    let (first, region) = (tag.split('-').next()?, tag.rsplit('-').next()?);
    let find = |region: &str| pure_rust_locales::Locale::try_from(format!("{first}_{region}").as_str()).ok();
    let data = find(region).or_else(|| match (first, region) {
        ("en", "en") => find("US"),
        ("en", _) => find("GB"),
        _ if first == region => find(&first.to_uppercase()),
        _ => None,
    })?;
    let pattern = locale_match!(data => LC_TIME::D_FMT);
    let position = |letters: &[char]| pattern.find(letters).unwrap_or(usize::MAX);
    let (day, month, year) = (position(&['d', 'e']), position(&['m', 'b', 'B']), position(&['y', 'Y', 'F']));
    let order = match () {
        _ if year < month => DateOrder::YearMonthDay,
        _ if month < day => DateOrder::MonthDayYear,
        _ => DateOrder::DayMonthYear,
    };
    let point = if locale_match!(data => LC_NUMERIC::DECIMAL_POINT) == "," { b',' } else { b'.' };
    let group = match locale_match!(data => LC_NUMERIC::THOUSANDS_SEP).chars().next() {
        Some(space) if space.is_whitespace() => ' ',
        Some(mark) if mark != point as char => mark,
        _ if point == b',' => '.',
        _ => ',',
    };
    let separator = pattern.replace("%-", "%").bytes().find(|byte| b"/.-".contains(byte));
    Some(Spelling {
        name: language.name,
        id: language.lcid,
        point,
        group: Some(group),
        currency: locale_match!(data => LC_MONETARY::CURRENCY_SYMBOL),
        order,
        // Windows and the C library differ on India.
        date_separator: if tag == "en-IN" || pattern.contains("%F") { b'-' } else { separator.unwrap_or(b'/') },
        padded: true,
        twelve_hours: false,
        months: locale_match!(data => LC_TIME::MON),
    })
}

impl PartialEq for Locale {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Locale {}

impl fmt::Display for Locale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Locale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
