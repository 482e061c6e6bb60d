// Filters and sorts the list of runs.
const collator = new Intl.Collator("en", { numeric: true });

// A run is listed if its row has every word, or one of its steps has them as a phrase.
// Returns each listed row with the hits in it, or nothing without a search.
function filterList(words) {
  const choices = all("#filters select").filter((select) => select.value);
  const [phrase, anyWord] = [patternOf(words), new RegExp(words.join("|"), "giu")];
  const eachWord = words.map((word) => patternOf([word]));
  const has = (item, pattern) => textOf(item).search(pattern) >= 0;
  const rows = all("#index .item");
  for (const row of rows) {
    const isChosen = choices.every((select) => row.dataset[select.name] === select.value);
    const isInRow = isChosen && eachWord.every((word) => has(row, word));
    const isInSteps = isChosen && !isInRow && itemsOf(byId(row.dataset.run).querySelector(".panel")).some((step) => has(step, phrase));
    row.hidden = !(isInRow || isInSteps);
    row.classList.toggle("in-steps", isInSteps);
  }
  const listed = rows.filter((row) => !row.hidden);
  byId("listed").value = listed.length < rows.length ? `${grouped(listed.length)} of ${counted(rows.length, "run")}` : "";
  return new Map(words.length ? listed.map((row) => [row, hitsIn(row, anyWord)]) : []);
}

// Time and cost begin with the largest. What is not known comes last either way.
function sortList(header) {
  const isDescending = header.ariaSort ? header.ariaSort === "ascending" : header.matches(".number");
  for (const each of all("#index th")) each.ariaSort = null;
  header.ariaSort = isDescending ? "descending" : "ascending";
  const keyed = all("#index .item").map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: cell.dataset.number ?? cell.textContent.replace(/^[✓✕■…]/, ""), isNumber: "number" in cell.dataset };
  });
  const compare = (a, b) => (a.isNumber ? a.key - b.key : collator.compare(a.key, b.key));
  keyed.sort((a, b) => !a.key - !b.key || compare(a, b) * (isDescending ? -1 : 1));
  for (const { row } of keyed) row.parentElement.append(row);
  runSearch();
}

byId("filters")?.addEventListener("change", runSearch);
for (const button of all("#index th button")) button.addEventListener("click", () => sortList(button.parentElement));
