//! The files that redirections open. They are read a piece at a time, and written in batches.

use crate::files::HostFiles;
use crate::host::{self, Channel};
use async_trait::async_trait;
use bashkit::{Error, InputFile, OpenFiles, Result};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const MAX_BATCH_BYTES: usize = 8 << 20;

struct Batch {
    files: HostFiles,
    path: PathBuf,
    bytes: Vec<u8>,
}

/// What has been added to files but not sent. On a remote store each append is a request.
static BATCHES: Mutex<VecDeque<Batch>> = Mutex::new(VecDeque::new());
/// The batches that could not be written, until their writers hear of it.
static FAILURES: Mutex<Vec<(HostFiles, PathBuf, Error)>> = Mutex::new(Vec::new());
static SENDING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// Called before the host looks at any file or starts any command, so that nothing can tell that a write waited.
pub async fn send_batches() {
    let _turn = SENDING.lock().await;
    let count = BATCHES.lock().unwrap().len();
    for _ in 0..count {
        let Some(Batch { files, path, bytes }) = BATCHES.lock().unwrap().pop_front() else { break };
        if let Err(error) = files.request("append", &path, Value::Null, &bytes).await {
            FAILURES.lock().unwrap().push((files, path, error));
        }
    }
}

impl HostFiles {
    /// Fails if a batch has failed, for `path` or without one for any file.
    pub fn check_batches(&self, path: Option<&Path>) -> Result<()> {
        let mut failures = FAILURES.lock().unwrap();
        let at = failures
            .iter()
            .position(|(files, failed, _)| files == self && path.is_none_or(|path| path == failed));
        at.map_or(Ok(()), |at| Err(failures.remove(at).2))
    }

    /// For a shell that has ended, which may have been stopped.
    pub async fn end_batches(&self) {
        send_batches().await;
        FAILURES.lock().unwrap().retain(|(files, ..)| files != self);
    }

    /// Gives the size of the batch.
    fn gather(&self, path: &Path, bytes: &[u8]) -> usize {
        let mut batches = BATCHES.lock().unwrap();
        let at = batches.iter().position(|batch| batch.files == *self && batch.path == path);
        let at = at.unwrap_or_else(|| {
            batches.push_back(Batch { files: *self, path: path.to_owned(), bytes: Vec::new() });
            batches.len() - 1
        });
        batches[at].bytes.extend_from_slice(bytes);
        batches[at].bytes.len()
    }
}

/// The host knows it by the id of its channel.
struct HostInput {
    files: HostFiles,
    path: PathBuf,
    channel: Channel,
    first: Option<Vec<u8>>,
    is_asking: bool,
}

impl HostInput {
    fn ask(&self, operation: &str) {
        let mut fields = self.files.question(operation, &self.path, json!(self.channel.id));
        fields["id"] = json!(self.channel.id);
        host::send(fields, &[]);
    }
}

impl Drop for HostInput {
    fn drop(&mut self) {
        self.ask("close");
    }
}

#[async_trait]
impl InputFile for HostInput {
    /// If this fails, the host ends the line.
    async fn next(&mut self) -> Vec<u8> {
        if let Some(first) = self.first.take() {
            return first;
        }
        if !std::mem::replace(&mut self.is_asking, true) {
            self.ask("next");
        }
        let reply = self.channel.next().await;
        if reply.fields["code"].is_string() {
            return std::future::pending().await;
        }
        self.is_asking = false;
        reply.bytes
    }
}

#[async_trait]
impl OpenFiles for HostFiles {
    async fn open(&self, path: &Path) -> Result<Box<dyn InputFile>> {
        let channel = Channel::new();
        let mut input =
            HostInput { files: *self, path: path.to_owned(), channel, first: None, is_asking: false };
        input.first = Some(self.call("open", path, json!(input.channel.id), &[]).await?.bytes);
        Ok(Box::new(input))
    }

    async fn put(&self, path: &Path, bytes: &[u8], appends: bool) -> Result<()> {
        self.call(if appends { "append" } else { "write" }, path, Value::Null, bytes).await.map(drop)
    }

    async fn add(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        if self.gather(path, bytes) >= MAX_BATCH_BYTES {
            send_batches().await;
        }
        self.check_batches(Some(path))
    }

    async fn finish(&self, path: &Path) -> Result<()> {
        send_batches().await;
        self.check_batches(Some(path))
    }
}
