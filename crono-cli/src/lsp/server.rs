//! The state of a session with an editor, and what each of its messages does.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use crono_core::editor::{Document, Workspace};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Exit,
    Notification as _,
};
use lsp_types::request::{
    CodeActionRequest, Completion, GotoDefinition, HoverRequest, Initialize, Request as _, Shutdown,
};
use lsp_types::{
    CodeActionParams, DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, Position,
    TextDocumentPositionParams, TextDocumentSyncKind, Url,
};
use serde::Serialize;
use serde_json::{Value, from_value, json};

use super::crates::OpenCrate;
use super::positions::Lines;
use super::{answers, send};
use crate::nearest_crate;

#[derive(Default)]
pub struct Server {
    crates: Vec<OpenCrate>,
    is_shut_down: bool,
}

fn capabilities() -> Value {
    json!({
        "serverInfo": { "name": "crono", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::FULL, "save": true },
            "completionProvider": { "triggerCharacters": [".", "@"] },
            "hoverProvider": true,
            "definitionProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        },
    })
}

impl Server {
    pub fn exit_code(&self) -> ExitCode {
        if self.is_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    pub fn pause(&self) -> Option<Duration> {
        self.crates.iter().filter_map(OpenCrate::pause).min()
    }

    pub fn work(&mut self) {
        let next = self.crates.iter_mut().filter(|open| open.pause().is_some()).min_by_key(|open| open.pause());
        match next {
            Some(open) => open.work(),
            None => self.crates.iter_mut().for_each(OpenCrate::look_at_disk),
        }
    }

    pub fn handle(&mut self, message: Message) -> ControlFlow<()> {
        match message {
            Message::Request(request) => send(self.answer(request)),
            Message::Notification(Notification { method, .. }) if method == Exit::METHOD => {
                return ControlFlow::Break(());
            }
            Message::Notification(notification) => {
                self.take_note(notification).unwrap_or_else(|error| eprintln!("crono lsp: {error}"));
            }
            Message::Response(_) => {}
        }
        ControlFlow::Continue(())
    }

    fn answer(&mut self, Request { id, method, params }: Request) -> Response {
        let result = match method.as_str() {
            Initialize::METHOD => Ok(capabilities()),
            Shutdown::METHOD => {
                (self.is_shut_down, self.crates) = (true, Vec::new());
                Ok(Value::Null)
            }
            Completion::METHOD => self.ask_at(params, answers::complete),
            HoverRequest::METHOD => self.ask_at(params, answers::hover),
            GotoDefinition::METHOD => self.ask_at(params, answers::definition),
            CodeActionRequest::METHOD => from_value(params).map(|CodeActionParams { text_document, range, .. }| {
                // A fix that was found in an earlier text would edit the wrong bytes.
                self.crates.iter_mut().for_each(OpenCrate::check_edited);
                self.ask(&text_document.uri, (text_document.uri.clone(), range), answers::fixes)
            }),
            _ => {
                return Response::new_err(
                    id,
                    ErrorCode::MethodNotFound as i32,
                    format!("Crono does not answer {method}"),
                );
            }
        };
        match result {
            Ok(result) => Response::new_ok(id, result),
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }

    fn ask_at<T: Serialize>(
        &mut self,
        params: Value,
        answer: fn(&OpenCrate, Document, Position) -> Option<T>,
    ) -> serde_json::Result<Value> {
        let TextDocumentPositionParams { text_document, position } = from_value(params)?;
        Ok(self.ask(&text_document.uri, position, answer))
    }

    fn ask<Q, T: Serialize>(
        &mut self,
        uri: &Url,
        question: Q,
        answer: fn(&OpenCrate, Document, Q) -> Option<T>,
    ) -> Value {
        json!(self.holder(uri).and_then(|(open, path)| {
            open.prepare();
            answer(open, Document { path: &path, text: open.drafts.get(&path)? }, question)
        }))
    }

    /// Returns the crate that has the editor's text of this file.
    fn holder(&mut self, uri: &Url) -> Option<(&mut OpenCrate, PathBuf)> {
        let path = uri.to_file_path().ok()?;
        Some((self.crates.iter_mut().find(|open| open.drafts.contains_key(&path))?, path))
    }

    fn take_note(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match method.as_str() {
            DidOpenTextDocument::METHOD => {
                let DidOpenTextDocumentParams { text_document } = from_value(params)?;
                text_document
                    .uri
                    .to_file_path()
                    .into_iter()
                    .for_each(|path| self.edit(&path, text_document.text.clone()));
            }
            DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams { text_document, content_changes } = from_value(params)?;
                let earlier = self.holder(&text_document.uri).and_then(|(open, path)| open.drafts.get(&path).cloned());
                let mut text = earlier.unwrap_or_default();
                for change in content_changes {
                    let lines = Lines::of(&text);
                    let [start, end] =
                        change.range.map_or([0, text.len()], |it| [it.start, it.end].map(|it| lines.offset(it)));
                    text.replace_range(start..end.max(start), &change.text);
                }
                text_document.uri.to_file_path().into_iter().for_each(|path| self.edit(&path, text.clone()));
            }
            DidCloseTextDocument::METHOD => {
                let DidCloseTextDocumentParams { text_document } = from_value(params)?;
                self.holder(&text_document.uri).into_iter().for_each(|(open, path)| open.close(&path));
            }
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => {
                self.crates.iter_mut().for_each(OpenCrate::look_at_disk);
            }
            _ => {}
        }
        Ok(())
    }

    fn edit(&mut self, path: &Path, text: String) {
        let Some(folder) = nearest_crate(path).filter(|_| !self.is_shut_down) else { return };
        let known = self.crates.iter().position(|open| open.workspace.folder == folder);
        let at = known.or_else(|| {
            Workspace::concerns(folder, Document { path, text: &text }).then(|| {
                self.crates.push(OpenCrate::new(folder.to_owned()));
                self.crates.len() - 1
            })
        });
        if let Some(at) = at {
            self.crates[at].edit(path, text);
        }
    }
}
