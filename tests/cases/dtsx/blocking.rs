//! Expands the shorthand for Sort, Aggregate, Merge and Merge Join. Capitalised attributes are their properties.
//!
//! | Element | Attributes |
//! |---|---|
//! | `sort` | `from`; `keys`; `columns` to pass on, by default all |
//! | `aggregate` | `from`; `columns`, or children `<output name columns>` |
//! | `merge` | `from`, as in `North, South`. The columns are the first input's, and are matched by name |
//! | `mergeJoin` | `from`; `columns`, as in `left.id, other=right.id` |
//!
//! A key is a column, then `desc` and its comparison flags if it has them: `city, amount desc, name 1`.
//! A column of an aggregate is `NAME TYPE OPERATION [COLUMN [FLAGS]]`, as in `total i8 sum amount`.

use crate::xml::Xml;

/// In the order of their numbers.
const OPERATIONS: [&str; 8] = ["group", "count", "countAll", "countDistinct", "sum", "average", "minimum", "maximum"];

/// Whether `tag` is one of these.
pub fn has(tag: &str) -> bool {
    ["sort", "aggregate", "merge", "mergeJoin"].contains(&tag)
}

/// The component for `part` of the flow `flow_id`. `upstream` gives the names of the columns on an output.
pub fn expand(mut part: Xml, flow_id: &str, upstream: impl Fn(Option<&str>) -> Vec<String>) -> Xml {
    let from = part.take("from");
    let from: Vec<Option<&str>> = from.as_ref().map_or(vec![None], |from| from.split(", ").map(Some).collect());
    let input = |from: &Option<&str>| Xml::new("input").or_all(from.map(|from| ("from".to_owned(), from.to_owned())));
    let inputs = from.iter().map(input).zip(from.iter().map(|&from| upstream(from))).collect();
    let (class, ports) = match part.tag.as_str() {
        "sort" => ("Sort", sort(&mut part, inputs)),
        "aggregate" => ("Aggregate", aggregate(&mut part, inputs)),
        "merge" => ("Merge", merge(inputs)),
        _ => ("MergeJoin", merge_join(&mut part, inputs, flow_id)),
    };
    Xml::new("component").or("class", class).or_all(part.attributes).with(ports)
}

/// The signed position of `column` among `keys`, and its flags. Both are 0 unless it is a key.
fn rank(keys: &str, column: &str) -> (i32, u32) {
    let keys = keys.split(", ").map(|key| key.split(' ').collect::<Vec<_>>());
    keys.zip(1..).find(|(words, _)| words[0] == column).map_or((0, 0), |(words, position)| {
        let flags = words.last().and_then(|flags| flags.parse().ok()).unwrap_or(0);
        (if words.contains(&"desc") { -position } else { position }, flags)
    })
}

/// Makes an output claim the order of `keys`.
pub fn sorted(mut output: Xml, keys: &str) -> Xml {
    for column in output.children.iter_mut().filter(|child| child.tag == "outputColumn") {
        let (position, flags) = rank(keys, &column.name());
        *column = std::mem::take(column).or("sortKeyPosition", position).or("comparisonFlags", flags);
    }
    output.or("isSorted", true)
}

/// Each input, with the names of its columns.
type Inputs = Vec<(Xml, Vec<String>)>;

fn named(tag: &str, name: &str) -> Xml {
    Xml::new(tag).or("name", name)
}

fn output(columns: impl Iterator<Item = Xml>) -> Xml {
    Xml::new("output").or("asynchronous", true).with(columns)
}

fn sort(part: &mut Xml, mut inputs: Inputs) -> Vec<Xml> {
    let ((input, upstream), keys) = (inputs.remove(0), part.take("keys").expect("a sort has keys"));
    let taken = upstream.iter().map(|name| {
        let (position, flags) = rank(&keys, name);
        named("inputColumn", name).or("NewSortKeyPosition", position).or("NewComparisonFlags", flags)
    });
    let passed = part.take("columns").unwrap_or_else(|| upstream.join(", "));
    let passed = passed.split(", ").map(|name| named("outputColumn", name).or("SortColumnId", format!("#{{{name}}}")));
    vec![input.with(taken), sorted(output(passed), &keys)]
}

fn aggregate(part: &mut Xml, mut inputs: Inputs) -> Vec<Xml> {
    let column = |column: &str| {
        let words: Vec<&str> = column.split(' ').collect();
        let operation = OPERATIONS.iter().position(|known| *known == words[2]).expect("the operation is known");
        named("outputColumn", words[0])
            .or("type", words[1])
            .or("AggregationType", operation)
            .or("AggregationColumnId", format!("#{{{}}}", words.get(3).unwrap_or(&"Package\\0:invalid")))
            .or("AggregationComparisonFlags", words.get(4).unwrap_or(&"0"))
            .or("IsBig", 1)
    };
    let only = part.take("columns").map(|columns| Xml::new("output").or("columns", columns));
    let outputs = only.into_iter().chain(part.take_children("output")).map(|mut listed| {
        let columns = listed.take("columns").expect("an output has columns");
        output(columns.split(", ").map(column)).or_all(listed.attributes)
    });
    [inputs.remove(0).0].into_iter().chain(outputs).collect()
}

fn merge(inputs: Inputs) -> Vec<Xml> {
    let made = inputs[0].1.clone();
    let mapped = |name: &String| named("inputColumn", name).or("OutputColumnLineageID", format!("#{{{name}}}"));
    let inputs = inputs.into_iter();
    let inputs = inputs.map(|(input, names)| input.with(names.iter().filter(|name| made.contains(name)).map(mapped)));
    inputs.chain([output(made.iter().map(|name| named("outputColumn", name)))]).collect()
}

fn merge_join(part: &mut Xml, inputs: Inputs, flow_id: &str) -> Vec<Xml> {
    let columns = part.take("columns").expect("a join has columns");
    let passed = columns.split(", ").map(|column| {
        let (name, source) = column.split_once('=').map_or((None, column), |(name, source)| (Some(name), source));
        let (side, source) = source.split_once('.').expect("a column has a side");
        let input = format!("{flow_id}\\{}.Inputs[Input {}]", part.name(), if side == "left" { 1 } else { 2 });
        named("outputColumn", name.unwrap_or(source)).or("InputColumnID", format!("#{{{input}.Columns[{source}]}}"))
    });
    let inputs =
        inputs.into_iter().map(|(input, names)| input.with(names.iter().map(|name| named("inputColumn", name))));
    inputs.chain([output(passed)]).collect()
}
