//! Reads precedence constraints.

use foldhash::HashMap;
use rowmill_model::{Condition, Constraint, Outcome};

use crate::obstacle::Read;
use crate::xml::Element;

const OUTCOMES: [(&str, Outcome); 4] = [
    ("Success", Outcome::Success),
    ("Failure", Outcome::Failure),
    ("Completion", Outcome::Completion),
    ("Canceled", Outcome::Cancelled),
];

/// Each constraint among the children of `container`, with its element.
pub fn all(container: Element<'_>) -> impl Iterator<Item = (Element<'_>, Read<Constraint>)> {
    let keys = super::children(container).map(|child| child.attribute("refId").unwrap_or(child.name()));
    let positions: HashMap<&str, usize> = keys.zip(0..).collect();
    container.list("PrecedenceConstraints", "PrecedenceConstraint").map(move |saved| (saved, read(saved, &positions)))
}

fn read(element: Element, positions: &HashMap<&str, usize>) -> Read<Constraint> {
    let end = |side: &str| {
        let key = element.required(side)?;
        positions.get(key).copied().ok_or_else(|| element.flaw(format!("`{key}` is not in its container")))
    };
    let outcome = element.parsed("Value", |value| value.choice(&OUTCOMES))?.unwrap_or(Outcome::Success);
    let formula = || element.required("Expression").map(|text| element.formula(text));
    let condition = match element.number::<u32>("EvalOp")?.unwrap_or(2) {
        1 => Condition::Expression(formula()?),
        2 => Condition::Outcome(outcome),
        3 => Condition::Both(outcome, formula()?),
        4 => Condition::Either(outcome, formula()?),
        other => return Err(element.flaw(format!("EvalOp must be from 1 to 4, not {other}"))),
    };
    Ok(Constraint { from: end("From")?, to: end("To")?, condition, all: element.flag("LogicalAnd")? })
}
