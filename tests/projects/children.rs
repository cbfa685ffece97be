//! Child packages outside their parent's project.

use super::*;

#[test]
fn a_child_is_found_through_a_file_connection() {
    let connections = format!("<ConnectionManagers>{}</ConnectionManagers>", file_connection(r"D:\ETL\child.dtsx"));
    let parent = package(&connections, &calls("<Connection>{C1}</Connection>"));
    let folder = Folder::of(&[("P.dtsx", &parent), ("etl/Child.dtsx", &package("", &quotes("User::V")))]);
    folder.expect("run P.dtsx", 1, &["is a Windows path"]);
    folder.write("rowmill.env.yaml", r"paths: { 'D:\ETL': etl }");
    folder.expect("run P.dtsx", 1, &["Child.dtsx", "saved"]);
}

#[test]
fn a_child_in_msdb_is_found_through_the_environment() {
    let server = r#"<ConnectionManagers><ConnectionManager ObjectName="msdb" DTSID="{D1}" CreationName="OLEDB">
        <ObjectData><ConnectionManager/></ObjectData></ConnectionManager></ConnectionManagers>"#;
    let parent = package(server, &calls(r"<PackageName>\Dw\Child</PackageName><Connection>{D1}</Connection>"));
    let folder = Folder::of(&[("P.dtsx", &parent), ("dw/Child.dtsx", &package("", &quotes("User::V")))]);
    folder.expect("check P.dtsx", 0, &["needs-settings", r"'\Dw': FOLDER"]);
    folder.write("rowmill.env.yaml", r"packages: { '\Dw': dw }");
    folder.expect("run P.dtsx", 1, &["Child.dtsx", "saved"]);
}
