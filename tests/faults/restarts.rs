//! A database that restarts, as its clients see it: every connection breaks at once, and new ones are taken.

use std::io::Read;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;

use parking_lot::Mutex;
use rowmill_test_databases::{BackEnd, TestDatabase};

use super::*;

const ROWS: i32 = 600;

#[derive(Debug, Clone, Copy)]
enum Way {
    ToServer,
    ToClient,
}

#[derive(Default)]
struct Traffic {
    /// The bytes that have gone each way.
    passed: [usize; 2],
    /// After how many bytes going which way the server restarts.
    restart: Option<(Way, usize)>,
    clients: Vec<TcpStream>,
    /// How many directions of connections are still being served.
    open: usize,
}

impl Traffic {
    fn restart(&mut self) {
        self.restart = None;
        self.clients.drain(..).for_each(|client| _ = client.shutdown(Shutdown::Both));
    }
}

/// Stands in front of a test database.
struct Relay {
    target: String,
    traffic: Arc<Mutex<Traffic>>,
}

impl Relay {
    fn new(database: &TestDatabase) -> Self {
        let before = if database.back_end() == BackEnd::Odbc { "Port=" } else { "127.0.0.1:" };
        let (head, rest) = database.target().split_once(before).unwrap();
        let (port, tail) = rest.split_at(rest.find([';', '/']).unwrap());
        let (server, listener) = (format!("127.0.0.1:{port}"), TcpListener::bind("127.0.0.1:0").unwrap());
        let target = format!("{head}{before}{}{tail}", listener.local_addr().unwrap().port());
        let traffic = Arc::<Mutex<Traffic>>::default();
        let relay = Self { target, traffic: traffic.clone() };
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, copy) = (TcpStream::connect(&server).unwrap(), |end: &TcpStream| end.try_clone().unwrap());
                traffic.lock().clients.push(copy(&client));
                for (way, from, to) in [(Way::ToServer, copy(&client), copy(&server)), (Way::ToClient, server, client)]
                {
                    let traffic = traffic.clone();
                    traffic.lock().open += 1;
                    std::thread::spawn(move || pass(way, from, to, &traffic));
                }
            }
        });
        relay
    }

    fn command(&self, site: &Site, arguments: &str) -> Command {
        let mut command = command(site, arguments);
        command.arg("--connection").arg(format!("db={}", self.target));
        command
    }

    /// Runs to the end, and waits until the server has dealt with all that it was sent.
    fn run(&self, site: &Site, arguments: &str, restart: Option<(Way, usize)>) -> Ended {
        *self.traffic.lock() = Traffic { restart, ..Traffic::default() };
        let ended = finish(self.command(site, arguments).spawn().unwrap());
        wait_for("the server to hang up", || self.traffic.lock().open == 0);
        ended
    }
}

fn pass(way: Way, mut from: TcpStream, mut to: TcpStream, traffic: &Mutex<Traffic>) {
    let mut bytes = [0; 4096];
    to.set_nodelay(true).unwrap();
    while let Ok(count @ 1..) = from.read(&mut bytes) {
        let (passed, restart) = {
            let traffic = &mut *traffic.lock();
            traffic.passed[way as usize] += count;
            (traffic.passed[way as usize], traffic.restart.filter(|own| own.0 as usize == way as usize))
        };
        let excess = restart.and_then(|(_, limit)| passed.checked_sub(limit));
        _ = to.write_all(&bytes[..count.saturating_sub(excess.unwrap_or(0))]);
        if excess.is_some() {
            traffic.lock().restart();
            // What the client had already sent is lost too.
            _ = to.shutdown(Shutdown::Write);
        }
    }
    _ = to.shutdown(Shutdown::Write);
    traffic.lock().open -= 1;
}

