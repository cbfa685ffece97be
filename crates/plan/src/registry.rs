//! Every kind of component: how many inputs it takes, what it does with rows, and what binds it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rowmill_db::review::Usage;
use rowmill_db::{self as db, Databases};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_files::{column_files, excel, flat, parquet, raw};
use rowmill_flow::Kind::*;
use rowmill_host::{Binder, Host, References, Stage};
use rowmill_model::ComponentKind as Kind;
use rowmill_script::{Surroundings, component as script};
use rowmill_transforms as transforms;
use rowmill_types::Conventions;

use crate::bind::Bound;

const NONE: RangeInclusive<usize> = 0..=0;
const ONE: RangeInclusive<usize> = 1..=1;
const TWO: RangeInclusive<usize> = 2..=2;
const SOME: RangeInclusive<usize> = 1..=usize::MAX;

/// What some kinds of component are bound with, besides their binder.
#[derive(Clone, Copy)]
pub struct Services<'a> {
    pub databases: &'a Databases,
    pub references: &'a dyn References,
    pub scripts: &'a Arc<dyn Surroundings>,
    /// The components that are bound already.
    pub upstream: &'a [Bound],
}

/// Binds the binder's component.
#[rustfmt::skip]
pub fn bind(binder: &mut Binder, services: Services) -> Result<(rowmill_flow::Kind, Box<dyn Stage>)> {
    let Services { databases, references, scripts, upstream } = services;
    match &binder.component.kind {
        Kind::FlatFileSource(settings) => entry(NONE, Source, flat::bind_source, settings, binder),
        Kind::FlatFileDestination(settings) => entry(ONE, Destination, flat::bind_destination, settings, binder),
        Kind::QuerySource(settings) => entry(NONE, Source, |s, b| db::source::bind(s, b, databases), settings, binder),
        Kind::ExcelDestination(settings) => entry(ONE, Destination, excel::write::bind, settings, binder),
        Kind::TableDestination(settings) if excel::write::has_table(settings, binder) => entry(ONE, Destination, excel::write::bind_table, settings, binder),
        Kind::TableDestination(settings) if parquet::has_table(settings, binder) => entry(ONE, Destination, parquet::bind_table, settings, binder),
        Kind::TableDestination(settings) => entry(ONE, Writer, |s, b| db::destination::bind(s, b, databases), settings, binder),
        Kind::Upsert(settings) => entry(ONE, Writer, |s, b| db::destination::bind_upsert(s, b, databases), settings, binder),
        Kind::JsonSource(settings) => entry(NONE, Source, rowmill_files::json::bind_source, settings, binder),
        Kind::JsonDestination(settings) => entry(ONE, Destination, rowmill_files::json::bind_destination, settings, binder),
        Kind::XmlSource(settings) => entry(NONE, Source, rowmill_files::xml::bind_source, settings, binder),
        Kind::ExcelSource(settings) => entry(NONE, Source, excel::bind_source, settings, binder),
        Kind::ParquetSource(settings) => entry(NONE, Source, parquet::bind_source, settings, binder),
        Kind::ParquetDestination(settings) => entry(ONE, Destination, parquet::bind_destination, settings, binder),
        Kind::RawFileSource(settings) => entry(NONE, Source, raw::bind_source, settings, binder),
        Kind::RawFileDestination(settings) => entry(ONE, Destination, raw::bind_destination, settings, binder),
        Kind::Aggregate(settings) => entry(ONE, Blocking, transforms::aggregate::bind, settings, binder),
        Kind::Assert(settings) => entry(ONE, transforms::assert::kind(settings), transforms::assert::bind, settings, binder),
        Kind::Audit(settings) => entry(ONE, Row, transforms::audit::bind, settings, binder),
        Kind::CacheTransform(settings) => entry(ONE, Destination, |s, b| transforms::cache_transform::bind(s, b, &raw::CacheFile), settings, binder),
        Kind::CharacterMap(settings) => entry(ONE, Row, transforms::character_map::bind, settings, binder),
        Kind::Compare(settings) => entry(TWO, Blocking, transforms::compare::bind, settings, binder),
        Kind::ConditionalSplit(settings) => entry(ONE, Row, transforms::conditional_split::bind, settings, binder),
        Kind::CopyColumn(settings) => entry(ONE, Row, transforms::copy_column::bind, settings, binder),
        Kind::DataConversion(settings) => entry(ONE, Row, transforms::data_conversion::bind, settings, binder),
        Kind::DerivedColumn(settings) => entry(ONE, Row, transforms::derived_column::bind, settings, binder),
        Kind::Discard(settings) => entry(ONE, Destination, transforms::discard::bind, settings, binder),
        Kind::Distinct(settings) => entry(ONE, Serial, transforms::distinct::bind, settings, binder),
        Kind::Distributor(settings) => entry(ONE, Serial, transforms::distributor::bind, settings, binder),
        Kind::ExportColumn(settings) => entry(ONE, Serial, column_files::bind_export, settings, binder),
        Kind::ImportColumn(settings) => entry(ONE, Row, column_files::bind_import, settings, binder),
        Kind::Join(settings) => entry(TWO, PartlyBlocking, transforms::join::bind, settings, binder),
        Kind::Lookup(settings) => entry(ONE, transforms::lookup::kind(settings), |s, b| transforms::lookup::bind(s, b, references, &raw::CacheFile), settings, binder),
        Kind::Merge(settings) => entry(TWO, PartlyBlocking, transforms::merge::bind, settings, binder),
        Kind::MergeJoin(settings) => entry(TWO, PartlyBlocking, transforms::merge_join::bind, settings, binder),
        Kind::Multicast(settings) => entry(ONE, Multicast, transforms::multicast::bind, settings, binder),
        Kind::OleDbCommand(settings) => entry(ONE, Serial, |s, b| db::command::bind(s, b, databases), settings, binder),
        Kind::PercentageSampling(settings) => entry(ONE, Serial, transforms::percentage_sampling::bind, settings, binder),
        Kind::Pivot(settings) => entry(ONE, transforms::pivot::kind(settings, binder), transforms::pivot::bind, settings, binder),
        Kind::RecordsetDestination(settings) => entry(ONE, Destination, transforms::recordset::bind, settings, binder),
        Kind::RowCount(settings) => entry(ONE, Row, transforms::row_count::bind, settings, binder),
        Kind::RowSampling(settings) => entry(ONE, Blocking, transforms::row_sampling::bind, settings, binder),
        Kind::ScriptComponent(settings) => entry(script::inputs(settings), script::kind(settings), |s, b| script::bind(s, b, scripts, upstream.iter().flat_map(Bound::identified_columns).collect()), settings, binder),
        Kind::Select(settings) => entry(ONE, Row, transforms::select::bind, settings, binder),
        Kind::SlowlyChangingDimension(settings) => entry(ONE, Serial, |s, b| transforms::slowly_changing::bind(s, b, references), settings, binder),
        Kind::Sort(settings) => entry(ONE, Blocking, transforms::sort::bind, settings, binder),
        Kind::UnionAll(settings) => entry(SOME, Union, transforms::union_all::bind, settings, binder),
        Kind::Unpivot(settings) => entry(ONE, PartlyBlocking, transforms::unpivot::bind, settings, binder),
        Kind::Unsupported(unsupported) => Err(unsupported.refusal(&binder.component.name)),
    }
}

