//! The answers to an editor's questions about an open file.

use std::collections::HashMap;

use crono_core::editor::{Document, Meaning, Proposal, ProposalKind};
use lsp_types::{
    CodeAction, CodeActionKind, CompletionItem, CompletionItemKind, Hover, HoverContents, Location, MarkupContent,
    MarkupKind, Position, Range, TextEdit, Url, WorkspaceEdit,
};

use super::crates::OpenCrate;
use super::diagnostics::Finding;
use super::positions::Lines;

pub fn complete(open: &OpenCrate, document: Document, position: Position) -> Option<Vec<CompletionItem>> {
    let lines = Lines::of(document.text);
    let proposals = open.workspace.complete(document, lines.offset(position))?;
    let range = lines.range(proposals.range);
    let item = |(at, Proposal { kind, text, detail }): (usize, Proposal)| CompletionItem {
        kind: Some(match kind {
            ProposalKind::Column => CompletionItemKind::FIELD,
            ProposalKind::Variable => CompletionItemKind::VARIABLE,
            ProposalKind::Table => CompletionItemKind::STRUCT,
            ProposalKind::Load => CompletionItemKind::MODULE,
            ProposalKind::Clause => CompletionItemKind::KEYWORD,
            ProposalKind::Function => CompletionItemKind::FUNCTION,
        }),
        detail: Some(detail).filter(|detail| !detail.is_empty()),
        sort_text: Some(format!("{at:06}")),
        text_edit: Some(TextEdit::new(range, text.clone()).into()),
        label: text,
        ..CompletionItem::default()
    };
    Some(proposals.items.into_iter().enumerate().map(item).collect())
}

/// The answer is plain text, so that no name is taken for Markdown.
pub fn hover(open: &OpenCrate, document: Document, position: Position) -> Option<Hover> {
    let lines = Lines::of(document.text);
    let Meaning { range, text, .. } = open.workspace.explain(document, lines.offset(position))?;
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::PlainText, value: text });
    Some(Hover { contents, range: Some(lines.range(range)) })
}

pub fn definition(open: &OpenCrate, document: Document, position: Position) -> Option<Location> {
    let landmark = open.workspace.explain(document, Lines::of(document.text).offset(position))?.definition?;
    let text = open.text_of(&landmark.path);
    Some(Location::new(Url::from_file_path(&landmark.path).ok()?, Lines::of(&text).range(landmark.find(&text))))
}

pub fn fixes(open: &OpenCrate, document: Document, (uri, range): (Url, Range)) -> Option<Vec<CodeAction>> {
    let action = |Finding { diagnostic, fix }: &Finding| {
        let fix = fix.clone()?;
        Some(CodeAction {
            title: format!("Change to {}", fix.new_text),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostic.clone()]),
            edit: Some(WorkspaceEdit::new(HashMap::from([(uri.clone(), vec![fix])]))),
            is_preferred: Some(true),
            ..CodeAction::default()
        })
    };
    Some(open.published.within(document.path, range).filter_map(action).collect())
}
