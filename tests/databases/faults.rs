//! What goes wrong with a database is told with its cause and its remedy, and never with the password.

use std::net::TcpListener;

use rowmill_test_databases::{must, server};

use crate::components::{FAST, WRITE, load, source};
use crate::site::{MODES, Site, said};
use crate::support::finish;

crate::tests! {
    everywhere: a_missing_table_is_named, a_changed_column_is_named;
    on_odbc: a_connection_string_shows_no_password;
    on_tds: a_connection_string_shows_no_password;
    to_postgresql: a_connection_is_lost_in_mid_load;
    on_postgresql:
        a_refused_login_shows_no_password,
        a_bare_at_sign_in_a_password_is_refused,
        a_password_may_have_any_character,
        an_at_sign_may_stand_among_the_settings,
        an_untrusted_certificate_is_refused,
        a_server_that_hangs_up_is_unreachable;
}

/// Each has the words `Kestrel` and `Marmot`, so that a part of it is found as well as the whole.
const PASSWORDS: [&str; 10] = [
    "Kestrel@Marmot",
    "Kestrel/Marmot",
    "Kestrel?Marmot",
    "Kestrel?Marmot=1",
    "Kestrel%Marmot%4",
    r#"Kestrel'"\Marmot"#,
    "Kestrel@x/Marmot",
    "Kestrel@x?Marmot=1",
    "Kestrel@x?marmot=1",
    "Kestrel@x:Marmot#&",
];

fn loading(site: &Site) -> &Site {
    site.input("id", [1]);
    site.dtsx(&load(FAST, "id i4"))
}

/// The password of the site's URL, and what follows its `@`.
fn parts(site: &Site) -> (&str, &str) {
    let (login, place) = site.database.target().split_once('@').expect("the URL has a login");
    (login.rsplit_once(':').expect("it has a password").1, place)
}

fn encoded(password: &str) -> String {
    password.chars().map(|c| if c.is_alphanumeric() { c.to_string() } else { format!("%{:02X}", c as u32) }).collect()
}

/// Runs the package on a target, in both formats of the log, where it must fail without showing these secrets.
#[track_caller]
fn refused(site: &Site, target: &str, says: &[&str], secrets: &[&str]) {
    // A target that was misread must not be followed to another host.
    let is_local = |identity: String| identity.contains("localhost") || identity.contains("127.0.0.1");
    assert!(server(target).map_or(true, |server| is_local(server.identity())));
    for format in ["text", "json"] {
        let said = said(finish(site.start_on(target, &["--log-format", format])), 1, says);
        assert!(!secrets.iter().any(|secret| said.contains(secret)), "{target}:\n{said}");
    }
}

fn a_refused_login_shows_no_password(site: &Site) {
    let (_, place) = parts(loading(site));
    let url = |password: &str| format!("postgresql://rowmill:{password}@{place}");
    let says = ["the connection `db`", "password authentication failed", "check the user, the password"];
    refused(site, &url(&encoded(&PASSWORDS.concat())), &says, &["Kestrel", "Marmot"]);
    for password in PASSWORDS.iter().filter(|password| !password.contains('@')) {
        refused(site, &url(password), &["PASSWORD"], &["Kestrel", "Marmot"]);
    }
    let elsewhere = site.database.target().replace("/test_", "/no_");
    refused(site, &elsewhere, &["does not exist", "the name of the database"], &[parts(site).0]);
}

