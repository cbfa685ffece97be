//! `rowmill explain`, the buffer settings, and SSIS's counters and data-flow events.

mod support;

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use self::support::{Ended, rowmill};

/// Every kind of component. `both` joins the parts of one buffer, and `all` joins two trees.
const SHAPES: &str = "rowmill: 1
parameters: { In: { type: text, required: true } }
tasks:
  - name: load
    flow:
      - { name: old, read_csv: { path: '${@In}', columns: { id: int32, item: text(10), note: text(50) } } }
      - { name: route, split: { small: id < 5 } }
      - { name: mend, from: route.small, derive: { item: UPPER(item) } }
      - { name: both, from: [mend, route.default], union: {} }
      - { name: new, read_csv: { path: new.csv, columns: { id: int32, item: text(10) } } }
      - { name: all, from: [both, new], union: {} }
      - { name: order, sort: { by: [id] } }
      - { name: target, write_csv: { path: out.csv, columns: [id, item] } }
";

fn folder(package: &str) -> TempDir {
    let folder = TempDir::new().expect("a temporary folder can be made");
    fs::write(folder.path().join("p.yaml"), package).expect("a file can be written");
    folder
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// The JSON of a package's first flow.
fn explain(package: &str) -> Value {
    let ended = rowmill(folder(package).path(), &["explain", "p.yaml", "--format", "json"]);
    assert_eq!((ended.code, ended.stderr.as_str()), (0, ""), "{ended:?}");
    parse(&ended.stdout)["flows"][0].take()
}

/// These keys of each object.
fn pick(objects: &Value, keys: &[&str]) -> Value {
    let values = |object: &Value| keys.iter().map(|&key| object[key].clone()).collect::<Value>();
    objects.as_array().into_iter().flatten().map(values).collect()
}

/// The events of one name in a JSON log.
fn events(ended: &Ended, name: &str) -> Value {
    assert_eq!(ended.code, 0, "{ended:?}");
    ended.stdout.lines().map(parse).filter(|event| event["event"] == name).collect()
}

/// Sorts `rows` rows, each of a number and 84 characters: 100 real bytes, with 8 for the number and 8 for a span.
fn sort(rows: usize, settings: &str, arguments: &[&str]) -> Ended {
    let folder = folder(&format!(
        "rowmill: 1\ntasks:\n- {{ name: load, {settings} flow: [
            {{ name: source, read_csv: {{ path: in.csv, columns: {{ id: int32, item: text(4000) }} }} }},
            {{ name: order, sort: {{ by: [id] }} }},
            {{ name: target, write_csv: out.csv }} ] }}"
    ));
    let lines: Vec<String> = (0..rows).map(|id| format!("{id},{id:x>84}\n")).collect();
    let reversed: String = lines.iter().rev().map(String::as_str).collect();
    fs::write(folder.path().join("in.csv"), format!("id,item\n{reversed}")).expect("a file can be written");
    let ended = rowmill(folder.path(), &[&["run", "p.yaml"], arguments].concat());
    let written = fs::read_to_string(folder.path().join("out.csv")).unwrap_or_default();
    assert!(written == format!("id,item\n{}", lines.concat()), "the rows are wrong after {ended:?}");
    ended
}

const JSON_LOG: &[&str] = &["--log-format", "json"];

#[test]
fn ssis_fits_rows_of_1674_bytes_by_its_formula() {
    let rows = |settings: &str| {
        // 4 + 8 + 2 × 831 bytes.
        let flow = explain(&format!(
            "rowmill: 1\ntasks:\n- {{ name: load, {settings} flow: [
                read_csv: {{ path: in.csv, columns: {{ a: int32, b: int64, c: text(831) }} }}, write_csv: out.csv ] }}"
        ));
        assert_eq!(flow["trees"][0]["ssis"][0]["row_bytes"], 1674);
        flow["trees"][0]["ssis"][0]["rows_per_buffer"].clone()
    };
    let large = "buffer_size: 104857600, buffer_max_rows: 1048576,";
    assert_eq!(rows(large), 62_638);
    assert_eq!(rows(&format!("{large} auto_adjust_buffer_size: true,")), 1_048_576);
    assert_eq!(rows(""), 10_485_760 / 1674);
    assert_eq!(rows("buffer_max_rows: 1,"), 65_536 / 1674);
}

#[test]
fn a_union_stays_in_its_tree_only_if_it_joins_parts_of_one_buffer() {
    let flow = explain(SHAPES);
    let trees = json!([
        [["old", "route", "mend", "both", "all"], []],
        [["new", "all"], [1]],
        [["all", "order"], []],
        [["order", "target"], []],
    ]);
    assert_eq!(pick(&flow["trees"], &["components", "after"]), trees);
    let components = json!([
        ["old", "source", "nothing"],
        ["new", "source", "nothing"],
        ["route", "row", "nothing"],
        ["mend", "row", "nothing"],
        ["both", "row", "differing-columns"],
        ["all", "partly blocking", "waiting-rows"],
        ["order", "blocking", "rows"],
        ["target", "destination", "nothing"],
    ]);
    assert_eq!(pick(&flow["components"], &["name", "kind", "copies"]), components);
    let dropping = flow["paths"].as_array().into_iter().flatten().filter(|path| path["dropped"] != json!([]));
    let dropped = json!([["old", [{"name": "note", "type": "DT_WSTR(50)"}]]]);
    assert_eq!(pick(&dropping.cloned().collect(), &["from", "dropped"]), dropped);
}

