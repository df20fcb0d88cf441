// Starts `radc lsp` for the .rad files of a window.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const settings = workspace.getConfiguration("radc");
  const server = { command: settings.get("path"), args: ["lsp"] };
  client = new LanguageClient("radc", server, {
    documentSelector: [{ scheme: "file", language: "rad" }],
    initializationOptions: { packages: settings.get("packages") },
    synchronize: { fileEvents: workspace.createFileSystemWatcher("**/*.rad") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
