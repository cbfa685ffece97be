//! Reads what all components have in common, and offers their readers the rest in the model's terms.
//!
//! Inputs and outputs are named in the designer's language, so nothing here goes by their names.

use foldhash::HashMap;
use rowmill_model::{
    ColumnRef, Component, ComponentKind, Disposition, Dispositions, ErrorField, Formula, Lineage, Name, NewColumn,
    Port, PropertyValue,
};
use rowmill_types::ColumnId;

use super::{Scope, classes, description, order};
use crate::data_type;
use crate::obstacle::{Obstacle, Read};
use crate::xml::Element;

/// Reads the settings of one kind of component.
pub type Reader = fn(&mut Saved) -> Read<ComponentKind>;

/// A `<component>` as it is saved.
pub struct Saved<'a> {
    /// The element itself.
    pub element: Element<'a>,
    /// The inputs that a path ends at.
    pub inputs: Vec<Element<'a>>,
    /// The outputs other than the error output. A reader puts them in the order of its kind.
    pub outputs: Vec<Element<'a>>,
    /// How many outputs its kind has, which is more than are saved if the last are left out.
    output_count: usize,
    error_output: Option<Element<'a>>,
    /// Whether its reader has taken the error output's columns that hold a row's values.
    has_rejected_columns: bool,
    scope: &'a Scope<'a>,
}

/// Reads a component, and gives its saved form too, for the paths.
pub(super) fn read<'a>(element: Element<'a>, scope: &'a Scope<'a>) -> (Component, Saved<'a>) {
    let (kind_name, reader) = classes::identify(element);
    let mut saved = Saved::new(element, scope);
    let read = reader.ok_or(Obstacle::Kind).and_then(|reader| {
        let kind = reader(&mut saved)?;
        let locale = element.parsed("localeId", PropertyValue::locale)?.flatten();
        Ok((kind, locale, saved.error_columns()?, order::claimed(&saved)?))
    });
    let (kind, locale, error_columns, sorted_by) = read.unwrap_or_else(|obstacle| {
        saved = Saved::new(element, scope);
        let unsupported = ComponentKind::Unsupported(obstacle.unsupported(&kind_name, element.place()));
        // A lone further column is a flat file's row, unless it repeats one of the output.
        let repeats = |column: Element| saved.output_columns().any(|own| own.name() == column.name());
        saved.has_rejected_columns =
            saved.error_columns().is_err() || saved.error_output.into_iter().flat_map(output_columns).any(repeats);
        (unsupported, None, saved.error_columns().unwrap_or_default(), Vec::new())
    });
    let name = |position: usize| match saved.outputs.get(position).map(|output| output.name()) {
        None | Some("") => format!("Output {}", position + 1),
        Some(name) => name.to_owned(),
    };
    let outputs = (0..saved.output_count).map(name).collect();
    let place = Some(element.place());
    let identified = |column: Element| {
        let (name, data_type) = (column.name().to_owned(), data_type::declared(column).ok().flatten());
        Some(NewColumn { id: Some(scope.lineage.of_output(column)?), name, data_type, place: None })
    };
    let lineage = Lineage::Saved(saved.output_columns().filter_map(identified).collect());
    let validates_externally =
        !matches!(element.parsed("validateExternalMetadata", PropertyValue::boolean), Ok(Some(false)));
    let name = element.name().to_owned();
    (
        Component {
            name,
            description: description::authored(element, &kind_name),
            place,
            locale,
            outputs,
            error_columns,
            sorted_by,
            lineage,
            validates_externally,
            speaks_tsql: None,
            kind,
        },
        saved,
    )
}

impl<'a> Saved<'a> {
    fn new(element: Element<'a>, scope: &'a Scope<'a>) -> Self {
        let is_on = |port: &Element, flag: &str| matches!(port.flag(flag), Ok(true));
        let has_path = |port: &Element, attached: &foldhash::HashSet<&str>| {
            port.attribute("refId").is_some_and(|ref_id| attached.contains(ref_id))
        };
        // The designer keeps a spare, "dangling" input or output for the next path to be drawn.
        let inputs = element.list("inputs", "input").filter(|input| has_path(input, &scope.ends)).collect();
        let mut outputs: Vec<Element> = element.list("outputs", "output").collect();
        outputs.retain(|output| !is_on(output, "dangling") || has_path(output, &scope.starts));
        let error_output = outputs.iter().position(|output| is_on(output, "isErrorOut")).map(|at| outputs.remove(at));
        Self { element, inputs, output_count: outputs.len(), outputs, error_output, has_rejected_columns: false, scope }
    }

