//! Transformations, one module each. Each module's `bind` turns the component's settings into a stage.

pub mod aggregate;
pub mod audit;
pub mod cache_transform;
mod computed_columns;
pub mod conditional_split;
pub mod copy_column;
pub mod data_conversion;
pub mod derived_column;
pub mod join;
mod join_columns;
pub mod lookup;
pub mod merge;
pub mod merge_join;
mod merging;
pub mod multicast;
pub mod recordset;
mod reference;
pub mod row_count;
pub mod slowly_changing;
pub mod sort;
mod sorter;
pub mod union_all;
