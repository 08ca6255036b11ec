//! `crono lsp`: reading an editor's messages, and deciding when to check. `docs/editors.md` describes it.

mod answers;
mod crates;
mod diagnostics;
mod positions;
mod server;

use std::io::{self, BufRead, ErrorKind, Read};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Response};

use server::Server;

/// The files on disk are looked at this often, since not every editor watches them.
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

const LONGEST_MESSAGE: u128 = 256 << 20;

/// Dropping the tokens of a deeply nested Rust file takes a deep stack.
const STACK_BYTES: usize = 256 << 20;

pub fn run() -> ExitCode {
    let (sender, messages) = mpsc::channel();
    thread::spawn(move || read_messages(&sender));
    let serving = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || serve(&messages));
    serving.ok().and_then(|thread| thread.join().ok()).unwrap_or(ExitCode::FAILURE)
}

/// A message that cannot be read has no `id` that an answer could name, so it is only logged.
fn read_messages(sender: &Sender<Message>) {
    loop {
        match read_message(&mut io::stdin().lock()) {
            Ok(Some(message)) => drop(sender.send(message)),
            Err(error) if error.kind() == ErrorKind::InvalidData => eprintln!("crono lsp: {error:.200}"),
            Ok(None) | Err(_) => return,
        }
    }
}

/// The protocol's crate reserves as much memory as a header claims, so a header gets to it only if that is little enough.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") && header != "\r\n" {
        if input.read_line(&mut header)? == 0 {
            return Ok(None);
        }
    }
    if header.split_whitespace().any(|word| word.parse::<u128>().is_ok_and(|length| length > LONGEST_MESSAGE)) {
        return Err(io::Error::new(ErrorKind::InvalidData, "a message is longer than any file that Crono reads"));
    }
    Message::read(&mut header.as_bytes().chain(input))
}

/// Nothing is checked while messages wait, so a burst of edits costs one check.
fn serve(messages: &Receiver<Message>) -> ExitCode {
    let mut server = Server::default();
    loop {
        let message = match messages.recv_timeout(server.pause().unwrap_or(BETWEEN_LOOKS)) {
            Ok(message) => Some(message),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => return server.exit_code(),
        };
        let id = if let Some(Message::Request(request)) = &message { Some(request.id.clone()) } else { None };
        let step = || match message {
            Some(message) => server.handle(message),
            None => {
                server.work();
                ControlFlow::Continue(())
            }
        };
        match catch_unwind(AssertUnwindSafe(step)) {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => return server.exit_code(),
            Err(_) => {
                let words = "this is a bug in Crono; please report it";
                id.into_iter()
                    .for_each(|id| send(Response::new_err(id, ErrorCode::InternalError as i32, words.to_owned())));
            }
        }
    }
}

/// If the editor has gone, the input ends too, and that stops the server.
fn send(message: impl Into<Message>) {
    drop(message.into().write(&mut io::stdout().lock()));
}
