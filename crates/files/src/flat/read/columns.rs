//! Turns the fields of a piece into typed columns.

use std::sync::Arc;

use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_flow::{Buffer, Guard, Outputs};
use rowmill_host::Binder;
use rowmill_model::components::{EmptyFields, FlatFileSource, RowShape, Totals};
use rowmill_model::connections::{FlatFile, Format, HeaderMatch};
use rowmill_model::{Disposition, Dispositions};
use rowmill_types::{
    Blank, BooleanBuffer, Cast, CodePage, Column, ColumnId, Conventions, DataType, Failure, Fault, Field, NullBuffer,
    Texts,
};

use super::extents::Earlier;
use super::rows::{Lines, Rows};
use crate::conversion_error_code as error_code;
use crate::flat::dialect::Dialect;
use crate::ordinary::Spelling;

/// The columns that a source makes.
#[derive(Clone)]
pub struct Columns {
    fields: Vec<FieldColumn>,
    /// The column for the path, and its value.
    file_name: Option<(Field, Column)>,
    /// Decides about a row with the wrong number of fields.
    shape: Guard,
    empty_is_null: bool,
    pub trim: bool,
    pub totals: Totals,
    /// The fields that must be empty, since nothing would read them.
    unnamed: Vec<usize>,
    encoding: CodePage,
}

#[derive(Clone)]
struct FieldColumn {
    id: ColumnId,
    /// Its place among the connection's columns, and once the header is read, among the file's fields.
    position: usize,
    cast: Cast,
    spelling: Spelling,
    binary: bool,
    guard: Guard,
}

impl Columns {
    pub fn bind(settings: &FlatFileSource, file: &FlatFile, binder: &mut Binder) -> Result<Self> {
        let (conventions, delimited) = (binder.conventions_in(file.locale), file.format == Format::Delimited);
        let blank = if settings.empty == EmptyFields::NullUnlessText { Blank::Null } else { Blank::Zero };
        let is_ssis = file.header_match == HeaderMatch::Position && blank == Blank::Zero;
        let mut fields = Vec::new();
        for column in &settings.columns {
            let field = binder.add(&column.column, DataType::STRING);
            let spelling = Spelling::of(&settings.rules, &column.column.name, field.data_type, conventions.locale)?;
            let spelling = if file.locale.is_some() { spelling.with_stated_point() } else { spelling };
            fields.push(FieldColumn {
                spelling: if is_ssis { spelling.without_keys() } else { spelling },
                id: field.id,
                position: crate::flat::position(file, &settings.connection, &column.field)?,
                cast: Cast { to: field.data_type, conventions, fast_parse: column.fast_parse, blank },
                binary: column.binary && field.data_type.is_binary(),
                guard: Guard {
                    subject: field.name,
                    column: Some(field.id),
                    dispositions: column.dispositions,
                    error_code,
                },
            });
        }
        let file_name = settings.file_name_column.as_ref().map(|column| binder.add(column, DataType::STRING));
        let error = match settings.row_shape {
            RowShape::Strict(disposition) => disposition,
            RowShape::Lenient => settings.columns.last().map_or(Disposition::Fail, |last| last.dispositions.error),
        };
        let dispositions = Dispositions { error, ..Dispositions::default() };
        Ok(Self {
            fields,
            file_name: file_name.map(|field| (field, Column::text(""))),
            shape: Guard { subject: "the row".into(), column: None, dispositions, error_code },
            empty_is_null: settings.empty == EmptyFields::Null && delimited,
            trim: settings.trim,
            totals: settings.rules.totals,
            unnamed: Vec::new(),
            encoding: file.encoding(),
        })
    }

    /// Forgets the columns that are not wanted and cannot fail.
    pub fn retain(&mut self, wanted: &[ColumnId]) {
        let infallible = |field: &FieldColumn| matches!(field.cast.to, DataType::STRING | DataType::NText);
        self.fields.retain(|field| !infallible(field) || wanted.binary_search(&field.id).is_ok());
    }

    /// Takes the path of the file that it is to read.
    pub fn name_file(&mut self, path: &str) -> Result<()> {
        if let Some((field, name)) = &mut self.file_name {
            let fitted = Cast::new(field.data_type, Conventions::SSIS).apply(&Column::text(path)).clean();
            *name = fitted.map_err(|failure| failure.diagnostic(&field.name))?;
        }
        Ok(())
    }

    /// Follows what the head of the file says.
    pub fn arrange(&mut self, positions: &[usize], unnamed: Vec<usize>, encoding: CodePage) {
        self.fields.iter_mut().for_each(|field| field.position = positions[field.position]);
        (self.unnamed, self.encoding) = (unnamed, encoding);
    }

