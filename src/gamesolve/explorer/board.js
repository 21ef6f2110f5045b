// Draws the text that a game's `show` gives: as a board where it holds a grid, and otherwise as it is.

const WORD = /\p{L}\p{Ll}{2}|[,:()[\]{}]/u; // Prose, or a printed tuple, is no row of a board.
const RULE = /^[\s|]*[-=+]{3}[\s|=+-]*$/; // ---+---+---
const PACKED = /^[^\s|+/\\,:()[\]{}]{2,}$/; // XO.X
const NAME = /\p{Lu}\p{Ll}{3}/u;
const LOOKS = [
  [/^[._·-]?$/, "tile vacant"],
  [/^[XxB#]$/, "tile dark"],
  [/^[OoW]$/, "tile light"],
  [/^([|+/\\]|--+)$/, "joint"],
];
const LONGEST_CELL = 3;
const LONGEST_ROW = 200;

/** Make an element. Strings among the children become text, and never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * Read a line as a row of cells, or give null. Cells are single characters, or lie between bars or spaces.
 * Each has the column where it ends. A remark may follow them, after two spaces.
 */
function rowIn(line, hasBars) {
  if (line.length > LONGEST_ROW) return null;
  const whole = line.trim();
  const counted = (texts) => ({ cells: texts.map((text, end) => ({ text, end })), indent: 0, aside: "" });
  const isCell = (text) => text.length <= LONGEST_CELL && !WORD.test(text);
  if (PACKED.test(whole) && !NAME.test(whole)) return { ...counted([...whole]), form: "packed" };
  const barred = line.replace(/^\||\|$/g, "").split("|").map((text) => text.trim());
  if (hasBars && barred.length > 1 && barred.every(isCell)) return { ...counted(barred), form: "barred" };
  const remark = line.search(/(?<=\S) {2,}(?=\S+(?: \S+)*$)/);
  const cut = remark >= 0 && WORD.test(line.slice(remark)) ? remark : line.length;
  const found = [...line.slice(0, cut).matchAll(/\S+/g)];
  const cells = found.map(({ 0: text, index }) => ({ text, end: index + text.length }));
  if (cells.length === 0 || !cells.every(({ text }) => isCell(text))) return null;
  return { cells, indent: line.search(/\S/), aside: line.slice(cut).trim(), form: "spaced" };
}

/** The longest run of rows of one form, with the numbers of its first line and of the line after it. */
function longestRun(lines) {
  const unruled = lines.filter((line) => !RULE.test(line));
  const barred = unruled.filter((line) => line.includes("|"));
  // Bars with nothing between them are matchsticks, unless they are the walls of an empty board.
  const areWalls = new Set(barred).size === 1 && !barred[0].includes("||");
  if (barred.length > 0 && !areWalls && barred.every((line) => /^[\s|]*$/.test(line))) return { rows: [] };
  const hasBars = unruled.some((line, at) => line.includes("|") && unruled[at + 1]?.includes("|"));
  let [best, run] = [{ rows: [] }, null];
  for (const [at, line] of lines.entries()) {
    const isRule = hasBars && RULE.test(line);
    const row = isRule ? null : rowIn(line, hasBars);
    if (!isRule && (!row || row.form !== (run?.rows[0] ?? row).form)) run = null;
    if (!isRule && !row) continue;
    run ??= { rows: [], from: at };
    run.to = at + 1;
    if (row) run.rows.push(row);
    if (run.rows.length > best.rows.length) best = run;
  }
  return best;
}

/** The grid in a text, with the lines above and below it, or null. A cell is its text, or null for a hole. */
function gridIn(text) {
  const lines = linesOf(text);
  const { rows, from, to } = longestRun(lines);
  const widest = Math.max(...rows.map((row) => row.cells.length));
  if (rows.length < 2 || widest < 2) return null;
  const grid = (cellsOf, shiftOf) => ({
    above: lines.slice(0, from),
    rows: rows.map((row) => ({ cells: cellsOf(row), shift: shiftOf(row), aside: row.aside })),
    below: lines.slice(to),
  });
  if (rows.every((row) => row.cells.length === widest)) {
    // Rows that start at different places are shifted, as on a board of hexagons.
    const isShifted = new Set(rows.map((row) => row.indent)).size > 1;
    const left = Math.min(...rows.map(({ cells }) => cells[0].end));
    const pitch = Math.min(...rows.map(({ cells }) => cells[1].end - cells[0].end));
    const shiftOf = ({ cells }) => (isShifted ? (cells[0].end - left) / pitch : 0);
    return grid(({ cells }) => cells.map((cell) => cell.text), shiftOf);
  }
  const ends = [...new Set(rows.flatMap((row) => row.cells.map((cell) => cell.end)))].sort((a, b) => a - b);
  if (ends.length > 2 * widest || rows[0].form === "packed") return null;
  return grid(({ cells }) => ends.map((end) => cells.find((cell) => cell.end === end)?.text ?? null), () => 0);
}

function linesOf(text) {
  return text.split(/\r?\n/);
}

/** Whether labels count up or down, as 1 2 3 or c b a. A corner may be empty. */
function isRuler(labels) {
  const numberOf = (label) => (/^\d+$/.test(label) ? +label : /^[a-z]$/i.test(label) ? label.charCodeAt(0) : NaN);
  const numbers = labels.filter(Boolean).map(numberOf);
  return numbers.length > 1 && [1, -1].some((step) => numbers.every((each, at) => each === numbers[0] + step * at));
}

/** The pieces of a line, with what is new marked and what has gone struck out. */
function changesIn(line, old) {
  if (old === undefined || old === line) return [line];
  const isStrip = /^[^\s\d]+$/.test(line) && !NAME.test(line) && line.length === old.length;
  const [now, then] = [line, old].map((text) => text.match(isStrip ? /./gu : /[\p{L}\p{N}]+|\s+|./gu) ?? []);
  const marked = (text, tag = "mark") => (text.trim() ? element(tag, "", text) : text);
  if (now.length === then.length) return now.map((word, at) => (word === then[at] ? word : marked(word)));
  let head = 0;
  let tail = 0;
  const shortest = Math.min(now.length, then.length);
  while (head < shortest && now[head] === then[head]) head++;
  while (head + tail < shortest && now.at(-1 - tail) === then.at(-1 - tail)) tail++;
  const isRemoval = head + tail === now.length;
  const middle = isRemoval ? then.slice(head, then.length - tail) : now.slice(head, now.length - tail);
  const [, before, core, after] = middle.join("").match(/^(\s*)(.*?)(\s*)$/s);
  const change = marked(core, isRemoval ? "del" : "mark");
  return [now.slice(0, head).join("") + before, change, after + now.slice(now.length - tail).join("")];
}

class Board {
  /** `samples` are texts from all over the page, so that one position does not decide how all are drawn. */
  constructor(host, samples) {
    this.host = host;
    const grids = samples.map(gridIn).filter(Boolean);
    this.hasGrid = 2 * grids.length > samples.length;
    const always = (labels) => grids.every(({ rows }) => isRuler(labels(rows)));
    this.rulers = {
      top: always((rows) => rows[0].cells),
      bottom: always((rows) => rows.at(-1).cells),
      left: always((rows) => rows.map((row) => row.cells[0])),
    };
    this.length = Math.max(...samples.flatMap(linesOf).map((line) => line.length), 1);
  }

  /** Draw a position, and mark how it differs from the one before, if there is one. */
  draw(text, previous) {
    const grid = (this.grid = this.hasGrid ? gridIn(text) : null);
    if (!grid) {
      this.host.replaceChildren(...this.lines(linesOf(text), previous === undefined ? undefined : linesOf(previous)));
      return;
    }
    const board = element("div", "grid", ...grid.rows.map((row, at) => this.row(row, at)));
    const width = (row) => row.cells.length + row.shift + (row.aside ? 0.5 + row.aside.length / 5 : 0);
    board.style.setProperty("--columns", Math.max(...grid.rows.map(width)));
    board.style.setProperty("--rows", grid.rows.length);
    board.setAttribute("role", "img");
    board.setAttribute("aria-label", text);
    const old = previous === undefined ? null : gridIn(previous);
    this.host.replaceChildren(...this.lines(grid.above, old?.above), board, ...this.lines(grid.below, old?.below));
    this.mark("changed", previous);
  }

  /** Give a class to the cells that differ in another position, and to no others. */
  mark(className, text) {
    const other = this.grid && text !== undefined ? gridIn(text) : null;
    this.host.querySelectorAll(".row").forEach((row, y) => {
      row.querySelectorAll(".cell").forEach((cell, x) => {
        const differs = Boolean(other) && this.grid.rows[y].cells[x] !== (other.rows[y]?.cells[x] ?? null);
        cell.classList.toggle(className, differs);
      });
    });
  }

  row({ cells, aside, shift }, y) {
    const { top, bottom, left } = this.rulers;
    const isEdge = (top && y === 0) || (bottom && y === this.grid.rows.length - 1);
    const look = (text, x) => {
      if (isEdge || (left && x === 0)) return "ruler";
      if (text === null) return "";
      return LOOKS.find(([pattern]) => pattern.test(text))?.[1] ?? "tile";
    };
    const cell = (text, x) => element("div", `cell ${look(text, x)}`, element("span", "", text ?? ""));
    const row = element("div", "row", ...cells.map(cell));
    if (aside) row.append(element("span", "aside", aside));
    row.style.setProperty("--shift", shift);
    return row;
  }

  lines(lines, previous) {
    if (!lines.some((line) => line.trim())) return [];
    const block = element("div", "text");
    lines.forEach((line, at) => block.append(...changesIn(line, previous && (previous[at] ?? "")), "\n"));
    block.style.setProperty("--length", this.length);
    return [block];
  }
}
