//! The progress bar that a terminal gets once a run has taken a second.
//!
//! A thread of its own draws it, so that the solver only stores a number, and a long compilation shows life too.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use halfarrow_render::short_number;
use indicatif::{ProgressBar, ProgressStyle};

const DELAY: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(100);
const LENGTH: u64 = 10_000;

/// The bits of the simulated time and of the stop time. The stop time is zero until the first row.
static TIME: AtomicU64 = AtomicU64::new(0);
static STOP: AtomicU64 = AtomicU64::new(0);
static STATE: Mutex<State> = Mutex::new(State { bar: None, is_finished: false });

struct State {
    bar: Option<ProgressBar>,
    is_finished: bool,
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn start() {
    if !io::stderr().is_terminal() {
        return;
    }
    let started = Instant::now();
    let _ = thread::Builder::new().spawn(move || {
        thread::sleep(DELAY);
        while draw(started) {
            thread::sleep(REDRAW);
        }
    });
}

/// Whether to go on.
fn draw(started: Instant) -> bool {
    let mut state = state();
    if state.is_finished {
        return false;
    }
    let bar = state.bar.get_or_insert_with(|| {
        let style = ProgressStyle::with_template("{elapsed:>3} [{bar:30}] {percent:>3}% {wide_msg}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        ProgressBar::new(LENGTH).with_style(style).with_elapsed(started.elapsed())
    });
    let [time, stop] = [&TIME, &STOP].map(|bits| f64::from_bits(bits.load(Ordering::Relaxed)));
    if stop > 0.0 {
        bar.set_position((time / stop * LENGTH as f64) as u64);
        bar.set_message(format!("time {} of {} s", short_number(time), short_number(stop)));
    } else {
        bar.set_message("compiling");
    }
    true
}

pub fn begin_solving(stop: f64) {
    STOP.store(stop.to_bits(), Ordering::Relaxed);
}

pub fn advance(time: f64) {
    TIME.store(time.to_bits(), Ordering::Relaxed);
}

/// Takes the bar away while `print` uses the terminal.
pub fn hidden(print: impl FnOnce()) {
    let bar = state().bar.clone();
    match bar {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

pub fn finish() {
    let mut state = state();
    state.is_finished = true;
    if let Some(bar) = state.bar.take() {
        bar.finish_and_clear();
    }
}
