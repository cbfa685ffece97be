//! Spreads runs over several machines, on Temporal.
//!
//! Each try of a unit is a workflow with one activity. Temporal queues it, gives it to a worker with room, notices
//! when that worker falls silent, and passes a cancellation on. Whether to try again is the runtime's to decide.

mod address;
mod key;
mod sender;
mod worker;
mod workflow;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_runtime::remote::Cluster;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request, Status};
use temporalio_client::{Client, NamespacedClient};
use temporalio_common::protos::temporal::api::common::v1::WorkflowExecution;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflow::v1::PendingActivityInfo;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeTaskQueueRequest, DescribeWorkflowExecutionRequest,
};

pub use crate::address::Address;
pub use crate::key::Key;
pub use crate::worker::{Room, Serve};

/// A connection to a Temporal server.
pub struct Temporal {
    runtime: tokio::runtime::Runtime,
    server: Arc<Server>,
}

/// What every unit of a process shares.
struct Server {
    client: Client,
    address: Address,
    key: Key,
    runtime: tokio::runtime::Handle,
    /// How many units the process is waiting for.
    awaited: AtomicUsize,
}

impl Temporal {
    /// Connects, with the TLS settings and the API key that Temporal's own variables or its configuration file give.
    pub fn connect(address: Address, key: Key) -> Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).thread_name("temporal").enable_all().build();
        let runtime = runtime.map_err(|error| address.failure(&error))?;
        let client = runtime.block_on(address.connect())?;
        let server = Server { client, address, key, runtime: runtime.handle().clone(), awaited: AtomicUsize::new(0) };
        Ok(Self { runtime, server: Arc::new(server) })
    }

    /// Whether any worker has asked for work in the last minutes. It fails if the namespace cannot be used.
    pub fn has_workers(&self) -> Result<bool> {
        let Server { client, address, .. } = &*self.server;
        let task_queue = Some(TaskQueue { name: address.queue(0), ..TaskQueue::default() });
        let request = DescribeTaskQueueRequest {
            namespace: client.namespace(),
            task_queue,
            task_queue_type: 1,
            ..Default::default()
        };
        let found = self.runtime.block_on(client.clone().describe_task_queue(Request::new(request)));
        Ok(!found.map_err(|status| address.failure(&status))?.into_inner().pollers.is_empty())
    }

    /// What sends whole packages.
    pub fn cluster(&self) -> Arc<dyn Cluster> {
        Arc::new(sender::Sender { server: self.server.clone(), parent: None })
    }
}

impl Server {
    /// The activity of a workflow, unless that has ended, or has been given up.
    async fn activity_of(&self, id: &str) -> Result<Option<PendingActivityInfo>, Status> {
        let request = DescribeWorkflowExecutionRequest { namespace: self.client.namespace(), execution: execution(id) };
        match self
            .client
            .clone()
            .describe_workflow_execution(Request::new(request))
            .await
            .map(|found| found.into_inner())
        {
            Ok(found) if found.workflow_execution_info.as_ref().is_some_and(|own| own.close_time.is_some()) => Ok(None),
            Ok(found) => Ok(found.pending_activities.into_iter().next()),
            Err(status) if status.code() == Code::NotFound => Ok(None),
            Err(status) => Err(status),
        }
    }
}

fn execution(id: &str) -> Option<WorkflowExecution> {
    Some(WorkflowExecution { workflow_id: id.to_owned(), run_id: String::new() })
}

fn problem(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("cluster", message)
}
