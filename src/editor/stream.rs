//! Streams a run to the page, in frames. The run waits for a slow page, and ends when the page has gone.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::routes::{Doc, Settings};
use super::{Refusal, Site, media_type};
use crate::rebind::{Rerun, Shelf, Tunable};
use crate::{Diagnostic, Event, EventKind, Observer};

/// Frames go out when there is this much to send, or after this long.
const BATCH_BYTES: usize = 1 << 18;
const BATCH_TIME: Duration = Duration::from_millis(40);
const WAITING_BATCHES: usize = 8;
const MESSAGE: u32 = 0;
const ROWS: u32 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunRequest {
    doc: Doc,
    #[serde(default)]
    settings: Settings,
    #[serde(default)]
    variables: Vec<String>,
    #[serde(default)]
    wants_events: bool,
}

pub(super) async fn run(site: Arc<Site>, body: &[u8]) -> Result<Response, Refusal> {
    let request: RunRequest = serde_json::from_slice(body)?;
    let ((verdict, is_accepted), (sender, batches)) = (oneshot::channel(), mpsc::channel(WAITING_BATCHES));
    tokio::task::spawn_blocking(move || {
        let began = Instant::now();
        match prepare(&site, &request) {
            Ok(tunable) => {
                verdict.send(Ok(())).map_or((), |()| Frames::new(sender).stream(tunable, &site.shelf, began))
            }
            Err(refusal) => drop(verdict.send(Err(refusal))),
        }
    });
    is_accepted.await.map_err(|_| Refusal::bug())??;
    Ok(([(CONTENT_TYPE, media_type(""))], Body::from_stream(Batches(batches))).into_response())
}

fn prepare(site: &Site, request: &RunRequest) -> Result<Tunable, Refusal> {
    let options = request.settings.options()?.events(request.wants_events);
    let options = if request.variables.is_empty() { options } else { options.variables(&request.variables) };
    Ok(Tunable::new(&request.doc.load(site, &request.settings.set)?, &options)?)
}

struct Batches(mpsc::Receiver<Vec<u8>>);

impl futures_core::Stream for Batches {
    type Item = Result<Vec<u8>, Infallible>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        self.0.poll_recv(context).map(|batch| batch.map(Ok))
    }
}

struct Frames {
    sender: mpsc::Sender<Vec<u8>>,
    /// Whole frames.
    batch: Vec<u8>,
    rows: Vec<u8>,
    events: Vec<Value>,
    diagnostics: Vec<Value>,
    time: f64,
    last_sent: Instant,
}

impl Frames {
    fn new(sender: mpsc::Sender<Vec<u8>>) -> Self {
        let (batch, rows, events, diagnostics) = Default::default();
        Self { sender, batch, rows, events, diagnostics, time: 0.0, last_sent: Instant::now() }
    }

    fn stream(mut self, tunable: Tunable, shelf: &Shelf, began: Instant) {
        let simulation = &tunable.simulation;
        let variables = simulation.variables().iter().map(|it| json!({ "path": it.path(), "unit": it.unit() }));
        let (stop, interval) = (simulation.stop(), simulation.interval());
        self.say(
            &json!({ "is": "start", "variables": Value::from_iter(variables), "stop": stop, "interval": interval }),
        );
        let Rerun { outcome, was_compiled } = shelf.stream(tunable, &mut self);
        self.diagnostics.extend(
            outcome.as_ref().err().into_iter().flat_map(|error| error.diagnostics()).map(Diagnostic::for_editor),
        );
        let end = json!({
            "is": "end",
            "hasFailed": outcome.is_err(),
            "time": outcome.as_ref().map_or_else(|error| error.statistics(), Some).map_or(0.0, |it| it.time),
            "diagnostics": self.diagnostics,
            "seconds": began.elapsed().as_secs_f64(),
            "wasCompiled": was_compiled,
        });
        let _ = self.send(&end);
    }

    fn frame(&mut self, kind: u32, bytes: &[u8]) {
        self.batch.extend([kind, bytes.len() as u32].iter().flat_map(|word| word.to_le_bytes()));
        self.batch.extend_from_slice(bytes);
    }

    fn say(&mut self, message: &Value) {
        self.frame(MESSAGE, message.to_string().as_bytes());
    }

    /// Sends all that has gathered, and then a message.
    fn send(&mut self, message: &Value) -> ControlFlow<()> {
        let (rows, events) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.events));
        if !rows.is_empty() {
            self.frame(ROWS, &rows);
        }
        if !events.is_empty() {
            self.say(&json!({ "is": "events", "events": events }));
        }
        self.say(message);
        let sent = self.sender.blocking_send(std::mem::take(&mut self.batch));
        self.last_sent = Instant::now();
        if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn send_progress(&mut self) -> ControlFlow<()> {
        self.send(&json!({ "is": "progress", "time": self.time }))
    }
}

impl Observer for Frames {
    fn row(&mut self, time: f64, values: &[f64]) -> ControlFlow<()> {
        self.rows.extend([time].iter().chain(values).flat_map(|value| value.to_le_bytes()));
        self.time = self.time.max(time);
        if self.rows.len() >= BATCH_BYTES { self.send_progress() } else { ControlFlow::Continue(()) }
    }

    fn progress(&mut self, time: f64) -> ControlFlow<()> {
        self.time = time;
        if self.last_sent.elapsed() >= BATCH_TIME { self.send_progress() } else { ControlFlow::Continue(()) }
    }

    fn event(&mut self, event: Event) -> ControlFlow<()> {
        let (kind, is_on) = match event.kind {
            EventKind::Switch { on } => ("switch", on),
            EventKind::Step { active } => ("step", active),
            _ => return ControlFlow::Continue(()),
        };
        self.events.push(json!({ "time": event.time, "kind": kind, "subject": event.subject, "isOn": is_on }));
        ControlFlow::Continue(())
    }

    fn diagnostic(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic.for_editor());
    }
}
