//! Every kind of component that is known by name.

use std::borrow::Cow;

use super::component::Reader;
use super::{flat_file, lookup, row};
use crate::class::{self, Class};
use crate::xml::Element;

#[rustfmt::skip]
const CLASSES: &[Class<Reader>] = &[
    Class::read("Audit", &["Lineage", "{4FCE8297-9C65-40A9-9D60-00C5CC6BC283}"], row::audit),
    Class::read("Cache Transform", &["Cache", "{BF818E79-2C1C-410D-ADEA-B2D1A04FED01}"], lookup::cache_transform),
    Class::read("Conditional Split", &["ConditionalSplit", "{7F88F654-4E20-4D14-84F4-AF9C925D3087}"], row::conditional_split),
    Class::read("Copy Column", &["CopyMap"], row::copy_column),
    Class::read("Data Conversion", &["DataConvert", "{62B1106C-7DB8-4EC8-ADD6-4C664DFFC54A}"], row::data_conversion),
    Class::read("Derived Column", &["DerivedColumn", "{49928E82-9C4E-49F0-AABE-3812B82707EC}"], row::derived_column),
    Class::read("Flat File Destination", &["FlatFileDestination", "{8DA75FED-1B7C-407D-B2AD-2B24209CCCA4}"], flat_file::destination),
    Class::read("Flat File Source", &["FlatFileSource", "{D23FD76B-F51D-420F-BBCB-19CBF6AC1AB4}"], flat_file::source),
    Class::read("Lookup", &["Lookup", "{671046B0-AA63-4C9F-90E4-C06E0B710CE3}"], lookup::lookup),
    Class::read("Multicast", &["Multicast", "{EC139FBC-694E-490B-8EA7-35690FB0F445}"], row::multicast),
    Class::read("Row Count", &["RowCount", "{E2697D8C-70DA-42B2-8208-A19CE3A9FE41}"], row::row_count),
    Class::read("Union All", &["UnionAll", "{B594E9A8-4351-4939-891C-CFE1AB93E925}"], row::union_all),
    Class::named("ADO.NET Destination", &["ADONETDestination"]),
    Class::named("ADO.NET Source", &["DataReaderSourceAdapter"]),
    Class::named("Aggregate", &["Aggregate", "{5B201335-B360-485C-BB93-75C34E09B3D3}"]),
    Class::named("Balanced Data Distributor", &["BDD"]),
    Class::named("CDC Source", &["CdcSourceComponent"]),
    Class::named("CDC Splitter", &["CdcSplitterComponent"]),
    Class::named("Character Map", &["CharacterMap", "{C86C867A-7D40-486A-8734-F0B6943A9DD4}"]),
    Class::named("Data Mining Query", &["PXPipelineDMQuery"]),
    Class::named("Data Streaming Destination", &["DataStreamingDestinationAdapter"]),
    Class::named("DataReader Destination", &["DataReaderDestinationAdapter"]),
    Class::named("DQS Cleansing", &["DataCorrectionComponent"]),
    Class::named("Excel Destination", &["ExcelDestination"]),
    Class::named("Excel Source", &["ExcelSource", "{8C084929-27D1-479F-9641-ABB7CDADF1AC}"]),
    Class::named("Export Column", &["Extractor", "{A9823821-0085-4483-952F-36277F63FFC5}"]),
    Class::named("Fuzzy Grouping", &["FuzzyGrouping", "{836E0D0B-0358-45B4-B888-4ADCE9356D4E}"]),
    Class::named("Fuzzy Lookup", &["FuzzyLookup"]),
    Class::named("Import Column", &["Inserter", "{9053CAE0-140B-48E4-AEEC-4E6A26E9E436}"]),
    Class::named("Merge", &["Merge", "{36E0E750-2510-4776-AA6E-17EAE84FD63E}"]),
    Class::named("Merge Join", &["MergeJoin", "{14D43A4F-D7BD-489D-829E-6DE35750CFE4}"]),
    Class::named("OData Source", &["OData"]),
    Class::named("ODBC Destination", &["SSISODBCDst"]),
    Class::named("ODBC Source", &["SSISODBCSrc"]),
    Class::named("OLE DB Command", &["OLEDBCommand", "{93FFEC66-CBC8-4C7F-9C6A-CB1C17A7567D}"]),
    Class::named("OLE DB Destination", &["OLEDBDestination", "{4ADA7EAA-136C-4215-8098-D7A7C27FC0D1}"]),
    Class::named("OLE DB Source", &["OLEDBSource", "{165A526D-D5DE-47FF-96A6-F8274C19826B}"]),
    Class::named("Percentage Sampling", &["PctSampling", "{05322586-D434-4593-8BE4-8CFC766D9C8B}"]),
    Class::named("Pivot", &["Pivot"]),
    Class::named("Raw File Destination", &["RawDestination"]),
    Class::named("Raw File Source", &["RawSource"]),
    Class::named("Recordset Destination", &["RecordsetDestination", "{C457FD7E-CE98-4C4B-AEFE-F3AE0044F181}"]),
    Class::named("Row Sampling", &["RowSampling", "{284A868A-7C3D-498C-ABBF-028CEF6AB288}"]),
    Class::named("Script Component", &["ScriptComponentHost"]),
    Class::named("Slowly Changing Dimension", &["SCD", "{25BBB0C5-369B-4303-B3DF-D0DC741DEE58}"]),
    Class::named("Sort", &["Sort", "{5B1A3FF5-D366-4D75-AD1F-F19A36FCBEDB}"]),
    Class::named("SQL Server Destination", &["SQLServerDestination", "{F452EAF3-5EF0-43F1-8067-09DDF0BC6316}"]),
    Class::named("Term Extraction", &["TermExtraction"]),
    Class::named("Term Lookup", &["TermLookup"]),
    Class::named("Unpivot", &["UnPivot"]),
    Class::named("XML Source", &["XmlSourceAdapter"]),
];

/// What users call the kind of `component`, and its reader if the model has it.
pub fn identify(component: Element) -> (Cow<'static, str>, Option<Reader>) {
    // All .NET components share one host class, and name their own in a property.
    let class_id = component.setting("UserComponentTypeName").or(component.attribute("componentClassID"));
    let class_id = class_id.unwrap_or("without type");
    if let Some(class) = Class::find(CLASSES, class_id) {
        return (class.name.into(), class.reader);
    }
    // A GUID tells a user nothing, but the contact line opens with the kind's name.
    let contact = component.attribute("contactInfo").and_then(|contact| contact.split(';').next());
    let name = match contact.filter(|_| class_id.starts_with('{')) {
        Some(contact) => format!("{contact} of class {class_id}"),
        None => format!("Component {}", class::type_name(class_id)),
    };
    (name.into(), None)
}
