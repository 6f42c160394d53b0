//! Runs a bare server for `ledger-bench`, with the thread count, socket buffers and `TransportConfig` of `ledger serve`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Parser;
use ledger_baselines::trace::{Failure, Trace};
use ledger_baselines::{bare_quinn, bare_udp};
use ledger_host::{Port, bare_endpoint};

#[derive(Parser)]
struct Args {
    trace: PathBuf,
    /// Where cert.pem is made
    data: PathBuf,
    /// Plain UDP, in place of QUIC
    #[arg(long)]
    udp: bool,
    /// Drives quinn as `ledger serve` does, in place of quinn's own tokio runtime
    #[arg(long)]
    our_port: bool,
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let args = Args::parse();
    let trace = &*Box::leak(Box::new(Trace::load(&args.trace)?));
    // The server is spawned onto a worker thread, as everything in `ledger serve` is.
    let (address, serving) = if args.udp {
        let socket = tokio::net::UdpSocket::bind("127.0.0.1:0").await?;
        (socket.local_addr()?, tokio::spawn(bare_udp::serve(socket, trace)))
    } else if args.our_port {
        let port = Port::default();
        let endpoint = bare_endpoint(&args.data, Arc::new(port.clone()))?;
        let wrap = move |room| Box::pin(port.clone().serve(room)) as bare_quinn::Room;
        (endpoint.local_addr()?, tokio::spawn(bare_quinn::serve(endpoint, trace, wrap)))
    } else {
        let endpoint = bare_endpoint(&args.data, Arc::new(quinn::TokioRuntime))?;
        (endpoint.local_addr()?, tokio::spawn(bare_quinn::serve(endpoint, trace, |room| room)))
    };
    println!("ready listen={address}");
    serving.await?
}
