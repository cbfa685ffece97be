//! A password planted in each place that can hold one appears in no output of any command.

use std::net::TcpListener;

use rowmill_tds_test_server::{PASSWORD, TestServer};

use super::*;

/// Every planted password starts so, and goes on with the name of its place.
const PLANTED: &str = "Kestrel";

/// Each task fails, in a way that would show its secret, if `Fails` is set.
const PACKAGE: &str = r#"parameters:
  Fails: false
  Saved: { sensitive: true, default: KestrelDefault }
  Given: { sensitive: true, default: '' }
  Listed: { sensitive: true, default: '' }
  Fetched: none
  Filed: none
  Target: none
  DbPassword: none
variables: { n: 0, Copy: none, Marked: { sensitive: true, value: '' }, Named: KestrelNamed, Unmarked: none, Found: none, Rows: [] }
logs: { text: { text: a.log }, xml: { xml: b.log }, table: { database: own } }
connections:
  own: sqlite:own.db
  settings: sqlite:real.db
  real: sqlite:own.db
  given: sqlite:own.db
  set: sqlite:own.db
  listed: sqlite:own.db
  fetched: sqlite:own.db
  mapped: { database: 'Data Source=127.0.0.1,PORT' }
  url: postgresql://etl:KestrelUrl@127.0.0.1:PORT/d
  query: postgresql://127.0.0.1:PORT/d?user=etl&password=KestrelQuery
  ole: { database: 'Provider=SQLOLEDB;Data Source=127.0.0.1,PORT;User ID=etl;Password=KestrelOle' }
  odbc: odbc:Driver=/nowhere/driver.so;Uid=etl;Pwd=KestrelOdbc
  computed: { database: { target: 'sqlite:own.db', target_from: '${@Target}' } }
  ftp: ftp://127.0.0.1:PORT
  mail: smtp://127.0.0.1:PORT
tasks:
  - sql: { connection: real, text: select 1 }
  - sql: { connection: settings, text: select target from settings, into: Found }
  - sql: { connection: settings, text: select target from settings, rows_to: Rows }
  - for_each: { rows: Rows, as: { Item: text } }
    tasks: [set: { Copy: '@Item' }]
"#;
const VARIABLES: [&str; 11] =
    ["Saved", "Given", "Listed", "Fetched", "Filed", "Target", "DbPassword", "Marked", "Named", "Unmarked", "Found"];
const DATABASES: [&str; 10] =
    ["given", "set", "listed", "fetched", "mapped", "url", "query", "ole", "odbc", "computed"];

const ENVIRONMENT: &str = "parameters: { Listed: KestrelListed, Fetched: { env: ETL_KEY }, Filed: { file: key.txt } }
secret_variables: [User::Named]
servers: { '127.0.0.1,PORT': { user: etl, password: KestrelServer } }
connections:
  listed: sqlserver://etl:KestrelListedUrl@127.0.0.1:PORT/d
  fetched: { env: ETL_URL }
  ftp: ftp://etl:KestrelFtp@127.0.0.1:PORT
  mail: smtp://etl:KestrelMail@127.0.0.1:PORT
";

/// Copies and misuses each variable, and then opens each connection.
const DTSX: &str = r#"<Executable ObjectName="P" EnableConfig="True" MaxErrorCount="ERRORS"><Configurations>
  <Configuration ObjectName="File" ConfigurationType="1" ConfigurationString="a.dtsConfig"/>
  <Configuration ObjectName="Variable" ConfigurationType="2" ConfigurationString="ETL_URL"
    ConfigurationVariable="\Package.Variables[User::FromVariable].Value"/></Configurations>
  <ConnectionManagers>CONNECTIONS</ConnectionManagers><Variables>VARIABLES</Variables>
  <Executables>TASKS</Executables></Executable>"#;

/// A site, and a server of its own that hangs up on everyone.
struct Planted {
    site: Site,
    port: String,
    inputs: Vec<PathBuf>,
}

