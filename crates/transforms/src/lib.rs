//! Transformations, one module each. Each module's `bind` turns the component's settings into a stage.

pub mod aggregate;
pub mod assert;
pub mod audit;
pub mod cache_transform;
mod chance;
pub mod character_map;
pub mod compare;
mod computed_columns;
pub mod conditional_split;
pub mod copy_column;
pub mod data_conversion;
pub mod derived_column;
pub mod discard;
pub mod distinct;
pub mod distributor;
mod feed;
pub mod join;
mod join_columns;
mod key_table;
mod key_words;
pub mod lookup;
pub mod merge;
pub mod merge_join;
mod merging;
pub mod multicast;
mod pages;
pub mod percentage_sampling;
pub mod pivot;
mod radix;
pub mod recordset;
mod reference;
mod repeats;
pub mod row_count;
pub mod row_sampling;
pub mod select;
pub mod slowly_changing;
pub mod sort;
mod sorter;
pub mod union_all;
pub mod unpivot;

/// Property tests that try the same cases in every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1433);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
