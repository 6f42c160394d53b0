//! `ledger serve` as `docker/agones/fleet.yaml` runs it, beside a stand-in for the sidecar.

#[path = "../../../host/tests/it/sidecar.rs"]
mod sidecar;

use std::process::Stdio;

use ledger_client::wire::{CloseCode, Hello, Secret};

use self::sidecar::Sidecar;
use crate::serving::{serve, start};
use crate::tokens::token;

#[tokio::test]
async fn it_goes_from_an_allocation_to_a_seat_to_its_end() {
    let (folder, sidecar) = (tempfile::tempdir().unwrap(), Sidecar::start(|_| {}));
    let folder = folder.path();
    token(folder, &["keys"]).unwrap();
    // Any server generates a certificate authority, which serves here as the fleet's.
    drop(start(serve(folder).args(["--data", "authority"]).stderr(Stdio::null())));
    let mut command = serve(folder);
    command.env("AGONES_SDK_HTTP_PORT", sidecar.port.to_string()).envs([
        ("LEDGER_TOKEN_KEY", "token-key.pub"),
        ("LEDGER_AUDIENCE", "ledger-a"),
        ("LEDGER_CA_CERT", "authority/cert.pem"),
        ("LEDGER_CA_KEY", "authority/key.pem"),
        ("LEDGER_SAN", "fleet.ledger.internal"),
    ]);
    // Nothing listens at this proxy, so the sidecar is reached only if the proxy is bypassed.
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    command.env("http_proxy", format!("http://{}", proxy.local_addr().unwrap()));
    command.args(["--grace", "0s", "--allocation-timeout", "100ms"]);
    let mut server = start(command.stderr(Stdio::null()));
    let connector = server.connector.server_name("fleet.ledger.internal");
    let hello = |audience| {
        let mut hello = Hello::join("keep", "");
        let minted = token(folder, &["mint", "--player", "Ada", "--room", "keep", "--audience", audience]);
        hello.token = Some(Secret(minted.unwrap()));
        hello
    };

    sidecar.until(|it| it.state == "Ready" && it.healths > 0).await;
    // However slowly Ada comes, the server waits: it cannot leave before the cluster has stored its lack of capacity.
    sidecar.cluster().is_slow = true;
    assert!(sidecar.cluster().allocate());
    assert_eq!(connector.connect(hello("ledger-b")).await.unwrap_err().close_code(), Some(CloseCode::Unauthorized));
    let ada = connector.connect(hello("ledger-a")).await.unwrap();
    assert!(ada.replica().seat().is_some());
    sidecar.until_seen().await;
    sidecar.cluster().is_slow = false;
    sidecar.until(|it| (it.state, it.count, it.capacity) == ("Allocated", 1, 3)).await;

    drop(ada);
    sidecar.until(|it| (it.state, it.count, it.capacity) == ("Shutdown", 0, 0)).await;
    assert_eq!(server.process.0.wait().unwrap().code(), Some(0));
}
