//! `HttpClientConnection`, which downloads what its connection's URL gives.

use rowmill_diagnostic::Result;
use rowmill_host::{Access, Host};
use rowmill_model::Name;
use rowmill_model::connections::Protocol;

use crate::context::Context;
use crate::net::{Endpoint, http};
use crate::tasks::ftp::receive_as;

/// `DownloadData` holds its answer whole, and so does the script. `DownloadFile` has no limit.
const MAX_MEGABYTES: u64 = 1024;

pub fn data(connection: &Name, context: &Context) -> Result<Vec<u8>> {
    http::download(&Endpoint::of(connection, &[Protocol::Http], context)?, Vec::new(), Some(MAX_MEGABYTES))
}

pub fn file(connection: &Name, path: &str, overwrite: bool, context: &Context) -> Result<()> {
    let endpoint = Endpoint::of(connection, &[Protocol::Http], context)?;
    receive_as(&context.local_path(path, Access::Write)?, overwrite, |file| {
        http::download(&endpoint, file, None).map(drop)
    })
}
