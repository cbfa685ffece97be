//! What runs in place of a task or a component that cannot run here.

use crate::{Component, Connection, Container, Name, Port, PropertyExpression};

/// The overrides of an environment.
#[derive(Debug, Clone, Default)]
pub struct Replacements {
    /// Each by its path: a package, its containers, a task and perhaps a component, joined by backslashes.
    pub list: Vec<(Name, Replacement)>,
    /// The connections that they bring.
    pub connections: Vec<Connection>,
}

/// One override.
#[derive(Debug, Clone)]
pub enum Replacement {
    /// Tasks, in place of a task or a container.
    Tasks(Container),
    /// A component in place of another.
    Component {
        /// The new one.
        component: Box<Component>,
        /// How many inputs it has.
        inputs: usize,
        /// The outputs whose rows must not be lost.
        needed: Vec<Port>,
        /// Its computed properties.
        expressions: Vec<PropertyExpression>,
    },
}
