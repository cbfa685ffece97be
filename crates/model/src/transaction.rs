//! How a task or a container takes part in transactions.

use crate::{Properties, PropertyError, PropertyValue};

/// The transaction settings of an executable.
#[derive(Debug, Clone, Copy)]
pub struct Transacting {
    /// TransactionOption.
    pub option: TransactionOption,
    /// The IsolationLevel of a transaction that it starts. `None` is each server's own.
    pub isolation: Option<Isolation>,
}

/// What an executable does about the transaction around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TransactionOption {
    /// It stays outside.
    NotSupported,
    /// It joins, if there is one.
    Supported,
    /// It joins, or else starts its own.
    Required,
}

/// An isolation level. A server that lacks one uses the next stronger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the levels are SQL Server's own")]
pub enum Isolation {
    ReadUncommitted,
    ReadCommitted,
    RepeatableRead,
    Snapshot,
    Serializable,
}

impl Default for Transacting {
    fn default() -> Self {
        Self { option: TransactionOption::Supported, isolation: Some(Isolation::Serializable) }
    }
}

impl Properties for Transacting {
    fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
        use TransactionOption::*;
        const LEVELS: [(&str, i32, Option<Isolation>); 7] = [
            ("Unspecified", -1, None),
            ("Chaos", 0x10, Some(Isolation::ReadUncommitted)),
            ("ReadUncommitted", 0x100, Some(Isolation::ReadUncommitted)),
            ("ReadCommitted", 0x1000, Some(Isolation::ReadCommitted)),
            ("RepeatableRead", 0x1_0000, Some(Isolation::RepeatableRead)),
            ("Serializable", 0x10_0000, Some(Isolation::Serializable)),
            ("Snapshot", 0x100_0000, Some(Isolation::Snapshot)),
        ];
        match name.to_ascii_lowercase().as_str() {
            "transactionoption" => {
                self.option =
                    value.choice(&[("NotSupported", NotSupported), ("Supported", Supported), ("Required", Required)])?
            }
            "isolationlevel" => {
                let is_meant = |(name, number, _): &(&str, i32, _)| {
                    name.eq_ignore_ascii_case(value.0.trim()) || value.number() == Ok(*number)
                };
                let unknown = || PropertyError::Invalid(format!("{:?} is not an isolation level", value.0));
                self.isolation = LEVELS.into_iter().find(is_meant).ok_or_else(unknown)?.2;
            }
            _ => return Err(PropertyError::Unknown),
        }
        Ok(())
    }
}
