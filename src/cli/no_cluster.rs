//! What stands in for `cluster.rs` in a build without that feature.

use std::sync::Arc;

use rowmill::remote::Cluster;
use rowmill::{Diagnostic, Options, Shelf};

fn absent() -> Diagnostic {
    Diagnostic::error("usage", "this build of Rowmill cannot use a cluster").help("build it with --features cluster")
}

pub fn with<R>(
    _address: &str,
    _warn: impl Fn(&Diagnostic),
    _run: impl FnOnce(Arc<dyn Cluster>) -> R,
) -> Result<R, Diagnostic> {
    Err(absent())
}

pub fn work(_address: &str, _room: [usize; 2], _shelf: Shelf, _options: Options) -> Result<(), Diagnostic> {
    Err(absent())
}
