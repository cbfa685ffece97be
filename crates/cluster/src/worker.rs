//! Takes units from Temporal's queues, and keeps Temporal told while they run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use futures::future::try_join_all;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;
use rowmill_runtime::remote::{Bulletin, Cluster, LEVELS, Line, Outbox, Unit};
use temporalio_client::NamespacedClient;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::Request;
use temporalio_common::protos::temporal::api::common::v1::{Payload, Payloads};
use temporalio_common::protos::temporal::api::workflowservice::v1::SignalWorkflowExecutionRequest;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{ApplicationFailure, Runtime, Worker, WorkerOptions};
use tokio::time::sleep;
use uuid::Uuid;

use crate::sender::Sender;
use crate::workflow::{FILE, Order, RowmillUnit};
use crate::{Server, Temporal, execution, problem};

/// The time between heartbeats, whose answers bring a cancellation.
const BEAT: Duration = Duration::from_millis(200);
/// The time between two looks at whether a unit's sender is still there.
const PARENT_CHECK: Duration = Duration::from_secs(1);
/// The bytes of filed bulletins after which a unit tells only the most needful. Temporal ends a workflow at 50 MB.
const ROOM: usize = 30 << 20;
/// What one counts as at least. Temporal also ends a workflow at 10,000 signals.
const LEAST: usize = 8 << 10;
/// Containers nest, and each level takes some stack.
const STACK: usize = 16 << 20;

/// What runs a unit, given where to send its own units and its events.
pub type Serve = dyn Fn(&Unit, Arc<dyn Cluster>, &Arc<Outbox>) + Send + Sync;

/// How much a worker takes on at once.
#[derive(Clone, Copy)]
pub struct Room {
    /// Whole packages.
    pub runs: usize,
    /// Units of each level inside them.
    pub units: usize,
}

