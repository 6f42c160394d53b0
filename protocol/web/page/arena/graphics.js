export const COLOURS = {
  text: "#e8ecf3",
  gold: "#f2b84b",
  good: "#63d69a",
  bad: "#ff7d70",
  dark: "#090b10",
  dim: "#6b778a",
};

/** Text that is wider than this many times its size is cut short. */
const WIDEST_TEXT = 14;

/** A thin wrapper over the canvas for drawing the arena, in CSS pixels. */
export class Graphics {
  /** The page's rem, which sizes all that is not to scale. */
  rem = 13;

  /** @param {CanvasRenderingContext2D} context */
  constructor(context) {
    this.context = context;
  }

  /** Starts a path: a circle, or a share of one clockwise from the top. @param {number[]} centre @param {number} radius */
  circle([x, y], radius, share = 1) {
    this.context.beginPath();
    this.context.arc(x, y, Math.max(0, radius), -Math.PI / 2, (share * 2 - 0.5) * Math.PI);
    return this;
  }

  /** Starts a path of lines, each through its points. @param {...number[][]} lines */
  path(...lines) {
    this.context.beginPath();
    for (const line of lines) line.forEach(([x, y], at) => at ? this.context.lineTo(x, y) : this.context.moveTo(x, y));
    return this;
  }

  close() {
    this.context.closePath();
    return this;
  }

  /** @param {string} colour */
  fill(colour) {
    this.context.fillStyle = colour;
    this.context.fill();
    return this;
  }

  /** @param {string} colour @param {number} width @param {number[]} dashes */
  stroke(colour, width = 1, dashes = []) {
    this.context.strokeStyle = colour;
    this.context.lineWidth = width;
    this.context.setLineDash(dashes);
    this.context.stroke();
    return this;
  }

  /** @param {string} text @param {number[]} centre @param {string} colour @param {number} size In rem. */
  write(text, [x, y], colour, size, outlined = true) {
    const { context } = this;
    context.font = `600 ${Math.round(size * this.rem)}px system-ui, sans-serif`;
    const share = WIDEST_TEXT * size * this.rem / context.measureText(text).width;
    if (share < 1) text = `${[...text].slice(0, [...text].length * share - 1).join("")}…`;
    if (outlined) {
      context.setLineDash([]);
      context.lineWidth = 3;
      context.strokeStyle = COLOURS.dark;
      context.strokeText(text, x, y);
    }
    context.fillStyle = colour;
    context.fillText(text, x, y);
  }
}
