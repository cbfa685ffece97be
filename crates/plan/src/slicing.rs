//! Divides a flow into slices, each of which is the whole flow on a share of its source's rows.

use rowmill_db::Databases;
use rowmill_diagnostic::Result;
use rowmill_flow::Kind;
use rowmill_host::{Host, Share, undivided};
use rowmill_model::paths::is_same_file;
use rowmill_model::{Component, ComponentKind, DataFlow};

use crate::bind::Bound;
use crate::{Plan, registry};

/// How each source and destination is divided, or why the flow cannot be.
pub fn ways(flow: &DataFlow, bound: &mut [Bound], databases: &Databases) -> Result<Vec<String>, String> {
    let sources = bound.iter().filter(|own| own.node.kind == Kind::Source).count();
    if sources != 1 {
        return Err(format!("it has {sources} sources"));
    }
    let reads_cache =
        |own: &&Component| matches!(&own.kind, ComponentKind::Lookup(lookup) if lookup.database.is_none());
    if let Some(lookup) = flow.components.iter().find(reads_cache) {
        return Err(format!("`{}` reads a cache, which is in the memory of one worker", lookup.name));
    }
    let mut ways = Vec::new();
    for Bound { node, stage, .. } in bound {
        let name = &node.name;
        let is_single =
            || flow.components.iter().any(|own| own.name == *name && registry::takes_rows_singly(&own.kind, node.kind));
        match stage.divisible().map(|own| own.way()) {
            Some(way) => ways.push(format!("`{name}` {}", way.map_err(|why| format!("`{name}` {why}"))?)),
            None if is_single() => {}
            None if node.kind == Kind::Source => return Err(format!("`{name}` reads neither flat files nor a table")),
            None if node.kind == Kind::Destination => return Err(format!("`{name}` cannot write in parts")),
            None => return Err(format!("`{name}` must see all the rows, or see them in order")),
        }
    }
    databases.reader_of_changes(false).ok().flatten().map_or(Ok(ways), |reader| Err(reads_changes(&reader)))
}

fn reads_changes(component: &str) -> String {
    format!("`{component}` may read a table that the flow loads")
}

impl Plan {
    /// Up to `count` slices, each as a share for every component that is divided.
    pub fn divide(&mut self, mut count: usize, host: &dyn Host, databases: &Databases) -> Result<Vec<Vec<Share>>> {
        self.shape.slicing.clone().map_err(undivided)?;
        let mut divided = Vec::new();
        // The source comes first, and decides how many there are.
        for own in self.stages.iter_mut().filter_map(|(stage, ..)| stage.divisible()) {
            let shares = own.divide(count, host)?;
            count = shares.len();
            divided.push(shares);
        }
        databases.reader_of_changes(true)?.map_or(Ok(()), |reader| Err(undivided(reads_changes(&reader))))?;
        let all = || divided.iter().flatten();
        let read = all().flat_map(|share| if let Share::Files(extents) = share { &extents[..] } else { &[] });
        let written =
            Vec::from_iter(all().filter_map(|share| if let Share::Part(path) = share { Some(path) } else { None }));
        for extent in read.filter(|extent| extent.path.contains(".part-")) {
            if written.iter().any(|path| is_same_file(path.as_ref(), extent.path.as_ref())) {
                return Err(undivided(format!(
                    "one slice would replace {}, which another may be reading",
                    extent.path
                )));
            }
        }
        Ok((0..count).map(|at| divided.iter().map(|shares| shares[at].clone()).collect()).collect())
    }

    /// Keeps it to one of those slices.
    pub fn take(&mut self, shares: &[Share]) -> Result<()> {
        self.shape.slicing.clone().map_err(undivided)?;
        let divisible = Vec::from_iter(self.stages.iter_mut().filter_map(|(stage, ..)| stage.divisible()));
        if divisible.len() != shares.len() {
            return Err(undivided("the flow has other destinations here than where it was divided"));
        }
        divisible.into_iter().zip(shares).for_each(|(own, share)| own.take(share.clone()));
        Ok(())
    }

    /// Removes what the work of `count` slices has replaced.
    pub fn tidy(&mut self, count: usize, host: &dyn Host) -> Result<()> {
        self.stages.iter_mut().filter_map(|(stage, ..)| stage.divisible()).try_for_each(|own| own.tidy(count, host))
    }
}
