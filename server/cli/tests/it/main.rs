mod designer_tools;
mod serving;
