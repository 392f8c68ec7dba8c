//! The `halfarrow` command. It reaches models through the public API, like any other program.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(cli::main() as u8)
}