    /// The refId and the number of each input.
    pub(super) fn input_ports(&self) -> impl Iterator<Item = (&'a str, usize)> {
        self.inputs.iter().zip(0..).filter_map(|(input, number)| Some((input.attribute("refId")?, number)))
    }

    /// The refId and the port of each output.
    pub(super) fn output_ports(&self) -> impl Iterator<Item = (&'a str, Port)> {
        let plain = self.outputs.iter().zip((0..).map(Port::Output));
        let all = plain.chain(self.error_output.iter().map(|output| (output, Port::Error)));
        all.filter_map(|(output, port)| Some((output.attribute("refId")?, port)))
    }

    fn error_columns(&self) -> Read<Vec<(ErrorField, NewColumn)>> {
        let is_source = self.element.list("inputs", "input").next().is_none();
        let mut columns: Vec<(ErrorField, NewColumn)> = Vec::new();
        for column in self.error_output.into_iter().flat_map(output_columns) {
            let field = match column.number::<u32>("specialFlags")?.unwrap_or_default() {
                1 => Some(ErrorField::Code),
                2 => Some(ErrorField::Column),
                _ if self.has_rejected_columns => {
                    columns.extend(self.new_column(column).ok().map(|own| (ErrorField::Own, own)));
                    continue;
                }
                _ => is_source.then_some(ErrorField::Row),
            };
            let field = field.filter(|field| columns.iter().all(|known| known.0 != *field));
            let surplus = || column.flaw(format!("nothing fills the error output's column {}", column.label()));
            columns.push((field.ok_or_else(surplus)?, self.new_column(column)?));
        }
        Ok(columns)
    }

    /// The columns in which a source's error output repeats those of its output.
    pub fn rejected_columns(&mut self) -> impl Iterator<Item = Element<'a>> + use<'a> {
        self.has_rejected_columns = true;
        let columns = self.error_output.into_iter().flat_map(output_columns);
        columns.filter(|column| !matches!(column.attribute("specialFlags"), Some("1" | "2")))
    }

