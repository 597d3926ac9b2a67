// Answers consent overlays, refusing where that is offered.
{
  const TOPIC = /cookie|consent|gdpr|dsgvo|tracking|datenschutz|einwillig|toestemming|confidentialit|privacidad|your privacy|privacy (settings|preferences|choices)|informasjonskapsl|kakor|eväste|ciasteczk/i;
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
    if (text.length > 6000 || parts.some(part => /^(main|nav|article)$/.test(part.localName) && showing(part)) && !NAMED.test(e.id + ' ' + e.className)) return false;
    const named = NAMED.test([e, ...parts.filter(part => part.localName === 'iframe')].map(part => `${part.id} ${part.getAttribute('class')} ${part.getAttribute('aria-label')} ${part.title}`).join(' '));
    return named && (text.trim() || parts.some(part => part.localName === 'iframe')) || TOPIC.test(text) && answer(parts.filter(part => part.localName !== 'a' || !part.href.startsWith('http') || part.hash))?.[0].match(/refused|accepted/);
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

  const overlays = () => dredge.everything().filter(e => {
    if (e.ownerDocument !== document || e === document.body || !e.style) return false;
    const position = getComputedStyle(e).position;
    return (position === 'fixed' || position !== 'static' && e.matches('dialog, [role=dialog], [role=alertdialog]') || position === 'sticky' && NAMED.test(e.id + ' ' + e.className)) && showing(e) && asks(e);
  });

  /** @param {boolean} framed whether this document is a frame that an overlay holds @returns {string} what was done: a verb of ANSWERS, "found" or "" */
  dredge.consent = framed => {
    const found = framed ? [document.body].filter(e => e && TOPIC.test(e.innerText) && e.innerText.length < 6000) : overlays();
    for (const overlay of found) {
      const [verb, button] = answer(within(overlay)) ?? [];
      if (!button) continue;
      dredge.mark();
      dredge.press(button);
      return verb;
    }
    return found.length && !framed ? 'found' : '';
  };

  /** Hides the overlays that are still there, with their backdrops. @returns {boolean} whether there were any */
  dredge.hideConsent = () => {
    const left = overlays();
    const backdrops = left.length ? dredge.everything().filter(e => e.offsetWidth >= innerWidth && e.offsetHeight >= innerHeight && !e.textContent.trim()
      && getComputedStyle(e).position === 'fixed' && Number(getComputedStyle(e).zIndex) > 0) : [];
    for (const e of [...left, ...backdrops]) {
      if (e.localName === 'dialog') e.close();
      dredge.force(e, {display: 'none'});
    }
    return left.length > 0;
  };
}
