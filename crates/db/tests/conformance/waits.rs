//! Time-outs, cancellation, and waits for locks.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rowmill_db::{Session, Step, Watch, codes};
use rowmill_flow::Cancellation;
use rowmill_test_databases::{Answer, must};
use rowmill_tsql::Dialect;

use crate::subject::{Subject, checking, numbers, rows, sql, taken};

crate::tests!(
    a_long_statement_times_out,
    a_long_statement_is_cancelled,
    a_wait_for_a_lock_times_out,
    a_load_that_waits_times_out,
    a_slow_source_is_no_time_out,
    a_long_wait_names_the_holder,
    a_cancelled_run_can_roll_back,
);

/// Far longer than any of these tests should take, and shorter than the statements that they stop.
const SOON: Duration = Duration::from_secs(60);

fn endless(db: &Subject) -> &'static str {
    match db.dialect {
        Dialect::Sqlite => "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n",
        Dialect::SqlServer => "waitfor delay '00:02:00'",
        _ => "select pg_sleep(120)",
    }
}

/// Another session, in whose open transaction the key 1 is new.
fn holder(db: &mut Subject) -> Box<dyn Session> {
    db.run("create table t (id int primary key)");
    let mut holder = db.database.connect();
    must(holder.transact(Step::Begin(None), &db.watch));
    must(holder.run(&sql("insert into t values (1)"), &[], None, &db.watch));
    holder
}

fn a_long_statement_times_out(db: &mut Subject) {
    let start = Instant::now();
    db.watch = db.watch.within(1);
    assert_eq!(db.error(endless(db)).code, codes::TIMEOUT);
    db.watch = Watch::default();
    assert_eq!(db.lines("select 1"), ["1"]);
    assert!((Duration::from_secs(1)..SOON).contains(&start.elapsed()));
}

fn a_long_statement_is_cancelled(db: &mut Subject) {
    let (start, cancellation) = (Instant::now(), db.watch.cancellation.clone());
    thread::spawn(move || {
        thread::sleep(Duration::from_millis(200));
        cancellation.request();
    });
    assert_eq!(db.error(endless(db)).code, Cancellation::CODE);
    assert!(start.elapsed() < SOON);
}

fn a_wait_for_a_lock_times_out(db: &mut Subject) {
    let holder = holder(db);
    db.watch = db.watch.within(1);
    assert_eq!(db.error("insert into t values (1)").code, codes::TIMEOUT);
    db.watch = Watch::default();
    drop(holder);
    // Had the statement lived on in the server, it would now take the key.
    db.run("insert into t values (1)");
}

fn a_load_that_waits_times_out(db: &mut Subject) {
    let holder = holder(db);
    db.watch = db.watch.within(1);
    let result = db.session.transact(Step::Begin(None), &db.watch).and_then(|()| {
        db.load_with("t", &[0], &checking(), [Ok(rows([numbers([2, 1])]))]).map_err(|refusal| refusal.problem)
    });
    assert_eq!(result.expect_err("the key is held").code, codes::TIMEOUT);
    db.watch = Watch::default();
    db.step(Step::Rollback);
    drop(holder);
    assert_eq!(db.lines("select count(*) from t"), ["0"]);
}

fn a_slow_source_is_no_time_out(db: &mut Subject) {
    db.run("create table t (id int)");
    db.watch = db.watch.within(2);
    let batches = [0, 2200].map(Duration::from_millis).into_iter().map(|pause| {
        thread::sleep(pause);
        Ok(rows([numbers(0..30_000)]))
    });
    taken(db.atomically(|db| db.load_with("t", &[0], &checking(), batches)));
}

fn a_long_wait_names_the_holder(db: &mut Subject) {
    let holder = holder(db);
    let (sender, warnings) = mpsc::channel();
    db.watch.warn = Some(Arc::new(move |warning| drop(sender.send(warning))));
    let (blockers, mut observer) = (db.session.blockers(), db.database.connect());
    thread::scope(|scope| {
        scope.spawn(move || {
            // It lets go when this ends, even by a panic.
            let (_holder, start) = (holder, Instant::now());
            let Some(blockers) = blockers else {
                assert_eq!(warnings.recv_timeout(SOON).expect("a warning").code, "lock-wait");
                return;
            };
            let mut answer = Answer::default();
            while answer.lines().is_empty() && start.elapsed() < SOON {
                thread::sleep(Watch::POLL);
                must(observer.run(&blockers, &[], Some(&mut answer), &Watch::default()));
            }
            assert_eq!(answer.lines().len(), 1);
        });
        db.run("insert into t values (1)");
    });
}

fn a_cancelled_run_can_roll_back(db: &mut Subject) {
    db.run("create table t (id int primary key)");
    db.step(Step::Begin(None));
    db.run("insert into t values (1)");
    db.watch.cancellation.request();
    assert_eq!(db.error(endless(db)).code, Cancellation::CODE);
    db.watch = Watch::default();
    db.step(Step::Rollback);
    db.database.run("insert into t values (1)");
}
