//! `write_dimension`.

use proptest::prelude::*;

use crate::{Package, csv, databases, for_values, key, shown};

const COLUMNS: &str = "n: int32, code: text(9), name: text(9), tier: int32";

fn load(settings: &str) -> Package {
    Package::yaml(
        COLUMNS,
        &format!("  - write_dimension: {{ connection: db, table: d, business_key: code, {settings} }}"),
    )
}

/// A row of the dimension. Its times are days of January.
struct Version {
    code: String,
    name: Option<&'static str>,
    tier: Option<u32>,
    from: u32,
    to: Option<u32>,
}

impl Version {
    fn line(&self) -> String {
        let (name, tier, day) = (shown(&self.name, "NULL"), shown(&self.tier, "NULL"), |day| format!("2027-01-0{day}"));
        format!(
            "{}|{name}|{tier}|{}|{}|{}",
            self.code,
            day(self.from),
            shown(&self.to.map(day), "NULL"),
            self.to.is_none()
        )
    }
}

#[test]
fn each_load_leaves_the_last_good_row_of_each_member_and_a_second_run_changes_nothing() {
    let row = (
        prop::option::weighted(0.95, key(15)),
        prop::option::of(prop::sample::select(&["a", "A", "b"])),
        prop::option::weighted(0.8, 11..15_u32),
    );
    let script = "create table d (id COUNTER, code NOCASE, name NOCASE, tier int check (tier <> 13),
        valid_from date, valid_to date, is_current BOOLEAN)";
    for database in databases(script) {
        for_values(3, prop::collection::vec(prop::collection::vec(&row, 0..40), 3), |loads, mode| {
            database.run("delete from d");
            let mut versions: Vec<Version> = Vec::new();
            for (rows, day) in loads.iter().zip([1, 3, 5]) {
                let (mut done, mut rejects) = (Vec::new(), Vec::new());
                for (at, (code, name, tier)) in rows.iter().enumerate().rev() {
                    let code = match code {
                        Some(code) if done.contains(&code.to_lowercase()) => continue,
                        Some(code) if *tier != Some(13) => code,
                        _ => {
                            rejects.insert(0, at.to_string());
                            continue;
                        }
                    };
                    done.push(code.to_lowercase());
                    let mut is_there = false;
                    for version in versions.iter_mut().filter(|own| own.code.eq_ignore_ascii_case(code)) {
                        version.name = *name;
                        version.to = version.to.or((version.tier != *tier).then_some(day));
                        is_there |= version.to.is_none();
                    }
                    versions.extend((!is_there).then(|| Version {
                        code: code.clone(),
                        name: *name,
                        tier: *tier,
                        from: day,
                        to: None,
                    }));
                }
                let mut expected = Vec::from_iter(versions.iter().map(Version::line));
                expected.sort();
                let line = |(n, (code, name, tier)): (usize, &(_, _, _))| {
                    format!("{n},{},{},{}", shown(code, ""), shown(name, ""), shown(tier, ""))
                };
                let input = csv("n,code,name,tier", rows.iter().enumerate().map(line));
                for day in [day, day + 1] {
                    let steps = format!(
                        "  - name: put\n    on_error: redirect
    write_dimension: {{ connection: db, table: d, business_key: code, type_1: name, type_2: tier, as_of: 2027-01-0{day} }}
  - {{ from: put.errors, write_csv: {{ path: rejects.csv, columns: [n] }} }}"
                    );
                    assert_eq!(
                        Package::yaml(COLUMNS, &steps).run(&database, &input, mode).lines("rejects.csv"),
                        rejects
                    );
                    let mut found = database.rows("select code, name, tier, valid_from, valid_to, is_current from d");
                    found.sort();
                    assert_eq!(found, expected);
                }
            }
        });
    }
}

#[test]
fn a_warehouse_is_made_from_nothing_and_facts_get_the_current_versions() {
    let package = Package::of_tasks(
        "tasks:
  - name: products
    flow:
      - read_csv: { path: in.csv, columns: { sku: text(9), name: text(20), price: 'decimal(9,2)' } }
      - write_dimension:
          { connection: db, table: dim_product, surrogate_key: product_key, business_key: sku, type_2: price }
  - name: sales
    flow:
      - read_csv: { path: in.csv, columns: { sku: text(9), name: text(20), price: 'decimal(9,2)' } }
      - lookup: { connection: db, query: 'select * from dim_product where valid_to is null', match: sku, add: product_key }
      - write_table: { connection: db, table: fact, columns: [product_key, price] }",
    );
    for database in databases("") {
        for input in ["sku,name,price\nb,Bolt,1.50\na,Axle,9\n", "sku,name,price\nb,Big bolt,2\na,Axle,9\n"] {
            package.run(&database, input, &["--create-tables"]).succeeds();
        }
        let versions = database.rows("select product_key, sku, name, price, is_current from dim_product order by 1");
        assert_eq!(versions, ["1|b|Big bolt|1.50|false", "2|a|Axle|9.00|true", "3|b|Big bolt|2.00|true"]);
        let follows =
            "select b.product_key from dim_product a join dim_product b on a.valid_to = b.valid_from and a.sku = b.sku";
        assert!(database.rows(follows).contains(&"3".to_owned()));
        assert_eq!(database.rows("select * from fact order by 1"), ["1|1.50", "2|9.00", "2|9.00", "3|2.00"]);
    }
}

#[test]
fn a_flag_or_an_end_date_alone_marks_the_current_version() {
    let cases = [
        ("current_flag: flag", "flag", ["1|0", "2|1"]),
        ("valid_to: ends", "ends", ["1|2027-01-02", "2|NULL"]),
        ("valid_to: ends, open_end: 9999-12-31", "ends", ["1|2027-01-02", "2|9999-12-31"]),
    ];
    for database in databases("create table d (code varchar(40), name varchar(40), tier int, ends date, flag smallint)")
    {
        for (settings, column, expected) in cases {
            database.run("delete from d");
            let package = load(&format!("type_1: name, type_2: tier, as_of: 2027-01-02, {settings}"));
            for tier in [1, 2, 2] {
                package.run(&database, &format!("n,code,name,tier\n1,a,x,{tier}\n"), &[]).succeeds();
            }
            assert_eq!(database.rows(&format!("select tier, {column} from d order by 1")), expected);
        }
    }
}

#[test]
fn a_version_cannot_end_before_it_began() {
    for database in databases("") {
        let run = |day, tier| {
            let input = format!("n,code,name,tier\n1,b,x,1\n2,a,x,{tier}\n");
            load(&format!("type_2: tier, as_of: 2027-01-0{day}")).run(&database, &input, &["--create-tables"])
        };
        run(5, 1).succeeds();
        run(4, 1).succeeds();
        run(4, 2).fails_with("began after the time of this load");
    }
}

#[test]
fn mistakes_are_found_without_a_server() {
    let refuses = |settings: &str, words: &str| load(settings).command("run", "", &[]).fails_with(words);
    refuses("type_2: tier, valid_from: since", "nothing says which version");
    refuses("type_2: [tier, code]", "`code` is listed twice");
    refuses("type_2: tier, current_flag: name", "`name` is filled twice");
    refuses("type_2: tier, as_of: soon", "is not a date or a timestamp");
    refuses("type_2: tier, current_flag: flag, open_end: 9999-12-31", "there is none");
}
