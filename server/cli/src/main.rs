//! The `ledger` command: flags and wiring, with one file for each subcommand.

mod check;
mod console;
mod fmt;
mod health;
mod new;
mod pipeline;
mod play;
mod replay;
mod serve;
mod sim;
mod token;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// An authoritative combat server, and the tools to write its rules.
#[derive(Parser)]
#[command(name = "ledger", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a small game to start from
    New(new::Args),
    /// Report the errors and warnings in catalogs and play files
    Check(check::Args),
    /// Lay out catalogs and play files in the standard way
    Fmt(fmt::Args),
    /// Be a language server for an editor, on standard input and output
    Lsp,
    /// Run plays, the tests of a catalog
    Play(play::Args),
    /// List the rules that a change to a pool meets, in running order
    Pipeline(pipeline::Args),
    /// Play an encounter many times with a brain in every seat, and report on its balance
    Sim(Box<sim::Args>),
    /// Serve rooms to players over QUIC
    Serve(Box<serve::Args>),
    /// Ask a running server whether it is well, for a container's health check
    Health(health::Args),
    /// Show a finished fight, or run it again to verify it
    Replay(replay::Args),
    /// Make keys, and mint the tokens that let players in
    #[command(subcommand)]
    Token(token::Command),
}

/// The compiler's limits assume Linux's stack, and the first thread on Windows has only 1 MiB.
const STACK_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    let thread = cfg!(windows).then(|| std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).ok()).flatten();
    thread.map_or_else(run, |thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

fn run() -> ExitCode {
    console::exit(match Cli::parse().command {
        Command::Check(args) => check::run(args),
        Command::New(args) => new::run(args),
        Command::Fmt(args) => fmt::run(args),
        Command::Lsp => ledger_lsp::serve_stdio().map(|()| ExitCode::SUCCESS).map_err(|error| error.to_string()),
        Command::Play(args) => play::run(args),
        Command::Pipeline(args) => pipeline::run(args),
        Command::Sim(args) => sim::run(*args),
        Command::Replay(args) => replay::run(args),
        Command::Serve(args) => serve::run(*args),
        Command::Health(args) => health::run(args),
        Command::Token(command) => token::run(command),
    })
}
