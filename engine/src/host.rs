//! Messages to and from the host. Each is JSON, with bytes beside it.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

#[link(wasm_import_module = "belay")]
unsafe extern "C" {
    fn post(json: *const u8, json_length: usize, bytes: *const u8, bytes_length: usize);
    /// Gives the two lengths of the next message, if there is one.
    fn peek(lengths: *mut [usize; 2]) -> bool;
    fn take(json: *mut u8, bytes: *mut u8);
    /// Stops the thread until the host has answered yes or no.
    fn await_verdict() -> bool;
}

pub struct Message {
    pub fields: Value,
    pub bytes: Vec<u8>,
}

static CHANNELS: Mutex<BTreeMap<u32, UnboundedSender<Message>>> = Mutex::new(BTreeMap::new());
static LAST_ID: AtomicU32 = AtomicU32::new(0);

pub fn send(fields: Value, bytes: &[u8]) {
    let json = fields.to_string();
    unsafe { post(json.as_ptr(), json.len(), bytes.as_ptr(), bytes.len()) }
}

/// Asks a question from code that cannot wait in any other way.
pub fn ask_at_once(fields: Value) -> bool {
    send(fields, &[]);
    unsafe { await_verdict() }
}

/// Receives what the host sends to one id.
pub struct Channel {
    pub id: u32,
    receiver: UnboundedReceiver<Message>,
}

impl Channel {
    /// The host numbers shells with odd ids, and all else has an even one.
    pub fn new() -> Self {
        Self::numbered(LAST_ID.fetch_add(2, Ordering::Relaxed).wrapping_add(2))
    }

    fn numbered(id: u32) -> Self {
        let (sender, receiver) = unbounded_channel();
        CHANNELS.lock().unwrap().insert(id, sender);
        Self { id, receiver }
    }

    pub async fn next(&mut self) -> Message {
        self.receiver.recv().await.expect("the sender lives as long as its channel")
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        CHANNELS.lock().unwrap().remove(&self.id);
    }
}

pub async fn request(mut fields: Value, bytes: &[u8]) -> Message {
    let mut channel = Channel::new();
    fields["id"] = json!(channel.id);
    send(fields, bytes);
    channel.next().await
}

pub fn is_idle() -> bool {
    CHANNELS.lock().unwrap().is_empty()
}

/// Hands on every message that has arrived.
pub fn deliver() {
    let mut lengths = [0; 2];
    while unsafe { peek(&mut lengths) } {
        let [mut json, mut bytes] = lengths.map(|length| vec![0; length]);
        unsafe { take(json.as_mut_ptr(), bytes.as_mut_ptr()) };
        let fields: Value = serde_json::from_slice(&json).expect("the host sends JSON");
        let id = fields["id"].as_u64().expect("every message has an id") as u32;
        let message = Message { fields, bytes };
        if message.fields["type"] == "start" {
            tokio::spawn(crate::shell::run(Channel::numbered(id), message));
        } else if let Some(sender) = CHANNELS.lock().unwrap().get(&id) {
            let _ = sender.send(message);
        }
    }
}
