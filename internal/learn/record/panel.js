// Draws the guide's panel. It holds no state, so a new page loses nothing.
// It sets no markup and no style attribute, which a Content-Security-Policy may forbid.
if (window === top) {
  /**
   * @typedef {object} View
   * @property {number} step @property {number} steps @property {string} title @property {string} hint
   * @property {string} [problem] @property {string} [point] @property {boolean} [left] @property {boolean} [high]
   * @property {{name: string, value: string, removable?: boolean}[]} rows
   * @property {{name: string, value: string}} [naming]
   * @property {{id: string, label: string}[]} buttons the main one last
   */
  const host = document.createElement('dredge-panel'), root = host.attachShadow({mode: 'closed'}), sheet = new CSSStyleSheet();
  sheet.replaceSync(dredge.style);
  root.adoptedStyleSheets = [sheet];
  host.popover = 'manual';

  /** @param {string} tag @param {string} className @param {...(Node|string|false|undefined)} children */
  function make(tag, className, ...children) {
    const e = Object.assign(document.createElement(tag), {className});
    e.append(...children.filter(Boolean));
    return e;
  }

  const marker = make('div', 'marker'), card = make('section', 'card'), nameBox = make('input', '');
  card.ariaLabel = 'Dredge';
  nameBox.ariaLabel = 'Name of the field';
  root.append(marker, card);
  let shown = '';

  /** @param {string} id @param {object} [more] */
  function press(id, more) {
    dredge.catchUp();
    dredge.report({kind: 'button', button: id, text: nameBox.value, ...more}, document.documentElement);
  }

  /** @param {string} className @param {string} label @param {() => void} action @param {string} [title] */
  function button(className, label, action, title) {
    const e = make('button', className, label);
    if (title) e.title = e.ariaLabel = title;
    // A double click would press the next step's button too.
    e.addEventListener('click', event => event.isTrusted && event.detail < 2 && action());
    return e;
  }

  nameBox.addEventListener('keydown', event => {
    if (event.isTrusted && !event.isComposing && (event.key === 'Enter' || event.key === 'Escape')) press(event.key === 'Enter' ? 'keep' : 'drop');
  });
  // The page's shortcuts and its "click outside to close" are not meant.
  for (const name of ['keydown', 'keypress', 'keyup', 'input', 'click', 'mousedown', 'mouseup', 'pointerdown', 'pointerup', 'focusin']) {
    host.addEventListener(name, event => event.stopPropagation());
  }

  /** All that lies outside a modal dialog is inert, so the panel moves into it. */
  function mount() {
    const home = [...document.querySelectorAll('dialog:modal')].at(-1) ?? document.documentElement;
    if (!home || !dredge.view) return;
    if (host.parentNode !== home) home.append(host);
    if (!host.matches(':popover-open')) host.showPopover();
  }

  const children = dredge.children;
  dredge.children = e => e === host.parentNode ? [...children(e)].filter(n => n !== host) : children(e);
  dredge.inPanel = (/** @type {Element} */ e) => e === host;

  /** @param {?Element} e */
  dredge.outline = e => {
    marker.classList.toggle('on', !!e);
    if (!e) return;
    let {left, top: y, width, height} = e.getBoundingClientRect();
    for (let frame = e.ownerDocument.defaultView.frameElement; frame; frame = frame.ownerDocument.defaultView.frameElement) {
      const box = frame.getBoundingClientRect();
      left += box.left + frame.clientLeft;
      y += box.top + frame.clientTop;
    }
    Object.assign(marker.style, {left: left + 'px', top: y + 'px', width: width + 'px', height: height + 'px'});
  };
  addEventListener('scroll', () => dredge.outline(null), true);

  /** @param {View} view */
  dredge.told = view => {
    // Drawing anew under a pressed mouse button would lose the click.
    if (shown === (shown = JSON.stringify(view))) return;
    dredge.view = view;
    if (!view.point) dredge.outline(null);
    host.classList.toggle('left', !!view.left);
    host.classList.toggle('high', !!view.high);
    const rows = make('ul', '', ...view.rows.map((row, index) => make('li', '', make('b', '', row.name), make('span', '', row.value),
      row.removable && button('icon', '×', () => press('remove', {index}), 'Remove ' + row.name))));
    const problem = view.problem && Object.assign(make('p', 'problem', view.problem), {role: 'alert'});
    card.replaceChildren(...[
      make('header', '', make('b', '', 'Dredge'), make('span', '', `Step ${view.step} of ${view.steps}`), button('icon', '⇄', () => press('move'), 'Move to the other side')),
      make('div', 'progress', ...Array.from({length: view.steps}, (_, i) => make('i', i < view.step ? 'done' : ''))),
      make('h1', '', view.title), make('p', '', view.hint), problem, view.rows.length > 0 && rows,
      view.naming && make('div', 'naming', make('q', '', view.naming.value), nameBox),
      make('footer', '', ...view.buttons.map(b => button(b.id, b.label, () => press(b.id)))),
    ].filter(Boolean));
    mount();
    rows.scrollTop = rows.scrollHeight;
    if (view.naming) {
      nameBox.value = view.naming.name;
      nameBox.focus();
      nameBox.select();
    }
  };

  setInterval(mount, 200);
  dredge.report({kind: 'ready'});
}
