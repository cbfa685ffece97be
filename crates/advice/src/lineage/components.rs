//! What each kind of component reads and writes, and what it makes its columns from.

use rowmill_model::components::{
    CommandValue, ExcelRows, JoinKind, JoinShape, Lookup, OleDbCommand, Operation, QuerySource, RawFile,
    ScriptComponent, Select, Unpivot, Upsert, WriteOption, XmlAccess, XmlSource,
};
use rowmill_model::connections::StoredFile;
use rowmill_model::{
    ColumnRef, Component, ComponentKind as Is, ConnectionKind, DataFlow, ErrorField, Lineage, Name, NewColumn, Port,
};
use rowmill_tsql::Markers;
use rowmill_tsql::lineage::{OTHERS, Provenance, Rows, Witness};

use super::places::{Named, Sureness};
use super::stream::Stream;
use super::{Access, Kind, Part};

/// Follows every column of a flow from its sources to its destinations.
pub fn trace(flow: &DataFlow, task: &mut Part) {
    let Ok(order) = rowmill_plan::upstream_first(flow) else { return task.unknown("its paths form a cycle") };
    // What is on the paths into each component, with the number of the input. It is kept only until that is reached.
    let mut arriving = vec![Vec::<(usize, Stream)>::new(); flow.components.len()];
    for at in order {
        let component = &flow.components[at];
        let mut inputs = std::mem::take(&mut arriving[at]);
        inputs.sort_by_key(|(input, _)| *input);
        let inputs = Vec::from_iter(inputs.into_iter().map(|(_, stream)| stream));
        let part = &mut Part { tracing: task.tracing, component: Some(&component.name), ..*task };
        let mut plain = part.component(component, &inputs);
        if let (Lineage::Inherited(saved), Some(first)) = (&component.lineage, plain.first_mut()) {
            *first = first.with(saved.iter().map(|column| (column, first.rows.column(&column.name))));
        }
        for path in flow.paths.iter().filter(|path| path.from == at) {
            let stream = match path.port {
                // The last output stands for any that follow.
                Port::Output(output) => plain.get(output).or(plain.last()).cloned(),
                Port::Error => Some(rejected(component, inputs.first(), plain.first().unwrap_or(&Stream::default()))),
            };
            arriving[path.to].extend(stream.map(|stream| (path.input, stream)));
        }
    }
}

/// What is on the error output: the input, or a source's own columns, and those that say what went wrong.
fn rejected(component: &Component, input: Option<&Stream>, output: &Stream) -> Stream {
    let row = || {
        let stores = output.rows.all().into_iter().flat_map(|column| column.1.origins);
        stores
            .map(|(store, _)| Provenance::of(store, OTHERS))
            .reduce(Provenance::and)
            .unwrap_or_else(Provenance::unknown)
    };
    let start = match (&component.kind, input) {
        (_, Some(input)) => input.clone(),
        (Is::QuerySource(own) | Is::ExcelSource(rowmill_model::components::ExcelSource { query: own, .. }), None) => {
            match &own.rejected_columns {
                Some(all) => all.iter().map(|own| (&own.column, output.rows.column(&own.column.name))).collect(),
                None => output.clone(),
            }
        }
        _ => Stream::default(),
    };
    start.with(component.error_columns.iter().map(|(field, column)| match field {
        ErrorField::Row => (column, row()),
        ErrorField::Own => (column, output.rows.column(&column.name)),
        _ => (column, Provenance::constant()),
    }))
}

/// The columns that fields fill, or else all the fields.
fn fields<'a>(rows: Rows, listed: Option<impl IntoIterator<Item = (&'a str, &'a NewColumn)>>) -> Stream {
    match listed {
        Some(all) => all.into_iter().map(|(field, column)| (column, rows.column(field))).collect(),
        None => rows.into(),
    }
}

fn appending(appends: bool) -> &'static str {
    if appends { "append" } else { "write" }
}

