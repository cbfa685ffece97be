//! Raises events: counts errors against each container around their source, and runs the handlers on the way up.

use rowmill_diagnostic::Diagnostic;
use rowmill_expr::Variables;
use rowmill_model::{EventHandler, EventKind, Outcome, Value, Variable};
use rowmill_types::{Column, DataType};

use crate::Event;
use crate::assumptions::{ERROR_CODE, STOPPED_ERROR_COUNTS};
use crate::context::{Context, Role};

/// An event, with what its handlers are told.
pub struct Occurrence<'a> {
    pub kind: EventKind,
    /// What an error, a warning or a piece of information says, or a variable's new value.
    pub message: String,
    /// The code, or the percentage of progress, that a script has given.
    pub number: Option<i32>,
    /// The variable that changed.
    pub variable: Option<&'a Variable>,
}

impl Occurrence<'_> {
    pub fn of(kind: EventKind) -> Self {
        Self { kind, message: String::new(), number: None, variable: None }
    }

    /// OnError or OnWarning.
    pub fn of_problem(problem: &Diagnostic) -> Self {
        let kind = if problem.is_error() { EventKind::Error } else { EventKind::Warning };
        let message =
            problem.place.iter().fold(problem.message.clone(), |message, place| format!("{message} ({place})"));
        Self { message, ..Self::of(kind) }
    }

    /// Its ErrorCode.
    pub fn code(&self) -> i32 {
        match self.kind {
            EventKind::Error => self.number.unwrap_or(ERROR_CODE),
            EventKind::Progress => 0,
            _ => self.number.unwrap_or(0),
        }
    }

    /// The system variables of its handlers.
    pub fn variables(&self, source: &Context) -> Vec<Variable> {
        let (text, number) = (Column::text, |value: i32| Column::int(DataType::I4, value.into()));
        let mut values = vec![
            ("SourceName", text(&source.name)),
            ("SourceID", text(&source.id)),
            ("SourceDescription", text(&source.description)),
            ("EventHandlerStartTime", crate::system::now()),
            ("Propagate", Column::int(DataType::Bool, 1)),
            ("Cancel", Column::int(DataType::Bool, 0)),
        ];
        match (self.kind, self.variable) {
            (EventKind::Error | EventKind::Warning | EventKind::Information, _) => {
                values.extend([("ErrorCode", number(self.code())), ("ErrorDescription", text(&self.message))]);
            }
            (EventKind::Progress, _) => values.extend([
                ("PercentComplete", number(self.number.unwrap_or(100))),
                ("ProgressCountLow", number(1)),
                ("ProgressCountHigh", number(0)),
                ("ProgressDescription", text(if self.number.is_some() { &self.message } else { "Execute" })),
            ]),
            (EventKind::TaskFailed, _) => values.push(("ExecutionValue", text(&source.execution_text()))),
            (_, Some(variable)) => values.extend([
                ("VariableName", text(&variable.name)),
                ("VariableID", text(variable.id.as_deref().unwrap_or_default())),
                ("VariableDescription", text(&variable.description)),
                ("VariableValue", text(&self.message)),
            ]),
            _ => {}
        }
        let variable = |(name, value)| Variable {
            read_only: !["Propagate", "Cancel"].contains(&name),
            sensitive: name == "VariableValue" && self.variable.is_some_and(|changed| changed.sensitive),
            ..Variable::new(Variable::SYSTEM, name, Value::Scalar(value))
        };
        values.into_iter().map(variable).collect()
    }
}

impl Context {
    /// Shows a problem, and raises it as OnError or OnWarning.
    pub fn report(&self, problem: Diagnostic) {
        self.raise_problem(&self.show(problem));
    }

    /// Shows a problem, and returns it with its task named and its secrets hidden.
    pub fn show(&self, problem: Diagnostic) -> Diagnostic {
        let problem = self.locate(problem);
        let mut shown = problem.clone();
        if self.is_forgiven() {
            shown.severity = rowmill_diagnostic::Severity::Warning;
        }
        self.run.observer.event(Event::Problem(&shown));
        problem
    }

    /// Whether it is inside a try that will be repeated if it fails.
    pub fn is_forgiven(&self) -> bool {
        self.ancestry().any(|context| context.role == Role::Attempt { forgiven: true })
    }

    /// Raises a problem that has been shown.
    pub fn raise_problem(&self, problem: &Diagnostic) {
        self.raise(&Occurrence::of_problem(problem));
    }

    /// Raises the warnings that have been shown, and kept until their task's work was done.
    pub fn raise_warnings(&self) {
        let warnings = std::mem::take(&mut *self.warnings.lock());
        warnings.iter().for_each(|warning| self.raise_problem(warning));
    }

    /// Takes an event from here up to the outermost package. Assumed: it rises even once it has been handled.
    pub fn raise(&self, occurrence: &Occurrence) {
        if self.is_slice() {
            return;
        }
        self.log_occurrence(occurrence);
        if occurrence.kind == EventKind::Error {
            self.spoil_rehearsal();
        }
        let (mut handled, mut shielded) = (true, false);
        let mut latest_try = None;
        for context in self.ancestry() {
            if (!shielded || STOPPED_ERROR_COUNTS) && occurrence.kind == EventKind::Error {
                context.count_error();
            }
            if let Some(handler) =
                context.handlers.iter().find(|handler| handler.event == occurrence.kind && handled && !shielded)
            {
                // A handler is in the transaction that its owner's try has started.
                let owner = latest_try.map(|own: &Self| context.within(own.sessions.transaction.clone()));
                shielded = !self.handle(handler, occurrence, owner.as_ref().unwrap_or(context));
            }
            latest_try = Some(context).filter(|context| matches!(context.role, Role::Attempt { .. }));
            match context.role {
                // The errors of a try that will be repeated are its own.
                Role::Attempt { forgiven: true } if occurrence.kind == EventKind::Error => return,
                // Assumed: no handler outside runs for a handler's own events, which would call it again without end.
                Role::Handler => handled = false,
                // Propagate does not stop an event on its way from a child package to its parent.
                Role::Package => shielded = false,
                _ => {}
            }
        }
    }

    /// Runs one of `owner`'s handlers for an event from here, and returns whether the event should rise further.
    /// As in SSIS, Propagate does not stop the events of validation.
    pub fn handle(&self, handler: &EventHandler, occurrence: &Occurrence, owner: &Context) -> bool {
        let _waiting = self.effort.delegate();
        let context = owner.enter_handler(handler, occurrence.variables(self));
        if handler.body.disabled
            || !context.takes_event()
            || super::execute(&handler.body, &context) == Outcome::Cancelled
        {
            return true;
        }
        let holds =
            |name| context.read(Some(Variable::SYSTEM), name).is_ok_and(|value| value.slice::<i64>() != Some(&[0]));
        if holds("Cancel") {
            self.run.options.engine.cancellation.request();
        }
        holds("Propagate") || matches!(occurrence.kind, EventKind::PreValidate | EventKind::PostValidate)
    }
}
