//! The Send Mail Task.

use serde_json::{Value, json};

use super::{LOGIN, Site, dtsx, fails, holders, package, rowmill, succeeds};

const NOTE: &str = "send_mail: { connection: server, from: etl@example.com, to: a@example.com, body: Done }";

fn inbox(site: &Site) -> Vec<Value> {
    let log = std::fs::read_to_string(site.path("mail.jsonl")).unwrap_or_default();
    log.lines().map(|line| serde_json::from_str(line).expect("the server writes JSON")).collect()
}

#[test]
fn a_message_arrives_as_written_and_no_text_adds_a_header() {
    let site = Site::start("smtp");
    site.write("body.txt", "\u{feff}Blåbær\n.\nBcc: x@example.com");
    site.write("rå.csv", "a\nb\r\n");
    site.write("b.bin", [0, 255]);
    let task = r#"send_mail: { connection: server, from: Nightly <etl@example.com>, priority: high,
        to: ['"Ops, night" <a@example.com>', b@example.com], cc: c@example.com;, bcc: d@example.com,
        subject: "På ${1 + 1}\r\nBcc: x@example.com", body_file: body.txt, attachments: [rå.csv, b.bin] }"#;
    let url = site.url("smtp", "", "");
    succeeds(site.run(&package("smtp", &[task]), &url));
    let mail = &inbox(&site)[0];
    assert_eq!(mail["recipients"], json!(["a@example.com", "b@example.com", "c@example.com", "d@example.com"]));
    assert_eq!(mail["headers"]["subject"], "På 2 Bcc: x@example.com");
    assert_eq!([&mail["headers"]["bcc"], &mail["headers"]["x-priority"]], [&Value::Null, &json!("1")]);
    assert_eq!(mail["body"], "Blåbær\n.\nBcc: x@example.com");
    assert_eq!(mail["files"], json!({ "rå.csv": b"a\nb\r\n", "b.bin": [0, 255] }));

    let broken = NOTE.replace("a@example.com", r#""a@example.com\r\nBcc: x@example.com""#);
    fails(site.run(&package("smtp", &[&broken]), &url), "is not a mail address");
    fails(site.run(&package("smtp", &[&NOTE.replace("to: a@example.com,", "")]), &url), "no recipient");
    fails(site.run(&package("smtp", &[NOTE]), &site.url("smtp", LOGIN, "")), "STARTTLS");
    fails(site.run(&package("smtp", &[NOTE]), &site.url("ftp", LOGIN, "")), "must start with smtp://");
    assert_eq!(inbox(&site).len(), 1);
}

#[test]
fn tls_needs_a_trusted_certificate_and_the_right_password() {
    for (kind, scheme) in [("smtp-starttls", "smtp"), ("smtps", "smtps")] {
        let (site, package) = (Site::start(kind), package("smtp", &[NOTE]));
        fails(site.run(&package, &site.url(scheme, LOGIN, "")), "ca_file");
        fails(site.run(&package, &site.url(scheme, "etl:s3cret-not@", "ca_file=ca.pem")), "535");
        succeeds(site.run(&package, &site.url(scheme, LOGIN, "ca_file=ca.pem")));
        succeeds(site.run(&package, &site.url(scheme, LOGIN, "verify=false")));
        assert_eq!(inbox(&site).len(), 2);
    }
}

#[test]
fn a_password_comes_from_a_parameter_and_is_never_written() {
    let site = Site::start("smtp-starttls");
    let run = |password: &str| {
        let server =
            format!("{{ url: '{}', user: etl, ca_file: ca.pem, password: '{password}' }}", site.url("smtp", "", ""));
        let head = "rowmill: 1\nparameters:\n  key: { sensitive: true }";
        site.write("p.yaml", format!("{head}\nconnections:\n  server:\n    smtp: {server}\ntasks:\n  - {NOTE}\n"));
        rowmill(site.folder.path(), &["run", "p.yaml", "--param", "key=s3cret/pw"])
    };
    succeeds(run("${@key}"));
    let refused = run("s3cret/pw");
    assert!(refused.code == 5 && !refused.stderr.contains("s3cret"), "{refused:?}");
}

#[test]
fn a_dtsx_takes_its_body_from_text_a_variable_or_a_file() {
    let site = Site::start("smtp");
    site.write("body.txt", "From a file");
    let server = r#"<SmtpConnectionManager ConnectionString="SmtpServer=127.0.0.1:0;UseWindowsAuthentication=True;EnableSsl=True;"/>"#;
    for (format, kind, source) in
        [(6, "DirectInput", "Hi"), (8, "Variable", "User::Text"), (8, "FileConnection", "file")]
    {
        let data = format!(
            r#"<M:SendMailTaskData xmlns:M="www.microsoft.com/sqlserver/dts/tasks/sendmailtask" M:SMTPServer="{{A1}}"
              M:From="etl@example.com" M:To="a@example.com; b@example.com" M:CC="" M:Priority="Low"
              M:MessageSourceType="{kind}" M:MessageSource="{source}"><M:Attachments M:FileName="body.txt"/>
            </M:SendMailTaskData>"#
        );
        let package = dtsx(format, ("SMTP", server), ("SendMailTask", &data), &holders("body.txt"));
        succeeds(site.run(&package, &site.url("smtp", "", "")));
    }
    let inbox = inbox(&site);
    assert_eq!(inbox.iter().map(|mail| &mail["body"]).collect::<Vec<_>>(), ["Hi", "body.txt", "From a file"]);
    assert_eq!(inbox[0]["recipients"], json!(["a@example.com", "b@example.com"]));
    assert_eq!(inbox[0]["headers"]["importance"], "low");
    assert_eq!(inbox[0]["files"], json!({ "body.txt": b"From a file" }));
}

#[test]
fn a_handshake_that_is_never_answered_times_out() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("smtps://{}?timeout=1", silent.local_addr().unwrap());
    fails(Site::start("smtp").run(&package("smtp", &[NOTE]), &url), "silent for 1 s");
}

#[test]
fn a_refusal_is_not_taken_for_silence() {
    let (site, task) = (Site::start("smtp"), NOTE.replace("body:", "subject: Busy, body:"));
    fails(site.run(&package("smtp", &[&task]), &site.url("smtp", "", "")), "(451): Temporarily unavailable");
}
