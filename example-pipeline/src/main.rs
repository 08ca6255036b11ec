//! The nightly program: `cargo run -- --help` lists its commands.

fn main() -> std::process::ExitCode {
    crono::pipeline!().cli()
}
