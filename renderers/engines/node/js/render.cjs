// One render. The engines join strings, so a printed value is set aside and a token takes its
// place; at the end the tokens become the skeleton's holes. No template ever sees a token.
"use strict";
const { types } = require("node:util");
const { ask } = require("./channel.cjs");
const { hasEntity, unescape } = require("./entities.cjs");
const { failure } = require("./failure.cjs");
const { decode, encode, handles } = require("./values.cjs");
const { wait } = require("./watchdog.cjs");

const TOKEN = /\0(\d+)\0|\0/g;
const MAY_END_A_DECLARATION = /[;(){}<>\\"']|\/\*/;

const SLIP = /\bundefined\b|\[object Object\]|[=/]null(?=$|[&#/?])/;

/** Whether the application's own data has `word` in it. */
function mentions(data, word) {
  if (typeof data === "string" || data instanceof String) return data.includes(word.replace(/^[=/]/, ""));
  const isPlain = Object(data) === data && !types.isProxy(data);
  return isPlain && Object.entries(data).flat().some((item) => mentions(item, word));
}

/** Output with its tokens, on its way straight into other output. */
class Spliced {
  constructor(output) {
    this.output = output;
  }
}

/** Apply `next` to a value that may be a promise, without making a promise of one that is not. */
const then = (value, next) => (value instanceof Promise ? value.then(next) : next(value));

class Render {
  #values = [];
  #captured = new Map();
  #escapedTranslations = [];
  #safeCss = new Set();
  #received = [];
  #depth = 0;
  #open = true;

  constructor(program, context, html) {
    this.program = program;
    this.html = html;
    this.data = decode(context, this);
    this.#received.push(this.data);
    /** The names that the template has looked for in vain, where the adapter can tell. */
    this.absent = new Set();
    this.helpers = { __proto__: null, t: (...given) => this.#translate(...given) };
    for (const name of program.helpers) this.helpers[name] = this.callable(name);
    this.context = { ...this.helpers, ...this.data };
  }

  close() {
    this.#open = false;
  }

  ask(...question) {
    if (!this.#open) throw new Error("a template called Python after its render had ended");
    const resume = wait();
    try {
      const answer = ask(...question);
      this.#received.push(answer);
      return answer;
    } finally {
      resume();
    }
  }

  // Printing. Each of these returns what the engine is to append to its output.

  /** `value` is text, or [kind, detail] as values.py reads it. */
  hole(value) {
    if (typeof value === "string" && this.program.strict) value = this.#withoutSlips(value);
    return `\0${this.#values.push(value) - 1}\0`;
  }

  /** Refuse what JavaScript has written for a value with no text, as in "Hi undefined". */
  #withoutSlips(text) {
    const slip = SLIP.exec(text);
    if (!slip || this.#received.some((data) => mentions(data, slip[0]))) return text;
    const around = text.slice(Math.max(slip.index - 3, 0), slip.index + slip[0].length + 3);
    if (this.program.shows(around === slip[0] ? "typeof" : around) || this.program.wrote(text)) return text;
    if (slip[0].endsWith("null")) return ["unfilled", text];
    if (slip[0] !== "undefined") throw failure("textless", "object");
    throw failure("missing", [...this.absent].join(" or ") || 'a value that prints as "undefined"');
  }

  /** `path` is the expression, where it is a mere variable. */
  print(value, path, kind) {
    if (typeof value !== "string") {
      if (value instanceof Spliced) return value.output;
      if (this.defined(value, path) === undefined) return "";
      if (value === null) return this.program.strict ? this.hole(["unfilled", ""]) : "";
      if (typeof value === "function" && this.program.strict) throw failure("textless", "function");
      if (value instanceof Promise) throw failure("render", "a promise is printed. Await it");
      if (value instanceof String && handles.has(value)) {
        return this.hole(["handle", handles.get(value)]);
      }
      value = Object.hasOwn(Object(value), "__str__") ? String(value.__str__) : String(value);
    }
    if (!this.html) return this.hole(value);
    if (!kind) return this.hole(this.#holdsTranslation(value) ? unescape(value) : value);
    return this.#captured.get(value) ?? this.hole([kind, value]);
  }

  /** Joined to a string, or put in another case, a translation is no longer known to be HTML. */
  #holdsTranslation(text) {
    if (!this.#escapedTranslations.length || !hasEntity(text)) return false;
    const upper = text.toUpperCase();
    return this.#escapedTranslations.findLastIndex((html) => upper.includes(html)) >= 0;
  }

  raw(value, path) {
    return this.print(value, path, "raw");
  }

  defined(value, path) {
    const missing = value === undefined || (path && value === this.helpers[path.split(".").pop()]);
    if (missing && path && this.program.strict) throw failure("missing", path);
    return missing ? undefined : value;
  }

  /** React and Pug leave out a URL that is null or empty, so the finished page cannot show it. */
  checkUrl(name, value) {
    if (!this.html || !this.program.strict || !["href", "src"].includes(name)) return;
    if (value !== null && (value !== "" || this.program.wrote(value))) return;
    this.ask("capture", `<${name === "src" ? "img" : "a"} ${name}="\0">`, [["unfilled", ""]]);
  }

  /** Refuse a value for a CSS property that could do more than be that value. */
  checkCss(value) {
    if (typeof value !== "string" || !MAY_END_A_DECLARATION.test(value)) return;
    if (!this.html || this.#safeCss.has(value) || this.program.wrote(value)) return;
    this.ask("capture", '<p style="color:\0">', [value]);
    this.#safeCss.add(value);
  }

  // Output as a value.

  splice(output) {
    return then(output, (done) => new Spliced(done));
  }

  /** The real text of `output`, escaped by position. Printed unchanged, it gets its holes back. */
  capture(output) {
    return then(output, (done) => {
      const text = done.includes("\0") ? this.ask("capture", ...this.skeleton(done)) : done;
      this.#captured.set(text, done);
      return text;
    });
  }

  /** Run an include or a layout. */
  nested(run) {
    if (this.#depth >= this.program.limits.include_depth) throw failure("include_depth", "");
    this.#depth++;
    try {
      return run();
    } finally {
      this.#depth--;
    }
  }

  skeleton(output) {
    const values = [];
    let size = 0;
    const text = String(output ?? "").replace(TOKEN, (_, index) => {
      const value = this.#values[index] ?? "\ufffd";
      size += (typeof value === "string" ? value : value[1]).length ?? 0;
      values.push(value);
      return "\0";
    });
    const most = this.program.limits.output_size;
    if (size + text.length - values.length > most) throw failure("output_size", "");
    return [text.toWellFormed(), values];
  }

  // Calling Python.

  /** `target` is a helper's name, or the handle of a function in the context. */
  callable(target) {
    return (...given) => {
      const keywords = this.program.adapter.takeKeywords?.(given) ?? {};
      const named = typeof target === "string" ? target : "a function";
      const passed = [given, keywords].map((group) => this.#encode(group, named));
      return decode(this.ask("call", target, ...passed), this);
    };
  }

  #translate(message, values) {
    const { __keywords, ...named } = values ?? {};
    this.defined(message, "the message of t");
    const texts = [message, named.plural ?? message];
    const authored = texts.every((text) => this.program.wrote(String(text)));
    const html = this.html && !this.program.adapter.translatesToText;
    const passed = this.#encode(named, "t");
    const answer = this.ask("translate", String(message), passed, authored, html);
    const translation = decode(answer, this);
    const text = String(translation);
    if (typeof translation !== "string" && hasEntity(text) && !text.includes("<")) {
      this.#escapedTranslations.push(text.toUpperCase());
    }
    return translation;
  }

  #encode(group, callee) {
    if (this.program.strict && Object.values(group).includes(undefined)) {
      throw failure("missing", `an argument of ${callee}`);
    }
    return encode(group, (value) => {
      if (value instanceof String) return this.html ? ["markup", String(value)] : String(value);
      throw failure("render", `${callee} runs in Python, and takes no function or element`);
    });
  }
}

module.exports = { Render };
