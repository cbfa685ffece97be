//! The SQL Server log provider.

use rowmill_test_databases::BackEnd;

use crate::site::{Expect, GATE, Site, everywhere, load, put, sql};

const LOGS: &str = "logs: { Main: { database: Kept } }";

#[test]
fn entries_go_to_a_table_that_is_created_once() {
    const ID: &str = "{0A1B2C3D-0000-4000-8000-00000000000F}";
    everywhere(|site| {
        let package = format!(
            r#"<package DTSID="{ID}"><LogProviders>
                 <LogProvider ObjectName="L" DTSID="{{1}}" CreationName="Microsoft.LogProviderSQLServer" ConfigString="Db"/></LogProviders>
               <LoggingOptions LoggingMode="1" FilterKind="0"><Property Name="EventFilter">1,12,OnPreExecute</Property>
                 <SelectedLogProviders><SelectedLogProvider InstanceID="{{1}}"/></SelectedLogProviders></LoggingOptions></package>{}"#,
            sql("A", "SELECT 1")
        );
        site.dtsx(&package).exits(0).never("warning");
        site.dtsx(&package).exits(0);
        let once = ["PackageStart|Case|0", "OnPreExecute|Case|0", "OnPreExecute|A|0", "PackageEnd|Case|0"];
        assert_eq!(
            site.database.rows("SELECT event, source, datacode FROM sysssislog ORDER BY id"),
            [once, once].concat()
        );
        let count = |what: &str| {
            site.database.rows(&format!("SELECT count(DISTINCT {what}) FROM sysssislog WHERE starttime > '2020-01-01'"))
        };
        assert_eq!([count("executionid"), count("id")], [["2"], ["8"]]);
        let source = site.database.rows("SELECT sourceid FROM sysssislog WHERE id = 1").concat();
        assert!(source.to_uppercase().contains(&ID[1..37]), "{source}");
    });
}

#[test]
fn entries_outlast_a_rollback_and_hold_no_secret() {
    everywhere(|site| {
        site.write("in.csv", "1,x\n");
        site.save_yaml("child.yaml", &format!("{LOGS}\ntasks: [{}]", load("Db")));
        let tell = "run: { program: '${@Key}' }, delay_validation: true";
        let tasks = format!("tasks: [{}, run_package: child.yaml, {{ {tell} }}, {GATE}]", put("Kept", 2));
        site.save_yaml(
            "p.yaml",
            &format!(
                "{LOGS}\nparameters: {{ Key: {{ type: text, sensitive: true }} }}\ntransaction: required\n{tasks}"
            ),
        );
        site.run("p.yaml", &["--param", "Key=hunter2"]).exits(1).never("sysssislog");
        site.has(&[]);
        let ends = site.database.rows("SELECT source, datacode FROM sysssislog WHERE event = 'PackageEnd' ORDER BY id");
        assert_eq!(ends, ["child|0", "p|1"]);
        let errors = site.database.rows("SELECT message FROM sysssislog WHERE event = 'OnError'").concat();
        assert!(errors.contains("***") && !errors.contains("hunter2"), "{errors}");
    });
}

#[test]
fn a_log_that_cannot_be_written_is_a_warning() {
    let site = Site::new(BackEnd::Sqlite);
    site.database.run("CREATE TABLE sysssislog (id int)");
    site.yaml(&format!("{LOGS}\ntasks: [{}]", put("Db", 1))).exits(0).says("not written to sysssislog");
    site.has(&["1|x"]);
}
