//! Transformations, one module each. Each module's `bind` turns the component's settings into a stage.

pub mod audit;
pub mod cache_transform;
mod computed_columns;
pub mod conditional_split;
pub mod copy_column;
pub mod data_conversion;
pub mod derived_column;
pub mod lookup;
pub mod multicast;
pub mod row_count;
pub mod union_all;