impl Temporal {
    /// Works until `stop` is set, and then until the units in hand have ended.
    pub fn work(&self, room: Room, serve: Arc<Serve>, stop: &AtomicBool) -> Result<()> {
        let (server, _inside) = (&self.server, self.runtime.enter());
        let failed = |error: &(dyn std::error::Error + 'static)| server.address.failure(error);
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(|error| failed(&error))?;
        let stopped = &AtomicUsize::new(0);
        let level = async |level: usize| {
            let slots = |count| FixedSizeSlotSupplier::new(count);
            let tuner = TunerHolder::builder()
                .workflow_task_slot_supplier(slots(16))
                .activity_task_slot_supplier(slots(if level == 0 { room.runs } else { room.units }))
                .local_activity_task_slot_supplier(slots(1))
                .nexus_task_slot_supplier(slots(1));
            let options = WorkerOptions::new(server.address.queue(level))
                .tuner(tuner.build())
                .max_heartbeat_throttle_interval(BEAT)
                // Temporal offers a workflow's next step to the same worker for so long, even if that has died.
                .sticky_queue_schedule_to_start_timeout(Duration::from_secs(1))
                .register_activities(Units { server: server.clone(), serve: serve.clone() })
                .register_workflow::<RowmillUnit>();
            let options = options.map_err(|error| failed(&error))?.build();
            let mut worker = Worker::new(&runtime, server.client.clone(), options).map_err(|error| failed(&error))?;
            let shut_down = worker.shutdown_handle();
            // The units of a level may need those of the next, and this may be the only worker.
            let watch = async {
                while !stop.load(Relaxed) || stopped.load(Relaxed) < level {
                    sleep(Cancellation::POLL).await;
                }
                shut_down();
                std::future::pending().await
            };
            let ended = tokio::select! {
                ended = worker.run() => ended.map_err(|error| failed(&error)),
                never = watch => never,
            };
            stopped.fetch_add(1, Relaxed);
            ended
        };
        self.runtime.block_on(try_join_all((0..LEVELS).map(|number| level(number)))).map(drop)
    }
}

pub struct Units {
    server: Arc<Server>,
    serve: Arc<Serve>,
}

#[activities]
impl Units {
    /// Gives the unit's last bulletin. Temporal can read a failure, so that says nothing of the unit itself.
    #[activity]
    pub async fn run(self: Arc<Self>, context: ActivityContext, order: Order) -> Result<String, ActivityError> {
        let ran = self.run_unit(&context, order).await;
        ran.map_err(|problem| ApplicationFailure::non_retryable(std::io::Error::other(problem.message.clone())).into())
    }
}

impl Units {
    async fn run_unit(&self, context: &ActivityContext, order: Order) -> Result<String> {
        let (server, id) = (&self.server, context.info().workflow_id.clone().unwrap_or_default());
        if order.version != env!("CARGO_PKG_VERSION") {
            return Err(problem(concat!("it is another version of Rowmill, ", env!("CARGO_PKG_VERSION"))));
        }
        let unit: Unit = server.key.open(&order.sealed, &id)?;
        let outbox = Outbox::new(History {
            server: server.clone(),
            id: id.clone(),
            parent: order.parent.clone(),
            bytes: 0.into(),
        });
        let (finished, end) = tokio::sync::oneshot::channel();
        let (serve, own, sender) =
            (self.serve.clone(), outbox.clone(), Sender { server: server.clone(), parent: Some(id.clone()) });
        let work = move || {
            serve(&unit, Arc::new(sender), &own);
            finished.send(())
        };
        let thread = std::thread::Builder::new().name("unit".into()).stack_size(STACK).spawn(work);
        thread.map_err(|error| problem(format!("it cannot start a thread: {error}")))?;
        let beat = async {
            loop {
                sleep(BEAT).await;
                // A bulletin that cannot be sent must not make the worker seem lost.
                _ = context.record_heartbeat(server.key.seal(&outbox.bulletin(), &id).unwrap_or_default()).await;
            }
        };
        let watch = async {
            let orphaned = async {
                while !server.has_gone(order.parent.as_deref()).await {
                    sleep(PARENT_CHECK).await;
                }
            };
            tokio::select! {
                () = context.cancelled() => {}
                () = orphaned => {}
            }
            outbox.cancellation.request();
            std::future::pending().await
        };
        let ended = tokio::select! {
            ended = end => ended,
            never = beat => never,
            never = watch => never,
        };
        ended.map_err(|_| problem("it broke down; see its own output"))?;
        server.key.seal(&outbox.bulletin(), &id)
    }
}

impl Server {
    async fn has_gone(&self, parent: Option<&str>) -> bool {
        let Some(parent) = parent else { return false };
        matches!(self.activity_of(parent).await, Ok(None))
    }
}

/// The history of a unit's workflow, where its bulletins are filed.
struct History {
    server: Arc<Server>,
    id: String,
    parent: Option<String>,
    bytes: AtomicUsize,
}

impl Line for History {
    fn file(&self, bulletin: &Bulletin) -> Result<bool> {
        let (server, data) = (&self.server, format!("\"{}\"", self.server.key.seal(bulletin, &self.id)?).into_bytes());
        let has_room = self.bytes.fetch_add(data.len().max(LEAST), Relaxed) < ROOM;
        let payload =
            Payload { metadata: [("encoding".into(), b"json/plain".into())].into(), data, ..Payload::default() };
        let request = SignalWorkflowExecutionRequest {
            namespace: server.client.namespace(),
            workflow_execution: execution(&self.id),
            signal_name: FILE.into(),
            input: Some(Payloads { payloads: vec![payload] }),
            identity: server.client.identity(),
            request_id: Uuid::new_v4().to_string(),
            ..Default::default()
        };
        server.runtime.block_on(async {
            if server.has_gone(self.parent.as_deref()).await {
                return Err(Diagnostic::error(Cancellation::CODE, "the unit that sent this one has been given up"));
            }
            let filed = server.client.clone().signal_workflow_execution(Request::new(request)).await;
            filed.map(|_| has_room).map_err(|status| server.address.failure(&status))
        })
    }
}
