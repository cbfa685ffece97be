//! What only ODBC needs: targets, failed logins, and a driver's ways.

use std::process::Command;

use rowmill_db::{Parameter, Step, Watch, codes};
use rowmill_model::connections::{Database, Interface, Secret};
use rowmill_test_databases::{must, server};
use rowmill_types::{Column, DataType};

use crate::subject::{Subject, checking, numbers, rows, sql};

crate::tests!(
    a_package_gives_its_string_in_parts,
    finds_named_drivers_and_sources,
    a_failed_login_names_its_cause,
    sizes_that_the_driver_makes_up_cut_nothing,
    gives_messages_and_outputs,
    a_driver_that_rolls_back_fails_the_commit,
    reads_through_a_server_cursor,
    a_lost_connection_is_named,
    a_commit_that_is_not_answered_is_in_doubt,
);

/// The value of a keyword in the test database's target.
fn setting(db: &Subject, keyword: &str) -> String {
    let mut pairs = db.database.target().trim_start_matches("odbc:").split(';').filter_map(|pair| pair.split_once('='));
    pairs.find(|pair| pair.0 == keyword).expect(keyword).1.to_owned()
}

fn with(db: &Subject, keyword: &str, value: &str) -> String {
    db.database.target().replace(&format!("{keyword}={}", setting(db, keyword)), &format!("{keyword}={value}"))
}

fn reconnect(db: &mut Subject, more: &str) {
    db.session = must(must(server(&format!("{};{more}", db.database.target()))).connect(&db.watch));
}

fn a_package_gives_its_string_in_parts(db: &mut Subject) {
    let (user, password) = (setting(db, "Database"), "a;b}+%41 é");
    db.run(&format!("create role {user} login password '{password}'"));
    let target = Secret::new(with(db, "Database", "elsewhere").trim_start_matches("odbc:"));
    let parts = [("InitialCatalog", &*user), ("UserName", &user), ("Password", password)];
    let parts = parts.into_iter().map(|(part, value)| (part, Secret::new(value))).collect();
    let settings = Database { interface: Interface::Odbc, target, parts, ..Database::default() };
    let server = must(rowmill_db::server(&settings, &|path| Ok(path.into())));
    assert_eq!(server.secrets(), [password]);
    db.session = must(server.connect(&db.watch));
    assert_eq!(db.lines("select current_user = current_database()"), ["true"]);
    db.database.run(&format!("drop role {user}"));
}

/// The driver manager reads its variables once, so this test runs itself again with them set.
fn finds_named_drivers_and_sources(db: &mut Subject) {
    if let Ok(password) = std::env::var("ROWMILL_TEST_DSN_PASSWORD") {
        for target in [
            with(db, "Driver", "{Test driver}"),
            format!("odbc:DSN=Shared;PWD={password}"),
            format!("Dsn=own;pwd={password}"),
        ] {
            db.session = must(must(server(&target)).connect(&db.watch));
            assert_eq!(db.lines("select 'é'"), ["é"]);
        }
        return;
    }
    let (folder, driver) = (tempfile::tempdir().expect("a folder"), setting(db, "Driver"));
    // Debian's own entries leave out the folder.
    let library = driver.strip_prefix("/usr/lib/").and_then(|path| path.rsplit('/').next()).unwrap_or(&driver);
    let [server, port, database, user] = ["Server", "Port", "Database", "Uid"].map(|keyword| setting(db, keyword));
    let source =
        format!("Driver=Test driver\nServername={server}\nPort={port}\nDatabase={database}\nUsername={user}\n");
    for (file, text) in [
        ("odbcinst.ini", format!("[Test driver]\nDriver={library}\n")),
        ("odbc.ini", format!("[Shared]\n{source}")),
        ("own.ini", format!("[Own]\n{source}")),
    ] {
        std::fs::write(folder.path().join(file), text).expect("a file");
    }
    let output = Command::new(std::env::current_exe().expect("this program"))
        .args(["--exact", "odbc/odbc::finds_named_drivers_and_sources"])
        .env("ROWMILL_TEST_DSN_PASSWORD", setting(db, "Pwd"))
        .envs([("ODBCSYSINI", folder.path().to_owned()), ("ODBCINI", folder.path().join("own.ini"))])
        .output()
        .expect("it runs");
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
}

