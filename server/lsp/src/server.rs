//! The loop that reads the editor's messages and answers them.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use gen_lsp_types::{
    CodeActionParams, Diagnostic, DidChangeTextDocumentParams, DidOpenTextDocumentParams, PublishDiagnosticsParams,
    RenameParams, TextDocumentContentChangeEvent, Uri,
};
use ledger_play::{Options, Outcome};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::workspace::Workspace;
use crate::{assists, diagnostics, hover, navigation, structure};

/// Not every editor says when another program saves a sheet, so the files are looked at this often.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Plays run once the typing has paused for this long.
const PLAY_DELAY: Duration = Duration::from_millis(200);

enum Event {
    Message(Message),
    /// The outcomes of each project's plays, and the flag that is set if they are out of date.
    Played(Vec<Vec<Outcome>>, Arc<AtomicBool>),
    Closed,
}

type Failure = (ErrorCode, String);

pub fn serve_stdio() -> Result<(), Box<dyn Error>> {
    let (connection, threads) = Connection::stdio();
    serve(connection)?;
    Ok(threads.join()?)
}

/// Serves one editor, until it says to exit or goes away.
pub fn serve(connection: Connection) -> Result<(), Box<dyn Error>> {
    let (id, parameters) = connection.initialize_start()?;
    let server_info = json!({ "name": "ledger", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": server_info }))?;
    let folders = parameters["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
    let folders = folders.chain([&parameters["rootUri"]]).filter_map(|uri| parse::<Uri>(uri).ok()?.to_file_path().ok());
    let workspace = Workspace::new(BTreeSet::from_iter(folders).into_iter().collect());

    let (events, inbox) = mpsc::channel();
    let (receiver, forwarded) = (connection.receiver.clone(), events.clone());
    thread::Builder::new().spawn(move || {
        receiver.into_iter().try_for_each(|message| forwarded.send(Event::Message(message))).ok();
        forwarded.send(Event::Closed).ok();
    })?;
    let (edited, published, cancel) = Default::default();
    let mut server = Server {
        connection,
        workspace,
        events,
        edited,
        is_all_stale: false,
        published,
        cancel,
        polled: Instant::now(),
    };
    loop {
        // Edits that have piled up are checked together.
        let event = inbox.try_recv().ok().or_else(|| {
            server.surviving(Server::check);
            inbox.recv_timeout(POLL_INTERVAL).ok()
        });
        match event {
            Some(Event::Closed) => break,
            Some(Event::Message(Message::Notification(notification))) if notification.method == "exit" => break,
            Some(event) => server.handle(event),
            None => {}
        }
    }
    server.cancel.store(true, Ordering::Relaxed);
    Ok(())
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "completionProvider": { "triggerCharacters": ["."] },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "semanticTokensProvider": { "legend": { "tokenTypes": structure::TOKEN_TYPES, "tokenModifiers": [] }, "full": true },
    })
}

fn parse<T: DeserializeOwned>(value: &Value) -> Result<T, Failure> {
    T::deserialize(value).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

struct Server {
    connection: Connection,
    workspace: Workspace,
    events: mpsc::Sender<Event>,
    /// The files that have changed since the last check.
    edited: BTreeSet<Uri>,
    is_all_stale: bool,
    polled: Instant,
    published: BTreeMap<Uri, Vec<Diagnostic>>,
    /// It stops the plays that are running.
    cancel: Arc<AtomicBool>,
}

impl Server {
    fn send(&self, message: impl Into<Message>) {
        self.connection.sender.send(message.into()).ok();
    }

    fn log_error(&self, message: &str) {
        self.send(Notification::new("window/logMessage".into(), json!({ "type": 1, "message": message })));
    }

    /// A fault in Ledger costs the editor one answer, and not its server.
    fn surviving<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(|| run(self)));
        result.inspect_err(|_| self.log_error("the language server panicked, which is a fault in Ledger")).ok()
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Message(Message::Request(Request { id, method, params })) => {
                let answer = self.surviving(|server| server.answer(&method, &params));
                self.send(
                    match answer.unwrap_or_else(|| Err((ErrorCode::InternalError, "a fault in Ledger".into()))) {
                        Ok(result) => Response::new_ok(id, result),
                        Err((code, message)) => Response::new_err(id, code as i32, message),
                    },
                );
            }
            Event::Message(Message::Notification(Notification { method, params })) => {
                if let Some(Err((_, why))) = self.surviving(|server| server.take_note(&method, &params)) {
                    self.log_error(&format!("{method}: {why}"));
                }
            }
            Event::Played(outcomes, cancel) if !cancel.load(Ordering::Relaxed) => {
                self.workspace.projects.iter_mut().zip(outcomes).for_each(|(checked, own)| checked.outcomes = own);
                self.surviving(|server| server.publish(&BTreeSet::new()));
            }
            _ => {}
        }
    }

    fn take_note(&mut self, method: &str, params: &Value) -> Result<(), Failure> {
        let documents = &mut self.workspace.documents;
        match method {
            "textDocument/didOpen" => {
                let DidOpenTextDocumentParams { text_document } = parse(params)?;
                documents.set(text_document.uri, text_document.text);
                self.workspace.search();
            }
            "textDocument/didChange" => {
                let DidChangeTextDocumentParams { text_document, mut content_changes } = parse(params)?;
                let uri = text_document.text_document_identifier.uri;
                let Some(TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole)) =
                    content_changes.pop()
                else {
                    return Err((ErrorCode::InvalidParams, "the server asked for the whole text".into()));
                };
                documents.set(uri.clone(), whole.text);
                self.edited.insert(uri);
                return Ok(());
            }
            "textDocument/didClose" => documents.close(&parse(&params["textDocument"]["uri"])?),
            "textDocument/didSave" => self.workspace.search(),
            _ => return Ok(()),
        }
        self.is_all_stale = true;
        Ok(())
    }

    fn answer(&mut self, method: &str, params: &Value) -> Result<Value, Failure> {
        if matches!(method, "textDocument/references" | "textDocument/rename") {
            // These must not miss a file that has been added or saved a moment ago.
            self.workspace.search();
            self.workspace.documents.forget_changed();
            self.is_all_stale = true;
        }
        self.check();
        let workspace = &self.workspace;
        let cursor = || parse(params).map(|at| workspace.cursor(&at));
        let document = || parse(&params["textDocument"]["uri"]).map(|uri| workspace.document(&uri));
        Ok(match method {
            "shutdown" => Value::Null,
            "textDocument/completion" => json!(cursor()?.map(|at| assists::completions(workspace, &at))),
            "textDocument/hover" => json!(cursor()?.and_then(|at| hover::hover(workspace, &at))),
            "textDocument/definition" => json!(cursor()?.map(|at| navigation::definition(workspace, &at))),
            "textDocument/references" => {
                let has_declaration = params["context"]["includeDeclaration"] == true;
                json!(cursor()?.map(|at| navigation::references(workspace, &at, has_declaration)))
            }
            "textDocument/prepareRename" => json!(cursor()?.and_then(|at| navigation::renamable(workspace, &at))),
            "textDocument/rename" => {
                let RenameParams { new_name, .. } = parse(params)?;
                let edit = cursor()?.map(|at| navigation::rename(workspace, &at, &new_name)).transpose();
                json!(edit.map_err(|why| (ErrorCode::RequestFailed, why))?)
            }
            "textDocument/documentSymbol" => json!(document()?.map(|it| structure::outline(&it.text))),
            "textDocument/semanticTokens/full" => {
                json!(document()?.map(|it| structure::semantic_tokens(workspace, &it)))
            }
            "textDocument/formatting" => json!(document()?.map(|it| assists::formatting(&it))),
            "textDocument/codeAction" => {
                let CodeActionParams { range, .. } = parse(params)?;
                json!(document()?.map(|it| assists::quick_fixes(workspace, &it, range)))
            }
            _ => return Err((ErrorCode::MethodNotFound, format!("there is no method {method}"))),
        })
    }

    /// Checks whatever has changed, and has the plays run again.
    fn check(&mut self) {
        if self.polled.elapsed() >= POLL_INTERVAL {
            self.polled = Instant::now();
            self.is_all_stale |= self.workspace.documents.forget_changed();
        }
        let (edited, is_all_stale) = (std::mem::take(&mut self.edited), std::mem::take(&mut self.is_all_stale));
        if edited.is_empty() && !is_all_stale {
            return;
        }
        std::mem::take(&mut self.cancel).store(true, Ordering::Relaxed);
        match is_all_stale {
            true => self.workspace.check_all(),
            false => edited.iter().for_each(|uri| self.workspace.check(uri)),
        }
        self.publish(&edited);
        self.start_plays();
    }

    /// An edited file's are sent even if they are the same, since the editor has moved the old ones with the text.
    fn publish(&mut self, edited: &BTreeSet<Uri>) {
        let before = std::mem::replace(&mut self.published, diagnostics::by_file(&self.workspace));
        for uri in BTreeSet::from_iter(before.keys().chain(self.published.keys())) {
            let now = self.published.get(uri);
            if now != before.get(uri) || edited.contains(uri) {
                let params = PublishDiagnosticsParams {
                    uri: uri.clone(),
                    version: None,
                    diagnostics: now.cloned().unwrap_or_default(),
                };
                self.send(Notification::new("textDocument/publishDiagnostics".into(), params));
            }
        }
    }

    fn start_plays(&self) {
        let projects = Vec::from_iter(self.workspace.projects.iter().map(|checked| checked.analysis.scripts.clone()));
        let (events, cancel, mut options) = (self.events.clone(), self.cancel.clone(), Options::default());
        options.cancel = Some(cancel.clone());
        let started = thread::Builder::new().name("plays".into()).spawn(move || {
            thread::sleep(PLAY_DELAY);
            let run = |scripts: &Vec<_>| {
                let wanted = scripts.iter().take_while(|_| !cancel.load(Ordering::Relaxed));
                wanted.flat_map(|script| ledger_play::run(script, &options).plays).collect()
            };
            events.send(Event::Played(projects.iter().map(run).collect(), cancel)).ok();
        });
        if let Err(error) = started {
            self.log_error(&format!("the plays cannot run: {error}"));
        }
    }
}
