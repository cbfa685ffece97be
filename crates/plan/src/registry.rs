//! Every kind of component: how many inputs it takes, and what binds it.

use std::ops::RangeInclusive;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_files::flat;
use rowmill_host::{Binder, Stage};
use rowmill_model::ComponentKind as Kind;
use rowmill_transforms as transforms;

const NONE: RangeInclusive<usize> = 0..=0;
const ONE: RangeInclusive<usize> = 1..=1;
const TWO: RangeInclusive<usize> = 2..=2;
const SOME: RangeInclusive<usize> = 1..=usize::MAX;

/// Binds the binder's component.
pub fn bind(binder: &mut Binder) -> Result<Box<dyn Stage>> {
    match &binder.component.kind {
        Kind::FlatFileSource(settings) => entry(NONE, flat::bind_source, settings, binder),
        Kind::FlatFileDestination(settings) => entry(ONE, flat::bind_destination, settings, binder),
        Kind::Aggregate(settings) => entry(ONE, transforms::aggregate::bind, settings, binder),
        Kind::Audit(settings) => entry(ONE, transforms::audit::bind, settings, binder),
        Kind::CacheTransform(settings) => entry(ONE, transforms::cache_transform::bind, settings, binder),
        Kind::ConditionalSplit(settings) => entry(ONE, transforms::conditional_split::bind, settings, binder),
        Kind::CopyColumn(settings) => entry(ONE, transforms::copy_column::bind, settings, binder),
        Kind::DataConversion(settings) => entry(ONE, transforms::data_conversion::bind, settings, binder),
        Kind::DerivedColumn(settings) => entry(ONE, transforms::derived_column::bind, settings, binder),
        Kind::Lookup(settings) => entry(ONE, transforms::lookup::bind, settings, binder),
        Kind::Merge(settings) => entry(TWO, transforms::merge::bind, settings, binder),
        Kind::MergeJoin(settings) => entry(TWO, transforms::merge_join::bind, settings, binder),
        Kind::Multicast(settings) => entry(ONE, transforms::multicast::bind, settings, binder),
        Kind::RowCount(settings) => entry(ONE, transforms::row_count::bind, settings, binder),
        Kind::Sort(settings) => entry(ONE, transforms::sort::bind, settings, binder),
        Kind::UnionAll(settings) => entry(SOME, transforms::union_all::bind, settings, binder),
        Kind::Unsupported(unsupported) => Err(unsupported.refusal(&binder.component.name)),
    }
}

fn entry<S>(
    inputs: RangeInclusive<usize>,
    bind: fn(&S, &mut Binder) -> Result<Box<dyn Stage>>,
    settings: &S,
    binder: &mut Binder,
) -> Result<Box<dyn Stage>> {
    match binder.inputs.len() {
        count if inputs.contains(&count) => bind(settings, binder),
        0 => Err(Diagnostic::error("no-input", "no path leads to this component").help("connect it, or remove it")),
        count => Err(Diagnostic::error("wrong-inputs", format!("this component cannot take {count} inputs"))),
    }
}
