/**
 * Keeps a parent's children in step with a list, reusing the row of each key so that focus and hover survive.
 * @template Item
 */
export class List {
  /** @typedef {{ element: Element, show(item: Item): void }} Row */
  /** @type {Map<unknown, Row>} */
  #rows = new Map();
  #parent;
  #keyOf;
  #makeRow;

  /**
   * @param {Element} parent
   * @param {(item: Item, index: number) => unknown} keyOf
   * @param {(item: Item) => Row} makeRow
   */
  constructor(parent, keyOf, makeRow) {
    this.#parent = parent;
    this.#keyOf = keyOf;
    this.#makeRow = makeRow;
  }

  /** @param {readonly Item[]} items */
  show(items) {
    if (items.length === 0 && this.#rows.size === 0) return;
    const wanted = new Map(items.map((item, index) => [this.#keyOf(item, index), item]));
    for (const [key, row] of this.#rows) {
      if (wanted.has(key)) continue;
      row.element.remove();
      this.#rows.delete(key);
    }
    let next = this.#parent.firstElementChild;
    for (const [key, item] of wanted) {
      const row = this.#rows.get(key) ?? this.#makeRow(item);
      this.#rows.set(key, row);
      if (row.element === next) next = next.nextElementSibling;
      else this.#parent.insertBefore(row.element, next);
      row.show(item);
    }
  }
}

/** The key for rows that are reused by position. @param {unknown} _item @param {number} index */
export const byPosition = (_item, index) => index;
