//! Works out, from the destinations back, which columns are read on each path.

use rowmill_types::ColumnId;

use crate::bind::Bound;

/// Tells each node and stage which columns are wanted: those read downstream if `prune` is set, and else all.
pub fn mark_wanted(bound: &mut [Bound], prune: bool) {
    for at in (0..bound.len()).rev() {
        let (upstream, [this, ..]) = bound.split_at_mut(at) else { return };
        for (output, schema) in this.node.outputs.iter_mut().zip(&this.schemas) {
            output.wanted.extend(schema.ids().filter(|_| !prune));
            tidy(&mut output.wanted);
        }
        let mut needed: Vec<ColumnId> = this.node.outputs.iter().flat_map(|output| &output.wanted).copied().collect();
        tidy(&mut needed);
        needed.extend(this.stage.reads(&needed));
        tidy(&mut needed);
        for edge in &this.node.inputs {
            let Bound { node, schemas, .. } = &mut upstream[edge.node];
            node.outputs[edge.output]
                .wanted
                .extend(schemas[edge.output].ids().filter(|id| needed.binary_search(id).is_ok()));
        }
    }
}

fn tidy(ids: &mut Vec<ColumnId>) {
    ids.sort_unstable();
    ids.dedup();
}
