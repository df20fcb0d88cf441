const { LanguageClient } = require("vscode-languageclient/node");

const server = { command: "radc", args: ["lsp"] };
const client = new LanguageClient("radc", server, { documentSelector: [{ scheme: "file", language: "rad" }] });

exports.activate = () => client.start();
exports.deactivate = () => client.stop();
