//! Transformations, and the paths between steps.

use rowmill_model::Disposition::{Fail, Ignore, Redirect};
use rowmill_model::components::UnionSources;
use rowmill_model::components::{AuditItem, NoMatch};
use rowmill_model::{DataFlow, Dispositions, ErrorField, Port, Target};
use rowmill_types::DataType;

use crate::{flow, name, settings};

fn paths(flow: &DataFlow) -> Vec<(usize, Port, usize, usize)> {
    flow.paths.iter().map(|path| (path.from, path.port, path.to, path.input)).collect()
}

#[test]
fn steps_follow_each_other_unless_from_says_otherwise() {
    let flow = flow(
        "- { name: v1.0, split: { big: a > 9, small: { when: a < 2 } }, on_error: redirect }
- write_csv: big.csv
- write_csv: also.csv
- union: [v1.0.small, v1.0.default, in]
- { from: v1.0.errors, count: '@bad' }
- { name: write_csv, from: [union, count], union: }",
    );
    let names: Vec<_> = flow.components.iter().map(|component| component.name.as_str()).collect();
    assert_eq!(names, ["in", "v1.0", "write_csv_2", "write_csv_3", "union", "count", "write_csv"]);
    assert_eq!(flow.components[1].outputs, ["big", "small", "default"]);
    let out = Port::Output;
    let expected = [
        (0, out(0), 1, 0),
        (1, out(0), 2, 0),
        (1, out(0), 3, 0),
        (1, out(1), 4, 0),
        (1, out(2), 4, 1),
        (0, out(0), 4, 2),
        (1, Port::Error, 5, 0),
        (4, out(0), 6, 0),
        (5, out(0), 6, 1),
    ];
    assert_eq!(paths(&flow), expected);
    assert_eq!(settings!(flow, 5, RowCount).variable.text, "bad");
    assert!(settings!(flow, 4, UnionAll).columns.is_none());
}

#[test]
fn error_outputs_add_the_usual_columns_or_the_chosen_ones() {
    let flow = flow(
        "- { name: r, read_csv: { path: p, columns: [a] }, on_error: redirect }
- { name: d, derive: { x: a }, on_truncation: redirect }
- { name: c, convert: { a: int }, on_error: redirect, error_columns: [error_code, At: column_id] }
- union: [r.errors, d.errors, c.errors]",
    );
    let added = |at: usize| flow.components[at].error_columns.iter().map(|c| (c.0, &*c.1.name)).collect::<Vec<_>>();
    let usual = [
        (ErrorField::Line, "error_line"),
        (ErrorField::ColumnName, "error_column"),
        (ErrorField::Message, "error_message"),
        (ErrorField::Code, "error_code"),
        (ErrorField::Row, "error_row"),
    ];
    assert_eq!((added(1), added(2)), (usual.to_vec(), usual[..4].to_vec()));
    assert_eq!(added(3), [(ErrorField::Code, "error_code"), (ErrorField::Column, "At")]);
}

#[test]
fn on_error_speaks_for_truncation_unless_that_is_given() {
    let flow = flow(
        "- { derive: { x: a, y: { value: a, on_truncation: fail } }, on_error: ignore }
- { derive: { x: { value: a, on_error: ignore } }, on_truncation: fail }",
    );
    let of = |step: usize, column: usize| settings!(flow, step, DerivedColumn).derivations[column].dispositions;
    assert_eq!(of(1, 0), Dispositions { error: Ignore, truncation: Ignore });
    assert_eq!([of(1, 1), of(2, 0)], [Dispositions { error: Ignore, truncation: Fail }; 2]);
}

#[test]
fn derive_keeps_each_expression_as_written_and_where_it_is() {
    let flow = flow(
        "- derive: { x: SUBSTRING(a, 1,2), y: { value: '1.10', type: money }, a: { value: '${@p}', keep_type: true } }",
    );
    let derivations = &settings!(flow, 1, DerivedColumn).derivations;
    let texts: Vec<_> = derivations.iter().map(|derivation| derivation.formula.text.as_str()).collect();
    assert_eq!(texts, ["SUBSTRING(a, 1,2)", "1.10", "@p"]);
    assert!(derivations.iter().all(|d| d.formula.place.as_ref().unwrap().narrow(&d.formula.text, 0..1).is_some()));
    assert!(matches!(&derivations[0].target, Target::New(column) if column.data_type.is_none()));
    assert!(matches!(&derivations[1].target, Target::New(column) if column.data_type == Some(DataType::Cy)));
    assert!(matches!(&derivations[2].target, Target::Replace(column) if name(column) == "a"));
}

