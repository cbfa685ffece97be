//! Spells a type such as `numeric(9,2)` as the attributes of a column.

const CODES: [(&str, u32); 16] = [
    ("i2", 2),
    ("i4", 3),
    ("r4", 4),
    ("r8", 5),
    ("cy", 6),
    ("date", 7),
    ("bool", 11),
    ("ui1", 17),
    ("i8", 20),
    ("guid", 72),
    ("bytes", 128),
    ("str", 129),
    ("wstr", 130),
    ("numeric", 131),
    ("dbDate", 133),
    ("dbTimeStamp", 135),
];

/// The names and types in a list of columns.
pub fn columns(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split(", ").map(|column| column.rsplit_once(' ').expect("a column is a name and a type"))
}

/// A data flow saves a type by its name.
pub fn in_flow(data_type: &str) -> Vec<(String, String)> {
    let (kind, mut attributes) = sizes(data_type, ["length", "precision", "scale", "codePage"]);
    attributes.push(("dataType".to_owned(), kind.to_owned()));
    attributes
}

/// A connection saves it by its code, and has `names` of its own for length, precision, scale and code page.
pub fn in_connection(data_type: &str, names: [&str; 4]) -> Vec<(String, String)> {
    let (kind, mut attributes) = sizes(data_type, names);
    let (_, code) = CODES.iter().find(|(name, _)| *name == kind).unwrap_or_else(|| panic!("{kind} has no code"));
    attributes.push(("DataType".to_owned(), code.to_string()));
    attributes
}

fn sizes<'a>(data_type: &'a str, [length, precision, scale, code_page]: [&str; 4]) -> (&'a str, Vec<(String, String)>) {
    let mut words = data_type.split_terminator(['(', ',', ')']);
    let kind = words.next().expect("a type has a name");
    let names = match kind {
        "numeric" => vec![precision, scale],
        "str" | "wstr" | "bytes" => vec![length, code_page],
        "text" => vec![code_page],
        _ => vec![scale],
    };
    (kind, names.into_iter().zip(words).map(|(name, size)| (name.to_owned(), size.to_owned())).collect())
}
