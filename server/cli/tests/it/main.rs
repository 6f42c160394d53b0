mod designer_tools;
