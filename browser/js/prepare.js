// Brings all of a page into view for its renditions.
{
  const MAX_GROWTHS = 12, MAX_STEPS = 200, SCROLL_TIME = 12000, MAX_PANES = 100, MAX_HEIGHT = 1e6;

  /** Every element, in shadow roots and frames of the same origin too. @param {Document|ShadowRoot} root @returns {Element[]} */
  dredge.everything = (root = document, all = []) => {
    for (const e of root.querySelectorAll('*')) {
      all.push(e);
      if (e.shadowRoot) dredge.everything(e.shadowRoot, all);
      if (e.contentDocument) dredge.everything(e.contentDocument, all);
    }
    return all;
  };

  /** @type {Array<[Element, ?string]>} each restyled element's own style, to be put back */
  let restyled = [];

  /** @param {Element} e @param {Record<string, string>} styles */
  dredge.force = (e, styles) => {
    restyled.push([e, e.style.cssText]);
    for (const name in styles) e.style.setProperty(name, styles[name], 'important');
  };

  /** Undoes the restyling, for a page that is used again. */
  dredge.restore = () => {
    for (const [e, text] of restyled.reverse()) e.style.cssText = text;
    restyled = [];
  };

  const isRoot = (/** @type {Element} */ e) => e === e.ownerDocument.documentElement || e === e.ownerDocument.scrollingElement;
  const scrolls = (/** @type {string} */ overflow) => overflow === 'auto' || overflow === 'scroll';
  const pane = (/** @type {Element} */ e) => e.scrollHeight > e.clientHeight + 4 && e.clientHeight > 30 && !isRoot(e)
    && e.localName !== 'select' && scrolls(getComputedStyle(e).overflowY) && e.checkVisibility({visibilityProperty: true, opacityProperty: true});
  const unseen = (/** @type {Element} */ e) => !e.checkVisibility({visibilityProperty: true, opacityProperty: true});

  /** @type {Set<Element>} parts that showed only while they were in view */
  const revealed = new Set();
  let growths = 0;

  /**
   * Loads what a page holds back until it is scrolled to.
   * @returns {Promise<{touched: boolean, height: number, endless: boolean, recycled: boolean}>}
   */
  dredge.reveal = async () => {
    const all = dredge.everything(), began = performance.now();
    let touched = false, scripted = false, endless = false, recycled = false;
    for (const e of all) {
      if (e.loading === 'lazy') touched = Boolean(e.loading = 'eager');
      if (e.localName === 'script' || e.localName === 'iframe') scripted = true;
      if (getComputedStyle(e).contentVisibility === 'auto') dredge.force(e, {'content-visibility': 'visible'});
    }
    const root = document.scrollingElement ?? document.documentElement;
    const scrollers = scripted ? [...dredge.windows().map(view => view.document.scrollingElement), ...all.filter(pane).slice(0, 10)] : [];
    for (const s of scrollers.filter(s => s && s.scrollHeight > s.clientHeight + 4)) {
      touched = true;
      const hidden = all.filter(e => e.offsetHeight > 0 && unseen(e) && !unseen(dredge.parent(e) ?? e) && getComputedStyle(e).position !== 'fixed').slice(0, 2000);
      const text = s.textContent.length, first = s.textContent.slice(0, 2000);
      for (let steps = 0, top = -1; s.scrollTop > top; steps++) {
        if (endless = steps > MAX_STEPS || growths > MAX_GROWTHS || performance.now() - began > SCROLL_TIME) break;
        const height = s.scrollHeight;
        top = s.scrollTop;
        s.scrollBy({top: Math.max(s.clientHeight * 0.9, 200), behavior: 'instant'});
        await dredge.frame();
        if (s.scrollHeight > height + s.clientHeight / 2 && s.textContent.length > text) growths++;
        for (const e of hidden) {
          if (!unseen(e) || e.getAnimations().length) revealed.add(e);
        }
      }
      // Some loaders act only once scrolling has paused.
      await dredge.rest(1000);
      recycled ||= s !== root && s.scrollHeight > 3 * s.clientHeight && s.textContent.length < 2 * text && s.textContent.slice(0, 2000) !== first;
    }
    return {touched, endless, recycled, height: scrollers.reduce((sum, s) => sum + (s?.scrollHeight ?? 0), 0)};
  };

  /** @returns {number} as reveal gives it */
  dredge.extent = () => [...dredge.windows().map(view => view.document.scrollingElement), ...dredge.everything().filter(pane).slice(0, 10)]
    .reduce((sum, s) => sum + (s?.scrollHeight ?? 0), 0);

  /** Makes e as tall as its content, and its ancestors with it. A min-height overrules max-height and flex alike. @param {Element} e @param {number} height */
  dredge.grow = (e, height) => {
    const line = [];
    for (let at = dredge.parent(e); at && at.ownerDocument === e.ownerDocument; at = dredge.parent(at)) line.push([at, at.scrollHeight - at.clientHeight]);
    const stretch = (/** @type {Element} */ box, /** @type {number} */ inner) => {
      const style = getComputedStyle(box), edges = style.boxSizing === 'border-box' ? box.offsetHeight - box.clientHeight : -parseFloat(style.paddingTop) - parseFloat(style.paddingBottom);
      dredge.force(box, {'min-height': Math.min(inner + edges, MAX_HEIGHT) + 'px'});
    };
    stretch(e, height);
    for (const [at, hiddenBefore] of line) {
      if (!isRoot(at) && at.scrollHeight - at.clientHeight > hiddenBefore + 1) stretch(at, at.scrollHeight);
    }
  };

  /** @param {Document} doc @returns {number} */
  const contentHeight = doc => doc.body?.localName === 'frameset' ? framesetHeight(doc.body) : Math.max(doc.documentElement.scrollHeight, doc.body?.scrollHeight ?? 0);

  /** Gives each row of a frameset the height of its content. @param {Element} set @returns {number} */
  function framesetHeight(set) {
    const heights = [...set.children].filter(e => /^frame(set)?$/.test(e.localName)).map(e => Math.max(e.clientHeight,
      e.localName === 'frameset' ? framesetHeight(e) : e.contentDocument && e.scrolling !== 'no' ? contentHeight(e.contentDocument) : dredge.needs.get(e) ?? 0));
    if (!set.rows.includes(',')) return Math.max(0, ...heights);
    const columns = set.cols.split(',').length, rows = [];
    for (let i = 0; i < heights.length; i += columns) rows.push(Math.max(...heights.slice(i, i + columns)));
    set.rows = rows.join(',');
    return rows.reduce((sum, height) => sum + height + 8, 0);
  }

  /** @type {Map<Element, number>} the heights of frames from other origins */
  dredge.needs = new Map();

  /** @param {Element} e @returns {boolean} whether all of it now shows */
  function widen(e) {
    if (e.localName === 'pre' || e.firstElementChild?.localName === 'pre') {
      for (const pre of [e, ...e.querySelectorAll('pre, code')]) dredge.force(pre, {'white-space': 'pre-wrap', 'overflow-wrap': 'anywhere'});
      return true;
    }
    // A long strip of pictures would shrink the whole PDF past reading.
    if (e.scrollWidth > 2 * innerWidth && e.localName !== 'table' && !e.querySelector('table') || e.ownerDocument !== document) return false;
    for (let at = e; at && !isRoot(at); at = dredge.parent(at)) {
      if (getComputedStyle(at).overflowX !== 'visible') dredge.force(at, {overflow: 'visible'});
    }
    return true;
  }

  /** Pins what is fixed to the window to the page instead, so that it shows once. @param {Element[]} fixed */
  function unfix(fixed) {
    const boxes = fixed.map(e => e.getBoundingClientRect()), root = document.documentElement;
    const bottom = Math.max(root.scrollHeight, ...boxes.map(box => box.top < innerHeight ? box.bottom : 0));
    fixed.forEach((e, i) => {
      const box = boxes[i];
      if (box.right <= 0 || box.left >= innerWidth || box.bottom <= 0 || box.top >= innerHeight) {
        if (box.width && box.height) dredge.force(e, {display: 'none'});
        return;
      }
      const backdrop = box.width >= innerWidth && box.height >= innerHeight && !e.textContent.trim();
      const footer = box.top > innerHeight / 2 && box.bottom <= innerHeight + 1;
      dredge.force(e, {
        position: 'absolute', inset: '0 auto auto 0', transition: 'none', 'box-sizing': 'border-box',
        width: e.offsetWidth + 'px', height: (backdrop ? bottom : e.offsetHeight) + 'px', ...(backdrop && {'max-height': 'none'}),
      });
      const now = e.getBoundingClientRect();
      dredge.force(e, {top: box.top + (footer ? bottom - innerHeight : 0) - now.top + 'px', left: box.left - now.left + 'px'});
    });
  }

  /**
   * Opens out all that scrolls.
   * @param {Record<string, number>} frames the heights of other origins' frames, by their place in the snapshot
   * @returns {Promise<{height: number, frameset: boolean, cut: number, touched: boolean}>}
   */
  dredge.unfold = async frames => {
    for (const index in frames) dredge.needs.set(dredge.elements[index], frames[index]);
    let scrolled = false, cut = 0;
    const all = dredge.everything(), before = restyled.length;
    for (const e of all) {
      if (e.scrollTop === 0 || !isRoot(e) && !pane(e)) continue;
      e.scrollTo({top: 0, behavior: 'instant'});
      scrolled = true;
    }
    if (scrolled) {
      await dredge.frame();
      await dredge.rest(1500);
    }
    for (const e of revealed) {
      if (unseen(e) || e.getAnimations().length) dredge.force(e, {transition: 'none', animation: 'none', opacity: '1', visibility: 'visible', transform: 'none'});
    }
    // Inner ones come first, and all are measured before any is changed, which would cost a layout each.
    const inView = (/** @type {Element} */ e) => e.getBoundingClientRect().right > 0 && e.getBoundingClientRect().left < Math.max(innerWidth, document.documentElement.scrollWidth);
    const wide = all.filter(e => e.scrollWidth > e.clientWidth + 4 && e.clientWidth > 30 && !isRoot(e) && !/^(select|textarea|input)$/.test(e.localName) && scrolls(getComputedStyle(e).overflowX) && !unseen(e));
    const tall = all.filter(e => (pane(e) || e.localName === 'iframe' && e.scrolling !== 'no' && e.clientHeight > 30 && !unseen(e)) && inView(e)).reverse();
    for (const e of tall.slice(0, MAX_PANES)) {
      const height = e.localName !== 'iframe' ? e.scrollHeight : e.contentDocument ? contentHeight(e.contentDocument) : dredge.needs.get(e) ?? 0;
      if (height > e.clientHeight + 4) dredge.grow(e, height + (e.localName === 'iframe' ? 2 : 0));
    }
    cut += Math.max(tall.length - MAX_PANES, 0) + wide.filter(e => !widen(e)).length;
    const frameset = document.body?.localName === 'frameset';
    if (!frameset && document.body) {
      // A page that forbids scrolling prints only its first screen.
      for (const e of [document.documentElement, document.body]) {
        const style = getComputedStyle(e);
        if (style.overflowY !== 'visible' && e.scrollHeight > Math.min(e.clientHeight, innerHeight)) dredge.force(e, {'overflow-y': 'visible', 'overflow-x': /hidden|clip/.test(style.overflowX) ? 'clip' : 'visible'});
      }
      if (top === window) unfix(all.filter(e => e.ownerDocument === document && e.style && getComputedStyle(e).position === 'fixed' && e.checkVisibility()));
    }
    return {height: contentHeight(document), frameset, cut, touched: scrolled || restyled.length > before};
  };

  /** @param {number} index @returns {{x: number, y: number, width: number, height: number}} an element's place on the page */
  dredge.box = index => {
    let e = dredge.elements[index];
    const {width, height} = e.getBoundingClientRect();
    let x = scrollX, y = scrollY;
    for (let inset = 0; e; e = e.ownerDocument.defaultView.frameElement, inset = 1) {
      const box = e.getBoundingClientRect();
      x += box.left + inset * e.clientLeft;
      y += box.top + inset * e.clientTop;
    }
    return {x, y, width, height};
  };

  /** Overrules the page's own paper size and margins. @param {string} rule */
  dredge.paper = rule => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(rule);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  };
}
