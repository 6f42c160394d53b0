//! `ledger serve`, as a script would run it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use ledger_client::wire::Hello;
use ledger_client::{Connector, Trust};

pub fn serve(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ledger"));
    command.arg("serve").current_dir(folder).env_clear().env("LEDGER_LISTEN", "127.0.0.1:0");
    command.env("LEDGER_NO_OVERLOAD_CONTROL", "1");
    command
}

/// Ends the server even if the test fails.
pub struct Running(pub Child);

#[cfg(unix)]
impl Running {
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        eventually(|| self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

pub fn eventually(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// A server that has said that it is ready.
pub struct Started {
    pub process: Running,
    /// Its clients do not reconnect, so that a test sees why a connection ended.
    pub connector: Connector,
    pub address: String,
    pub http: String,
    pub web: Option<String>,
}

impl Started {
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        self.process.signal(name);
    }
}

pub fn start(command: &mut Command) -> Started {
    let mut process = Running(command.stdout(Stdio::piped()).spawn().unwrap());
    let line = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (addresses, ca) = line.strip_prefix("ledger ready ").unwrap().split_once(" ca=").unwrap();
    let address = |name| addresses.split(' ').find_map(|field| field.strip_prefix(name)).map(str::to_owned);
    let connector = Connector::new(address("listen=").unwrap(), &Trust::from_pem_file(ca).unwrap()).unwrap();
    let connector = connector.timeout(Duration::from_secs(120)).reconnect_for(Duration::ZERO);
    Started {
        process,
        connector,
        address: address("listen=").unwrap(),
        http: address("http=").unwrap(),
        web: address("web="),
    }
}

#[tokio::test]
async fn it_serves_the_raid_from_any_folder() {
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    let server = start(&mut serve(folder.path()));
    let client = server.connector.connect(Hello::join("keep", "Ada")).await.unwrap();
    assert_eq!((client.view().seats().count(), &*server.http), (40, "-"));
}

#[test]
fn what_it_cannot_serve_exits_2_and_says_why() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("wrong.ledger"), "rate 60\npool Health max Missing\n").unwrap();
    let complaint = |flag, value| {
        let output = serve(folder.path()).args([flag, value]).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(complaint("--content", "wrong.ledger").contains("wrong.ledger:2:17"));
    for (flag, value) in [("--content", "absent.ledger"), ("--data", "wrong.ledger/data")] {
        let text = complaint(flag, value);
        assert!(text.contains(value) && text.trim_end().lines().count() == 1, "{text}");
    }
}