#[test]
fn the_text_fits_100_columns_and_nothing_is_touched() {
    let folder = folder(SHAPES);
    let ended = rowmill(folder.path(), &["explain", "p.yaml"]);
    assert!(ended.code == 0 && ended.stdout.lines().all(|line| line.chars().count() <= 100), "{ended:?}");
    for said in ["└─ [default] ↓ both", "stays in its tree", "starts tree 4", "decided at run time", "has no value"]
    {
        assert!(ended.stdout.contains(said), "no `{said}` in\n{}", ended.stdout);
    }
    let ended = rowmill(folder.path(), &["explain", "p.yaml", "--param", "In=old.csv"]);
    assert!(ended.code == 0 && !ended.stdout.contains("Before it can run"), "{ended:?}");
    assert_eq!(fs::read_dir(folder.path()).expect("the folder can be read").count(), 1);
}

#[test]
fn an_unsupported_part_is_named_and_the_other_flows_are_explained() {
    let flow = |name: &str, components: &str| {
        format!(
            r#"<DTS:Executable DTS:CreationName="Microsoft.Pipeline" DTS:ObjectName="{name}"><DTS:ObjectData>
            <pipeline engineThreads="2"><components>{components}</components></pipeline></DTS:ObjectData></DTS:Executable>"#
        )
    };
    let flows =
        flow("Odd", r#"<component refId="a" componentClassID="Acme.Teleport" name="Beam"/>"#) + &flow("Plain", "");
    let package = format!(
        r#"<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" DTS:ObjectName="P">
        <DTS:Executables>{flows}</DTS:Executables></DTS:Executable>"#
    );
    let folder = folder("");
    fs::write(folder.path().join("P.dtsx"), package).expect("a file can be written");
    let ended = rowmill(folder.path(), &["explain", "P.dtsx", "--format", "json"]);
    let flows = &parse(&ended.stdout)["flows"];
    assert_eq!((ended.code, pick(flows, &["explained"])), (1, json!([[false], [true]])));
    assert_eq!(pick(&flows[0]["findings"], &["code", "in"]), json!([["unsupported", "Odd\\Beam"]]));
    assert_eq!(flows[1]["settings"]["EngineThreads"], 2);
}

#[test]
fn the_ceilings_hold_in_every_tree() {
    let sizes = |settings| pick(&events(&sort(500, settings, JSON_LOG), "BufferSizeTuning"), &["rows", "cut_by"]);
    assert_eq!(sizes("buffer_max_rows: 30,"), json!([[30, "DefaultBufferMaxRows"], [30, "DefaultBufferMaxRows"]]));
    assert_eq!(sizes("buffer_size: 10000,"), json!([[100, "DefaultBufferSize"], [100, "DefaultBufferSize"]]));
}

#[test]
fn a_ceiling_that_is_lifted_or_not_reached_cuts_nothing() {
    // At their declared width, only 12 of these rows would fit in 100,000 bytes.
    let lifted = "buffer_size: 1000, auto_adjust_buffer_size: true,";
    for settings in ["", "buffer_size: 100000, buffer_max_rows: 500,", lifted, "engine_threads: 1,"] {
        let ended = sort(500, settings, &[JSON_LOG, &["--threads", "3"]].concat());
        assert_eq!(pick(&events(&ended, "BufferSizeTuning"), &["cut_by"]), json!([[null], [null]]), "{settings}");
        assert_eq!(events(&ended, "PipelineInitialization")[0]["engine"]["threads"], 3);
    }
}

#[test]
fn a_json_log_has_the_data_flow_events_of_ssis() {
    let ended = sort(10, "buffer_max_rows: 4,", JSON_LOG);
    let sent = json!([["source", "order", 10, 3], ["order", "target", 10, 3]]);
    assert_eq!(pick(&events(&ended, "OnPipelineRowsSent"), &["from", "to", "rows", "buffers"]), sent);
    let trees = &events(&ended, "PipelineExecutionTrees")[0]["trees"];
    assert_eq!(pick(trees, &["components"]), json!([[["source", "order"]], [["order", "target"]]]));
    let plan = &events(&ended, "PipelineExecutionPlan")[0];
    assert_eq!(pick(&plan["components"], &["kind"]), json!([["source"], ["blocking"], ["destination"]]));
    let times = events(&ended, "PipelineComponentTime");
    let spent = |at: usize| ["ProcessInput", "PrimeOutput"].map(|phase| times[at]["seconds"][phase] != 0.0);
    assert_eq!([0, 1, 2].map(spent), [[false, true], [true, true], [true, false]]);
}

#[test]
fn spooling_shows_in_the_counters_and_in_the_summary() {
    let counters = |arguments: &[&str]| {
        events(&sort(20_000, "", &[JSON_LOG, arguments].concat()), "summary")[0]["counters"].clone()
    };
    let (roomy, tight) = (counters(&[]), counters(&["--memory", "1MB"]));
    assert_eq!(roomy.as_object().map(|counters| counters.len()), Some(12));
    assert_eq!(pick(&json!([roomy]), &["Rows read", "Rows written", "Buffers spooled"]), json!([[20_000, 20_000, 0]]));
    let level = |name: &str| roomy[name].as_u64().unwrap_or_default();
    assert!(level("Private buffer memory") >= 20_000 * 84 && level("Buffer memory") >= level("Private buffer memory"));
    assert!(level("Flat buffers in use") >= 1 && tight["Buffers spooled"].as_u64() > Some(0), "{roomy} {tight}");
    assert!(sort(20_000, "", &["--memory", "1MB"]).stdout.contains("spooled"));
    assert!(!sort(10, "", &[]).stdout.contains("memory"));
}
