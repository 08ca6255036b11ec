//! An editor that drives the real program over the protocol.

use std::collections::HashMap;
use std::fs;
use std::io::{BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, ResponseError};
use lsp_types::{Diagnostic, Position, Range, Url};
use serde_json::{Value, from_value, json};
use tempfile::TempDir;

/// A server that says nothing for this long is taken to hang.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Editor {
    pub server: Child,
    folder: TempDir,
    messages: Receiver<Message>,
    texts: HashMap<String, String>,
    diagnostics: HashMap<Url, Vec<Diagnostic>>,
}

/// Returns the position at which this text ends.
pub fn end_of(text: &str) -> Position {
    let last = text.rsplit('\n').next().unwrap();
    Position::new(text.matches('\n').count() as u32, last.encode_utf16().count() as u32)
}

/// Returns what comes before a range of the text, the range itself, and what comes after.
pub fn split(text: &str, range: Range) -> [&str; 3] {
    let boundaries = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let [start, end] = [range.start, range.end].map(|it| boundaries().find(|&at| end_of(&text[..at]) == it).unwrap());
    [&text[..start], &text[start..end], &text[end..]]
}

impl Editor {
    pub fn start(files: &[(&str, &str)]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crono"));
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Some(message) = Message::read(&mut output).unwrap() {
                drop(sender.send(message));
            }
        });
        let folder = tempfile::Builder::new().prefix("año 1 ").tempdir().unwrap();
        let mut editor = Self { server, folder, messages, texts: HashMap::new(), diagnostics: HashMap::new() };
        files.iter().for_each(|(name, text)| editor.save(name, text));
        let answer = editor.request("initialize", json!({ "capabilities": {} })).unwrap();
        assert_eq!(answer["capabilities"]["hoverProvider"], true);
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> Url {
        Url::from_file_path(self.folder.path().join(name)).unwrap()
    }

    /// Writes a file behind the server's back.
    pub fn save(&mut self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        self.texts.get(name).cloned().unwrap_or_else(|| fs::read_to_string(self.folder.path().join(name)).unwrap())
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        Message::from(Request::new(1.into(), method.to_owned(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            if let Some(Message::Response(response)) = self.receive() {
                return response.response_result;
            }
        }
    }

    fn receive(&mut self) -> Option<Message> {
        match self.messages.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("{:#?}", self.diagnostics)) {
            Message::Notification(Notification { params, .. }) => {
                let [uri, diagnostics] = ["uri", "diagnostics"].map(|key| params[key].clone());
                self.diagnostics.insert(from_value(uri).unwrap(), from_value(diagnostics).unwrap());
                None
            }
            other => Some(other),
        }
    }

    /// Gives a file this text in the editor alone.
    pub fn edit(&mut self, name: &str, text: &str) {
        let document = json!({ "uri": self.uri(name), "languageId": "sql", "version": 1, "text": text });
        match self.texts.insert(name.to_owned(), text.to_owned()) {
            None => self.notify("textDocument/didOpen", json!({ "textDocument": document })),
            Some(_) => self.notify(
                "textDocument/didChange",
                json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
            ),
        }
    }

    pub fn close(&mut self, name: &str) {
        self.texts.remove(name);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// Waits until the file's diagnostics underline exactly these texts, and returns them.
    pub fn expect(&mut self, name: &str, culprits: &[&str]) -> Vec<Diagnostic> {
        let (uri, text) = (self.uri(name), self.text(name));
        let underlines = |(diagnostic, culprit): (&Diagnostic, &&str)| {
            let range_at = |at: usize| Range::new(end_of(&text[..at]), end_of(&text[..at + culprit.len()]));
            text.match_indices(culprit).any(|(at, _)| range_at(at) == diagnostic.range)
        };
        loop {
            match self.diagnostics.get(&uri) {
                Some(found) if found.len() == culprits.len() && found.iter().zip(culprits).all(underlines) => {
                    return found.clone();
                }
                _ => drop(self.receive()),
            }
        }
    }

    /// Gives the file this text, and asks a question at its `|`.
    pub fn ask(&mut self, method: &str, name: &str, text: &str) -> Value {
        let (before, after) = text.split_once('|').unwrap();
        self.ask_between(method, name, [before, after])
    }

    pub fn ask_between(&mut self, method: &str, name: &str, [before, after]: [&str; 2]) -> Value {
        self.edit(name, &format!("{before}{after}"));
        let params = json!({ "textDocument": { "uri": self.uri(name) }, "position": end_of(before) });
        self.request(&format!("textDocument/{method}"), params).unwrap_or_else(|error| panic!("{error:?}\n{before}"))
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.kill().and_then(|()| self.server.wait()));
    }
}
