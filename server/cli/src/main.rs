//! The `ledger` command: flags and wiring, with one file for each subcommand.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// An authoritative combat server, and the tools to write its rules.
#[derive(Parser)]
#[command(name = "ledger", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {}

fn main() -> ExitCode {
    match Cli::parse().command {
        None => ExitCode::SUCCESS,
    }
}
