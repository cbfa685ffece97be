//! Values into text.

use proptest::prelude::*;
use rowmill_types::DataType::{self, *};
use rowmill_types::calendar::SECOND;
use rowmill_types::{Cast, Column, Conventions, Lanes, Notation, Printer, Suffix};

use crate::support::*;

#[track_caller]
fn prints(conventions: Conventions, data_type: DataType, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(Printer::new(conventions).string(&value(text, data_type), 0).unwrap(), *expected, "{data_type}");
    }
}

#[track_caller]
fn prints_as_written(data_type: DataType, samples: &[&str]) {
    samples.iter().for_each(|sample| prints(SSIS, data_type, &[(sample, sample)]));
}

#[test]
fn samples_that_ssis_wrote() {
    prints_as_written(Bool, &["True", "False"]);
    prints_as_written(I4, &["120", "-1071607778"]);
    prints_as_written(numeric(10, 2), &[".00", ".25", "2.50"]);
    prints_as_written(numeric(38, 6), &["5.186500"]);
    prints_as_written(Cy, &["0", "0.02", "106.5", "1912.1544", "100"]);
    prints_as_written(R4, &["0", "0.0011", "0.28169015", "92.300003", "9.6999999E-4", "1.415909E-3"]);
    prints_as_written(R8, &["47", "46.600000000000001"]);
    prints_as_written(DbDate, &["2006-06-30"]);
    prints_as_written(DbTimestamp, &["2014-06-30 00:00:00", "2014-12-26 09:17:08.637000000"]);
    prints_as_written(Guid, &["{00027A8C-C2F8-4A31-ABA8-8A203638B8F1}"]);
    prints_as_written(Bytes { length: 4 }, &["58", "7AF07610"]);
    prints(ssis_in("2057"), Date, &[("2006-12-31", "31/12/2006")]);
    prints(ssis_in("pt-BR"), numeric(10, 2), &[("49999", "49999,00")]);
    assert_eq!(Printer::new(SSIS).texts(&Column::null(I4, 1)).get(0), b"");
}

#[test]
fn working_assumptions() {
    prints_as_written(R8, &["1E+17", "10000000000000000", "-0.5", "1.0000000000000001E-5", "1.7976931348623157E+308"]);
    prints_as_written(Decimal { scale: 3 }, &["-.250", "12.000"]);
    prints_as_written(DbTime2 { scale: 4 }, &["01:02:03.5000"]);
    prints_as_written(DbTimestamp2 { scale: 7 }, &["2026-03-14 01:02:03.0000000"]);
    prints_as_written(DbTimestampOffset { scale: 1 }, &["2026-03-14 01:02:03.0 +05:30"]);
    prints(SSIS, FileTime, &[("2026-03-14 01:02:03.25", "2026-03-14 01:02:03:250")]);
    prints(SSIS, Date, &[("2026-03-04 00:05:09", "3/4/2026 12:05:09 AM"), ("1899-12-30 13:00", "1:00:00 PM")]);
}

