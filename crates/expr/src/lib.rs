//! The SSIS expression language, evaluated a column at a time.