impl Part<'_> {
    /// Notes what a component reads and writes, and gives what is on its outputs.
    fn component(&mut self, component: &Component, inputs: &[Stream]) -> Vec<Stream> {
        let none = Stream::default();
        let (input, dialect) = (inputs.first().unwrap_or(&none), component.speaks_tsql);
        let computed = |column: &ColumnRef| input.column(column).computed();
        let mut write_file = |path: &dyn Fn(&Self) -> Named, appends: bool, rows: Rows| {
            self.file(Kind::File, path(self), appending(appends), rows);
            input.clone()
        };
        let output = match &component.kind {
            Is::FlatFileDestination(own) => {
                let rows = input.written(own.columns.as_ref().map(|all| all.iter().map(|own| (&own.0, &*own.1))));
                write_file(&|this| this.flat_file(&own.connection, &own.stored), !own.overwrite, rows)
            }
            Is::JsonDestination(own) => {
                let rows =
                    input.written(own.members.as_ref().map(|all| all.iter().map(|own| (&own.source, &*own.key))));
                write_file(&|this| this.setting(&own.file.path), own.append, rows)
            }
            Is::ParquetDestination(own) => {
                write_file(&|this| this.setting(&own.path), false, input.mapped(&own.columns))
            }
            Is::RawFileDestination(own) => {
                let appends = matches!(own.option, WriteOption::Append);
                write_file(&|this| this.raw_file(&own.file), appends, input.picked(&own.columns))
            }
            Is::ExportColumn(own) => own.exports.iter().fold(input.clone(), |_, export| {
                write_file(&|_| named_by(input, &export.path), false, Rows::from_iter([input.named(&export.data)]))
            }),
            Is::TableDestination(own) => {
                self.visit(&own.connection, dialect).write_rows(&own.rowset, "insert", input.mapped(&own.columns));
                input.clone()
            }
            Is::ExcelDestination(sheet) => {
                let (own, verb) = (&sheet.destination, appending(!sheet.replaces));
                self.visit(&own.connection, None).write_rows(&own.rowset, verb, input.mapped(&own.columns));
                input.clone()
            }
            Is::Upsert(own) => self.upsert(own, input),
            Is::RecordsetDestination(own) => {
                self.memory("variable", &own.variable.text, "write", input.picked(&own.columns));
                input.clone()
            }
            Is::CacheTransform(own) => {
                let rows = input.written(own.columns.as_ref().map(|all| all.iter().map(|own| (&own.0, &*own.1))));
                self.cache(&own.connection, "write", rows.clone());
                let filled = self.tracing.caches.remove(&own.connection.text);
                let all = filled.into_iter().fold(rows, Rows::above);
                self.tracing.caches.insert(own.connection.text.clone(), all);
                input.clone()
            }
            Is::OleDbCommand(own) => self.command(own, input, dialect),

            Is::FlatFileSource(own) => {
                let rows = match &own.program {
                    Some(_) => self.hidden("it reads what a program prints"),
                    None => self.read_file(self.flat_file(&own.connection, &own.stored)),
                };
                let listed = own.columns.iter().map(|own| (&*own.field, &own.column));
                let stream = fields(rows, Some(listed).filter(|_| !own.columns.is_empty()));
                stream.with(own.file_name_column.iter().map(|column| (column, Provenance::constant())))
            }
            Is::QuerySource(own) => queried(own, self.visit(&own.connection, dialect).read_rows(&own.rowset)),
            Is::ExcelSource(own) => {
                let sheet = match &own.rows {
                    ExcelRows::Driver { .. } => None,
                    ExcelRows::Cells { sheet, .. } => Some(self.setting(sheet).or("(first sheet)".to_owned())),
                };
                let mut visit = self.visit(&own.query.connection, None);
                let rows = match sheet.map(|sheet| visit.named(sheet)) {
                    Some(sheet) => visit.read_table(sheet),
                    None => visit.read_rows(&own.query.rowset),
                };
                queried(&own.query, rows)
            }
            Is::JsonSource(own) => {
                let listed = own.columns.as_ref().map(|all| all.iter().map(|own| (&*own.path.text, &own.column)));
                fields(self.read_file(self.setting(&own.file.path)), listed)
            }
            Is::ParquetSource(own) => {
                let listed = own.columns.as_ref().map(|all| all.iter().map(|own| (&*own.field, &own.column)));
                fields(self.read_file(self.setting(&own.path)), listed)
            }
            Is::RawFileSource(own) => {
                let listed = own.columns.as_ref().map(|all| all.iter().map(|own| (&*own.0, &own.1)));
                fields(self.read_file(self.raw_file(&own.file)), listed)
            }
            Is::XmlSource(own) => return self.xml(own),

            Is::Lookup(own) => return vec![self.lookup(own, input, dialect), input.clone()],
            Is::SlowlyChangingDimension(own) => {
                let rows = self.visit(&own.connection, dialect).read_rows(&own.reference.rowset);
                own.columns.iter().for_each(|own| self.look(&rows.column(&own.1.text)));
                input.clone()
            }
            Is::ImportColumn(own) => input.with(
                own.imports
                    .iter()
                    .map(|import| (&import.column, self.read_file(named_by(input, &import.path)).column(OTHERS))),
            ),
            Is::DerivedColumn(own) => {
                input.targeting(own.derivations.iter().map(|own| (&own.target, input.value(&own.formula))))
            }
            Is::DataConversion(own) => {
                input.with(own.conversions.iter().map(|own| (&own.column, computed(&own.source))))
            }
            Is::CharacterMap(own) => {
                input.targeting(own.columns.iter().map(|own| (&own.target, computed(&own.source))))
            }
            Is::CopyColumn(own) => input.with(own.copies.iter().map(|(old, new)| (new, input.column(old)))),
            Is::Audit(own) => input.with(own.columns.iter().map(|(_, column)| (column, Provenance::constant()))),
            Is::Select(own) => selected(own, input),
            Is::Sort(own) => input.passing(own.columns.as_deref()),
            Is::RowSampling(own) => match &own.columns {
                Some(outputs) => return outputs.iter().map(|columns| input.passing(Some(columns))).collect(),
                None => input.clone(),
            },
            Is::Aggregate(own) => {
                let from = |operation, source: &Option<ColumnRef>| match (operation, source) {
                    (Operation::GroupBy, Some(source)) => input.column(source),
                    (Operation::CountAll, _) | (_, None) => Provenance::constant(),
                    (_, Some(source)) => computed(source),
                };
                let outputs = own.outputs.iter();
                return outputs
                    .map(|all| all.iter().map(|own| (&own.column, from(own.operation, &own.source))).collect())
                    .collect();
            }
            Is::Pivot(own) => own.columns.iter().map(|own| (&own.column, input.column(&own.source))).collect(),
            Is::Unpivot(own) => unpivoted(own, input),
            Is::UnionAll(own) => Stream::union(inputs, own.columns.as_deref()),
            Is::Merge(own) => Stream::union(inputs, own.columns.as_deref()),
            Is::MergeJoin(own) => joined(&own.shape, &[], inputs),
            Is::Join(own) => joined(&own.shape, &own.keys, inputs),
            Is::Compare(_) => self.hidden("the columns of a comparison are not followed").into(),
            Is::ScriptComponent(own) => return self.script(own, input),
            Is::Unsupported(own) => {
                self.unknown(format!("what a {} does is not known", own.what));
                let saved = if let Lineage::Saved(saved) = &component.lineage { &saved[..] } else { &[] };
                input.doubted().with(saved.iter().map(|column| (column, Provenance::unknown())))
            }
            Is::Assert(_)
            | Is::ConditionalSplit(_)
            | Is::Discard(_)
            | Is::Distinct(_)
            | Is::Distributor(_)
            | Is::Multicast(_)
            | Is::PercentageSampling(_)
            | Is::RowCount(_) => input.clone(),
        };
        if inputs.is_empty() {
            output.rows.all().iter().for_each(|column| self.look(&column.1));
        }
        vec![output]
    }

    /// Rows that cannot be followed, for this reason.
    fn hidden(&mut self, reason: &str) -> Rows {
        self.unknown(reason);
        Rows::unknown()
    }

    fn flat_file(&self, connection: &Name, stored: &Option<Box<StoredFile>>) -> Named {
        match stored {
            Some(own) => self.path_beneath(connection, &[own.container.as_deref().unwrap_or_default(), &own.file.path]),
            None => self.path_of(connection),
        }
    }

    fn raw_file(&self, file: &RawFile) -> Named {
        if file.is_in_variable { self.path_in(&file.variable) } else { self.setting(&file.path) }
    }

    /// Notes an access to a cache, or to its file if it has one, and gives its rows.
    fn cache(&mut self, connection: &Name, verb: &'static str, rows: Rows) -> Rows {
        match self.scene.connection(connection).map(|own| own.kind) {
            Some(ConnectionKind::Cache(cache)) if cache.file.is_some() => {
                self.file(Kind::File, self.path_of(connection), verb, rows)
            }
            _ => self.memory("cache", &connection.text, verb, rows),
        }
    }

    fn xml(&mut self, source: &XmlSource) -> Vec<Stream> {
        let rows = match source.access {
            XmlAccess::File => self.read_file(self.setting(&source.path)),
            XmlAccess::FileFromVariable => self.read_file(self.path_in(&source.variable)),
            XmlAccess::Variable => self.memory("variable", &source.variable, Access::READ, Rows::default()),
        };
        let mut outputs = Vec::from_iter(source.tables.iter().map(|table| {
            Stream::from_iter(table.columns.iter().map(|own| (&own.column, rows.column(&own.column.name))))
        }));
        outputs.iter().flat_map(|output| &output.rows.columns).for_each(|column| self.look(&column.1));
        // The outputs after the tables' own are error outputs.
        let rejected = source.tables.iter().flat_map(|table| {
            let texts =
                table.columns.iter().filter_map(|own| Some((own.rejected.as_ref()?, rows.column(&own.column.name))));
            texts.chain(table.error_columns.iter().map(|own| (&own.1, Provenance::constant())))
        });
        outputs.push(rejected.collect());
        outputs
    }

    fn lookup(&mut self, lookup: &Lookup, input: &Stream, dialect: Option<bool>) -> Stream {
        let stored = match &lookup.database {
            Some(reference) => self.visit(&lookup.connection, dialect).read_rows(&reference.rowset),
            None => self.cache(&lookup.connection, Access::READ, Rows::default()),
        };
        let names = lookup.keys.iter().map(|own| &own.1).chain(lookup.columns.iter().map(|own| &own.reference));
        names.for_each(|name| self.look(&stored.column(&name.text)));
        let rows = self.tracing.caches.get(&lookup.connection.text).unwrap_or(&stored);
        input.targeting(lookup.columns.iter().map(|own| {
            let otherwise = own.otherwise.iter().map(|formula| input.value(formula));
            (&own.target, otherwise.fold(rows.column(&own.reference.text), Provenance::and))
        }))
    }

    fn upsert(&mut self, upsert: &Upsert, input: &Stream) -> Stream {
        let (own, mut rows) = (&upsert.destination, input.mapped(&upsert.destination.columns));
        if let Some(dimension) = &upsert.dimension {
            let kept = [&dimension.surrogate_key, &dimension.valid_from, &dimension.valid_to, &dimension.current_flag];
            kept.into_iter().flatten().for_each(|name| rows.set(&name.text, Provenance::constant()));
        }
        self.visit(&own.connection, None).write_rows(&own.rowset, "upsert", rows);
        input.clone()
    }

    fn command(&mut self, command: &OleDbCommand, input: &Stream, dialect: Option<bool>) -> Stream {
        let mut output = input.clone();
        let parameters = Vec::from_iter(command.parameters.iter().map(|parameter| match &parameter.value {
            Some(CommandValue::Column(column)) => input.column(column),
            Some(CommandValue::Output(column)) => {
                output.replace(column, Provenance::unknown());
                input.column(column)
            }
            Some(CommandValue::Formula(formula)) => input.value(formula),
            None => Provenance::constant(),
        }));
        let markers = command.marker_names.clone().map_or(Markers::Question, Markers::Named);
        let sql = self.setting(&command.sql);
        let mut visit = self.visit(&command.connection, dialect);
        visit.sql(&sql, &markers, &parameters);
        parameters.iter().for_each(|parameter| visit.look(parameter));
        output
    }

    /// What a script makes may come from any column that it sees.
    fn script(&mut self, script: &ScriptComponent, input: &Stream) -> Vec<Stream> {
        self.unknown("a script may read and write anything");
        let columns = || script.input.iter().flat_map(|own| &own.columns);
        let all = script.input.iter().filter(|own| own.sees_all).flat_map(|_| input.rows.all()).map(|own| own.1);
        let seen =
            columns().map(|own| input.column(&own.source)).chain(all).fold(Provenance::unknown(), Provenance::and);
        let mut changed = input.clone();
        columns().filter(|own| own.is_writable).for_each(|own| changed.replace(&own.source, seen.clone()));
        let outputs = script.outputs.iter().map(|output| {
            let own = output.columns.iter().map(|(column, _)| (column, seen.clone()));
            if output.is_synchronous { changed.with(own) } else { own.collect() }
        });
        outputs.collect()
    }
}

