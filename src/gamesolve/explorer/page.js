// Keeps the line of play, and shows the position that it leads to. `_positions.py` describes the data.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const count = data.positions.length;
const words = new Words(data);
const SAMPLES = Math.min(count, 60);
const board = new Board(
  byId("board"),
  Array.from({ length: SAMPLES }, (_, at) => data.positions[Math.floor((at * count) / SAMPLES)][0]),
);
const isFramed = location.protocol === "about:"; // In a notebook the page has no address.

/** The line: each turn has a position, the side on turn, both sides' points, and the move that led to it. */
let turns = [];
/** The turn that is shown. Those after it have been taken back. */
let now = 0;

function positionAt(number) {
  const big = (text) => (text === null ? null : BigInt(text));
  const known = (lower, upper, distance) => ({ lower: big(lower), upper: big(upper), distance });
  const [text, lower, upper, distance, ...pairs] = data.positions[number];
  const moves = [];
  for (let at = 0; at < pairs.length; at += 2) {
    const [name, reward, again, lower, upper, distance, isBest, chance] = data.kinds[pairs[at]];
    const target = pairs[at + 1] < count ? pairs[at + 1] : null;
    moves.push({ name, reward: big(reward), again, isBest, chance, target, ...known(lower, upper, distance) });
  }
  return { number, text, moves, ...known(lower, upper, distance) };
}

/** The points after a side gains something. A loss counts for the other side. */
function scoring(points, side, gain) {
  const scorer = gain > 0n ? side : 1 - side;
  return points.with(scorer, points[scorer] + (gain > 0n ? gain : -gain));
}

function extend(move) {
  const { side, points } = turns[now];
  if (turns[now + 1]?.move.name !== move.name) {
    turns.splice(now + 1, Infinity, {
      position: positionAt(move.target),
      side: move.again ? side : 1 - side,
      points: scoring(points, side, move.reward),
      move,
    });
  }
  now++;
}

/** Make the opponent's moves. With extra turns it may go round for ever, so it stops at a repeat. */
function answer() {
  const seen = new Set();
  for (;;) {
    const { side, position } = turns[now];
    if (side !== data.opponent || !canPlay(position.moves[0]) || seen.has(position.number)) return;
    seen.add(position.number);
    extend(position.moves[0]);
  }
}

function canPlay(move) {
  return move !== undefined && move.target !== null;
}

function play(move) {
  if (!canPlay(move)) return;
  extend(move);
  answer();
  render();
}

/** The turns at which the page can rest, which are those that the opponent does not answer. */
function stops() {
  return [...turns.keys()].filter((at) => turns[at].side !== data.opponent || at === turns.length - 1);
}

function goTo(at) {
  if (at === undefined) return;
  now = stops().find((stop) => stop >= at);
  render();
}

const earlier = () => stops().findLast((at) => at < now);
const later = () => stops().find((at) => at > now);

function probability({ chance }) {
  const [times, outOf = 1n] = chance.split("/").map(BigInt);
  return Number((times << 53n) / outOf) / 2 ** 53;
}

/** A best move, one in the page if there is a choice. Where dice decide, a random outcome. */
function suggestion() {
  const { moves } = turns[now].position;
  if (!moves[0]?.chance) return moves.find((move) => move.isBest && canPlay(move));
  if (!moves.every(canPlay)) return undefined;
  let left = Math.random();
  return moves.find((move) => (left -= probability(move)) < 0) ?? moves[0];
}

/** Play the line that the address names, as far as it goes in this page. */
function followLink() {
  turns = [{ position: positionAt(0), side: 0, points: [0n, 0n] }];
  now = 0;
  const isFollowed = location.hash.slice(1).split("/").filter(Boolean).every((name) => {
    const move = turns[now].position.moves.find((each) => [name, linked(name)].includes(linked(each.name)));
    if (canPlay(move)) extend(move);
    return canPlay(move);
  });
  answer();
  render(isFollowed ? "" : "The link names a move that is not in this page. This is as far as it goes.");
}

/** A move's name in a link. Brackets are escaped too, since chat programs end a link at one. */
function linked(name) {
  return encodeURIComponent(name).replaceAll("(", "%28").replaceAll(")", "%29");
}

