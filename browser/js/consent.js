// Answers consent overlays, refusing where that is offered.
{
  const TOPIC = /cookie|consent|gdpr|dsgvo|tracking|datenschutz|einwillig|toestemming|confidentialit|privacidad|your privacy|privacy (settings|preferences|choices)|informasjonskapsl|kakor|eväste|ciasteczk/i;
  // A page about biscuits has the topic's words too, but asks for nothing.
  const ASKING = /\b(use[sd]?|using|store|consent|privacy|policy|accept|agree|allow|reject|decline|preferences|settings|partners)\b|verwend|nutz|setzen|einwillig|zustimm|akzept|ablehn|gebruik|toestemming|utili[sz]|usamos|accept|acept|accett|aceit|bruker|använd|käyt|używa|korzyst/i;
  const NAMED = /cookie|consent|gdpr|onetrust|didomi|usercentrics|sp_message|truste|qc-cmp|cmp(box|wrapper)|klaro|tarteaucitron/i;
  /** @type {Array<[string, RegExp]>} what to press, the most wanted first */
  const ANSWERS = [
    ['refused', /\b(reject|decline|refuse|deny|disagree|do not (accept|agree|consent)|no,? thanks|without (accepting|agreeing)|(necessary|essential|required|functional)( cookies)? only|only (the )?(strictly )?(necessary|essential|required)|(use|accept|allow) (strictly )?(necessary|essential))|ablehnen|nur (technisch )?(notwendige|erforderliche|essen[zt]ielle)|refuser|sans accepter|weiger|afwijzen|alleen (noodzakelijk|functione)|rechazar|solo (las )?necesari|rifiuta|rejeitar|recusar|avvis|afvis|odrzu/i],
    ['closed', /^(close|dismiss|schlie(ß|ss)en|fermer|sluiten|cerrar|chiudi|[×✕✖x])$/i],
    ['accepted', /\b(accept|agree|allow|got it|understood|i understand|ok(ay)?|continue)\b|akzeptieren|zustimmen|einverstanden|verstanden|accepter|j.accepte|accepteer|accepteren|akkoord|aceptar|accett|aceitar|godkänn|godta/i],
  ];

  /** @param {Element} e @returns {Element[]} */
  const within = e => [e, ...dredge.everything(e), ...e.shadowRoot ? dredge.everything(e.shadowRoot) : [], ...e.contentDocument ? dredge.everything(e.contentDocument) : []];
  const showing = (/** @type {Element} */ e) => e.isConnected && e.checkVisibility({visibilityProperty: true, opacityProperty: true});
  const words = (/** @type {Element} */ e) => ((e.innerText ?? '').trim() || e.value || e.getAttribute('aria-label') || '').trim();

  /** @param {Element} e */
  function asks(e) {
    const parts = within(e);
    const text = parts.filter(part => part === e || part.localName === 'body' || part.parentNode instanceof ShadowRoot).map(part => part.innerText ?? '').join(' ');
    // A fixed frame around the whole site mentions cookies too, in its footer.
    if (text.length > 20000 || text.length > 6000 && !NAMED.test(e.id + ' ' + e.className) || parts.some(part => /^(main|nav|article)$/.test(part.localName) && showing(part)) && !NAMED.test(e.id + ' ' + e.className)) return false;
    const named = NAMED.test([e, ...parts.filter(part => part.localName === 'iframe')].map(part => `${part.id} ${part.getAttribute('class')} ${part.getAttribute('aria-label')} ${part.title}`).join(' '));
    const asking = TOPIC.test(text) && ASKING.test(text);
    return named && (asking || parts.some(part => part.localName === 'iframe') || answer(parts)?.[0] === 'refused') || asking && answer(parts.filter(part => part.localName !== 'a' || !part.href.startsWith('http') || part.hash))?.[0].match(/refused|accepted/);
  }

  /** @param {Element[]} parts @returns {?[string, Element]} */
  function answer(parts) {
    const buttons = parts.filter(e => e.matches('button, a, [role=button], input[type=button], input[type=submit]') && showing(e) && words(e).length < 60
      && !(e.localName === 'a' && /policy|more|info|pay|subscri|abo/i.test(words(e))));
    for (const [verb, pattern] of ANSWERS) {
      const button = buttons.find(e => pattern.test(words(e)) && !/subscri|abonn|\bpay\b/i.test(words(e)));
      if (button) return [verb, button];
    }
    return null;
  }

  /** @param {Element} e */
  function floats(e) {
    if (e.ownerDocument !== document || e === document.body || e === document.documentElement || !e.style) return false;
    const style = getComputedStyle(e), position = style.position;
    return (position === 'fixed' || position !== 'static' && (e.matches('dialog, [role=dialog], [role=alertdialog]') || NAMED.test(e.id + ' ' + e.className) && position !== 'relative')
      || position === 'absolute' && Number(style.zIndex) >= 100) && showing(e);
  }

  const overlays = () => dredge.everything().filter(e => floats(e) && asks(e));

  /** @type {Element[]} the floating boxes that hold another origin's frame */
  let holders = [];
  const foreign = (/** @type {Element} */ e) => e.localName === 'iframe' && !e.contentDocument && showing(e);

  /** @returns {number[]} the places in the snapshot of those frames */
  dredge.floatingFrames = () => holders.flatMap(within).filter(foreign).map(e => dredge.elements.indexOf(e));

  /**
   * @param {boolean} framed whether this document is a frame that an overlay holds
   * @returns {string} what was done: a verb of ANSWERS; "found" for an overlay with no answer; "framed" if only a frame can tell; or ""
   */
  dredge.consent = framed => {
    const floating = framed ? [] : dredge.everything().filter(floats);
    const found = framed ? [document.body].filter(e => e && TOPIC.test(e.innerText) && ASKING.test(e.innerText) && e.innerText.length < 6000) : floating.filter(asks);
    holders = floating.filter(e => within(e).some(foreign));
    for (const overlay of found) {
      const [verb, button] = answer(within(overlay)) ?? [];
      if (!button) continue;
      dredge.mark();
      dredge.press(button);
      return verb;
    }
    return found.length ? 'found' : holders.length ? 'framed' : '';
  };

  /** @type {Element[]} the frames that asked for consent */
  let asking = [];
  /** @param {number[]} places in the snapshot */
  dredge.noteAsking = places => void (asking = places.map(index => dredge.elements[index]));

  /** Hides the overlays that are still there, with their backdrops, and lets the page scroll. @returns {boolean} whether there were any */
  dredge.hideConsent = () => {
    const left = [...overlays(), ...holders.filter(e => showing(e) && e.innerText.length < 500 && within(e).some(part => asking.includes(part)))];
    const backdrops = left.length ? dredge.everything().filter(e => e.offsetWidth >= innerWidth && e.offsetHeight >= innerHeight && !e.textContent.trim()
      && getComputedStyle(e).position === 'fixed' && Number(getComputedStyle(e).zIndex) > 0) : [];
    for (const e of [...left, ...backdrops]) {
      if (e.localName === 'dialog') e.close();
      dredge.force(e, {display: 'none'});
    }
    for (const e of left.length ? [document.documentElement, document.body, ...document.body.children] : []) {
      const style = getComputedStyle(e);
      if (style.position === 'fixed' && /^(html|body)$/.test(e.localName)) dredge.force(e, {position: 'static'});
      if (style.filter.includes('blur')) dredge.force(e, {filter: 'none', transition: 'none'});
    }
    return left.length > 0;
  };
}
