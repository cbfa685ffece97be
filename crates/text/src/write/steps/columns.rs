//! Gives the columns of a .dtsx the names that steps know them by.
//!
//! A .dtsx goes by lineage id, and may have two columns of one name on a path. In the text format the newer takes the
//! place of the older. That is left so unless the older is still read, and then one of them gets a number after its name.

use std::collections::{BTreeMap, BTreeSet};

use rowmill_diagnostic::Diagnostic;
use rowmill_expr::{Mention, mention, mentions};
use rowmill_model::{ColumnRef, ComponentKind, ErrorField, Lineage, NewColumn, Port};
use rowmill_types::{ColumnId, DataType, Field, Schema};

use super::graph::{Graph, Source};
use super::usage::Usage;
use crate::names::Names;
use crate::write::{Computed, Writer};

type Ids = BTreeSet<ColumnId>;

/// The columns of a flow that have lineage ids. A flow that was written as text has none.
#[derive(Default)]
pub struct Columns {
    /// Whether these are all of the flow's columns.
    pub are_all_known: bool,
    all: BTreeMap<ColumnId, Column>,
    /// The columns of each output, the oldest first.
    outputs: BTreeMap<Source, Vec<ColumnId>>,
    /// Those whose ids an error output shows to a step that reads them.
    blamed: Ids,
}

struct Column {
    /// As the package has it. Its type is [`DataType::Null`] if none is declared.
    saved: Field,
    name: String,
    /// The step that makes it.
    step: usize,
}

impl Columns {
    /// Names the columns of a flow with these `computed` properties.
    pub fn resolve(graph: &Graph, computed: &Computed, writer: &mut Writer) -> Self {
        let mut columns = Self::default();
        if graph.nodes.iter().all(|node| node.component.lineage.is_by_name()) {
            return columns;
        }
        let usages = Vec::from_iter(graph.nodes.iter().map(|node| Usage::of(node.component)));
        columns.trace(graph, &usages);
        let (mut reads, mut fixed, mut in_recordsets) = (Vec::new(), Ids::new(), Ids::new());
        for (at, (node, usage)) in graph.nodes.iter().zip(&usages).enumerate() {
            // An expression that is computed may name any column, and a computed property names its own.
            let names_any = computed.reaches_into(&node.component.name);
            let own = columns.read_by(&node.inputs, usage, names_any);
            if matches!(node.component.kind, ComponentKind::RecordsetDestination(_)) {
                in_recordsets.extend(own.iter().flatten());
            } else if usage.exports_names || names_any {
                fixed.extend(own.iter().flatten());
            }
            if names_any {
                fixed.extend(columns.made_by(at).map(|(id, _)| id));
            }
            reads.push(own);
        }
        columns.blame(graph, &usages, &reads);
        let live = live(graph, &usages, &reads);
        for (first, second) in columns.rename(graph, &usages, &live, [&fixed, &in_recordsets]) {
            let [first, second] = [first, second].map(|id| &columns.all[&id]);
            let what = format!("two columns called `{}` on one path, where neither can be renamed", first.name);
            writer.cannot_say(what, &graph.nodes[second.step].component.place);
        }
        for column in in_recordsets.iter().filter_map(|id| columns.all.get(id)).filter(|own| own.name != own.saved.name)
        {
            let message = format!(
                "a recordset's column `{}` is now `{}`, to tell it from another",
                column.saved.name, column.name
            );
            let warning =
                Diagnostic::warning("renamed-column", message).at(graph.nodes[column.step].component.place.clone());
            writer.problems.push(warning.help("a loop goes by position; change any script that reads it by name"));
        }
        columns
    }

    /// Finds the columns of every output.
    fn trace(&mut self, graph: &Graph, usages: &[Usage]) {
        self.are_all_known = true;
        for (step, (node, usage)) in graph.nodes.iter().zip(usages).enumerate() {
            self.are_all_known &= matches!(node.component.lineage, Lineage::Saved(_))
                && !matches!(node.component.kind, ComponentKind::Unsupported(_));
            for (&port, output) in &usage.outputs {
                let input = node.inputs.first().filter(|_| output.is_synchronous);
                let mut ids = input.map(|&source| self.on(source).to_vec()).unwrap_or_default();
                for &(column, like) in &output.made {
                    self.are_all_known &= column.id.is_some();
                    let Some(id) = column.id else { continue };
                    let data_type = like.map_or(column.data_type, |like| self.data_type(like));
                    let (name, component) = (column.name.clone(), node.component.name.clone());
                    let saved =
                        Field { id, name: name.clone(), data_type: data_type.unwrap_or(DataType::Null), component };
                    self.all.insert(id, Column { saved, name, step });
                    ids.push(id);
                }
                self.outputs.insert((step, port), ids);
            }
        }
    }

