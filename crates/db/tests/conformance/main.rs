//! One suite over the contract of `Session`, which every back end passes. Run it under `scripts/with-servers`.
//!
//! A test is named `BACK-END/TOPIC::NAME`. Those of `cargo test --workspace --test conformance sqlite/` need no server.

mod catalog;
mod loads;
mod odbc;
mod postgresql;
mod queries;
mod round_trips;
mod sql_server;
mod sqlite;
mod subject;
mod tds;
mod transactions;
mod waits;

use libtest_mimic::{Arguments, Completion, Trial};
use rowmill_test_databases::{BackEnd, REAL_SQL_SERVER};

use self::subject::Subject;

/// A test's name, and what it does with a fresh database.
type Test = (&'static str, fn(&mut Subject));

/// Lists a module's tests as its `TESTS`.
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: &[crate::Test] = &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}
use tests;

fn main() {
    let shared = [queries::TESTS, catalog::TESTS, loads::TESTS, transactions::TESTS, waits::TESTS, round_trips::TESTS];
    let mut trials = Vec::new();
    for back_end in BackEnd::all() {
        let own: &[&[Test]] = match back_end {
            BackEnd::Sqlite => &[sqlite::TESTS],
            BackEnd::PostgreSql => &[postgresql::TESTS],
            BackEnd::Odbc => &[odbc::TESTS],
            BackEnd::Tds => &[sql_server::TESTS, tds::TESTS],
            BackEnd::SqlServer => &[sql_server::TESTS, sql_server::BEYOND_THE_STAND_IN],
        };
        for &(path, test) in shared.iter().chain(own).copied().flatten() {
            let name = format!("{}/{}", back_end.name(), path.trim_start_matches("conformance::"));
            trials.push(Trial::test(name, move || {
                test(&mut Subject::new(back_end));
                Ok(())
            }));
        }
    }
    if !BackEnd::all().contains(&BackEnd::SqlServer) {
        for (path, _) in sql_server::BEYOND_THE_STAND_IN {
            trials.push(Trial::ignorable_test(format!("sqlserver/{path}"), || {
                Ok(Completion::ignored_with(format!("it needs a real SQL Server, in {REAL_SQL_SERVER}")))
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
