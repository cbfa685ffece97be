//! The examples run with no arguments, and give what a plain computation over their data gives.

mod support;

use std::fs;
use std::path::Path;

use tempfile::TempDir;

const SALES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sales");
const BAD_ORDERS: [&str; 2] = ["70009", "70026"];

fn read(folder: impl AsRef<Path>, name: &str) -> String {
    fs::read_to_string(folder.as_ref().join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// A stand-in for the root of the repository, so that a test writes nothing there.
fn checkout() -> TempDir {
    let root = TempDir::new().expect("a temporary folder can be made");
    for name in [
        "LoadSales.dtsx",
        "load_sales.yaml",
        "warehouse.yaml",
        "schema.sql",
        "data/products.csv",
        "data/sales.csv",
        "out/.gitignore",
    ] {
        let copy = root.path().join("examples/sales").join(name);
        fs::create_dir_all(copy.parent().expect("it is in a folder")).expect("a folder can be made");
        fs::write(copy, read(SALES, name)).expect("a file can be written");
    }
    root
}

fn assert_loads_sales(package: &str, out: &str) {
    let root = checkout();
    let ended = support::rowmill(root.path(), &["run", package]);
    assert_eq!((ended.code, ended.stderr.as_str()), (0, ""), "{}", ended.stdout);
    let out = root.path().join(out);

    let (products, rejects) = (read(SALES, "data/products.csv"), read(&out, "rejects.csv"));
    let header = "order_id,sold_on,store,sku,category,quantity,amount\n";
    let [mut orders, mut large, mut unknown] = [header, header, "order_id,sku\n"].map(str::to_owned);
    for line in read(SALES, "data/sales.csv").lines().skip(1) {
        let [id, day, store, sku, quantity, price] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
        if BAD_ORDERS.contains(&id) {
            assert!(rejects.contains(line), "{rejects}");
        } else if let Some(product) = products.lines().find(|product| product.starts_with(sku)) {
            let category = product.rsplit(',').nth(1).expect("a product has a category");
            let number = |digits: &str| digits.replace('.', "").parse::<u32>().expect("it is a number");
            let cents = number(quantity) * number(price);
            let file = if cents >= 100_000 { &mut large } else { &mut orders };
            *file += &format!("{id},{day},{store},{sku},{category},{quantity},{}.{:02}\n", cents / 100, cents % 100);
        } else {
            unknown += &format!("{id},{sku}\n");
        }
    }
    assert_eq!(rejects.lines().count(), 1 + BAD_ORDERS.len());
    let written = ["orders.csv", "large_orders.csv", "unknown_products.csv"].map(|name| read(&out, name));
    assert_eq!(written, [orders, large, unknown]);
}

#[test]
fn sales_from_a_dtsx() {
    assert_loads_sales("examples/sales/LoadSales.dtsx", "examples/sales/out");
}

#[test]
fn sales_in_the_text_format() {
    assert_loads_sales("examples/sales/load_sales.yaml", "out");
}

#[test]
fn the_warehouse_holds_each_good_sale_once() {
    let root = checkout();
    for _ in 0..2 {
        let ended = support::rowmill(root.path(), &["run", "examples/sales/warehouse.yaml"]);
        assert_eq!((ended.code, ended.stderr.as_str()), (0, ""), "{}", ended.stdout);
    }
    let query = "select order_id, sku from fact_sales join dim_product using (product_key) order by 1";
    let report = format!(
        "rowmill: 1\nconnections: {{ db: sqlite:examples/sales/out/warehouse.db }}\n\
         flow: [read_query: {{ connection: db, query: '{query}' }}, write_csv: report.csv]"
    );
    fs::write(root.path().join("report.yaml"), report).expect("a file can be written");
    assert_eq!(support::rowmill(root.path(), &["run", "report.yaml"]).code, 0);

    let (products, mut expected) = (read(SALES, "data/products.csv"), "order_id,sku\n".to_owned());
    for line in read(SALES, "data/sales.csv").lines().skip(1) {
        let [id, _, _, sku, ..] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
        if !BAD_ORDERS.contains(&id) && products.contains(sku) {
            expected += &format!("{id},{sku}\n");
        }
    }
    assert_eq!(read(root.path(), "report.csv"), expected);
    assert_eq!(read(root.path(), "examples/sales/out/rejects.csv").lines().count(), 1 + BAD_ORDERS.len());
}
