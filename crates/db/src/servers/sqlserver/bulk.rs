//! Streams rows into a table as one INSERT BULK.

use std::cell::Cell;
use std::pin::pin;
use std::time::Instant;

use async_trait::async_trait;
use mssql_tds::connection::bulk_copy::{BulkCopy, BulkLoadRow, ColumnMapping};
use mssql_tds::core::TdsResult;
use mssql_tds::datatypes::bulk_copy_metadata::BulkCopyColumnMetadata;
use mssql_tds::message::bulk_load::StreamingBulkLoadWriter;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::components::FastLoadOptions;
use rowmill_tsql::Dialect;

use super::encode::{Encoder, ROW};
use super::link::Link;
use crate::{Load, Refusal, Rows, Watch, codes};

/// Many rows, which the driver takes for one: it has no cheaper way to take bytes.
struct Encoded {
    bytes: Vec<u8>,
    columns: usize,
}

#[async_trait]
impl BulkLoadRow for Encoded {
    async fn write_to_packet(&self, writer: &mut StreamingBulkLoadWriter<'_>, columns: &mut usize) -> TdsResult<()> {
        *columns = self.columns;
        // The driver has written the first row's token.
        writer.write_raw_bytes(&self.bytes[1..]).await
    }
}

/// A column that is loaded.
struct Target {
    /// Its position among those that are given.
    given: usize,
    metadata: BulkCopyColumnMetadata,
    takes_null: bool,
}

/// Loads the rows. After an error among them the server gets those before it, for the caller to roll back.
pub fn load(
    link: &mut Link,
    load: &Load,
    rows: &mut dyn Iterator<Item = Result<Rows>>,
    watch: &Watch,
) -> Result<(), Refusal> {
    let (settings, options) = (load.settings, &load.settings.options);
    let (mut refusal, mut sent) = (None, 0);
    let progress = Cell::new(Instant::now());
    let outcome = link.drive(async |client| {
        let mut copy = BulkCopy::new(client, Dialect::SqlServer.table(&load.table.name))
            .timeout(std::time::Duration::ZERO)
            .keep_identity(settings.keep_identity)
            .keep_nulls(settings.keep_nulls)
            .table_lock(options.table_lock)
            .check_constraints(options.check_constraints)
            .fire_triggers(options.fire_triggers);
        let targets = match watch.over(copy.retrieve_destination_metadata()).await?.map(|all| targets(load, all)) {
            Ok(Ok(targets)) => targets,
            Ok(Err(problem)) => {
                refusal = Some(problem.into());
                return Ok(Ok(()));
            }
            Err(error) => return Ok(Err(error)),
        };
        for (position, target) in targets.iter().enumerate() {
            copy = copy.add_column_mapping(ColumnMapping::by_ordinal(position, &target.metadata.column_name));
        }
        let encoded = rows.filter(|rows| !matches!(rows, Ok(Rows { len: 0, .. }))).map_while(|rows| {
            let encoded = rows.map_err(Refusal::from).and_then(|rows| encode(&rows, &targets, &mut sent));
            progress.set(Instant::now());
            encoded.map_err(|cause| refusal = Some(cause)).ok()
        });
        let mut writing = pin!(copy.write_to_server_zerocopy(encoded.fuse()));
        // The time that the rows take to come is no wait for the server.
        loop {
            match tokio::time::timeout(Watch::POLL, &mut writing).await {
                Ok(written) => return Ok(written.map(drop)),
                Err(_) => watch.waited(progress.get().elapsed())?,
            }
        }
    });
    match (outcome, refusal) {
        // The server's refusal is of an earlier row than ours.
        (Err(problem), Some(Refusal { row: Some(_), .. }) | None) => Err(problem.into()),
        (_, Some(refusal)) => Err(refusal),
        (Ok(()), None) => Ok(()),
    }
}

/// The columns that are loaded, in the table's order, as the server now describes them.
fn targets(load: &Load, all: Vec<BulkCopyColumnMetadata>) -> Result<Vec<Target>> {
    let columns: Vec<_> = load.columns.iter().map(|&column| &load.table.columns[column]).collect();
    let targets: Vec<_> = (all.into_iter())
        .filter_map(|metadata| {
            let given = columns.iter().position(|column| column.name == metadata.column_name)?;
            let has_default = columns[given].default.is_some() || load.table.is_view;
            let takes_null = metadata.is_nullable || has_default && !load.settings.keep_nulls;
            Some(Target { given, metadata, takes_null })
        })
        .collect();
    if let Some(gone) = (0..columns.len()).find(|&given| targets.iter().all(|target| target.given != given)) {
        let message =
            format!("the server lists no column {} for a bulk load into {}", columns[gone].name, load.table.name);
        let help = "the table has just been changed, or the server is Babelfish, which lists only the last column";
        return Err(Diagnostic::error(codes::SQL, message).help(help));
    }
    Ok(targets)
}

/// The bytes of some rows. `sent` counts those of the whole load.
fn encode(rows: &Rows, targets: &[Target], sent: &mut u64) -> Result<Encoded, Refusal> {
    let encoders = targets.iter().map(|own| Encoder::new(&rows.columns[own.given], &own.metadata, own.takes_null));
    let encoders = encoders.collect::<Result<Vec<_>>>()?;
    let mut bytes = Vec::with_capacity(rows.len * (1 + 12 * encoders.len()));
    for row in 0..rows.len {
        bytes.push(ROW);
        for encoder in &encoders {
            encoder.put(row, &mut bytes).map_err(|problem| Refusal { problem, row: Some(*sent) })?;
        }
        *sent += 1;
    }
    Ok(Encoded { bytes, columns: targets.len() })
}

/// The warning for hints that are set, but for which the statement that the driver writes has no place.
pub fn unsent_hints(options: &FastLoadOptions) -> Option<Diagnostic> {
    let hints = [
        options.rows_per_batch.map(|_| "ROWS_PER_BATCH"),
        options.kilobytes_per_batch.map(|_| "KILOBYTES_PER_BATCH"),
        options.order.as_ref().map(|_| "ORDER"),
    ];
    let hints = Some(hints.into_iter().flatten().collect::<Vec<_>>().join(", ")).filter(|hints| !hints.is_empty())?;
    let warning = Diagnostic::warning("hint-not-sent", format!("the bulk load goes to the server without {hints}"));
    Some(warning.help("the same rows are loaded, but the server plans the load without knowing their number or order"))
}
