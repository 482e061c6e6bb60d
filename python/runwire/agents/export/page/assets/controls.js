// The toolbar and the keys. This is the last script, and starts the page.
const grouped = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const mainPanel = () => panel.closest(".view").querySelector(".panel") ?? panel;

function showFailures() {
  const failures = all(".item.failure:not([hidden])", mainPanel());
  const count = Number(mainPanel().dataset.failures ?? failures.length);
  const index = failures.indexOf(current);
  const words = panel.id === "index" ? `${grouped(count)} unsuccessful` : counted(count, "failure");
  byId("failure-count").value = index < 0 ? words : `Failure ${grouped(index + 1)} of ${grouped(count)}`;
  for (const button of all("#failures button")) button.disabled = count === 0;
}

function toFailure(direction) {
  if (byId("next-failure").disabled) return;
  if (panel !== mainPanel()) {
    history.pushState(null, "", `#${panel.closest(".view").id}`);
    showTarget();
  }
  move(direction, ".failure");
  showFailures();
}

function showExpanded() {
  byId("expand").textContent = panel.classList.contains("all-open") ? "Close all" : "Open all";
}

function toggleAll() {
  const first = firstOnScreen(itemsOf(panel));
  const isInItems = first && first.getBoundingClientRect().top < screenTop() + 1;
  const isOpen = panel.classList.toggle("all-open");
  keepHit();
  for (const details of all("details", panel)) details.open = isOpen;
  if (isInItems) returnTo({ ...placeOf(first), top: screenTop() });
  showExpanded();
}

function clearSearch() {
  search.value = "";
  search.blur();
  runSearch();
  showFailures();
}

const keys = {
  "/": () => search.select(),
  j: () => move(1, ".item"),
  k: () => move(-1, ".item"),
  n: () => toFailure(1),
  p: () => toFailure(-1),
  e: toggleAll,
};
const buttons = {
  "next-hit": () => toHit(1),
  "previous-hit": () => toHit(-1),
  "next-failure": keys.n,
  "previous-failure": keys.p,
  expand: toggleAll,
  theme: switchTheme,
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.target.matches("select")) return;
  if (event.target === search && event.key === "Enter") toHit(event.shiftKey ? -1 : 1);
  else if (event.key === "Escape") clearSearch();
  else if (event.target !== search && Object.hasOwn(keys, event.key)) keys[event.key]();
  else return;
  event.preventDefault();
});
for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
document.addEventListener("input", showFailures);
document.addEventListener("change", showFailures);
// Folding a text again must not leave the reader far below it.
document.addEventListener("click", (event) => {
  const more = event.target.closest(".more");
  if (!more?.open) return;
  event.preventDefault();
  more.open = false;
  more.scrollIntoView({ block: "nearest" });
});
document.addEventListener("panelchange", () => {
  const view = panel.closest(".view");
  Object.assign(byId("top"), { href: `#${view.id}`, textContent: view.dataset.name ?? "", hidden: view === panel });
  byId("expand").hidden = view === panel;
  showExpanded();
  showFailures();
});
showTarget();
