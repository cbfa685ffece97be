//! Writes an object, which appears whole or not at all.
//!
//! The workers write a temporary file. Its parts are sent when the flow has succeeded, before any table is committed,
//! so that only one small request is left to publish it.

use std::collections::VecDeque;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use object_store::{MultipartUpload, ObjectStoreExt};
use parking_lot::Mutex;
use rowmill_diagnostic::{Diagnostic, Result};
use rowmill_flow::Cancellation;
use rowmill_host::Effect;

use super::Object;
use crate::local;

const PART_BYTES: u64 = 8 << 20;
/// The most parts that S3 and Google take.
const MAX_PARTS: u64 = 10_000;
/// The bytes that may be on their way at once, unless one part is larger.
const BYTES_AHEAD: u64 = 32 << 20;
/// How long the end of a run waits for the server to drop the parts.
const ABORT_TIME: Duration = Duration::from_secs(5);

/// Dropping it unpublished aborts the upload.
pub struct Upload {
    object: Object,
    pub file: File,
    /// Whether the file has all its bytes.
    pub is_whole: AtomicBool,
    state: Mutex<State>,
}

struct State {
    /// Shared with the request that ends it.
    upload: Arc<futures_util::lock::Mutex<Box<dyn MultipartUpload>>>,
    sent: Option<Result<()>>,
    is_published: bool,
}

impl Upload {
    /// Begins the upload at once, so that a wrong bucket or key stops the flow before any row moves.
    pub fn begin(object: Object, file: File) -> Result<Self> {
        if object.key.is_root() || object.url.to_string_lossy().ends_with('/') {
            return Err(Diagnostic::io("write", &object.url, &std::io::ErrorKind::IsADirectory.into()));
        }
        let (store, key) = (object.store.clone(), object.key.clone());
        let upload = object.wait("write", &object.send(async move { store.put_multipart(&key).await }))?;
        let state = State { upload: Arc::new(upload.into()), sent: None, is_published: false };
        Ok(Self { object, file, is_whole: AtomicBool::new(false), state: Mutex::new(state) })
    }

    /// Sends the parts, once.
    fn send(&self) -> Result<()> {
        let State { upload, sent, .. } = &mut *self.state.lock();
        let mut upload = upload.try_lock().ok_or_else(|| Diagnostic::internal("an upload has been ended"))?;
        sent.get_or_insert_with(|| self.send_parts(&mut **upload)).clone()
    }

    fn send_parts(&self, upload: &mut dyn MultipartUpload) -> Result<()> {
        let failed = |error| Diagnostic::io("read the temporary copy of", &self.object.url, &error);
        let len = self.file.metadata().map_err(failed)?.len();
        let (size, mut sending) = (PART_BYTES.max(len.div_ceil(MAX_PARTS)), VecDeque::new());
        // Azure refuses an empty part, and the library makes an empty object of none on each cloud.
        for offset in (0..len).step_by(size as usize) {
            if (sending.len() as u64 + 1) * size > BYTES_AHEAD {
                sending.pop_front().map_or(Ok(()), |part| self.object.wait("write", &part))?;
            }
            let mut bytes = vec![0; size.min(len - offset) as usize];
            local::read_at(&self.file, &mut bytes, offset).map_err(failed)?;
            sending.push_back(self.object.send(upload.put_part(bytes.into())));
        }
        sending.iter().try_for_each(|part| self.object.wait("write", part))
    }

    /// Makes the object appear. Tables may have been committed by now, so a cancellation does not stop the last step.
    pub fn publish(&self) -> Result<()> {
        self.send()?;
        let mut state = self.state.lock();
        let (upload, object) = (state.upload.clone(), self.unstoppable(None));
        object.wait("write", &object.send(async move { upload.lock().await.complete().await }))?;
        state.is_published = true;
        Ok(())
    }

    fn unstoppable(&self, limit: Option<Duration>) -> Object {
        Object { cancellation: Cancellation::default().within(limit), ..self.object.clone() }
    }
}

/// Sends an upload's parts ahead of the commits. Its destination publishes it.
pub struct Sending(pub Arc<Upload>);

impl Effect for Sending {
    fn prepare(&self) -> Result<()> {
        if self.0.is_whole.load(Relaxed) { self.0.send() } else { Ok(()) }
    }

    fn commit(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        let (state, object) = (self.state.lock(), self.unstoppable(Some(ABORT_TIME)));
        if !state.is_published {
            let upload = state.upload.clone();
            // Parts that stay are seen by no reader, and the flow's own error matters more.
            let _ = object.wait("abort", &object.send(async move { upload.lock().await.abort().await }));
        }
    }
}
