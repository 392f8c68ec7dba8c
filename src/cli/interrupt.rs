//! Ctrl-C. Once a run has rows, the first asks it to end and keep them. Any other ends the process at once.

use std::sync::atomic::{AtomicBool, Ordering};

use super::Status;

static HAS_ROWS: AtomicBool = AtomicBool::new(false);
static REQUESTED: AtomicBool = AtomicBool::new(false);

/// If the system refuses, signals keep their usual effect.
#[cfg(unix)]
pub fn install() {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

    // The thread comes first, since without it the signals would be caught and never heard.
    let (sender, receiver) = std::sync::mpsc::channel();
    let listener = std::thread::Builder::new().spawn(move || {
        let Ok(mut signals): Result<signal_hook::iterator::Signals, _> = receiver.recv() else { return };
        for signal in &mut signals {
            match signal {
                SIGINT => on_interrupt(),
                // Once it is caught, a file that passes `ulimit -f` is an ordinary error in writing.
                SIGXFSZ => {}
                _ => {
                    clean_up();
                    let _ = signal_hook::low_level::emulate_default_handler(signal);
                }
            }
        }
    });
    if let Ok(signals) = listener.and_then(|_| signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ])) {
        let _ = sender.send(signals);
    }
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
    super::progress::abandon();
}

/// From now on there is something to keep.
pub fn defer() {
    HAS_ROWS.store(true, Ordering::SeqCst);
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
