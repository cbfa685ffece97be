//! Binds one component: resolves the columns that it reads, and records those that it makes.

use rowmill_diagnostic::words::is_same_name;
use rowmill_diagnostic::{Diagnostic, Place, Result};
use rowmill_expr::{Expression, Scope};
use rowmill_model::{ColumnRef, Component, ComponentKind, ErrorField, Formula, Lineage, NewColumn, Target};
use rowmill_types::{Cast, Column, ColumnId, Conventions, DataType, Field, Locale, Schema};

use crate::{Host, Leniency, formula};

/// What a component is bound with.
pub struct Binder<'a> {
    /// The runtime.
    pub host: &'a dyn Host,
    /// The component.
    pub component: &'a Component,
    /// The columns of each of its inputs.
    pub inputs: &'a [Schema],
    /// The columns of each of its outputs. They start as those of its first input, as in a synchronous component.
    pub outputs: Vec<Schema>,
    /// The columns of its error output, besides those that say what went wrong. They start as its first input's too.
    pub rejected: Schema,
    /// The last of its `outputs`, if they are error outputs too, each with the columns that say what went wrong.
    pub error_outputs: Vec<(usize, Vec<(ErrorField, NewColumn)>)>,
    /// Problems that stop a run, but not the binding of the components downstream.
    pub problems: Vec<Diagnostic>,
    /// How it will do its work, for `explain`, if it has several ways. It completes "it …".
    pub method: Option<String>,
    /// What takes its mistakes, if it is bound only to find them.
    pub leniency: Option<&'a Leniency>,
    conventions: Conventions,
    next_id: &'a mut u32,
}

impl<'a> Binder<'a> {
    /// A binder that numbers columns without a lineage id from `next_id`.
    pub fn new(
        host: &'a dyn Host,
        component: &'a Component,
        inputs: &'a [Schema],
        conventions: Conventions,
        next_id: &'a mut u32,
    ) -> Self {
        let rejected = inputs.first().cloned().unwrap_or_default();
        let outputs = vec![rejected.clone(); component.outputs.len()];
        let (error_outputs, problems, method, leniency) = Default::default();
        Self {
            host,
            component,
            inputs,
            outputs,
            rejected,
            error_outputs,
            problems,
            method,
            leniency,
            conventions,
            next_id,
        }
    }

    /// The component's conventions.
    pub fn conventions(&self) -> Conventions {
        self.conventions_in(None)
    }

    /// The component's conventions, with a connection's locale in place of one that it only inherits.
    pub fn conventions_in(&self, locale: Option<Locale>) -> Conventions {
        self.conventions.in_locale(self.component.locale.or(locale))
    }

    /// The columns of the first input.
    pub fn input(&self) -> &'a Schema {
        static NONE: Schema = Schema { fields: Vec::new(), order: Vec::new() };
        self.inputs.first().unwrap_or(&NONE)
    }

    /// A column of the first input.
    pub fn column(&self, column: &ColumnRef) -> Result<&'a Field> {
        let found = Self::column_in(self.input(), column);
        match self.leniency {
            Some(leniency) => leniency.column(found, column, self.input()),
            None => found,
        }
    }

    /// A column of any input.
    pub fn column_in(schema: &'a Schema, column: &ColumnRef) -> Result<&'a Field> {
        match column {
            ColumnRef::Id(id) => schema.by_id(*id),
            ColumnRef::Name(name) => schema.by_name(None, &name.text).map_err(|error| error.at(name.place.clone())),
        }
    }

    /// A column that this component makes. `natural` is its type if it declares none.
    pub fn field(&mut self, column: &NewColumn, natural: DataType) -> Field {
        let given = column.id.or_else(|| self.component.lineage.number(&column.name));
        let id = given.or_else(|| self.inherited(column)?.id).unwrap_or_else(|| {
            *self.next_id += 1;
            ColumnId(*self.next_id - 1)
        });
        let (name, component) = (column.name.clone(), self.component.name.clone());
        Field { id, name, data_type: self.declared_type(column).unwrap_or(natural), component }
    }

    /// The type that a column declares. In a source that overrides another, it is else the type that it had there.
    pub fn declared_type(&self, column: &NewColumn) -> Option<DataType> {
        column.data_type.or_else(|| self.inherited(column).filter(|_| self.inputs.is_empty())?.data_type)
    }

    /// The columns of the component that this one overrides, if it overrides one.
    pub fn overridden(&self) -> &'a [NewColumn] {
        if let Lineage::Inherited(saved) = &self.component.lineage { saved } else { &[] }
    }

    fn inherited(&self, column: &NewColumn) -> Option<&'a NewColumn> {
        self.overridden().iter().find(|old| is_same_name(&old.name, &column.name))
    }

    /// Makes a column, and puts it in `schema`.
    pub fn add_to(&mut self, schema: &mut Schema, column: &NewColumn, natural: DataType) -> Field {
        let field = self.field(column, natural);
        let shadowed = |other: &&mut Field| column.id.is_none() && is_same_name(&other.name, &field.name);
        match schema.fields.iter_mut().find(shadowed) {
            Some(other) => {
                let gone = std::mem::replace(other, field.clone()).id;
                schema.order.truncate(schema.order.iter().take_while(|key| key.column != gone).count());
            }
            None => schema.fields.push(field.clone()),
        }
        field
    }

    /// Makes a column on the first output.
    pub fn add(&mut self, column: &NewColumn, natural: DataType) -> Field {
        let mut schema = self.outputs.first_mut().map(std::mem::take).unwrap_or_default();
        let field = self.add_to(&mut schema, column, natural);
        self.outputs.first_mut().into_iter().for_each(|first| *first = std::mem::take(&mut schema));
        field
    }

    /// The column that a value goes to, which is made on the first output if it is new.
    pub fn target(&mut self, target: &Target, natural: DataType) -> Result<Field> {
        match target {
            Target::New(column) => {
                // Downstream of an override, an input's column is still known by its old id.
                let keeps_id =
                    matches!(self.component.lineage, Lineage::Inherited(_)) && self.inherited(column).is_none();
                let existing = keeps_id.then(|| self.input().by_name(None, &column.name).ok()).flatten();
                Ok(existing.cloned().unwrap_or_else(|| self.add(column, natural)))
            }
            Target::Replace(column) => self.column(column).cloned(),
        }
    }

    /// The cast of a value into a column, if there is one.
    pub fn cast(&self, from: DataType, to: &Field, place: &Option<Place>) -> Result<Cast> {
        Cast::is_possible(from, to.data_type).then(|| Cast::new(to.data_type, self.conventions())).ok_or_else(|| {
            let message = format!("{from} cannot be converted to {}, the type of {}", to.data_type, to.name);
            Diagnostic::error("type-mismatch", message).at(place.clone())
        })
    }

    /// An expression over the columns of the first input.
    pub fn compile(&self, formula: &Formula) -> Result<Expression> {
        let scope = Scope { columns: self.input(), variables: self.host, conventions: self.conventions() };
        match (self.leniency, &self.component.kind) {
            (None, _) => formula::compile(formula, &scope),
            // A number suits most of what may follow, and other steps take conditions.
            (Some(leniency), ComponentKind::DerivedColumn(_)) => leniency.compile(formula, &scope, "NULL(DT_I4)"),
            (Some(leniency), _) => leniency.compile(formula, &scope, "NULL(DT_BOOL)"),
        }
    }

    /// The value of an expression that reads no column.
    pub fn constant(&self, formula: &Formula) -> Result<Column> {
        formula::evaluate(formula, self.host, self.conventions())
    }
}
