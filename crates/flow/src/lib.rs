//! The data-flow engine: buffers, execution trees, the scheduler and its counters. It knows no component.
//!
//! A [`Graph`] of [`Operator`]s is cut into execution trees. A worker claims a piece from a tree's [`Source`] and
//! carries it through every [`RowTransform`] to the tree's [`Sink`]s while it is in cache, so every tree gets every
//! core. The engine owns the threads, the loops and the order of rows; an operator owns none of them.

mod buffer;
mod cancellation;
mod ceiling;
mod counters;
mod desk;
mod graph;
mod in_order;
mod layout;
mod meter;
mod operator;
mod outputs;
mod piece;
pub mod positioned;
mod relay;
mod scheduler;
mod seats;
mod serial;
mod tree;
mod union;
mod workspace;

pub use buffer::{Buffer, Origin, Places};
pub use cancellation::Cancellation;
pub use ceiling::Sizing;
pub use counters::Counters;
pub use desk::Desk;
pub use graph::{Edge, Graph, Kind, Node, Output};
pub use layout::{Layout, Outline};
pub use meter::{ComponentReport, Meter, OutputReport, Phase, RejectReport, Role};
pub use operator::{Claim, Input, Job, Operator, RowTransform, Screen, Sink, Source};
pub use outputs::{Check, Guard, Mask, Outputs};
pub use relay::{Leg, Relay};
pub use scheduler::{Engine, Tuning};
pub use seats::{Seat, Seats, Ticket};
pub use union::Queue;
pub use workspace::{Account, Backlog, BlobBuilder, Charge, Folders, Held, Memory, Spool, Spooled, Store, Workspace};
