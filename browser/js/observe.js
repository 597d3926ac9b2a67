// Lets a Window's script report an element, with the page as it is during an event.
{
  const MAX_ELEMENTS = 1_000_000;
  const CAPTIONED = new Set(['submit', 'button', 'reset', 'image', 'checkbox', 'radio']);
  // With nothing to wait for, the snapshot is taken before the event reaches the page's own listeners.
  dredge.rest = () => 'idle';
  dredge.observe = dredge.told = () => {};

  /**
   * Leaves out what inputs hold: a page may show a password, or copy it into another input.
   * @param {string[]} tokens @param {Element[]} elements
   */
  function withoutTyping(tokens, elements) {
    const kept = [];
    for (let i = 0, index = -1; i < tokens.length; i++) {
      if (tokens[i][0] === '<') index++;
      if (tokens[i][0] !== '=') {
        kept.push(tokens[i]);
        continue;
      }
      const name = tokens[i], value = tokens[++i], e = elements[index];
      if (name !== '=value' || e.localName !== 'input' || CAPTIONED.has(e.type)) kept.push(name, value);
    }
    return kept;
  }

  /** @param {object} message @param {Element} [element] */
  async function send(message, element) {
    const page = element && await dredge.snapshot(1, 0, true, false, false, MAX_ELEMENTS).catch(() => null);
    const tokens = page && withoutTyping(JSON.parse(page.tokens), dredge.elements);
    dredgeReport(JSON.stringify({message, url: page?.url, tokens, index: page ? dredge.elements.indexOf(element) : -1}));
  }

  let last = Promise.resolve();
  /** Reports leave in the order in which they are made. @param {object} message @param {Element} [element] */
  dredge.report = (message, element) => void (last = last.then(() => send(message, element)).catch(() => {}));
}