    /// The first of the error outputs. Any others are among [`Self::outputs`].
    pub fn error_output(&self) -> Option<Element<'a>> {
        self.error_output
    }

    /// Whether a path starts at an output.
    pub fn is_read(&self, output: Element) -> bool {
        output.attribute("refId").is_some_and(|ref_id| self.scope.starts.contains(ref_id))
    }

    /// States how many outputs this kind has, besides the error output.
    pub fn has_outputs(&mut self, count: usize) -> Read<()> {
        self.output_count = count;
        self.outputs.get(count).map_or(Ok(()), |surplus| Err(surplus.flaw("it has more outputs than its kind allows")))
    }

    /// The columns that it takes from its input.
    pub fn input_columns(&self) -> impl Iterator<Item = Element<'a>> + use<'a> {
        self.element.list("inputs", "input").flat_map(input_columns)
    }

    /// The columns that its first output adds.
    pub fn output_columns(&self) -> impl Iterator<Item = Element<'a>> + use<'a> {
        self.outputs.first().copied().into_iter().flat_map(output_columns)
    }

    /// The name of its connection.
    pub fn connection(&self) -> Read<Name> {
        self.connection_of(self.element.list("connections", "connection").next().unwrap_or(self.element))
    }

    /// The name of the one that a `<connection>` stands for.
    pub fn connection_of(&self, saved: Element) -> Read<Name> {
        let references = ["connectionManagerRefId", "connectionManagerID"].map(|name| saved.attribute(name));
        self.scope.connections.resolve(saved, &references.into_iter().flatten().collect::<Vec<_>>())
    }

    /// Whether that connection is to a workbook.
    pub fn uses_workbook(&self) -> bool {
        let connection = self.connection().ok().and_then(|name| self.scope.connections.find(&name.text));
        connection.is_some_and(|own| matches!(own.kind, rowmill_model::ConnectionKind::Excel(_)))
    }

    /// The column that an `<outputColumn>` makes.
    pub fn new_column(&self, column: Element) -> Read<NewColumn> {
        Ok(NewColumn {
            id: self.scope.lineage.of_output(column),
            name: column.name().to_owned(),
            data_type: data_type::declared(column)?,
            place: Some(column.place()),
        })
    }

    /// The same, for a column whose type cannot follow from what fills it.
    pub fn typed_column(&self, column: Element) -> Read<NewColumn> {
        column.required("dataType")?;
        self.new_column(column)
    }

    /// The upstream column that an `<inputColumn>` stands for.
    pub fn upstream(&self, column: Element) -> ColumnRef {
        ColumnRef::Id(self.scope.lineage.of_input(column))
    }

    /// The column that a `property` of `owner` refers to.
    pub fn referenced(&self, owner: Element, property: &str) -> Read<ColumnId> {
        Ok(self.scope.lineage.of_reference(owner.required(property)?))
    }

    /// The columns that a `property` of the component lists, each before a semicolon.
    pub fn listed(&self, property: &str) -> Vec<ColumnId> {
        let list = self.element.setting(property).unwrap_or_default();
        // The name of a column may itself hold a semicolon.
        let items = list.split_inclusive(if list.contains('}') { "};" } else { ";" });
        let items = items.map(|item| item.trim().trim_end_matches(';')).filter(|item| !item.is_empty());
        items.map(|item| self.scope.lineage.of_reference(item)).collect()
    }

    /// The expression of a column or an output, if it has one.
    pub fn formula(&self, owner: Element) -> Option<Formula> {
        let friendly = owner.setting("FriendlyExpression");
        let text = self.scope.lineage.rewrite(owner.setting("Expression").or(friendly)?);
        let friendly = friendly.filter(|friendly| *friendly != text).map(str::to_owned);
        Some(Formula { friendly, ..owner.formula(text) })
    }

    /// The same, where there must be one.
    pub fn required_formula(&self, owner: Element) -> Read<Formula> {
        self.formula(owner).ok_or_else(|| owner.flaw(format!("{} has no expression", owner.label())))
    }

    /// The columns of the file or table that it reads or writes.
    pub fn external_columns(&self) -> ExternalColumns<'a> {
        let columns = self.external_elements();
        ExternalColumns(columns.map(|column| (column.attribute("refId").unwrap_or(column.name()), column)).collect())
    }

    /// The same as they are saved, in their order.
    pub fn external_elements(&self) -> impl Iterator<Item = Element<'a>> {
        let ports = self.element.list("inputs", "input").chain(self.outputs.iter().copied());
        ports.flat_map(|port| port.list("externalMetadataColumns", "externalMetadataColumn"))
    }
}

/// What a component recorded of the columns outside the flow, by their refIds.
pub struct ExternalColumns<'a>(HashMap<&'a str, Element<'a>>);

impl<'a> ExternalColumns<'a> {
    /// Their names, in any order.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.0.values().map(|external| external.name())
    }

    /// The name of the one that an input or output column is mapped to. If none is recorded, names map to themselves.
    pub fn name_for(&self, column: Element) -> Read<String> {
        let name = match column.attribute("externalMetadataColumnId") {
            Some(ref_id) => self.0.get(ref_id).map(|external| external.name()),
            None => column.attribute("name").or(column.attribute("cachedName")).filter(|_| self.0.is_empty()),
        };
        let unmapped = || column.flaw(format!("{} is not mapped to an external column", column.label()));
        name.map(str::to_owned).ok_or_else(unmapped)
    }
}

/// The columns of one input.
pub fn input_columns(input: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    input.list("inputColumns", "inputColumn")
}

/// The columns of one output.
pub fn output_columns(output: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    output.list("outputColumns", "outputColumn")
}

/// What a column or an output does with a row that fails.
pub fn dispositions(owner: Element) -> Read<Dispositions> {
    const CHOICES: [(&str, Disposition); 4] = [
        ("NotUsed", Disposition::Fail),
        ("IgnoreFailure", Disposition::Ignore),
        ("RedirectRow", Disposition::Redirect),
        ("FailComponent", Disposition::Fail),
    ];
    let read = |name: &str| owner.parsed(name, |value| value.choice(&CHOICES)).map(Option::unwrap_or_default);
    Ok(Dispositions { error: read("errorRowDisposition")?, truncation: read("truncationRowDisposition")? })
}
