import { apology, element, getJSON } from "./common.js";

const main = document.getElementById("object");

/** @param {import("./common.js").Work} work */
function page(work) {
  document.title = `${work.title} · Lanternmouth Museum`;
  /** @param {number} width */
  const source = (width) => `/picture/${work.number}/${width}.jpg`;
  const picture = element("img", {
    class: "artwork",
    sizes: "640px",
    srcset: [320, 640].map((width) => `${source(width)} ${width}w`).join(", "),
    src: source(320),
    alt: work.title,
    width: "640",
    height: "480",
  });
  const subjects = element("ul", { class: "subjects" }, ...work.subjects.map((subject) =>
    element("li", {}, element("a", { href: `/?q=${encodeURIComponent(subject)}` }, subject))));
  const facts = Object.entries({
    "Maker": work.maker,
    "Date": work.date,
    "Type": work.type,
    "Medium": work.medium,
    "Dimensions": work.dimensions,
    "Object number": work.number,
    "Subjects": subjects,
    "Licence": element("a", { rel: "license", href: work.licence }, "Public domain (CC0 1.0)"),
  }).filter(([, value]) => value !== "");

  return element("article", {},
    element("figure", {}, picture),
    element("div", {},
      element("a", { class: "back", href: "/" }, "← Search the collection"),
      element("h1", {}, work.title),
      element("dl", {}, ...facts.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]))));
}

main.replaceChildren(await getJSON(`/api/object/${main.dataset.number}`).then(page, apology));
main.removeAttribute("aria-busy");
