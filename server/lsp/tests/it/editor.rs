//! Stands in for an editor, with a server on another thread and a game in a folder of its own.

use std::collections::HashMap;
use std::time::Duration;

use gen_lsp_types::Uri;
use lsp_server::{Connection, Message, Notification, Request};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Editor {
    pub folder: TempDir,
    connection: Connection,
    pub texts: HashMap<String, String>,
    diagnostics: HashMap<String, Value>,
}

impl Editor {
    pub fn new(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let (server, connection) = Connection::memory();
        std::thread::Builder::new().stack_size(8 << 20).spawn(|| ledger_lsp::serve(server).unwrap()).unwrap();
        let folder = tempfile::Builder::new().prefix("my game ").tempdir().unwrap();
        let mut editor = Self { folder, connection, texts: HashMap::new(), diagnostics: HashMap::new() };
        files.iter().for_each(|(path, text)| editor.save(path.as_ref(), text.as_ref()));
        editor.request("initialize", json!({ "capabilities": {}, "rootUri": editor.uri("") })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, path: &str) -> String {
        Uri::from_file_path(self.folder.path().join(path)).unwrap().into()
    }

    pub fn save(&mut self, path: &str, text: &str) {
        let file = self.folder.path().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).and_then(|()| std::fs::write(file, text)).unwrap();
        self.texts.insert(path.into(), text.into());
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.connection.sender.send(Notification::new(method.into(), params).into()).unwrap();
    }

    pub fn open(&self, path: &str) {
        let document = json!({ "uri": self.uri(path), "languageId": "ledger", "version": 1, "text": self.texts[path] });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn change(&mut self, path: &str, text: String) {
        let document = json!({ "uri": self.uri(path), "version": 2 });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [{ "text": text }] }),
        );
        self.texts.insert(path.into(), text);
    }

    /// Takes one message, and returns it if it is an answer. A panic in the server is logged, and fails the test.
    fn receive(&mut self) -> Option<Result<Value, String>> {
        match self.connection.receiver.recv_timeout(Duration::from_secs(120)).expect("a message from the server") {
            Message::Response(response) => return Some(response.response_result.map_err(|error| error.message)),
            Message::Notification(Notification { method, params }) if method.ends_with("publishDiagnostics") => {
                self.diagnostics.insert(params["uri"].as_str().unwrap().into(), params["diagnostics"].clone());
            }
            other => panic!("{other:?} with {:?}", self.texts),
        }
        None
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.connection.sender.send(Request::new(1.into(), method.into(), params).into()).unwrap();
        std::iter::repeat_with(|| self.receive()).flatten().next().unwrap()
    }

    /// Waits until one of a file's diagnostics has these words, and returns it.
    pub fn diagnostic(&mut self, path: &str, words: &str) -> Value {
        loop {
            let known = self.diagnostics.get(&self.uri(path)).and_then(Value::as_array).into_iter().flatten();
            if let Some(found) = known.into_iter().find(|it| it["message"].as_str().unwrap().contains(words)) {
                return found.clone();
            }
            self.receive();
        }
    }

    /// Waits until a file has no diagnostics.
    pub fn clean(&mut self, path: &str) {
        while self.diagnostics.get(&self.uri(path)) != Some(&json!([])) {
            self.receive();
        }
    }
}
