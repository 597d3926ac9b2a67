/**
 * @typedef {object} Work
 * @property {string} number
 * @property {string} title
 * @property {string} maker
 * @property {string} date Empty if the work is undated.
 * @property {string} medium
 * @property {string} dimensions
 * @property {string} type
 * @property {string[]} subjects
 * @property {string} licence
 */

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node|string)} children Strings stay text.
 * @returns {HTMLElement}
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * @template T
 * @param {string} url
 * @returns {Promise<T>}
 */
export async function getJSON(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.status === 400 ? await response.text() : response.statusText);
  return response.json();
}

/** @param {Error} error */
export function apology(error) {
  return element("p", { class: "message", role: "alert" }, `Sorry, that did not work: ${error.message}`);
}
