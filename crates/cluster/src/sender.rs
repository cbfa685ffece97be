//! Starts the workflow of a unit, and follows it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use rowmill_diagnostic::Result;
use rowmill_flow::Cancellation;
use rowmill_runtime::remote::{Bulletin, Cluster, Fate, Unit};
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request, Status};
use temporalio_client::{NamespacedClient, WorkflowStartOptions};
use temporalio_common::protos::temporal::api::common::v1::Payloads;
use temporalio_common::protos::temporal::api::failure::v1::failure::FailureInfo;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    GetWorkflowExecutionHistoryRequest, RequestCancelWorkflowExecutionRequest,
};
use tokio::time::sleep;
use uuid::Uuid;

use crate::workflow::{Order, RowmillUnit};
use crate::{Server, execution, problem};

/// The wait between two looks at a heartbeat, for each few units that are awaited.
const LOOK: Duration = Duration::from_millis(250);
const FEW: usize = 8;
/// The wait before a server that cannot be reached is asked again.
const AGAIN: Duration = Duration::from_secs(1);

pub struct Sender {
    pub server: Arc<Server>,
    /// The workflow of the unit that is sending.
    pub parent: Option<String>,
}

type Hear<'a> = &'a dyn Fn(Option<Payloads>) -> Result<()>;

impl Cluster for Sender {
    fn run(&self, unit: &Unit, stop: &dyn Fn() -> bool, hear: &mut dyn FnMut(Bulletin) -> Result<()>) -> Result<Fate> {
        let (server, id, hear) = (&*self.server, format!("rowmill-{}", Uuid::new_v4()), Mutex::new(hear));
        let hear = |payloads: Option<Payloads>| {
            let sealed = payloads.and_then(|own| serde_json::from_slice::<String>(&own.payloads.first()?.data).ok());
            // What cannot be opened is not a worker's.
            sealed
                .and_then(|sealed| server.key.open(&sealed, &id).ok())
                .map_or(Ok(()), |bulletin| hear.lock()(bulletin))
        };
        let (version, sealed) = (env!("CARGO_PKG_VERSION").to_owned(), server.key.seal(unit, &id)?);
        let order = Order { version, patience: server.address.patience, parent: self.parent.clone(), sealed };
        let options =
            WorkflowStartOptions::new(server.address.queue(unit.level), &id).static_summary(unit.title.clone());
        server.awaited.fetch_add(1, Relaxed);
        let fate = server.runtime.block_on(async {
            let started = server.client.start_workflow(RowmillUnit::run, order, options.build()).await;
            started.map_err(|error| server.address.failure(&error))?;
            tokio::select! {
                fate = server.follow_history(&id, &hear) => fate,
                failure = server.follow_heartbeats(&id, &hear) => failure,
                never = server.cancel_when(stop, &id) => never,
            }
        });
        server.awaited.fetch_sub(1, Relaxed);
        if fate.is_err() {
            // Nobody would hear what it did. It may not even have been started.
            _ = server.runtime.block_on(server.cancel(&id));
        }
        fate
    }
}

impl Server {
    async fn follow_history(&self, id: &str, hear: Hear<'_>) -> Result<Fate> {
        let (namespace, mut worker) = (self.client.namespace(), String::new());
        let mut request = GetWorkflowExecutionHistoryRequest {
            namespace,
            execution: execution(id),
            wait_new_event: true,
            ..Default::default()
        };
        loop {
            let page = match self.client.clone().get_workflow_execution_history(Request::new(request.clone())).await {
                Ok(page) => page.into_inner(),
                Err(status) if may_pass(&status) => {
                    sleep(AGAIN).await;
                    continue;
                }
                Err(status) => return Err(self.address.failure(&status)),
            };
            request.next_page_token = page.next_page_token;
            for event in
                page.history.into_iter().flat_map(|history| history.events).filter_map(|event| event.attributes)
            {
                match event {
                    Attributes::WorkflowExecutionSignaledEventAttributes(signal) => hear(signal.input)?,
                    Attributes::ActivityTaskStartedEventAttributes(start) => worker = start.identity,
                    Attributes::ActivityTaskCompletedEventAttributes(end) => {
                        return hear(end.result).map(|()| Fate::Ended);
                    }
                    Attributes::ActivityTaskFailedEventAttributes(end) => {
                        let cause = end.failure.map(|failure| failure.message).unwrap_or_default();
                        return Err(problem(format!("the worker {worker} could not run this: {cause}")));
                    }
                    Attributes::ActivityTaskTimedOutEventAttributes(end) => {
                        if let Some(FailureInfo::TimeoutFailureInfo(last)) =
                            end.failure.and_then(|own| own.failure_info)
                        {
                            hear(last.last_heartbeat_details)?;
                        }
                    }
                    // Only now is it sure that the worker has filed its last bulletin.
                    Attributes::WorkflowExecutionFailedEventAttributes(_) => return Ok(Fate::Lost(worker)),
                    Attributes::WorkflowExecutionCanceledEventAttributes(_) => return Ok(Fate::Cancelled),
                    Attributes::WorkflowExecutionTerminatedEventAttributes(_) => {
                        return Err(problem(format!("the workflow {id} was terminated in Temporal")));
                    }
                    _ => {}
                }
            }
        }
    }

    /// Goes on until a bulletin cannot be heard.
    async fn follow_heartbeats(&self, id: &str, hear: Hear<'_>) -> Result<Fate> {
        loop {
            sleep(LOOK * self.awaited.load(Relaxed).div_ceil(FEW) as u32).await;
            hear(self.activity_of(id).await.ok().flatten().and_then(|activity| activity.heartbeat_details))?;
        }
    }

    async fn cancel_when(&self, stop: &dyn Fn() -> bool, id: &str) -> Result<Fate> {
        while !stop() || self.cancel(id).await.is_err() {
            sleep(Cancellation::POLL).await;
        }
        std::future::pending().await
    }

    async fn cancel(&self, id: &str) -> Result<(), Status> {
        let (namespace, identity) = (self.client.namespace(), self.client.identity());
        let request = RequestCancelWorkflowExecutionRequest {
            namespace,
            identity,
            workflow_execution: execution(id),
            ..Default::default()
        };
        self.client.clone().request_cancel_workflow_execution(Request::new(request)).await.map(drop)
    }
}

/// Whether the server may only be away for a while, during which the unit goes on.
fn may_pass(status: &Status) -> bool {
    use Code::*;
    matches!(
        status.code(),
        Unavailable | DeadlineExceeded | Cancelled | ResourceExhausted | Unknown | Internal | Aborted
    )
}
