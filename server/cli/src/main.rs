//! The `ledger` command: flags and wiring, with one file for each subcommand.

mod check;
mod console;
mod health;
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
    /// Report the errors and warnings in catalogs and play files
    Check(check::Args),
    /// Run plays, the tests of a catalog
    Play(play::Args),
    /// List the rules that a change to a pool meets, in running order
    Pipeline(pipeline::Args),
    /// Play an encounter many times with a brain in every seat, and report on its balance
    Sim(sim::Args),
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

fn main() -> ExitCode {
    console::exit(match Cli::parse().command {
        Command::Check(args) => check::run(args),
        Command::Play(args) => play::run(args),
        Command::Pipeline(args) => pipeline::run(args),
        Command::Sim(args) => sim::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Serve(args) => serve::run(*args),
        Command::Health(args) => health::run(args),
        Command::Token(command) => token::run(command),
    })
}
