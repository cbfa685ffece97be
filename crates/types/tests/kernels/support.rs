//! Shorthand for one-value checks, and generators of types and columns.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rowmill_types::DataType::*;
use rowmill_types::calendar::{self, DAY, FIRST_DAY, LAST_DAY, MINUTE};
use rowmill_types::{Cast, CodePage, Column, Computed, Conventions, DataType, Layout, Locale, Printer, Texts, Values};

pub const SSIS: Conventions = Conventions::SSIS;
pub const CONVENTIONAL: Conventions = Conventions::CONVENTIONAL;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn ssis_in(locale: &str) -> Conventions {
    SSIS.in_locale(Some(Locale::from_name(locale).unwrap()))
}

pub const fn numeric(precision: u8, scale: u8) -> DataType {
    Numeric { precision, scale }
}

pub fn str_in(length: u32, code_page: u32) -> DataType {
    Str { length, code_page: CodePage::new(code_page).unwrap() }
}

/// One value of a type, from its neutral spelling.
pub fn value(text: &str, to: DataType) -> Column {
    Cast::new(to, CONVENTIONAL).value(text, "x").unwrap()
}

/// A row as it is displayed, and then the code of its failure after a `!`.
pub fn outcome(computed: &Computed, row: usize) -> String {
    let shown = Printer::DISPLAY.string(&computed.column, row);
    match computed.failures.iter().find(|failure| failure.row as usize == row) {
        Some(failure) => format!("{}!{}", shown.unwrap_or_default(), failure.fault.code()),
        None => shown.unwrap_or_else(|| "NULL".into()),
    }
}

/// Checks pairs of a text and its [`outcome`].
#[track_caller]
pub fn reads(cast: Cast, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let found = outcome(&cast.apply(&Column::text(text)), 0);
        assert_eq!(found, *expected, "{text:?} as {} in {}", cast.to, cast.conventions.locale);
    }
}

/// One row's value, whatever its layout.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Cell {
    Null,
    Exact(i128),
    Float(u64),
    Bytes(Vec<u8>),
}

pub fn cells(column: &Column) -> Vec<Cell> {
    let cell = |row| match column.values() {
        _ if column.is_null(row) => Cell::Null,
        Values::Int(values) => Cell::Exact(i64::into(values[row])),
        Values::Wide(values) => Cell::Exact(values[row]),
        Values::Float(values) => Cell::Float((values[row] + 0.0).to_bits()),
        Values::Bytes(texts) => Cell::Bytes(texts.get(row).to_vec()),
        Values::Blobs(_) => panic!("no kernel makes a BLOB file"),
    };
    (0..column.len()).map(cell).collect()
}

/// Every kind of type, with sizes at their edges.
pub fn types() -> Vec<DataType> {
    let mut types: Vec<_> = DataType::names().filter_map(DataType::named).collect();
    let numerics = [(1, 0), (1, 1), (8, 2), (9, 6), (9, 7), (12, 8), (18, 15), (18, 18), (19, 0), (28, 13), (38, 38)];
    types.extend(numerics.map(|(precision, scale)| numeric(precision, scale)));
    types.extend([numeric(38, 0), Decimal { scale: 28 }, Decimal { scale: 3 }, DbTime2 { scale: 7 }]);
    types.extend([DbTimestamp2 { scale: 7 }, DbTimestamp2 { scale: 2 }, DbTimestampOffset { scale: 7 }]);
    types.extend([Bytes { length: 5 }, WStr { length: 6 }, str_in(6, 1252), str_in(6, 932), str_in(6, 65001)]);
    types
}

/// Values from `least` to `most` of every number of digits, and both ends.
fn between(least: i128, most: i128) -> impl Strategy<Value = i128> {
    let scaled = (least..=most, 0..=most.ilog10()).prop_map(|(value, digits)| value / 10_i128.pow(digits));
    prop_oneof![6 => scaled, 1 => select(vec![least, most, 0])]
}

