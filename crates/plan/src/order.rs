//! Orders the components of a flow so that each comes after those that feed it.

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_model::DataFlow;

/// The components' positions: the sources first, and then each branch to its end before the next.
pub fn upstream_first(flow: &DataFlow) -> Result<Vec<usize>> {
    let mut unfed = vec![0; flow.components.len()];
    let mut fed_by = vec![Vec::new(); flow.components.len()];
    for path in &flow.paths {
        unfed[path.to] += 1;
        fed_by[path.from].push((path.port, path.to));
    }
    fed_by.iter_mut().for_each(|readers| readers.sort());
    let mut order: Vec<usize> = (0..unfed.len()).filter(|&component| unfed[component] == 0).collect();
    let mut stack: Vec<usize> = order.iter().flat_map(|&source| &fed_by[source]).map(|&(_, to)| to).rev().collect();
    while let Some(component) = stack.pop() {
        unfed[component] -= 1;
        if unfed[component] == 0 {
            order.push(component);
            stack.extend(fed_by[component].iter().rev().map(|&(_, to)| to));
        }
    }
    match unfed.iter().position(|&inputs| inputs > 0).map(|stuck| &flow.components[stuck]) {
        None => Ok(order),
        Some(stuck) => Err(Diagnostic::error("cycle", format!("the paths that lead to `{}` form a cycle", stuck.name))
            .at(stuck.place.clone())),
    }
}
