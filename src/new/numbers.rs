//! Whether a column holds numbers, how they are spelled, and how much room they need.

use rowmill_types::{Column, DataType, Locale, ValueFormat};

use super::profile::{Origin, Reading, reads_all};

/// The first that reads every value is taken, among those with the same mark for decimals.
const PATTERNS: [&str; 7] = ["0.00", "#,##0.00", "#'##0.00", "# ##0.00", "0,00", "#.##0,00", "# ##0,00"];
const UNITS: [char; 5] = ['$', '€', '£', '¥', '%'];

/// Words in the names of columns whose digits are no quantity, and may start with 0 tomorrow.
const CODES: [&str; 16] = [
    "zip",
    "zipcode",
    "postcode",
    "postal",
    "plz",
    "code",
    "sku",
    "phone",
    "telephone",
    "mobile",
    "fax",
    "ssn",
    "ean",
    "upc",
    "isbn",
    "version",
];
/// Words in the names of columns whose whole numbers may have cents tomorrow.
const MONEY: [&str; 10] =
    ["amount", "price", "cost", "balance", "revenue", "salary", "fee", "tax", "discount", "payment"];

/// The most digits that every program keeps, spreadsheets included. A longer whole number is an id.
const SAFE_DIGITS: usize = 15;

pub struct Numbers {
    candidates: Vec<Candidate>,
    /// The first value with a point or a comma.
    marked: Option<String>,
    has_leading_zero: bool,
    /// Whether a value has a sign or an exponent that may be part of a code.
    is_code: bool,
    has_exponent: bool,
}

/// A pattern that has read every value so far, and the digits that it has found.
struct Candidate {
    pattern: String,
    format: ValueFormat,
    point: char,
    whole: usize,
    /// The fewest and the most decimals.
    scales: (usize, usize),
    /// Whether a plain cast reads them too.
    is_plain: bool,
}

impl Numbers {
    /// `given` is the one pattern to try, if the user has named it.
    pub fn new(first: &str, given: Option<&str>) -> Self {
        let dressed = |pattern: &str| match first.find(UNITS).and_then(|at| Some((at, first[at..].chars().next()?))) {
            Some((at, unit)) if !first[..at].contains(|c: char| c.is_ascii_digit()) => format!("{unit}{pattern}"),
            Some((_, '%')) => format!("{pattern}%"),
            Some((_, unit)) => format!("{pattern} {unit}"),
            None => pattern.to_owned(),
        };
        let candidate = |pattern: String| {
            let format = ValueFormat::new(&pattern, DataType::R8, Locale::NEUTRAL).ok()?;
            let is_comma = reads_all(
                &Column::text(if pattern.contains('%') { "0,5%" } else { "0,5" }),
                DataType::R8,
                Some(&format),
            );
            let is_plain = given.is_none() && pattern == PATTERNS[0];
            Some(Candidate {
                pattern,
                format,
                point: if is_comma { ',' } else { '.' },
                whole: 0,
                scales: (usize::MAX, 0),
                is_plain,
            })
        };
        let patterns = given.map_or_else(|| PATTERNS.map(dressed).to_vec(), |given| vec![given.to_owned()]);
        Self {
            candidates: patterns.into_iter().filter_map(candidate).collect(),
            marked: None,
            has_leading_zero: false,
            is_code: false,
            has_exponent: false,
        }
    }

    pub fn learn(&mut self, values: &[&str], column: &Column) {
        // Every pattern but a percentage reads bare digits, which is what most columns of numbers hold.
        let are_bare =
            values.iter().all(|value| value.len() <= SAFE_DIGITS && value.bytes().all(|byte| byte.is_ascii_digit()));
        self.candidates
            .retain(|own| are_bare && !own.pattern.contains('%') || reads_all(column, DataType::R8, Some(&own.format)));
        let Some(first) = self.candidates.first_mut() else { return };
        first.is_plain = first.is_plain && (are_bare || reads_all(column, DataType::R8, None));
        let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
        for value in values {
            let (bare, exponent) = value.split_once(['e', 'E']).map_or((*value, None), |(bare, own)| (bare, Some(own)));
            self.has_exponent |= exponent.is_some();
            self.has_leading_zero |= matches!(bare.trim_start_matches('-').as_bytes(), [b'0', b'0'..=b'9', ..]);
            self.is_code |= (!bare.contains(['.', ','])
                && (bare.starts_with(['+', '(']) || bare.ends_with(['+', '-'])))
                || exponent.is_some_and(|own| !bare.contains(['.', ',']) && !own.starts_with(['+', '-']));
            if self.marked.is_none() && value.contains(['.', ',']) {
                self.marked = Some((*value).to_owned());
            }
            let [by_point, by_comma] = [b'.', b','].map(|point| {
                let at = bare.bytes().position(|byte| byte == point).unwrap_or(bare.len());
                (digits(&bare[..at]), digits(&bare[at..]))
            });
            for own in &mut self.candidates {
                let (whole, scale) = if own.point == '.' { by_point } else { by_comma };
                own.whole = own.whole.max(whole);
                own.scales = (own.scales.0.min(scale), own.scales.1.max(scale));
            }
        }
    }

