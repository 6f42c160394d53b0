//! `ledger serve`

mod agones;
mod identity;
mod limits;
mod logging;
mod results;
pub mod signals;
mod storage;
mod web;

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;

use ledger_host::{Config, Host};
use ledger_lang::{Disk, Memory, compile};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;

use self::signals::Request;
use crate::console::{self, BAD_INPUT, Exit};

/// The count is limited because each thread reserves a large stack.
const MAX_THREADS: i64 = 1_024;

#[derive(clap::Args)]
pub struct Args {
    /// The catalog to serve [default: the built-in raid]
    #[arg(long, env = "LEDGER_CONTENT", value_name = "FILE")]
    content: Option<String>,
    /// Reload the catalog whenever one of its files is saved
    #[arg(long, env = "LEDGER_WATCH", value_parser = clap::builder::BoolishValueParser::new())]
    watch: bool,
    /// Where players connect (UDP); port 0 takes a free one
    #[arg(long, env = "LEDGER_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:4433")]
    listen: SocketAddr,
    /// Where to serve health, metrics and the admin API (TCP) [default: nowhere]
    #[arg(long, env = "LEDGER_HTTP", value_name = "ADDR")]
    http: Option<SocketAddr>,
    /// A file that holds the admin API's secrets, one on each line [default: no admin API]
    #[arg(long, env = "LEDGER_ADMIN_SECRET_FILE", value_name = "FILE")]
    admin_secret_file: Option<PathBuf>,
    /// The server's folder, where cert.pem is made for clients to trust
    #[arg(long, env = "LEDGER_DATA", value_name = "DIR", default_value = "ledger-data")]
    data: PathBuf,
    /// A file of public keys (PEM) that verify players' tokens; may be repeated
    #[arg(long, env = "LEDGER_TOKEN_KEY", value_name = "FILE", value_delimiter = ',', hide_env_values = true)]
    token_key: Vec<PathBuf>,
    /// This server's name, which a token must have as its `aud` [default: ledger, on loopback only]
    #[arg(long, env = "LEDGER_AUDIENCE", value_name = "NAME")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    audience: Option<String>,
    /// Admit anyone, with no token, even beyond loopback
    #[arg(long, env = "LEDGER_OPEN", value_parser = clap::builder::BoolishValueParser::new())]
    open: bool,
    /// How many threads run rooms [default: the cores that the process or its container may use]
    #[arg(long, env = "LEDGER_THREADS", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
    /// Under too much load, neither lower the send rate nor refuse new rooms
    #[arg(long, env = "LEDGER_NO_OVERLOAD_CONTROL", value_parser = clap::builder::BoolishValueParser::new())]
    no_overload_control: bool,
    #[command(flatten)]
    logging: logging::Args,
    #[command(flatten)]
    web: web::Args,
    #[command(flatten)]
    identity: identity::Args,
    #[command(flatten)]
    limits: limits::Args,
    #[command(flatten)]
    storage: storage::Args,
    #[command(flatten)]
    results: results::Args,
    #[command(flatten)]
    agones: agones::Args,
}

impl Args {
    fn config(self) -> Config {
        let mut config = Config::new(self.data);
        (config.content, config.watch) = (self.content, self.watch);
        (config.listen, config.http, config.admin_secret) = (self.listen, self.http, self.admin_secret_file);
        (config.token_keys, config.open) = (self.token_key, self.open);
        config.audience = self.audience.unwrap_or_default();
        config.overload_control = !self.no_overload_control;
        config.threads = self.threads.and_then(|count| NonZeroUsize::new(count.into()));
        config.identity = self.identity.identity();
        self.web.apply(&mut config.web);
        self.limits.apply(&mut config.limits);
        self.storage.apply(&mut config.storage);
        self.results.apply(&mut config);
        self.agones.apply(&mut config);
        config
    }
}

pub fn run(args: Args) -> Exit {
    args.logging.run_logged(|| serve(args))
}

fn serve(args: Args) -> Exit {
    let mut signals = signals::watch().map_err(|error| format!("cannot listen for signals: {error}"))?;
    storage::allow_many_open_files();
    #[cfg(windows)]
    ask_for_fine_timers();
    let checked = match &args.content {
        Some(path) => compile(path, &Disk),
        None => compile(ledger_content::RAID, &Memory::new(ledger_content::FILES.iter().copied())),
    };
    if checked.diagnostics.errors() + checked.diagnostics.warnings() > 0 {
        args.logging.diagnostics(&checked.diagnostics);
    }
    let Some(catalog) = checked.value else { return Ok(BAD_INPUT.into()) };

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| format!("cannot start: {error}"))?.block_on(async {
        let is_open = args.open;
        let host = Host::start(Arc::new(catalog), args.config()).map_err(|error| error.to_string())?;
        if is_open {
            tracing::warn!("anyone who can reach {} may join", host.address());
        }
        let printed = print_in_background(ready_line(&host))?;
        tokio::select! {
            Ok(Err(error)) = printed => return Err(error),
            () = serve_until_stopped(&host, &mut signals) => {}
        }
        shut_down(host, &mut signals).await;
        Ok(ExitCode::SUCCESS)
    })
}

/// Windows fires timers every 15.6 ms unless a process asks for more, and a step lasts only 16.7.
#[cfg(windows)]
#[expect(unsafe_code)]
fn ask_for_fine_timers() {
    // SAFETY: it takes no pointer, and the request ends with the process.
    unsafe { windows_sys::Win32::Media::timeBeginPeriod(1) };
}

/// Standard output may be the same stalled pipe as the log, and the server must still heed signals.
fn print_in_background(line: String) -> Result<oneshot::Receiver<Result<(), String>>, String> {
    let (sender, printed) = oneshot::channel();
    let printing = std::thread::Builder::new().spawn(move || {
        logging::catch_up();
        sender.send(console::print(line)).ok();
    });
    printing.map(|_| printed).map_err(|error| format!("cannot start: {error}"))
}

async fn serve_until_stopped(host: &Host, signals: &mut UnboundedReceiver<Request>) {
    let (service, mut is_signalled) = (host.service(), false);
    loop {
        let request = tokio::select! {
            Some(request) = signals.recv() => request,
            () = service.drained() => return,
        };
        match request {
            Request::Reload => _ = host.reload().await,
            _ if is_signalled => return service.hurry(),
            Request::Stop => return,
            Request::Drain => {
                is_signalled = true;
                service.drain();
            }
        }
    }
}

async fn shut_down(host: Host, signals: &mut UnboundedReceiver<Request>) {
    tracing::info!("shutting down");
    let service = host.service().clone();
    let mut stopping = pin!(host.shutdown());
    loop {
        tokio::select! {
            () = &mut stopping => return,
            Some(request) = signals.recv() => if request != Request::Reload {
                service.hurry();
            },
        }
    }
}

/// Scripts wait for this line. The path stays last, as it may hold spaces.
fn ready_line(host: &Host) -> String {
    let http = host.http_address().map_or("-".into(), |address| address.to_string());
    let ca = host.ca_path().map_or("-".into(), |path| std::path::absolute(path).unwrap_or_else(|_| path.into()));
    let web = host.web_address().map(|address| format!(" web={address}")).unwrap_or_default();
    format!("ledger ready listen={} http={http}{web} ca={}", host.address(), ca.display())
}
