//! Objects in S3, Azure Blob Storage and Google Cloud Storage.
//!
//! Requests run on a small runtime that starts with the first of them. Whoever waits for one looks out for a
//! cancellation, and is never a worker.

mod download;
mod failure;
mod stores;
mod upload;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, mpsc};

use futures_util::TryStreamExt;
use object_store::path::Path as Key;
use object_store::{ObjectStore, ObjectStoreExt};
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;
use rowmill_host::Host;
use rowmill_model::ObjectUrl;
use tokio::runtime::{Builder, Runtime};

pub use self::download::Version;
pub use self::upload::{Sending, Upload};

static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).thread_name("storage").enable_all().build());

/// The place of an object, or of a folder of them. Nothing need be there.
#[derive(Clone)]
pub struct Object {
    url: PathBuf,
    store: Arc<dyn ObjectStore>,
    key: Key,
    cloud: &'static stores::Cloud,
    runtime: &'static Runtime,
    cancellation: Cancellation,
}

/// A request that is under way. Dropping it gives it up.
struct Request<T> {
    answer: mpsc::Receiver<object_store::Result<T>>,
    task: tokio::task::AbortHandle,
}

impl<T> Drop for Request<T> {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Object {
    /// The object that a path names, if it is a URL. This sends no request.
    pub fn at(path: &Path, host: &dyn Host) -> Result<Option<Self>> {
        let Some(url) = ObjectUrl::parse(&path.to_string_lossy())? else { return Ok(None) };
        rowmill_model::fence::admit_remote(&url)?;
        let key = Key::parse(&url.key)
            .map_err(|_| Diagnostic::error("bad-url", format!("{url} is not the name of an object")))?;
        let runtime = RUNTIME.as_ref().map_err(|error| Diagnostic::io("start a thread for", path, error))?;
        let (cloud, store) = stores::store(&url, host)?;
        Ok(Some(Self { url: path.to_owned(), store, key, cloud, runtime, cancellation: host.cancellation() }))
    }

    /// The objects in this folder, by their names from it on, and then the folders in it unless `recurse` is set.
    pub fn list(&self, recurse: bool) -> Result<(Vec<String>, Vec<String>)> {
        let (store, key) = (self.store.clone(), self.key.clone());
        let listing = self.send(async move {
            if recurse {
                return Ok((store.list(Some(&key)).try_collect().await?, Vec::new()));
            }
            store.list_with_delimiter(Some(&key)).await.map(|found| (found.objects, found.common_prefixes))
        });
        let (objects, folders): (Vec<object_store::ObjectMeta>, _) = self.wait("list", &listing)?;
        let name = |key: &Key| {
            let name = key.as_ref().strip_prefix(self.key.as_ref())?.trim_start_matches('/');
            (!name.is_empty()).then(|| name.to_owned())
        };
        // Consoles make a folder as an empty object, whose name comes here without its last slash.
        let parents: std::collections::HashSet<&str> = (objects.iter().map(|object| object.location.as_ref()))
            .flat_map(|key| key.match_indices('/').map(|(at, _)| &key[..at]))
            .collect();
        let files = objects.iter().filter(|object| object.size > 0 || !parents.contains(object.location.as_ref()));
        Ok((files.filter_map(|object| name(&object.location)).collect(), folders.iter().filter_map(name).collect()))
    }

    /// Removes it.
    pub fn remove(&self) -> Result<()> {
        let (store, key) = (self.store.clone(), self.key.clone());
        self.wait("remove", &self.send(async move { store.delete(&key).await }))
    }

    fn send<T: Send + 'static>(
        &self,
        work: impl Future<Output = object_store::Result<T>> + Send + 'static,
    ) -> Request<T> {
        let (sender, answer) = mpsc::channel();
        let task = self.runtime.spawn(async move { drop(sender.send(work.await)) }).abort_handle();
        Request { answer, task }
    }

    fn wait<T>(&self, action: &str, request: &Request<T>) -> Result<T> {
        loop {
            self.cancellation.check()?;
            match request.answer.recv_timeout(Cancellation::POLL) {
                Ok(answer) => return answer.map_err(|error| failure::describe(action, &self.url, self.cloud, &error)),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => {
                    let message = format!("cannot {action} {}: the request could not be made", self.url.display());
                    return Err(Diagnostic::error("storage", message).help(self.cloud.check_settings()));
                }
            }
        }
    }
}

/// The names, from a folder's URL on, of the objects in it. It is `None` for a path that is no URL.
pub fn list_objects(folder: &Path, recurse: bool, host: &dyn Host) -> Result<Option<Vec<String>>> {
    Object::at(folder, host)?.map(|folder| Ok(folder.list(recurse)?.0)).transpose()
}
