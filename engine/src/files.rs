//! The host's files, as bashkit wants them.

use crate::host::{self, Message};
use crate::streams::send_batches;
use async_trait::async_trait;
use bashkit::{DirEntry, FileSystem, FileSystemExt, FileType, Metadata, Result};
use serde_json::{Value, json};
use std::io::{Error, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Clone, Copy, PartialEq)]
pub struct HostFiles {
    pub shell: u32,
}

fn kind_of(code: &str) -> ErrorKind {
    match code {
        "ENOENT" => ErrorKind::NotFound,
        "EACCES" | "EROFS" => ErrorKind::PermissionDenied,
        "EEXIST" => ErrorKind::AlreadyExists,
        "EISDIR" => ErrorKind::IsADirectory,
        "ENOTDIR" => ErrorKind::NotADirectory,
        "ENOTEMPTY" => ErrorKind::DirectoryNotEmpty,
        "EINVAL" => ErrorKind::InvalidInput,
        _ => ErrorKind::Other,
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn metadata(info: &Value) -> Metadata {
    let modified = UNIX_EPOCH + Duration::from_millis(info["modifiedMs"].as_f64().unwrap_or(0.0) as u64);
    Metadata {
        file_type: match text(&info["kind"]) {
            "directory" => FileType::Directory,
            "link" => FileType::Symlink,
            _ => FileType::File,
        },
        size: info["size"].as_u64().unwrap_or(0),
        mode: info["mode"].as_u64().unwrap_or(0) as u32,
        modified,
        created: modified,
    }
}

impl HostFiles {
    pub fn question(&self, operation: &str, path: &Path, argument: Value) -> Value {
        let path = path.to_string_lossy();
        json!({ "type": "file", "shell": self.shell, "operation": operation, "path": path, "argument": argument })
    }

    /// Asks once every earlier write has arrived.
    pub async fn call(&self, operation: &str, path: &Path, argument: Value, bytes: &[u8]) -> Result<Message> {
        send_batches().await;
        self.request(operation, path, argument, bytes).await
    }

    pub async fn request(
        &self,
        operation: &str,
        path: &Path,
        argument: Value,
        bytes: &[u8],
    ) -> Result<Message> {
        let reply = host::request(self.question(operation, path, argument), bytes).await;
        match reply.fields["code"].as_str() {
            Some(code) => Err(Error::new(kind_of(code), text(&reply.fields["problem"])).into()),
            None => Ok(reply),
        }
    }

    async fn change(&self, operation: &str, path: &Path, argument: Value) -> Result<()> {
        self.call(operation, path, argument, &[]).await.map(drop)
    }

    async fn value(&self, operation: &str, path: &Path) -> Result<Value> {
        Ok(self.call(operation, path, Value::Null, &[]).await?.fields["value"].take())
    }
}

#[async_trait]
impl FileSystemExt for HostFiles {}

#[async_trait]
impl FileSystem for HostFiles {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        Ok(self.call("read", path, Value::Null, &[]).await?.bytes)
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        self.call("write", path, Value::Null, content).await.map(drop)
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        self.call("append", path, Value::Null, content).await.map(drop)
    }

    async fn mkdir(&self, path: &Path, recursive: bool) -> Result<()> {
        self.change("mkdir", path, json!(recursive)).await
    }

    async fn remove(&self, path: &Path, recursive: bool) -> Result<()> {
        self.change("remove", path, json!(recursive)).await
    }

    /// bashkit follows links itself, in a layer above this one.
    async fn stat(&self, path: &Path) -> Result<Metadata> {
        Ok(metadata(&self.value("lstat", path).await?))
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let entry =
            |info: &Value| DirEntry { name: text(&info["name"]).to_owned(), metadata: metadata(info) };
        Ok(self.value("list", path).await?.as_array().into_iter().flatten().map(entry).collect())
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(self.value("exists", path).await? == true)
    }

    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        self.change("rename", from, json!(to)).await
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        self.change("copy", from, json!(to)).await
    }

    async fn symlink(&self, target: &Path, link: &Path) -> Result<()> {
        self.change("link", link, json!(target)).await
    }

    async fn read_link(&self, path: &Path) -> Result<PathBuf> {
        Ok(text(&self.value("readLink", path).await?).into())
    }

    async fn chmod(&self, path: &Path, mode: u32) -> Result<()> {
        self.change("chmod", path, json!(mode)).await
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        let milliseconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
        self.change("touch", path, json!(milliseconds)).await
    }
}