fn a_connection_string_shows_no_password(site: &Site) {
    let (password, own) = (PASSWORDS[..6].concat() + ";Marmot", loading(site).database.target());
    let mut targets = Vec::new();
    if own.starts_with("odbc:") {
        let (before, after) = own.split_once("Pwd=").expect("it has a password");
        targets.push(format!("{before}Pwd={{{password}}};{}", after.split_once(';').unwrap_or_default().1));
    } else if let Some(server) = site.database.test_server() {
        let (port, quoted) = (server.port(), password.replace('"', r#""""#));
        targets.push(format!(r#"Provider=SQLOLEDB;Data Source=127.0.0.1,{port};User ID=etl;Password="{quoted}""#));
        targets.push(own.replace(parts(site).0, &encoded(&password)));
    }
    targets.iter().for_each(|target| refused(site, target, &["login", "check the user"], &["Kestrel", "armot"]));
}

/// What follows a bare `@` could be taken for a host, so these go only to `check`, which connects to nothing.
fn a_bare_at_sign_in_a_password_is_refused(site: &Site) {
    let (_, place) = parts(site);
    for password in PASSWORDS.iter().filter(|password| password.contains('@')) {
        site.yaml(&format!(
            "  server: 'postgresql://rowmill:{password}@{place}'
flow:
  - read_csv: {{ path: in.csv, columns: [id] }}
  - write_table: {{ connection: server, table: target }}"
        ));
        for format in ["text", "json"] {
            let said = said(site.command("check", format), 1, &["bad-target", "%40"]);
            assert!(!said.contains("Kestrel") && !said.contains("armot"), "{said}");
        }
    }
}

/// Runs a test as a new user with this password and SCRAM, who is named after the database and may write `target`.
fn as_user(site: &Site, suffix: &str, password: &str, test: impl FnOnce(&str)) {
    let user = site.rows("SELECT current_database()").remove(0) + suffix;
    site.sql(&format!(
        r#"SET password_encryption = 'scram-sha-256';; CREATE TABLE target (id int);;
           CREATE USER "{user}" PASSWORD $${password}$$;; GRANT ALL ON target TO "{user}""#
    ));
    test(&user);
    assert_eq!(site.rows("SELECT id FROM target"), ["1"]);
    site.sql(&format!(r#"DROP TABLE target;; DROP USER "{user}""#));
}

fn a_password_may_have_any_character(site: &Site) {
    let (password, (_, place)) = (PASSWORDS.concat(), parts(loading(site)));
    as_user(site, "", &password, |user| {
        let url = format!("postgresql://{user}:{}@{place}", encoded(&password));
        said(finish(site.start_on(&url, &[])), 0, &[]);
        site.dtsx(&load(FAST, "gone i4"));
        refused(site, &url, &["no column `gone`"], &["Kestrel", "Marmot"]);
    });
}

fn an_at_sign_may_stand_among_the_settings(site: &Site) {
    let (_, place) = parts(loading(site));
    as_user(site, "@branch", "Kestrel", |user| {
        let url = format!("postgresql://{place}&user={user}&password=Kestrel");
        assert!(must(server(&url)).identity().starts_with(&format!("postgresql://{user}@localhost:")));
        said(finish(site.start_on(&url, &[])), 0, &[]);
    });
}

fn an_untrusted_certificate_is_refused(site: &Site) {
    let (plain, _) = loading(site).database.target().split_once('?').expect("the URL has settings");
    let secrets = [parts(site).0];
    refused(site, plain, &["no certificate that is trusted", "sslrootcert=FILE"], &secrets);
    refused(site, &format!("{plain}?sslrootcert=absent.pem"), &["absent.pem"], &secrets);
    refused(site, &format!("{plain}?sslmode=require"), &["there is no table"], &secrets);
}

fn a_server_that_hangs_up_is_unreachable(site: &Site) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let url = format!("postgresql://etl:Kestrel@{}/sales", listener.local_addr().expect("it has an address"));
    std::thread::spawn(move || listener.incoming().for_each(drop));
    refused(loading(site), &url, &["cannot reach postgresql://etl@localhost", "check the host"], &["Kestrel"]);
}

fn a_missing_table_is_named(site: &Site) {
    site.numbers(1);
    loading(site).fails("", &["error[missing-table]", "Target", "Load › Out", "--create-tables"]);
    site.flow(&["read_query: { connection: db, query: select * from gone }", "write_csv: out.csv"]);
    site.fails("", &["error[missing-table]", "gone", "help"]);
}

fn a_changed_column_is_named(site: &Site) {
    let stored = "int GENERATED ALWAYS AS (2 * ident) STORED";
    site.sql(&format!(
        "CREATE TABLE target (ident int, day date, twice {})",
        site.pick(stored, stored, "AS 2 * ident")
    ));
    site.input("id", [1]);
    for (column, says) in [
        ("idnet i4", ["has no column `idnet`", "`ident`"]),
        ("day guid", ["`day`", "change the column's type"]),
        ("twice i4", ["`twice`", "filled by the server"]),
    ] {
        site.dtsx(&load(FAST, column)).fails("", &["error[changed-column]", says[0], says[1]]);
    }
    for settings in [r#"AccessMode="0" OpenRowset="Target""#, r#"AccessMode="2" SqlCommand="SELECT * FROM Target""#] {
        site.dtsx_flow(&[&source("OLEDBSource", settings, "idnet i4"), WRITE]);
        site.fails("", &["error[changed-column]", "has no column `idnet`", "`ident`"]);
        site.dtsx_flow(&[&source("OLEDBSource", settings, "day guid"), WRITE]);
        site.fails("", &["error[changed-column]", "`day`", "DT_GUID"]);
    }
    let query = source("OLEDBSource", r#"AccessMode="2" SqlCommand="SELECT idnet FROM Target""#, "idnet i4");
    site.dtsx_flow(&[&query, WRITE]).fails("", &["error[changed-column]", "idnet", "help"]);
}

fn a_connection_is_lost_in_mid_load(site: &Site) {
    site.sql(
        "CREATE TABLE target (id int CHECK (id <> 1500 OR pg_terminate_backend(pg_backend_pid()) AND pg_sleep(9) IS NULL));;
         CREATE TABLE other (id int);; INSERT INTO target VALUES (0)",
    );
    site.input("id", 1..=3000);
    let read = "{ name: In, read_csv: { path: in.csv, columns: { id: int32 } } }";
    // The loss is no fault of a row, so it is not ignored.
    let ignoring = "{ write_table: { connection: db, table: target }, on_error: ignore }";
    let second = "{ from: In, write_table: { connection: db, table: other } }";
    for steps in [&[read, "write_table: { connection: db, table: target }"][..], &[read, ignoring, second]] {
        for mode in &MODES[1..] {
            site.flow(steps).fails(mode, &["error[connection-lost]", "run again"]);
            assert_eq!(site.rows("SELECT id FROM target UNION ALL SELECT id FROM other"), ["0"]);
        }
    }
}