function button(className, action, ...children) {
  const made = element("button", className, ...children);
  made.onclick = action;
  return made;
}

function moveRow(move) {
  const { tone, label } = words.result(move, turns[now]);
  const figures = [
    move.isBest && element("span", "tag", "best"),
    move.chance && element("span", "chance", `${move.chance} (${+(100 * probability(move)).toPrecision(3)}%)`),
    move.distance && element("span", "distance", words.plies(move.distance)),
    element("span", "value", words.value(move)),
    element("span", "result", label),
  ].filter(Boolean);
  const cells = [element("bdi", "name", move.name), element("span", "figures", ...figures)];
  const row = button(tone + (move.isBest ? " best" : ""), () => play(move), ...cells);
  const preview = () => (row.matches(":hover, :focus-visible") ? data.positions[move.target]?.[0] : undefined);
  row.ariaDisabled = !canPlay(move);
  row.onmouseenter = row.onfocus = () => board.mark("next", preview());
  row.onmouseleave = row.onblur = () => board.mark("next");
  return element("li", "", row);
}

function lineEntry({ move }, at) {
  const look = `${at ? `side-${turns[at - 1].side}` : ""} ${at > now ? "undone" : ""}`;
  const entry = button(look, () => goTo(at), at ? move.name : "Start");
  entry.ariaCurrent = at === now;
  return element("li", "", entry);
}

/** What was played since the reader last chose: one move, and the opponent's answers. */
function lastMoves() {
  const from = earlier() ?? 0;
  const played = turns.slice(from + 1, now + 1);
  return played.map(({ move }, at) => words.played(move, turns[from + at].side)).join(" ");
}

function render(notice = "") {
  const turn = turns[now];
  const { position, side, points } = turn;
  const { moves } = position;
  const focused = document.activeElement.closest("#moves, #line");
  const texts = {
    notice,
    turn: words.turn(position, side),
    verdict: words.verdict(position, turn),
    last: lastMoves(),
    score: data.keepsScore ? words.score(moves.length ? points : scoring(points, side, position.lower)) : "",
    heading: `${moves[0]?.chance ? "Outcomes" : "Moves"}, with their value for ${words.names[side]}`,
    edge: words.edge(moves.filter((move) => !canPlay(move)).length, moves.length),
    best: moves[0]?.chance ? "Roll" : "Best move",
  };
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text;
  byId("verdict").className = words.tone(position, turn);
  board.draw(position.text, turns[now - 1]?.position.text);
  byId("choices").hidden = moves.length === 0;
  byId("moves").replaceChildren(...moves.map(moveRow));
  byId("moves").scrollTop = 0;
  byId("line").replaceChildren(...turns.map(lineEntry));
  byId("restart").ariaDisabled = byId("back").ariaDisabled = earlier() === undefined;
  byId("forward").ariaDisabled = later() === undefined;
  byId("best").ariaDisabled = !suggestion();
  if (focused) {
    const heir = focused.querySelector("#moves button") ?? document.querySelector("[aria-current=true]");
    heir.focus({ preventScroll: true });
  }
  byId("link").hash = turns.slice(1, now + 1).map(({ move }) => linked(move.name)).join("/");
  if (!isFramed) history.replaceState(null, "", byId("link").href);
}

function focusMove(step) {
  const rows = [...byId("moves").querySelectorAll("button")];
  const at = rows.indexOf(document.activeElement);
  rows.at(at < 0 ? Math.min(step, 0) : (at + step) % rows.length)?.focus();
}

const actions = {
  restart: () => goTo(0),
  back: () => goTo(earlier()),
  forward: () => goTo(later()),
  best: () => play(suggestion()),
};
const keys = {
  Home: actions.restart,
  ArrowLeft: actions.back,
  ArrowRight: actions.forward,
  ArrowUp: () => focusMove(-1),
  ArrowDown: () => focusMove(1),
  b: actions.best,
  B: actions.best,
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
});
addEventListener("hashchange", followLink);

byId("link").hidden = isFramed;
byId("note").textContent = data.note;
byId("about").textContent = words.about(count, data.isWhole);
followLink();
