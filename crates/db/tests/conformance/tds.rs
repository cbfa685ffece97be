//! What only the stand-in for SQL Server can show: logins, TLS, what goes over the wire, and broken connections.

use std::sync::{Arc, mpsc};

use rowmill_db::{Step, Watch, codes};
use rowmill_diagnostic::Result;
use rowmill_model::components::{FastLoad, FastLoadOptions};
use rowmill_tds_test_server::{ACCESS_TOKEN, DATABASE, Encryption, PASSWORD, TestServer, USER};
use rowmill_test_databases::{Answer, must, server};

use crate::subject::{Subject, checking, numbers, rows, sql, taken};

crate::tests!(
    encrypts_as_its_provider_would,
    a_certificate_may_be_named,
    takes_an_access_token,
    a_refused_login_names_its_remedy,
    a_batch_goes_untouched,
    many_rows_share_a_round_trip,
    a_load_is_one_statement_with_its_hints,
    warns_of_the_hints_that_it_cannot_send,
    a_connection_lost_in_a_load_leaves_no_rows,
    a_connection_lost_in_a_query_is_an_error,
);

fn stand_in(db: &Subject) -> &TestServer {
    db.database.test_server().expect("the stand-in")
}

/// Logs in to a target in which `{at}`, `{port}` and `{login}` stand for the server's, and says if that is encrypted.
fn log_in(to: &TestServer, target: &str) -> Result<bool> {
    let target = (target.replace("{at}", &format!("{USER}:{PASSWORD}@127.0.0.1:{{port}}/{DATABASE}")))
        .replace("{login}", &format!("Server=127.0.0.1,{{port}};UID={USER};PWD={PASSWORD}"))
        .replace("{port}", &to.port().to_string());
    let session = server(&target).and_then(|server| server.connect(&Watch::default()));
    session.inspect_err(|problem| assert!(!format!("{problem:?}").contains(PASSWORD), "{problem}"))?;
    Ok(to.record().logins.pop().expect("a login"))
}

fn encrypts_as_its_provider_would(_: &mut Subject) {
    let servers = [Encryption::Unavailable, Encryption::Offered, Encryption::Forced];
    let servers = servers.map(|encryption| TestServer::with(encryption).expect("a server"));
    let (plain, encrypted, refused) = (Ok(false), Ok(true), Err(codes::CERTIFICATE));
    for (target, expected) in [
        ("Provider=SQLNCLI11.1;{login}", [plain, plain, encrypted]),
        ("Driver={ODBC Driver 17 for SQL Server};{login}", [plain, plain, encrypted]),
        ("{login};Encrypt=True", [refused; 3]),
        ("{login};Encrypt=True;TrustServerCertificate=True", [refused, encrypted, encrypted]),
        ("Provider=MSOLEDBSQL19;{login}", [refused; 3]),
        ("Driver={ODBC Driver 18 for SQL Server};{login};Encrypt=no", [plain, plain, refused]),
        ("sqlserver://{at}", [refused; 3]),
    ] {
        assert_eq!(
            servers.each_ref().map(|to| log_in(to, target).map_err(|problem| problem.code)),
            expected,
            "{target}"
        );
    }
    let untrusted = log_in(&servers[1], "sqlserver://{at}").expect_err("it signs itself").to_string();
    assert!(untrusted.contains("self-signed") && untrusted.contains("SSL_CERT_FILE"), "{untrusted}");
}

fn a_certificate_may_be_named(db: &mut Subject) {
    let (own, other) = (stand_in(db), TestServer::start().expect("a server"));
    for encrypt in ["true", "strict"] {
        let target = format!("sqlserver://{{at}}?encrypt={encrypt}&server_certificate={}", own.certificate().display());
        assert!(must(log_in(own, &target)));
        assert_eq!(log_in(&other, &target).expect_err("another certificate").code, codes::CERTIFICATE);
    }
}

fn takes_an_access_token(db: &mut Subject) {
    let with = |token| format!("sqlserver://127.0.0.1:{{port}}?trust_server_certificate=true&access_token={token}");
    assert!(must(log_in(stand_in(db), &with(ACCESS_TOKEN))));
    let problem = log_in(stand_in(db), &with(PASSWORD)).expect_err("not the token");
    assert!(problem.code == codes::LOGIN && problem.to_string().contains("token"), "{problem}");
}

