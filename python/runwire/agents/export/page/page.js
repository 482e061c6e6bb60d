"use strict";
// The page is whole without this: it only adds search, keys and the choice of theme.
const byId = (id) => document.getElementById(id);
const groups = [...document.querySelectorAll(".steps")];
const search = byId("search");
const OPENED_MATCHES = 100;
let steps;
let texts;
let current = null; // A step, or the part of the page that a link has led to.
let query = "";

function parse(group) {
  const putOff = group.querySelector(":scope > noscript");
  if (putOff) group.innerHTML = putOff.textContent; // The generator's markup, with all text escaped.
}

function parseInTurns(index) {
  const until = performance.now() + 30;
  while (index < groups.length && performance.now() < until) parse(groups[index++]);
  if (index < groups.length) setTimeout(parseInTurns, 10, index);
}

function allSteps() {
  if (!steps) groups.forEach(parse);
  return (steps ??= [...document.querySelectorAll(".step")]);
}

function visit(step) {
  if (!step) return;
  current = step;
  step.scrollIntoView({ block: "center" });
  step.firstElementChild.focus({ preventScroll: true });
}

// Goes round at either end.
function move(direction, isWanted) {
  allSteps();
  const isAhead = (step) => !current || current.compareDocumentPosition(step) & Node.DOCUMENT_POSITION_FOLLOWING;
  let index = steps.indexOf(current);
  if (index < 0) index = Math.max(0, steps.findIndex(isAhead)) - (direction > 0);
  for (let left = steps.length; left > 0; left--) {
    index = (index + direction + steps.length) % steps.length;
    if (!steps[index].hidden && isWanted(steps[index])) return visit(steps[index]);
  }
}

function toFailure(direction) {
  if (search.value) clearSearch();
  move(direction, (step) => step.classList.contains("failure"));
}

function reveal(step, ranges) {
  const walker = document.createTreeWalker(step.lastElementChild, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const at = node.data.toLowerCase().indexOf(query);
    if (at < 0) continue;
    for (let up = node.parentElement; up !== step; up = up.parentElement) {
      if (up.tagName === "SUMMARY") up = up.parentElement;
      else if (up.tagName === "DETAILS") up.open = true;
    }
    const range = new Range();
    range.setStart(node, Math.min(at, node.length));
    range.setEnd(node, Math.min(at + query.length, node.length));
    ranges.add(range);
  }
}

function filter() {
  query = search.value.toLowerCase();
  texts ??= allSteps().map((step) => step.lastElementChild.textContent.toLowerCase());
  const found = steps.filter((step, index) => !(step.hidden = !texts[index].includes(query)));
  const shown = new Set(found.map((step) => step.parentElement));
  for (const group of groups) group.hidden = !shown.has(group);
  for (const run of document.querySelectorAll(".run")) {
    run.hidden = query && !run.querySelector(".steps:not([hidden])") && found.length > 0;
  }
  const ranges = new Set();
  if (query) found.slice(0, OPENED_MATCHES).forEach((step) => reveal(step, ranges));
  CSS.highlights?.set("found", new Highlight(...ranges));
  byId("count").value = query && `${found.length.toLocaleString("en")} found`;
  return found;
}

function clearSearch() {
  search.value = "";
  filter();
}

function leaveSearch() {
  search.blur();
  if (search.value) clearSearch();
  if (current?.classList.contains("step")) visit(current);
}

function toggleAll() {
  const isOpen = byId("expand").ariaPressed !== "true";
  byId("expand").ariaPressed = String(isOpen);
  byId("expand").textContent = isOpen ? "Close all" : "Open all";
  allSteps();
  for (const details of document.querySelectorAll("details")) details.open = isOpen;
}

function showTarget() {
  const id = location.hash.slice(1);
  if (id && !byId(id)) groups.filter((group) => group.textContent.includes(`"${id}"`)).forEach(parse);
  const target = byId(id);
  if (!target) return;
  if (search.value) clearSearch();
  current = target;
  if (!target.classList.contains("step")) return target.scrollIntoView();
  target.querySelector("details")?.setAttribute("open", "");
  visit(target);
}

const keys = {
  "/": () => search.select(),
  j: () => move(1, () => true),
  k: () => move(-1, () => true),
  n: () => toFailure(1),
  p: () => toFailure(-1),
  e: toggleAll,
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === search && event.key === "Enter") move(1, () => true);
  else if (event.key === "Escape") leaveSearch();
  else if (event.target !== search && Object.hasOwn(keys, event.key)) keys[event.key]();
  else return;
  event.preventDefault();
});
document.addEventListener("click", (event) => {
  if (!event.target.matches(".link") || event.target.hash !== location.hash) return;
  event.preventDefault();
  event.target.parentElement.querySelector("details")?.toggleAttribute("open");
});
document.addEventListener("focusin", (event) => {
  current = event.target.closest(".step") ?? current;
});
search.addEventListener("input", () => {
  current = null;
  const [first] = filter();
  if (query) first?.scrollIntoView({ block: "center" });
});
byId("next").addEventListener("click", () => toFailure(1));
byId("next").disabled = byId("tools").dataset.failures === "0";
byId("expand").addEventListener("click", toggleAll);
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
});
addEventListener("hashchange", showTarget);
showTarget();
const approaching = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && parse(entry.target)),
  { rootMargin: "2000px" },
);
groups.forEach((group) => approaching.observe(group));
addEventListener("load", () => setTimeout(parseInTurns, 200, 0));
