//! One run of a script, in an interpreter of its own.

use crate::commands::HostCommand;
use crate::files::HostFiles;
use crate::host::{self, Channel, Message};
use crate::streams::send_batches;
use bashkit::hooks::HookAction;
use bashkit::{
    Bash, Error, ExecOptions, ExecutionExtensions, ExecutionLimits, MemoryLimits, OpenFiles, Result,
    SessionLimits, ShellState, TraceEventDetails, TraceMode,
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A limit that is never reached. The host keeps the time, and counts what a line prints.
const NO_LIMIT: usize = 1 << 30;
const NO_DEADLINE: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Start {
    script: String,
    words: Vec<String>,
    state: ShellState,
    has_input: bool,
    /// bashkit's own commands that the shell keeps.
    native: HashSet<String>,
    /// Those among them that the host wants to be asked about.
    watched: HashSet<String>,
    /// The host's commands.
    commands: Vec<String>,
    /// Whether they are told the shell's variables, beyond those that are exported.
    shares_variables: bool,
    /// Whether each piece of output waits until the host has passed it on.
    is_paced: bool,
    steps: usize,
    script_bytes: usize,
    held_bytes: usize,
}

fn limits(start: &Start) -> ExecutionLimits {
    ExecutionLimits {
        max_commands: start.steps,
        max_loop_iterations: start.steps,
        max_total_loop_iterations: NO_LIMIT,
        max_work_units: u64::MAX / 2,
        max_aggregate_input_bytes: u64::MAX / 2,
        // The same bytes are counted at each place that they pass through.
        max_live_intermediate_bytes: 4 * start.held_bytes as u64 + (1 << 20),
        max_word_split_fields: NO_LIMIT,
        max_word_split_bytes: NO_LIMIT,
        max_input_bytes: start.script_bytes,
        max_parser_operations: NO_LIMIT,
        max_stdout_bytes: NO_LIMIT,
        max_stderr_bytes: NO_LIMIT,
        max_background_jobs: 1000,
        max_subst_depth: 200,
        max_subshell_depth: 200,
        timeout: NO_DEADLINE,
        parser_timeout: NO_DEADLINE,
        ..Default::default()
    }
}

fn build(shell: u32, start: &Start) -> Bash {
    let files = HostFiles { shell };
    let native = start.native.clone();
    let mut builder = Bash::builder()
        .fs(Arc::new(files))
        .rootfs(false)
        .username("user")
        .hostname("localhost")
        .builtin_filter(move |name| native.contains(name))
        .limits(limits(start))
        .session_limits(SessionLimits::unlimited())
        .memory_limits(MemoryLimits {
            max_total_variable_bytes: start.held_bytes + (1 << 20),
            max_variable_count: NO_LIMIT,
            max_array_entries: NO_LIMIT,
            max_function_count: NO_LIMIT,
            max_function_body_bytes: NO_LIMIT,
        });
    for name in &start.commands {
        builder = builder.command(name, HostCommand { files, shares_variables: start.shares_variables });
    }
    if start.watched.is_empty() {
        return builder.build();
    }
    let watched = start.watched.clone();
    // The hook is not told the folder. The trace, which comes just before it, is.
    let folder = Arc::new(Mutex::new(start.state.cwd.to_string_lossy().into_owned()));
    let traced = folder.clone();
    builder
        .trace_mode(TraceMode::Full)
        .on_trace_event(Box::new(move |event| {
            if let TraceEventDetails::CommandStart { cwd, .. } = &event.details {
                traced.lock().unwrap().clone_from(cwd);
            }
        }))
        .before_tool(Box::new(move |event| {
            let question = || json!({ "type": "builtin", "shell": shell, "name": event.name, "args": event.args, "cwd": *folder.lock().unwrap() });
            if !watched.contains(&event.name) || host::ask_at_once(question()) {
                return HookAction::Continue(event);
            }
            HookAction::Cancel(String::new())
        }))
        .build()
}

async fn print(shell: u32, stream: &str, is_paced: bool, bytes: Vec<u8>) -> Result<()> {
    let fields = json!({ "type": "print", "shell": shell, "stream": stream });
    if is_paced {
        host::request(fields, &bytes).await;
    } else {
        host::send(fields, &bytes);
    }
    Ok(())
}

async fn execute(shell: u32, start: Start, input: Vec<u8>) -> Result<Value> {
    let mut bash = build(shell, &start);
    let mut state = start.state;
    let fresh = bash.shell_state();
    let lacking = [("IFS", " \t\n"), ("BASH", "/bin/bash")].map(|(name, value)| (name.into(), value.into()));
    for (name, value) in fresh.variables.into_iter().chain(lacking) {
        state.variables.entry(name).or_insert(value);
    }
    state.arrays.extend(fresh.arrays);
    bash.restore_shell_state(&state);
    let files = HostFiles { shell };
    let extensions = ExecutionExtensions::new().with::<Arc<dyn OpenFiles>>(Arc::new(files));
    let mut options = ExecOptions::new().arg0("bash").positional(start.words).extensions(extensions);
    if start.has_input {
        options = options.stdin(input);
    }
    let is_paced = start.is_paced;
    let result = bash
        .execute(&start.script)
        .options(options)
        .stdout_fn(move |bytes| print(shell, "stdout", is_paced, bytes))
        .stderr_fn(move |bytes| print(shell, "stderr", is_paced, bytes))
        .await?;
    send_batches().await;
    files.check_batches(None)?;
    Ok(json!({ "status": result.exit_code, "state": bash.shell_state() }))
}

fn failure(error: Error) -> Value {
    json!({ "status": if matches!(error, Error::Parse { .. }) { 2 } else { 1 }, "problem": error.to_string() })
}

/// Any message on the shell's channel stops it.
pub async fn run(mut channel: Channel, message: Message) {
    let shell = channel.id;
    let mut end = match serde_json::from_value(message.fields) {
        Err(error) => {
            json!({ "status": 1, "problem": format!("the shell's state cannot be restored: {error}") })
        }
        Ok(start) => tokio::select! {
            biased;
            _ = channel.next() => json!({ "status": 130 }),
            end = Box::pin(execute(shell, start, message.bytes)) => end.unwrap_or_else(failure),
        },
    };
    HostFiles { shell }.end_batches().await;
    end["type"] = json!("end");
    end["shell"] = json!(shell);
    host::send(end, &[]);
}
