//! One suite over the contract of `Session`, which every back end passes. Run it under `scripts/with-servers`.
//!
//! A test is named `BACK-END/TOPIC::NAME`. Those of `cargo test --workspace --test conformance sqlite/` need no server.

mod catalog;
mod loads;
mod odbc;
mod queries;
mod round_trips;
mod sqlite;
mod subject;
mod transactions;
mod waits;

use libtest_mimic::{Arguments, Trial};
use rowmill_test_databases::BackEnd;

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
        let own = match back_end {
            BackEnd::Sqlite => sqlite::TESTS,
            BackEnd::Odbc => odbc::TESTS,
            _ => &[],
        };
        for &(path, test) in shared.into_iter().flatten().chain(own) {
            let name = format!("{}/{}", back_end.name(), path.trim_start_matches("conformance::"));
            trials.push(Trial::test(name, move || {
                test(&mut Subject::new(back_end));
                Ok(())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
