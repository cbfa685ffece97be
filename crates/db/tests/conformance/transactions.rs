//! Transactions and savepoints.

use rowmill_db::{Isolation, Step, codes};
use rowmill_test_databases::must;
use rowmill_tsql::Dialect;

use crate::subject::{Subject, checking, numbers, rows, taken};

crate::tests!(
    statements_commit_by_themselves,
    commits_and_rolls_back,
    takes_every_isolation_level,
    savepoints_nest,
    a_savepoint_survives_an_error,
    knows_a_transaction_that_sql_began,
    dropping_a_session_rolls_back,
    a_commit_never_loses_rows_in_silence,
    a_deferred_constraint_fails_the_commit,
    a_reset_leaves_nothing_behind,
);

fn table(db: &mut Subject) {
    db.run("create table t (id int primary key)");
}

fn insert(db: &mut Subject, key: u32) {
    db.run(&format!("insert into t values ({key})"));
}

/// The keys that another session sees.
fn committed(db: &Subject) -> Vec<String> {
    db.database.rows("select id from t order by id")
}

fn statements_commit_by_themselves(db: &mut Subject) {
    table(db);
    insert(db, 1);
    assert!(!db.in_transaction());
    assert_eq!(committed(db), ["1"]);
}

fn commits_and_rolls_back(db: &mut Subject) {
    table(db);
    for (key, end) in [(1, Step::Commit), (2, Step::Rollback)] {
        db.step(Step::Begin(None));
        assert!(db.in_transaction());
        insert(db, key);
        db.step(end);
        assert!(!db.in_transaction());
    }
    db.step(Step::Rollback);
    insert(db, 3);
    assert_eq!(committed(db), ["1", "3"]);
}

fn takes_every_isolation_level(db: &mut Subject) {
    table(db);
    if db.dialect == Dialect::SqlServer {
        db.run("alter database current set allow_snapshot_isolation on");
    }
    use Isolation::*;
    for (key, level) in (1..).zip([ReadUncommitted, ReadCommitted, RepeatableRead, Snapshot, Serializable]) {
        db.step(Step::Begin(Some(level)));
        insert(db, key);
        if db.dialect == Dialect::PostgreSql && level == Serializable {
            assert_eq!(db.lines("show transaction_isolation"), ["serializable"]);
        }
        db.step(Step::Commit);
    }
    assert_eq!(committed(db).len(), 5);
    if db.dialect == Dialect::PostgreSql {
        assert_eq!(db.lines("show transaction_isolation"), ["read committed"]);
    }
}

fn savepoints_nest(db: &mut Subject) {
    table(db);
    use Step::*;
    for (key, step) in (1..).zip([Begin(None), Save(1), Save(2), Undo(2), Keep(1), Save(1), Save(2), Keep(2), Undo(1)])
    {
        db.step(step);
        insert(db, key);
    }
    db.step(Commit);
    assert_eq!(committed(db), ["1", "2", "4", "5", "9"]);
}

fn a_savepoint_survives_an_error(db: &mut Subject) {
    table(db);
    db.step(Step::Begin(None));
    insert(db, 1);
    db.step(Step::Save(1));
    insert(db, 2);
    db.error("insert into t values (1)");
    assert!(db.in_transaction());
    db.step(Step::Undo(1));
    insert(db, 3);
    db.step(Step::Commit);
    assert_eq!(committed(db), ["1", "3"]);
}

fn knows_a_transaction_that_sql_began(db: &mut Subject) {
    table(db);
    for (key, end) in [(1, "rollback"), (2, "commit")] {
        db.run("begin transaction");
        assert!(db.in_transaction());
        db.step(Step::Save(1));
        taken(db.load_with("t", &[0], &checking(), [Ok(rows([numbers([key])]))]));
        db.step(Step::Keep(1));
        assert!(db.in_transaction());
        db.run(end);
        assert!(!db.in_transaction());
    }
    assert_eq!(committed(db), ["2"]);
}

fn dropping_a_session_rolls_back(db: &mut Subject) {
    table(db);
    db.step(Step::Begin(None));
    insert(db, 1);
    db.session = db.database.connect();
    insert(db, 1);
    assert_eq!(committed(db), ["1"]);
}

fn a_commit_never_loses_rows_in_silence(db: &mut Subject) {
    table(db);
    db.step(Step::Begin(None));
    insert(db, 1);
    db.error("insert into t values (1)");
    let commit = db.session.transact(Step::Commit, &db.watch);
    db.step(Step::Rollback);
    assert_eq!(commit.is_ok(), committed(db) == ["1"]);
}

fn a_deferred_constraint_fails_the_commit(db: &mut Subject) {
    if db.dialect == Dialect::SqlServer {
        return;
    }
    db.run("create table t (id int primary key, boss int references t (id) deferrable initially deferred)");
    db.step(Step::Begin(None));
    db.run("insert into t values (1, 2)");
    assert_eq!(db.session.transact(Step::Commit, &db.watch).expect_err("2 is missing").code, codes::REFUSED_ROW);
    db.step(Step::Rollback);
    db.run("insert into t values (3, 3)");
    assert_eq!(committed(db), ["3"]);
}

fn a_reset_leaves_nothing_behind(db: &mut Subject) {
    table(db);
    let (kind, name) = if db.dialect == Dialect::SqlServer { ("", "#work") } else { ("temporary", "work") };
    db.run(&format!("create {kind} table {name} (id int)"));
    db.run("begin transaction");
    insert(db, 1);
    if db.session.reset(&db.watch) {
        assert!(!must(db.session.in_transaction(&db.watch)) && db.find(name).is_none());
        insert(db, 2);
        assert_eq!(committed(db), ["2"]);
    }
}
