//! The rows in a database that a transformation looks its own rows up in.

use rowmill_diagnostic::Result;
use rowmill_flow::Desk;
use rowmill_model::Name;
use rowmill_model::components::DatabaseReference;
use rowmill_types::{Column, DataType, Field};

use crate::Binder;

/// The databases of a flow, as far as its transformations know them.
pub trait References {
    /// Binds a reference. It asks the server only for types that are not known, or to validate.
    fn bind(&self, request: Request, binder: &mut Binder) -> Result<Box<dyn Reference>>;
}

/// What a component wants of a reference.
pub struct Request<'a> {
    /// The connection.
    pub connection: &'a Name,
    /// The rows, and how they will be searched.
    pub settings: &'a DatabaseReference,
    /// Each key column of the reference, and the input column that must equal it.
    pub keys: Vec<(Name, Field)>,
    /// The columns to bring in, each with its type if the component knows that.
    pub columns: Vec<(Name, Option<DataType>)>,
}

/// A bound reference. It gives values in the types that were asked for, but text and bytes at their full length.
pub trait Reference: Send {
    /// What messages call it.
    fn name(&self) -> String;

    /// The type of each column that was asked for.
    fn types(&self) -> Vec<DataType>;

    /// Keeps only the columns at these positions, and returns the types in which the keys and then those are given.
    fn keep(&mut self, columns: &[usize]) -> Vec<DataType>;

    /// Gives `take` the keys and the columns of all its rows, about `bytes` at a time. A row whose key no input could
    /// have is left out.
    fn read(&self, bytes: usize, take: &mut dyn FnMut(Vec<Column>) -> Result<()>) -> Result<()>;

    /// Gets ready to be searched, and says whether the flow may change its rows.
    fn open(&mut self) -> Result<bool>;

    /// Has the server find the first match of each row of `keys`, or of a keyed query's parameters.
    fn find(&self, keys: &[Column], desk: &Desk) -> Result<Found>;

    /// How many times the flow has written to the database so far.
    fn writes(&self) -> u64;
}

/// The answer to some keys.
pub struct Found {
    /// The reference rows.
    pub columns: Vec<Column>,
    /// Their number.
    pub len: usize,
    /// For each key, its row among them or [`rowmill_types::NO_ROW`].
    pub rows: Vec<u32>,
}
