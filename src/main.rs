//! The `rowmill` command.

mod cli;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs SSIS packages, and packages in Rowmill's text format, on any machine.
#[derive(Parser)]
#[command(version)]
enum Command {
    Run(cli::run::Arguments),
    History(cli::history::Arguments),
    Test(cli::test::Arguments),
    Check(cli::check::Arguments),
    Explain(cli::explain::Arguments),
    Eval(cli::eval::Arguments),
    Compare(cli::compare::Arguments),
    New(cli::new::Arguments),
    Convert(cli::convert::Arguments),
    Export(cli::export::Arguments),
    Diff(cli::diff::Arguments),
    Ui(cli::ui::Arguments),
    Worker(cli::worker::Arguments),
    Schema(cli::schema::Arguments),
    Completions(cli::completions::Arguments),
    Dtexec(cli::dtexec::Arguments),
}

/// SQLite would count its memory under one lock, which slows every load. It takes this setting only before its first use.
fn spare_sqlite_its_lock() {
    // SAFETY: no other thread exists yet, and this setting takes one `int`.
    unsafe { rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0) };
}

fn parse() -> Result<Command, clap::Error> {
    let matches = Command::command().try_get_matches()?;
    cli::usage::check_paths(&matches)?;
    Command::from_arg_matches(&matches)
}

fn main() -> ExitCode {
    spare_sqlite_its_lock();
    let command = match cli::dtexec::is_program_name() {
        true => Command::Dtexec(cli::dtexec::Arguments { words: std::env::args_os().skip(1).collect() }),
        false => parse().unwrap_or_else(|error| cli::usage::discreet(error).exit()),
    };
    cli::signals::survive_large_files();
    let is_load = matches!(command, Command::Run(_) | Command::Dtexec(_));
    let exit = match command {
        Command::Run(arguments) => cli::run::main(arguments),
        Command::History(arguments) => cli::history::main(arguments),
        Command::Test(arguments) => cli::test::main(arguments),
        Command::Check(arguments) => cli::check::main(arguments),
        Command::Explain(arguments) => cli::explain::main(arguments),
        Command::Eval(arguments) => cli::eval::main(arguments),
        Command::Compare(arguments) => cli::compare::main(arguments),
        Command::New(arguments) => cli::new::main(arguments),
        Command::Convert(arguments) => cli::convert::main(arguments),
        Command::Export(arguments) => cli::export::main(arguments),
        Command::Diff(arguments) => cli::diff::main(arguments),
        Command::Ui(arguments) => cli::ui::main(arguments),
        Command::Worker(arguments) => cli::worker::main(arguments),
        Command::Schema(arguments) => cli::schema::main(arguments),
        Command::Completions(arguments) => cli::completions::main(arguments, Command::command()),
        Command::Dtexec(arguments) => cli::dtexec::main(arguments),
    };
    ExitCode::from(cli::output::conclude(exit, is_load) as u8)
}
