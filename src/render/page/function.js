// The selected function: its callers and callees, its source lines and its machine code.
const MOST_NEIGHBOURS = 50;

function titled(title, ...content) {
  return element("div", {}, element("h3", {}, title), ...content);
}

function listing(rows) {
  const table = element("table", { className: "listing" });
  for (const row of rows) table.append(row);
  return element("div", { className: "scroll tall" }, table);
}

function listingRow(count, most, ...cells) {
  const heat = element("td", { className: "share" }, count ? grouped(count) : "");
  heat.style.setProperty("--share", `${(100 * count) / most}%`);
  const others = cells.map(([className, text]) => element("td", { className }, text));
  return element("tr", { className: count ? "" : "unrun" }, heat, ...others);
}

function greatest(items, index) {
  return items.reduce((most, item) => Math.max(most, item[index]), 1);
}

// `pairs` are [row, calls].
function neighbours(title, pairs) {
  const most = greatest(pairs, 1);
  const rows = pairs.sort((a, b) => b[1] - a[1]).slice(0, MOST_NEIGHBOURS).map(([row, calls]) => {
    const onclick = () => announce("select", { row });
    const link = element("button", { className: "link", onclick }, functionCell(row, "function"));
    return listingRow(calls, most, ["wide", link]);
  });
  const rest = pairs.length > rows.length ? ` (${rows.length} of ${grouped(pairs.length)})` : "";
  const list = rows.length ? listing(rows) : element("p", { className: "note" }, "None known.");
  list.classList.add("short");
  return titled(title + rest, list);
}

function scrollToRow(row) {
  const box = row?.closest(".scroll");
  if (box) box.scrollTop = row.offsetTop - box.clientHeight / 3;
}

// Selecting a line or an instruction marks all that belongs to that line, on both sides.
function codeListings({ files, lines, instructions }) {
  const place = ([file, line]) => `${files[file].split("/").pop()}:${line}`;
  const [mostInLine, mostRun] = [greatest(lines, 2), greatest(instructions, 1)];
  const lineRows = lines.map((line) => {
    const row = listingRow(line[2], mostInLine, ["faint", place(line)], ["wide", line[3] ?? ""]);
    return Object.assign(row, { title: files[line[0]] });
  });
  const codeRows = instructions.map(([address, count, text, , event, times]) =>
    listingRow(count, mostRun, ["faint", address.toString(16)], ["", text],
      ["faint wide", event ? `${event} ${grouped(times)}` : ""]));

  function mark(line) {
    lineRows.forEach((row, i) => row.classList.toggle("selected", i === line));
    codeRows.forEach((row, i) => row.classList.toggle("selected", line >= 0 && instructions[i][3] === line));
    return { source: lineRows[line], code: codeRows[instructions.findIndex((i) => i[3] === line)] };
  }

  lineRows.forEach((row, line) => (row.onclick = () => scrollToRow(mark(line).code)));
  codeRows.forEach((row, i) => (row.onclick = () => scrollToRow(mark(instructions[i][3]).source)));
  const source = lines.length ? listing(lineRows)
    : element("p", { className: "note" }, "No source lines are known; build with -g to get them.");
  return {
    parts: [titled("Instructions by source line", source), titled("Machine code", listing(codeRows))],
    hottest: [lineRows[lines.findIndex((line) => line[2] === mostInLine)],
      codeRows[instructions.findIndex((instruction) => instruction[1] === mostRun)]],
  };
}

views.function = ({ calls, code }, panel) => {
  const heading = panel.querySelector("h2");
  const summary = element("p", { className: "note" });
  const grid = element("div", { className: "halves" });

  function show({ row, reveal }) {
    const name = functionCell(row, "function");
    heading.textContent = name;
    summary.textContent = ["instructions", "inclusive", "calls"]
      .filter((column) => typeof functionCell(row, column) === "number")
      .map((column) => `${column}: ${grouped(functionCell(row, column))}`)
      .concat(functionCell(row, "module")).join(" \u00b7 ");
    const annotation = code.find((entry) => entry.row === row);
    const { parts, hottest } = annotation ? codeListings(annotation) : {
      parts: [element("p", { className: "note" }, "The page holds only the costliest functions' code. ",
        "For this one, run: ", element("code", {}, `tare report --annotate '${name.replaceAll("'", "'\\''")}'`))],
      hottest: [],
    };
    grid.replaceChildren(
      neighbours("Calls from", calls.filter((c) => c[1] === row).map((c) => [c[0], c[2]])),
      neighbours("Calls to", calls.filter((c) => c[0] === row).map((c) => [c[1], c[2]])),
      ...parts);
    hottest.forEach(scrollToRow);
    if (reveal) panel.scrollIntoView({ block: "nearest" });
  }

  panel.append(summary, grid);
  listen("select", show);
  show({ row: 0 });
};
