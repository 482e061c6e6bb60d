"use strict";
// From a transcript, the copy button takes the commands alone.
for (const block of document.querySelectorAll(".language-console")) {
  const commands = block.querySelector("code").textContent.match(/^\$ (?:.*\\\n)*.*/gm);
  if (commands) block.dataset.copy = commands.map((command) => command.slice(2)).join("\n");
}
