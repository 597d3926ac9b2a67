// Finds the characters that no font on this machine can draw.
{
  const MAX_CHECKED = 400;
  // Past the Latin blocks, and neither spacing, invisible nor combining.
  const RARE = /[^\0-\u024f\u2010-\u2027\p{Z}\p{M}\p{Cf}\p{Cs}\ufffd]/gu;

  /** @returns {string[]} a few of them */
  dredge.missingGlyphs = () => {
    /** @type {Map<string, Element>} a few characters of each block */
    const sample = new Map(), blocks = new Map();
    for (const view of dredge.windows()) {
      const walker = view.document.createTreeWalker(view.document.body ?? view.document, NodeFilter.SHOW_TEXT);
      while (walker.nextNode() && sample.size < MAX_CHECKED) {
        const parent = walker.currentNode.parentElement;
        for (const character of walker.currentNode.data.match(RARE) ?? []) {
          const block = character.codePointAt(0) >> 7, count = blocks.get(block) ?? 0;
          if (!sample.has(character) && (count < 3 || /\p{Cn}|\p{Co}/u.test(character)) && parent?.checkVisibility()) {
            sample.set(character, parent);
            blocks.set(block, count + 1);
          }
        }
      }
    }
    if (!sample.size) return [];
    const pen = new OffscreenCanvas(32, 32).getContext('2d', {willReadFrequently: true});
    const draw = (/** @type {string} */ character) => {
      pen.clearRect(0, 0, 32, 32);
      pen.fillText(character, 2, 24);
      return pen.getImageData(0, 0, 32, 32).data.join('');
    };
    const boxes = new Map();
    return [...sample].filter(([character, parent]) => {
      const font = pen.font = '20px ' + getComputedStyle(parent).fontFamily;
      if (!boxes.has(font)) boxes.set(font, draw('\u{10FFFD}'));
      return draw(character) === boxes.get(font);
    }).map(([character]) => character).slice(0, 8);
  };
}
