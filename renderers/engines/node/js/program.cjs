// One template of one email in one locale, with the files that it has included so far.
"use strict";
const { ask } = require("./channel.cjs");
const { failure } = require("./failure.cjs");
const packages = require("./packages.cjs");
const { Render } = require("./render.cjs");
const { encode } = require("./values.cjs");

// Names can be computed from data, and one file has endless spellings.
const MOST_INCLUDES = 1024;
// The last pair is for the end of a template literal, as in `${base}/logo.png`.
const QUOTES = ['""', "''", "``", "}`"];
const unescaped = (text) => text.replace(/\\n|\\|\n/g, "");

class Program {
  #includes = new Map();
  #texts = new Map();

  constructor({ source, folders, helpers, strict, limits }) {
    Object.assign(this, { source, folders, helpers, strict, limits });
    this.adapter = require(`./adapters/${source.engine}.cjs`);
    this.remember(source);
  }

  async link() {
    this.main = await this.adapter.compile(this.source, this);
    return this;
  }

  require(...names) {
    return packages.load(names, this.folders);
  }

  remember(source) {
    this.#texts.set(source.file, unescaped(source.text));
    return source;
  }

  /** The source that the file `origin` means by `name`, from the renderer's loader. */
  read(name, origin) {
    return this.remember(ask("source", String(name), origin.file));
  }

  /** The same, compiled. */
  include(name, origin) {
    const key = `${origin.file}\0${name}`;
    if (!this.#includes.has(key)) {
      if (this.#includes.size >= MOST_INCLUDES) this.#includes.clear();
      this.#includes.set(key, this.adapter.compile(this.read(name, origin), this));
    }
    return this.#includes.get(key);
  }

  /** Whether `text` is a whole string in one of the files, and so no recipient's invention. */
  wrote(text) {
    const quoted = QUOTES.map(([open, close]) => open + unescaped(text) + close);
    const exact = !text.includes("\\");
    return exact && [...this.#texts.values()].some((t) => quoted.some((q) => t.includes(q)));
  }

  /** Whether one of the files has `text` anywhere in it, white space apart. */
  shows(text) {
    const tight = (spaced) => spaced.replace(/\s/g, "");
    return [...this.#texts.values()].some((source) => tight(source).includes(tight(text)));
  }

  // The rest are the requests that Python can make.

  describe() {
    return { packed: this.main.packed ?? null, exports: Object.keys(this.main.exports ?? {}) };
  }

  async render(context, exported) {
    const render = new Render(this, context, this.source.html && !exported);
    try {
      const template = exported ? this.main.exports[exported] : this.main;
      return render.skeleton(await template(render.context, render));
    } finally {
      render.close();
      packages.forgetStrayGlobals();
    }
  }

  async sample() {
    const special = (value) => {
      if (value.$$typeof) return ["markup", this.adapter.htmlOf(value, this)];
      throw failure("syntax", "PreviewProps must be data or elements, with no function in it");
    };
    return encode(await this.adapter.sample(this.source, this), special);
  }
}

module.exports = { Program };
