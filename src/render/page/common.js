// What the page's views share. Text only ever enters the page through text nodes.
"use strict";

// From a view's name to the function that draws it from its data, inside its panel.
const views = {};
const integers = new Intl.NumberFormat("en-US");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function grouped(count) {
  return integers.format(count);
}

function percentage(fraction) {
  return fraction > 0 && fraction < 0.0005 ? "<0.1%" : `${(100 * fraction).toFixed(1)}%`;
}

// Views talk through events: "search" carries a text, and "select" a function's row.
function announce(name, detail) {
  document.dispatchEvent(new CustomEvent(`tare-${name}`, { detail }));
}

function listen(name, react) {
  document.addEventListener(`tare-${name}`, (event) => react(event.detail));
}

const parsed = new Map();

function dataOf(script) {
  if (!parsed.has(script)) parsed.set(script, JSON.parse(script.textContent));
  return parsed.get(script);
}

// A cell of the table of functions, or undefined if it has no such column.
function functionCell(row, heading) {
  const { columns, rows } = dataOf(document.querySelector("#functions script"));
  return rows[row]?.[columns.findIndex((column) => column.heading === heading)];
}

document.addEventListener("DOMContentLoaded", () => {
  for (const script of document.querySelectorAll("script[data-view]"))
    views[script.dataset.view](dataOf(script), script.parentElement);
});
