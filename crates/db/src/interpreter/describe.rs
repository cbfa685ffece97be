//! Finds the columns of a script's first result, and changes no lasting table to do so.

use rowmill_diagnostic::Result;
use rowmill_tsql::program::{Action, Body, Excerpt, Execute, Step};
use rowmill_tsql::{Field, Purpose, Translation};

use super::declared::declared;
use super::results::{Kept, relabel};
use super::scope::Scope;
use super::{Interpreted, Jump, Outcome, Run, slots};
use crate::sessions::not_asked;
use crate::{Connection, Described, Parameter};

impl Interpreted {
    /// The columns of the first query in its text, or in that of what it calls. There are none if it has no query.
    pub fn describe(&mut self, parameters: &[Parameter], connection: &mut Connection) -> Result<Vec<Described>> {
        let batches = self.program.batches.clone();
        self.with(connection, None, |run| {
            let (options, mut found) = (run.options.clone(), None);
            let mut search = |batch: &Body| {
                run.scope = Scope::of(batch, slots(parameters), 0);
                run.search_body(batch, &mut found)
            };
            let outcome = batches.iter().try_for_each(|batch| search(batch));
            (run.options, run.script.cache) = (options, Default::default());
            outcome.map(|()| found.unwrap_or_default()).map_err(Jump::into_problem)
        })
    }
}

type Found = Option<Vec<Described>>;

impl Run<'_, '_> {
    fn search_body(&mut self, body: &Body, found: &mut Found) -> Outcome {
        // A table variable is a temporary table, which a session that only reads cannot make.
        if self.connection.link.is_of_report() && !body.tables.is_empty() {
            return Err(not_asked().into());
        }
        self.refresh();
        let outcome = self.make_table_variables(body).and_then(|()| self.search(&body.steps, found));
        outcome.and(self.drop_own_tables())
    }

    fn search(&mut self, steps: &[Step], found: &mut Found) -> Outcome {
        for Step { excerpt, action } in steps {
            match action {
                _ if found.is_some() => break,
                Action::If { then: first, otherwise: second, .. } | Action::Try { body: first, catch: second } => {
                    self.search(first, found)?;
                    self.search(second, found)?;
                }
                Action::While { body, .. } => self.search(body, found)?,
                // Dynamic SQL is known only from its variables. One that reads a table may not be ready to.
                Action::Assign { variables, values, is_select } if self.replacement(excerpt)?.is_none() => {
                    let link = self.connection.link;
                    if !link.is_of_report() || link.only_reads(excerpt.text(), true) {
                        _ = self.assign(excerpt, variables, values, *is_select);
                    }
                }
                _ if let Some(replacement) = self.replacement(excerpt)? => *found = self.columns(&replacement)?,
                Action::Run(statement) => {
                    let (translation, _) = self.translate_provisionally(statement)?;
                    if translation.gives_rows() {
                        *found = self.translate(statement).and_then(|translation| self.columns(&translation))?;
                    } else if translation.changes_catalog && rowmill_tsql::makes_temporary_table(excerpt.text()) {
                        self.make_for_a_look(&translation)?;
                    }
                }
                Action::Execute(execute) => self.search_callee(excerpt, execute, found)?,
                Action::Use(database) => self.options.settings.database = Some(database.clone()),
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes a temporary table that ends with the present scope, unless it is there.
    fn make_for_a_look(&mut self, definition: &Translation) -> Outcome {
        if self.connection.link.is_of_report() {
            return Err(not_asked().into());
        } else if self.scope.inherited.is_none() {
            self.scope.inherited = Some(self.connection.temporary_tables()?);
        }
        let made = self.send_parts(definition, &mut Kept::last_row());
        self.script.cache = Default::default();
        match made {
            Err(Jump::Error(raised)) if raised.number == 2714 => Ok(()),
            made => made.map(drop),
        }
    }

    fn search_callee(&mut self, step: &Excerpt, execute: &Execute, found: &mut Found) -> Outcome {
        if let Some(fields) = declared(execute) {
            let column = |Field { name, ty }: &Field| Described {
                name: name.clone(),
                data_type: ty.data_type(),
                sql_type: None,
            };
            *found = Some(fields.iter().map(column).collect());
            return Ok(());
        }
        let searched = self.with_callee(execute, |run, callee| {
            let is_recursive = run
                .callers
                .iter()
                .chain([&run.scope])
                .any(|scope| callee.name.is_some() && scope.procedure.as_ref() == callee.name);
            if is_recursive {
                Ok(())
            } else {
                run.inside(step, &callee, |run| run.search_body(callee.body, found)).map(drop)
            }
        })?;
        if let (None, Execute::Procedure(_, statement)) = (searched, execute) {
            let translation = self.translate(statement)?;
            *found = if translation.outputs.is_empty() { self.columns(&translation)? } else { None };
        }
        Ok(())
    }

    fn columns(&mut self, translation: &Translation) -> Outcome<Found> {
        let Some(part) = translation.parts.iter().find(|part| part.purpose == Purpose::Result) else { return Ok(None) };
        let parameters = self.parameters(&part.sql)?;
        let described = self.connection.session.describe(&part.sql, &parameters, &self.connection.watch)?;
        Ok(Some(relabel(&described, &translation.columns, self.script.target)))
    }
}