fn fixed_value(data_type: DataType) -> BoxedStrategy<i128> {
    let first = if data_type == FileTime { calendar::days(1601, 1, 1) } else { FIRST_DAY };
    let unit = calendar::resolution(data_type.scale().min(7));
    let time = prop_oneof![0..DAY, Just(0), Just(DAY - 1)].prop_map(move |ticks| ticks / unit * unit);
    let day = prop_oneof![4 => first..=LAST_DAY, 1 => select(vec![first, LAST_DAY, calendar::OLE_EPOCH])];
    match (data_type, data_type.range()) {
        (_, Some((least, most))) => between(least, most).boxed(),
        (Guid, _) => any::<i128>().boxed(),
        (DbDate, _) => day.prop_map_into().boxed(),
        (DbTimestampOffset { .. }, _) => (day, time, -840..=840_i16)
            .prop_map(move |(day, time, offset)| {
                calendar::zoned(day.clamp(first + 1, LAST_DAY - 1) * DAY + time - i64::from(offset) * MINUTE, offset)
            })
            .boxed(),
        _ if data_type.has_date() => (day, time).prop_map(|(day, time)| (day * DAY + time).into()).boxed(),
        _ if data_type.is_temporal() => time.prop_map_into().boxed(),
        _ => (0..=1_i128).boxed(),
    }
}

pub fn float() -> impl Strategy<Value = f64> {
    prop_oneof![
        any::<u64>().prop_map(f64::from_bits).prop_filter("finite", |value| value.is_finite()),
        (any::<i32>(), -25..25).prop_map(|(digits, power)| f64::from(digits) * 10_f64.powi(power)),
        (-99_999..99_999).prop_map(|eighths| f64::from(eighths) / 8.0),
        select(vec![0.0, -0.0, f64::MAX, f64::MIN, 5e-324, 1e17, 1e16, 1e-17, 0.1, 99_999_999.5]),
    ]
}

/// Text made of the pieces of numbers and dates, and of things that are neither.
pub fn soup() -> impl Strategy<Value = String> {
    let pieces = "0|1|7|12|31|60|123|2026|9999|0001|99999999|9223372036854775807|-|-|+|.|.|,|/|:|:| | |T|Z|e|E|(|)|$|\
                  PM|mar|Mon|é|中|😀|\u{a0}|\0|\t|0x|ff|true|2026-03-14|23:59:59|{|}";
    prop::collection::vec(select(pieces.split('|').collect::<Vec<_>>()), 0..9).prop_map(|pieces| pieces.concat())
}

/// `len` valid values of a type, in some columns with NULLs.
pub fn column(data_type: DataType, len: usize) -> impl Strategy<Value = Column> {
    use prop::collection::vec;
    let values = match data_type.layout() {
        Layout::Int => vec(fixed_value(data_type).prop_map(|value| value as i64), len).prop_map_into().boxed(),
        Layout::Wide => vec(fixed_value(data_type), len).prop_map_into().boxed(),
        Layout::Float if data_type == R8 => vec(float(), len).prop_map_into().boxed(),
        Layout::Float => vec(float().prop_map(|value| f64::from((value as f32).clamp(f32::MIN, f32::MAX))), len)
            .prop_map_into()
            .boxed(),
        Layout::Bytes => {
            let limit = data_type.length().unwrap() as usize;
            let fit = move |mut text: String| {
                text.retain(|c| data_type.code_page().is_none_or(|code_page| code_page.width(c).is_some()));
                text[..text.floor_char_boundary(limit)].to_owned()
            };
            vec(soup().prop_map(fit), len).prop_map(|texts| Values::from(Texts::from_iter(texts))).boxed()
        }
    };
    (values, prop::option::of(vec(prop::bool::weighted(0.8), len))).prop_map(move |(values, valid)| match data_type {
        Null => Column::null(Null, len),
        _ => Column::new(data_type, values).with_nulls(valid.map(Into::into)),
    })
}

pub fn any_column(most_rows: usize) -> impl Strategy<Value = Column> {
    (select(types()), 0..=most_rows).prop_flat_map(|(data_type, len)| column(data_type, len))
}

/// Every notation, in locales of each order of dates and each pair of marks.
pub fn conventions() -> impl Strategy<Value = Conventions> {
    use rowmill_types::Notation;
    let names = vec!["neutral", "en-US", "en-GB", "de-DE", "fr-FR", "ja-JP", "de-CH", "hu-HU", "sl-SI", "en-CA"];
    (select(names), select(vec![Notation::Ssis, Notation::Conventional, Notation::Display]))
        .prop_map(|(name, notation)| Conventions { notation, ..ssis_in(name) })
}