/// The files that rows name in a column.
fn named_by(input: &Stream, path: &ColumnRef) -> Named {
    Named { text: format!("(column {})", input.named(path).0), sureness: Sureness::Changing }
}

fn queried(source: &QuerySource, rows: Rows) -> Stream {
    fields(rows, source.columns.as_ref().map(|all| all.iter().map(|own| (&*own.field.text, &own.column))))
}

fn selected(select: &Select, input: &Stream) -> Stream {
    let mut stream = input.clone();
    match select {
        Select::Keep(columns) => {
            let renamed = |(column, name): &(_, Option<Name>)| {
                let (own, from) = input.named(column);
                (name.as_ref().map_or(own, |name| name.text.clone()), from)
            };
            stream.rows = columns.iter().map(renamed).collect();
        }
        Select::Drop(columns) => columns.iter().for_each(|column| stream.rows.remove(&input.named(column).0)),
        Select::Rename(columns) => {
            columns.iter().for_each(|(column, _)| stream.rows.remove(&input.named(column).0));
            columns.iter().for_each(|(column, name)| stream.rows.set(&name.text, input.column(column)));
        }
    }
    stream
}

fn unpivoted(unpivot: &Unpivot, input: &Stream) -> Stream {
    let mut kept = input.passing(unpivot.kept.as_deref());
    if unpivot.kept.is_none() {
        unpivot.sources.iter().for_each(|own| kept.rows.remove(&input.named(&own.column).0));
    }
    let values = unpivot.destinations.iter().enumerate().map(|(at, column)| {
        let sources = unpivot.sources.iter().filter(|own| own.destination == at);
        (column, sources.map(|own| input.column(&own.column)).collect())
    });
    kept.with([(&unpivot.key_column, Provenance::constant())].into_iter().chain(values))
}

fn joined(shape: &JoinShape, keys: &[(ColumnRef, ColumnRef)], inputs: &[Stream]) -> Stream {
    let side = |at: usize, column| inputs.get(at).map_or_else(Provenance::unknown, |input| input.column(column));
    match (&shape.columns, inputs) {
        (Some(columns), _) => columns.iter().map(|(at, old, new)| (new, side(*at, old))).collect(),
        (None, [left, right]) => {
            let (mut left, mut rest) = (left.clone(), right.rows.clone());
            for (own, other) in keys {
                rest.remove(&right.named(other).0);
                if matches!(shape.kind, JoinKind::Full) {
                    left.replace(own, left.column(own).and(right.column(other)));
                }
            }
            // Only a key can be on both sides under one name.
            for (name, from) in &mut left.rows.columns {
                if let Some(other) = rest.columns.iter().find(|other| other.0.eq_ignore_ascii_case(name)) {
                    if matches!(shape.kind, JoinKind::Full) {
                        *from = from.clone().and(other.1.clone());
                    }
                    rest.remove(name);
                }
            }
            left.rows.beside(rest).into()
        }
        _ => Rows::unknown().into(),
    }
}
