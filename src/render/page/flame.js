// The flame graph. Its data is a tree in depth-first order: [depth, row, instructions, calls],
// and then the name if the table lacks that row.
const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 0.0015; // of the graph's width

function frameTree({ total, frames }) {
  const path = [{ name: "all", instructions: total, children: [] }];
  for (const [depth, row, instructions, calls, unlisted] of frames) {
    const name = unlisted ?? functionCell(row, "function");
    const parent = path[depth];
    path[depth + 1] = { name, row, instructions, calls, parent, children: [] };
    parent.children.push(path[depth + 1]);
  }
  return path[0];
}

function warmHue(name) {
  let hash = 0;
  for (const character of name) hash = (31 * hash + character.codePointAt(0)) % 9973;
  return 8 + (hash % 42);
}

views.flame = (data, panel) => {
  const root = frameTree(data);
  const graph = element("div", { className: "flame" });
  const status = element("p", { className: "status" });
  let focus = root;
  let wanted = "";

  function describe({ name, instructions, calls }) {
    const called = calls ? ` in ${grouped(calls)} call${calls === 1 ? "" : "s"}` : "";
    const share = percentage(instructions / root.instructions);
    return `${grouped(instructions)} instructions (${share})${called}: ${name}`;
  }

  function drawFrame(frame, depth, left, width) {
    const box = element("div", { title: describe(frame) }, width > 0.02 ? frame.name : "");
    box.style.cssText = `top: ${depth * FRAME_HEIGHT}px; left: ${100 * left}%;
      width: ${100 * width}%; --hue: ${warmHue(frame.name)}`;
    box.classList.toggle("match", wanted !== "" && frame.name.toLowerCase().includes(wanted));
    box.onmouseenter = () => (status.textContent = box.title);
    box.onclick = () => {
      focus = frame;
      draw();
      if (functionCell(frame.row, "function") !== undefined) announce("select", { row: frame.row });
    };
    graph.append(box);
    return box;
  }

  // Returns the depth below the deepest frame drawn.
  function drawTree(frame, depth, left) {
    const width = frame.instructions / focus.instructions;
    if (width < NARROWEST_FRAME) return depth;
    drawFrame(frame, depth, left, width);
    let deepest = depth + 1;
    for (const child of frame.children.sort((a, b) => b.instructions - a.instructions)) {
      deepest = Math.max(deepest, drawTree(child, depth + 1, left));
      left += child.instructions / focus.instructions;
    }
    return deepest;
  }

  function draw() {
    const callers = [];
    for (let frame = focus.parent; frame; frame = frame.parent) callers.unshift(frame);
    graph.replaceChildren();
    callers.forEach((frame, depth) => drawFrame(frame, depth, 0, 1).classList.add("caller"));
    graph.style.height = `${drawTree(focus, callers.length, 0) * FRAME_HEIGHT}px`;
    status.textContent = describe(focus);
  }

  listen("search", (text) => {
    wanted = text;
    draw();
  });
  panel.append(element("div", { className: "scroll tall" }, graph), status);
  draw();
};
