import { apology, element, getJSON } from "./common.js";

/** @typedef {import("./common.js").Work} Work */
/** @typedef {{total: number, shown: number, page: number, pages: number, works: Work[]}} Results */

const form = /** @type {HTMLFormElement} */ (document.getElementById("search"));
const section = document.getElementById("results");
const highlights = [...section.children];
let newest = 0;

/** @param {Work} work */
function card(work) {
  return element("li", { class: "card" },
    element("a", { href: `/object/${work.number}` },
      element("img", { src: `/picture/${work.number}/320.jpg`, alt: "", width: "320", height: "240" }),
      element("h3", {}, work.title)),
    element("p", {}, work.date ? `${work.maker}, ${work.date}` : work.maker));
}

/** @param {Results} found */
function pager({ page, pages }) {
  /** @type {(rel: string, to: number, text: string) => HTMLElement} */
  const link = (rel, to, text) => {
    if (to < 1 || to > pages) return element("span", {});
    const query = new URLSearchParams(location.search);
    query.set("page", String(to));
    return element("a", { rel, href: `/?${query}` }, text);
  };
  return element("nav", { "aria-label": "Pages" },
    link("prev", page - 1, "← Previous"),
    element("span", {}, `Page ${page} of ${pages}`),
    link("next", page + 1, "Next →"));
}

/** @param {Results} found */
function listing(found) {
  const heading = element("h2", {},
    element("span", { id: "total" }, String(found.total)),
    found.total === 1 ? " work found" : " works found");
  if (found.total === 0) {
    return [heading, element("p", { id: "nothing" }, "Nothing found. Try fewer words or a wider range of years.")];
  }
  if (found.shown < found.total) {
    heading.append(element("small", {}, ` Only the first ${found.shown} can be shown.`));
  }
  return [heading, element("ul", { class: "grid" }, ...found.works.map(card)), pager(found)];
}

/** Shows the search that the address names, so that Back and bookmarks work. */
async function show() {
  const mine = ++newest;
  const query = new URLSearchParams(location.search);
  for (const control of form.querySelectorAll("[name]")) control.value = query.get(control.name) ?? "";
  let content = highlights;
  if (location.search) {
    section.setAttribute("aria-busy", "true");
    section.replaceChildren(element("p", { class: "message" }, "Loading…"));
    content = await getJSON(`/api/search?${query}`).then(listing, (error) => [apology(error)]);
  }
  // A slow answer must not replace a later search's.
  if (mine !== newest) return;
  section.replaceChildren(...content);
  section.removeAttribute("aria-busy");
}

/** @param {Event} event @param {string} address */
function go(event, address) {
  event.preventDefault();
  history.pushState(null, "", address);
  show();
}

form.addEventListener("submit", (event) => go(event, `/?${new URLSearchParams(new FormData(form))}`));
section.addEventListener("click", (event) => {
  const link = event.target.closest("nav a");
  if (link && !event.ctrlKey && !event.metaKey) go(event, link.href);
});
addEventListener("popstate", show);
if (location.search) show();