#[test]
fn conventional_notation() {
    prints(CONVENTIONAL, numeric(10, 2), &[(".25", "0.25"), ("-.5", "-0.50")]);
    prints(CONVENTIONAL, R8, &[("46.6", "46.6"), ("47", "47")]);
    prints(CONVENTIONAL, R4, &[("92.3", "92.3")]);
    prints(CONVENTIONAL, Bool, &[("1", "true"), ("0", "false")]);
    prints(CONVENTIONAL, DbTimestamp, &[("2014-12-26 09:17:08.630", "2014-12-26T09:17:08.63")]);
    prints(CONVENTIONAL, DbTimestampOffset { scale: 7 }, &[("2026-03-14 01:02 -08:00", "2026-03-14T01:02:00-08:00")]);
    let guid = "00027a8c-c2f8-4a31-aba8-8a203638b8f1";
    prints(CONVENTIONAL, Guid, &[(guid, guid)]);
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn what_is_printed_reads_back(column in any_column(8), conventions in conventions()) {
        let (data_type, ssis) = (column.data_type(), conventions.notation == Notation::Ssis);
        let printed = Cast::new(DataType::STRING, conventions).apply(&column).clean().unwrap();
        let read = Cast::new(data_type, conventions).apply(&printed);
        let texts: Vec<_> = (0..printed.len()).map(|row| printed.quote(row)).collect();
        prop_assert_eq!(read.failures, [], "{:?}", texts);
        // SSIS prints a DT_DATE to the second, and one digit too few to tell every DT_R4 apart.
        for pair in cells(&column).into_iter().zip(cells(&read.column)) {
            match pair {
                (Cell::Exact(ticks), Cell::Exact(read)) if ssis && data_type == Date => {
                    prop_assert_eq!(ticks - ticks.rem_euclid(SECOND.into()), read);
                }
                (Cell::Float(bits), Cell::Float(read)) if ssis && data_type == R4 => {
                    let single = |bits| (f64::from_bits(bits) as f32).to_bits();
                    prop_assert!(single(bits).abs_diff(single(read)) <= 1);
                }
                (expected, read) => prop_assert_eq!(read, expected, "{:?}", texts),
            }
        }
    }

    #[test]
    fn values_stay_in_lanes_of_their_width(
        column in any_column(6),
        conventions in conventions(),
        suffix in "[|;]{0,10}",
    ) {
        let (printer, width, data_type) = (Printer::new(conventions), Printer::width(&column), column.data_type());
        let (rows, mut lanes): (Vec<u32>, _) = ((0..column.len() as u32).rev().collect(), Lanes::default());
        lanes.reset(rows.len(), 2 * (width + suffix.len()));
        printer.append(&column, &rows, &mut lanes, &Suffix::new(suffix.as_bytes()));
        printer.append(&column, &rows, &mut lanes, &Suffix::new(suffix.as_bytes()));
        for (lane, &row) in lanes.rows().zip(&rows) {
            let alone = printer.string(&column, row as usize).unwrap_or_default();
            prop_assert!(alone.len() <= width);
            prop_assert!(
                data_type.is_text() || alone.bytes().all(|byte| printer.may_print(data_type, byte)),
                "{}",
                alone
            );
            prop_assert_eq!(lane, (alone + &suffix).repeat(2).into_bytes());
        }
    }

    #[test]
    fn exact_numbers_agree_with_std(
        column in prop::sample::select(types().into_iter().filter(|to| to.is_exact()).collect::<Vec<_>>())
            .prop_flat_map(|data_type| column(data_type, 2)),
    ) {
        let (texts, scale) = (Printer::new(CONVENTIONAL).texts(&column), usize::from(column.data_type().scale()));
        for (row, cell) in cells(&column).into_iter().enumerate() {
            let Cell::Exact(units) = cell else { continue };
            let mut expected = format!("{}{:02$}", if units < 0 { "-" } else { "" }, units.unsigned_abs(), scale + 1);
            expected.insert(expected.len() - scale, '.');
            prop_assert_eq!(texts.str(row), expected.trim_end_matches('.'));
        }
    }

    #[test]
    fn seventeen_digits_agree_with_std(number in float()) {
        let digits =
            |text: &str| text.split(['e', 'E']).next().unwrap().replace(['-', '.'], "").trim_matches('0').to_owned();
        let printed = Printer::new(SSIS).string(&Column::new(R8, vec![number]), 0).unwrap();
        prop_assert_eq!(digits(&printed), digits(&format!("{number:.16e}")));
        prop_assert_eq!(printed.parse::<f64>().unwrap(), number);
    }

    /// Few bits make ties in the eighteenth digit.
    #[test]
    fn seventeen_digits_are_laid_out_by_their_power(bits: u64, zeros in 0..52, power in -70..70) {
        let number = f64::from_bits(bits >> 12 >> zeros << zeros | 2_f64.powi(power).to_bits());
        let edge: f64 = format!("1e{}", power / 3).parse().unwrap();
        let numbers = vec![number, -number, edge.next_down(), edge, edge.next_up()];
        let texts = Printer::new(SSIS).texts(&Column::new(R8, numbers.clone()));
        for (row, number) in numbers.into_iter().enumerate() {
            let scientific = format!("{number:.16e}");
            let (digits, power) = scientific.split_once('e').unwrap();
            let (digits, power) = (digits.trim_end_matches('0'), power.parse::<i32>().unwrap());
            let places = digits.split_once('.').unwrap().1.len() as i32 - power;
            let expected = match power < 17 && places <= 17 {
                true => format!("{number:.*}", places.max(0) as usize),
                false => format!("{}E{power:+}", digits.trim_end_matches('.')),
            };
            prop_assert_eq!(texts.str(row), expected);
        }
    }

    #[test]
    fn shortest_digits_agree_with_the_library(
        numbers in prop::collection::vec(prop_oneof![float(), (-7.0..17.0).prop_map(|power| 10_f64.powf(power))], 1..20),
        power in -20..55,
    ) {
        let edges = [2_f64.powi(power), 10_f64.powi(power / 3)].map(|edge| [edge.next_down(), edge, edge.next_up()]);
        let numbers = [&numbers, edges.as_flattened()].concat();
        let texts = Printer::new(CONVENTIONAL).texts(&Column::new(R8, numbers.clone()));
        for (row, number) in numbers.into_iter().enumerate() {
            let expected = zmij::Buffer::new().format(number).to_owned();
            prop_assert_eq!(texts.str(row), expected.strip_suffix(".0").unwrap_or(&expected));
        }
    }

    #[test]
    fn timestamps_agree_with_jiff(seconds in -62_135_596_800..253_402_000_000_i64, ticks in 0..SECOND) {
        let time = jiff::Timestamp::from_second(seconds).unwrap() + jiff::SignedDuration::from_nanos(ticks * 100);
        let column = Column::int(DbTimestamp2 { scale: 7 }, seconds * SECOND + ticks);
        prop_assert_eq!(Printer::new(CONVENTIONAL).string(&column, 0).unwrap() + "Z", time.to_string());
    }
}
