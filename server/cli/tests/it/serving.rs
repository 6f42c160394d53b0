//! `ledger serve`, as a script would run it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use ledger_client::wire::{CloseCode, Hello};
use ledger_client::{Connector, Trust};

pub fn serve(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ledger"));
    command.arg("serve").current_dir(folder).env_clear().env("LEDGER_LISTEN", "127.0.0.1:0");
    command
}

/// Ends the server even if the test fails.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[cfg(unix)]
#[tokio::test]
async fn it_serves_the_raid_from_any_folder_until_a_signal() {
    for signal in ["TERM", "INT"] {
        let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
        let mut server = Running(serve(folder.path()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let line = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (address, ca) = line.strip_prefix("ledger ready listen=").unwrap().split_once(" http=- ca=").unwrap();
        let connector = Connector::new(address, &Trust::from_pem_file(ca).unwrap()).unwrap();
        let connector = connector.timeout(Duration::from_secs(120)).reconnect_for(Duration::ZERO);
        let mut client = connector.connect(Hello::join("keep", "Ada")).await.unwrap();
        assert!(client.view().fight().is_some());

        let kill = format!("kill -{signal} {}", server.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        while client.next().await.is_ok() {}
        assert_eq!(client.next().await.unwrap_err().close_code(), Some(CloseCode::ShuttingDown));
        assert_eq!(server.0.wait().unwrap().code(), Some(0));
    }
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
