"use strict";
// From a transcript, the copy button takes the commands alone.
for (const block of document.querySelectorAll(".language-console")) {
  const commands = block.querySelector("code").textContent.match(/^\$ (?:.*\\\n)*.*/gm);
  if (commands) block.dataset.copy = commands.map((command) => command.slice(2)).join("\n");
}

// From disk a browser ignores `download` and allows no `fetch`, but it runs the script that stands
// beside each schema.
function saveFile(name, text) {
  const address = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
}

if (location.protocol === "file:") {
  document.querySelector("a.schema")?.addEventListener("click", (event) => {
    event.preventDefault();
    document.head.append(Object.assign(document.createElement("script"), { src: `${event.currentTarget.href}.js` }));
  });
}
