//! Random tables of many types, and the plain way to compare their rows.

use std::cmp::Ordering;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Int,
    Long,
    Unsigned,
    /// Quarters, whose sums are exact in any order.
    Float,
    Decimal,
    WideDecimal,
    Date,
    Bool,
    Uuid,
    Text,
    /// Text whose values differ only after a long common start.
    LongText,
}

/// A value, in its natural order. A number counts units of its kind's last digit.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Null,
    Number(i128),
    Text(String),
}

/// A value, and how a file spells it.
pub type Cell = (Value, String);
pub type Row = Vec<Cell>;

pub const NULL: Cell = (Value::Null, String::new());

/// The columns `c0`, `c1`, …, and last a column that numbers the rows.
#[derive(Debug, Clone)]
pub struct Table {
    pub kinds: Vec<Kind>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, Copy)]
pub struct Key {
    pub column: usize,
    pub descending: bool,
    pub ignore_case: bool,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Int => "int32",
            Self::Long => "int64",
            Self::Unsigned => "uint64",
            Self::Float => "float64",
            Self::Decimal => "'decimal(9,2)'",
            Self::WideDecimal => "'decimal(30,2)'",
            Self::Date => "date",
            Self::Bool => "bool",
            Self::Uuid => "uuid",
            Self::Text | Self::LongText => "text",
        }
    }

    /// The value that a `seed` stands for.
    fn cell(self, seed: u16) -> Cell {
        let bits =
            u64::from(seed).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let word = || {
            let letter = |at: u64| ["a", "A", "b", "B", "é", "É", "0", "中"][(bits >> (40 + 3 * at)) as usize % 8];
            (0..=(bits >> 20) % 3).map(letter).collect::<String>()
        };
        let text = |text: String| (Value::Text(text.clone()), text);
        let signed = i128::from(bits as i64);
        match self {
            _ if seed % 7 == 1 => NULL,
            Self::Int => self.number(signed >> (32 + seed % 31)),
            Self::Long => self.number(signed >> (seed % 63)),
            Self::Unsigned => self.number((bits >> (seed % 63)).into()),
            Self::Float | Self::Decimal => self.number(signed >> (40 + seed % 23)),
            Self::WideDecimal => self.number(signed << (seed % 30)),
            Self::Date => self.number(((bits >> 20) % (9999 * 12 * 28)).into()),
            Self::Bool => self.number((bits >> 63).into()),
            Self::Uuid => self.number(signed.abs() << (seed % 64)),
            Self::Text => text(word()),
            Self::LongText => text("the same start ".repeat(1 + usize::from(seed % 3) * 9) + &word()),
        }
    }

    pub fn number(self, number: i128) -> Cell {
        let spelled = match self {
            Self::Float => (number as f64 / 4.0).to_string(),
            Self::Decimal | Self::WideDecimal => decimal(number, 2),
            Self::Date => format!("{:04}-{:02}-{:02}", number / (12 * 28) + 1, number / 28 % 12 + 1, number % 28 + 1),
            Self::Bool => (number == 1).to_string(),
            Self::Uuid => {
                let hex = format!("{number:032x}");
                [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &hex[part]).join("-")
            }
            _ => number.to_string(),
        };
        (Value::Number(number), spelled)
    }
}

pub fn decimal(units: i128, scale: usize) -> String {
    let (sign, digits) = (if units < 0 { "-" } else { "" }, format!("{:01$}", units.abs(), scale + 1));
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    format!("{sign}{whole}.{fraction}")
}

pub fn line<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> String {
    cells.into_iter().map(|cell| cell.1.as_str()).collect::<Vec<_>>().join(",")
}

/// The kinds of some columns, each with the most values that it takes.
pub fn shapes() -> impl Strategy<Value = Vec<(Kind, u16)>> {
    use Kind::*;
    let kinds = vec![Int, Long, Unsigned, Float, Decimal, WideDecimal, Date, Bool, Uuid, Text, Text, LongText];
    vec((select(kinds), select(vec![2, 3, 8, 40, u16::MAX])), 1..6)
}

pub fn table(shape: &[(Kind, u16)], most_rows: usize) -> impl Strategy<Value = Table> + use<> {
    let kinds: Vec<Kind> = shape.iter().map(|column| column.0).chain([Kind::Int]).collect();
    let seeds: Vec<_> = shape.iter().map(|column| 0..column.1).collect();
    prop_oneof![1 => vec(seeds.clone(), 0..3), 9 => vec(seeds, 0..most_rows)].prop_map(move |rows| {
        let row = |(seeds, number): (Vec<u16>, _)| {
            seeds
                .into_iter()
                .zip(&kinds)
                .map(|(seed, kind)| kind.cell(seed))
                .chain([Kind::Int.number(number)])
                .collect()
        };
        Table { kinds: kinds.clone(), rows: rows.into_iter().zip(0..).map(row).collect() }
    })
}

/// One or more keys among the first `columns`, in any order.
pub fn keys(columns: usize) -> impl Strategy<Value = Vec<Key>> {
    let order = Just((0..columns).collect::<Vec<_>>()).prop_shuffle();
    (order, vec(any::<(bool, bool)>(), 1..=columns)).prop_map(|(order, ways)| {
        let key = |(column, (descending, ignore_case))| Key { column, descending, ignore_case };
        order.into_iter().zip(ways).map(key).collect()
    })
}

impl Table {
    pub fn columns(&self) -> String {
        mapping(self.kinds.iter().enumerate().map(|(at, kind)| format!("c{at}: {}", kind.name())))
    }
}

impl Key {
    /// What counts of a row's value.
    pub fn of(self, row: &Row) -> Value {
        match &row[self.column].0 {
            Value::Text(text) if self.ignore_case => Value::Text(text.to_lowercase()),
            value => value.clone(),
        }
    }

    pub fn flags(self) -> &'static str {
        if self.ignore_case { "ignore: case" } else { "ignore: []" }
    }
}

pub fn compare(keys: &[Key], left: &Row, right: &Row) -> Ordering {
    let order =
        |key: &Key| if key.descending { key.of(right).cmp(&key.of(left)) } else { key.of(left).cmp(&key.of(right)) };
    keys.iter().map(order).fold(Ordering::Equal, Ordering::then)
}

/// The keys as `sort` and `sorted_by` take them.
pub fn spell(keys: &[Key]) -> String {
    let order = |key: &Key| if key.descending { "desc" } else { "asc" };
    mapping(keys.iter().map(|key| format!("c{}: {{ order: {}, {} }}", key.column, order(key), key.flags())))
}

pub fn mapping(entries: impl Iterator<Item = String>) -> String {
    format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
}
