//! `ledger health`

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::process::ExitCode;
use std::time::Duration;

use crate::console::{self, Exit, FAILED};

/// This is longer than the server takes to find that it is stuck.
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ANSWER_BYTES: u64 = 4 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// The server's --http address
    #[arg(long, env = "LEDGER_HTTP", value_name = "ADDR")]
    http: SocketAddr,
    /// Ask whether it takes new rooms, and not whether it is alive
    #[arg(long)]
    ready: bool,
}

/// Every failure exits 1, since Docker reserves 2.
pub fn run(Args { mut http, ready }: Args) -> Exit {
    if http.ip().is_unspecified() {
        http.set_ip(if http.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    let (is_healthy, message) = match get(http, if ready { "/readyz" } else { "/healthz" }) {
        Ok(answer) => match answer.split_once("\r\n\r\n") {
            Some((head, body)) => (head.split(' ').nth(1) == Some("200"), body.to_owned()),
            None => (false, format!("{http} does not answer in HTTP")),
        },
        Err(error) => (false, format!("cannot reach {http}: {error}")),
    };
    console::print(message)?;
    Ok(if is_healthy { ExitCode::SUCCESS } else { FAILED.into() })
}

fn get(server: SocketAddr, path: &str) -> std::io::Result<String> {
    let mut stream = TcpStream::connect_timeout(&server, TIMEOUT)?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: {server}\r\n\r\n").as_bytes())?;
    let mut answer = Vec::new();
    stream.take(MAX_ANSWER_BYTES).read_to_end(&mut answer)?;
    Ok(String::from_utf8_lossy(&answer).into_owned())
}
