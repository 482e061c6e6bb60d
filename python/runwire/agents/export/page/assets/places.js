"use strict";
// Shows one part of the page at a time, and moves about in it. Without scripts, all parts are shown.
//
//   .view      the list of runs, or one run
//     .panel   one tab of a run. The list is its own panel
//       .item  what keys and the search go through: a step, a prompt, a file or a row of the list
//
// A transcript comes in groups of steps. On a long page a group is parsed only when it is needed,
// and has a guessed height while it is far from the screen. So before each jump the groups around
// the target are laid out for good, and nothing on the screen moves afterwards.
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const GROUPS_AROUND = 2;
let panel = null;
let current = null; // The item that the last jump or click was on.

function parse(within) {
  // It is the generator's markup, in which all text is escaped.
  for (const putOff of all("noscript", within)) putOff.outerHTML = putOff.textContent;
}

function itemsOf(within) {
  parse(within);
  return all(".item:not([hidden])", within);
}

// The browser's own search, and printing, need every step.
function parseInTurns(groups) {
  const until = performance.now() + 30;
  while (groups.length && performance.now() < until) parse(groups.shift());
  if (groups.length) setTimeout(parseInTurns, 10, groups);
}

const approaching = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && parse(entry.target)),
  { rootMargin: "1500px" },
);

function showPanelOf(target) {
  const view = target.closest(".view");
  const next = target.closest(".panel") ?? view.querySelector(".panel");
  if (next === panel) return;
  panel = next;
  current = null;
  for (const each of all(".shown")) each.classList.remove("shown");
  for (const each of [view, panel]) each.classList.add("shown");
  for (const tab of all(".tabs a", view)) tab.ariaCurrent = tab.hash === `#${panel.id || view.id}` ? "page" : null;
  document.title = view.dataset.title;
  const groups = all(".steps", panel);
  parse(groups[0] ?? panel);
  for (const group of groups) approaching.observe(group);
  setTimeout(parseInTurns, 300, groups);
  document.dispatchEvent(new Event("panelchange"));
}

function layOutAround(group) {
  if (!group) return;
  const groups = all(".steps", panel);
  const at = groups.indexOf(group);
  for (const near of groups.slice(Math.max(0, at - GROUPS_AROUND), at + GROUPS_AROUND + 1)) {
    parse(near);
    near.classList.add("laid-out");
  }
}

const screenTop = () => byId("tools").getBoundingClientRect().bottom;
const isOnScreen = (box) => box.bottom > screenTop() && box.top < innerHeight;
const isWhollyOnScreen = (box) => box.top >= screenTop() && box.bottom <= innerHeight;

function setCurrent(item) {
  current?.classList.remove("current");
  current = item;
  current?.classList.add("current");
}

// Its start comes to the top of the screen, unless all of it can be seen where it is.
function bringOnScreen(item) {
  layOutAround(item.closest(".steps"));
  if (!isWhollyOnScreen(item.getBoundingClientRect())) item.scrollIntoView();
  setCurrent(item);
}

function visit(item) {
  bringOnScreen(item);
  item.querySelector("a[href]")?.focus({ preventScroll: true });
}

function firstOnScreen(items) {
  const isReached = (element) => element.getBoundingClientRect().bottom > screenTop();
  const group = all(".steps", panel).find(isReached);
  return (group ? all(".item", group) : items).find(isReached);
}

// Goes on from the current item or, once that is scrolled away, from the top of the screen.
// It goes round at either end.
function move(direction, selector) {
  const items = itemsOf(panel);
  let index = items.indexOf(current);
  if (index < 0 || !isOnScreen(current.getBoundingClientRect())) {
    const first = items.indexOf(firstOnScreen(items));
    index = (first < 0 ? items.length : first) - (direction > 0 ? 1 : 0);
  }
  for (let left = items.length; left > 0; left--) {
    index = (index + direction + items.length) % items.length;
    if (items[index].matches(selector)) return visit(items[index]);
  }
}

function find(id) {
  if (!byId(id)) all("noscript").filter((putOff) => putOff.textContent.includes(` id="${id}"`)).forEach((putOff) => parse(putOff.parentElement));
  return byId(id);
}

function showTarget() {
  const linked = find(location.hash.slice(1));
  const target = linked?.closest(".view") ? linked : document.querySelector(".view");
  showPanelOf(target);
  setCurrent(null);
  if (target.matches(".view")) {
    target.scrollIntoView(); // Or Firefox goes back to where the last view was scrolled to.
    return scrollTo(0, 0);
  }
  layOutAround(target.closest(".steps") ?? target.querySelector(".steps"));
  target.querySelector(":scope.step > details")?.setAttribute("open", "");
  target.scrollIntoView();
  if (target.matches(".item")) visit(target);
}

// A place is an item with its distance from the top. It holds when heights above it have changed.
function placeOf(item) {
  return { index: all(".item", panel).indexOf(item), id: item.id, top: item.getBoundingClientRect().top };
}

function returnTo({ index, id, top }) {
  const item = id ? find(id) : all(".item", panel)[index];
  if (!item) return null;
  layOutAround(item.closest(".steps"));
  scrollBy(0, item.getBoundingClientRect().top - top);
  return item;
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => {
  showTarget();
  if (history.state) setCurrent(returnTo(history.state));
});
document.addEventListener("click", (event) => {
  const item = event.target.closest(".item");
  if (item) setCurrent(item);
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.getAttribute("href") !== location.hash) {
    return history.replaceState(item && placeOf(item), ""); // For the Back button.
  }
  event.preventDefault();
  if (link.matches(".link")) item.querySelector("details")?.toggleAttribute("open");
  else showTarget();
});
addEventListener("beforeprint", () => parse(panel));
