// A table that sorts and searches. It draws only the first rows, so any number is quick.
const FIRST_ROWS = 25;

const numberFormats = {
  count: grouped,
  ratio: (value) => (value < 100 ? value.toFixed(1) : grouped(Math.round(value))),
  share: percentage,
  change: (value) => (value > 0 ? "+" : "") + grouped(value),
};

function tableCell(type, value) {
  const cell = element("td", { className: type });
  if (value === null) cell.append("-");
  else if (type in numberFormats) cell.append(numberFormats[type](value));
  else cell.append(element("span", { title: type === "prose" ? "" : value }, value));
  if (type === "share") cell.style.setProperty("--share", `${100 * value}%`);
  if (type === "change" && value) cell.classList.add(value > 0 ? "worse" : "better");
  return cell;
}

function compareCells(a, b) {
  if (a === b) return 0;
  return a === null || (b !== null && a < b) ? -1 : 1;
}

views.table = ({ columns, rows }, panel) => {
  const selectable = panel.id === "functions";
  const order = rows.map((_, index) => index);
  const texts = rows.map((row) =>
    row.filter((cell) => typeof cell === "string").join("\n").toLowerCase());
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const status = element("span", { className: "note" });
  const more = element("button", {}, "Show more");
  const body = element("tbody");
  let shown = FIRST_ROWS;
  let selected = 0;

  function drawRow(index) {
    const row = element("tr", {}, ...columns.map(({ type }, i) => tableCell(type, rows[index][i])));
    if (selectable) {
      row.tabIndex = 0;
      row.className = index === selected ? "selected" : "";
      row.onclick = () => announce("select", { row: index, reveal: true });
      row.onkeydown = (event) => event.key === "Enter" && row.click();
    }
    return row;
  }

  function draw() {
    const wanted = search.value.toLowerCase();
    const found = order.filter((index) => texts[index].includes(wanted));
    body.replaceChildren(...found.slice(0, shown).map(drawRow));
    status.textContent = `${grouped(body.children.length)} of ${grouped(found.length)}`;
    more.hidden = found.length <= shown;
  }

  function sortBy(column) {
    const first = columns[column].type in numberFormats ? "descending" : "ascending";
    const was = headings[column].ariaSort;
    const direction = was ? (was === "ascending" ? "descending" : "ascending") : first;
    const sign = direction === "ascending" ? 1 : -1;
    headings.forEach((heading, i) => (heading.ariaSort = i === column ? direction : null));
    order.sort((a, b) => sign * compareCells(rows[a][column], rows[b][column]) || a - b);
    draw();
  }

  const headings = columns.map(({ heading, type }, column) =>
    element("th", { className: type, onclick: () => sortBy(column) }, element("button", {}, heading)));
  search.oninput = () => {
    shown = FIRST_ROWS;
    draw();
    announce("search", search.value.toLowerCase());
  };
  more.onclick = () => {
    shown *= 4;
    draw();
  };
  listen("select", ({ row }) => {
    selected = row;
    draw();
  });
  const head = element("thead", {}, element("tr", {}, ...headings));
  panel.append(search, element("div", { className: "scroll" }, element("table", {}, head, body)),
    element("p", { className: "more" }, status, more));
  draw();
};
