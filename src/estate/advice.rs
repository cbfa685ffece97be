//! Gathers what the rules of advice need of a package that has been checked, and its diagrams too.

use rowmill_advice::{Advice, Subject};
use rowmill_diagnostic::Topic;
use rowmill_model::Package;
use rowmill_runtime::{FlowPlan, Options, PackagePlan};

use super::Survey;

/// A target that names no host, so that a flow can be planned and nothing is reached.
const STAND_IN: &str = "postgresql:";

/// The plans of the flows that a check could not plan, since one of their databases needs a target. A .dtsx records
/// all that a plan needs.
pub fn further_flows(settled: &Package, checked: &PackagePlan, options: &Options) -> Vec<FlowPlan> {
    let lacking = checked.problems.iter().filter_map(|problem| match &problem.subject {
        Some((Topic::SecretConnection, name)) => Some((name.clone(), STAND_IN.to_owned())),
        _ => None,
    });
    let lacking = Vec::from_iter(lacking.filter(|_| !crate::is_text_format(&settled.file)));
    if lacking.is_empty() {
        return Vec::new();
    }
    let connections = [options.connections.clone(), lacking].concat();
    crate::explain(settled.clone(), Options { connections, loader: None, compiler: None, ..options.clone() }).flows
}

/// The advice on a package, given as it was loaded and as its environment has left it.
pub fn on(saved: &Package, settled: &Package, flows: &[FlowPlan], survey: &Survey) -> Vec<Advice> {
    let plans = flows.iter().filter_map(|flow| Some((&flow.task[..], flow.explanation.as_ref().ok()?))).collect();
    let was_unlocked = survey.loader.password.is_some();
    Subject::new(saved, &settled.root, plans, was_unlocked).advice(&survey.rules_off)
}

impl Survey {
    /// The advice on one package that has been loaded, settled and checked already.
    pub fn advise(&self, saved: &Package, settled: &Package, checked: &PackagePlan) -> Vec<Advice> {
        on(saved, settled, &[checked.flows.clone(), further_flows(settled, checked, &self.options)].concat(), self)
    }
}
