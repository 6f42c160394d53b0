mod bots;
mod designer_tools;
mod minds;
mod serving;
mod simulating;
