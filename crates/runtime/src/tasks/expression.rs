//! Expression Task, and the assignments that it shares with the For Loop.

use rowmill_diagnostic::Result;
use rowmill_expr::Assignment;
use rowmill_host::Host;
use rowmill_model::tasks::ExpressionTask;
use rowmill_model::{Formula, Name, Outcome};
use rowmill_types::Column;

use super::Behaviour;
use crate::context::Context;

impl Behaviour for ExpressionTask {
    fn validate(&self, context: &Context) -> Result<()> {
        self.steps.iter().try_for_each(|(variable, formula)| perform(variable.as_ref(), formula, context, false))
    }

    fn run(&self, context: &Context) -> Result<Outcome> {
        self.steps.iter().try_for_each(|(variable, formula)| perform(variable.as_ref(), formula, context, true))?;
        Ok(Outcome::Success)
    }

    fn acts_outside(&self) -> bool {
        false
    }
}

/// Evaluates an expression into `variable`, or into the variable that it assigns to itself, if any.
/// Unless `store` is set, it is only checked.
pub fn perform(variable: Option<&Name>, formula: &Formula, context: &Context, store: bool) -> Result<()> {
    let (target, value) = match (variable, Assignment::split(&formula.text)) {
        (None, Some(Assignment { namespace, name, value })) => {
            let target = namespace.map_or_else(|| name.clone(), |namespace| format!("{namespace}::{name}"));
            (Some(target), Formula { text: formula.text[value].to_owned(), ..formula.clone() })
        }
        _ => (variable.map(|variable| variable.text.clone()), formula.clone()),
    };
    let value = if store {
        context.scope.evaluate(&value)?
    } else {
        Column::null(context.scope.compile(&value)?.data_type(), 1)
    };
    let place = variable.and_then(|variable| variable.place.clone()).or(formula.place.clone());
    target.iter().try_for_each(|target| context.assign(target, &value, store)).map_err(|error| error.at(place))
}
