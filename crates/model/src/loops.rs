//! The For Loop and the Foreach Loop.

use rowmill_types::Column;

use crate::{Formula, Name, Properties, PropertyError, PropertyValue};

/// For Loop: tests a condition before each pass.
#[derive(Debug, Clone)]
pub struct ForLoop {
    /// An assignment to make first.
    pub init: Option<Formula>,
    /// The condition.
    pub condition: Formula,
    /// An assignment to make after each pass.
    pub step: Option<Formula>,
}

impl Properties for ForLoop {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        let formula = |text| Formula::new(text, self.condition.place.clone());
        match name.to_ascii_lowercase().as_str() {
            "initexpression" => self.init = value.optional().map(formula),
            "assignexpression" => self.step = value.optional().map(formula),
            "evalexpression" => self.condition = formula(value.text()),
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}

/// Foreach Loop: makes a pass for each item, which has one or more values.
#[derive(Debug, Clone)]
pub struct Foreach {
    /// What gives the items.
    pub enumerator: Enumerator,
    /// Each variable to set, and the position of its value in an item.
    pub mappings: Vec<(Name, usize)>,
    /// How many passes may run at once. With more than one, each has its own copy of the loop's variables.
    pub parallel: usize,
}

/// What gives the items of a [`Foreach`].
#[derive(Debug, Clone)]
pub enum Enumerator {
    /// Files, in the order of their names.
    Files(Files),
    /// These items. Each value is a column of one row.
    Items(Vec<Vec<Column>>),
    /// The rows in an Object variable: SSIS's ADO and From Variable enumerators.
    Rows(Name),
    /// The tables in an Object variable, which holds one: SSIS's ADO enumerator over a DataSet.
    Tables(Name),
    /// What the catalog of a database lists: SSIS's ADO.NET Schema Rowset enumerator.
    Schema(SchemaRowset),
    /// Nodes of an XML document, in its order: SSIS's NodeList enumerator.
    Nodes(Nodes),
}

/// The part of a catalog that a [`Foreach`] visits.
#[derive(Debug, Clone)]
pub struct SchemaRowset {
    /// The database.
    pub connection: Name,
    /// What an item is.
    pub kind: SchemaKind,
    /// What each of an item's first values must be. One that is `None` or empty may be anything.
    pub restrictions: Vec<Option<Formula>>,
}

/// The OLE DB schema rowsets that can be listed. Each item starts with a catalog, a schema and a table's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SchemaKind {
    /// Tables and views, each with its type.
    Tables,
    /// Views.
    Views,
    /// Their columns.
    Columns,
}

impl SchemaKind {
    /// How many restrictions it has.
    pub fn restrictions(self) -> usize {
        if self == Self::Views { 3 } else { 4 }
    }
}

/// The nodes that a [`Foreach`] visits.
#[derive(Debug, Clone)]
pub struct Nodes {
    /// The XML.
    pub document: TextSource,
    /// The XPath that finds the items.
    pub path: TextSource,
    /// The XPaths that lead from an item to its values. With none, its one value is its text.
    pub inner: Vec<TextSource>,
    /// Whether each of those gives exactly one value, rather than one for each node that it finds.
    pub one_value_each: bool,
}

/// Where a document, an XPath or a script is.
#[derive(Debug, Clone)]
pub enum TextSource {
    /// Here.
    Direct(String),
    /// In this variable.
    Variable(Name),
    /// In this file.
    File(String),
    /// In the file of this connection.
    Connection(Name),
}

impl TextSource {
    /// Its text, path or name.
    pub(crate) fn text_mut(&mut self) -> &mut String {
        let (Self::Direct(text)
        | Self::File(text)
        | Self::Variable(Name { text, .. })
        | Self::Connection(Name { text, .. })) = self;
        text
    }
}

/// The files that a [`Foreach`] visits.
#[derive(Debug, Clone)]
pub struct Files {
    /// The folder, or `None` if it is the part of the mask up to its last separator.
    pub folder: Option<String>,
    /// The names to find, with `*` and `?`, in any case.
    pub mask: String,
    /// Whether the mask is matched as Windows does it, where `*.xls` finds `.xlsx` too and `*.*` finds every file.
    pub windows_mask: bool,
    /// Whether the folders inside it are searched too.
    pub recurse: bool,
    /// What each item holds.
    pub naming: FileNaming,
}

/// How a file is named to a loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileNaming {
    /// With its folder.
    Path,
    /// With its extension, and no folder.
    Name,
    /// With neither.
    Stem,
}

impl Properties for Foreach {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        const NAMINGS: [(&str, FileNaming); 3] = [
            ("FullyQualified", FileNaming::Path),
            ("NameAndExtension", FileNaming::Name),
            ("NameOnly", FileNaming::Stem),
        ];
        match (name.to_ascii_lowercase().as_str(), &mut self.enumerator) {
            ("directory" | "folder", Enumerator::Files(files)) => files.folder = Some(value.text()),
            ("filespec", Enumerator::Files(files)) => files.mask = value.text(),
            ("recurse", Enumerator::Files(files)) => files.recurse = value.boolean()?,
            ("filenameretrieval" | "filenameretrievaltype", Enumerator::Files(files)) => {
                files.naming = value.choice(&NAMINGS)?
            }
            ("variablename" | "dataobjectvariable", Enumerator::Rows(variable) | Enumerator::Tables(variable)) => {
                variable.text = value.text()
            }
            ("connection", Enumerator::Schema(rowset)) => rowset.connection.text = value.text(),
            ("documentsource" | "sourcedocument", Enumerator::Nodes(nodes)) => {
                *nodes.document.text_mut() = value.text()
            }
            ("outerxpathstring", Enumerator::Nodes(nodes)) => *nodes.path.text_mut() = value.text(),
            ("innerxpathstring", Enumerator::Nodes(nodes)) => {
                nodes.inner.iter_mut().for_each(|path| *path.text_mut() = value.text())
            }
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}
