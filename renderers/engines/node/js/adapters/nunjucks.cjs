"use strict";
const { failure, locate } = require("../failure.cjs");

const STATEMENTS = new Set([
  "If",
  "For",
  "Set",
  "Switch",
  "Include",
  "Extends",
  "Import",
  "FromImport",
]);
const DEFAULTS = new Set(["default", "d"]);
// Lines of the compiled code, and what they become. Errors are thrown, and so keep their kind.
const REWRITES = [
  [/^return new runtime\.SafeString\((\w+)\);$/, "return env.fragment($1);"],
  [/^(\w+) = runtime\.markSafe\(\1\);$/, "$1 = env.fragment($1);"],
  [/^return output;$/, "return env.current.capture(output);"],
  [/^ *cb\(runtime\.handleError\(e, lineno, colno\)\);$/, "throw e;"],
  [/^cb\((new Error\(.*\))\); return;$/, "throw $1;"],
];

/** `user.name`, where the expression is a mere variable. */
function pathOf(node) {
  if (node.typename === "Symbol") return node.value;
  const target = node.typename === "LookupVal" && pathOf(node.target);
  return target ? `${target}.${node.val.typename === "Literal" ? node.val.value : "[]"}` : null;
}

/** The variables whose values make up what `node` prints. */
function printedBy(node) {
  if (pathOf(node)) return [node];
  if (node.typename === "Group") return node.children.flatMap(printedBy);
  if (node.typename === "Concat") return [node.left, node.right].flatMap(printedBy);
  if (node.typename === "InlineIf")
    return [node.body, node.else_].filter(Boolean).flatMap(printedBy);
  const isFilter = node.typename === "Filter" && !DEFAULTS.has(node.name.value);
  return isFilter ? printedBy(node.args.children[0]) : [];
}

function generate(source, program) {
  const { compiler, parser } = program.require("nunjucks");
  const { transform } = program.require("nunjucks/src/transformer");
  const printed = new Set();

  class Compiler extends compiler.Compiler {
    _emitLine(line) {
      super._emitLine(REWRITES.reduce((code, rewrite) => code.replace(...rewrite), line));
    }

    mark(node) {
      this._emitLine(`env.source = source; env.line = ${node.lineno + 1};`);
    }

    compile(node, frame) {
      if (STATEMENTS.has(node.typename)) this.mark(node);
      if (node.typename === "Literal") program.literals.add(node.value);
      if (!printed.has(node)) return super.compile(node, frame);
      this._emit("env.current.defined(");
      super.compile(node, frame);
      return this._emit(`, ${JSON.stringify(pathOf(node))})`);
    }

    // A macro moves the mark into its own file, and the rest of the expression is in this one.
    compileFunCall(node, frame) {
      this._emit("env.returned(");
      super.compileFunCall(node, frame);
      this._emit(`, source, ${node.lineno + 1})`);
    }

    compileOutput(node, frame) {
      for (const child of node.children) {
        const isText = child.typename === "TemplateData";
        if (!isText) this.mark(node);
        for (const variable of printedBy(child)) printed.add(variable);
        this._emit(`${this.buffer} += ${isText ? "" : "env.print"}(`);
        this.compile(child, frame);
        this._emitLine(");");
      }
    }
  }

  class Parser extends parser.Parser {
    // A tag that is never closed is reported where it opens, and not at the end of the file.
    parseStatement() {
      const line = this.peekToken()?.lineno;
      try {
        return super.parseStatement();
      } catch (error) {
        if (/end of file/.test(error.message)) error.lineno ??= line + 1;
        throw error;
      }
    }
  }

  const reader = new Parser(program.require("nunjucks").lexer.lex(source.text, {}));
  try {
    const writer = new Compiler(source.file, false);
    writer.compile(transform(reader.parseAsRoot(), [], source.file));
    return new Function("source", writer.getCode())(source);
  } catch (error) {
    throw locate(error, source, error.lineno ?? reader.tokens.lineno + 1, "syntax");
  }
}

/** Nunjucks marks strings safe for several reasons, and each is trusted to another degree. */
function safeStrings(nunjucks) {
  const { SafeString } = nunjucks.runtime;

  class Raw extends SafeString {}

  /** A macro's output. Its real text is worked out only if the template looks at it. */
  class Fragment extends SafeString {
    #output;
    #render;
    #text;

    constructor(output, render) {
      super();
      this.#output = output;
      this.#render = render;
    }

    static outputOf(fragment) {
      return fragment.#output;
    }

    get val() {
      return (this.#text ??= this.#render.capture(this.#output));
    }

    get length() {
      return this.val.length;
    }
  }

  const isSafe = (value) => value instanceof SafeString;
  const { filters } = new nunjucks.Environment([]);
  // These two would copy an argument into safe text unescaped, which only the author's own may be.
  const escaping = (name, position) =>
    function (...given) {
      const { html, program } = this.env.current;
      const [result, added] = [filters[name](...given), given[position]];
      if (!html || !isSafe(result) || added == null || program.literals.has(added)) return result;
      return filters[name](...given.with(position, String(filters.escape(added))));
    };
  const safe = (value) => (isSafe(value) ? value : new Raw(String(value ?? "")));
  const guarded = { safe, replace: escaping("replace", 2), truncate: escaping("truncate", 3) };
  return { SafeString, Raw, Fragment, filters: { ...filters, ...guarded } };
}

/** The environment of one render. */
function environment(nunjucks, program, render) {
  const { SafeString, Raw, Fragment, filters } = program.safeStrings;
  const env = Object.create(program.environment);
  return Object.assign(env, {
    current: render,
    fragment: (output) => new Fragment(output, render),
    returned(value, source, line) {
      Object.assign(env, { source, line });
      return value;
    },
    getFilter(name) {
      const filter = render.helpers[name] ?? (Object.hasOwn(filters, name) && filters[name]);
      if (!filter) throw failure("helper", name);
      return filter;
    },
    print(value) {
      if (value instanceof Fragment) return Fragment.outputOf(value);
      const kind = value instanceof Raw ? "raw" : value instanceof SafeString ? "markup" : null;
      return render.print(value, null, kind);
    },
    getTemplate(name, _eager, origin, ignoreMissing, proceed) {
      let code = { root: (_env, _context, _frame, _runtime, done) => done(null, "") };
      try {
        code = program.include(name, { file: origin }).code;
      } catch (error) {
        if (!ignoreMissing || !error.notFound) throw error;
      }
      const template = new nunjucks.Template({ type: "code", obj: code }, env, name, true);
      const run = template.render.bind(template);
      template.render = (data, frame, done) =>
        done(
          null,
          render.nested(() => run(data, frame)),
        );
      proceed(null, template);
    },
  });
}

function compile(source, program) {
  const nunjucks = program.require("nunjucks");
  program.safeStrings ??= safeStrings(nunjucks);
  program.literals ??= new Set();
  program.environment ??= new nunjucks.Environment([]);
  const code = generate(source, program);

  function template(context, render) {
    const env = environment(nunjucks, program, render);
    try {
      return new nunjucks.Template({ type: "code", obj: code }, env, source.file).render(context);
    } catch (error) {
      throw locate(error, env.source ?? source, env.line);
    }
  }

  return Object.assign(template, { code });
}

const markup = (html, render) => new render.program.safeStrings.SafeString(html);

function takeKeywords(given) {
  if (!Object.hasOwn(Object(given.at(-1)), "__keywords")) return {};
  const { __keywords, ...keywords } = given.pop();
  return keywords;
}

module.exports = { compile, markup, takeKeywords };