    /// The columns that a step reads from each of its inputs.
    fn read_by(&self, inputs: &[Source], usage: &Usage, reads_all: bool) -> Vec<Ids> {
        let of_input = |(at, &source): (usize, &Source)| {
            if reads_all || usage.reads_order {
                return self.on(source).iter().copied().collect();
            }
            let listed = usage.reads.iter().filter(|read| read.0 == at).filter_map(|read| id(read.1));
            listed.chain(self.mentioned(source, usage)).collect()
        };
        inputs.iter().enumerate().map(of_input).collect()
    }

    fn mentioned(&self, input: Source, usage: &Usage) -> Ids {
        let mentions = usage.formulas.iter().filter_map(|formula| mentions(&formula.text)).flatten();
        mentions.filter_map(|(mention, _)| self.find(input, mention)).collect()
    }

    /// Finds the columns whose ids can reach an ErrorColumn that is read.
    fn blame(&mut self, graph: &Graph, usages: &[Usage], reads: &[Vec<Ids>]) {
        let read: Ids = reads.iter().flatten().flatten().copied().collect();
        let is_shown = |(field, column): &(ErrorField, NewColumn)| {
            *field == ErrorField::Column && column.id.is_some_and(|id| read.contains(&id))
        };
        for (node, usage) in graph.nodes.iter().zip(usages) {
            let made = |port| usage.outputs.get(&port).into_iter().flat_map(|own| &own.made).filter_map(|own| own.0.id);
            if let ComponentKind::XmlSource(source) = &node.component.kind {
                let tables = source.tables.iter().enumerate().filter(|own| own.1.error_columns.iter().any(is_shown));
                self.blamed.extend(tables.flat_map(|(at, _)| made(Port::Output(at))));
            } else if node.component.error_columns.iter().any(is_shown) {
                let inputs = usage.reads.iter().map(|read| read.1).filter(|_| usage.blames_input);
                self.blamed
                    .extend(made(Port::Output(0)).chain(inputs.chain(usage.sets.iter().copied()).filter_map(id)));
            }
        }
    }

    /// Renames what must be renamed, and the `spared` last. Gives the pairs of namesakes whose names are both `fixed`.
    fn rename(
        &mut self,
        graph: &Graph,
        usages: &[Usage],
        live: &BTreeMap<Source, Ids>,
        [fixed, spared]: [&Ids; 2],
    ) -> Vec<(ColumnId, ColumnId)> {
        let (mut names, mut stuck) = (Names::default(), Vec::new());
        self.all.values().for_each(|column| _ = names.claim(&column.name));
        let in_formulas =
            graph.nodes.iter().zip(usages).filter_map(|(node, usage)| Some((*node.inputs.first()?, usage)));
        let in_formulas: Ids = in_formulas.flat_map(|(input, usage)| self.mentioned(input, usage)).collect();
        for (id, column) in self.all.iter_mut().filter(|(id, _)| !fixed.contains(id)) {
            if column.name.is_empty() {
                column.name = names.fresh("column");
            } else if in_formulas.contains(id) && mention(&column.name).is_none() {
                column.name = names.fresh(&column.name.replace('[', "(").replace(']', ")"));
            }
        }
        let mut namesakes = BTreeMap::<String, Ids>::new();
        self.all.iter().for_each(|(id, own)| _ = namesakes.entry(own.name.to_lowercase()).or_default().insert(*id));
        // Only these can be rivals, since a fresh name is like no other.
        let contested: Ids = namesakes.into_values().filter(|ids| ids.len() > 1).flatten().collect();
        for (&source, ids) in &self.outputs {
            let step = source.0;
            let sets: Ids = usages[step].sets.iter().copied().filter_map(id).collect();
            let is_needed =
                |id: &ColumnId| sets.contains(id) || live.get(&source).is_some_and(|live| live.contains(id));
            // An id is given by name, so it must be told from that of a namesake on another output too.
            let numbered =
                Vec::from_iter(self.blamed.iter().filter(|id| self.all.get(id).is_some_and(|own| own.step == step)));
            let mut rivals = BTreeMap::new();
            for id in ids.iter().filter(|id| contested.contains(id)) {
                let (key, is_new) = (self.all[id].name.to_lowercase(), self.all[id].step == step);
                let twin = || {
                    let earlier = numbered.iter().take_while(|other| **other < id).filter(|_| self.blamed.contains(id));
                    earlier.map(|other| **other).find(|other| self.all[other].name == self.all[id].name)
                };
                let Some(rival) = rivals.get(&key).copied().or_else(twin).filter(|_| is_new) else {
                    if is_new || is_needed(id) {
                        rivals.insert(key, *id);
                    }
                    continue;
                };
                match [*id, rival].into_iter().filter(|id| !fixed.contains(id)).min_by_key(|id| spared.contains(id)) {
                    Some(loser) => {
                        self.all.entry(loser).and_modify(|column| column.name = names.fresh(&column.name));
                        rivals.insert(key, if loser == rival { *id } else { rival });
                    }
                    None => stuck.push((rival, *id)),
                }
            }
        }
        stuck
    }

