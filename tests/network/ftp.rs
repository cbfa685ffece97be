//! The FTP Task.

use std::time::{Duration, Instant};

use super::{LOGIN, Site, dtsx, fails, holders, package, rowmill, succeeds, support};

fn operations(operations: &[&str]) -> String {
    let task = |operation: &&str| {
        let connection = if operation.contains("remote") { "connection: server, " } else { "" };
        format!("ftp: {{ {connection}operation: {operation} }}")
    };
    let tasks: Vec<_> = operations.iter().map(task).collect();
    package("ftp", &tasks.iter().map(String::as_str).collect::<Vec<_>>())
}

fn every_operation(kind: &str, scheme: &str, options: &str) -> Site {
    let site = Site::start(kind);
    let run = |list: &[&str]| site.run(&operations(list), &site.url(scheme, LOGIN, options));
    let (odd, large) = ("it's $(å) b.CSV", "line\r\nline\n\0".repeat(100_000));
    site.write("out/a.csv", &large);
    site.write(&format!("out/{odd}"), "");
    site.write("out/c.txt", "c");
    site.write("remote/box/folder.csv/kept", "");
    let (send, receive) = ("send, local: out/*.csv, remote: /box", "receive, remote: box/*.csv, local: in");
    succeeds(run(&["create_local_folder, local: in", "create_remote_folder, remote: /new", send, receive]));
    assert_eq!([site.list("in"), site.list("remote")], [["a.csv", odd], ["box", "new"]]);
    assert!(site.read("remote/box/a.csv") == large && site.read("in/a.csv") == large);

    site.write("out/a.csv", "new");
    for refused in [send, receive] {
        fails(run(&[refused]), "already exists");
    }
    fails(run(&["receive, remote: /box/*.xml, local: in"]), "no file matches");
    fails(run(&["receive, remote: /box/gone.csv, local: in"]), "cannot receive");
    fails(run(&["remove_remote_folder, remote: /box"]), "cannot remove");
    fails(run(&[r#"create_remote_folder, remote: "x\r\nRMD new""#]), "control character");
    let again = [send, receive, "create_remote_folder, remote: /new"].map(|task| format!("{task}, overwrite: true"));
    succeeds(run(&again.each_ref().map(String::as_str)));
    assert_eq!((site.read("in/a.csv").as_str(), site.list("in").len()), ("new", 2));

    succeeds(run(&[
        "delete_remote, remote: /gone, stop_on_failure: false",
        "delete_remote, remote: /box/*.*",
        "remove_remote_folder, remote: /new",
        "delete_local, local: in/*",
        "remove_local_folder, local: in",
    ]));
    assert_eq!([site.list("remote"), site.list("remote/box")], [["box"], ["folder.csv"]]);
    assert!(!site.path("in").exists());
    site
}

#[test]
fn ftp_in_passive_mode() {
    let site = every_operation("ftp", "ftp", "");
    let package = operations(&["create_remote_folder, remote: x"]);
    fails(site.run(&package, &site.url("ftp", "etl:s3cret-not@", "")), "530");
    fails(site.run(&package, &site.url("ftps", LOGIN, "")), "cannot log in");
}

#[test]
fn ftp_in_active_mode_without_mlsd() {
    every_operation("ftp-old", "ftp", "passive=false");
}

#[test]
fn ftps_checks_the_certificate() {
    let site = every_operation("ftps", "ftps", "ca_file=ca.pem");
    fails(site.run(&operations(&["create_remote_folder, remote: x"]), &site.url("ftps", LOGIN, "")), "ca_file");
}

#[test]
fn ftps_from_the_first_byte() {
    every_operation("ftps-implicit", "ftps", "ca_file=ca.pem&tls=implicit");
}

#[cfg(unix)]
#[test]
fn a_killed_upload_leaves_the_old_file_and_the_next_clears_up() {
    for (kind, options) in [("ftp", ""), ("sftp", "known_hosts=known_hosts")] {
        let site = Site::start(kind);
        let (package, url) =
            (operations(&["send, local: a.csv, remote: /, overwrite: true"]), site.url(kind, LOGIN, options));
        site.write("remote/a.csv", "old");
        site.write("p.yaml", &package);
        // The upload cannot end while this pipe is open.
        assert!(std::process::Command::new("mkfifo").arg(site.path("a.csv")).status().unwrap().success());
        let pipe = std::fs::File::options().read(true).write(true).open(site.path("a.csv")).unwrap();
        let mut child =
            support::start(site.folder.path(), &["run", "p.yaml", "--connection", &format!("server={url}")]);
        let started = Instant::now();
        while site.list("remote").len() < 2 && started.elapsed() < Duration::from_secs(30) {
            std::thread::sleep(Duration::from_millis(10));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        drop(pipe);
        assert_eq!(site.list("remote"), [".a.csv.part", "a.csv"]);
        assert_eq!(site.read("remote/a.csv"), "old");

        std::fs::remove_file(site.path("a.csv")).unwrap();
        site.write("a.csv", "new");
        succeeds(site.run(&package, &url));
        assert_eq!((site.list("remote"), site.read("remote/a.csv")), (vec!["a.csv".to_owned()], "new".to_owned()));
    }
}

#[test]
fn a_server_that_forbids_renaming_needs_a_direct_upload() {
    let (site, package) = (Site::start("ftp-drop"), operations(&["send, local: a.csv, remote: /, overwrite: true"]));
    site.write("remote/a.csv", "old");
    site.write("a.csv", "new");
    fails(site.run(&package, &site.url("ftp", LOGIN, "")), "`direct=true`");
    assert_eq!((site.list("remote").len(), site.read("remote/a.csv").as_str()), (1, "old"));
    succeeds(site.run(&package, &site.url("ftp", LOGIN, "direct=true")));
    assert_eq!(site.read("remote/a.csv"), "new");
}

#[test]
fn sftp_checks_the_host_key() {
    let site = every_operation("sftp", "sftp", "known_hosts=known_hosts");
    let package = operations(&["create_remote_folder, remote: x, overwrite: true"]);
    let run = |login, options: &str| site.run(&package, &site.url("sftp", login, options));
    let fingerprint = site.read("fingerprint");
    site.write("empty", "");
    fails(run(LOGIN, "known_hosts=empty"), &format!("{fingerprint} is not known"));
    fails(run(LOGIN, "host_key=SHA256:other"), "is not the one expected");
    fails(run("etl:s3cret-not@", "verify=false"), "cannot log in");
    assert!(!site.path("remote/x").exists());
    succeeds(run("etl@", &format!("host_key={fingerprint}&key_file=id")));
}

#[test]
fn a_faulty_server_changes_no_local_file() {
    let site = Site::start("ftp-faulty");
    site.write("in/a.csv", "old");
    let url = site.url("ftp", LOGIN, "");
    fails(site.run(&operations(&["receive, remote: /*.csv, local: in"]), &url), "not the plain name");

    let stalls = operations(&["receive, remote: /a.csv, local: in, overwrite: true"]);
    site.write("p.yaml", &stalls);
    let child = support::start(site.folder.path(), &["run", "p.yaml", "--connection", &format!("server={url}")]);
    let started = Instant::now();
    while !site.path("stalled").exists() && started.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(10));
    }
    // SAFETY: the call takes no pointer, and the child has not been waited for, so the id is still its own.
    unsafe { libc::kill(child.id().cast_signed(), libc::SIGTERM) };
    let signalled = Instant::now();
    assert_eq!(support::finish(child).code, 3);
    assert!(signalled.elapsed() < Duration::from_secs(2));
    assert_eq!(site.list("in"), ["a.csv"]);

    fails(site.run(&stalls, &site.url("ftp", LOGIN, "timeout=1")), "silent for 1 s");
    assert_eq!((site.read("in/a.csv"), site.list("in")), ("old".to_owned(), vec!["a.csv".to_owned()]));
}

#[test]
fn a_dtsx_sends_and_receives_as_text() {
    let site = Site::start("ftp");
    let server = |password: &str| {
        format!(
            r#"<DTS:ConnectionManager DTS:ConnectionString="127.0.0.1:{}">
              <DTS:FtpConnection DTS:ServerName="127.0.0.1" DTS:ServerUserName="etl">
              <DTS:Property DTS:Name="ServerPassword" Sensitive="1"{password}</DTS:Property>
            </DTS:FtpConnection></DTS:ConnectionManager>"#,
            site.port
        )
    };
    let package = |format, password, settings: &str, local| {
        let data = format!(r#"<FtpData ConnectionName="{{A1}}" TaskTransferAscii="True" {settings}/>"#);
        dtsx(format, ("FTP", &server(password)), ("FtpTask", &data), &holders(local))
    };
    site.write("in/kept", "");
    site.write("a.txt", "a\r\nb\n");
    let send = r#"TaskLocalPath="User::Text" TaskIsLocalPathVar="True" TaskRemotePath="/""#;
    site.write("p.dtsx", package(6, ">s3cret/pw", send, "a.txt"));
    succeeds(rowmill(site.folder.path(), &["run", "p.dtsx"]));
    assert_eq!(site.read("remote/a.txt"), "a\nb\n");

    let receive = r#"TaskLocalPath="file" TaskRemotePath="/a.txt" TaskOperationType="Receive""#;
    let locked = package(8, r#" Encrypted="1">AQAAAA=="#, receive, "in");
    fails(site.run(&locked, &site.url("ftp", "", "")), "encrypted password");
    succeeds(site.run(&locked, &site.url("ftp", LOGIN, "")));
    assert_eq!(site.read("in/a.txt"), "a\r\nb\r\n");
}

#[test]
fn a_download_that_is_cut_short_fails_whatever_the_server_confirms() {
    let site = Site::start("ftp-flaky");
    site.write("remote/a.csv", "part");
    site.write("in/a.csv", "old");
    let package = operations(&["receive, remote: /a.csv, local: in, overwrite: true"]);
    fails(site.run(&package, &site.url("ftp", LOGIN, "")), "only 4 of its 1000 bytes arrived");
    assert_eq!(site.read("in/a.csv"), "old");
}

#[test]
fn a_late_answer_is_not_taken_for_the_next() {
    let site = Site::start("ftp-flaky");
    ["remote/a.csv", "remote/b.csv"].iter().for_each(|name| site.write(name, ""));
    let package = operations(&["delete_remote, remote: /*.csv, stop_on_failure: false"]);
    let ended = site.run(&package, &site.url("ftp", LOGIN, "timeout=2"));
    assert!(["silent for 2 s", "550 Kept"].iter().all(|words| ended.stderr.contains(words)), "{ended:?}");
}

#[test]
fn an_upload_in_active_mode_times_out() {
    let site = Site::start("ftp-flaky");
    // It has no end, so no buffer can take it all.
    let package = operations(&["send, local: /dev/zero, remote: /, overwrite: true"]);
    fails(site.run(&package, &site.url("ftp", LOGIN, "passive=false&direct=true&timeout=1")), "silent for 1 s");
}

#[test]
fn a_server_that_never_calls_back_is_silent() {
    let (site, package) = (Site::start("ftp-silent"), operations(&["receive, remote: /a.csv, local: ."]));
    fails(site.run(&package, &site.url("ftp", LOGIN, "passive=false&timeout=1")), "FTP needs `passive`");
}

#[test]
fn sftp_answers_a_prompt_and_knows_a_host_in_any_case() {
    let (site, package) = (Site::start("sftp-prompt"), operations(&["create_remote_folder, remote: x"]));
    site.write("known_hosts", site.read("known_hosts").replace("127.0.0.1", "localhost"));
    let url = |login| site.url("sftp", login, "known_hosts=known_hosts").replace("127.0.0.1", "LocalHost");
    fails(site.run(&package, &url("etl:s3cret-not@")), "Authentication failed");
    succeeds(site.run(&package, &url(LOGIN)));
    assert_eq!(site.list("remote"), ["x"]);
}

#[test]
fn a_missing_password_hides_no_mistake() {
    let folder = tempfile::tempdir().unwrap();
    let server = r#"<DTS:ConnectionManager DTS:ConnectionString="127.0.0.1:0">
        <DTS:FtpConnection DTS:ServerName="127.0.0.1" DTS:ServerUserName="etl">
        <DTS:Property DTS:Name="ServerPassword" Sensitive="1" Encrypted="1">AQAAAA==</DTS:Property>
        </DTS:FtpConnection></DTS:ConnectionManager>"#;
    for (variable, words) in [("Text", ["needs-settings", "encrypted password"]), ("Gone", ["blocked", "Gone"])] {
        let data = format!(
            r#"<FtpData ConnectionName="{{A1}}" TaskLocalPath="User::{variable}" TaskIsLocalPathVar="True" TaskRemotePath="/"/>"#
        );
        let package = dtsx(8, ("FTP", server), ("FtpTask", &data), &holders("a.txt"));
        std::fs::write(folder.path().join("p.dtsx"), package).unwrap();
        let ended = rowmill(folder.path(), &["check", "p.dtsx", "--format", "json"]);
        assert!(words.iter().all(|word| ended.stdout.contains(word)), "{ended:?}");
    }
}
