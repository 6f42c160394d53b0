import { make, setStyle, setText } from "../dom.js";
import { clamp } from "../numbers.js";

/** A filled bar with a label on its left and a figure on its right. */
export class Bar {
  #fill = make("span", "fill");
  #label = make("span", "name");
  #figure = make("span", "figure");
  words = make("span", "words", this.#label, this.#figure);

  constructor(className = "") {
    this.element = make("span", `bar ${className}`, this.#fill, this.words);
  }

  /** @param {number} share @param {string} label @param {string} figure */
  set(share, label, figure) {
    setStyle(this.#fill, "transform", `scaleX(${Number(clamp(share || 0, 0, 1).toFixed(3))})`);
    setText(this.#label, label);
    setText(this.#figure, figure);
  }
}
