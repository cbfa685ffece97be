//! `check` over many packages.

use serde_json::{Value, json};

use super::{Folder, calls, calls_in_project, file_connection, package, quotes, support, zipped};

const WMI: &str = "Microsoft.WmiDataReaderTask";
const TRANSFER: &str = "Microsoft.TransferJobsTask";

fn task(class: &str) -> String {
    format!(r#"<Executable ObjectName="It's {}" CreationName="{class}"/>"#, class.len())
}

fn with_tasks(classes: &[&str]) -> String {
    package("", &String::from_iter(classes.iter().map(|class| task(class))))
}

fn calling(children: &[&str]) -> String {
    let call = |name: &&str| calls_in_project(name).replace(r#""Call""#, &format!(r#""Call {name}""#));
    package("", &String::from_iter(children.iter().map(call)))
}

fn report(folder: &Folder, format: &str, paths: &[&str]) -> Value {
    let ended = support::rowmill(folder.0.path(), &[&["check", "--format", format], paths].concat());
    serde_json::from_str(&ended.stdout).unwrap_or_else(|_| panic!("{ended:?}"))
}

/// These keys of each object in a list.
fn table(list: &Value, keys: &[&str]) -> Value {
    list.as_array()
        .expect("a list")
        .iter()
        .map(|own| Value::from_iter(keys.iter().map(|key| own[key].clone())))
        .collect()
}

fn estate() -> Folder {
    let flow = r#"<Executable ObjectName="Load" CreationName="Microsoft.Pipeline"><ObjectData><pipeline><components>
        <component name="Accounts" componentClassID="Acme.CrmSource"/></components></pipeline></ObjectData></Executable>"#;
    Folder::of(&[
        ("e/Both.dtsx", &with_tasks(&[WMI, TRANSFER])),
        ("e/Child.dtsx", &with_tasks(&[WMI])),
        ("e/Fine.dtsx", &with_tasks(&[])),
        ("e/Main.dtsx", &calling(&["child.dtsx", "Fine"])),
        ("e/crm 1/Vendor.dtsx", &package("", flow)),
    ])
}

#[test]
fn blockers_are_ranked_by_the_packages_that_they_free() {
    let report = report(&estate(), "json", &["e"]);
    let (child, main) = ("e/Child.dtsx", "e/Main.dtsx");
    let expected = json!([
        ["wmi-data-reader-task", "out-of-scope", [child, main], ["e/Both.dtsx", child, main]],
        ["component-acme-crmsource", "vendor", ["e/crm 1/Vendor.dtsx"], ["e/crm 1/Vendor.dtsx"]],
        ["transfer-jobs-task", "not-yet", [], ["e/Both.dtsx"]],
    ]);
    assert_eq!(table(&report["blockers"], &["key", "reason", "frees", "packages"]), expected);
    assert_eq!(report["blockers"][1]["override"], r"Vendor.dtsx\Load\Accounts");
    assert_eq!(report["status_counts"], json!({"ready": 1, "needs-settings": 0, "blocked": 4, "unreadable": 0}));
}

#[test]
fn the_override_that_is_offered_frees_a_child_and_its_parent() {
    let folder = estate();
    let said = folder.expect("check e/Child.dtsx e/Main.dtsx", 1, &["2      2  WMI Data Reader Task (out of scope)"]);
    let line = said.lines().find_map(|line| line.trim().strip_prefix("override ")).unwrap();
    folder.write("rowmill.env.yaml", format!("overrides:\n  {}", line.replace("TASKS", "[]")));
    folder.expect("check e/Child.dtsx e/Main.dtsx", 0, &["2 packages: 2 ready"]);
}

#[test]
fn many_packages_get_a_line_each_unless_all_is_asked_for() {
    let folder = estate();
    let lines =
        ["  ready           Fine.dtsx\n", "  e/Main.dtsx  blocked\n  ├─ Child.dtsx  blocked\n  └─ Fine.dtsx  ready\n"];
    let said = folder.expect("check e", 1, &lines);
    assert!(!said.contains("error[") && said.ends_with("5 packages: 1 ready, 4 blocked\n"), "{said}");
    assert_eq!(folder.expect("check e --verbose", 1, &["Blockers"]).matches("error[unsupported]").count(), 5);
}

#[test]
fn a_mistake_in_a_child_blocks_its_parent_unless_the_parent_mends_it() {
    let giver = calling(&["Child"]).replace(r#"ObjectName="V""#, r#"ObjectName="Given""#);
    let child = package("", &quotes("User::Given"));
    let folder = Folder::of(&[("Child.dtsx", &child), ("Giver.dtsx", &giver), ("Other.dtsx", &calling(&["Child"]))]);
    let expected = json!([["blocked", ["unknown-variable"]], ["ready", []], ["blocked", ["unknown-variable"]]]);
    assert_eq!(table(&report(&folder, "json", &["."])["packages"], &["status", "blockers"]), expected);
}

#[test]
fn packages_that_each_call_the_next_twice_are_checked_to_the_last() {
    let folder = Folder::of(&[("p28.yaml", "rowmill: 1\ntasks: [set: { nothing: '1' }]")]);
    for at in 0..28 {
        let call = format!("run_package: p{}.yaml", at + 1);
        folder.write(&format!("p{at}.yaml"), format!("rowmill: 1\ntasks: [{call}, {call}]"));
    }
    folder.expect("check p0.yaml", 1, &["error[unknown-variable]", "p28.yaml"]);
}

#[test]
fn a_missing_child_blocks_every_package_above_it() {
    let folder = Folder::of(&[("Main.dtsx", &calling(&["Middle"])), ("Middle.dtsx", &calling(&["Gone"]))]);
    let expected = json!([["not-found", ["./Main.dtsx", "./Middle.dtsx"]]]);
    assert_eq!(table(&report(&folder, "json", &["."])["blockers"], &["key", "frees"]), expected);
}

#[test]
fn the_graph_has_entry_points_missing_children_and_cycles() {
    let connection = format!("<ConnectionManagers>{}</ConnectionManagers>", file_connection(r"D:\Etl\leaf.dtsx"));
    let folder = Folder::of(&[
        ("e/A.dtsx", &calling(&["B"])),
        ("e/B.dtsx", &calling(&["A"])),
        ("e/Leaf.dtsx", &calling(&[])),
        ("e/Main.dtsx", &calling(&["Gone.dtsx", "Leaf.dtsx"])),
        ("e/Old.dtsx", &package(&connection, &calls("<Connection>{C1}</Connection>"))),
    ]);
    let graph = &report(&folder, "json", &["e"])["graph"];
    let expected = json!([
        ["e/A.dtsx", "e/B.dtsx", "found"],
        ["e/B.dtsx", "e/A.dtsx", "found"],
        ["e/Main.dtsx", null, "missing"],
        ["e/Main.dtsx", "e/Leaf.dtsx", "found"],
        ["e/Old.dtsx", "e/Leaf.dtsx", "presumed"],
    ]);
    assert_eq!(table(&graph["calls"], &["from", "to", "state"]), expected);
    assert_eq!(graph["entry_points"], json!(["e/Main.dtsx", "e/Old.dtsx"]));
    assert_eq!(graph["cycles"], json!([["e/A.dtsx", "e/B.dtsx"]]));
    assert_eq!(report(&folder, "json", &["e/Main.dtsx"])["graph"]["calls"][1]["state"], "outside");
    folder.expect("check e", 1, &["├─ Gone.dtsx  missing", "In a cycle: e/A.dtsx, e/B.dtsx"]);
}

#[cfg(unix)]
#[test]
fn nothing_that_is_broken_stops_the_search_and_each_package_is_listed_once() {
    let fine = with_tasks(&[]);
    let folder = Folder::of(&[
        ("e/Cut.dtsx", &fine[..40]),
        ("e/Damaged.ispac", "PK"),
        ("e/Fine.DTSX", &fine),
        ("e/P.dtproj", ""),
        ("e/ci.yaml", "jobs: []"),
        ("e/obj/Development/Fine.dtsx", &fine),
        ("elsewhere/Linked.dtsx", &fine),
    ]);
    folder.write("e/z/Built.ispac", zipped(&[("@Project.manifest", "<Project/>"), ("In.dtsx", &fine)]));
    for (link, target) in
        [("e/Self.dtsx", "Self.dtsx"), ("e/dangling", "no"), ("e/link", "../elsewhere"), ("e/z/up", "..")]
    {
        std::os::unix::fs::symlink(target, folder.0.path().join(link)).unwrap();
    }
    let expected = json!([
        ["e/Cut.dtsx", "unreadable"],
        ["e/Damaged.ispac", "unreadable"],
        ["e/Fine.DTSX", "ready"],
        ["e/Self.dtsx", "unreadable"],
        ["e/link/Linked.dtsx", "ready"],
        ["e/z/Built.ispac/In.dtsx", "ready"],
        ["Absent.dtsx", "unreadable"],
    ]);
    let report = report(&folder, "json", &["e", "./e/Fine.DTSX", "elsewhere", "Absent.dtsx"]);
    assert_eq!(table(&report["packages"], &["path", "status"]), expected);
}

#[test]
fn sarif_has_each_finding_once_with_a_rule_a_relative_uri_and_a_line() {
    let folder = estate();
    let whole = folder.0.path().join("e");
    let log = report(&folder, "sarif", &[whole.to_str().unwrap()]);
    assert_eq!(log["version"], "2.1.0");
    let (rules, results) = (&log["runs"][0]["tool"]["driver"]["rules"], &log["runs"][0]["results"]);
    let row = |result: &Value| {
        let rule = rules.as_array().unwrap().iter().find(|rule| rule["id"] == result["ruleId"]).unwrap();
        let texts = [&rule["shortDescription"], &rule["fullDescription"], &rule["help"], &result["message"]];
        assert!(texts.iter().all(|own| own["text"].as_str().is_some_and(|text| !text.is_empty())), "{rule}");
        let place = &result["locations"][0]["physicalLocation"];
        json!([result["ruleId"], result["level"], place["artifactLocation"]["uri"], place["region"]["startLine"]])
    };
    let expected = json!([
        ["blocked/wmi-data-reader-task", "error", "e/Both.dtsx", 4],
        ["blocked/transfer-jobs-task", "error", "e/Both.dtsx", 4],
        ["blocked/wmi-data-reader-task", "error", "e/Child.dtsx", 4],
        ["blocked/component-acme-crmsource", "error", "e/crm%201/Vendor.dtsx", 5],
    ]);
    assert_eq!(Value::from_iter(results.as_array().unwrap().iter().map(row)), expected);
}
