//! The settings of each kind of task other than the Data Flow Task.

mod execute_package;
mod expression;

pub use execute_package::{ExecutePackage, PackageSource};
pub use expression::ExpressionTask;

use crate::{Properties, PropertyError, PropertyValue};

macro_rules! tasks {
    ($($kind:ident,)*) => {
        /// What a task does, with its settings.
        #[derive(Debug, Clone)]
        #[allow(missing_docs, reason = "each variant is described by its settings")]
        pub enum Task {
            $($kind($kind),)*
        }

        impl Properties for Task {
            fn set(&mut self, name: &str, value: PropertyValue) -> Result<(), PropertyError> {
                match self {
                    $(Self::$kind(settings) => settings.set(name, value),)*
                }
            }
        }
    };
}

tasks! {
    ExecutePackage,
    ExpressionTask,
}
