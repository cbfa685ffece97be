//! What only PostgreSQL's own protocol needs: hosts, requests to cancel, COPY and encodings.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::thread;
use std::time::Duration;

use rowmill_db::{Step, Watch, codes};
use rowmill_flow::Cancellation;
use rowmill_test_databases::{must, server};
use rowmill_types::DataType;

use crate::subject::{Subject, assert_refused, checking, numbers, rows, sql, taken};

crate::tests!(
    a_silent_host_is_passed_over,
    a_late_request_to_cancel_spares_the_next_statement,
    a_load_that_cannot_start_spares_the_session,
    a_copy_that_does_not_start_leaves_no_stray_answer,
    text_survives_a_change_of_encoding,
    a_float_that_is_no_number_fails_its_row,
    settings_replace_the_host_and_the_port,
    a_load_obeys_rules,
    a_commit_that_is_cancelled_tells_its_outcome,
);

/// The start of the database's URL, the server's address, the database's name, and the settings.
fn parts(db: &Subject) -> [String; 4] {
    let parts = db.database.target().split_once('@').and_then(|(login, rest)| {
        let (address, rest) = rest.split_once('/')?;
        rest.split_once('?').map(|(name, settings)| [login, address, name, settings])
    });
    parts.expect("the URL has every part").map(str::to_owned)
}

fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let address = listener.local_addr().expect("it has an address").to_string();
    (listener, address)
}

/// Passes two callers on to a server. The second is held up, as a request to cancel is on a slow network.
fn relay(mut accept: impl FnMut() -> io::Result<OwnedFd> + Send + 'static, server: String) {
    thread::spawn(move || {
        for pause in [0, 500].map(Duration::from_millis) {
            // Reading, writing and hanging up are the same on either kind of socket.
            let mut caller = TcpStream::from(accept()?);
            thread::sleep(pause);
            let mut server = TcpStream::connect(&server)?;
            let (mut asker, mut asked) = (caller.try_clone()?, server.try_clone()?);
            thread::spawn(move || io::copy(&mut asker, &mut asked).and(asked.shutdown(Shutdown::Write)));
            thread::spawn(move || io::copy(&mut server, &mut caller).and(caller.shutdown(Shutdown::Both)));
        }
        io::Result::Ok(())
    });
}

fn a_silent_host_is_passed_over(db: &mut Subject) {
    let ([login, address, name, settings], (_silent, first)) = (parts(db), listener());
    let url = format!("{login}@{first},{address}/{name}?{settings}&connect_timeout=2");
    db.session = must(must(server(&url)).connect(&db.watch));
    assert_eq!(db.lines("select current_database()"), [name]);
}

fn a_late_request_to_cancel_spares_the_next_statement(db: &mut Subject) {
    let ([login, address, name, settings], (tcp, relayed)) = (parts(db), listener());
    let folder = tempfile::tempdir().expect("a temporary folder");
    let socket = UnixListener::bind(folder.path().join(".s.PGSQL.5432")).expect("a socket");
    relay(move || Ok(tcp.accept()?.0.into()), address.clone());
    relay(move || Ok(socket.accept()?.0.into()), address.clone());
    // The certificate that the settings ask for is not checked on a socket.
    let on_socket = format!("{login}@/{name}?{settings}&host={}", folder.path().display());
    for url in [format!("{login}@{relayed},{address}/{name}?{settings}"), on_socket] {
        db.session = must(must(server(&url)).connect(&db.watch));
        db.run("select 1");
        let cancelled = Watch::default();
        cancelled.cancellation.request();
        let outcome = db.session.run(&sql("select pg_sleep(0.3)"), &[], None, &cancelled);
        assert_eq!(outcome.expect_err("it is cancelled").code, Cancellation::CODE);
        db.run("select pg_sleep(0.7)");
    }
}

