//! The language server's loop. It takes each message in turn, and checks for diagnostics only once
//! the editor is quiet, so a burst of edits costs one check and a question never waits for one.

mod analysis;
mod complete;
mod diagnostics;
mod mend;
mod navigate;
mod positions;
mod references;
mod rename;
mod symbols;
mod workspace;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notice, Notification as _};
use lsp_types::request as question;
use lsp_types::*;
use radc_resolver::Std;
use serde_json::{Value, from_value, json};

use self::diagnostics::Shown;
use self::workspace::Workspace;

/// How long the editor must be silent before its edits are checked.
const QUIET: Duration = Duration::from_millis(5);

/// Why a request has no answer.
type Refusal = (ErrorCode, String);

/// Answers a client on the standard streams until it says `exit` or hangs up. Gives whether it
/// said `shutdown` first.
pub fn serve(std: Std) -> io::Result<bool> {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start().map_err(io::Error::other)?;
    connection.initialize_finish(id, json!(introduction())).map_err(io::Error::other)?;
    let packages = from_value(params["initializationOptions"]["packages"].clone());
    let is_shut_down = converse(&connection, Workspace::new(std, packages.unwrap_or_default()))?;
    drop(connection);
    threads.join().map(|()| is_shut_down)
}

fn converse(connection: &Connection, mut workspace: Workspace) -> io::Result<bool> {
    let send = |message| connection.sender.send(message).map_err(|_| io::ErrorKind::BrokenPipe);
    let mut shown = Shown::default();
    loop {
        let mut next = connection.receiver.recv_timeout(QUIET).ok();
        if next.is_none() {
            for params in guarded(|| Ok(shown.update(&mut workspace))).unwrap_or_default() {
                send(Notification::new(notice::PublishDiagnostics::METHOD.into(), params).into())?;
            }
            next = connection.receiver.recv().ok();
        }
        match next {
            Some(Message::Request(request)) => {
                if connection.handle_shutdown(&request).map_err(io::Error::other)? {
                    return Ok(true);
                }
                let Request { id, method, params } = request;
                send(Message::from(match guarded(|| answer(&mut workspace, &method, params)) {
                    Ok(result) => Response::new_ok(id, result),
                    Err((code, why)) => Response::new_err(id, code as i32, why),
                }))?;
            }
            Some(Message::Notification(it)) if it.method == notice::Exit::METHOD => {
                return Ok(false);
            }
            Some(Message::Notification(it)) => {
                _ = guarded(|| Ok(take_notice(&mut workspace, it)));
            }
            Some(Message::Response(_)) => {}
            None => return Ok(false),
        }
    }
}

fn introduction() -> InitializeResult {
    let characters = |all: [&str; 2]| Some(all.map(String::from).into());
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..Default::default()
    };
    let capabilities = ServerCapabilities {
        text_document_sync: Some(sync.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: characters([".", ":"]),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters(["(", ","]),
            ..Default::default()
        }),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        ..Default::default()
    };
    let version = Some(env!("CARGO_PKG_VERSION").into());
    InitializeResult {
        capabilities,
        server_info: Some(ServerInfo { name: "radc".into(), version }),
    }
}

/// Makes a fault of ours cost the user one answer, not the server.
fn guarded<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err((ErrorCode::InternalError, "an internal error: the server's log has it".into()))
    })
}

fn answer(workspace: &mut Workspace, method: &str, params: Value) -> Result<Value, Refusal> {
    use question::*;
    let asked = Asked { workspace, params };
    match method {
        HoverRequest::METHOD => asked.answer::<HoverRequest>(navigate::hover),
        GotoDefinition::METHOD => asked.answer::<GotoDefinition>(navigate::definition),
        References::METHOD => asked.answer::<References>(references::references),
        Completion::METHOD => asked.answer::<Completion>(complete::completion),
        SignatureHelpRequest::METHOD => asked.answer::<SignatureHelpRequest>(complete::signature),
        DocumentSymbolRequest::METHOD => asked.answer::<DocumentSymbolRequest>(symbols::symbols),
        Formatting::METHOD => asked.answer::<Formatting>(formatting),
        Rename::METHOD => asked.answer_or_refuse::<Rename>(rename::rename),
        _ => Err((ErrorCode::MethodNotFound, format!("radc does not answer {method}"))),
    }
}

/// A request whose parameters have no type yet.
struct Asked<'a> {
    workspace: &'a mut Workspace,
    params: Value,
}

impl Asked<'_> {
    fn answer<R: question::Request>(
        self,
        handle: fn(&mut Workspace, R::Params) -> R::Result,
    ) -> Result<Value, Refusal> {
        self.answer_or_refuse::<R>(|workspace, params| Ok(handle(workspace, params)))
    }

    fn answer_or_refuse<R: question::Request>(
        self,
        handle: impl FnOnce(&mut Workspace, R::Params) -> Result<R::Result, String>,
    ) -> Result<Value, Refusal> {
        let params =
            from_value(self.params).map_err(|why| (ErrorCode::InvalidParams, why.to_string()))?;
        let result = handle(self.workspace, params);
        Ok(json!(result.map_err(|why| (ErrorCode::RequestFailed, why))?))
    }
}

/// The protocol has no way to refuse a notification, so a malformed one is dropped.
fn take_notice(workspace: &mut Workspace, notification: Notification) -> serde_json::Result<()> {
    use notice::*;
    let params = notification.params;
    match notification.method.as_str() {
        DidOpenTextDocument::METHOD => workspace.open(from_value(params)?),
        DidChangeTextDocument::METHOD => workspace.change(from_value(params)?),
        DidCloseTextDocument::METHOD => workspace.close(from_value(params)?),
        DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => workspace.forget_checks(),
        _ => {}
    }
    Ok(())
}

fn formatting(
    workspace: &mut Workspace,
    params: DocumentFormattingParams,
) -> Option<Vec<TextEdit>> {
    let text = workspace.text(&params.text_document.uri.to_file_path().ok()?)?;
    let formatted = crate::format::format(&text).ok()?;
    let whole =
        positions::Positions::new(&text).range(radc_syntax::Span::new(0, text.len() as u32));
    Some(Vec::from_iter((formatted != text).then(|| TextEdit::new(whole, formatted))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_becomes_an_error() {
        let outcome: Result<(), _> = guarded(|| panic!("a fault"));
        assert!(matches!(outcome, Err((ErrorCode::InternalError, _))));
    }
}
