//! Files in object storage: on the S3 server of `scripts/with-servers`, and on a stand-in for what that cannot show.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use tempfile::TempDir;

use crate::support::{self, Ended};

const READ: &str = "read_csv: { path: 's3://BUCKET/in.csv', columns: { id: int32 } }";

/// A folder to run packages in, and a bucket on some server.
struct Cloud {
    folder: TempDir,
    endpoint: String,
    secret: String,
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run this test under scripts/with-servers"))
}

impl Cloud {
    fn real() -> Self {
        let folder = TempDir::with_prefix("test").expect("a folder can be made");
        Self { folder, endpoint: variable("ROWMILL_TEST_S3"), secret: variable("ROWMILL_TEST_S3_SECRET") }
    }

    /// A server that gives `answer` the head of each request, and sends back its status, headers and body, or else
    /// nothing at all. The first line of each request goes to the receiver.
    fn stand_in(answer: fn(&str) -> Option<(u16, &'static str, String)>) -> (Self, Receiver<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port is free");
        let (endpoint, (seen, requests)) =
            (format!("http://{}", listener.local_addr().expect("it is bound")), mpsc::channel());
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let head: Vec<String> =
                    reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let len = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                _ = std::io::copy(&mut reader.take(len.unwrap_or(0)), &mut std::io::sink());
                _ = seen.send(head.first().cloned().unwrap_or_default());
                let Some((status, headers, body)) = answer(&head.join("\n")) else {
                    unanswered.push(stream);
                    continue;
                };
                let fixed = "Connection: close\r\nLast-Modified: Mon, 01 Jan 2024 00:00:00 GMT";
                let sent = if head[0].starts_with("HEAD") { "" } else { &body };
                _ = write!(
                    &stream,
                    "HTTP/1.1 {status} -\r\n{headers}{fixed}\r\nContent-Length: {}\r\n\r\n{sent}",
                    body.len()
                );
            }
        });
        let folder = TempDir::new().expect("a folder can be made");
        (Self { folder, endpoint, secret: "s3cret-key".into() }, requests)
    }

    /// Writes a file, with the test's own part of the bucket in place of `BUCKET`.
    fn write(&self, path: PathBuf, text: &str) {
        fs::write(&path, self.named(text)).expect("a file can be written");
    }

    fn named(&self, text: &str) -> String {
        text.replace("BUCKET", &format!("lake/{}", self.prefix()))
    }

    fn prefix(&self) -> &str {
        self.folder.path().file_name().and_then(|name| name.to_str()).expect("the folder has a name")
    }

    /// Uses the real server's own interface, so that no code of ours stands on both sides. The key is percent-encoded.
    fn curl(&self, key: &str, options: &[&str]) -> String {
        let mut command = Command::new("curl");
        command.current_dir(&self.folder).args(["--silent", "--show-error", "--fail", "--noproxy", "*"]).args(options);
        let url = format!("{}/{}/{key}", variable("ROWMILL_TEST_S3_FILES"), self.prefix());
        let output = command.arg(url).output().expect("curl is installed");
        assert!(output.status.success(), "{key}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).expect("the object is text")
    }

    fn put(&self, key: &str, text: &str) {
        self.write(self.file("upload"), text);
        self.curl(key, &["--upload-file", "upload"]);
    }

    fn get(&self, key: &str) -> String {
        self.curl(key, &[])
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Nothing of the caller's environment is passed on, and every address is the server's, so no cloud is reached.
    fn command(&self, package: &str, arguments: &[&str]) -> Command {
        assert!(self.endpoint.starts_with("http://127.0.0.1:"));
        self.write(self.file("p.yaml"), &format!("rowmill: 1\n{package}\n"));
        let mut command = support::command(self.folder.path(), &["run", "p.yaml"]);
        command
            .args(arguments.iter().map(|argument| self.named(argument)))
            .env_clear()
            .env("XDG_STATE_HOME", self.folder.path());
        command.envs([("AWS_ENDPOINT_URL", &self.endpoint), ("AWS_METADATA_ENDPOINT", &self.endpoint)]);
        command.envs([("AWS_ACCESS_KEY_ID", "rowmill"), ("AWS_SECRET_ACCESS_KEY", &self.secret), ("NO_COLOR", "1")]);
        command
    }

    fn finish(&self, command: &mut Command) -> Ended {
        let ended = support::finish(command.spawn().expect("rowmill starts"));
        let printed = format!("{ended:?}");
        assert!(!printed.contains(&self.secret) && !printed.contains("s3cret"), "{printed}");
        assert!(!self.file("s3:").exists());
        ended
    }

    fn run(&self, package: &str, arguments: &[&str]) -> Ended {
        self.finish(&mut self.command(package, arguments))
    }

    fn succeeds(&self, package: &str, arguments: &[&str]) {
        let ended = self.run(package, arguments);
        assert_eq!(ended.code, 0, "{}", ended.stderr);
    }
}

fn flow(steps: &[&str]) -> String {
    steps.iter().fold("flow:".to_owned(), |flow, step| format!("{flow}\n  - {step}"))
}

fn read(path: PathBuf) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

#[track_caller]
fn fails(ended: Ended, says: &str) {
    assert!(ended.code != 0 && ended.stderr.contains(says), "{}", ended.stderr);
}

#[test]
fn an_object_of_several_ranges_and_parts_is_copied() {
    let (cloud, filler) = (Cloud::real(), "x".repeat(1000));
    let rows = (0..17_000).fold("id,text\n".to_owned(), |mut rows, id| {
        rows.push_str(&format!("{id},{filler}\n"));
        rows
    });
    cloud.put("a%20b/50%25%2B%C3%A9%23.csv", &rows);
    let steps =
        ["read_csv: { path: 's3://BUCKET/a b/50%+é#.csv', columns: [id, text] }", "write_csv: s3://BUCKET/out/big.csv"];
    cloud.succeeds(&flow(&steps), &[]);
    assert!(cloud.get("out/big.csv") == rows);
}

#[test]
fn every_format_is_written_and_read_back() {
    let cloud = Cloud::real();
    cloud.put("in.csv", "id\n1\n2\n");
    for (format, written, read_back) in [
        ("csv", "a.csv.gz", "a.csv.gz"),
        ("json", "a.jsonl.zst", "a.jsonl.zst"),
        ("parquet", "table/a.parquet", "table/a.parquet"),
        ("parquet", "table/b.parquet", "table/"),
    ] {
        cloud.succeeds(&flow(&[READ, &format!("write_{format}: s3://BUCKET/{written}")]), &[]);
        let source = format!("read_{format}: {{ path: 's3://BUCKET/{read_back}', columns: [id] }}");
        cloud.succeeds(&flow(&[&source, "write_csv: back.csv"]), &[]);
        assert_eq!(read(cloud.file("back.csv")), if written == read_back { "id\n1\n2\n" } else { "id\n1\n2\n1\n2\n" });
    }
}

#[test]
fn a_workbook_is_read_from_a_bucket_but_not_written_to_one() {
    let cloud = Cloud::real();
    cloud.put("in.csv", "id\n1\n2\n");
    fails(cloud.run(&flow(&[READ, "write_excel: s3://BUCKET/a.xlsx"]), &[]), "needs a path on this machine");
    cloud.succeeds(&flow(&[READ, "write_excel: a.xlsx"]), &[]);
    cloud.curl("a.xlsx", &["--upload-file", "a.xlsx"]);
    cloud.succeeds(&flow(&["read_excel: s3://BUCKET/a.xlsx", "write_csv: back.csv"]), &[]);
    assert_eq!(read(cloud.file("back.csv")), "id\n1\n2\n");
}

#[test]
fn a_failed_flow_leaves_the_old_object_and_publishes_its_rejects() {
    let cloud = Cloud::real();
    cloud.put("in.csv", "id\nx\n1\n0\n");
    cloud.put("out.csv", "old\n");
    let steps = [
        &format!("{{ name: in, on_error: redirect, error_columns: [row], {READ} }}"),
        "derive: { share: 1 / id }",
        "write_csv: s3://BUCKET/out.csv",
        "{ from: in.errors, write_csv: 's3://BUCKET/rejects.csv' }",
    ];
    fails(cloud.run(&flow(&steps), &[]), "in.csv, line 4");
    assert_eq!([cloud.get("out.csv"), cloud.get("rejects.csv")], ["old\n", "row\nx\n"]);
}

#[test]
fn a_loop_over_a_windows_folder_is_mapped_to_a_bucket() {
    let cloud = Cloud::real();
    for (key, id) in
        [("etl/in/b.csv", 2), ("etl/in/a.csv", 1), ("etl/in/c.txt", 3), ("etl/in/old/d.csv", 4), ("etl/inbox/e.csv", 5)]
    {
        cloud.put(key, &format!("id\n{id}\n"));
    }
    cloud.write(cloud.file("env.yaml"), "paths:\n  'D:\\ETL': s3://BUCKET/etl\n");
    let package = "tasks:\n  - for_each: { files: 'D:\\ETL\\in\\*.csv', as: file }\n    tasks:\n      - flow:\n          \
        - read_csv: { path: '${@file}', columns: [id] }\n          - write_csv: { path: all.csv, append: true }";
    cloud.succeeds(package, &["--env", "env.yaml"]);
    assert_eq!(read(cloud.file("all.csv")), "id\n1\n2\n");
    let steps = [r"read_csv: { path: 'D:\ETL\in\*.csv', columns: [id] }", "{ name: out, write_csv: out.csv }"];
    cloud.succeeds(&flow(&steps), &["--env", "env.yaml", "--connection", "out=s3://BUCKET/all.csv"]);
    assert_eq!(cloud.get("all.csv"), "id\n1\n2\n");
}

#[test]
fn a_missing_object_and_a_wrong_key_are_named() {
    let (cloud, package) = (Cloud::real(), flow(&[READ, "write_csv: out.csv"]));
    fails(cloud.run(&package, &[]), "in.csv: there is no such object");
    cloud.put("in.csv", "id\n1\n");
    fails(
        cloud.finish(cloud.command(&package, &[]).env("AWS_SECRET_ACCESS_KEY", "wrong-s3cret")),
        "check AWS_ACCESS_KEY_ID",
    );
}

#[test]
fn what_cannot_take_a_url_says_so_before_any_task_runs() {
    let (cloud, requests) = Cloud::stand_in(|_| None);
    for (task, says) in [
        (
            format!("flow: [{{ {READ} }}, write_csv: {{ path: 's3://BUCKET/a.csv', append: true }}]"),
            "cannot be appended to",
        ),
        (
            format!("flow: [{{ {READ} }}, write_json: {{ path: 's3://BUCKET/a.jsonl', append: true }}]"),
            "cannot be appended to",
        ),
        (format!("flow: [{{ {READ} }}, write_csv: 's3://me:s3cret@BUCKET/a.csv']"), "not of the form s3://BUCKET/NAME"),
        ("create_folder: s3://BUCKET/new".into(), "needs a path on this machine"),
    ] {
        fails(cloud.run(&format!("tasks:\n  - create_folder: first\n  - {task}"), &[]), says);
        assert!(!cloud.file("first").exists());
    }
    cloud.succeeds(&flow(&[READ, "write_csv: s3://BUCKET/out.csv"]), &["--rehearse"]);
    assert_eq!(requests.try_iter().count(), 0);
}

#[test]
fn a_refused_part_aborts_the_upload_before_anything_is_published() {
    let (cloud, requests) = Cloud::stand_in(|head| {
        Some(match head.split(' ').next()? {
            "POST" => (
                200,
                "",
                "<InitiateMultipartUploadResult><UploadId>7</UploadId></InitiateMultipartUploadResult>".into(),
            ),
            "PUT" => (
                403,
                "",
                format!("<Error><Code>AccessDenied</Code><CanonicalRequest>{head}</CanonicalRequest></Error>"),
            ),
            _ => (204, "", String::new()),
        })
    });
    cloud.write(cloud.file("in.csv"), "id\n1\n");
    let package =
        flow(&["read_csv: { path: in.csv, columns: [id] }", "write_csv: out.csv", "write_csv: s3://BUCKET/out.csv"]);
    let ended = cloud.finish(cloud.command(&package, &[]).env("AWS_SESSION_TOKEN", "s3cret-token"));
    assert!(!ended.stderr.contains("Signature"), "{}", ended.stderr);
    fails(ended, "403 Forbidden (AccessDenied)");
    let methods: Vec<String> =
        requests.try_iter().filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect();
    assert_eq!(methods, ["POST", "PUT", "DELETE"]);
    assert!(!cloud.file("out.csv").exists());
}

#[test]
fn an_object_that_is_replaced_while_it_is_read_fails_the_flow() {
    let (cloud, _requests) = Cloud::stand_in(|head| {
        Some(match head.starts_with("HEAD") {
            true => (200, "ETag: \"old\"\r\n", "id\n1\n".into()),
            false => (206, "ETag: \"new\"\r\nContent-Range: bytes 0-4/5\r\n", "id\n2\n".into()),
        })
    });
    fails(cloud.run(&flow(&[READ, "write_csv: out.csv"]), &[]), "changed while it was read");
}

#[test]
fn without_keys_the_error_says_which_to_set() {
    let (cloud, requests) = Cloud::stand_in(|_| Some((404, "", String::new())));
    let mut command = cloud.command(&flow(&[READ, "write_csv: out.csv"]), &[]);
    fails(cloud.finish(command.env_remove("AWS_ACCESS_KEY_ID").env_remove("AWS_SECRET_ACCESS_KEY")), "no keys are set");
    assert!(requests.try_iter().any(|line| line.starts_with("PUT /latest/api/token")));
    fails(cloud.finish(command.env("AWS_PROFILE", "nightly")), "profiles are not read");
}

#[cfg(unix)]
#[test]
fn a_run_that_waits_for_a_silent_server_can_be_stopped() {
    let (cloud, requests) =
        Cloud::stand_in(|head| head.starts_with("HEAD").then(|| (200, "ETag: \"a\"\r\n", "id\n1\n".into())));
    let child = cloud.command(&flow(&[READ, "write_csv: out.csv"]), &[]).spawn().expect("rowmill starts");
    while !requests.recv_timeout(Duration::from_secs(60)).expect("a request comes").starts_with("GET") {}
    assert!(
        Command::new("kill").args(["-TERM", &child.id().to_string()]).status().is_ok_and(|status| status.success())
    );
    let ended = support::finish(child);
    assert!(ended.code != 0 && ended.stdout.contains("cancelled"), "{ended:?}");
}

#[test]
fn the_blob_tasks_copy_from_and_to_a_root_in_object_storage() {
    const PACKAGE: &str = r#"<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" DTS:ObjectName="Blobs" DTS:CreationName="Microsoft.Package">
      <DTS:Property DTS:Name="PackageFormatVersion">8</DTS:Property>
      <DTS:ConnectionManagers><DTS:ConnectionManager DTS:ObjectName="Store" DTS:CreationName="AzureStorage">
        <DTS:ObjectData><AzureStorageConnectionManager/></DTS:ObjectData>
      </DTS:ConnectionManager></DTS:ConnectionManagers>
      <DTS:Executables><DTS:Executable DTS:ObjectName="Copy" DTS:CreationName="TASK">
        <DTS:ObjectData><TASK ConnectionId="Store" BlobContainer="sales" BlobDirectory="in/" LocalDirectory="work"/></DTS:ObjectData>
      </DTS:Executable></DTS:Executables>
    </DTS:Executable>"#;
    const LISTING: &str = "<ListBucketResult><Contents><Key>sales/in/a.csv</Key><Size>5</Size>\
        <LastModified>2024-01-01T00:00:00Z</LastModified></Contents></ListBucketResult>";
    let (cloud, requests) = Cloud::stand_in(|head| {
        let ended = |tag: &str, inner: &str| {
            (200, "", format!("<{tag}MultipartUploadResult>{inner}</{tag}MultipartUploadResult>"))
        };
        Some(match head.split(' ').next()? {
            "GET" if head.contains("list-type") => (200, "", LISTING.into()),
            "GET" => (206, "ETag: \"a\"\r\nContent-Range: bytes 0-4/5\r\n", "id\n1\n".into()),
            "POST" if head.contains("uploadId") => ended("Complete", "<ETag>a</ETag>"),
            "POST" => ended("Initiate", "<UploadId>7</UploadId>"),
            _ => (200, "ETag: \"a\"\r\n", "id\n1\n".into()),
        })
    });
    let methods = |task: &str| {
        cloud.write(cloud.file("blobs.dtsx"), &PACKAGE.replace("TASK", task));
        cloud.succeeds("tasks: [run_package: blobs.dtsx]", &["--connection", "Store=s3://lake"]);
        let own = requests.try_iter().filter(|line| line.contains(" /lake/sales/in/a.csv"));
        Vec::from_iter(own.filter_map(|line| Some(line.split_once(' ')?.0.to_owned())))
    };
    assert_eq!(methods("CopyFromBlobTask"), ["HEAD", "GET"]);
    assert_eq!(read(cloud.file("work/a.csv")), "id\n1\n");
    assert_eq!(methods("CopyToBlobTask"), ["POST", "PUT", "POST"]);
}

#[test]
fn an_object_of_no_bytes_replaces_the_old_one() {
    let cloud = Cloud::real();
    cloud.put("in.csv", "id\n");
    cloud.put("out.csv", "old");
    cloud.succeeds(&flow(&[READ, "write_csv: { path: s3://BUCKET/out.csv, header: false }"]), &[]);
    assert_eq!(cloud.get("out.csv"), "");
}
