// Searches the panel that is shown. Typing counts and marks the hits, and moves nothing.
// Going to a hit opens what hides it, and leaving the hit closes that again.
const search = byId("search");
const UNSEARCHED = ".link, .more, .unsearched";
const texts = new WeakMap();
let hits = []; // Each is { item, start, end }, with offsets in the item's text.
let hitsByItem = new Map();
let hitIndex = -1;
let opened = [];
let origin = null; // Where the reader was before the first hit.
let scrolledTo = null; // Where the last hit left the page.

function textNodesOf(item) {
  const walker = document.createTreeWalker(item, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, (node) => {
    if (node.nodeType === Node.TEXT_NODE) return NodeFilter.FILTER_ACCEPT;
    return node.matches(UNSEARCHED) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_SKIP;
  });
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

function textOf(item) {
  if (!texts.has(item)) texts.set(item, textNodesOf(item).map((node) => node.data).join(""));
  return texts.get(item);
}

const wordsOf = (query) => query.split(/\s+/).filter(Boolean).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
const patternOf = (words) => new RegExp(words.join("\\s+"), "giu");

function hitsIn(item, pattern) {
  return Array.from(textOf(item).matchAll(pattern), (found) => ({ item, start: found.index, end: found.index + found[0].length }));
}

// The hits are of one item, and in order. One can reach over several nodes, as in `**a** b`.
function rangesOf(own) {
  const nodes = textNodesOf(own[0].item);
  let index = 0;
  let passed = 0;
  const point = (offset, isEnd) => {
    while (offset + (isEnd ? 0 : 1) > passed + nodes[index].length) passed += nodes[index++].length;
    return [nodes[index], offset - passed];
  };
  return own.map(({ start, end }) => {
    const range = new Range();
    range.setStart(...point(start, false));
    range.setEnd(...point(end, true));
    return range;
  });
}

// Marks cost the browser time at each paint, so only those near the screen exist.
function markHits() {
  const marks = new Highlight();
  const boxes = new Map();
  for (const [item, own] of hitsByItem) {
    const block = item.closest(".steps") ?? item;
    if (!boxes.has(block)) boxes.set(block, block.getBoundingClientRect());
    const { top, bottom } = boxes.get(block);
    if (own.length && bottom > -innerHeight && top < 2 * innerHeight) rangesOf(own).forEach((range) => marks.add(range));
  }
  CSS.highlights.set("found", marks);
}

function leaveHit() {
  for (const details of opened) details.open = false;
  opened = [];
  CSS.highlights.delete("hit");
}

function reveal(range, item) {
  for (let up = range.endContainer.parentElement; up !== item; up = up.parentElement) {
    const fold = up.matches(".tall") ? up.nextElementSibling : up.closest("details");
    if (fold && !fold.open) opened.push(Object.assign(fold, { open: true }));
  }
}

function scrollToHit(range, item) {
  bringOnScreen(item);
  const wide = range.startContainer.parentElement.closest(".markdown pre, .markdown table");
  if (wide) {
    const [box, frame] = [range.getBoundingClientRect(), wide.getBoundingClientRect()];
    if (box.left < frame.left || box.right > frame.right) wide.scrollLeft += box.left - frame.left - frame.width / 4;
  }
  const box = range.getBoundingClientRect();
  if (!isWhollyOnScreen(box)) scrollBy(0, box.top - innerHeight / 2);
}

function toHit(direction) {
  if (!hits.length) return;
  if (scrollY !== scrolledTo) {
    const first = firstOnScreen(itemsOf(panel));
    origin = first && placeOf(first);
  }
  hitIndex = hitIndex < 0 && direction < 0 ? hits.length - 1 : (hitIndex + direction + hits.length) % hits.length;
  leaveHit();
  const hit = hits[hitIndex];
  if (hit.end) {
    const [range] = rangesOf([hit]);
    reveal(range, hit.item);
    CSS.highlights.set("hit", Object.assign(new Highlight(range), { priority: 1 }));
    scrollToHit(range, hit.item);
  } else {
    bringOnScreen(hit.item);
  }
  scrolledTo = scrollY;
  markHits();
  showCount();
}

function showCount() {
  const isSearching = search.value.trim() !== "";
  const noun = panel.id === "index" ? "run" : "hit";
  const count = hitIndex < 0 ? counted(hits.length, noun) : `${grouped(hitIndex + 1)} of ${grouped(hits.length)}`;
  byId("count").value = isSearching ? count : "";
  for (const button of [byId("previous-hit"), byId("next-hit")]) {
    button.hidden = !isSearching;
    button.disabled = !hits.length;
  }
}

function runSearch() {
  const isWhereItWasLeft = scrollY === scrolledTo;
  leaveHit();
  for (const item of hitsByItem.keys()) item.classList.remove("found");
  const words = wordsOf(search.value);
  if (panel.id === "index") {
    hitsByItem = filterList(words);
    hits = Array.from(hitsByItem.keys(), (item) => ({ item })); // Here a hit is a whole row.
  } else {
    const pattern = patternOf(words);
    const found = words.length ? itemsOf(panel).map((item) => [item, hitsIn(item, pattern)]) : [];
    hitsByItem = new Map(found.filter(([, own]) => own.length));
    hits = [...hitsByItem.values()].flat();
    for (const item of hitsByItem.keys()) item.classList.add("found");
  }
  hitIndex = -1;
  if (isWhereItWasLeft && origin) {
    returnTo(origin);
    setCurrent(null);
  }
  scrolledTo = null;
  markHits();
  showCount();
}

// A reader who acts on a hit has found the place: it stays open, and on the screen.
function keepHit() {
  opened = [];
  scrolledTo = null;
}

search.addEventListener("input", runSearch);
addEventListener("scroll", () => hitsByItem.size && markHits(), { passive: true });
document.addEventListener("click", (event) => event.target.closest(".item") && keepHit());
addEventListener("hashchange", keepHit);
document.addEventListener("panelchange", () => {
  scrolledTo = null;
  runSearch();
});