impl Planted {
    fn new(files: &[(&str, &str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (site, port) =
            (Site::new("tasks: [create_folder: a]", &[]), listener.local_addr().unwrap().port().to_string());
        std::thread::spawn(move || listener.incoming().for_each(drop));
        files.iter().for_each(|(name, text)| site.write(name, text.replace("PORT", &port)));
        Self { inputs: entries(site.path()), site, port }
    }

    /// Runs a command whose words `|` divides, and looks at all that it has printed and written.
    #[track_caller]
    fn ends(&self, arguments: &str, code: i32, said: &[&str]) -> String {
        let arguments = arguments.replace("PORT", &self.port);
        let (name, rest) = arguments.split_once('|').unwrap_or((&arguments, "--limit=9"));
        let mut command = command(&self.site, name);
        command.args(rest.split('|')).env("ROWMILL_HISTORY", "history.db").env("ETL_KEY", "KestrelFetched");
        command.env("ETL_URL", format!("postgresql://etl:KestrelFetchedUrl@127.0.0.1:{}/d", self.port));
        let printed = expect(&mut command, code, said);
        let written =
            entries(self.site.path()).into_iter().filter(|file| file.is_file() && !self.inputs.contains(file));
        let written = written.map(|file| (String::from_utf8_lossy(&fs::read(&file).unwrap()).replace('\0', ""), file));
        for (text, file) in written.chain([(printed.clone(), "what it printed".into())]) {
            let leak = text.lines().find(|line| line.contains(PLANTED) || line.contains(PASSWORD));
            assert_eq!(leak, None, "{arguments}: {file:?}");
        }
        printed
    }

    /// Runs each command that shows a package without running it.
    fn show(&self, package: &str, settings: &str) {
        for format in ["text", "json", "svg"] {
            self.ends(&format!("explain|{package}|--format|{format}{settings}"), 0, &[]);
        }
        for format in ["text|--verbose|--write-env|draft.yaml", "json|--lineage", "html", "sarif"] {
            self.ends(&format!("check|{package}|--format|{format}"), 0, &[]);
        }
        self.ends(&format!("convert|{package}|--output|converted.yaml"), 0, &["warning[secret]"]);
        self.ends(&format!("diff|package.yaml|{package}"), 1, &["added"]);
        for run in ["", "|1|--format|json", "|2", "|2|--format|html"] {
            self.ends(&format!("history{run}"), 0, &[]);
        }
    }
}

#[test]
fn in_the_text_format_the_environment_file_and_the_options_of_run() {
    let copy = |name| format!("  - set: {{ Copy: '@{name}' }}\n");
    let cast = |name| format!("set: {{ n: '(DT_I4)@{name}' }}");
    let echo = |name| format!("run: {{ program: sh, arguments: [-c, 'echo \"$0\" >&2; exit 9', '${{@{name}}}'] }}");
    let open = |name| format!("sql: {{ connection: {name}, text: select 1 }}");
    let failing = VARIABLES.map(cast).into_iter().chain(VARIABLES.map(echo)).chain(DATABASES.map(open)).chain([
        "ftp: { connection: ftp, operation: receive, remote: /a, local: . }".into(),
        "send_mail: { connection: mail, from: a@example.com, to: b@example.com, subject: '${@Given}' }".into(),
    ]);
    let failing = failing.map(|task| format!("      - {{ after: [], delay_validation: true, {task} }}\n"));
    let errors = 2 * VARIABLES.len() + DATABASES.len() + 2;
    let package = format!(
        "rowmill: 1\nmax_errors: {errors}\n{PACKAGE}{}  - after: {{ when: '@Fails' }}\n    delay_validation: true\n    max_errors: 99\n    tasks:\n{}",
        VARIABLES.map(copy).concat(),
        String::from_iter(failing)
    );
    let files =
        [("p.yaml", &*package), ("rowmill.env.yaml", ENVIRONMENT), ("key.txt", "KestrelFiled"), ("real.db", "")];
    let (planted, server) = (Planted::new(&files), TestServer::start().unwrap());
    let settings = "CREATE TABLE settings AS SELECT 'Server=a;Pwd=' || 'Kestrel' || 'Table' AS target";
    rusqlite::Connection::open(planted.site.path().join("real.db")).unwrap().execute_batch(settings).unwrap();
    let settings = [
        "",
        "--param|Given=KestrelGiven|--param|DbPassword=KestrelByName",
        "--param|Target=postgresql://etl:KestrelTarget@127.0.0.1:PORT/d",
        r"--set|\Package.Variables[User::Marked].Value=KestrelMarked",
        r"--set|\Package.Variables[User::Unmarked].Value=Data Source=a;Password=KestrelUnmarked",
        r"--set|\Package.Connections[set].ConnectionString=postgresql://etl:KestrelSet@127.0.0.1:PORT/d",
        "--connection|given=postgresql://etl:KestrelConnection@127.0.0.1:PORT/d",
        &format!("--connection|real={}", server.url()),
    ]
    .join("|");
    let run = format!("run|p.yaml|--report|r.html|--history-data{settings}");
    planted.ends(&run, 0, &[]);
    let said = planted.ends(&format!("{run}|--param|Fails=true"), 1, &["***", "add --resume"]);
    assert_eq!(said.matches("error[").count(), errors, "{said}");
    planted.ends(&format!("{run}|--param|Fails=true|--log-format|json"), 1, &[]);
    planted.ends(&format!("run|p.yaml|--rehearse{settings}"), 0, &[]);
    planted.show("p.yaml", &settings);
}

#[test]
fn in_a_dtsx_its_configurations_and_the_options_of_dtexec() {
    let string = |place: &str| format!("Data Source=127.0.0.1,PORT;User ID=etl;Password=Kestrel{place}");
    let variables = ["Saved", "FromFile", "FromVariable", "FromOption", "Set"];
    let connections = ["saved", "configured", "part", "given", "set", "parameter"];
    let variable = |name: &str| {
        let (kind, value) = if name == "N" { (3, "0".into()) } else { (8, string(name)) };
        format!(r#"<Variable ObjectName="{name}"><VariableValue DataType="{kind}">{value}</VariableValue></Variable>"#)
    };
    let connection = |name: &str| {
        let inner = format!(r#"<ObjectData><ConnectionManager ConnectionString="{}"/></ObjectData>"#, string(name));
        format!(
            r#"<ConnectionManager ObjectName="{name}" DTSID="{{{name}}}" CreationName="OLEDB">{inner}</ConnectionManager>"#
        )
    };
    let task = |name: String, class: &str, data: String| {
        let head = format!(r#"ObjectName="{name}" CreationName="Microsoft.{class}" DelayValidation="True""#);
        format!("<Executable {head}><ObjectData>{data}</ObjectData></Executable>")
    };
    let assign = |to: &str, cast: &str, from: &str| {
        task(
            format!("{to} {from}"),
            "ExpressionTask",
            format!(r#"<ExpressionTask Expression="@{to} = {cast}@{from}"/>"#),
        )
    };
    let open = |name: &str| {
        let data = format!(r#"<SqlTaskData Connection="{{{name}}}" SqlStatementSource="select 1"/>"#);
        task(name.into(), "ExecuteSQLTask", data)
    };
    let tasks = variables.map(|name| assign("Copy", "", name) + &assign("N", "(DT_I4)", name)).concat();
    let errors = variables.len() + connections.len();
    let package = (DTSX.replace("ERRORS", &errors.to_string()))
        .replace("CONNECTIONS", &connections.map(connection).concat())
        .replace("VARIABLES", &(variables.map(variable).concat() + &["Copy", "N"].map(variable).concat()))
        .replace("TASKS", &(tasks + &connections.map(open).concat()));
    let configuration = |entries: &[(&str, &str)]| {
        let entry = |(path, value): &(&str, &str)| {
            format!(
                r#"<Configuration Path="\Package.{path}"><ConfiguredValue>{value}</ConfiguredValue></Configuration>"#
            )
        };
        format!("<DTSConfiguration>{}</DTSConfiguration>", String::from_iter(entries.iter().map(entry)))
    };
    let own = configuration(&[
        ("Variables[User::FromFile].Value", "postgresql://etl:KestrelFile@127.0.0.1:PORT/d"),
        ("Connections[configured].Properties[ConnectionString]", &string("Configured")),
        ("Connections[part].Properties[Password]", "KestrelPart"),
    ]);
    let other = configuration(&[("Variables[User::FromOption].Value", &string("Option"))]);
    let planted = Planted::new(&[("P.dtsx", &package), ("a.dtsConfig", &own), ("b.dtsConfig", &other)]);
    let dtexec = [
        "dtexec|/F|P.dtsx|/VLOG|v.log|/CONF|b.dtsConfig|/DE|KestrelDecrypt|/U|etl|/P|KestrelLogin",
        &format!("/CONN|given;\"{}\"", string("Connection")),
        r"/SET|\Package.Connections[set].Properties[Password];KestrelSet",
        r"/SET|\Package.Variables[User::Set].Value;postgresql://etl:KestrelVariable@127.0.0.1:PORT/d",
        "/PAR|CM.parameter.Password;KestrelParameter",
    ];
    for arguments in [&*dtexec.join("|"), "run|P.dtsx|--report|r.html|--history-data"] {
        let said = planted.ends(arguments, 1, &["***"]);
        assert_eq!(said.matches("error[").count(), errors, "{said}");
    }
    planted.ends("diff|--textconv|P.dtsx", 0, &[]);
    planted.show("P.dtsx", "");
}

#[test]
fn in_an_ordinary_variable_that_is_given_to_a_child() {
    let parent = "rowmill: 1\nparameters: { Target: 'Server=a;Pwd=KestrelTarget', ZipPassword: KestrelZip }\n\
        tasks: [run_package: { path: child.yaml, parameters: { One: '${@Target}', Other: '${@ZipPassword}' } }]";
    let child = "rowmill: 1\nparameters: { One: '', Other: '' }\n\
        tasks: [run: { program: sh, arguments: [-c, 'echo \"got $0 and $1\" >&2; exit 9', '${@One}', '${@Other}'] }]";
    Planted::new(&[("p.yaml", parent), ("child.yaml", child)]).ends("run|p.yaml", 1, &["got *** and ***"]);
}

#[test]
fn a_web_address_is_kept_for_a_resumed_run_unless_it_has_one() {
    for (address, code, said) in [
        ("https://example.com:8443/users?mail=a@example.com", 0, "succeeded"),
        ("https://etl:KestrelLogin@example.com/a", 1, "the secret in User::link"),
        ("https://example.com/a?password=KestrelQuery", 1, "the secret in User::link"),
    ] {
        let package = format!(
            "rowmill: 1\nvariables: {{ link: '' }}\ntasks:\n\
             - run: {{ program: printf, arguments: ['{address}'], output_to: link }}\n\
             - copy_file: {{ from: later.txt, to: copy.txt }}"
        );
        let planted = Planted::new(&[("p.yaml", &package)]);
        planted.ends("run|p.yaml", 1, &["later.txt"]);
        planted.site.write("later.txt", "");
        planted.ends("run|p.yaml|--resume", code, &[said]);
    }
}

#[test]
fn in_the_targets_of_other_commands() {
    let planted = Planted::new(&[("in.csv", OLD)]);
    let url = "postgresql://etl:KestrelUrl@127.0.0.1:PORT/d";
    planted.ends(&format!("compare|in.csv|{url}|--table|t"), 2, &["cannot reach"]);
    planted.ends(&format!("new|{url}|--table|t|--to|out.csv"), 1, &["cannot reach"]);
    planted.ends(&format!("new|in.csv|--to|{url}"), 0, &["no password"]);
    planted.ends("export|sqlserver://etl:KestrelUrl@127.0.0.1:PORT/d|out", 1, &["127.0.0.1"]);
}

#[test]
fn beside_a_mistake() {
    let url = "postgresql://etl:KestrelUrl@127.0.0.1:PORT/d";
    let package = "rowmill: 1\nparameters: { Key: { sensitive: true, default: '' }, N: 1 }\ntasks: [create_folder: a]";
    let mistakes = [
        "parameters:\n  Key: '@'\n  Key: Kestrel",
        "parameters:\n  Key: *Kestrel",
        "parameters:\n  Key: !Kestrel",
        "parameters:\n  Key: @Kestrel",
        "parameters: { Key: Kestrel, N: [] }",
        &format!("parameters: {{ N: '{url}' }}"),
        "servers: { a: { password:Kestrel } }",
        "servers: { a: { password: a,Kestrel } }",
        &format!("connections: {{ a: '{url}' x }}"),
    ];
    for environment in mistakes {
        Planted::new(&[("p.yaml", package), ("rowmill.env.yaml", environment)]).ends("run|p.yaml", 5, &["line"]);
    }
    let planted = Planted::new(&[("p.yaml", package)]);
    for (words, said) in [
        ("--param|Key:Kestrel", "NAME=VALUE"),
        ("--param|Key=|Kestrel", "unexpected"),
        ("--set|Kestrel", "NAME=VALUE"),
        (&format!("--connection|{url}"), "NAME=VALUE"),
        (&format!("--param|N={url}"), "cannot set"),
        (&format!("--memory|{url}"), "256MB"),
        (url, "unexpected"),
    ] {
        planted.ends(&format!("run|p.yaml|{words}"), 2, &[said]);
    }
}