#[test]
fn the_key_of_a_column_is_the_name_being_made() {
    let flow = flow(
        "- convert: { a: int64, n: { from: b, type: date, blank_is_null: false } }
- copy: { twin: a }
- audit: [package_name, at: start_time]
- { from: [in, copy], union: { columns: { a: , m: { type: money, from: { copy: twin } } } } }",
    );
    let conversions = &settings!(flow, 1, DataConversion).conversions;
    let converted: Vec<_> = conversions.iter().map(|c| (name(&c.source), &*c.column.name, c.blank_is_null)).collect();
    assert_eq!(converted, [("a", "a", true), ("b", "n", false)]);
    let (original, copy) = &settings!(flow, 2, CopyColumn).copies[0];
    assert_eq!((name(original), &*copy.name), ("a", "twin"));
    let audited: Vec<_> = settings!(flow, 3, Audit).columns.iter().map(|c| (c.0, &*c.1.name)).collect();
    assert_eq!(audited, [(AuditItem::PackageName, "package_name"), (AuditItem::StartTime, "at")]);
    let columns = settings!(flow, 4, UnionAll).columns.iter().flatten();
    let sources: Vec<_> = columns.map(|column| &column.sources).collect();
    let [UnionSources::Named(first), UnionSources::Listed(second)] = sources[..] else { panic!("{sources:?}") };
    assert_eq!(first.text, "a");
    assert_eq!(second.iter().map(|source| source.as_ref().map(name)).collect::<Vec<_>>(), [None, Some("twin")]);
}

#[test]
fn a_lookup_handles_a_miss_in_every_way() {
    let flow = flow(
        "- write_cache: { cache: c, columns: { key: a, b: }, on_duplicate: fail }
- lookup: { cache: c, match: { a: key }, add: { v: b } }
- lookup: { cache: c, match: a, add: { p: { otherwise: -1 }, q: { otherwise: 0150 }, r: { otherwise: '${@x}' } } }
- { name: r, lookup: { cache: c, match: a }, on_error: redirect }
- { name: o, lookup: { cache: c, match: a, on_miss: no_match } }
- lookup: { cache: c, match: a, on_miss: drop }
- union: [r.errors, o.no_match]",
    );
    let cache = settings!(flow, 1, CacheTransform);
    let kept: Vec<_> = cache.columns.iter().flatten().map(|(column, as_name)| (name(column), &**as_name)).collect();
    assert_eq!((kept, cache.duplicates_are_errors), (vec![("a", "key"), ("b", "b")], true));
    let misses = [2, 3, 4, 5, 6].map(|at| settings!(flow, at, Lookup).no_match);
    let error = NoMatch::Error;
    assert_eq!(misses, [error(Fail), error(Ignore), error(Redirect), NoMatch::Output, NoMatch::Output]);
    let first = settings!(flow, 2, Lookup);
    assert_eq!((name(&first.keys[0].0), &*first.keys[0].1.text, &*first.columns[0].reference.text), ("a", "key", "b"));
    let fallbacks = settings!(flow, 3, Lookup).columns.iter().map(|c| &*c.otherwise.as_ref().unwrap().text);
    assert_eq!(fallbacks.collect::<Vec<_>>(), ["-1", "\"0150\"", "@x"]);
    assert_eq!(paths(&flow).last(), Some(&(5, Port::Output(1), 7, 1)));
}

#[test]
fn anchors_and_merges_share_columns() {
    let flow = flow(
        "- read_csv: { path: a, columns: &common { id: int, no: text } }
- read_csv: { path: b, columns: { first: date, <<: *common, no: bool } }",
    );
    let columns = &settings!(flow, 2, FlatFileSource).columns;
    let read: Vec<_> = columns.iter().map(|c| (&*c.field, c.column.data_type.unwrap())).collect();
    assert_eq!(read, [("first", DataType::DbDate), ("id", DataType::I4), ("no", DataType::Bool)]);
}