    pub fn example(&self) -> Option<&str> {
        self.marked.as_deref()
    }

    /// The type for the pattern that the user gave.
    pub fn given_type(&self) -> Option<DataType> {
        self.candidates.first().and_then(|own| own.data_type(own.pattern.contains(&format!("{}0", own.point))))
    }

    pub fn readings(&self, name: &str, origin: Origin) -> Vec<Reading> {
        let spaced = name.chars().scan(' ', |before, c| {
            let is_hump = std::mem::replace(before, c).is_lowercase() && c.is_uppercase();
            Some(if is_hump { format!(" {c}") } else { c.to_string() })
        });
        let name = spaced.collect::<String>().to_lowercase();
        let last_word = name.split(|c: char| !c.is_alphabetic()).rfind(|word| !["", "no", "number"].contains(word));
        let is_named = |words: &[&str]| last_word.is_some_and(|word| words.contains(&word));
        if self.has_leading_zero || (origin != Origin::Numbers && (self.is_code || is_named(&CODES))) {
            return Vec::new();
        }
        let reading = |own: &Candidate| {
            let is_whole = own.scales.1 == 0 && !own.pattern.contains(UNITS) && !self.has_exponent;
            let data_type = match () {
                _ if self.has_exponent
                    || (origin == Origin::Numbers && own.scales.1 > 6 && own.whole + own.scales.1 <= 18) =>
                {
                    DataType::R8
                }
                // Digits in groups with no decimals may be a telephone's, and those in a string an id.
                _ if is_whole && (own.pattern.contains(' ') || origin == Origin::Strings) => return None,
                _ if is_whole && own.whole > SAFE_DIGITS && origin != Origin::Numbers => return None,
                _ => own.data_type(!is_whole || is_named(&MONEY))?,
            };
            let (meaning, suits): (_, fn(Locale) -> bool) = match own.point {
                '.' => ("a point marks decimals", |locale| locale.spelling().point == b'.'),
                _ => ("a comma marks decimals", |locale| locale.spelling().point == b','),
            };
            // Tomorrow's numbers may be large enough to have their thousands marked.
            let grouped = || own.pattern.replace("0,00", "#.##0,00").replace("0.00", "#,##0.00");
            let format = if own.pattern.contains(['#', '%']) { own.pattern.clone() } else { grouped() };
            Some(Reading { data_type, format: (!own.is_plain).then_some(format), meaning, suits })
        };
        let first = |point: char| self.candidates.iter().find(|own| own.point == point);
        let is_settled = self.marked.is_none() || matches!(origin, Origin::Numbers | Origin::Strings);
        let rivals = first('.').into_iter().chain(first(',').filter(|_| !is_settled || first('.').is_none()));
        let mut readings = Vec::from_iter(rivals.filter_map(reading));
        // 10.100.200.123 is a number in some countries, and an address in all.
        if let ([_], None, Some(Candidate { scales: (_, 0), .. })) = (&readings[..], first('.'), first(',')) {
            readings.push(Reading {
                data_type: DataType::STRING,
                format: None,
                meaning: "it is no number",
                suits: |_| false,
            });
        }
        readings
    }
}

impl Candidate {
    /// A type with room to spare, unless the digits are too many for any.
    fn data_type(&self, has_decimals: bool) -> Option<DataType> {
        let scale = match self.scales {
            (_, 0) if !has_decimals && self.whole <= 18 => return Some(DataType::I8),
            (_, 0) if !has_decimals => 0,
            (_, 0) => 2,
            // Numbers that all have as many decimals were printed so. Of others, the longest may be yet to come.
            (fewest, most) if fewest == most && most > 1 => most,
            (_, most) => (most + 2).max(4),
        } + if self.pattern.contains('%') { 2 } else { 0 };
        let precision = if self.whole + scale + 3 <= 18 { 18 } else { 38 };
        (self.whole + scale <= 38).then_some(DataType::Numeric { precision, scale: scale as u8 })
    }
}
