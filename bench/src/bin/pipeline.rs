//! The benchmark's loads as a program. Its last line, on Linux, is the most memory that it held.

fn main() -> std::process::ExitCode {
    let exit = crono::pipeline!().cli();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter(|line| line.starts_with("VmHWM:")).for_each(|line| eprintln!("{line}"));
    exit
}
