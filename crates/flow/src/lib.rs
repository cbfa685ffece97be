//! The data-flow engine: buffers, execution trees and the scheduler.