fn a_failed_login_names_its_cause(db: &mut Subject) {
    // A port of our own, at which each connection is closed at once.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a port");
    let port = listener.local_addr().expect("its address").port().to_string();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    for (target, code) in [
        (with(db, "Pwd", "hunter2"), codes::LOGIN),
        (with(db, "Database", "nowhere"), codes::LOGIN),
        (with(db, "Port", &port), codes::UNREACHABLE),
        (with(db, "SSLMode", "verify-full"), codes::CERTIFICATE),
        (with(db, "Driver", "{No such driver}"), codes::BAD_TARGET),
        ("odbc:DSN=No such source;PWD=hunter2".to_owned(), codes::BAD_TARGET),
        ("odbc:PWD=hunter2".to_owned(), codes::BAD_TARGET),
    ] {
        let error = server(&target).and_then(|server| server.connect(&db.watch)).err().expect(code);
        assert_eq!(error.code, code, "{error}");
        let printed = error.to_string();
        assert!(error.help.is_some() && !printed.contains("hunter2") && !printed.contains(&setting(db, "Pwd")));
    }
}

fn sizes_that_the_driver_makes_up_cut_nothing(db: &mut Subject) {
    db.run("create table t (note varchar, amount numeric, details json)");
    let (note, amount) = ("é".repeat(300), format!("{0}.{0}", "1234567890".repeat(4)));
    db.run(&format!("insert into t values ('{note}', {amount}, '\"{note}\"')"));
    assert_eq!(db.lines("select * from t"), [format!("{note}|{amount}|\"{note}\"")]);
    let expected = [Some(DataType::STRING), None, Some(DataType::STRING)];
    let described = must(db.session.describe(&sql("select * from t"), &[], &db.watch));
    assert_eq!(described.iter().map(|column| column.data_type).collect::<Vec<_>>(), expected);
    assert_eq!(db.table("t").columns.iter().map(|column| column.data_type).collect::<Vec<_>>(), expected);
}

fn gives_messages_and_outputs(db: &mut Subject) {
    let messages = db.run("do 'begin raise notice ''half way''; end'").messages;
    assert!(messages.iter().any(|message| message.contains("half way")), "{messages:?}");
    db.run("create function twice(a int, inout b int) language sql as 'select 2 * a + b'");
    let parameters = [numbers([20]).into(), Parameter { value: Column::int(DataType::I4, 2), is_output: true }];
    let reply = must(db.session.run(&sql("{call twice(?, ?)}"), &parameters, None, &db.watch));
    assert_eq!(reply.outputs.iter().map(|output| output.quote(0)).collect::<Vec<_>>(), ["42"]);
}

fn a_driver_that_rolls_back_fails_the_commit(db: &mut Subject) {
    db.run("create table t (id int primary key)");
    for after_an_error in ["Protocol=7.4-0", "Protocol=7.4-1"] {
        reconnect(db, after_an_error);
        db.step(Step::Begin(None));
        db.run("insert into t values (1)");
        db.error("insert into t values (1)");
        assert!(db.session.transact(Step::Commit, &db.watch).is_err());
        db.step(Step::Rollback);
    }
}

fn reads_through_a_server_cursor(db: &mut Subject) {
    reconnect(db, "UseDeclareFetch=1;Fetch=100");
    let expected: Vec<String> = (1..=1000).map(|length| "x".repeat(length)).collect();
    assert_eq!(db.lines("select repeat('x', n)::varchar from generate_series(1, 1000) n"), expected);
    assert_eq!(db.lines("select n from generate_series(1, 1000) n").len(), 1000);
}

fn a_lost_connection_is_named(db: &mut Subject) {
    db.run("create table t (id int)");
    let (process, mut other) = (db.lines("select pg_backend_pid()").remove(0), db.database.connect());
    db.step(Step::Begin(None));
    let batches = [false, true].into_iter().map(|is_last| {
        if is_last {
            other.run(&sql(&format!("select pg_terminate_backend({process}, 10000)")), &[], None, &Watch::default())?;
        }
        Ok(rows([numbers(0..500)]))
    });
    let problem = db.load_with("t", &[0], &checking(), batches).expect_err("the server has gone").problem;
    assert_eq!(problem.code, codes::CONNECTION_LOST, "{problem}");
    assert_eq!(db.database.rows("select count(*) from t"), ["0"]);
}

fn a_commit_that_is_not_answered_is_in_doubt(db: &mut Subject) {
    db.run("create table t (id int unique initially deferred)");
    let mut holder = db.database.connect();
    must(holder.transact(Step::Begin(None), &db.watch));
    must(holder.run(&sql("insert into t values (1)"), &[], None, &db.watch));
    db.step(Step::Begin(None));
    db.run("insert into t values (1)");
    let problem = db.session.transact(Step::Commit, &db.watch.within(1)).expect_err("the key is held");
    assert!(["may have taken effect", "within 1 s"].iter().all(|words| problem.message.contains(words)), "{problem}");
    db.step(Step::Rollback);
    assert_eq!(db.error("select 1").code, codes::CONNECTION_LOST);
}
