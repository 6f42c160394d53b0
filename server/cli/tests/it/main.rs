mod bots;
mod designer_tools;
mod serving;
