// Starts `gpufix-rewrite lsp` for .pat files, and again when its settings change.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function start() {
  const settings = workspace.getConfiguration("gpufix");
  const includes = settings.get("includes").flatMap((folder) => ["-I", folder]);
  const server = { command: settings.get("command"), args: ["lsp", ...includes] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "pat" }));
  client = new LanguageClient("gpufix", "gpufix-rewrite", server, { documentSelector });
  // The client itself tells the user why it could not start.
  return client.start().catch(() => {});
}

async function stop() {
  if (client?.isRunning()) {
    await client.stop();
  }
}

exports.activate = (context) => {
  let started = start();
  const restart = (change) => {
    if (change.affectsConfiguration("gpufix")) {
      started = started.then(stop).then(start, start);
    }
  };
  context.subscriptions.push(workspace.onDidChangeConfiguration(restart));
  return started;
};

exports.deactivate = stop;