/// Whether a component is a destination whose rows leave the process.
pub fn writes_outside(component: &Kind, kind: rowmill_flow::Kind) -> bool {
    matches!(kind, Destination | Writer)
        && !matches!(component, Kind::CacheTransform(_) | Kind::RecordsetDestination(_))
        && !matches!(component, Kind::Discard(discard) if !discard.is_data_reader)
}

/// Whether a transformation treats each row as it would if it saw no others. A Row Count's figures are added up.
pub fn takes_rows_singly(component: &Kind, kind: rowmill_flow::Kind) -> bool {
    matches!(kind, Row | RowUnlessSpooled | Multicast | Union)
        && !matches!(component, Kind::Assert(own) if own.min_rows.or(own.max_rows).is_some())
        || matches!(component, Kind::Discard(discard) if !discard.is_data_reader)
}

/// What a component asks of a database, if it is of a kind that uses one.
pub fn usage<'a>(kind: &'a Kind, host: &dyn Host, conventions: Conventions) -> Option<Usage<'a>> {
    Some(match kind {
        Kind::QuerySource(settings) => Usage::of_source(settings, host, conventions),
        Kind::TableDestination(settings) => Usage::of_destination(settings, host, conventions),
        Kind::Lookup(own) => Usage::of_reference(&own.connection, own.database.as_ref()?, host, conventions),
        Kind::SlowlyChangingDimension(own) => Usage::of_reference(&own.connection, &own.reference, host, conventions),
        Kind::OleDbCommand(settings) => Usage::of_command(settings),
        _ => return None,
    })
}

fn entry<S>(
    inputs: RangeInclusive<usize>,
    kind: rowmill_flow::Kind,
    bind: impl FnOnce(&S, &mut Binder) -> Result<Box<dyn Stage>>,
    settings: &S,
    binder: &mut Binder,
) -> Result<(rowmill_flow::Kind, Box<dyn Stage>)> {
    match binder.inputs.len() {
        count if inputs.contains(&count) => Ok((kind, bind(settings, binder)?)),
        0 => Err(Diagnostic::error("no-input", "no path leads to this component").help("connect it, or remove it")),
        count => Err(Diagnostic::error("wrong-inputs", format!("this component cannot take {count} inputs"))),
    }
}
