//! The loops `for` and `for_each`.

use rowmill_model::{
    Container, Enumerator, ExecutableKind, FileNaming, Files, ForLoop, Foreach, Formula, Nodes, SchemaKind,
    SchemaRowset, TextSource, Value, Variable,
};
use rowmill_types::{Column, DataType};

use crate::tasks::{self, Task};
use crate::variables;
use crate::yaml::{Fields, Node};

type Read = for<'a> fn(Node<'a>, &mut Fields<'a>, &mut Task<'_, 'a>) -> Enumerator;

const ENUMERATORS: &[(&str, Read)] =
    &[("files", files), ("items", items), ("rows", rows), ("xml", nodes), ("catalog", catalog)];

const NAMINGS: [(&str, FileNaming); 3] =
    [("path", FileNaming::Path), ("name", FileNaming::Name), ("stem", FileNaming::Stem)];

pub fn for_loop<'a>(node: Node<'a>, mut task: Task<'_, 'a>) -> ExecutableKind {
    let mut fields = node.fields_or("`for`", "while");
    let settings = ForLoop {
        init: fields.read("init", Node::formula),
        condition: fields.require("while").and_then(Node::formula).unwrap_or_else(|| Formula::new("false", None)),
        step: fields.read("step", Node::formula),
    };
    ExecutableKind::ForLoop(settings, children(&mut task))
}

pub fn for_each<'a>(node: Node<'a>, mut task: Task<'_, 'a>) -> ExecutableKind {
    let mut fields = node.fields("`for_each`");
    let enumerator = match fields.kind("loop", &["as", "parallel"], ENUMERATORS) {
        Some(((_, read), source)) => read(source, &mut fields, &mut task),
        None => Enumerator::Items(Vec::new()),
    };
    let mut mappings = Vec::new();
    for (index, (name, declared)) in fields.get("as").into_iter().flat_map(Node::entries).enumerate() {
        let natural = match &enumerator {
            Enumerator::Items(items) => items.first().and_then(|item| item.get(index)).map(Column::data_type),
            _ => None,
        };
        let declared = if declared.is_empty() { None } else { declared.data_type() };
        let value = Value::Scalar(Column::zeros(declared.or(natural).unwrap_or(DataType::STRING), 1));
        task.variables.push(Variable { place: name.place.clone(), ..Variable::new(Variable::USER, &name.text, value) });
        mappings.push((name, index));
    }
    let parallel = fields.read("parallel", Node::count).unwrap_or(1);
    ExecutableKind::Foreach(Foreach { enumerator, mappings, parallel }, children(&mut task))
}

fn children(task: &mut Task) -> Container {
    task.fields.require("tasks").map(|list| tasks::container(list, task.connections)).unwrap_or_default()
}

fn files(_: Node, fields: &mut Fields, Task { computed, .. }: &mut Task) -> Enumerator {
    Enumerator::Files(Files {
        folder: None,
        mask: fields.property(("files", "FileSpec"), computed, Node::text).unwrap_or_default(),
        windows_mask: false,
        recurse: fields.property(("recurse", "Recurse"), computed, Node::boolean).unwrap_or(false),
        naming: fields.choice("give", &NAMINGS).unwrap_or(FileNaming::Path),
    })
}

fn items(list: Node, _: &mut Fields, _: &mut Task) -> Enumerator {
    let columns = variables::table(list);
    let rows = 0..columns.first().map_or(0, |(_, column)| column.len() as u32);
    Enumerator::Items(rows.map(|row| columns.iter().map(|(_, column)| column.take(&[row])).collect()).collect())
}

fn rows(variable: Node, _: &mut Fields, _: &mut Task) -> Enumerator {
    Enumerator::Rows(variables::reference(Some(variable)))
}

fn nodes(_: Node, fields: &mut Fields, Task { computed, .. }: &mut Task) -> Enumerator {
    let file = fields.property(("xml", "DocumentSource"), computed, Node::text);
    let inner = fields.get("values").into_iter().flat_map(Node::items).filter_map(Node::text);
    Enumerator::Nodes(Nodes {
        document: TextSource::File(file.unwrap_or_default()),
        inner: inner.map(TextSource::Direct).collect(),
        path: TextSource::Direct(fields.require("select").and_then(Node::text).unwrap_or_default()),
        one_value_each: true,
    })
}

fn catalog(kind: Node, fields: &mut Fields, task: &mut Task) -> Enumerator {
    const KINDS: [(&str, SchemaKind); 3] =
        [("tables", SchemaKind::Tables), ("views", SchemaKind::Views), ("columns", SchemaKind::Columns)];
    let kind = kind.choice(&KINDS).unwrap_or(SchemaKind::Tables);
    let keys = ["database", "schema", "table", if kind == SchemaKind::Columns { "column" } else { "type" }];
    let restrictions = keys.into_iter().take(kind.restrictions()).map(|key| fields.read(key, Node::template)).collect();
    Enumerator::Schema(SchemaRowset { connection: task.connections.database_of(fields), kind, restrictions })
}
