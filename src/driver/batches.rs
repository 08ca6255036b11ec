//! Rows on their way from a source to the warehouse, a few thousand at a time.

use futures_util::stream::BoxStream;
use tokio::sync::mpsc;

use crate::value::Value;

const BATCH_BYTES: usize = 512 << 10;

/// The values of whole rows, row after row.
pub type Batch = Vec<Value>;

/// Each value is of its column's type, or NULL.
pub type Batches<'a> = BoxStream<'a, Batch>;

/// Where a reader puts rows. It waits while the warehouse is behind, which bounds the memory.
pub struct Outlet {
    sender: mpsc::Sender<Batch>,
    batch: Batch,
    bytes: usize,
}

impl Outlet {
    pub(crate) fn to(sender: mpsc::Sender<Batch>) -> Self {
        Self { sender, batch: Vec::new(), bytes: 0 }
    }

    pub(crate) fn push(&mut self, value: Value) {
        self.bytes += size_of::<Value>()
            + match &value {
                Value::Text(text) => text.len(),
                Value::Binary(bytes) => bytes.len(),
                _ => 0,
            };
        self.batch.push(value);
    }

    /// Whether the batch is large enough to send. Ask only between rows, since a batch holds whole rows.
    pub(crate) fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES
    }

    /// Sends the batch. Returns false once no more rows are wanted.
    #[cfg(any(feature = "sqlserver", feature = "postgres", feature = "trino"))]
    pub(crate) async fn send(&mut self) -> bool {
        let batch = self.take();
        batch.is_empty() || self.sender.send(batch).await.is_ok()
    }

    /// Sends the batch from a thread that may block. Returns false once no more rows are wanted.
    pub(crate) fn send_blocking(&mut self) -> bool {
        let batch = self.take();
        batch.is_empty() || self.sender.blocking_send(batch).is_ok()
    }

    fn take(&mut self) -> Batch {
        self.bytes = 0;
        let next = Vec::with_capacity(self.batch.len());
        std::mem::replace(&mut self.batch, next)
    }
}

/// What an engine's columns hold, beyond what their types say.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// Whether text can hold the character U+0000.
    pub nul: bool,
    /// NaN and the infinities.
    pub non_finite: bool,
    /// Whether a character beyond U+FFFF counts once towards a length, and not twice.
    pub counts_characters: bool,
}
