// Puts values into words. Scores are BigInts, seen by the player on turn, and null is an unknown bound.

class Words {
  constructor({ decimals, firstWinsTies, keepsScore, opponent, players }) {
    Object.assign(this, { decimals, firstWinsTies, keepsScore, opponent });
    const names = players ?? ["Player 1", "Player 2"];
    this.names = opponent === null ? names : names.map((_, side) => (side === opponent ? "the opponent" : "you"));
    this.unit = 10n ** BigInt(decimals);
  }

  /** A player with a verb that agrees: "you win", or "Alice wins". */
  does(side, verb) {
    return `${this.names[side]} ${verb}${this.opponent === 1 - side ? "" : "s"}`;
  }

  /** A score without its sign. An expected score keeps its decimals. */
  size(score, isExpected = false) {
    const size = score < 0n ? -score : score;
    const decimals = String(size % this.unit).padStart(this.decimals, "0");
    return isExpected ? `${size / this.unit}.${decimals}` : String(size / this.unit);
  }

  signed(score, isExpected = false) {
    return (score > 0n ? "+" : score < 0n ? "−" : "") + this.size(score, isExpected);
  }

  value({ lower, upper }) {
    if (lower === null) return upper === null ? "?" : `≤ ${this.signed(upper)}`;
    if (upper === null) return `≥ ${this.signed(lower)}`;
    if (lower === upper) return this.signed(lower, this.decimals > 0);
    return `${this.signed(lower)} to ${this.signed(upper)}`;
  }

  plies(count) {
    return `${count} ${count === 1 ? "ply" : "plies"}`;
  }

  /** The bounds on the margin with which the player on turn ends, and the tone and label for them. */
  result({ lower, upper }, { side, points }) {
    const lead = points[side] - points[1 - side];
    const [least, most] = [lower, upper].map((bound) => (bound === null ? null : lead + bound));
    const tie = this.firstWinsTies ? 1 - 2 * side : 0;
    const sign = (margin, unknown) => (margin === null ? unknown : margin > 0n ? 1 : margin < 0n ? -1 : tie);
    const [worst, best] = [sign(least, -1), sign(most, 1)];
    if (worst !== best) {
      const label = worst === 0 ? "Draw or win" : best === 0 ? "Draw or loss" : "Unsolved";
      return { least, most, tone: "open", label };
    }
    const labels = this.decimals ? ["Behind", "Level", "Ahead"] : ["Loss", "Draw", "Win"];
    return { least, most, tone: ["loss", "draw", "win"][best + 1], label: labels[best + 1] };
  }

  /** The colour of a verdict: the reader's against an opponent, else the mover's, and at the end the winner's. */
  tone(position, turn) {
    const { tone } = this.result(position, turn);
    if (this.opponent === turn.side) return { win: "loss", loss: "win" }[tone] ?? tone;
    return tone === "loss" && this.opponent === null && position.moves.length === 0 ? "win" : tone;
  }

  verdict(position, turn) {
    const { least, most, tone, label } = this.result(position, turn);
    const [winner, margin] = tone === "win" ? [turn.side, least] : [1 - turn.side, most];
    const isOver = position.moves.length === 0;
    const bounds = `the value for ${this.names[turn.side]} is ${this.value(position)}`;
    if (least === null && most === null) return "The solver met its limit, and proved nothing here.";
    if (tone === "open") {
      return `${label === "Unsolved" ? "" : `${label}. `}The solver met its limit: ${bounds}.`;
    }
    if (this.decimals && !isOver) {
      if (tone === "draw") return "With best play, the game is level.";
      return `With best play, ${this.names[winner]} is ahead, and expects a score of +${this.size(margin, true)}.`;
    }
    let text = tone === "draw" ? "it is a draw" : this.does(winner, "win");
    if (least !== most) return `With best play, ${text}. The solver met its limit: ${bounds}.`;
    if (tone !== "draw") {
      if (margin === 0n) text += " the tie";
      else if (this.keepsScore) text += ` by ${this.size(margin)}`;
      if (position.distance) text += ` in ${this.plies(position.distance)}`;
      if (!this.keepsScore && this.size(margin) !== "1") text += `, with a score of ${this.size(margin)}`;
    }
    return isOver ? capitalised(`${text}.`) : `With ${this.opponent === null ? "" : "your "}best play, ${text}.`;
  }

  turn({ moves }, side) {
    if (moves.length === 0) return "The game is over";
    if (this.opponent === 1 - side) return "Your move";
    return capitalised(`${this.names[side]} to ${moves[0].chance ? "roll" : "move"}`);
  }

  score(points) {
    const entry = (got, side) => `${this.names[side]}: ${this.size(got)} point${got === this.unit ? "" : "s"}`;
    return points.map(entry).map(capitalised).join(" · ");
  }

  played(move, side) {
    return capitalised(`${this.names[side]} ${move.chance ? "rolled" : "played"} ${move.name}.`);
  }

  /** Where the page ends, given how many of a position's moves lead out of it. */
  edge(outside, moves) {
    const which = outside === moves ? "every move leads" : "each dashed move leads";
    return outside ? `The page ends here: ${which} to a position that it does not hold.` : "";
  }

  about(count, isWhole) {
    const positions = `${count.toLocaleString("en")} position${count === 1 ? "" : "s"}`;
    return [
      `This page holds the ${positions} ${isWhole ? "that can come up" : "nearest to the start"}.`,
      capitalised(`${this.does(0, "start")}.`),
      this.opponent !== null && "The opponent follows a fixed strategy, and values are for play against that.",
      this.keepsScore && "A value counts the points still to come, and a verdict adds the score so far.",
      "Made with gamesolve.",
    ].filter(Boolean).join(" ");
  }
}

function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}
