//! Runs one of the host's commands, and carries its input and output.

use crate::files::HostFiles;
use crate::host::{self, Channel};
use crate::streams::send_batches;
use async_trait::async_trait;
use bashkit::{Command, CommandContext, CommandInput, CommandStatus, Result};
use serde_json::{Value, json};
use std::path::Path;
use tokio::sync::Notify;

pub struct HostCommand {
    pub files: HostFiles,
    pub shares_variables: bool,
}

/// Tells the host when a command is over, since `timeout`, `kill` and a closed pipe each end one by dropping it.
struct Running(Channel);

impl Drop for Running {
    fn drop(&mut self) {
        host::send(json!({ "type": "over", "id": self.0.id }), &[]);
    }
}

async fn serve_input(id: u32, input: CommandInput, wanted: &Notify) -> Result<CommandStatus> {
    loop {
        wanted.notified().await;
        host::send(json!({ "type": "input", "id": id }), &input.read_chunk().await?.unwrap_or_default());
    }
}

fn change_variables(context: &mut CommandContext<'_>, changes: &Value) {
    for (name, value) in changes.as_object().into_iter().flatten() {
        match value.as_str() {
            Some(value) => context.variables.insert(name.clone(), value.to_owned()),
            None => context.variables.remove(name),
        };
    }
}

impl HostCommand {
    async fn serve(
        &self,
        channel: &mut Channel,
        context: &mut CommandContext<'_>,
        wanted: &Notify,
    ) -> Result<CommandStatus> {
        loop {
            let host::Message { fields, bytes } = channel.next().await;
            let path = Path::new(fields["path"].as_str().unwrap_or_default());
            match fields["type"].as_str().unwrap_or_default() {
                "read" => wanted.notify_one(),
                stream @ ("stdout" | "stderr") => {
                    let output = if stream == "stdout" { &context.stdout } else { &context.stderr };
                    output.write_all(&bytes).await?;
                    host::send(json!({ "type": "written", "id": channel.id }), &[]);
                }
                // The files of `<(…)` and `>(…)` exist only in the interpreter.
                "load" => host::send(
                    json!({ "type": "loaded", "id": channel.id }),
                    &context.fs.read_file(path).await?,
                ),
                "store" => context.fs.append_file(path, &bytes).await?,
                _ => {
                    context.stdin.unread(&bytes).await;
                    change_variables(context, &fields["changes"]);
                    return Ok(CommandStatus::with_code(fields["status"].as_i64().unwrap_or(1) as i32));
                }
            }
        }
    }
}

#[async_trait]
impl Command for HostCommand {
    async fn execute(&self, mut context: CommandContext<'_>) -> Result<CommandStatus> {
        send_batches().await;
        let mut running = Running(Channel::new());
        let id = running.0.id;
        let call = json!({
            "type": "run", "id": id, "shell": self.files.shell,
            "name": context.name, "args": context.args, "env": context.env, "cwd": context.cwd,
            "hasInput": context.has_stdin, "isInputFile": context.stdin_is_file,
            "outputPath": context.stdout.path(),
            "variables": self.shares_variables.then_some(&*context.variables),
        });
        host::send(call, &[]);
        let (input, wanted) = (context.stdin.clone(), Notify::new());
        tokio::select! {
            biased;
            status = self.serve(&mut running.0, &mut context, &wanted) => status,
            failure = serve_input(id, input, &wanted) => failure,
        }
    }
}
