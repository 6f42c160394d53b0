// Line drawings on a grid of 24.

const PATHS = {
  sword: "M20 4l-1 5-9 9-4-4 9-9zM4 12l8 8M8 16l-4 4",
  missile: "M20 4L8 16M20 4h-6M20 4v6M8 16H4M8 16v4M11 13H7M11 13v4",
  burst: "M12 2l2 6 5-3-3 5 6 2-6 2 3 5-5-3-2 6-2-6-5 3 3-5-6-2 6-2-3-5 5 3z",
  flame: "M12 2c1 5 7 7 7 13a7 7 0 01-14 0c0-3 2-4 3-7 1 2 2 2 2 3 2-2 2-6 2-9z",
  cross: "M9 3h6v6h6v6h-6v6H9v-6H3V9h6z",
  crosses: "M8 3v10M3 8h10M17 11v8M13 15h8M7 17v4M5 19h4",
  leaf: "M4 20L15 9M6 18C2 9 10 4 20 4c0 10-5 18-14 14z",
  bolt: "M14 2L5 14h6l-1 8 9-12h-6z",
  rise: "M12 21V9M7 13l5-5 5 5M5 21h14M12 2v2M5 5l2 2M19 5l-2 2",
  summon: "M12 3l8 15H4zM12 21L4 7h16z",
  drop: "M12 3c3 5 7 8 7 12a7 6.5 0 01-14 0c0-4 4-7 7-12zM9 15l2 2 4-4",
  shield: "M12 2l8 3v7c0 5-4 8-8 10-4-2-8-5-8-10V5z",
  hex: "M12 21L3 6h18zM12 10v4",
  place: "M12 2v5M12 17v5M2 12h5M17 12h5M12 5a7 7 0 100 14 7 7 0 000-14z",
  hourglass: "M6 3h12M6 21h12M7 3c0 8 10 10 10 18M17 3c0 8-10 10-10 18",
  cards: "M9 3h11v15H9zM5 7v14h11",
  dial: "M4 7h16M4 17h16M9 4v6M15 14v6",
  spark: "M12 3l2 7 7 2-7 2-2 7-2-7-7-2 7-2z",
  skull: "M8 21v-4a8 8 0 118 0v4zM9 11v1M15 11v1M12 18v3",
  flag: "M5 22V3h14l-3 5 3 5H5",
  stop: "M6 6l12 12M18 6L6 18",
  release: "M4 13l5 5L20 6",
  onward: "M5 5l7 7-7 7M13 5l7 7-7 7",
};

/** @typedef {keyof typeof PATHS} IconName */

const SVG = "http://www.w3.org/2000/svg";

/** @param {string} key @returns {key is IconName} */
export const isIcon = (key) => Object.hasOwn(PATHS, key);

/** @param {IconName} name */
export function icon(name) {
  const drawing = document.createElementNS(SVG, "svg");
  drawing.setAttribute("class", "icon");
  drawing.setAttribute("viewBox", "0 0 24 24");
  drawing.setAttribute("aria-hidden", "true");
  drawing.append(document.createElementNS(SVG, "path"));
  setIcon(drawing, name);
  return drawing;
}

/** @param {SVGElement} drawing @param {IconName} name */
export function setIcon(drawing, name) {
  if (drawing.dataset.icon === name) return;
  drawing.dataset.icon = name;
  drawing.firstElementChild?.setAttribute("d", PATHS[name]);
}
