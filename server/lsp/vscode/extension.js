// Starts `ledger lsp`, which does all the work.

import { workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node.js";

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
export function activate() {
  const server = { command: workspace.getConfiguration("ledger").get("path", "ledger"), args: ["lsp"] };
  client = new LanguageClient("ledger", "Ledger", server, { documentSelector: [{ language: "ledger" }] });
  return client.start();
}

/** @returns {Promise<void> | undefined} */
export function deactivate() {
  return client?.stop();
}