/// Restarts the server in the middle of the read and of the load, and in the last bytes, where the commit is.
fn restart_in_a_flow(back_end: BackEnd) {
    let database = TestDatabase::new(back_end);
    let rows = Vec::from_iter((0..ROWS).map(|id| format!("({id}, '{}')", "x".repeat(200)))).join(",");
    database.run(&format!(
        "CREATE TABLE source (id int, pad varchar(200));\nCREATE TABLE target (id int, pad varchar(200));\n\
         INSERT INTO source VALUES {rows}"
    ));
    let package = "connections: { db: 'sqlite:unused' }
flow:
  - name: rows
    read_query: { connection: db, query: 'select id, pad from source order by id', columns: { id: int32, pad: text(200) } }
  - write_table: { connection: db, table: target }
  - { from: rows, write_csv: { path: out.csv, columns: [id] } }";
    let (site, relay) = (Site::new(package, &[]), Relay::new(&database));
    let state =
        || (database.rows("SELECT count(*) FROM target").remove(0).parse::<i32>().unwrap(), site.read("out.csv"));
    assert_ended(&relay.run(&site, RUN, None), 0, "");
    let ([sent, received], whole) = (relay.traffic.lock().passed, (ROWS, ids(0..ROWS)));
    assert!(state() == whole);
    let halfway = [(Way::ToClient, received / 2), (Way::ToServer, sent / 2)];
    let late = [(Way::ToServer, sent - 100), (Way::ToClient, received - 30)];
    for (at, restart) in halfway.into_iter().chain(late).enumerate() {
        database.run("DELETE FROM target");
        site.write("out.csv", OLD);
        let (ended, (rows, file)) = (relay.run(&site, RUN, Some(restart)), state());
        assert_tidy(&site);
        if at >= halfway.len() && ended.code == 0 {
            assert!((rows, file) == whole, "{restart:?}: {ended:?}");
            continue;
        }
        assert_ended(&ended, 1, "error[connection-lost]");
        assert!(file == OLD && (rows == 0 || rows == ROWS && at >= halfway.len()), "{restart:?}: {rows}, {ended:?}");
        match relay.run(&site, "run package.yaml --resume", None) {
            resumed if at >= halfway.len() && resumed.code == 1 => assert_ended(&resumed, 1, "in doubt"),
            resumed => assert!(resumed.code == 0 && state() == whole, "{restart:?}: {resumed:?}"),
        }
    }
}

#[test]
fn postgresql_in_a_flow() {
    restart_in_a_flow(BackEnd::PostgreSql);
}

#[test]
fn odbc_in_a_flow() {
    restart_in_a_flow(BackEnd::Odbc);
}

#[test]
fn sql_server_in_a_flow() {
    restart_in_a_flow(BackEnd::Tds);
}

#[test]
fn between_two_tasks_it_fails_a_transaction_and_nothing_else() {
    for back_end in [BackEnd::PostgreSql, BackEnd::Odbc, BackEnd::Tds] {
        let database = TestDatabase::new(back_end);
        database.run("CREATE TABLE target (id int)");
        let relay = Relay::new(&database);
        for (transaction, code, rows) in [("required", 1, &[][..]), ("supported", 0, &["1", "2"])] {
            let insert = |id| format!("sql: {{ connection: db, text: insert into target values ({id}) }}");
            let package = format!(
                "connections: {{ db: 'sqlite:unused' }}\nvariables: {{ n: 0 }}\n\
                 tasks:\n- transaction: {transaction}\n  tasks: [{}, flow: [{HELD}, count: n], {}]",
                insert(1),
                insert(2)
            );
            let site = Site::new(&package, &[]);
            let run = hold(&mut relay.command(&site, RUN), 1);
            relay.traffic.lock().restart();
            wait_for("the server to hang up", || relay.traffic.lock().open == 0);
            // A session that was idle for less time than any restart takes is lent untried.
            std::thread::sleep(Duration::from_millis(500));
            assert_ended(&finish(run), code, "");
            assert_eq!(database.rows("SELECT id FROM target ORDER BY id"), rows, "{back_end:?}");
        }
    }
}