    /// A row's place, narrowed to the column that a field fills.
    pub fn place(&self, row: Place, field: usize) -> Place {
        self.fields
            .iter()
            .find(|column| column.position == field)
            .into_iter()
            .fold(row, |row, column| row.column(&column.guard.subject))
    }

    /// Converts the rows and sends them on.
    pub fn send(&self, rows: Rows, (file, earlier): (Arc<str>, Earlier), dialect: &Dialect, out: &mut Outputs) {
        let line_end = rows.counted_line_end(dialect);
        let Rows { mut text, ascii, mut table, first_line, mut blank, truncated, totals, .. } = rows;
        let len = table.rows.len();
        if len == 0 {
            return;
        }
        table.unescape(&mut text, &dialect.qualifier);
        let lines = Texts::new(text, table.rows, ascii);
        let raw = Column::new(DataType::STRING, lines.clone());
        let misshapen = table.irregular.iter().filter(|_| dialect.strict || truncated).map(|&(row, found)| {
            let (fault, mut shown) = (Fault::FieldCount(found as u32, dialect.fields.len() as u32), raw.quote(row));
            if table.unterminated && row + 1 == len && found < dialect.fields.len() {
                shown.push_str(", where the file ends as if cut off");
            }
            Failure::new(row, fault, shown)
        });
        let mut checks = vec![(&self.shape, misshapen.collect())];
        match totals {
            Some(row) if self.totals == Totals::Skip => {
                blank.insert(blank.partition_point(|&own| own < row as u32), row as u32)
            }
            Some(row) => checks.insert(0, (&self.shape, vec![Failure::new(row, Fault::Totals, raw.quote(row))])),
            None => {}
        }
        let fields: Vec<Texts> = table.fields.into_iter().map(|spans| lines.with_spans(spans)).collect();
        let mut buffer = Buffer::new(len).with_origin(Arc::new(Lines::new(file, lines, first_line, line_end, earlier)));
        for &field in &self.unnamed {
            if let Some(row) = fields[field].iter().position(|value| !value.trim_ascii().is_empty()) {
                let problem = Diagnostic::error(
                    "extra-column",
                    format!("field {} has a value, and no name in the header", field + 1),
                );
                let help = format!("list it in `columns` as `F{}`, or set `extra_columns: ignore`", field + 1);
                out.fail(row as u32, problem.at(buffer.place(row as u32)).help(help));
            }
        }
        let mut values = Vec::with_capacity(self.fields.len() + 1);
        for field in &self.fields {
            let computed = match fields.get(field.position) {
                Some(texts) => field.spelling.read(self.text_of(field, texts, &table.irregular), &field.cast),
                None => Column::null(field.cast.to, len).into(),
            };
            values.push((field.id, computed.column));
            checks.push((&field.guard, computed.failures));
        }
        values.extend(self.file_name.iter().map(|(field, name)| (field.id, name.repeat(len))));
        if !blank.is_empty() {
            buffer = buffer.partition(|row| blank.binary_search(&(row as u32)).is_err()).0;
            checks.iter_mut().for_each(|(_, failures)| buffer.drop_unselected(failures));
        }
        buffer = out.dispose(buffer, &checks);
        values.into_iter().for_each(|(id, column)| buffer.set(id, column));
        out.send(0, buffer);
    }

    /// A field's values before they are converted.
    fn text_of(&self, field: &FieldColumn, texts: &Texts, irregular: &[(usize, usize)]) -> Column {
        let spans = texts.spans();
        let mut nulls = self
            .empty_is_null
            .then(|| NullBuffer::new(BooleanBuffer::collect_bool(spans.len(), |row| spans[row].len > 0)));
        let mut missing =
            irregular.iter().filter(|&&(row, found)| found <= field.position && spans[row].len == 0).peekable();
        if missing.peek().is_some() {
            let mut present = vec![true; spans.len()];
            missing.for_each(|&(row, _)| present[row] = false);
            nulls = NullBuffer::union(nulls.as_ref(), Some(&present.into()));
        }
        let column = if field.binary {
            let bytes = (0..texts.len()).map(|row| self.encoding.encode(texts.str(row)).unwrap_or_default());
            Column::new(DataType::Image, bytes.collect::<Texts>())
        } else {
            // Saying which code page the text came from spares a check that the same code page can hold it.
            let own = DataType::Str { length: DataType::UNLIMITED, code_page: self.encoding };
            Column::new(own, if self.trim { texts.trimmed::<true, true>() } else { texts.clone() })
        };
        column.with_nulls(nulls)
    }
}
