//! The tokeniser for rows of fixed-width fields that are whole and in ASCII, so that every field has the same offset.
//!
//! Any other row goes to the scalar tokeniser, which decides what is right.

use memchr::memchr2;
use rowmill_types::Span;

use super::table::Table;
use crate::flat::dialect::{Dialect, FieldEnd};

/// Takes rows from the start of the text for as long as it can.
pub fn split(text: &[u8], dialect: &Dialect, at_end: bool, table: &mut Table) {
    let width = |end: &FieldEnd| if let FieldEnd::Width(width) = *end { Some(width) } else { None };
    let widths = dialect.fields[..dialect.fields.len() - 1].iter().map(|field| width(&field.end));
    let Some(widths) = widths.collect::<Option<Vec<_>>>().filter(|widths| !widths.is_empty()) else { return };
    let (before_last, row_width) = (widths.iter().sum::<usize>(), dialect.row_width());
    // The length of the row at the start of some text, and of what ends it.
    let measure = |rest: &[u8]| match dialect.row_end.first_bytes() {
        None => row_width.filter(|&len| len < rest.len() && rest[..len].is_ascii()).map(|len| (len, 0)),
        Some([one, other]) => {
            let len = memchr2(one, other, rest).filter(|&len| len >= before_last && rest[..before_last].is_ascii())?;
            Some((len, dialect.row_end.at(&rest[len..])?))
        }
    };
    loop {
        let first = table.rows.len();
        while let Some((len, end)) = measure(&text[table.consumed..]) {
            table.rows.push(Span::between(table.consumed, table.consumed + len));
            table.consumed += len + end;
        }
        let (rows, mut offset) = (&table.rows[first..], 0);
        for (field, values) in table.fields.iter_mut().enumerate().take_while(|_| !rows.is_empty()) {
            let width = widths.get(field).map(|&width| width as u32);
            let span = |row: &Span| Span { start: row.start + offset, len: width.unwrap_or(row.len - offset) };
            values.extend(rows.iter().map(span));
            offset += width.unwrap_or(0);
        }
        if table.consumed == text.len() || !table.push_row(text, dialect, at_end) {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;
    use rowmill_types::CodePage;

    use super::*;
    use crate::flat::dialect::{FieldRule, RowEnd};

    fn dialect() -> impl Strategy<Value = Dialect> {
        let exactly = ["\n", "\r\n", "|;"].map(|end| RowEnd::Exactly(end.into()));
        let row_end = select([RowEnd::None, RowEnd::Newline].into_iter().chain(exactly).collect::<Vec<_>>());
        let widths = prop::collection::vec(1..4_usize, 1..4);
        (widths, row_end, any::<[bool; 4]>()).prop_map(|(widths, row_end, [ragged, strict, always_check, bytes])| {
            let rule = |end| FieldRule { end, qualified: false };
            let mut fields: Vec<_> = widths.into_iter().map(FieldEnd::Width).map(rule).collect();
            fields.extend((ragged && row_end != RowEnd::None).then(|| rule(FieldEnd::Row)));
            let units = bytes.then_some(CodePage::UTF_8);
            Dialect { fields, row_end, qualifier: Vec::new(), always_check, strict, units }
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn finds_what_the_scalar_tokeniser_finds(
            dialect in dialect(),
            rows in prop::collection::vec(prop_oneof![3 => "[a ]{3,12}", 1 => "[a é|\r\n]{0,12}"], 0..12),
            at_end: bool,
        ) {
            let text = rows.join(std::str::from_utf8(dialect.row_end.bytes()).unwrap()).into_bytes();
            prop_assert_eq!(Table::split(&text, &dialect, at_end), Table::split_with(&text, &dialect, at_end, |_, _, _| {}));
        }
    }
}
