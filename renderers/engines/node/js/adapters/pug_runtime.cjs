// What Pug's compiled code calls to write attributes, changed so that their values become holes.
"use strict";
const { types } = require("node:util");
const { unescape } = require("../entities.cjs");
const { failure } = require("../failure.cjs");
const { Decimal, Markup } = require("../values.cjs");

const NAME = /^[\w:.@-]+$/;
const DECLARATION = /(?:[^;("']|\([^)]*\)?|"[^"]*"?|'[^']*'?)+/g;

/** The texts in `data` that would add a declaration of their own to a style. */
function smugglersIn(data) {
  if (typeof data === "string") return /;\s*\S/.test(data) ? [data.trim().toLowerCase()] : [];
  const isPlain = Object(data) === data && !types.isProxy(data) && !(data instanceof String);
  return isPlain ? Object.values(data).flatMap(smugglersIn) : [];
}

function textOf(value) {
  if (value instanceof Markup || value instanceof Decimal || typeof value === "bigint")
    return value;
  const plain = value.toJSON?.() ?? value;
  if (typeof plain === "string" || types.isProxy(plain)) return String(plain);
  return JSON.stringify(plain);
}

function runtimeFor(pug, render) {
  const wrote = (value) => typeof value === "string" && render.program.wrote(value);
  let smugglers;

  // Pug gives a style as one string, so each of its declarations is a value.
  function declarations(css) {
    if (wrote(css)) return pug.escape(css);
    smugglers ??= [...new Set(smugglersIn(render.data))];
    const lower = css.toLowerCase();
    if (smugglers.some((text) => lower.includes(text))) return render.print(css);
    return css.replace(DECLARATION, (declaration) => render.print(declaration));
  }

  /** A value that Pug takes to be escaped already. Its entities stay, but it is guarded too. */
  function encoded(value) {
    if (value instanceof Markup) return render.print(value);
    if (wrote(value) && !/["<]/.test(value)) return value;
    return render.print(String(value).replaceAll("<", "&lt;"), null, "markup");
  }

  function write(name, value, terse, print) {
    render.checkUrl(name, value);
    if (!value || value === true) return pug.attr(name, value, true, terse);
    return ` ${name}="${print(textOf(value))}"`;
  }

  function attr(name, value, escaped, terse) {
    return write(name, value, terse, (text) => {
      if (name === "class") return encoded(text);
      if (!escaped) return render.raw(text);
      return name === "style" ? declarations(text) : render.print(text);
    });
  }

  // `&attributes`, which Pug itself leaves unescaped.
  function attrs(attributes, terse) {
    const { class: classes, ...others } = attributes ?? {};
    const written = Object.entries(others).map(([name, value]) => {
      if (!NAME.test(name)) throw failure("render", "&attributes has a key that is no name");
      if (name.toLowerCase() !== "style") return write(name, value, terse, encoded);
      return write(name, unescape(style(value)), terse, declarations);
    });
    return attr("class", pug.classes(classes), false, terse) + written.join("");
  }

  function style(value) {
    if (value instanceof Markup) return String(value);
    if (typeof value === "object") Object.values(value ?? {}).forEach((v) => render.checkCss(v));
    return pug.style(value);
  }

  const escape = (value) => (value instanceof Markup ? value : pug.escape(value));
  const tagName = (name) =>
    /^h[1-6]$/.test(name) || (wrote(name) && NAME.test(name)) ? name : render.print(name);
  return { ...pug, attr, attrs, escape, render, style, tagName };
}

module.exports = { runtimeFor };
