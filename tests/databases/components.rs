//! Spells the components of a .dtsx, in [shorthand](crate::dtsx). A list of columns is as in `id i4, name wstr(20)`.

/// An OLE DB Destination's settings for a fast load into `target`, and for row-by-row mode.
pub const FAST: &str = r#"AccessMode="3" OpenRowset="[dbo].[Target]" FastLoadOptions="TABLOCK,CHECK_CONSTRAINTS""#;
pub const BY_ROW: &str = r#"AccessMode="0" OpenRowset="[dbo].[Target]""#;

/// Writes the rows of the component before to `out.csv`.
pub const WRITE: &str = r#"<write name="File" file="out.csv"/>"#;

const REDIRECT: &str = r#"errorRowDisposition="RedirectRow" truncationRowDisposition="RedirectRow""#;

/// Reads `in.csv`, where an empty field is NULL.
pub fn read(columns: &str) -> String {
    format!(r#"<read name="In" file="in.csv" columns="{columns}" RetainNulls="true"/>"#)
}

/// The elements that `element` makes of each name and type.
fn each(columns: &str, element: impl Fn(&str, &str) -> String) -> String {
    let columns = columns.split(", ").map(|column| column.rsplit_once(' ').expect("a name and a type"));
    columns.map(|(name, data_type)| element(name, data_type)).collect()
}

/// A source called `In`. With the word `redirect` among its settings, it has an error output.
pub fn source(class: &str, settings: &str, columns: &str) -> String {
    let (redirects, settings) = (settings.contains("redirect"), settings.replace("redirect", ""));
    let dispositions = if redirects { REDIRECT } else { "" };
    let output = each(columns, |name, data_type| {
        format!(
            r#"<outputColumn name="{name}" type="{data_type}" field="{name}" {dispositions}/>
               <externalMetadataColumn name="{name}" type="{data_type}"/>"#
        )
    });
    let rejected = each(columns, |name, data_type| format!(r#"<outputColumn name="{name}" type="{data_type}"/>"#));
    format!(
        r#"<component name="In" class="{class}" connection="db" {settings}>
             <output>{output}</output>
             <output name="Errors" isErrorOut="true">{rejected}
               <outputColumn name="ErrorCode" type="i4" specialFlags="1"/>
               <outputColumn name="ErrorColumn" type="i4" specialFlags="2"/>
             </output>
           </component>"#
    )
}

/// A destination called `Out`, which takes the word `redirect` too. A column such as `-key i4` is not mapped.
pub fn destination(class: &str, settings: &str, columns: &str) -> String {
    let (redirects, settings) = (settings.contains("redirect"), settings.replace("redirect", ""));
    let dispositions = if redirects { REDIRECT } else { "" };
    let input = each(columns, |name, data_type| {
        let mapping = format!(r#"<inputColumn name="{name}" field="{name}"/>"#);
        let (name, mapping) = name.strip_prefix('-').map_or((name, &*mapping), |name| (name, ""));
        format!(r#"{mapping}<externalMetadataColumn name="{name}" type="{data_type}"/>"#)
    });
    format!(
        r#"<component name="Out" class="{class}" connection="db" {settings}>
             <input {dispositions}>{input}</input>
           </component>"#
    )
}

/// A flow that loads `in.csv` through an OLE DB Destination.
pub fn load(settings: &str, columns: &str) -> String {
    flow(&[&read(columns), &destination("OLEDBDestination", settings, columns)])
}

/// A flow of these components.
pub fn flow(components: &[&str]) -> String {
    format!(r#"<flow name="Load">{}</flow>"#, components.concat())
}
