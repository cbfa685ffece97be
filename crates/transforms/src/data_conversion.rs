//! Data Conversion: adds copies of columns in other types.

use rowmill_diagnostic::Result;
use rowmill_host::{Binder, Stage};
use rowmill_model::components::DataConversion;
use rowmill_types::{Blank, Cast, Fault};

use crate::computed_columns::{ComputedColumn, ComputedColumns, Input};

/// Binds the component.
pub fn bind(settings: &DataConversion, binder: &mut Binder) -> Result<Box<dyn Stage>> {
    let mut columns = Vec::new();
    for conversion in &settings.conversions {
        let source = binder.column(&conversion.source)?;
        let field = binder.add(&conversion.column, source.data_type);
        let blank = if conversion.blank_is_null { Blank::Null } else { Blank::Invalid };
        let plain = binder.cast(source.data_type, &field, &conversion.column.place)?;
        let cast = Cast { fast_parse: conversion.fast_parse, blank, ..plain };
        columns.push(ComputedColumn::new(field, Input::Column(source.id), cast, conversion.dispositions, error_code));
    }
    Ok(Box::new(ComputedColumns(columns)))
}

fn error_code(fault: Fault) -> u32 {
    match fault {
        _ if fault.is_truncation() => 0xC020_9080,
        Fault::SignMismatch(_) => 0xC020_9081,
        Fault::Overflow(_) => 0xC020_9082,
        _ => 0xC020_907F,
    }
}
