//! Workbooks, and file and web servers.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use super::{call, says, site};

#[test]
fn a_script_reads_the_sheets_of_a_workbook() {
    let flow = "{ flow: [read_csv: { path: in.csv, columns: { sku: text, n: int32 } }, write_excel: { path: book.xlsx, sheet: Sales }] }";
    let site = site("", &[flow, &call("Workbook", "")]);
    site.write("in.csv", "sku,n\na,1\nb,\n");
    site.write("rowmill.env.yaml", r"paths: { 'C:\in': . }");
    says(
        &site.run(),
        "Workbook",
        &[
            "Sales$",
            "sku String|n Double",
            "a|1",
            "b|",
            "Int32 2",
            "Int32 1",
            "Int32 0",
            "OleDbException",
            "OleDbException",
        ],
    );
}

#[test]
fn a_script_uses_ftp_and_http_connections() {
    let web = TcpListener::bind("127.0.0.1:0").unwrap();
    let site = site(
        &format!("connections: {{ partner: 'ftp://127.0.0.1:0', web: 'http://{}/page' }}", web.local_addr().unwrap()),
        &[&call("Servers", "")],
    );
    ["a.txt", "b.txt", "in/kept"].iter().for_each(|name| site.write(name, name));
    std::fs::create_dir(site.path().join("remote")).unwrap();
    thread::spawn(move || {
        for mut caller in web.incoming().flatten() {
            let head = Vec::from_iter(
                BufReader::new(&caller).lines().map_while(Result::ok).take_while(|line| !line.is_empty()),
            );
            let promised = [("huge", 1 << 40), ("cut", 100_u64)].into_iter().find(|(word, _)| head[0].contains(word));
            let length = promised.map(|(_, length)| format!("Content-Length: {length}\r\n")).unwrap_or_default();
            _ = write!(caller, "HTTP/1.0 200 OK\r\n{length}\r\n{}", head[0]);
        }
    });
    // It ends with its input.
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut ftp = Command::new(root.join("target/venv/bin/python"));
    ftp.arg(root.join("tests/network/server.py")).arg("ftp").current_dir(site.path());
    let mut ftp = ftp.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let port = BufReader::new(ftp.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let output =
        site.expect(&format!("run package.yaml --connection partner=ftp://etl:s3cret%2Fpw@127.0.0.1:{port}"), 0, &[]);
    ftp.wait().unwrap();
    says(
        &output,
        "Servers",
        &[
            "box|True|etl",
            "DtsRuntimeException",
            "/box",
            "GET /page HTTP/1.1",
            "DtsRuntimeException",
            "DtsRuntimeException",
            "True",
        ],
    );
    assert_eq!([site.read("in/a.txt"), site.read("in/page.txt")], ["a.txt", "GET /page HTTP/1.1"]);
    assert!(site.has("remote/box/a.txt") && !site.has("remote/box/b.txt"));
}

#[test]
fn each_kind_of_saved_connection_manager_gives_its_own_kind_of_connection() {
    let manager = |name: &str, class: &str, inside: &str| {
        format!(
            r#"<DTS:ConnectionManager DTS:ObjectName="{name}" DTS:DTSID="{{{name}}}" DTS:CreationName="{class}">
            <DTS:ObjectData>{inside}</DTS:ObjectData></DTS:ConnectionManager>"#
        )
    };
    let string = |text: &str| format!(r#"<DTS:ConnectionManager DTS:ConnectionString="{text}"/>"#);
    let sql = "Data Source=127.0.0.1,0;Initial Catalog=dw;Integrated Security=SSPI";
    let managers = [
        manager("ole", "OLEDB", &string(&format!("{sql};Provider=SQLNCLI11"))),
        manager("net", "ADO.NET:System.Data.SqlClient.SqlConnection, System.Data", &string(sql)),
        manager(
            "book",
            "EXCEL",
            &string("Provider=Microsoft.ACE.OLEDB.12.0;Data Source=a.xlsx;Extended Properties=Excel 12.0 XML"),
        ),
        manager("file", "FILE", &string("Data.cs")),
        manager("gone", "FILE", &string("gone.txt")),
        manager("mail", "SMTP", r#"<SmtpConnectionManager ConnectionString="SmtpServer=127.0.0.1;EnableSsl=False;"/>"#),
    ];
    let package = format!(
        r#"<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" DTS:ObjectName="P">
        <DTS:Property DTS:Name="PackageFormatVersion">8</DTS:Property>
        <DTS:ConnectionManagers>{}</DTS:ConnectionManagers>
        <DTS:Executables><DTS:Executable DTS:ObjectName="Kinds" DTS:CreationName="Microsoft.ScriptTask"><DTS:ObjectData>
          <ScriptProject Name="ST_1" Language="CSharp"><ProjectItem Name="ScriptMain.cs"><![CDATA[{}]]></ProjectItem></ScriptProject>
        </DTS:ObjectData></DTS:Executable></DTS:Executables></DTS:Executable>"#,
        managers.concat(),
        include_str!("Kinds.cs")
    );
    let site = site("", &[]);
    site.write("p.dtsx", package);
    let output =
        site.expect("run p.dtsx --connection ole=sqlite:a.db --connection net=sqlite:a.db", 0, &["overridden"]);
    let kinds = [
        "ole OleDbConnection",
        "net SqlConnection",
        "book OleDbConnection",
        "file String",
        "gone refused",
        "mail String",
    ];
    says(&output, "Kinds", &[&kinds[..], &["2", "127.0.0.1", "b.xlsx"]].concat());
}