    fn on(&self, source: Source) -> &[ColumnId] {
        self.outputs.get(&source).map_or(&[], Vec::as_slice)
    }

    fn made_by(&self, step: usize) -> impl Iterator<Item = (ColumnId, &Column)> {
        self.all.iter().filter(move |(_, column)| column.step == step).map(|(id, column)| (*id, column))
    }

    /// The column that an expression over an output means.
    pub fn find(&self, source: Source, mention: Mention) -> Option<ColumnId> {
        match mention {
            Mention::Id(id) => self.on(source).contains(&id).then_some(id),
            Mention::Name(component, name) => {
                let schema: Schema = self.on(source).iter().map(|id| self.all[id].saved.clone()).collect();
                schema.by_name(component, name).ok().map(|field| field.id)
            }
        }
    }

    /// The name that steps know a column by.
    pub fn name(&self, id: ColumnId) -> Option<&str> {
        self.all.get(&id).map(|column| column.name.as_str())
    }

    /// The type of a column, if it is known.
    pub fn data_type(&self, column: &ColumnRef) -> Option<DataType> {
        Some(self.all.get(&id(column)?)?.saved.data_type).filter(|&own| own != DataType::Null)
    }

    /// The columns that steps can name on an output, by their names in lower case.
    pub fn visible(&self, source: Source) -> BTreeMap<String, ColumnId> {
        self.on(source).iter().map(|id| (self.all[id].name.to_lowercase(), *id)).collect()
    }

    /// Whether a column keeps its id.
    pub fn is_numbered(&self, column: &NewColumn) -> bool {
        column.id.is_some_and(|id| self.blamed.contains(&id))
    }

    /// The columns of a step that keep their ids.
    pub fn numbered(&self, step: usize) -> Vec<(String, ColumnId)> {
        self.made_by(step).filter(|(id, _)| self.blamed.contains(id)).map(|(id, own)| (own.name.clone(), id)).collect()
    }
}

/// The columns of each output that are read downstream of it.
fn live(graph: &Graph, usages: &[Usage], reads: &[Vec<Ids>]) -> BTreeMap<Source, Ids> {
    let mut live = BTreeMap::<Source, Ids>::new();
    for (step, node) in graph.nodes.iter().enumerate().rev() {
        for (input, &source) in node.inputs.iter().enumerate() {
            let passing = usages[step].outputs.iter().filter(|(_, output)| input == 0 && output.is_synchronous);
            let passed: Ids = passing.filter_map(|(&port, _)| live.get(&(step, port))).flatten().copied().collect();
            live.entry(source).or_default().extend(passed.iter().chain(&reads[step][input]));
        }
    }
    live
}

/// The lineage id in a reference, if it has one.
pub fn id(column: &ColumnRef) -> Option<ColumnId> {
    if let ColumnRef::Id(id) = column { Some(*id) } else { None }
}
