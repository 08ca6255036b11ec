//! The errors and warnings that the editor shows, with their quick fixes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crono_core::diagnostic::Message;
use crono_core::editor::fix_for;
use lsp_server::Notification;
use lsp_types::notification::{Notification as _, PublishDiagnostics};
use lsp_types::{Diagnostic, DiagnosticSeverity, PublishDiagnosticsParams, Range, TextEdit, Url};

use super::positions::Lines;
use super::send;

#[derive(Clone, PartialEq)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    pub fix: Option<TextEdit>,
}

/// What has last been sent for each file that is open, or that has a message.
#[derive(Default)]
pub struct Published(HashMap<PathBuf, Vec<Finding>>);

fn findings(text: &str, messages: Vec<Message>) -> Vec<Finding> {
    let lines = Lines::of(text);
    let finding = |message: Message| {
        let bytes = message.place.as_ref().map_or(0..0, |place| lines.bytes(place));
        let fix =
            fix_for(&message, text, bytes.clone()).map(|fix| TextEdit::new(lines.range(fix.range), fix.replacement));
        let help = message.help.as_ref().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
        let diagnostic = Diagnostic {
            severity: Some(if message.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
            source: Some("crono".to_owned()),
            ..Diagnostic::new_simple(lines.range(bytes), message.text + &help)
        };
        Finding { diagnostic, fix }
    };
    let mut findings = Vec::from_iter(messages.into_iter().map(finding));
    findings.sort_by_key(|finding| finding.diagnostic.range.start);
    findings
}

impl Published {
    /// Sends a file's diagnostics even if they are as before, since an editor may have moved or dropped the old ones.
    pub fn replace(&mut self, path: PathBuf, text: &str, messages: Vec<Message>) {
        self.send(path, findings(text, messages));
    }

    /// Sends the diagnostics of each file whose messages have changed.
    pub fn replace_all<'p>(
        &mut self,
        messages: Vec<(PathBuf, Message)>,
        open: impl Iterator<Item = &'p PathBuf>,
        text_of: impl Fn(&Path) -> String,
    ) {
        let known = open.cloned().chain(self.0.keys().cloned());
        let mut files = HashMap::<PathBuf, Vec<Message>>::from_iter(known.map(|path| (path, Vec::new())));
        messages.into_iter().for_each(|(path, message)| files.entry(path).or_default().push(message));
        for (path, messages) in files {
            let found = if messages.is_empty() { Vec::new() } else { findings(&text_of(&path), messages) };
            if self.0.get(&path) != Some(&found) {
                self.send(path, found);
            }
        }
    }

    fn send(&mut self, path: PathBuf, findings: Vec<Finding>) {
        let Ok(uri) = Url::from_file_path(&path) else { return };
        let diagnostics = findings.iter().map(|finding| finding.diagnostic.clone()).collect();
        send(Notification::new(
            PublishDiagnostics::METHOD.to_owned(),
            PublishDiagnosticsParams::new(uri, diagnostics, None),
        ));
        self.0.insert(path, findings);
    }

    pub fn within(&self, path: &Path, range: Range) -> impl Iterator<Item = &Finding> {
        let touches = move |own: Range| own.start <= range.end && range.start <= own.end;
        self.0.get(path).into_iter().flatten().filter(move |finding| touches(finding.diagnostic.range))
    }
}
