//! `ledger serve`

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use ledger_host::{Config, Host, Identity};
use ledger_lang::{Disk, Memory, compile};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

use crate::console::{self, BAD_INPUT, Exit};

#[derive(clap::Args)]
pub struct Args {
    /// The catalog to serve [default: the built-in raid]
    #[arg(long, env = "LEDGER_CONTENT", value_name = "FILE")]
    content: Option<String>,
    /// Where players connect (UDP); port 0 takes a free one
    #[arg(long, env = "LEDGER_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:4433")]
    listen: SocketAddr,
    /// Where to serve /healthz and /metrics (TCP) [default: nowhere]
    #[arg(long, env = "LEDGER_HTTP", value_name = "ADDR")]
    http: Option<SocketAddr>,
    /// The server's folder, where cert.pem is made for clients to trust
    #[arg(long, env = "LEDGER_DATA", value_name = "DIR", default_value = "ledger-data")]
    data: PathBuf,
    /// Your own certificate chain (PEM), in place of the local authority
    #[arg(long, env = "LEDGER_CERT", value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// That certificate's private key (PEM)
    #[arg(long, env = "LEDGER_KEY", value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// More host names and IP addresses for the local authority to certify
    #[arg(long, env = "LEDGER_SAN", value_name = "NAME", value_delimiter = ',', conflicts_with = "cert")]
    san: Vec<String>,
    /// A public key (PEM) that verifies players' tokens; give several during a rotation
    #[arg(long, env = "LEDGER_TOKEN_KEY", value_name = "FILE", value_delimiter = ',', hide_env_values = true)]
    token_key: Vec<PathBuf>,
    /// This server's name, which a token must have as its `aud`
    #[arg(long, env = "LEDGER_AUDIENCE", value_name = "NAME", default_value = ledger_token::DEFAULT_AUDIENCE)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    audience: String,
    /// Admit anyone, with no token, even beyond loopback
    #[arg(long, env = "LEDGER_OPEN", value_parser = clap::builder::BoolishValueParser::new())]
    open: bool,
    #[command(flatten)]
    limits: crate::limits::Args,
    #[command(flatten)]
    storage: crate::storage::Args,
}

impl Args {
    fn config(self) -> Config {
        let mut config = Config::new(self.data);
        self.storage.apply(&mut config.storage);
        (config.listen, config.http) = (self.listen, self.http);
        (config.token_keys, config.audience, config.open) = (self.token_key, self.audience, self.open);
        self.limits.apply(&mut config.limits);
        config.identity = match self.cert.zip(self.key) {
            Some((cert, key)) => Identity::Files { cert, key },
            None => Identity::Local { names: self.san },
        };
        config
    }
}

pub fn run(args: Args) -> Exit {
    start_logging()?;
    crate::storage::allow_many_open_files();
    let checked = match &args.content {
        Some(path) => compile(path, &Disk),
        None => compile(ledger_content::RAID, &Memory::new(ledger_content::FILES.iter().copied())),
    };
    if checked.diagnostics.errors() + checked.diagnostics.warnings() > 0 {
        console::warn(checked.diagnostics.render(console::colour()));
    }
    let Some(catalog) = checked.value else { return Ok(BAD_INPUT.into()) };

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| format!("cannot start: {error}"))?.block_on(async {
        // Before the ready line, since a script may signal as soon as it has read that.
        let stop = stop_signal().map_err(|error| format!("cannot listen for signals: {error}"))?;
        let is_open = args.open;
        let host = Host::start(Arc::new(catalog), args.config()).map_err(|error| error.to_string())?;
        if is_open {
            tracing::warn!("anyone who can reach {} may join", host.address());
        }
        console::print(ready_line(&host))?;
        stop.await;
        tracing::info!("shutting down");
        host.shutdown().await;
        Ok(ExitCode::SUCCESS)
    })
}

/// Scripts wait for this line. The path stays last, as it may hold spaces.
fn ready_line(host: &Host) -> String {
    let http = host.http_address().map_or("-".into(), |address| address.to_string());
    let ca = host.ca_path().map_or("-".into(), |path| std::path::absolute(path).unwrap_or_else(|_| path.into()));
    format!("ledger ready listen={} http={http} ca={}", host.address(), ca.display())
}

fn start_logging() -> Result<(), String> {
    let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).with_env_var("LEDGER_LOG");
    let filter = filter.from_env().map_err(|error| format!("cannot use LEDGER_LOG: {error}"))?;
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).log_internal_errors(false);
    log.with_ansi(console::colour()).with_writer(std::io::stderr).init();
    Ok(())
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
