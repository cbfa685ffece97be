//! Makes the asynchronous driver block, under a watch.

use std::time::Duration;

use mssql_tds::connection::client_context::ClientContext;
use mssql_tds::connection::tds_client::{ExecuteOptions, TdsClient};
use mssql_tds::connection_provider::tds_connection_provider::TdsConnectionProvider;
use mssql_tds::core::{CancelHandle, TdsResult};
use mssql_tds::error::Error;
use rowmill_diagnostic::{Diagnostic, Result};
use tokio::runtime::Runtime;

use super::errors;
use crate::Watch;

/// How many seconds the server has to confirm that it ended a statement. After that the connection is closed.
const GRACE: u32 = 5;

/// A connection, with the runtime that drives it on the caller's thread.
pub struct Link {
    /// None once it is closed.
    client: Option<Box<TdsClient>>,
    runtime: Runtime,
    /// Ends the present request.
    cancel: CancelHandle,
    server: String,
}

impl Link {
    /// Logs in to `server`. `refusal` explains a failure.
    pub fn open(
        context: &ClientContext,
        server: String,
        watch: &Watch,
        refusal: impl FnOnce(Error) -> Diagnostic,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Diagnostic::error("io", format!("cannot open a connection: {error}")))?;
        let login = Box::pin(TdsConnectionProvider.create_client(context.clone(), &context.data_source, None));
        let client = runtime.block_on(watch.over(login))?.map_err(refusal)?;
        Ok(Self { client: Some(Box::new(client)), runtime, cancel: CancelHandle::new(), server })
    }

    /// The driver, unless the connection is closed.
    pub fn client(&mut self) -> Result<&mut TdsClient> {
        self.client.as_deref_mut().ok_or_else(|| closed(&self.server))
    }

    /// Waits for one step of a request. If the watch ends the wait, the server is told to end the request.
    pub fn wait<T>(
        &mut self,
        watch: &Watch,
        step: impl AsyncFnOnce(&mut TdsClient, ExecuteOptions) -> TdsResult<T>,
    ) -> Result<T> {
        let client = self.client.as_deref_mut().ok_or_else(|| closed(&self.server))?;
        let mut step = Box::pin(step(client, ExecuteOptions::new().cancel(&self.cancel)));
        let outcome = self.runtime.block_on(watch.over(&mut step));
        let has_ended = outcome.is_ok() || {
            self.cancel.cancel();
            let grace = Duration::from_secs(GRACE.into());
            self.runtime.block_on(async { tokio::time::timeout(grace, &mut step).await.is_ok() })
        };
        drop(step);
        if !has_ended {
            self.close();
        } else if outcome.is_err() {
            self.abandon();
        }
        outcome?.map_err(|error| self.failed(&error))
    }

    /// Runs a whole request that watches its own waits. If it gives up half way, the server is told to end it.
    pub fn drive<T>(&mut self, request: impl AsyncFnOnce(&mut TdsClient) -> Result<TdsResult<T>>) -> Result<T> {
        let client = self.client.as_deref_mut().ok_or_else(|| closed(&self.server))?;
        let outcome = self.runtime.block_on(Box::pin(request(client)));
        if outcome.is_err() {
            // After half a packet the server cannot understand that, and does not confirm it.
            let attention = Box::pin(client.send_attention_with_timeout(Duration::from_secs(GRACE.into())));
            if !matches!(self.runtime.block_on(attention), Ok(true)) {
                self.close();
            }
        }
        outcome?.map_err(|error| self.failed(&error))
    }

    /// Ends the present request without reading the rest of its answer.
    pub fn abandon(&mut self) {
        self.cancel = CancelHandle::new();
        let Some(client) = &mut self.client else { return };
        if self.runtime.block_on(Box::pin(client.cancel_query(GRACE))).is_err() || client.is_connection_dead() {
            self.close();
        }
    }

    /// Closes the connection, on which the server rolls back.
    pub fn close(&mut self) {
        self.client = None;
    }

    fn failed(&mut self, error: &Error) -> Diagnostic {
        let problem = errors::explain(error, &self.server);
        match problem.code {
            crate::codes::CONNECTION_LOST => self.close(),
            _ => self.abandon(),
        }
        problem
    }
}

fn closed(server: &str) -> Diagnostic {
    errors::lost(server, "it was closed after an earlier error")
}
