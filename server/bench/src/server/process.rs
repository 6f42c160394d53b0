//! A server under measurement, in a process of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::Outcome;

/// Linux reports CPU time in these units, whatever its own timer's rate.
const TICKS_PER_SECOND: f64 = 100.0;

/// The process is killed when this is dropped.
pub struct Process {
    child: Child,
    ready: String,
}

/// Returns the folder that holds this program and the servers.
pub fn folder() -> Outcome<PathBuf> {
    Ok(std::env::current_exe()?.parent().ok_or("this program is in no folder")?.to_owned())
}

/// Builds a command that inherits none of the caller's `LEDGER_` settings.
pub fn command(program: &str) -> Outcome<Command> {
    let mut command = Command::new(folder()?.join(program));
    command.env_clear().env("LEDGER_LOG", "error");
    Ok(command)
}

impl Process {
    /// Waits for the line that says that it is ready.
    pub fn start(command: &mut Command) -> Outcome<Self> {
        let program = command.get_program().display().to_string();
        let child = command.stdout(Stdio::piped()).spawn().map_err(|error| format!("{program}: {error}"))?;
        let mut process = Self { child, ready: String::new() };
        BufReader::new(process.child.stdout.as_mut().expect("it is piped")).read_line(&mut process.ready)?;
        if process.ready.is_empty() { Err(format!("{program} did not start").into()) } else { Ok(process) }
    }

    /// Reads an address from the ready line. `name` is `listen` or `http`.
    pub fn address(&self, name: &str) -> Option<&str> {
        self.ready.split_whitespace().find_map(|field| field.strip_prefix(name)?.strip_prefix('='))
    }

    /// Returns the user and system time of all threads.
    pub fn cpu_seconds(&self) -> Outcome<f64> {
        let stat = self.read("stat")?;
        let times = stat.rsplit_once(')').ok_or("no CPU time is told")?.1.split_whitespace().skip(11).take(2);
        Ok(times.map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
    }

    pub fn resident_kib(&self) -> Outcome<f64> {
        let status = self.read("status")?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("the server has stopped")?;
        Ok(line.trim_end_matches("kB").trim().parse()?)
    }

    /// Scrapes the server's metrics. A bare server has none.
    pub fn metrics(&self) -> Outcome<Metrics> {
        let text = self.request("GET /metrics HTTP/1.0\r\n\r\n")?;
        let series = text.lines().filter(|line| line.starts_with("ledger_")).filter_map(|line| line.rsplit_once(' '));
        Ok(Metrics(series.filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?))).collect()))
    }

    /// Opens a room through the admin API.
    pub fn open_room(&self, name: &str, secret: &str) -> Outcome<()> {
        let body = format!(r#"{{"name": "{name}"}}"#);
        let head = format!("Authorization: Bearer {secret}\r\nContent-Length: {}", body.len());
        let answer = self.request(&format!("POST /admin/rooms HTTP/1.0\r\n{head}\r\n\r\n{body}"))?;
        if answer.starts_with("HTTP/1.0 201") { Ok(()) } else { Err(format!("cannot open a room: {answer}").into()) }
    }

    fn request(&self, request: &str) -> Outcome<String> {
        let mut answer = String::new();
        if let Some(address) = self.address("http") {
            let mut stream = TcpStream::connect(address)?;
            stream.write_all(request.as_bytes())?;
            stream.read_to_string(&mut answer)?;
        }
        Ok(answer)
    }

    fn read(&self, file: &str) -> Outcome<String> {
        Ok(std::fs::read_to_string(format!("/proc/{}/{file}", self.child.id()))?)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[derive(Default)]
pub struct Metrics(std::collections::BTreeMap<String, f64>);

impl Metrics {
    pub fn add(&mut self, other: &Self, sign: f64) {
        other.0.iter().for_each(|(name, value)| *self.0.entry(name.clone()).or_default() += sign * value);
    }

    pub fn get(&self, name: &str) -> Outcome<f64> {
        Ok(*self.0.get(name).ok_or_else(|| format!("the server has no metric {name}"))?)
    }

    /// The upper bound of the bucket that holds a quantile.
    pub fn quantile(&self, histogram: &str, quantile: f64) -> Outcome<f64> {
        let (rank, prefix) =
            (quantile * self.get(&format!("{histogram}_count"))?, format!("{histogram}_bucket{{le=\""));
        let holding = self.0.iter().filter(|(_, count)| **count >= rank);
        let bounds = holding.filter_map(|(name, _)| name.strip_prefix(&prefix)?.strip_suffix("\"}")?.parse().ok());
        Ok(bounds.fold(f64::INFINITY, f64::min))
    }
}

#[test]
fn a_quantile_is_its_buckets_bound() {
    let buckets = [("0.001", 50.0), ("0.002", 99.0), ("+Inf", 100.0)];
    let buckets = buckets.map(|(bound, count)| (format!("late_bucket{{le=\"{bound}\"}}"), count));
    let metrics = Metrics(buckets.into_iter().chain([("late_count".into(), 100.0)]).collect());
    assert_eq!([0.5, 0.99, 0.999].map(|it| metrics.quantile("late", it).unwrap()), [0.001, 0.002, f64::INFINITY]);
}
