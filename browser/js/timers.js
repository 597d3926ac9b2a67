// Runs in the page's own world before its scripts, and keeps count of the timers that it sets.
// It holds on to the built-ins it needs, since the page may overwrite them.
(() => {
  const apply = Reflect.apply, source = Function.prototype.toString, slice = String.prototype.slice;
  const prevent = Event.prototype.preventDefault, clock = performance, now = performance.now;
  const time = () => apply(now, clock, []);
  const LONGEST_TIMEOUT = 3000, LONGEST_INTERVAL = 1000;

  /** @typedef {{since: number, fired: number, open: number, rounds: number, span: number}} Series Timers with one callback and delay. */
  /** @type {Record<string, Series>} */
  let series = {__proto__: null};
  /** @type {Record<string, Series>} by timer id */
  const pending = {__proto__: null};

  /** A series that has gone on for so many rounds and so long is a ticker. @param {Series} s */
  const ticks = s => s.fired >= s.rounds && time() - s.since >= s.span;

  /** @param {string} id */
  function close(id) {
    if (pending[id]) pending[id].open--;
    delete pending[id];
  }

  /** @param {string} name @param {string} space @param {number} longest @param {number} rounds @param {number} span */
  function watch(name, space, longest, rounds, span) {
    window[name] = new Proxy(window[name], {apply(native, self, args) {
      const callback = args[0], delay = +args[1] || 0;
      if (delay > longest) return apply(native, self, args);
      const text = typeof callback === 'function' ? apply(source, callback, []) : '' + callback;
      const s = series[name + delay + apply(slice, text, [0, 120])] ??= {since: time(), fired: 0, open: 0, rounds, span};
      const fired = () => {
        s.fired++;
        if (name !== 'setInterval') close(id);
      };
      let id;
      if (typeof callback === 'function') {
        args[0] = function (...given) {
          fired();
          return apply(callback, this, given);
        };
      } else if (name === 'setTimeout') {
        apply(native, self, [fired, delay]);
      } else {
        return apply(native, self, args);
      }
      const number = apply(native, self, args);
      pending[id = space + number] = s;
      s.open++;
      return number;
    }});
  }

  /** @param {string} name @param {string} space */
  function watchCancel(name, space) {
    window[name] = new Proxy(window[name], {apply(native, self, args) {
      close(space + args[0]);
      return apply(native, self, args);
    }});
  }

  watch('setTimeout', 't', LONGEST_TIMEOUT, 3, 1500);
  watch('setInterval', 't', LONGEST_INTERVAL, 1, 1000);
  watch('requestAnimationFrame', 'f', 0, 3, 700);
  watch('requestIdleCallback', 'i', 0, 3, 700);
  watchCancel('clearTimeout', 't');
  watchCancel('clearInterval', 't');
  watchCancel('cancelAnimationFrame', 'f');
  watchCancel('cancelIdleCallback', 'i');

  // Our isolated world asks by events, and a cancelled event is a yes.
  addEventListener('dredge-waiting', event => {
    for (const id in pending) if (!ticks(pending[id])) return apply(prevent, event, []);
  });
  addEventListener('dredge-ticking', event => {
    for (const _ in pending) return apply(prevent, event, []);
  });
  // A timer that each click sets anew is no ticker.
  addEventListener('dredge-mark', () => {
    const running = {__proto__: null};
    for (const key in series) if (series[key].open > 0) running[key] = series[key];
    series = running;
  });
})();
