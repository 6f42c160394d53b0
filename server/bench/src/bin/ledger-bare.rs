//! Runs a bare server for `ledger-bench`, with the thread count, socket buffers and `TransportConfig` of `ledger serve`.

use std::path::PathBuf;

use clap::Parser;
use ledger_baselines::trace::{Failure, Trace};
use ledger_baselines::{bare_quinn, bare_udp};
use ledger_host::bare_endpoint;

#[derive(Parser)]
struct Args {
    trace: PathBuf,
    /// Where cert.pem is made
    data: PathBuf,
    /// Plain UDP, in place of QUIC
    #[arg(long)]
    udp: bool,
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let args = Args::parse();
    let trace = &*Box::leak(Box::new(Trace::load(&args.trace)?));
    // The server is spawned onto a worker thread, as everything in `ledger serve` is.
    let (address, serving) = if args.udp {
        let socket = tokio::net::UdpSocket::bind("127.0.0.1:0").await?;
        (socket.local_addr()?, tokio::spawn(bare_udp::serve(socket, trace)))
    } else {
        let endpoint = bare_endpoint(&args.data)?;
        (endpoint.local_addr()?, tokio::spawn(bare_quinn::serve(endpoint, trace)))
    };
    println!("ready listen={address}");
    serving.await?
}
