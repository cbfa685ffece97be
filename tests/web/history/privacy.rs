//! No secret reaches the history's files, and no row does unless it is asked for.

use std::os::unix::fs::PermissionsExt;

use super::{COPY, Place};

/// Whether any byte of the history's files, free pages and the log included, spells a text.
fn holds(place: &Place, text: &str) -> bool {
    let files = walkdir::WalkDir::new(place.0.path().join("kept"))
        .into_iter()
        .flatten()
        .filter(|own| own.file_type().is_file());
    files.into_iter().any(|file| String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains(text))
}

#[test]
fn a_parameter_that_may_hold_a_secret_has_no_value() {
    let given = [
        ("marked", "hunter1"),
        ("copied", "x-hunter1"),
        ("url", "postgresql://etl:hunter/2@db/dw"),
        ("string", "Server=db;Password=hunter3"),
        ("signed", "https://files/a?x=hunter4"),
        ("api_token", "hunter5"),
        ("word", "hunter6"),
        ("fetched", "hunter7"),
    ];
    let place = Place::new(
        "
parameters: { marked: { sensitive: true }, copied: '', url: '', string: '', signed: '', api_token: '', word: '', fetched: '', day: Monday }
variables: { login: 'Server=db;Pwd=${@word}' }
tasks: [delete_folder: { path: 'in.csv/${@signed}/${@api_token}' }]
",
    );
    place.0.write("secret.txt", "hunter7");
    place.0.write("rowmill.env.yaml", "parameters: { fetched: { file: secret.txt } }");
    let arguments = Vec::from_iter(given[..7].iter().map(|(name, value)| format!("--param {name}={value}")));
    let record = place.run(&format!("--history-data {}", arguments.join(" ")), 1);
    let expected =
        given.iter().map(|(name, _)| (name.to_string(), None)).chain([("day".into(), Some("Monday".into()))]);
    assert_eq!(record.parameters, Vec::from_iter(expected));
    assert!(record.messages[0].text.contains("in.csv/***/"), "{:?}", record.messages);
    assert!(holds(&place, "Monday") && !holds(&place, "hunter"));
}

#[test]
fn what_may_quote_a_row_is_kept_only_when_asked() {
    let refused = "
connections: { db: 'sqlite:db.sqlite' }
tasks:
  - sql: { connection: db, text: \"create table if not exists t (id); drop trigger if exists no; create trigger no before insert on t begin select raise(abort, 'key ' || new.id); end\" }
  - flow: [read_csv: { path: in.csv, columns: { id: text } }, write_table: { connection: db, table: t }]
";
    let printed = "tasks: [run: { program: sh, arguments: [-c, 'cat in.csv >&2; exit 3'] }]";
    for (package, code) in [(COPY, "conversion"), (refused, "refused-row"), (printed, "exit-code")] {
        let place = Place::new(package);
        place.0.write("in.csv", "id\nMildred\n");
        place.expect("run package.yaml", 1, &["Mildred"]);
        let message = &place.last().unwrap().messages[0];
        assert!(message.code == code && !holds(&place, "Mildred"), "{message:?}");
        assert!(package != COPY || message.place.as_deref() == Some("in.csv, line 2, column id"));
        assert!(place.run("--history-data", 1).messages[0].text.contains("Mildred"));
    }
}

#[test]
fn what_a_script_says_is_kept_only_when_asked() {
    let recorder = rowmill_web::record::Recorder::new("p.yaml".as_ref(), &rowmill::Mode::Real);
    rowmill::Observer::event(&recorder, rowmill::Event::Said(&[], rowmill_runtime::Voice::Console, "Mildred"));
    let mut record = recorder.snapshot();
    assert_eq!(record.messages[0].text, "Mildred");
    record.withhold_rows();
    assert_eq!((record.messages.len(), record.messages_left_out), (0, 1));
}

#[test]
fn only_its_owner_may_open_it() {
    let place = Place::new(COPY);
    place.run("", 0);
    let entries = Vec::from_iter(walkdir::WalkDir::new(place.0.path().join("kept")).into_iter().flatten());
    assert!(
        entries.len() > 2 && entries.iter().all(|own| own.path().metadata().unwrap().permissions().mode() & 0o077 == 0)
    );
}

#[test]
fn a_computed_parameter_has_its_value_unless_it_is_made_of_a_secret() {
    let place = Place::new(
        "
parameters:
  day: Monday
  inbox: 'in/${@day}'
  pin: { type: int32, sensitive: true }
  next: { type: int32, default: '${@pin + 1}' }
  db_password: hunter1
  loud: '${UPPER(@between)}'
  handed: hunter2
variables: { between: '${@db_password}!' }
tasks: [run_package: { path: child.yaml, parameters: { api_token: '${@handed}' } }]
",
    );
    place.0.write("child.yaml", "rowmill: 1\nparameters: { api_token: '' }\ntasks: [create_folder: made]");
    let parameters = place.run("--param day=Friday --param pin=7041", 0).parameters;
    let shown = Vec::from_iter(parameters.iter().filter_map(|(_, value)| value.as_deref()));
    assert_eq!((parameters.len(), shown), (7, vec!["Friday", "in/Friday"]));
}