fn a_load_that_cannot_start_spares_the_session(db: &mut Subject) {
    let load = |db: &mut Subject| db.load_with("t", &[0], &checking(), [Ok(rows([numbers([1])]))]);
    db.run("create table t (id int)");
    db.run("create table log (id int)");
    db.step(Step::Begin(None));
    db.run("insert into log values (1)");

    db.step(Step::Save(1));
    db.run("set role pg_monitor");
    assert!(load(db).expect_err("the role cannot insert").problem.message.contains("permission denied"));
    db.step(Step::Undo(1));

    let mut holder = db.database.connect();
    must(holder.transact(Step::Begin(None), &db.watch));
    must(holder.run(&sql("lock table t in share mode"), &[], None, &db.watch));
    db.step(Step::Save(2));
    db.watch = db.watch.within(1);
    assert_eq!(load(db).expect_err("the table is locked").problem.code, codes::TIMEOUT);
    db.watch = Watch::default();
    db.step(Step::Undo(2));
    drop(holder);

    taken(load(db));
    db.step(Step::Commit);
    assert_eq!(db.database.rows("select id from log union all select id from t"), ["1", "1"]);
}

fn a_copy_that_does_not_start_leaves_no_stray_answer(db: &mut Subject) {
    db.run("create table t (id int)");
    db.run("begin read only");
    let refusal = db.load_with("t", &[0], &checking(), [Ok(rows([numbers([1])]))]).expect_err("nothing is written");
    assert!(refusal.problem.message.contains("read-only"), "{}", refusal.problem);
    assert_eq!(db.error("rollback").code, codes::CONNECTION_LOST);
}

fn text_survives_a_change_of_encoding(db: &mut Subject) {
    db.run("set client_encoding = 'LATIN1'");
    assert_eq!(db.lines("select length('é'), chr(233)"), ["1|é"]);
}

fn a_float_that_is_no_number_fails_its_row(db: &mut Subject) {
    for (name, data_type) in [("real", DataType::R4), ("double precision", DataType::R8)] {
        let values = "(values ('0.1'), ('NaN'), (null), ('Infinity'), ('-Infinity')) given (x)";
        let answer = db.query(&format!("select cast(x as {name}) from {values}"), &[]);
        assert_eq!(answer.lines(), ["0.1", "NaN", "NULL", "Infinity", "-Infinity"]);
        assert!(answer.column(0, data_type).is_err());
    }
}

fn settings_replace_the_host_and_the_port(db: &mut Subject) {
    let ([login, address, name, settings], (_silent, other)) = (parts(db), listener());
    let (host, port) = address.split_once(':').expect("it has a port");
    let overruled = must(server(&format!("{login}@{other}/{name}?{settings}&host={host}&port={port}")));
    assert_eq!(overruled.identity(), must(server(db.database.target())).identity());
    db.session = must(overruled.connect(&db.watch));
    assert_eq!(db.lines("select current_database()"), [name]);
}

fn a_load_obeys_rules(db: &mut Subject) {
    db.run("create table t (id int generated always as identity check (id <> 7))");
    db.run("create table large (id int)");
    db.run("create rule r as on insert to t where new.id > 9 do instead insert into large values (new.id)");
    taken(db.load("t", rows([numbers([1, 10, 2])])));
    db.run("create table plain (id int check (id <> 7))");
    db.run("create rule r as on insert to plain do also insert into large values (new.id)");
    let batches = [numbers([5]), numbers([6, 7])].map(|batch| Ok(rows([batch])));
    assert_eq!(assert_refused(db.atomically(|db| db.load_with("plain", &[0], &checking(), batches)), 2).row, Some(2));
    assert_eq!(db.lines("select id from t order by id"), ["1", "2"]);
    assert_eq!(db.lines("select id from large"), ["10"]);
}

fn a_commit_that_is_cancelled_tells_its_outcome(db: &mut Subject) {
    db.run("create table t (id int)");
    // It lets the second commit go on. Some versions of the server signal a session twice for one request.
    db.run(
        "create function slow() returns trigger language plpgsql as 'begin \
         begin perform pg_sleep(120); exception when query_canceled then perform pg_sleep(0.2); end; \
         raise query_canceled; \
         exception when query_canceled then if new.id = 1 then raise; end if; return null; end'",
    );
    db.run("create constraint trigger slow after insert on t initially deferred for each row execute function slow()");
    for (id, error) in [(1, Some(codes::TIMEOUT)), (2, None)] {
        db.step(Step::Begin(None));
        db.run(&format!("insert into t values ({id})"));
        assert_eq!(db.session.transact(Step::Commit, &db.watch.within(1)).err().map(|problem| problem.code), error);
    }
    assert_eq!(db.lines("select id from t"), ["2"]);
}
