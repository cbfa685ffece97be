//! What a component is to the engine.

use std::sync::Arc;

use rowmill_diagnostic::Result;

use crate::desk::Post;
use crate::in_order::{AnySink, InOrder};
use crate::{Buffer, Kind, Outputs};

/// A component, ready to run.
pub enum Operator {
    /// Starts an execution tree.
    Source(Box<dyn Source>),
    /// Works on each buffer by itself, inside a tree.
    Row(Box<dyn RowTransform>),
    /// Passes on the rows of several inputs. Each input has a transform that gives its buffers the output's columns.
    /// It stays inside a tree if its inputs are disjoint parts of one buffer, and starts a new one otherwise.
    Union(Vec<Box<dyn RowTransform>>),
    /// Takes rows out of a tree. If it has an output, they also go on there.
    Destination(Input),
    /// A destination that can refuse rows, and whose long work must not hold up the tree that feeds it.
    Loader {
        /// Sees each buffer first.
        screen: Arc<dyn Screen>,
        /// Takes the rows that pass.
        input: Input,
        /// Hands out the work that the sink has left, as jobs that send no rows.
        chores: Arc<dyn Source>,
    },
    /// Ends a tree at each input and starts a new one. The sinks and the source share the component's state.
    Asynchronous(Vec<Input>, Arc<dyn Source>),
    /// Waits for something outside the process, on a thread of its own. See [`Operator::outside`].
    Outside(Arc<Post>),
}

impl Operator {
    /// What it does with rows, now that it has started. Only a [`Kind::RowUnlessSpooled`] may turn out otherwise than
    /// was `declared`, or `explain` would show trees that do not run.
    pub fn kind(&self, declared: Kind) -> Kind {
        let kind = match self {
            Self::Source(_) => Kind::Source,
            Self::Row(transform) if transform.copies_rows() => Kind::Multicast,
            Self::Row(_) => Kind::Row,
            Self::Union(_) => Kind::Union,
            Self::Outside(post) => post.kind,
            Self::Destination(_) | Self::Loader { .. } => Kind::Destination,
            Self::Asynchronous(_, source) if source.splits_one_buffer() => match declared {
                Kind::RowUnlessSpooled => Kind::SpooledRow,
                _ => Kind::Serial,
            },
            Self::Asynchronous(..) if declared == Kind::PartlyBlocking => declared,
            Self::Asynchronous(..) => Kind::Blocking,
        };
        debug_assert!(kind == declared || declared == Kind::RowUnlessSpooled, "registered {declared:?}, is {kind:?}");
        kind
    }
}

/// The work of producing one piece. It sends at most one buffer to each output.
pub type Job<'a> = Box<dyn FnOnce(&mut Outputs) -> Result<()> + Send + 'a>;

/// A source's answer when a worker asks for work.
pub enum Claim<'a> {
    /// The next piece.
    Piece(Job<'a>),
    /// Nothing until more input has come, or a piece in flight has ended. The engine asks again after every piece.
    Starved,
    /// There are no more pieces.
    Done,
}

/// The start of an execution tree.
pub trait Source: Send + Sync {
    /// Hands out the next piece. The order of the claims is the order of the rows.
    ///
    /// This runs under the scheduler's lock, so the work belongs in the job. Jobs run at the same time on any
    /// worker, and every job that is handed out is run.
    fn claim(&self) -> Claim<'_>;

    /// Whether each piece's outputs are disjoint selections of one buffer, as a row transform's are. A union of them
    /// then keeps the order of the rows.
    fn splits_one_buffer(&self) -> bool {
        false
    }
}

/// A synchronous transformation. It sees buffers on any worker and in any order, so it keeps no state but counters.
pub trait RowTransform: Send + Sync {
    /// Sends each selected row to one output, or gives it to [`Outputs::dispose`]. The buffer has selected rows, and
    /// the outputs keep its length: a transform adds columns or narrows the selection.
    fn apply(&self, buffer: Buffer, out: &mut Outputs) -> Result<()>;

    /// Whether it sends one row to several outputs. Saying no wrongly would make a later union drop the copies.
    fn copies_rows(&self) -> bool {
        false
    }
}

/// What stands before the sink of an [`Operator::Loader`]. It sees buffers on any worker and in any order.
pub trait Screen: Send + Sync {
    /// Gives the rows that fail to [`Outputs::dispose`], and returns the others with the columns that the sink takes.
    fn admit(&self, buffer: Buffer, out: &mut Outputs) -> Result<Buffer>;
}

/// The end of an execution tree: a destination, or an input of an asynchronous component.
///
/// Each buffer passes three steps, of which only the second is serial, so that is the one to keep short.
pub trait Sink: Send + Sync + 'static {
    /// What is left of a buffer between the steps.
    type Part: Send;

    /// Does the work that needs no order, on any worker. The buffer has selected rows.
    fn prepare(&self, buffer: Buffer) -> Result<Self::Part>;

    /// Takes the parts one at a time, in the order of their rows. One that it gives back goes to [`Self::complete`].
    fn accept(&self, part: Self::Part) -> Result<Option<Self::Part>>;

    /// Does the work that needed only a place in the order, on any worker.
    fn complete(&self, _part: Self::Part) -> Result<()> {
        Ok(())
    }

    /// Runs once after the last part, unless the flow has failed.
    fn finish(&self) -> Result<()>;

    /// Whether it holds enough rows for now. Its tree then rests, unless nothing else in the flow can move.
    fn is_full(&self) -> bool {
        false
    }
}

/// A [`Sink`] of any type.
pub struct Input(pub(crate) Box<dyn AnySink>);

impl Input {
    /// Wraps a sink, which its component may go on sharing.
    pub fn new(sink: Arc<impl Sink>) -> Self {
        Self(Box::new(InOrder::new(sink)))
    }
}