fn a_refused_login_names_its_remedy(db: &mut Subject) {
    for (target, cause, remedy) in [
        ("{login};User ID=nobody", "Login failed for user 'nobody'", "check the user and the password"),
        ("{login};Password=", "Login failed", "has no password, which a package keeps only"),
        ("{login};Database=Archive", "Cannot open database", "check that the database Archive exists"),
    ] {
        let problem = log_in(stand_in(db), target).expect_err(target);
        assert_eq!(problem.code, codes::LOGIN);
        assert!(problem.message.contains(cause) && problem.to_string().contains(remedy), "{problem}");
    }
}

fn a_batch_goes_untouched(db: &mut Subject) {
    let batch = "-- née\r\nSELECT  N'[?]'/* ; */\tAS [a b];\n";
    must(db.session.run(&rowmill_tsql::Sql::new(batch), &[], None, &db.watch));
    assert_eq!(stand_in(db).record().batches.pop().as_deref(), Some(batch));
}

fn many_rows_share_a_round_trip(db: &mut Subject) {
    db.run("create table t (id int)");
    let before = stand_in(db).record().round_trips;
    taken(db.run_each("insert into t values (?)", rows([numbers(0..2500)])));
    assert!(stand_in(db).record().round_trips - before < 10);
    assert_eq!(db.lines("select count(*) from t"), ["2500"]);
}

fn a_load_is_one_statement_with_its_hints(db: &mut Subject) {
    db.run("create table t (id int identity, units int)");
    let options =
        FastLoadOptions { table_lock: true, check_constraints: true, fire_triggers: true, ..Default::default() };
    let all = FastLoad { keep_identity: true, keep_nulls: true, options, ..FastLoad::default() };
    let batches = [0..9000, 9000..9001].map(|keys| Ok(rows([numbers(keys.clone()), numbers(keys)])));
    taken(db.atomically(|db| db.load_with("t", &[0, 1], &all, batches)));
    taken(db.atomically(|db| db.load_with("t", &[1], &FastLoad::default(), [Ok(rows([numbers([1])]))])));
    let loads = stand_in(db).record().loads;
    let seen: Vec<_> = loads.iter().map(|load| (load.columns.join(" "), load.hints.join(" "), load.rows)).collect();
    let hints = "KEEP_NULLS TABLOCK CHECK_CONSTRAINTS FIRE_TRIGGERS";
    assert_eq!(seen, [("id units".into(), hints.into(), 9001), ("units".into(), String::new(), 1)]);
}

fn warns_of_the_hints_that_it_cannot_send(db: &mut Subject) {
    db.run("create table t (id int)");
    let (sender, warnings) = mpsc::channel();
    db.watch.warn = Some(Arc::new(move |warning| drop(sender.send(warning))));
    let options = FastLoadOptions { rows_per_batch: Some(9), order: Some("id".into()), ..Default::default() };
    let settings = FastLoad { options, ..FastLoad::default() };
    for _ in 0..2 {
        taken(db.atomically(|db| db.load_with("t", &[0], &settings, [Ok(rows([numbers([1])]))])));
    }
    let warnings: Vec<_> = warnings.try_iter().map(|warning| warning.message.clone()).collect();
    assert_eq!(warnings, ["the bulk load goes to the server without ROWS_PER_BATCH, ORDER"]);
}

fn a_connection_lost_in_a_load_leaves_no_rows(db: &mut Subject) {
    db.run("create table t (id int)");
    // It breaks while the rows are sent, and once they all have been.
    for batches in [10_000, 1] {
        db.session = db.database.connect();
        db.step(Step::Begin(None));
        db.run("insert into t values (1)");
        stand_in(db).drop_connection_after(500);
        let batches = (0..batches).map(|_| Ok(rows([numbers(0..1000)])));
        let problem = db.load_with("t", &[0], &checking(), batches).expect_err("it breaks").problem;
        assert!(problem.code == codes::CONNECTION_LOST && problem.help.is_some(), "{problem}");
        assert!(db.session.transact(Step::Commit, &db.watch).is_err());
        db.step(Step::Rollback);
        assert!(!db.session.reset(&db.watch));
        assert_eq!(db.database.rows("select count(*) from t"), ["0"]);
    }
}

fn a_connection_lost_in_a_query_is_an_error(db: &mut Subject) {
    db.run("create table t (id int)");
    taken(db.load("t", rows([numbers(0..1000)])));
    stand_in(db).drop_connection_after(500);
    let outcome = db.session.run(&sql("select id from t"), &[], Some(&mut Answer::default()), &db.watch);
    assert_eq!(outcome.expect_err("it breaks").code, codes::CONNECTION_LOST);
}
