//! Binds the bashkit interpreter to Belay. It knows no file, command or policy: it asks its host for each.
//! `src/workspace/shell/engine/protocol.ts` describes the messages.

mod commands;
mod files;
mod host;
mod shell;
mod streams;

use std::time::Duration;
use tokio::sync::Notify;

/// How soon a shell that never waits hears from the host.
const BUSY_INTERVAL: Duration = Duration::from_millis(10);
const IDLE_INTERVAL: Duration = Duration::from_secs(3600);

static WOKEN: Notify = Notify::const_new();

/// Runs shells for as long as the thread lives. The host ends the runtime's sleep when it has a message.
#[unsafe(no_mangle)]
pub extern "C" fn serve() {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .on_thread_unpark(|| WOKEN.notify_one())
        .build()
        .expect("a runtime without threads can be built");
    runtime.block_on(async {
        loop {
            host::deliver();
            let interval = if host::is_idle() { IDLE_INTERVAL } else { BUSY_INTERVAL };
            let _ = tokio::time::timeout(interval, WOKEN.notified()).await;
        }
    });
}
