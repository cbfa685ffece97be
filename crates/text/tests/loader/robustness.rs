//! Encodings, limits and damaged files.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rowmill_model::Loaded;

use crate::{SOURCE, load};

const REFERENCE: &str = concat!(
    include_str!("../../../../docs/text-format.md"),
    include_str!("../../../../docs/transformations.md"),
    include_str!("../../../../docs/flat-files.md")
);

/// Each example in the reference, made into a whole package.
fn examples() -> Vec<String> {
    let blocks = REFERENCE.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next());
    let whole = |block: &str| match block {
        _ if block.starts_with("rowmill:") => block.to_owned(),
        _ if block.starts_with("- ") => {
            format!("rowmill: 1\nflow:\n{SOURCE}- {{ name: north, count: n }}\n- {{ name: south, count: n }}\n{block}")
        }
        _ => format!("rowmill: 1\ntasks: []\n{block}"),
    };
    blocks.map(whole).collect()
}

fn load_bytes(bytes: Vec<u8>) -> Loaded {
    rowmill_text::load(Path::new("p.yaml"), bytes)
}

fn codes(loaded: &Loaded) -> Vec<&str> {
    loaded.diagnostics.iter().map(|problem| problem.code).collect()
}

#[test]
fn every_example_in_the_reference_loads() {
    assert!(examples().len() > 5);
    for example in examples() {
        let problems = load(&example).diagnostics;
        assert!(problems.is_empty(), "{example}\n{}", problems[0]);
    }
}

#[test]
fn files_from_windows_load() {
    let text = "\u{feff}rowmill: 1\r\nname: Größe\r\ntasks: []\r\n";
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()] {
        assert_eq!(load_bytes(bytes).package.unwrap().root.name, "Größe");
    }
    for bytes in [&b"rowmill: 1\nname: Gr\xf6\xdfe\ntasks: []"[..], b"rowmill: 1\ntasks: []\0\nlost: 1"] {
        let loaded = load_bytes(bytes.into());
        assert_eq!(codes(&loaded), ["encoding"]);
        assert!(loaded.diagnostics[0].to_string().contains("p.yaml, line 2"));
    }
}

#[test]
fn limits_are_refused() {
    let level = |n: usize, times: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(times));
    let wide: String = (1..30).map(|n| level(n, 9)).collect();
    let deep: String = (1..200).map(|n| level(n, 1)).collect();
    let nested = "[".repeat(100_000);
    for text in [format!("a0: &a0 []\n{wide}"), format!("a0: &a0 []\n{deep}"), nested, " ".repeat(17 << 20)] {
        assert_eq!(codes(&load(&text)), ["limit"]);
    }
    assert_eq!(codes(&load("a: &a [*a]")), ["syntax"]);
}

const SCRAPS: &[&str] = &[
    "",
    " ",
    "\n",
    "\n- ",
    ": ",
    ",",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "'",
    "\"",
    "${",
    "$${",
    "&a ",
    "*a ",
    "<<: ",
    "!",
    "#",
    ".",
    "é",
    "\t",
    "|",
    "? ",
    "---\n",
    "~",
    "99999999999",
    "from: ",
    "union: ",
    "connection: staged, ",
    "errors",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_package_never_panics(
        text in select(examples()),
        edits in prop::collection::vec((any::<Index>(), 0..12usize, select(SCRAPS)), 1..4),
    ) {
        let mut bytes = text.into_bytes();
        for (at, removed, scrap) in edits {
            let start = at.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), scrap.bytes());
        }
        let loaded = load_bytes(bytes);
        prop_assert!(loaded.package.is_some() || loaded.diagnostics.iter().any(|problem| problem.is_error()));
        for problem in loaded.diagnostics {
            prop_assert!(problem.place.is_some() && !problem.to_string().is_empty());
        }
    }
}
