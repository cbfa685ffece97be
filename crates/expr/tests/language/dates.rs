//! Date functions against another calendar.

use jiff::civil::{Date, date};
use jiff::{Span, ToSpan};
use proptest::prelude::*;
use rowmill_types::{Column, DataType, calendar};

use crate::{Table, eval, seeded};

fn civil(day: i64) -> Date {
    date(1970, 1, 1) + Span::new().days(day)
}

fn sundays_after(start: Date, end: Date) -> usize {
    start
        .series(1.day())
        .skip(1)
        .take_while(|day| *day <= end)
        .filter(|day| day.weekday().to_sunday_zero_offset() == 0)
        .count()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn functions_agree_with_jiff(
        day in calendar::FIRST_DAY + 2000..calendar::LAST_DAY - 2000,
        milliseconds in 0..86_400_000_i64,
        later in 0..500_i64,
        months in -50..50_i64,
    ) {
        let (start, end) = (civil(day), civil(day + later));
        let time = jiff::civil::Time::midnight() + Span::new().milliseconds(milliseconds);
        let table = Table::new([
            ("d", Column::int(DataType::DbDate, day)),
            ("t", Column::int(DataType::DbTimestamp, day * calendar::DAY + milliseconds * 10_000)),
            ("e", Column::int(DataType::DbDate, day + later)),
        ]);
        let check = |source: &str, want: &dyn ToString| assert_eq!(table.show(source), [want.to_string()], "{source}");
        let month_number = |date: Date| i32::from(date.year()) * 12 + i32::from(date.month()) - 1;
        for name in ["d", "t"] {
            let part = |part: &str| format!("DATEPART(\"{part}\", {name})");
            let difference = |part: &str| format!("DATEDIFF(\"{part}\", {name}, e)");
            check(&format!("YEAR({name})"), &start.year());
            check(&format!("MONTH({name})"), &start.month());
            check(&format!("DAY({name})"), &start.day());
            check(&part("q"), &((start.month() + 2) / 3));
            check(&part("dy"), &start.day_of_year());
            check(&part("dw"), &start.weekday().to_sunday_one_offset());
            check(&part("wk"), &(1 + sundays_after(start.first_of_year(), start)));
            check(&difference("yy"), &(end.year() - start.year()));
            check(&difference("q"), &(month_number(end) / 3 - month_number(start) / 3));
            check(&difference("m"), &(month_number(end) - month_number(start)));
            check(&difference("wk"), &sundays_after(start, end));
            check(&difference("d"), &later);
            check(&format!("(DT_DBDATE)DATEADD(\"m\", {months}, {name})"), &(start + Span::new().months(months)));
            check(&format!("e > {name} ? 1 : 0"), &u8::from(later > 0));
        }
        check("DATEPART(\"hh\", t)", &time.hour());
        check("DATEPART(\"mi\", t)", &time.minute());
        check("DATEPART(\"ss\", t)", &time.second());
        check("DATEPART(\"ms\", t)", &time.millisecond());
        check("DATEDIFF(\"ms\", d, t)", &milliseconds);
        check("DATEDIFF(\"hh\", t, e)", &(later * 24 - i64::from(time.hour())));
    }
}

#[test]
fn offsets_count_in_utc_and_text_is_read_as_a_date() {
    let zoned = |text: &str| format!("(DT_DBTIMESTAMPOFFSET, 0)\"{text}\"");
    let (oslo, new_york) = (zoned("2020-01-01 00:30:00 +01:00"), zoned("2019-12-31 18:30:00 -05:00"));
    assert_eq!(eval(&format!("{oslo} == {new_york}")), "True");
    assert_eq!(eval(&format!("DATEPART(\"yy\", {oslo})")), "2019");
    assert_eq!(eval("MONTH(\"11/23/2002\")"), "11");
}

#[test]
fn the_clock_is_read_once_for_each_evaluation() {
    let table = Table::new([]);
    let expression = table.compile("GETUTCDATE()").unwrap();
    std::thread::sleep(std::time::Duration::from_millis(3));
    let before = calendar::utc_now();
    let read = table.run(&expression, 2).column.slice::<i64>().unwrap()[1];
    assert!((before - calendar::SECOND / 1000..=calendar::utc_now()).contains(&read));
    assert_eq!(eval("DATEDIFF(\"ms\", GETDATE(), GETDATE())"), "0");
}
