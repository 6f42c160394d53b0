mod bots;
mod designer_tools;
mod minds;
mod replaying;
mod serving;
mod signals;
mod simulating;
mod tokens;
