//! Ctrl-C. Once a run has rows, the first asks it to end and keep them. Any other ends the process at once.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Status;

static HAS_ROWS: AtomicBool = AtomicBool::new(false);
static REQUESTED: AtomicBool = AtomicBool::new(false);

/// If the system refuses, signals keep their usual effect.
#[cfg(unix)]
pub fn install() {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let _ = std::thread::Builder::new().spawn(|| {
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
        for signal in &mut signals {
            if signal == SIGINT {
                on_interrupt();
            } else {
                clean_up();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    });
}

#[cfg(not(unix))]
pub fn install() {
    let _ = ctrlc::set_handler(on_interrupt);
}

fn on_interrupt() {
    if !HAS_ROWS.load(Ordering::SeqCst) || REQUESTED.swap(true, Ordering::SeqCst) {
        clean_up();
        std::process::exit(Status::Interrupted as i32);
    }
}

fn clean_up() {
    halfarrow_formats::discard_temporary_files();
    super::progress::finish();
}

/// From now on there is something to keep.
pub fn defer() {
    HAS_ROWS.store(true, Ordering::SeqCst);
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
