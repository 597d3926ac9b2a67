// Reports what a person does in the page. Events that scripts make are not heard.
{
  /** @type {?typeof dredge} the top frame's, which a frame of another origin cannot reach */
  const main = (() => {
    try {
      return top.dredge ?? null;
    } catch {
      return null;
    }
  })();
  const BUTTONS = new Set(['submit', 'button', 'reset', 'image', 'file', 'hidden']);
  const CLICKABLE = 'a, area, button, summary, input, select, textarea, label, [onclick], [role=button], [role=link], [role=tab], [role=menuitem], [role=option]';

  /** @type {Set<Element>} controls that take a password, even while "show password" makes text of them */
  const secret = new Set();
  /** @type {Map<Element, string>} what each control that was touched is known to hold */
  const known = new Map();
  /** @type {?Element} */
  let typingIn = null;
  let entering = false;

  /** @param {Element} e */
  const isControl = e => e.localName === 'select' || e.localName === 'textarea' || e.localName === 'input' && !BUTTONS.has(e.type);
  /** @param {HTMLInputElement} e */
  const isTyped = e => e.localName !== 'select' && e.type !== 'checkbox' && e.type !== 'radio';
  /** @param {HTMLInputElement} e */
  const held = e => e.type === 'checkbox' || e.type === 'radio' ? String(e.checked) : e.value;

  /** @param {HTMLInputElement} e */
  function isSecret(e) {
    const masked = (getComputedStyle(e).webkitTextSecurity || 'none') !== 'none';
    if (e.type === 'password' || masked || /password|one-time-code/.test(e.autocomplete)) secret.add(e);
    // Some pages show a password in a twin of its control.
    return isTyped(e) && (secret.has(e) || /passw|pwd/i.test(e.name + e.id) || e.value !== '' && [...secret].some(other => other.value === e.value));
  }

  new MutationObserver(changes => {
    for (const change of changes) if (change.oldValue?.toLowerCase() === 'password') secret.add(change.target);
  }).observe(document, {subtree: true, attributeFilter: ['type'], attributeOldValue: true});

  /** @param {HTMLInputElement} e */
  function reportValue(e) {
    known.set(e, held(e));
    const message = isSecret(e) ? {secret: true} : {text: held(e)};
    // A snapshot for each letter would slow the typing.
    if (e === typingIn) main.report({kind: 'retype', ...message});
    else main.report({kind: 'set', ...message}, e);
    typingIn = isTyped(e) ? e : null;
  }

  /** Reports the values that a date picker or a list of suggestions has put in. */
  function catchUp() {
    for (const [e, value] of known) if (e.isConnected && isTyped(e) && held(e) !== value && held(e) !== '') reportValue(e);
    typingIn = null;
  }
  dredge.catchUp = catchUp;

  /** @param {string} name @param {(event: Event, target: Element) => void} hear */
  const on = (name, hear) => addEventListener(name, event => {
    const target = event.composedPath()[0];
    if (event.isTrusted && main && target.nodeType === Node.ELEMENT_NODE && !main.inPanel(target)) hear(event, target);
  }, true);

  /** With Shift the page works as usual, as for opening a tab of details. @param {MouseEvent} event */
  const pointing = event => main.view?.point && !event.shiftKey;

  /** A picture often lies under a pane that takes the clicks. @param {MouseEvent} event @param {Element} target */
  const aimedAt = (event, target) => main.view.point === 'picture'
    && target.getRootNode().elementsFromPoint(event.clientX, event.clientY).find(e => e.localName === 'img') || target;

  on('mousemove', (event, target) => main.outline(pointing(event) ? aimedAt(event, target) : null));
  for (const name of ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'dblclick', 'auxclick', 'click']) {
    on(name, (event, target) => {
      if (!pointing(event)) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      if (name === 'click') main.report({kind: 'point'}, aimedAt(event, target));
    });
  }

  on('focusin', (_, e) => {
    if (!isControl(e)) return;
    isSecret(e);
    if (!known.has(e)) known.set(e, held(e));
  });
  on('input', (_, e) => isControl(e) && reportValue(e));
  on('keydown', (event, e) => {
    entering = event.key === 'Enter' && !event.isComposing && e.localName === 'input' && isControl(e);
    if (!entering) return;
    catchUp();
    main.report({kind: 'enter'}, e);
  });
  on('keyup', () => entering = false);

  /** @param {MouseEvent} event @param {Element} target */
  function clicked(event, target) {
    const e = event.composedPath().find(at => at.matches?.(CLICKABLE) && at.localName !== 'body') ?? target;
    if (isControl(e) || e.localName === 'label' && e.control) return;
    catchUp();
    // A click on plain text does nothing, and is most likely a slip.
    const idle = !e.matches(CLICKABLE) && getComputedStyle(e).cursor !== 'pointer';
    main.report({kind: 'click', idle, byEnter: entering && event.detail === 0}, e);
  }
  on('click', clicked);
  on('auxclick', (event, target) => event.button === 1 && clicked(event, target));
}
