//! The Expression Task.

use crate::{Formula, Properties, PropertyError, PropertyValue};

/// Expression Task: evaluates expressions in order.
#[derive(Debug, Clone)]
pub struct ExpressionTask {
    /// Each expression, and the variable that it sets. Without one, the expression may itself be `@name = value`.
    pub steps: Vec<(Option<crate::Name>, Formula)>,
}

impl Properties for ExpressionTask {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        let known = name.eq_ignore_ascii_case("Expression");
        known.then(|| self.steps = vec![(None, Formula::new(value.0, None))]).ok_or(PropertyError::Unknown)
    }
}
